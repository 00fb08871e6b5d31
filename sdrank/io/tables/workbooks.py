"""Excel, OpenDocument and XML Spreadsheet 2003 workbooks."""

import io
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, ParseError
from zipfile import BadZipFile, ZipFile

import python_calamine as calamine
from defusedxml.ElementTree import fromstring

from sdrank.data.errors import InputError, require_known
from sdrank.data.limits import DENSE_CELLS, FILE_BYTES
from sdrank.io.tables.columns import cell_text, folded
from sdrank.io.tables.header import grid_table
from sdrank.io.tables.numbers import UNCALCULATED
from sdrank.io.tables.table import Table

Cells = list[list[Any]]
Patch = tuple[int, int, int, str | None]
"""A cell's first and last row and its column; and its text, unless that is known already."""

_DAMAGE = (BadZipFile, zlib.error, OSError, RuntimeError, KeyError, ValueError, ParseError)
_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_FILLED = re.compile(rb'<c [^>]*?r="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/c>)')
_FORMULA = re.compile(
    rb'<c ([^>]*?r="([A-Z]+)(\d+)"[^>]*)>\s*<f(?:[^>]*/>|[^>]*>[^<]*</f>)\s*(?:<v>([^<]*))?'
)


def read_workbook(data: bytes, source: str, wanted: Sequence[str]) -> list[Table]:
    """The sheets that are named, or else every visible one that is not empty."""
    try:
        is_xml = not data.startswith((b"PK", b"\xd0"))
        grids, count = _xml_sheets(data, wanted) if is_xml else _sheets(data, source, wanted)
    except InputError:
        raise
    except (calamine.CalamineError, *_DAMAGE) as error:
        problem = f"{source} cannot be opened as a workbook ({error})."
        cure = "Save it again as .xlsx or .csv, without a password."
        raise InputError(problem, cure, code="damaged-file", place=source) from error
    used = {name: rows for name, rows in grids.items() if any(any(map(cell_text, r)) for r in rows)}
    tables = []
    for name, rows in (used or {"": []}).items():
        table = grid_table(source, "row", range(1, len(rows) + 1), rows)
        tables.append(replace(table, sheet=name * (count > 1), constants={"sheet": name}))
    return tables


def _chosen(visible: dict[str, bool], wanted: Sequence[str]) -> list[str]:
    names = {folded(name): name for name in visible}
    if not wanted or (list(wanted) == ["all"] and "all" not in names):
        return [name for name, shown in visible.items() if shown]
    chosen = [names.get(folded(name), name) for name in wanted]
    for name in chosen:
        require_known("sheet", name, visible)
    return chosen


def _sheets(data: bytes, source: str, wanted: Sequence[str]) -> tuple[dict[str, Cells], int]:
    """The chosen sheets' cells, and how many sheets there are."""
    archive = ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    parts = {part.filename: part.file_size for part in archive.infolist()} if archive else {}
    FILE_BYTES.check(sum(parts.values()), f"Save {source} as CSV.")
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    visible = {sheet.name: sheet.visible == calamine.SheetVisibleEnum.Visible for sheet in sheets}
    grids = {}
    for name in _chosen(visible, wanted):
        # Calamine reports neither formulas without a result nor OpenDocument's merged cells.
        patches: list[Patch] = []
        if archive and "content.xml" in parts:
            patches += _of_opendocument(archive.read("content.xml"), name)
        elif archive and "xl/workbook.xml" in parts:
            patches += _of_excel(archive, name, source)
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges or ()
            patches += [(top, bottom, left, None) for (top, left), (bottom, _) in merged]
        except calamine.MergedCellsNotSupported:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows: Cells = [
            [cell.value if isinstance(cell, calamine.CellError) else cell for cell in row]
            for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
        ]
        grids[name] = _patched(rows, patches)
    return grids, len(visible)


