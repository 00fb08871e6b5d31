"""Tables in the format of a file's suffix: CSV, JSON, Excel, Markdown or LaTeX."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdrank.data.errors import InputError, LimitError
from sdrank.io.output.cells import distinct, is_numeric, spread, written
from sdrank.io.output.files import FilePath, replacing
from sdrank.io.output.markup import latex_table, markdown_table
from sdrank.io.output.terminal import plain, terminal_table

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".xlsx": "xlsx",
    ".txt": "table",
    ".md": "markdown",
    ".tex": "latex",
}
_EXCEL_ROWS = 1_048_575
# What a spreadsheet would run. A signed number is harmless, and stays as it is.
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.]*$))")
_NEEDS_QUOTES = re.compile('[,;"\t\r\n]')
_ANY_SPECIAL = re.compile('[-+=@,;"\x00-\x1f\x7f-\x9f]')
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def format_of(path: FilePath) -> str:
    """The format that a file's suffix stands for."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(
            f"Cannot tell the format of {path}.",
            f"End its name in one of {', '.join(FORMATS)}.",
            code="unknown-format",
            place=str(path),
        )
    return FORMATS[suffix]


def write_table(
    frame: pd.DataFrame,
    path: FilePath,
    *,
    inputs: Iterable[FilePath] = (),
    document: object = None,
    sheets: Callable[[], Mapping[str, pd.DataFrame]] | None = None,
    format: str | None = None,
) -> None:
    """Save a table in the format of the suffix.

    In place of its rows, JSON holds the `document` and a workbook the named `sheets`, if given.
    """
    format = format or format_of(path)
    with replacing(path, inputs=inputs) as draft:
        if format == "xlsx":
            draft.write_bytes(_workbook(sheets() if sheets else {"Sheet1": frame}))
            return
        text = table_text(frame, format, document)
        # Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
        marked = format in ("csv", "tsv") and not text.isascii()
        draft.write_bytes(text.encode("utf-8-sig" if marked else "utf-8", "backslashreplace"))


def table_text(frame: pd.DataFrame, format: str, document: object = None) -> str:
    """The table in one of the text formats, ending in a newline."""
    if format == "json":
        return json_text(frame if document is None else document)
    if format == "table":
        return terminal_table(frame) + "\n"
    if format in ("markdown", "latex"):
        return markdown_table(frame) if format == "markdown" else latex_table(frame)
    return csv_text(frame, "\t" if format == "tsv" else ",")


def csv_text(frame: pd.DataFrame, separator: str = ",") -> str:
    """CSV with every number in full, and an apostrophe before text that looks like a formula."""
    columns = [
        [_csv_field(name), *(_numbers if is_numeric(column) else _fields)(column)]
        for name, column in frame.items()
    ]
    return "\n".join(map(separator.join, zip(*columns, strict=True))) + "\n"


def json_text(document: object) -> str:
    """Indented JSON. A DataFrame becomes a list of rows; NaN and infinity become null."""
    from msgspec import json

    text = json.format(json.encode(document, enc_hook=_builtin)).decode()
    if not text.isascii():
        text = _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text + "\n"


def _numbers(column: "pd.Series[Any]") -> list[str]:
    # The JSON encoder writes the shortest exact digits several times as fast as `repr`.
    from msgspec import json

    codes, values = distinct(column)
    texts = json.encode(values).decode()[1:-1].split(",")
    if "null" in texts:
        texts = list(map(repr, values))
    return spread(codes, texts, "")


def _fields(column: "pd.Series[Any]") -> list[str]:
    # One search of all the cells is much faster than several of each, and seldom finds anything.
    texts = list(map(str, column.to_numpy(object, na_value="").tolist()))
    return written(column, _csv_field) if _ANY_SPECIAL.search("".join(texts)) else texts


def _csv_field(value: object) -> str:
    text = str(value)
    if text.isalnum():
        return text
    if isinstance(value, str) and _FORMULA.match(text):
        text = "'" + text
    text = _CONTROL.sub(lambda found: plain(found[0]), text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _builtin(value: object) -> object:
    if isinstance(value, pd.DataFrame):
        names = [str(name) for name in value.columns]
        rows = zip(*(column.tolist() for _, column in value.items()), strict=True)
        return [dict(zip(names, row, strict=False)) for row in rows]
    if isinstance(value, np.generic | np.ndarray | pd.Series | pd.Index):
        return value.tolist()
    return None if value is pd.NA or value is pd.NaT else str(value)


def _workbook(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    from io import BytesIO

    from xlsxwriter import Workbook

    stream = BytesIO()
    with Workbook(stream, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        for title, frame in sheets.items():
            _fill(book.add_worksheet(title), frame, book.add_format({"bold": True}))
    return stream.getvalue()


def _fill(sheet: Any, frame: pd.DataFrame, bold: Any) -> None:
    if len(frame) > _EXCEL_ROWS:
        raise LimitError(
            f"An Excel sheet cannot hold {len(frame):,} rows.",
            "Write a .csv file.",
            code="past-limit",
        )
    sheet.freeze_panes(1, 0)
    for place, (name, column) in enumerate(frame.items()):
        sheet.write_string(0, place, str(name), bold)
        present = column.notna().to_numpy()
        rows = (np.flatnonzero(present) + 1).tolist()
        for row, value in zip(rows, column[present].tolist(), strict=True):
            if isinstance(value, bool):
                sheet.write_boolean(row, place, value)
            elif isinstance(value, int | float):
                sheet.write_number(row, place, value)
            else:
                sheet.write_string(row, place, str(value))
        longest = max(len(str(value)) for value in [name, *column.iloc[:200]])
        sheet.set_column(place, place, min(longest, 50) + 2)
