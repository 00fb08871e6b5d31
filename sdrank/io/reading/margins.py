"""Which lines of a wide sheet, its rows or its columns, are no item or judge.

A line is left out if its label and its numbers agree on that, or if its numbers show it twice.
One sign alone is a doubt, which only the user can settle.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.io.tables.headings import (
    Role,
    is_comment,
    is_detail,
    is_numbered,
    is_summary,
    may_be_person,
    meaning,
    mentions_detail,
    mentions_judge,
    mentions_summary,
    mentions_total,
    words,
)

Label = Literal["name", "margin", "suspect"]

_STATISTICS: list[Callable[[Floats], Any]] = [np.sum, np.mean, np.median, np.max, np.min, np.size]
_STATISTICS += [np.ptp, np.std, np.var, lambda line: np.std(line, ddof=min(1, len(line) - 1))]
_EDGE = 3
"""In a large sheet, only this many lines at each end are examined without cause."""
_SMALL = 40
_ENOUGH = 5
"""With fewer scores in a line, arithmetic that fits may be chance."""
_SAMPLE = 200


class Margins(NamedTuple):
    """The lines to leave out, and for each line in doubt, the reason."""

    out: Mask
    doubts: dict[int, str]


def label_kinds(labels: Sequence[str], of_judges: bool, are_columns: bool) -> list[Label]:
    """What each label says by itself. An item may be called anything, and a judge nearly so."""
    are_codes = sum(len(t) <= 3 and t.isupper() for t in labels) > max(2, len(labels) / 2)
    surnames = [text.split()[-1] for text in labels[:_SAMPLE] if _is_full_name(text)]
    are_people = 2 * len(surnames) > len(labels[:_SAMPLE]) - 2 > 0

    @cache
    def kind(label: str) -> Label:
        if re.fullmatch(r"[A-Za-z]{0,2}[_-]?\d+", label) or (are_codes and len(label) <= 2):
            return "name"
        if not label or may_be_person(label) or words(label) in ("seed", "rank", "place"):
            return "suspect"
        # Down the side, a film may be called "Room". Along the top, that is a heading.
        if (are_columns or of_judges) and (is_detail(label) or is_comment(label)):
            return "margin"
        is_total = is_summary(label) or mentions_total(label) or words(label) == "weight"
        is_suspect = is_total or (are_columns and mentions_detail(label))
        if not of_judges:
            return "suspect" if is_suspect else "name"
        if are_people and _is_full_name(label) and surnames.count(label.split()[-1]) < 2:
            return "name"
        if is_total or meaning(label).role in (Role.SCORE, Role.ITEM):
            return "margin"
        return (
            "suspect"
            if (is_suspect or mentions_summary(label)) and not mentions_judge(label)
            else "name"
        )

    # "Team 1" answers for every numbered team.
    return [kind(re.sub(r"\d+", "1", label)) for label in labels]


def _is_full_name(label: str) -> bool:
    parts = label.split()
    is_capitalised = 1 < len(parts) < 5 and all(part[0].isupper() for part in parts)
    return is_capitalised and not (is_summary(label) or is_detail(label))


def margins(
    labels: Sequence[str], cells: Floats, of_judges: bool, apart: Mask | None = None
) -> Margins:
    """Sort the lines, which are the columns of `cells`.

    For the sheet's own columns, `apart` says which stand away from the block of scores.
    """
    kinds = np.array(label_kinds(labels, of_judges, apart is not None))
    out, doubts = kinds == "margin", dict[int, str]()
    plain = np.flatnonzero(kinds == "name")
    margin_words = {words(labels[at]) for at in np.flatnonzero(kinds != "name").tolist()}
    is_small = apart is not None and len(plain) <= _SMALL
    examined = plain if is_small else np.union1d(plain[:_EDGE], plain[-_EDGE:])
    for at in (*np.flatnonzero(kinds == "suspect").tolist(), *examined[::-1].tolist()):
        others = plain[(plain != at) & ~out[plain]]
        if kinds[at] == "suspect":
            signs = _signs_of_suspect(labels[at], cells, at, others, margin_words)
        elif len(others) and not (is_numbered(labels[at]) or mentions_judge(labels[at])):
            signs = _signs_of_name(labels, cells, at, others, apart is not None)
        else:
            continue
        signs += ["it stands apart from the scores"] * bool(apart is not None and apart[at])
        out[at] = len(signs) > 1
        doubts |= {at: signs[0]} if len(signs) == 1 else {}
    return Margins(out, doubts)


def _signs_of_suspect(
    label: str, cells: Floats, at: int, others: Ints, margin_words: set[str]
) -> list[str]:
    """The signs that a line is what its label may mean. A proof counts twice."""
    sign, line, rest = (
        "its name may be that of a statistic or a detail",
        cells[:, at],
        cells[:, others],
    )
    rows = np.flatnonzero(~np.isnan(line) & ~np.isnan(rest).all(axis=1))[:_SAMPLE]
    is_person = words(label) in ("max", "min", "mark", "n", "sd", "song")
    if not len(rows):
        is_empty = np.isnan(line).all() and not may_be_person(label)
        return [sign] * 2 * bool(is_empty or (not len(others) and {"min", "max"} <= margin_words))
    is_top = not np.ptp(line[rows]) and line[rows[0]] >= np.nanmax(rest) and len(rows) > 1
    if _is_off_scale(line, rest) or _is_finer(line, rest) or words(label) == "weight":
        return [sign] * 2
    # A subtotal sums up only the lines just before it.
    before = others[others < at][::-1][:_SAMPLE] if mentions_total(label) else others[:0]
    for lines in (others, *(before[:count] for count in range(2, len(before) + 1))):
        if _is_statistic(line[rows], cells[rows][:, lines]) or (
            is_top and re.search("(?i)max|out of|possible", label)
        ):
            return [sign] * (
                1 + (len(margin_words) > 1 or len(rows) >= _ENOUGH or not may_be_person(label))
            )
    # Max is a judge unless the numbers say otherwise, and Mean Girls is a film.
    is_title = " " in words(label) and mentions_total(label) and not is_summary(label)
    return [sign] * (not (is_person or is_title or others[0] < at < others[-1]))


def _is_statistic(line: Floats, rest: Floats) -> bool:
    rows = [row[~np.isnan(row)] for row in rest]
    return _is_rank(line, rest) or any(
        all(
            len(row) and abs(value - statistic(row)) < 0.051
            for value, row in zip(line, rows, strict=True)
        )
        for statistic in _STATISTICS
    )


def _signs_of_name(
    labels: Sequence[str], cells: Floats, at: int, others: Ints, is_column: bool
) -> list[str]:
    """The signs that a line with an ordinary label is no item or judge. A proof counts twice."""
    line, rest = cells[:, at], cells[:, others]
    derived = "its numbers can be worked out from the others"
    evidence = _sum_or_mean(line, cells[:, others[others < at]])
    if evidence >= _ENOUGH or (_is_rank(line, rest) and len(line) >= _ENOUGH):
        return [derived] * 2
    signs = [derived] * bool(evidence)
    # What describes the rows does so for nearly all of them.
    if is_column and not signs and np.isnan(line).mean() < 0.25:
        is_sparse = len(line) > 9 and np.isnan(rest).mean(axis=0).min() > 0.3
        numbers = {
            "its numbers are far from the others": _is_off_scale(line, rest),
            "its numbers look like a numbering": _is_numbering(line, rest),
            "it holds only 0 and 1": set(line.tolist()) == {0, 1} and np.nanmedian(rest) > 2,
            derived: _is_derived(line, rest),
            "it alone has no gaps": is_sparse and not np.isnan(line).any(),
        }
        signs = [sign for sign, holds in numbers.items() if holds][:1]
    numbered = [is_numbered(labels[n]) and not labels[n].isdigit() for n in others[:_SAMPLE]]
    is_odd = is_column and sum(numbered) >= max(2, 0.6 * len(numbered))
    return signs + ["the other columns are numbered"] * is_odd


def _is_off_scale(line: Floats, rest: Floats) -> bool:
    """Whether most of its numbers are beyond what anyone would give on the others' scale."""
    line, tops = line[~np.isnan(line)], np.fmax.reduce(np.abs(rest))
    if np.count_nonzero(np.abs(rest) > 0) < 4:
        return False
    # The lower median, because another of the lines may be no judge either.
    top = float(np.quantile(tops[tops > 0], 0.5, method="lower"))
    ceiling = 10 if top <= 10 else 2 * top if top <= 25 else max(100, 1.5 * top)
    if np.nanmax(tops) <= 5 and np.count_nonzero(~np.isnan(rest)) >= 12:
        ceiling = 5
    is_far_below = 0 < line.max() <= 10 and np.nanquantile(rest, 0.1) > 30
    return bool(2 * np.count_nonzero(line > ceiling) > len(line) or is_far_below)


