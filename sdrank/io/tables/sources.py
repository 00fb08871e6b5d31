"""A path, a named instance, standard input or a DataFrame becomes tables."""

import io
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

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
    return [
        replace(table, constants=table.constants | {"file": Path(name).stem})
        for table in _tables(_content(source, name), name, encoding, sheets)
    ]


def _tables(data: bytes, name: str, encoding: str | None, sheets: Sequence[str]) -> list[Table]:
    if data.startswith(_WORKBOOK_STARTS) or _XML_SPREADSHEET in data[:2000].replace(b"\0", b""):
        from sdrank.io.tables.workbooks import read_workbook

        return read_workbook(data, name, sheets)
    if sheets:
        problem = f"{name} is not a workbook, so it has no sheets."
        raise InputError(problem, "Leave out ", Use(sheet=...), ".", code="no-sheets", place=name)
    if data.startswith(b"PAR1\x15"):
        return [frame_table(_parquet(data, name), name)]
    return [read_text(data, name, encoding)]


def _content(source: str | os.PathLike[str], name: str) -> bytes:
    try:
        if source == "-":
            return _read_all(sys.stdin.buffer)
        path = _resolved(Path(source))
        size = path.stat().st_size
        FILE_BYTES.check(size, _TOO_LARGE)
        with path.open("rb") as stream:
            return stream.read() if size else _read_all(stream)
    except FileNotFoundError:
        instances = sorted(path.stem for path in bundled_folder("instances").glob("*.csv"))
        named = [stem for stem in instances if "." not in stem]
        hint = f", or name an instance: {some(named, 20)}" if named and "." not in name else ""
        cure = f"Check the name and folder{hint}."
        raise InputError(f"There is no file {name}.", cure, code="no-file", place=name) from None
    except OSError as error:
        problem = f"Cannot read {name}: {error.strerror}."
        raise InputError(problem, "Name a file.", code="unreadable-file", place=name) from None


def _resolved(path: Path) -> Path:
    """The named instance, where the path is a bare name and no such file exists."""
    instance = bundled_folder("instances") / f"{path.name}.csv"
    return instance if len(path.parts) == 1 and not path.is_file() and instance.is_file() else path


def _read_all(stream: BinaryIO) -> bytes:
    content = io.BytesIO()
    while block := stream.read(1 << 20):
        content.write(block)
        FILE_BYTES.check(content.tell(), _TOO_LARGE)
    return content.getvalue()


def _parquet(data: bytes, name: str) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        REVIEWS.check(file.metadata.num_rows, f"Split {name} into smaller competitions.")
        return file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        problem = f"{name} is a damaged Parquet file ({error})."
        raise InputError(problem, "Save it again.", code="damaged-file", place=name) from error
