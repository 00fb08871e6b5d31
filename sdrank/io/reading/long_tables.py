"""Propose the reading of a table with a row for each review, once its names are known."""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from sdrank.data.arrays import Mask
from sdrank.data.errors import some
from sdrank.data.notices import Use
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Offer, Reading, Slot, as_score, unclear
from sdrank.io.reading.structure import (
    doubt,
    follows,
    headed,
    is_numbers,
    is_row_numbers,
    is_text,
    keys,
    levels_of,
    mostly_repeats,
    titles,
)
from sdrank.io.tables.headings import (
    Role,
    is_comment,
    is_confidence,
    is_criterion,
    is_detail,
    is_id,
    is_summary,
    maximum_in,
    meaning,
    mentions_summary,
    mentions_total,
    words,
)
from sdrank.io.tables.table import Column, NoScoresError, Table, folded

_ROLES = {
    "confidence": Role.WEIGHT,
    "criterion": Role.CRITERION,
    "round": Role.ROUND,
    "item_group": Role.ITEM_GROUP,
    "judge_group": Role.JUDGE_GROUP,
    "category": None,
}
_SUBTOTALS = {"total", "subtotal", "average", "avg", "mean", "median", "sum", "grand total"}
_SUBTOTALS |= {
    spelt(word) for word in _SUBTOTALS for spelt in (str.upper, str.capitalize, str.title)
}


def roles_of(table: Table, options: ReadOptions, taken: Sequence[Column] = ()) -> dict[str, Column]:
    """The columns of weights, criteria, rounds, groups and categories: as stated, or as headed."""
    found = {}
    for name in _ROLES:
        if (stated := getattr(options, name)) is not None:
            # Groups and categories may be in a second file.
            is_elsewhere = options.second_files and name in (
                "item_group",
                "judge_group",
                "category",
            )
            if column := table.get(stated) if is_elsewhere else table.find(stated, name):
                found[name] = column
    taken = [*taken, *found.values(), *filter(None, map(table.get, dict(options.criteria)))]
    for name, role in _ROLES.items():
        if role and getattr(options, name) is None:
            found.update((name, c) for c in headed(table, role, taken)[:1] if c.filled)
    return found


def times_of(table: Table, taken: Sequence[Column]) -> tuple[str, ...]:
    """When each row was filled in: the last full column of times, with its date if apart."""
    found = [c for c in table.columns if c not in taken and c.holds_times]
    found = [column for column in found if not column.holds("").any()] or found
    first = {column: next(filter(None, column.glance.labels.texts)) for column in found}
    clocks = [column for column in found if re.match(r"\d\d?:", first[column])]
    dates = [column for column in found if column not in clocks]
    return keys(
        [c for c in dates if ":" in first[c]][-1:] or (dates[-1:] and dates[-1:] + clocks[:1])
    )


def long_reading(
    table: Table, item: Sequence[Column], judge: Sequence[Column], options: ReadOptions
) -> Reading:
    """The reading with these columns of names. Without a judge's, each row has its own judge."""
    roles = roles_of(table, options, [*item, *judge])
    criterion = roles.get("criterion") or _column_of_criteria(table, options)
    roles |= {"criterion": criterion} if criterion else {}
    taken = [*item, *judge, *roles.values()]
    stated: dict[str, Any] = {"item": keys(item), "judge": keys(judge), "anonymous": not judge}
    # Where each criterion has a row, the option may name criteria as well as the column of marks.
    named = [(n, w) for n, w in options.criteria if not criterion or table.get(n)]
    if named:
        scores, are_ranks = [table.find(n, "score") for n, _ in named], options.layout == "rankings"
    else:
        scores, are_ranks = _scores(table, item, judge, taken, options, stated)
    weights = [weight for _, weight in named] or [1.0] * len(scores)
    taken += scores
    parts = [table.find(name, "part") for name in options.part]
    if not parts and len(scores) == 1 and not (are_ranks or criterion):
        parts = _parts(table, scores[0], taken)
    prorated = bool(options.part or not named)
    skipped = _subtotals(table, item[0], judge[0], scores) if judge else ()
    stated |= {name: column.key for name, column in roles.items()}
    stated |= {"layout": "rankings" if are_ranks else "long", "part": keys(parts) * prorated}
    stated["score"] = [as_score(*pair) for pair in options.criteria] or [
        *map(as_score, keys(scores))
    ]
    return Reading(
        stated["layout"],
        keys(item),
        keys(judge),
        (Slot(keys(scores)),),
        tuple(zip((column.heading for column in scores), weights, strict=True)),
        roles={name: column.key for name, column in roles.items()},
        time=times_of(table, taken),
        parts=keys(parts),
        prorated=prorated,
        are_ranks=are_ranks,
        filled_down=keys(c for c in (*item, *judge) if _heads_blocks(table, c, scores, skipped)),
        skipped=skipped,
        options=stated,
    )


