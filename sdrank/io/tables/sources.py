"""A path, a named instance, standard input or a DataFrame becomes tables."""

import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa

from sdrank.data.bundled import bundled_folder
from sdrank.data.errors import InputError, some
from sdrank.data.limits import FILE_BYTES, REVIEWS
from sdrank.data.notices import Use
from sdrank.io.tables.frames import frame_table
from sdrank.io.tables.table import Table
from sdrank.io.tables.text_files import read_text

TableSource = pd.DataFrame | str | os.PathLike[str]

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_XML_SPREADSHEET = b"urn:schemas-microsoft-com:office:spreadsheet"
_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet"}
_BLOCK = 1 << 20
_TOO_LARGE = "Save only the item, judge and score columns."


def files_in(folder: Path) -> list[Path]:
    """A folder's tables, without hidden files and the locks of open workbooks."""
    found = (path for path in folder.iterdir() if path.suffix.lower() in _SUFFIXES)
    return sorted(path for path in found if path.is_file() and path.name[0] not in ".~")


def open_tables(source: TableSource, encoding: str | None, sheets: Sequence[str]) -> list[Table]:
    """One table, or one for each sheet. The content tells the format, whatever the suffix."""
    if isinstance(source, pd.DataFrame):
        return [frame_table(source, "the DataFrame")]
    if not isinstance(source, str | os.PathLike):
        problem = f"Expected a path or a DataFrame, not {type(source).__name__}."
        raise InputError(problem, code="bad-value")
    name = "standard input" if source == "-" else os.fsencode(source).decode(errors="replace")
    data = _content(source, name)
    if data.startswith(_WORKBOOK_STARTS) or _XML_SPREADSHEET in data[:2000].replace(b"\0", b""):
        from sdrank.io.tables.workbooks import read_workbook

        tables = read_workbook(data, name, sheets)
    elif sheets:
        problem = f"{name} is not a workbook, so it has no sheets."
        raise InputError(problem, "Leave out ", Use(sheet=...), ".", code="no-sheets", place=name)
    elif data.startswith(b"PAR1\x15"):
        tables = [_parquet(data, name)]
    else:
        tables = [read_text(data, name, encoding)]
    return [replace(t, constants=t.constants | {"file": Path(name).stem}) for t in tables]


def _content(source: str | os.PathLike[str], name: str) -> bytes:
    """The bytes. A bare name that is no file may be an instance's."""
    instances = {path.stem: path for path in bundled_folder("instances").glob("*.csv")}
    try:
        path = Path(source) if Path(source).is_file() else instances.get(name, Path(source))
        size = 0 if source == "-" else path.stat().st_size
        FILE_BYTES.check(size, _TOO_LARGE)
        with nullcontext(sys.stdin.buffer) if source == "-" else path.open("rb") as stream:
            # A pipe has no size, and may have no end.
            blocks = iter(partial(stream.read, size or _BLOCK), b"")
            data = b"".join(islice(blocks, FILE_BYTES.most // _BLOCK + 1))
    except FileNotFoundError:
        named = some(sorted(stem for stem in instances if "." not in stem), 20)
        cure = f"Check the name and folder{f', or name an instance: {named}' * ('.' not in name)}."
        raise InputError(f"There is no file {name}.", cure, code="no-file", place=name) from None
    except OSError as error:
        problem = f"Cannot read {name}: {error.strerror}."
        raise InputError(problem, "Name a file.", code="unreadable-file", place=name) from None
    FILE_BYTES.check(len(data), _TOO_LARGE)
    return data


def _parquet(data: bytes, name: str) -> Table:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        REVIEWS.check(file.metadata.num_rows, f"Split {name} into smaller competitions.")
        return frame_table(file.read().to_pandas(), name)
    except (pa.ArrowException, OSError) as error:
        problem = f"{name} is a damaged Parquet file ({error})."
        raise InputError(problem, "Save it again.", code="damaged-file", place=name) from error