def _patched(rows: Cells, patches: Sequence[Patch]) -> Cells:
    """Rows of one length, with the value of a merged cell in each row that it spans."""
    height = max([len(rows), *(top + 1 for top, _, _, text in patches if text)])
    width = max([0, *map(len, rows), *(left + 1 for _, _, left, text in patches if text)])
    DENSE_CELLS.check(width * height, "Delete the sheet's unused cells.")
    rows += [[] for _ in range(height - len(rows))]
    for row in rows:
        row += [""] * (width - len(row))
    for top, bottom, left, text in patches:
        for row in rows[top : bottom + 1] if left < width else ():
            row[left] = text or rows[top][left]
    return rows


def _of_excel(archive: ZipFile, name: str, source: str) -> Iterator[Patch]:
    workbook = archive.read("xl/workbook.xml")
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = next(s for s in fromstring(workbook).iterfind(".//{*}sheet") if s.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(one.get("Target") for one in links if one.get("Id") == link)
    xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    # A sheet is unpacked to its last filled cell, so one stray cell can take all the memory.
    stated = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', xml[:4096])
    # The stated size also counts cells that are only formatted.
    if stated and _column_number(stated[1]) * int(stated[2]) > DENSE_CELLS.most:
        cells = _FILLED.findall(xml) or [(b"A", b"1")]
        letters = max({letters for letters, _ in cells}, key=_column_number)
        last = max(int(row) for _, row in cells)
        cure = f"A sheet of {source} reaches to {letters.decode()}{last}: delete its unused cells."
        DENSE_CELLS.check(_column_number(letters) * last, cure)
    found = _FORMULA.findall(xml) if b"<f>" in xml or b"<f " in xml else []
    # Some libraries save every formula with the result 0, and ask for it to be calculated later.
    all_zero = b"fullCalcOnLoad" in workbook and all(value == b"0" for *_, value in found)
    for attributes, letters, row, value in found:
        if all_zero or not (value or b't="str"' in attributes):
            yield int(row) - 1, int(row) - 1, _column_number(letters) - 1, UNCALCULATED


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**at for at, letter in enumerate(reversed(letters)))


def _of_opendocument(xml: bytes, name: str) -> Iterator[Patch]:
    sheets = fromstring(xml).iter(f"{_ODS}table") if re.search(b"s-spanned|:formula=", xml) else []
    rows = (r for s in sheets if s.get(f"{_ODS}name") == name for r in s.iter(f"{_ODS}table-row"))
    for top, row in _placed(rows, f"{_ODS}number-rows-repeated", 0):
        for left, cell in _placed(row, f"{_ODS}number-columns-repeated", 0):
            has_result = len(cell) or any(key.endswith("}value") for key in cell.attrib)
            text = UNCALCULATED if cell.get(f"{_ODS}formula") and not has_result else None
            yield top, top + int(cell.get(f"{_ODS}number-rows-spanned", 1)) - 1, left, text


def _xml_sheets(data: bytes, wanted: Sequence[str]) -> tuple[dict[str, Cells], int]:
    sheets = {one.get(f"{_SS}Name", ""): one for one in fromstring(data).iter(f"{_SS}Worksheet")}
    visible = {name: one.find(".//{*}Visible") is None for name, one in sheets.items()}
    grids = {name: _patched([], [*_xml_cells(sheets[name])]) for name in _chosen(visible, wanted)}
    return grids, len(sheets)


def _xml_cells(sheet: Element) -> Iterator[Patch]:
    for top, row in _placed(sheet.iter(f"{_SS}Row"), f"{_SS}Span", 1):
        for left, cell in _placed(row.iterfind(f"{_SS}Cell"), f"{_SS}MergeAcross", 1):
            if (value := cell.find(f"{_SS}Data")) is None:
                text = UNCALCULATED * bool(cell.get(f"{_SS}Formula"))
            else:
                text = "".join(value.itertext())
                text = str(text == "1") if value.get(f"{_SS}Type") == "Boolean" else text
            yield top, top + int(cell.get(f"{_SS}MergeDown", 0)), left, text


def _placed(elements: Iterable[Element], span: str, more: int) -> Iterator[tuple[int, Element]]:
    """Rows or cells with their positions. Each takes as many places as its span and `more`."""
    at = 0
    for element in elements:
        at = max(int(element.get(f"{_SS}Index", 0)) - 1, at)
        yield at, element
        at += max(int(element.get(span, 0)) + more, 1)
