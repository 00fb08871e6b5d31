"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from sdrank.data.errors import InputError
from sdrank.data.limits import REVIEWS
from sdrank.data.notices import Use
from sdrank.io.tables.header import SAMPLE, grid_table, header_of
from sdrank.io.tables.headings import meaning
from sdrank.io.tables.numbers import is_number
from sdrank.io.tables.table import Column, Table, keyed

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = "\t;|,"
_HEAD = 200_000
"""The characters that the separator and header are found in. Longer files are parsed by Arrow."""

Record = tuple[int, tuple[str, ...]]
"""A row, after the number of its first line."""


def read_text(data: bytes, source: str, encoding: str | None) -> Table:
    """The table in a delimited text file."""
    text, encoding = _decoded(data, source, encoding)
    stated = re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text, re.IGNORECASE)
    if stated:
        text = text[stated.end() :]
    separator = stated[1] if stated and stated[1] not in '"\r' else _separator(text[:_HEAD])
    # ASCII text that is as long as its bytes is those bytes, and need not be copied.
    data = data if text.isascii() and len(text) == len(data) else text.encode()
    breaks = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    lines = int(breaks) + (not text.endswith("\n"))
    REVIEWS.check(lines - SAMPLE, f"Split {source} into smaller competitions.")
    # The module's own limit, 131,072 characters, is less than a long review may have.
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    table = _regular_table(text, data, separator, source, lines) if len(text) > _HEAD else None
    if table is None:
        records = list(_records(text, separator, source))
        table = grid_table(source, "line", [at for at, _ in records], [row for _, row in records])
    remarks = () if encoding.lower().startswith("utf") else (f"encoding {encoding}",)
    return replace(table, separator=separator, remarks=remarks)


def _decoded(data: bytes, source: str, encoding: str | None) -> tuple[str, str]:
    cure = (
        "Save it as CSV UTF-8 or as a workbook, or name its encoding with ",
        Use(encoding=...),
        ".",
    )
    if encoding:
        try:
            text = data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            problem = f"{source} cannot be read as {encoding} ({error})."
            raise InputError(problem, *cure, code="bad-encoding", place=source) from None
    else:
        # With no sample to judge by, the first encoding that fits all the bytes is taken.
        found = from_bytes(
            data, steps=1, chunk_size=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
        text, encoding = ("", "") if found is None else (str(found), found.encoding)
    if not encoding or "\0" in text:
        problem = f"{source} is not text, a workbook or a Parquet file."
        raise InputError(problem, *cure, code="bad-encoding", place=source)
    return text.lstrip("\ufeff").rstrip("\x1a"), encoding


def _reader(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(head: str) -> str:
    """The separator that lays bare the most numbers and headings, in the most even rows."""

    def merit(separator: str) -> tuple[bool, int, int]:
        every = [row for row in islice(_reader(head[:100_000], separator), SAMPLE) if row]
        rows = [row for row in every if len(row) > 1]
        # A comma may stand in any cell, but no other separator splits every row alike by chance.
        is_even = separator != "," and len({len(row) for row in every}) == 1 and len(rows) > 1
        cells = Counter(cell.strip() for row in rows for cell in row[:50])
        known = sum(count for cell, count in cells.items() if is_number(cell) or meaning(cell).role)
        return is_even, known, max(Counter(map(len, rows)).values(), default=0)

    present = [separator for separator in _SEPARATORS if separator in head]
    if not present:
        # Spaces separate only known headings: a list of names has them too.
        roles = [meaning(word).role for word in head.lstrip().partition("\n")[0].split()[:50]]
        return " " if len(roles) > 2 and roles[0] and (all(roles) or len(roles) > 3) else ","
    return present[0] if len(present) == 1 else max(present, key=merit)


def _records(text: str, separator: str, source: str) -> Iterator[Record]:
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    for row in reader:
        if reader.line_num > start + 1:
            # An unclosed quote would swallow the following reviews without a sign.
            try:
                list(_reader("".join(lines[start : reader.line_num]), separator, strict=True))
            except csv.Error:
                raise InputError(
                    f"{source}, line {start + 1}: a quotation mark is opened and not closed.",
                    "Close it or remove it.",
                    code="open-quote",
                    place=f"{source}, line {start + 1}",
                ) from None
        yield start + 1, tuple(row)
        start = reader.line_num


def _regular_table(text: str, data: bytes, separator: str, source: str, lines: int) -> Table | None:
    """The table, if below its header every row is one line with one cell for each heading."""
    head = list(islice(_reader(text[:_HEAD], separator), SAMPLE))[:-1]
    # Arrow takes a quotation mark after a space for part of the cell.
    has_quotes = '"' in text
    spaced_quotes = has_quotes and re.search(rf' "(?<=[\n{re.escape(separator)} ] ")', text)
    if spaced_quotes or sum(map(any, head)) < 3:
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
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    spans_lines = any("\n" in cell for row in head for cell in row)
    if spans_lines or last + 1 + len(body) != lines or len(head[last]) < len(headings):
        return None
    columns = [Column(heading, body.column(at)) for at, heading in enumerate(headings)]
    return Table(source, keyed(columns), np.arange(last + 2, lines + 1))
