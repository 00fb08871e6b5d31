"""Propose the readings of a table with a row for each review, once its names are known."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.io.reading.options import Layout, ReadOptions
from sdrank.io.reading.reading import Reading, Slot, as_scores
from sdrank.io.reading.roles import outline, score_candidates
from sdrank.io.reading.structure import (
    OFTEN,
    Naming,
    correspond,
    follows,
    holds_places,
    is_row_numbers,
    keys,
    levels_of,
    repeats,
)
from sdrank.io.tables import headings
from sdrank.io.tables.columns import Column, folded
from sdrank.io.tables.headings import is_summary, maximum_in, mentions_summary
from sdrank.io.tables.table import Table

_SUBTOTALS = "total,subtotal,average,avg,mean,median,sum,grand total,summary"
_SPELLINGS = {s for w in _SUBTOTALS.split(",") for s in (w, w.upper(), w.capitalize(), w.title())}


def long_readings(table: Table, item: Naming, judge: Naming, options: ReadOptions) -> list[Reading]:
    """A reading for each choice of scores. Without a judge's column, each row has its own judge."""
    layout: Layout = "rankings" if options.layout == "rankings" else "long"
    base = outline(table, options, layout, item, judge)
    # Where each criterion has a row, the option may name criteria as well as the column of marks.
    wanted = {folded(name) for name, _ in options.criteria if not table.get(name)}
    holding = (c for c in table.columns if wanted and wanted <= set(map(folded, c.texts)))
    if "criterion" not in base.roles and (column := next(holding, None)):
        base = replace(base, roles={**base.roles, "criterion": column.key})
    named = [(n, w) for n, w in options.criteria if "criterion" not in base.roles or table.get(n)]
    if named:
        return [_reading(table, base, {table.find(n, "score"): w for n, w in named}, options, True)]
    return [_reading(table, base, _weighted(one), options, False) for one in _scores(table, base)]


def _weighted(scores: Sequence[Column]) -> dict[Column, float]:
    """Equal weights, unless every criterion's heading has a share, as in 'Design (40%)'."""
    shares = [re.search(r"([1-9]\d*) ?%", column.heading) for column in scores]
    is_shared = len(scores) > 1 and all(shares)
    return {c: float(s[1]) if s and is_shared else 1 for c, s in zip(scores, shares, strict=True)}


def _reading(
    table: Table, base: Reading, weights: dict[Column, float], options: ReadOptions, is_stated: bool
) -> Reading:
    """The reading with these scores. A total that the user named is not made up for blanks."""
    first, *more = scores = list(weights)
    are_ranks = (first.role == "rank" or holds_places(first)) and not is_stated
    layout = "rankings" if are_ranks else base.layout
    parts = [table.find(name, "part") for name in options.part]
    if parts and more:
        cure = "Give one column to ", Use(score=...), ", or leave out ", Use(part=...), "."
        raise InputError("Only one total can have parts.", *cure, code="bad-value")
    if not (parts or more or layout == "rankings" or "criterion" in base.roles):
        parts = _parts(first, _numbers(table, {*base.used(), first.key}))
    scoring = {
        "score": as_scores(options.criteria or ((c.key, weight) for c, weight in weights.items())),
        "part": keys(parts) if options.part or not is_stated else (),
    }
    reading = replace(
        base,
        layout=layout,
        slots=(Slot(keys(scores)),),
        criteria=tuple((column.heading, weight) for column, weight in weights.items()),
        parts=keys(parts),
        scoring=scoring | ({"levels": levels_of(*scores)} if first.kind == "words" else {}),
    )
    return _with_rows(table, reading, scores)


def _scores(table: Table, base: Reading) -> list[list[Column]]:
    """Each column that may be the score, and all of them as criteria. One choice if it is clear."""
    item, judge = (tuple(table[key] for key in side) for side in (base.item, base.judge))
    taken = [table[key] for key in base.used()]
    named, rank = table.headed("score", taken), table.headed("rank", taken)[:1]
    if rank and base.layout == "rankings":
        return [rank]
    # A form that was set up as a quiz adds an empty "Score" of its own.
    if [column.doubt for column in named[:2]].count(0) == 1 and named[0].kind != "gaps":
        return [named[:1]]

    def varies(column: Column) -> bool:
        return not (follows(column, item) or follows(column, judge) or is_row_numbers(column))

    numbers = _numbers(table, base.used())
    varied = (len(numbers) > 1 and list(filter(varies, numbers))) or numbers
    if scored := [column for column in named if column in varied]:
        return [[column] for column in scored if column.doubt == scored[0].doubt]
    # Judges may happen to agree on a criterion, which is then known only by its scale.
    top = max([5, *(np.nanmax(column.glance.numbers, initial=0) for column in varied)])
    steady = [c for c in numbers if c not in varied and _may_be_marks(c, top)]
    criteria = [c for c in numbers if c in (*varied, *steady) and not is_summary(c.heading)]
    rubric = [column for column in criteria if maximum_in(column.heading)]
    if rubric[1:] and set(varied) <= set(rubric):
        return [rubric]
    # The verdict may be in words, and the only numbers say how sure the judge was.
    words = [c for c in table.columns if c not in taken and _may_be_verdicts(c, varies)]
    words = [c for c in words if not any(correspond((c,), n) for n in varied)]
    verdicts = [c for c in table.columns if c.kind == "words" and c in named] or words
    ranks = [column for column in rank if not (numbers and follows(column, item))]
    singles = [[c] for c in (*verdicts, *varied, *steady, *ranks)] or [[c] for c in named[:1]]
    means = [one for one in ([c for c in criteria if c in varied], criteria) if one[1:]]
    at = 0 if any(headings.is_criterion(column.heading) for column in criteria) else 3
    return singles[:at] + means[: 1 + bool(steady)] + singles[at:]