def _column_of_criteria(table: Table, options: ReadOptions) -> Column | None:
    """The column that holds the names of the stated criteria, where no heading has them."""
    wanted = {folded(name) for name, _ in options.criteria if not table.get(name)}
    holding = (c for c in table.columns if wanted and wanted <= set(map(folded, c.labels.texts)))
    return next(holding, None)


def score_candidates(table: Table, taken: Sequence[Column]) -> list[Column]:
    """The other columns of numbers that are not ids, row numbers or, by their headings, details."""
    return [
        column
        for column in table.columns
        if column not in taken
        and column.heading
        and meaning(column.heading).role in (None, Role.SCORE, Role.ITEM)
        and not (is_id(column.heading) or is_confidence(column.heading))
        # A "Grade" that holds numbers may be a mark, and so may a French or German "Note".
        and (words(column.heading) in ("note", "grade", "level") or not is_detail(column.heading))
        and (is_numbers(column) or (maximum_in(column.heading) and not column.filled))
    ]


def _scores(
    table: Table,
    item: Sequence[Column],
    judge: Sequence[Column],
    taken: Sequence[Column],
    options: ReadOptions,
    stated: dict[str, Any],
) -> tuple[list[Column], bool]:
    """The columns of scores, and whether they hold ranks."""
    named, rank = (
        headed(table, Role.SCORE, taken),
        next(iter(headed(table, Role.RANK, taken)), None),
    )
    as_ranks = options.layout == "rankings"
    if rank and as_ranks:
        return [rank], True
    # A form that was set up as a quiz adds an empty "Score" of its own.
    if sum(not doubt(column) for column in named) == 1 and named[0].numeric_share >= 0:
        found = named[:1]
    else:
        found = _likely_scores(table, item, judge, taken, named)
    if rank and not (found and (found[0] in named or follows(rank, item))):
        found.append(rank)
    is_rubric = len(found) > 1 and all(maximum_in(column.heading) for column in found)
    if is_rubric or (len(found) == 1 and not (is_text(found[0]) and levels_of(found))):
        return found, as_ranks or found == [rank]
    place = table.name
    if not found:
        remedy = "Name it with ", Use(score=...), "."
        problem = f"{place} has no score column that sdrank recognises. {table.listing()}"
        raise NoScoresError(problem, *remedy, code="no-scores", place=place)
    raise unclear(
        f"{place} does not settle its scores: see {some((column.title for column in found), 12)}.",
        score_offers(found, stated if not options.item else {}, rank),
        "A criterion's weight is written as in ",
        Use(score=as_score(found[0].key, 2)),
        ", and words as ",
        Use(levels=...),
        ", worst first.",
        code="unclear-scores",
        place=place,
    )


def _likely_scores(
    table: Table,
    item: Sequence[Column],
    judge: Sequence[Column],
    taken: Sequence[Column],
    named: Sequence[Column],
) -> list[Column]:
    """A score differs between an item's reviews and between a judge's, and a heading may say so."""

    def varies(column: Column) -> bool:
        return not (follows(column, item) or follows(column, judge) or is_row_numbers(column))

    numbers = score_candidates(table, taken)
    numbers = (len(numbers) > 1 and list(filter(varies, numbers))) or numbers
    if scored := [column for column in named if column in numbers]:
        return [column for column in scored if doubt(column) == doubt(scored[0])]
    # The verdict may be in words, and the only numbers say how sure the judge was.
    verdicts = [
        column
        for column in table.columns
        if column not in taken
        and is_text(column)
        and (
            column in named or (mostly_repeats(column) and column.distinct < 14 and varies(column))
        )
        and not (is_comment(column.heading) or is_confidence(column.heading))
        and (column in named or levels_of([column]) or not is_detail(column.heading))
    ]
    known = [column for column in verdicts if column in named or levels_of([column])]
    return [*known, *numbers, *(c for c in verdicts if c not in known)] or list(named[:1])


def score_offers(
    found: Sequence[Column], stated: dict[str, Any], rank: Column | None = None
) -> list[Offer]:
    """The readings that take all of these columns as criteria, or one as the score."""
    offers = []
    numbers = [c for c in found if not is_text(c) and c is not rank]
    if len(criteria := [c for c in numbers if not is_summary(c.heading)]) > 1:
        shares = [re.search(r"(\d+) ?%", column.heading) for column in criteria]
        weights = [float(share[1]) if share and all(shares) else 1 for share in shares]
        score = list(map(as_score, keys(criteria), weights))
        offers.append(Offer(f"The score is the mean of {titles(criteria)}", {"score": score}))
    for column in found:
        levels = levels_of([column]) if is_text(column) else ""
        if column is rank:
            offers.append(Offer(f"{column.title} holds ranks", {"layout": "rankings"}))
        elif levels or not is_text(column):
            about = (
                f"The score is {column.title}"
                + f", and {levels.split(',')[-1]} is best" * bool(levels)
            )
            offers.append(Offer(about, {"score": as_score(column.key), "levels": levels}))
    if len(criteria) > 1 and not any(is_criterion(column.heading) for column in criteria):
        offers.append(offers.pop(0))
    return [Offer(about, {**stated, **given}) for about, given in offers]


