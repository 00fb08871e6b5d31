"""Find the headings of a sheet that may have titles above them, or two rows of them."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest

import numpy as np

from sdrank.data.errors import InputError
from sdrank.data.limits import DENSE_CELLS
from sdrank.io.tables.headings import meaning
from sdrank.io.tables.numbers import GAPS, is_number
from sdrank.io.tables.table import Column, NoScoresError, Table, cell_text, keyed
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
    body, lines, headed = rows[last + 1 :], lines[last + 1 :], len(rows[last])
    if width > headed:
        named = max((at + 1 for at, heading in enumerate(headings) if heading), default=0)
        _refuse_long_rows(source, lines, body, max(headed, named))
    cells = list(zip_longest(*body, fillvalue=""))
    cells += [("",) * len(body)] * (len(headings) - len(cells))
    columns = [
        Column(heading, np.array(column, dtype=object))
        for column, heading in zip_longest(cells, headings, fillvalue="")
    ]
    title = tuple(map(cell_text, rows[0])) if last else ()
    return Table(source, keyed(columns), np.array(lines, dtype=np.int64), unit, title=title)


def _refuse_long_rows(source: str, lines: Sequence[int], rows: Grid, width: int) -> None:
    """A separator inside a cell, as in 7,5, shifts or cuts the row's scores."""
    for line, row in zip(lines, rows, strict=True):
        if len(row) > width and any(map(cell_text, row[width:])):
            raise InputError(
                f"{source}, line {line}: there are {len(row)} cells under {width} headings.",
                'Put quotes around a cell that holds the separator, as in "7,5", or add a heading.',
                code="ragged-row",
                place=f"{source}, line {line}",
            )


def header_of(source: str, rows: Grid) -> tuple[int, list[str]]:
    """The position of the header's last row, and the headings."""
    texts = ((at, list(map(cell_text, row))) for at, row in enumerate(rows))
    sample = list(islice(((at, row) for at, row in texts if any(row)), SAMPLE))
    if not sample:
        cure = "It needs a row of headings, then the scores."
        raise NoScoresError(f"{source} is empty.", cure, code="no-scores", place=source)
    width = max(len(row) for _, row in sample)
    padded = [row + [""] * (width - len(row)) for _, row in sample]
    margin = min(next(at for at, cell in enumerate(row) if cell) for row in padded)
    last, headings = _find_header([row[margin:] for row in padded])
    return sample[last][0], [""] * margin + headings


def _find_header(rows: Sequence[Row]) -> tuple[int, list[str]]:
    """Which of the rows, all of one length and none blank, ends the header; and the headings."""
    if {"item", "judge"} <= set(rows[0]) or len(rows[0]) == 1:
        return 0, list(rows[0])
    width = sum(any(cells) for cells in zip(*rows, strict=True))
    first_data = next((at for at, row in enumerate(rows) if _is_data(row, width)), None)
    if first_data is None:
        # Without numbers, a cell such as 'Poster' in a later row must not make that the header.
        spanning = (at for at, row in enumerate(rows) if len(_filled(row)) >= max(width - 1, 2))
        first_data = next(spanning, len(rows) - 1)
    top = max(range(first_data + 1), key=lambda at: _fitness(rows[at], width))
    if (
        top + 1 < first_data
        and _has_scores(rows[first_data])
        and _stacked(rows[top], rows[top + 1])
    ):
        return top + 1, _combined(rows[top], rows[top + 1])
    if top + 1 == first_data and _numbered_below(rows[top], rows[top + 1]):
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
    spans = len(cells) + (not row[0]) >= 2 and 2 * len(cells) >= width - 1
    known = [cell for cell in (cells[:1] if scored else cells) if not cell.endswith(":")]
    roles = {meaning(cell).role for cell in known} - {None}
    if len(cells) < 2 and roles:
        spans = False
    return spans or len(roles) > 1, len(roles), not scored, len(cells)


def _repeats(row: Row) -> bool:
    return len(set(_filled(row))) < len(_filled(row))


def _stacked(upper: Row, lower: Row) -> bool:
    """Whether two rows make one header, as merged cells do."""
    if len(_filled(upper)) < 2 or len(_filled(lower)) < 2:
        return False
    first = next(at for at, cell in enumerate(upper) if cell)
    shares_corner = lower[first] in ("", upper[first]) and not any(lower[:first])
    # The upper row must say something different of the headings that the lower repeats.
    counts = Counter(_filled(lower))
    over = {above for above, below in zip(_spread(upper), lower, strict=True) if counts[below] > 1}
    is_merged = _repeats(upper) or not all(upper[first : len(lower) - 1])
    return (is_merged and len(over) > 1) or (shares_corner and list(upper) != list(lower))


def _spread(row: Row) -> list[str]:
    """The row with each merged cell's text in all the columns that it spans."""
    spread = list(row)
    for at in range(1, len(spread)):
        spread[at] = spread[at] or spread[at - 1]
    return spread


def _numbered_below(upper: Row, lower: Row) -> bool:
    """Whether the lower row numbers the judges from 1, under one merged heading."""
    numbers = [cell for cell in lower[1:] if cell]
    counts = numbers == [str(number + 1) for number in range(len(numbers))]
    return counts and lower[0] in ("", upper[0]) and len(_filled(upper[1:])) < len(numbers)


def _combined(upper: Row, lower: Row) -> list[str]:
    if not _repeats(lower):
        return [below or above for above, below in zip(upper, lower, strict=True)]
    counts = Counter(lower)
    return [
        f"{over}{LEVELS}{below}" if below and over and counts[below] > 1 else below or above
        for over, above, below in zip(_spread(upper), upper, lower, strict=True)
    ]