def _may_be_marks(column: Column, top: float) -> bool:
    if is_summary(column.heading) or headings.is_detail(column.heading) or is_row_numbers(column):
        return False
    is_near = not (holds_places(column) or (column.glance.numbers / 2 > top).any())
    return is_near or bool(maximum_in(column.heading))


def _may_be_verdicts(column: Column, varies: Callable[[Column], bool]) -> bool:
    """Whether the column has a few words that stand again and again, or usual grades."""
    is_remark = headings.is_confidence(column.heading) or headings.is_comment(column.heading)
    if column.kind != "words" or is_remark:
        return False
    is_scale = repeats(column.glance, OFTEN) and column.glance.distinct < 14
    is_scale = is_scale and not headings.is_detail(column.heading) and varies(column)
    return is_scale or bool(levels_of(column.glance) and not headings.is_grouping(column.heading))


def _numbers(table: Table, taken: set[str]) -> list[Column]:
    """The columns that may hold marks. One that states its maximum may be empty so far."""
    return [c for c in score_candidates(table, taken) if c.kind != "gaps" or maximum_in(c.heading)]


def _parts(total: Column, others: Sequence[Column]) -> list[Column]:
    """The neighbouring columns that add up to the total or, failing that, that its heading sums."""
    found = [column for column in others if not is_summary(column.heading)][:40]
    marks = np.array([np.zeros(len(total.glance.cells)), *(c.glance.numbers for c in found)])
    rows = np.isfinite(total.glance.numbers) & np.isfinite(marks[1:]).any(axis=0)
    if len(found) < 2 or not rows.any():
        return []
    sums = np.nan_to_num(marks[:, rows], posinf=0).cumsum(axis=0)
    totals = total.glance.numbers[rows]
    for start, end in sorted(combinations(range(len(sums)), 2), key=lambda run: run[0] - run[1]):
        if end - start > 1 and np.isclose(sums[end] - sums[start], totals).mean() > 0.8:
            return found[start:end]
    is_filled = np.isfinite(marks[1:, rows]).mean() > 0.7
    return found if is_filled and re.search("(?i)total|weighted|average", total.heading) else []


def _with_rows(table: Table, reading: Reading, scores: Sequence[Column]) -> Reading:
    """The reading without rows of subtotals, and with names that stand once above their rows."""
    names = [table[key] for key in (*reading.item[:1], *reading.judge[:1])]
    out = np.zeros(len(table), dtype=bool)
    if reading.judge and not _SPELLINGS.isdisjoint(names[1].texts):
        out = names[1].where(_SPELLINGS.__contains__)
    scored = np.any([~np.isnan(column.numbers) for column in scores], axis=0)
    if reading.judge and any(column.blank.any() for column in names):
        item, judge = names
        out |= judge.blank & scored & item.where(mentions_summary)
        out |= item.blank & judge.where(mentions_summary)
        out |= item.blank & judge.blank & table.columns[0].where(headings.mentions_total)
    kept = names[0].take(np.flatnonzero(~out)) if out.any() else names[0]
    if totals := sorted(_SPELLINGS.intersection(kept.texts)):
        if _are_totals(names[0], names[1:], scores[0]):
            out |= names[0].where(_SPELLINGS.__contains__)
        elif names[0].doubt:
            reason = "its name may be that of a statistic"
            reading = replace(reading, doubts=dict.fromkeys(totals, reason))
    filled_down = []
    for column in (table[key] for key in (*reading.item, *reading.judge)):
        # This is how merged cells are saved as text.
        if table.typed and column.blank.any() and not (column.blank[0] or repeats(column)):
            blocks = np.unique(np.cumsum(~column.blank)[column.blank & scored & ~out])
            filled_down += [column.key] * (len(blocks) >= max(2, column.distinct / 2))
    skipped = tuple(np.flatnonzero(out).tolist())
    return replace(reading, skipped=skipped, filled_down=tuple(filled_down))


def _are_totals(item: Column, judges: Sequence[Column], score: Column) -> bool:
    """Whether each row of an item such as 'Total' holds a statistic of its judge's other scores."""
    is_named = item.where(_SPELLINGS.__contains__)
    others = pd.Series(np.where(is_named, np.nan, score.numbers))
    groups = others.groupby(judges[0].codes if judges else np.zeros(len(others)))
    statistics = np.array([groups.transform(name) for name in ("sum", "mean", "median")])
    fits = np.isclose(statistics, score.numbers, atol=0.051).any(axis=0)
    return bool(fits[is_named & np.isfinite(score.numbers)].all())