def _is_finer(line: Floats, rest: Floats) -> bool:
    return bool((line % 1 > 0).any() and not (rest % 1 > 0).any())


def _is_rank(line: Floats, rest: Floats) -> bool:
    """Whether the line numbers the rows from 1, starting at the others' highest mean."""
    if not np.array_equal(np.sort(line), np.arange(len(line)) + 1):
        return False
    counts = np.maximum(np.count_nonzero(~np.isnan(rest), axis=1), 1)
    means = (np.nansum(rest, axis=1) / counts)[np.argsort(line)]
    return bool((means[1:] <= means[:-1]).all() and means[0] > means[-1])


def _is_numbering(line: Floats, rest: Floats) -> bool:
    """Whether it counts, and the others do not: every row in any order, or groups in turn."""

    def counts(line: Floats) -> bool:
        steps = np.diff(line)
        if line[0] not in (0, 1) or not np.isin(steps, (0, 1)).all():
            is_shuffled = np.array_equal(np.sort(line), np.arange(len(line)) + 1)
            return is_shuffled and len(line) > _ENOUGH
        return bool(steps.any()) and len(line) > (2 if steps.all() else _ENOUGH)

    return counts(line) and 2 * sum(map(counts, rest.T[:_SAMPLE])) < rest.shape[1]


