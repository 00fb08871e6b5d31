"""Find the headings of a sheet that may have titles above them, or two rows of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, zip_longest

import numpy as np

from sdrank.data.errors import InputError
from sdrank.data.limits import DENSE_CELLS
from sdrank.io.tables.columns import Column, cell_text
from sdrank.io.tables.headings import SIDES, meaning
from sdrank.io.tables.numbers import GAPS, is_number
from sdrank.io.tables.table import Table, keyed
from sdrank.io.tables.times import is_time

Row = Sequence[str]
Grid = Sequence[Sequence[object]]
SAMPLE = 60
"""How many rows with any text in them are searched."""
LEVELS = " | "
"""Joins the two levels of a heading, such as a judge and a criterion."""


def grid_table(source: str, unit: str, lines: Sequence[int], rows: Grid) -> Table:
    """The table below the header. `lines` numbers the rows as the user's editor does."""
    width = max(map(len, rows), default=0)
    DENSE_CELLS.check(width * len(rows), f"Save {source} as a long table: item, judge, score.")
    last, headings = header_of(source, rows)
    body, lines = rows[last + 1 :], lines[last + 1 :]
    headed = max(len(rows[last]), *(at + 1 for at, heading in enumerate(headings) if heading))
    for line, row in zip(lines, body, strict=True) if width > headed else ():
        # A separator inside a cell, as in 7,5, shifts or cuts the row's scores.
        if any(map(cell_text, row[headed:])):
            place = f"{source}, line {line}"
            problem = f"{place}: there are {len(row)} cells under {headed} headings."
            cure = 'Put quotes around a cell that holds the separator, as in "7,5", or head it.'
            raise InputError(problem, cure, code="ragged-row", place=place)
    cells = zip_longest(headings, *body, fillvalue="")
    columns = keyed([Column.of(column[1:], str(column[0])) for column in cells])
    title = tuple(map(cell_text, rows[0])) if last else ()
    return Table(source, columns, np.array(lines, dtype=np.int64), unit, title=title)


def header_of(source: str, rows: Grid) -> tuple[int, list[str]]:
    """The position of the header's last row, and the headings."""
    texts = ((at, list(map(cell_text, row))) for at, row in enumerate(rows))
    sample = list(islice(((at, row) for at, row in texts if any(row)), SAMPLE))
    if not sample:
        cure = "It needs a row of headings, then the scores."
        raise InputError(f"{source} is empty.", cure, code="no-scores", place=source)
    width = max(len(row) for _, row in sample)
    margin = min(next(at for at, cell in enumerate(row) if cell) for _, row in sample)
    last, headings = _find_header([row[margin:] + [""] * (width - len(row)) for _, row in sample])
    return sample[last][0], [""] * margin + headings


def _find_header(rows: Sequence[Row]) -> tuple[int, list[str]]:
    """Which of the rows, all of one length and none blank, ends the header; and the headings."""
    if {"item", "judge"} <= set(rows[0]) or len(rows[0]) == 1:
        return 0, list(rows[0])
    width = sum(any(cells) for cells in zip(*rows, strict=True))
    # Without numbers, a cell such as 'Poster' in a later row must not make that the header.
    spanning = (at for at, row in enumerate(rows) if len(_filled(row)) >= max(width - 1, 2))
    data = (at for at, row in enumerate(rows) if _is_data(row, width))
    first = next(data, next(spanning, len(rows) - 1))
    top = max(range(first + 1), key=lambda at: _fitness(rows[at], width))
    if top + 1 < first and not any(rows[top + 1][1:]) and meaning(rows[top + 1][0])[0] in SIDES:
        # A pivot table names its columns in the corner, and its rows below that.
        return top + 1, [rows[top + 1][0], *rows[top][1:]]
    is_above_scores = top + 1 < first and _has_scores(rows[first])
    if is_above_scores and _stacked(rows[top], rows[top + 1]):
        return top + 1, _combined(rows[top], rows[top + 1])
    if top + 1 == first and _numbered_below(rows[top], rows[top + 1]):
        return top + 1, _combined(rows[top], rows[top + 1])
    if top and _stacked(rows[top - 1], rows[top]):
        return top, _combined(rows[top - 1], rows[top])
    return top, list(rows[top])


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def _has_scores(row: Row) -> bool:
    return any(is_number(cell) or cell.casefold() in GAPS for cell in _filled(row)[1:])


def _is_data(row: Row, width: int) -> bool:
    cells = _filled(row)
    is_caption = cells[0].endswith(":") or cells[0].startswith("#")
    is_response = is_time(cells[0]) and 2 * len(cells) > width
    return len(cells) >= min(3, width) and (_has_scores(row) or is_response) and not is_caption


def _fitness(row: Row, width: int) -> tuple[bool, int, bool, int]:
    """A header spans the table, has known headings, has no scores and is full, in that order."""
    cells, scored = _filled(row), _has_scores(row)
    known = [cell for cell in (cells[:1] if scored else cells) if not cell.endswith(":")]
    roles = {meaning(cell)[0] for cell in known} - {None}
    spans = len(cells) + (not (row[0] or roles)) >= 2 and 2 * len(cells) >= width - 1
    return spans or len(roles) > 1, len(roles), not scored, len(cells)


def _stacked(upper: Row, lower: Row) -> bool:
    """Whether two rows make one header, as merged cells do."""
    if len(_filled(upper)) < 2 or len(_filled(lower)) < 2:
        return False
    first = next(at for at, cell in enumerate(upper) if cell)
    shares_corner = lower[first] in ("", upper[first]) and not any(lower[:first])
    is_merged = len(set(upper[first:-1]) - {""}) < len(upper[first:-1])
    # The upper row must say something different of the headings that the lower repeats.
    over = {text.split(LEVELS)[0] for text in _combined(upper, lower) if LEVELS in text}
    return (is_merged and len(over) > 1) or (shares_corner and upper != lower)


def _numbered_below(upper: Row, lower: Row) -> bool:
    """Whether the lower row numbers the judges from 1, under one merged heading."""
    numbers = _filled(lower[1:])
    counts = numbers == [str(number + 1) for number in range(len(numbers))]
    return counts and lower[0] in ("", upper[0]) and len(_filled(upper[1:])) < len(numbers)


def _combined(upper: Row, lower: Row) -> list[str]:
    """The lower headings, with the merged cell above any that repeats."""
    counts = Counter(lower)
    spread: Iterator[str] = accumulate(upper, lambda left, cell: cell or left)
    return [
        f"{over}{LEVELS}{below}" if below and over and counts[below] > 1 else below or above
        for over, above, below in zip(spread, upper, lower, strict=True)
    ]
