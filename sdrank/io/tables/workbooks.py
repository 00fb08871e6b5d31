"""Excel, OpenDocument and XML Spreadsheet 2003 workbooks."""

import io
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, ParseError
from zipfile import BadZipFile, ZipFile

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from sdrank.data.errors import InputError, require_known
from sdrank.data.limits import DENSE_CELLS, FILE_BYTES
from sdrank.io.tables.header import grid_table
from sdrank.io.tables.numbers import UNCALCULATED
from sdrank.io.tables.table import NoScoresError, Table, cell_text, folded

Cells = list[list[Any]]
Span = tuple[int, int, int]
"""A merged cell: its first row, its last row and its column."""

_DAMAGE = (CalamineError, BadZipFile, zlib.error, OSError, RuntimeError, KeyError, ValueError)
_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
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
    except (*_DAMAGE, ParseError, DefusedXmlException) as error:
        raise InputError(
            f"{source} cannot be opened as a workbook ({error}).",
            "Save it again as .xlsx or .csv, without a password.",
            code="damaged-file",
            place=source,
        ) from error
    tables = [
        replace(
            grid_table(source, "row", range(1, len(rows) + 1), rows),
            sheet=name if count > 1 else "",
            constants={"sheet": name},
        )
        for name, rows in grids.items()
        if any(cell_text(cell) for row in rows for cell in row)
    ]
    if not tables:
        cure = "It needs a row of headings, then the scores."
        raise NoScoresError(f"{source} is empty.", cure, code="no-scores", place=source)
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
    if archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        FILE_BYTES.check(unpacked, f"Save {source} as CSV.")
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    visible = {
        sheet.name: sheet.visible == SheetVisibleEnum.Visible
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    }
    grids = {}
    for name in _chosen(visible, wanted):
        # Calamine reports neither formulas without a result nor OpenDocument's merged cells.
        formulas, spans = _unreported(archive, name, source) if archive else ([], [])
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            spans += [(top, end, left) for (top, left), (end, _) in sheet.merged_cell_ranges or ()]
        except MergedCellsNotSupported:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows: Cells = [
            [cell.value if isinstance(cell, CellError) else cell for cell in row]
            for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
        ]
        for row, column in formulas:
            _put(rows, row, column, UNCALCULATED)
        grids[name] = _merged(rows, spans)
    return grids, len(visible)


def _put(rows: Cells, row: int, column: int, value: object) -> None:
    DENSE_CELLS.check((row + 1) * (column + 1), "Delete the sheet's unused cells.")
    rows += [[] for _ in range(row + 1 - len(rows))]
    rows[row] += [""] * (column + 1 - len(rows[row]))
    rows[row][column] = value


def _merged(rows: Cells, spans: Sequence[Span]) -> Cells:
    """Rows of one length, with the value of a merged cell in each row that it spans."""
    width = max(map(len, rows), default=0)
    DENSE_CELLS.check(width * len(rows), "Delete the sheet's unused cells.")
    for row in rows:
        row += [""] * (width - len(row))
    for top, bottom, left in spans:
        for row in rows[top + 1 : bottom + 1] if left < width else ():
            row[left] = rows[top][left]
    return rows


def _unreported(
    archive: ZipFile, name: str, source: str
) -> tuple[list[tuple[int, int]], list[Span]]:
    """A sheet's formulas that have no result, and its merged cells if it is OpenDocument."""
    if "content.xml" in archive.namelist():
        return _of_opendocument(archive.read("content.xml"), name)
    if "xl/workbook.xml" not in archive.namelist():
        return [], []
    workbook = archive.read("xl/workbook.xml")
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = next(s for s in fromstring(workbook).iterfind(".//{*}sheet") if s.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(one.get("Target") for one in links if one.get("Id") == link)
    xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    _check_size(xml, source)
    found = _FORMULA.findall(xml) if b"<f>" in xml or b"<f " in xml else []
    # Some libraries save every formula with the result 0, and ask for it to be calculated later.
    all_zero = b"fullCalcOnLoad" in workbook and all(value == b"0" for *_, value in found)
    return [
        (int(row) - 1, _column_number(letters) - 1)
        for attributes, letters, row, value in found
        if all_zero or not (value or b't="str"' in attributes)
    ], []


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**at for at, letter in enumerate(reversed(letters)))


def _check_size(xml: bytes, source: str) -> None:
    """A sheet is unpacked to its last filled cell, so one stray cell can take all the memory."""
    stated = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', xml[:4096])
    # The stated size also counts cells that are only formatted.
    if stated and _column_number(stated[1]) * int(stated[2]) > DENSE_CELLS.most:
        cells = _FILLED.findall(xml) or [(b"A", b"1")]
        letters = max({letters for letters, _ in cells}, key=_column_number)
        last = max(int(row) for _, row in cells)
        cure = f"A sheet of {source} reaches to {letters.decode()}{last}: delete its unused cells."
        DENSE_CELLS.check(_column_number(letters) * last, cure)


def _of_opendocument(xml: bytes, name: str) -> tuple[list[tuple[int, int]], list[Span]]:
    formulas: list[tuple[int, int]] = []
    spans: list[Span] = []
    if b"number-rows-spanned" not in xml and b":formula=" not in xml:
        return formulas, spans
    sheet = next(
        t for t in fromstring(xml).iter(f"{_TABLE}table") if t.get(f"{_TABLE}name") == name
    )
    top = 0
    for row in sheet.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            spans.append((top, top + int(cell.get(f"{_TABLE}number-rows-spanned", 1)) - 1, left))
            if (
                cell.get(f"{_TABLE}formula")
                and not len(cell)
                and f"{_OFFICE}value" not in cell.attrib
            ):
                formulas.append((top, left))
            left += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        top += int(row.get(f"{_TABLE}number-rows-repeated", 1))
    return formulas, spans


def _xml_sheets(data: bytes, wanted: Sequence[str]) -> tuple[dict[str, Cells], int]:
    sheets = {one.get(f"{_SS}Name", ""): one for one in fromstring(data).iter(f"{_SS}Worksheet")}
    visible = {name: one.find(".//{*}Visible") is None for name, one in sheets.items()}
    grids = {}
    for name in _chosen(visible, wanted):
        rows: Cells = []
        spans = []
        for top, row in _indexed(sheets[name].iter(f"{_SS}Row"), "Span"):
            for left, cell in _indexed(row.iterfind(f"{_SS}Cell"), "MergeAcross"):
                if text := _xml_text(cell):
                    _put(rows, top, left, text)
                    spans.append((top, top + int(cell.get(f"{_SS}MergeDown", 0)), left))
        grids[name] = _merged(rows, spans)
    return grids, len(sheets)


def _indexed(elements: Iterator[Element], span: str) -> Iterator[tuple[int, Element]]:
    """Rows or cells with their positions. One that follows a gap states its own."""
    at = 0
    for element in elements:
        at = max(int(element.get(f"{_SS}Index", 0)) - 1, at)
        yield at, element
        at += 1 + int(element.get(f"{_SS}{span}", 0))


def _xml_text(cell: Element) -> str:
    value = cell.find(f"{_SS}Data")
    if value is None:
        return UNCALCULATED if cell.get(f"{_SS}Formula") else ""
    text = "".join(value.itertext())
    return str(text == "1") if value.get(f"{_SS}Type") == "Boolean" else text
