"""Find the headings of a sheet that may have titles above them, or two rows of them."""

from collections import Counter
from collections.abc import Sequence

from sdrank.io.reading.headings import meaning
from sdrank.io.reading.numbers import GAPS, is_number

Row = Sequence[str]
SAMPLE = 60
"""How many rows with any text in them are searched."""
LEVELS = " | "
"""Joins the two levels of a heading, such as a judge and a criterion."""


def find_header(rows: Sequence[Row]) -> tuple[int, list[str]]:
    """Which of the rows, all of one length and none blank, ends the header; and the headings."""
    if {"item", "judge"} <= set(rows[0]):
        return 0, list(rows[0])
    width = sum(any(cells) for cells in zip(*rows, strict=True))
    first_data = next((at for at, row in enumerate(rows) if _is_data(row, width)), len(rows) - 1)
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
    return len(cells) >= min(3, width) and _has_scores(row) and not is_caption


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
