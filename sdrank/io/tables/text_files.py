"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from sdrank.data.errors import InputError
from sdrank.data.limits import REVIEWS
from sdrank.data.notices import Use
from sdrank.io.tables.columns import TEXT, Column
from sdrank.io.tables.header import SAMPLE, grid_table, header_of
from sdrank.io.tables.headings import meaning
from sdrank.io.tables.numbers import is_number
from sdrank.io.tables.table import Table, keyed

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_HEAD = 200_000
"""The bytes that the separator and header are found in. Longer files are parsed by Arrow."""


def read_text(data: bytes, source: str, encoding: str | None) -> Table:
    """The table in a delimited text file."""
    data, encoding = _as_utf8(data, source, encoding)
    if stated := re.match(rb'(?i)"?sep=([\t -!#-~])"?[,;\t]*(?=[\r\n])', data):
        data = data[stated.end() :]
    head = data[:_HEAD].decode(errors="ignore")
    separator = stated[1].decode() if stated else _separator(head)
    lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10)) + (data[-1:] != b"\n")
    REVIEWS.check(lines - SAMPLE, f"Split {source} into smaller competitions.")
    # The module's own limit, 131,072 characters, is less than a long review may have.
    csv.field_size_limit(max(csv.field_size_limit(), len(data)))
    table = _regular_table(data, head, separator, source, lines) if len(data) > _HEAD else None
    if table is None:
        rows = dict(_records(data.decode(), separator, source))
        table = grid_table(source, "line", list(rows), list(rows.values()))
    remarks = () if encoding.lower().startswith("utf") else (f"encoding {encoding}",)
    return replace(table, separator=separator, remarks=remarks)


def _as_utf8(data: bytes, source: str, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8, which ASCII is already; and the encoding that it had."""
    problem = f"cannot be read as {encoding}" if encoding else "has bytes that are null, or no text"
    with suppress(LookupError, UnicodeError):
        if encoding or not data.isascii():
            # With no sample to judge by, the first encoding that fits all the bytes is taken.
            guess = partial(from_bytes, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
            encoding = encoding or guess(data, steps=1, chunk_size=1)[0].encoding
            data = data.decode(encoding).lstrip("\ufeff").encode()
        if b"\0" not in data:
            return data.rstrip(b"\x1a"), encoding or "utf_8"
    cure = "Save it as CSV UTF-8 or as a workbook, or state ", Use(encoding=...), "."
    raise InputError(f"{source} {problem}.", *cure, code="bad-encoding", place=source)


def _reader(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(head: str) -> str:
    """The separator that lays bare the most numbers and headings, in the most even rows."""

    def merit(separator: str) -> tuple[bool, bool, int, int]:
        every = [row for row in islice(_reader(head[:100_000], separator), SAMPLE) if row]
        rows = [row for row in every if len(row) > 1]
        # A comma may stand in any cell, but no other separator splits every row alike by chance.
        is_even = len({len(row) for row in every}) == 1 and len(rows) > 1
        cells = Counter(cell.strip() for row in rows for cell in row[:50])
        known = sum(count for cell, count in cells.items() if is_number(cell) or meaning(cell)[0])
        usual = max(Counter(map(len, rows)).values(), default=0)
        return is_even and separator != ",", is_even, known, usual

    present = [separator for separator in "\t;|," if separator in head]
    # Spaces separate only the plainest headings: a list of names has them too.
    present = present or [" " if re.match(r"(?i)\s*(item +judge|judge +item) ", head) else ","]
    return present[0] if len(present) == 1 else max(present, key=merit)


def _records(text: str, separator: str, source: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each row, after the number of its first line."""
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    for row in reader:
        if reader.line_num > start + 1:
            # An unclosed quote would swallow the following reviews without a sign.
            try:
                list(_reader("".join(lines[start : reader.line_num]), separator, strict=True))
            except csv.Error:
                place = f"{source}, line {start + 1}"
                problem = f"{place}: a quotation mark is opened and not closed."
                raise InputError(problem, "Close it.", code="open-quote", place=place) from None
        yield start + 1, tuple(row)
        start = reader.line_num


def _regular_table(data: bytes, text: str, separator: str, source: str, lines: int) -> Table | None:
    """The table, if below its header every row is one line with one cell for each heading."""
    head, has_quotes = list(islice(_reader(text, separator), SAMPLE))[:-1], b'"' in data
    # Arrow takes a quotation mark after a space for part of the cell.
    is_spaced = has_quotes and re.search(rf' "(?<=[\n{re.escape(separator)} ] ")'.encode(), data)
    if is_spaced or sum(map(any, head)) < 3 or any("\n" in cell for row in head for cell in row):
        return None
    last, headings = header_of(source, head)
    names = [str(position) for position in range(len(headings))]
    try:
        body = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(column_names=names, skip_rows=last + 1, block_size=1 << 22),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=has_quotes, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if last + 1 + len(body) != lines or len(head[last]) < len(headings):
        return None
    columns = keyed(list(map(Column, body.columns, headings)))
    return Table(source, columns, np.arange(last + 2, lines + 1))