def _sum_or_mean(line: Floats, rest: Floats) -> int:
    """How much evidence there is that the line is the others' sum or mean; 0 if it is not."""
    counts = np.count_nonzero(~np.isnan(rest), axis=1)
    rows = (counts > 0) & ~np.isnan(line)
    line, rest, counts = line[rows], rest[rows], counts[rows]
    if len(line) < 2 or rest.shape[1] < 2:
        return 0
    sums, highest = np.nansum(rest, axis=1), np.nanmax(rest, axis=1)
    if np.allclose(line, sums, rtol=1e-9):
        beyond = np.count_nonzero(line > highest.max())
        return int(beyond and beyond + np.count_nonzero(line != highest) + counts.max() - 2)
    spread = highest - np.nanmin(rest, axis=1)
    if not (np.abs(line - sums / counts) <= np.minimum(0.05, spread / 15) + 1e-9).all():
        return 0
    # A middling judge often lands on the mean of two others, but not on a finer number.
    places = int(np.count_nonzero(spread))
    return places + 3 if _is_finer(line, rest) else int(places >= _ENOUGH)


def _is_derived(line: Floats, rest: Floats) -> bool:
    """Whether it is the others' rounded mean, their median, or a weighted sum of them all."""
    rows = np.flatnonzero(~np.isnan(line) & ~np.isnan(rest).all(axis=1))[:_SAMPLE]
    line, rest = line[rows], rest[rows]
    if len(line) <= _ENOUGH or not np.ptp(line) or rest.shape[1] < 2:
        return False
    # A middling judge does as much by chance where the others agree.
    if np.count_nonzero(np.nanmax(rest, axis=1) - np.nanmin(rest, axis=1) >= 2) > _ENOUGH:
        rounded = not (line % 1).any() and np.ptp(line) > 2
        if rounded and np.abs(line - np.nanmean(rest, axis=1)).max() <= 0.5:
            return True
        if rest.shape[1] > 2 and np.array_equal(line, np.nanmedian(rest, axis=1)):
            return True
    if len(line) < rest.shape[1] + 4 or np.isnan(rest).any():
        return False
    terms = np.column_stack([rest, np.ones(len(line))])
    weights, _, rank, _ = np.linalg.lstsq(terms, line)
    is_exact = np.abs(terms @ weights - line).max() < min(0.06, np.ptp(line) / 50)
    return bool(is_exact and rank == terms.shape[1] and weights[:-1].min() > 0.02)
