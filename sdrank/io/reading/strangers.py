"""Columns of numbers in a wide sheet that may be no judge, though no heading says what they are."""

from collections.abc import Sequence

import numpy as np

from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError
from sdrank.io.reading.headings import is_numbered_judge, may_be_person, mentions_judge
from sdrank.io.reading.table import Column, Table

_EDGE = 3
"""Such columns stand before or after the judges, so only this many at each end are examined."""
_ENOUGH_ROWS = 6
_SAMPLE = 200
_HUGE = 1e100


def strangers(table: Table, columns: Sequence[Column], cells: Floats, stated: bool) -> Mask:
    """Which columns show two signs of not being judges.

    One sign leaves two readings: it is refused, or if the layout is `stated`, the column is kept.
    """
    found = np.zeros(len(columns), dtype=bool)
    places = range(len(columns))
    edges = sorted({*places[:_EDGE], *places[-_EDGE:]}) if len(columns) > 2 else []
    edges = [at for at in edges if not mentions_judge(columns[at].heading)]
    doubts = {}
    for at in edges:
        others = [other for other in places if other != at and not found[other]]
        if not others:
            break
        signs = [
            _odd_heading(columns[at], [columns[other] for other in others]),
            _odd_place(table, columns[at], [columns[other] for other in others]),
            _odd_numbers(cells[:, at], cells[:, others]),
        ]
        found[at] = sum(map(bool, signs)) > 1
        if any(signs) and not found[at]:
            doubts[columns[at].title] = max(signs)
    if doubts and not stated:
        title, sign = next(iter(doubts.items()))
        raise InputError(
            f"{table.name}: column {title} may not be a judge, because {sign}. Add --ignore "
            f"{title} if it is not, or --layout items-in-rows if it is."
        )
    return found


def scores_like_the_rest(line: Floats, rest: Floats) -> bool:
    """Whether the numbers are on the others' scale, and rise and fall with them."""
    line, rest = _shared_rows(line, rest)
    return len(line) > 2 and line.max() <= _ceiling(rest) and _agreement(line, rest) > 0.5


def _odd_heading(column: Column, others: Sequence[Column]) -> str:
    if may_be_person(column.heading):
        is_between = others[0].position < column.position < others[-1].position
        return "" if is_between else "its heading is not only a name"
    numbered = [is_numbered_judge(other.heading) for other in others[:_SAMPLE]]
    return "the judges' columns are numbered" * (sum(numbered) >= max(2, len(numbered) / 2))


def _odd_place(table: Table, column: Column, others: Sequence[Column]) -> str:
    """Judges stand side by side, unless each has a column of comments too."""
    at, first, last = map(table.columns.index, (column, others[0], others[-1]))
    is_apart = 0 < last - first < len(others) and not first - 1 <= at <= last + 1
    return "it stands apart from the judges" * is_apart


def _odd_numbers(line: Floats, rest: Floats) -> str:
    if np.count_nonzero(~np.isnan(rest)) < 4:
        return ""
    if np.count_nonzero(line > _ceiling(rest)) > max(2, len(line) / 2):
        return "its numbers are far above the others"
    line, rest = _shared_rows(line, rest)
    if len(line) < _ENOUGH_ROWS:
        return ""
    if _is_derived(line[:_SAMPLE], rest[:_SAMPLE]):
        return "its numbers can be worked out from the others"
    agreement = _agreement(line, rest)
    if agreement < 0.6 and _is_numbering(line) and not any(map(_is_numbering, rest.T)):
        return "its numbers look like a numbering"
    if agreement < 0.6 and set(line.tolist()) == {0, 1} and np.nanmedian(rest) > 3:
        return "it holds only 0 and 1"
    gaps = np.isnan(rest)
    if agreement < 0.2 and np.ptp(line) and len(line) > 9 and gaps.mean(axis=0).min() > 0.3:
        return "it has a number for every item, unrelated to the scores"
    return ""


def _shared_rows(line: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """The rows that both fill; none if the line has gaps in most, as a judge's has."""
    scored = ~np.isnan(rest).all(axis=1)
    rows = scored & (np.abs(line) < _HUGE) & ~(np.abs(rest) >= _HUGE).any(axis=1)
    rows &= rows.sum() >= 0.9 * scored.sum()
    return line[rows], rest[rows]


def _ceiling(rest: Floats) -> float:
    """The most that a generous judge could give on the others' scale."""
    # The median, because another of the columns may be no judge either.
    top = float(np.nanquantile(np.fmax.reduce(np.abs(rest)), 0.5, method="higher"))
    return 10 if top <= 10 else 1.5 * top


def _agreement(line: Floats, rest: Floats) -> float:
    means = np.nanmean(rest, axis=1)
    return float(np.corrcoef(line, means)[0, 1]) if np.ptp(line) and np.ptp(means) else 0


def _is_numbering(line: Floats) -> bool:
    """Whether it counts from 1: every row in any order, or groups of rows in turn."""
    in_turn = line[0] == 1 < line[-1] and np.isin(np.diff(line), (0, 1)).all()
    return bool(in_turn) or np.array_equal(np.sort(line), np.arange(len(line)) + 1)


def _is_derived(line: Floats, rest: Floats) -> bool:
    """Whether it is the others' rounded mean, their median, or a weighted sum of them all."""
    # A middling judge does as much by chance where the others agree.
    disputed = np.count_nonzero(np.nanmax(rest, axis=1) - np.nanmin(rest, axis=1) >= 2)
    if disputed >= _ENOUGH_ROWS and np.ptp(line):
        rounded = not (line % 1).any() and np.ptp(line) > 2
        if rounded and np.abs(line - np.nanmean(rest, axis=1)).max() <= 0.5:
            return True
        if rest.shape[1] > 2 and np.array_equal(line, np.nanmedian(rest, axis=1)):
            return True
    if len(line) < rest.shape[1] + 4 or rest.shape[1] < 2 or np.isnan(rest).any():
        return False
    terms = np.column_stack([rest, np.ones(len(line))])
    weights, _, rank, _ = np.linalg.lstsq(terms, line)
    is_exact = np.abs(terms @ weights - line).max() < min(0.06, np.ptp(line) / 50)
    return bool(is_exact and rank == terms.shape[1] and weights[:-1].min() > 0.02)