def _parts(table: Table, total: Column, taken: Sequence[Column]) -> list[Column]:
    """The neighbouring columns that add up to the total or, failing that, that its heading sums."""
    found = [c for c in score_candidates(table, taken) if not is_summary(c.heading)][:40]
    if len(found) < 2:
        return []
    marks, totals = np.column_stack([c.glance.numbers for c in found]), total.glance.numbers
    rows = np.isfinite(totals) & np.isfinite(marks).any(axis=1)
    sums = np.zeros((rows.sum(), len(found) + 1))
    sums[:, 1:] = np.where(np.isfinite(marks), marks, 0)[rows].cumsum(axis=1)
    runs = sorted(combinations(range(len(found) + 1), 2), key=lambda run: run[0] - run[1])
    for start, end in runs if rows.any() else ():
        if end - start > 1 and np.isclose(sums[:, end] - sums[:, start], totals[rows]).mean() > 0.8:
            return found[start:end]
    is_filled = rows.any() and np.isfinite(marks[rows]).mean() > 0.7
    return found if is_filled and re.search("total|weighted|average", words(total.heading)) else []


def _unscored(scores: Sequence[Column]) -> Mask:
    return np.all([np.isnan(column.numbers) for column in scores], axis=0)


def _subtotals(
    table: Table, item: Column, judge: Column, scores: Sequence[Column]
) -> tuple[int, ...]:
    """The rows that sum up an item, a judge or the whole table."""
    found = np.zeros(len(table), dtype=bool)
    if not _SUBTOTALS.isdisjoint(judge.labels.texts):
        found |= judge.labels.where(_SUBTOTALS.__contains__)
    if item.labels.has_blanks or judge.labels.has_blanks:
        no_item, no_judge = item.labels.blank, judge.labels.blank
        found |= no_judge & item.labels.where(mentions_summary) & ~_unscored(scores)
        found |= no_item & judge.labels.where(mentions_summary)
        found |= no_item & no_judge & table.columns[0].labels.where(mentions_total)
    return tuple(np.flatnonzero(found).tolist())


def _heads_blocks(
    table: Table, column: Column, scores: Sequence[Column], skipped: Sequence[int]
) -> bool:
    """Whether each name stands once, above the rest of its rows, as merged cells are saved."""
    blank = column.labels.blank
    if not (table.typed and column.labels.has_blanks) or blank[0]:
        return False
    nameless = blank & ~_unscored(scores)
    nameless[list(skipped)] = False
    blocks = len(np.unique(np.cumsum(~blank)[nameless]))
    return column.distinct == column.filled and blocks >= max(2, column.distinct / 2)


def paired_reading(
    table: Table, item: Sequence[Column], judge: Sequence[Column], options: ReadOptions
) -> Reading | None:
    """The reading of 'Paper, Reviewer 1, Score 1, Reviewer 2, Score 2', or of it by judge."""
    if len(table.columns) < 5 or options.criteria or options.anonymous:
        return None
    stems = {c: re.sub(r" ?\b(\d+|[a-f]$)", "", words(c.heading)).strip() for c in table.columns}
    scores = [c for c in table.columns if meaning(stems[c]).role is Role.SCORE]
    scores = [column for column in scores if not mentions_summary(column.heading)] or scores
    for across, down, side in ((Role.JUDGE, Role.ITEM, item), (Role.ITEM, Role.JUDGE, judge)):
        names = [c for c in table.columns if meaning(stems[c]).role is across]
        side = side or headed(table, down)[:1]
        if not side or not 2 <= len(names) == len(scores) or len({stems[c] for c in names}) > 1:
            continue
        places = [table.columns.index(c) for pair in zip(names, scores, strict=True) for c in pair]
        if places == sorted(places) or is_text(names[0]):
            roles = roles_of(table, options, [*side, *names, *scores])
            return Reading(
                "long",
                keys(side) if down is Role.ITEM else (),
                keys(side) if down is Role.JUDGE else (),
                tuple(Slot((s.key,), named_by=n.key) for n, s in zip(names, scores, strict=True)),
                (("score", 1.0),),
                across="judge" if down is Role.ITEM else "item",
                roles={name: column.key for name, column in roles.items()},
                time=times_of(table, side),
            )
    return None
