"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from sdrank.data.errors import InputError, require_known
from sdrank.data.limits import DENSE_CELLS, FILE_BYTES
from sdrank.io.reading.grids import grid_table
from sdrank.io.reading.table import NoScoresError, Table, cell_text, folded


def read_workbook(data: bytes, source: str, wanted: Sequence[str]) -> list[Table]:
    """The sheets that are named, or else every visible one that is not empty."""
    try:
        if data.startswith(b"PK"):
            _check_size(data, source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        grids = {name: _cells(book, name) for name in _chosen(book, wanted)}
    except (CalamineError, zipfile.BadZipFile, zlib.error, OSError, RuntimeError) as error:
        raise InputError(
            f"{source} cannot be opened as a workbook ({error}). "
            "Save it again as .xlsx or .csv, without a password."
        ) from error
    tables = [
        replace(
            grid_table(source, "row", range(1, len(rows) + 1), rows),
            sheet=name if len(book.sheet_names) > 1 else "",
        )
        for name, rows in grids.items()
        if any(cell_text(cell) for row in rows for cell in row)
    ]
    if not tables:
        raise NoScoresError(f"{source} is empty. It needs a row of headings, then the scores.")
    return tables


def _chosen(book: CalamineWorkbook, wanted: Sequence[str]) -> list[str]:
    names = {folded(name): name for name in book.sheet_names}
    if not wanted or (list(wanted) == ["all"] and "all" not in names):
        sheets = book.sheets_metadata
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    chosen = [names.get(folded(name), name) for name in wanted]
    for name in chosen:
        require_known("sheet", name, book.sheet_names)
    return chosen


def _cells(book: CalamineWorkbook, name: str) -> list[list[Any]]:
    """The rows, with the value of a merged cell in each row that it spans."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows: list[list[Any]] = [
        [cell.value if isinstance(cell, CellError) else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return rows


def _check_size(data: bytes, source: str) -> None:
    """A sheet is unpacked to its last used cell, so one stray cell can take all the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        FILE_BYTES.check(
            sum(part.file_size for part in archive.infolist()), f"Save {source} as CSV."
        )
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as part:
                    found = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
                if found:
                    width = sum((c - 64) * 26**at for at, c in enumerate(reversed(found[1])))
                    corner = (found[1] + found[2]).decode()
                    cure = f"A sheet of {source} reaches to {corner}: delete its unused cells."
                    DENSE_CELLS.check(width * int(found[2]), cure)
