"""A path, a named instance, standard input or a DataFrame becomes tables."""

import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa

from sdrank.data.bundled import bundled_folder
from sdrank.data.errors import InputError, some
from sdrank.data.limits import FILE_BYTES, REVIEWS
from sdrank.io.reading.frames import frame_table
from sdrank.io.reading.options import TableSource
from sdrank.io.reading.table import Table
from sdrank.io.reading.text_files import read_text

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TOO_LARGE = "Save only the item, judge and score columns."


def open_tables(source: TableSource, encoding: str | None, sheets: Sequence[str]) -> list[Table]:
    """One table, or one for each sheet. The content tells the format, whatever the suffix."""
    if isinstance(source, pd.DataFrame):
        return [frame_table(source, "the DataFrame")]
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a path or a DataFrame, not {type(source).__name__}.")
    name = "standard input" if source == "-" else os.fsencode(source).decode(errors="replace")
    data = _content(source, name)
    if data.startswith(_WORKBOOK_STARTS):
        from sdrank.io.reading.workbooks import read_workbook

        return read_workbook(data, name, sheets)
    if sheets:
        raise InputError(f"{name} is not a workbook, so it has no sheets. Leave out --sheet.")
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
        raise InputError(f"There is no file {name}. Check the name and folder{hint}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Name a file of scores.") from None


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
        raise InputError(f"{name} is a damaged Parquet file ({error}). Save it again.") from error
