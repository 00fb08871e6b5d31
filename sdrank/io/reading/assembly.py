"""Reviews become Ratings: named, sorted, and with one score for each cell and round."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, Mask, Names
from sdrank.data.errors import InputError, counted, require_known
from sdrank.data.limits import DENSE_CELLS, REVIEWS
from sdrank.data.notices import Notice, Use
from sdrank.data.ratings import Ratings
from sdrank.io.reading import identity
from sdrank.io.reading.names import Roster, positions, roster
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reviews import Gap, Places, Reviews
from sdrank.io.reading.rubrics import Rubric, prorated, rubric, weighted_mean
from sdrank.io.tables.headings import words
from sdrank.io.tables.table import Column, folded


@dataclass(frozen=True, eq=False)
class Locator:
    """Finds the place of a review by its names. A class, because Ratings are pickled."""

    items: Names
    judges: Names
    item: Ints
    judge: Ints
    rows: Ints
    places: Places

    def __call__(self, item: str, judge: str) -> str:
        is_judge = np.isin(self.judges, [judge, judge.rpartition(" (round ")[0]])
        rows = self.rows[(self.items == item)[self.item] & is_judge[self.judge]]
        return " or ".join(self.places[row] for row in rows) or "a later review"


def assemble(reviews: Reviews, options: ReadOptions) -> Ratings:
    """The ratings, in which a judge may still have scored an item once in each round."""
    REVIEWS.check(len(reviews), f"Split {reviews.source} into smaller competitions.")
    notices = [
        Notice(f"A blank in column {key!r} was read as the name above it.", code="filled-down")
        for key in reviews.reading.filled_down
    ]
    if options.anonymous or not (reviews.reading.judge or reviews.reading.across == "judge"):
        text = "The judges are anonymous, so none can be recognised from one row to the next."
        notices.append(
            Notice(text, "If a column names them, use ", Use(judge=...), ".", code="anonymous")
        )
    for name, reason in reviews.reading.doubts.items():
        text, cure = f"{name!r} counts, though {reason}.", Use(ignore=name)
        notices.append(Notice(text, cure, " leaves it out.", code="doubtful-line", place=name))
    items, judges = (roster(side, options.exact_names) for side in (reviews.item, reviews.judge))
    for kind, names in (("item", items), ("judge", judges)):
        names.require_plain_merges(reviews.source)
        notices += names.notices(kind)
    labels = {name: roster(texts, options.exact_names) for name, texts in reviews.labels.items()}
    notices += [
        n for name, values in labels.items() for n in values.notices(name.replace("_", " "))
    ]
    entrants = items
    if "category" in labels:
        items, more = identity.in_categories(items, labels["category"])
        notices += more
    score, marks = _scores(reviews, options, notices)
    scored = ~np.isnan(score)
    is_by_criterion = "criterion" in labels
    confidence, weights = _confidence(reviews, labels.get("criterion"), scored, notices)
    if options.rounds == "knockout" and "round" in labels:
        _require_scores_for_each_round(reviews, items, labels["round"], scored)
    key = judges.codes * len(items.names)
    key += items.codes
    for name in ("round", "criterion"):
        if name in labels:
            key = key * (len(labels[name].names) + 1) + labels[name].codes + 1
    (rows,) = (scored if confidence is None else confidence > 0).nonzero()
    keys, rows = _sorted(key if len(rows) == len(key) else key.take(rows), rows)
    score = score.take(rows)
    if (keys[1:] == keys[:-1]).any():
        keys, rows, score = _settled(reviews, keys, rows, score, options, notices)
    if options.duplicates == "refuse":
        identity.require_one_row_an_item(reviews, items, judges.codes, scored)
    others = identity.other_columns(reviews, items, judges.codes, options)
    if is_by_criterion:
        keys, rows, marks = _by_criterion(reviews, labels["criterion"], keys, rows, score, options)
        weights = dict(_chosen(marks.names, options)) or {n: weights.get(n, 1) for n in marks.names}
        score = weighted_mean(marks, np.array(list(weights.values()), dtype=float), notices)
        key = key // (len(labels["criterion"].names) + 1)
    cell = keys // (len(labels["round"].names) + 1) if "round" in labels else keys
    judge = cell // max(len(items.names), 1)
    item = cell - judge * len(items.names)
    cells = None if marks is None else marks.marks if is_by_criterion else marks.marks[rows]
    ratings = Ratings(
        items.names,
        judges.names,
        item,
        judge,
        score,
        np.ones(len(rows)) if confidence is None else confidence[rows],
        source=reviews.source,
        locate=Locator(items.names, judges.names, item, judge, rows, reviews.places),
        criteria=None if marks is None else pd.DataFrame(cells, columns=marks.names),
        weights=weights if len(weights) > 1 else {},
        maxima={} if marks is None else marks.maxima,
        round=np.append(labels["round"].names, "")[labels["round"].codes[rows]]
        if "round" in labels
        else None,
        time=None if reviews.time is None else reviews.time[rows],
        comments=pd.DataFrame(
            {name: pd.array(c.take(rows), dtype="string") for name, c in others.comments.items()}
        )
        if others.comments
        else None,
        item_columns=pd.DataFrame(others.of_items, dtype=object) if others.of_items else None,
        **_unscored(reviews, items, judges, key, keys, scored),
        **_groups(reviews, labels, items, judges),
    )
    authors = [names for key, names in others.of_items.items() if identity.names_the_author(key)]
    if entrants is not items:
        authors.append(np.empty(len(items.names), dtype=object))
        authors[-1][items.codes[items.codes >= 0]] = entrants.names[
            entrants.codes[items.codes >= 0]
        ]
    own, more = identity.self_reviews(
        items._replace(codes=item), judges._replace(codes=judge), authors, options
    )
    if own is not None:
        barred = zip(items.names[item[own]], judges.names[judge[own]], strict=True)
        ratings = replace(ratings.select(~own), conflicts=ratings.conflicts | set(barred))
    return replace(ratings, notices=(*notices, *more))


def _scores(
    reviews: Reviews, options: ReadOptions, notices: list[Notice]
) -> tuple[Floats, Rubric | None]:
    """Each row's score, and its criteria if it has several."""
    first, *more = reviews.marks.values()
    if not (more or reviews.parts):
        return first, None
    rows = np.arange(len(reviews))
    marks = rubric(reviews.parts or reviews.marks, options.maxima, reviews.places, rows)
    if reviews.parts:
        return prorated(first, marks, reviews.reading.prorated, notices), marks
    weights = np.array([reviews.weights[name] for name in reviews.marks])
    return weighted_mean(marks, weights, notices), marks


def _sorted(keys: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Sort by key and then by row, in place. Packing both in one number beats a stable sort."""
    if not len(rows):
        return keys, rows
    bits = int(rows[-1]).bit_length()
    if int(keys.max()).bit_length() + bits > 62:
        order = np.argsort(keys, kind="stable")
        return keys[order], rows[order]
    keys <<= bits
    keys |= rows
    keys.sort()
    np.bitwise_and(keys, (1 << bits) - 1, out=rows)
    keys >>= bits
    return keys, rows


def _confidence(
    reviews: Reviews, criteria: Roster | None, scored: Mask, notices: list[Notice]
) -> tuple[Floats | None, Mapping[str, float]]:
    """Each row's weight, with zero where it has no score; and each criterion's weight."""
    confidence = reviews.confidence
    if confidence is None:
        return None, reviews.weights
    if criteria and (weights := _each_criterion(criteria, confidence)):
        return None, weights
    zero, blank = scored & (confidence == 0), scored & np.isnan(confidence)
    if zero.any():
        place = reviews.places[int(zero.argmax())]
        text = f"Left out {counted(int(zero.sum()), 'review')} of weight zero, first at {place}."
        notices.append(Notice(text, code="zero-weight", place=place))
    if blank.any():
        stated, place = confidence[scored & (confidence > 0)], reviews.places[int(blank.argmax())]
        usual = float(np.median(stated)) if len(stated) else 1.0
        text = f"The weight is blank in {counted(int(blank.sum()), 'review')}, first at {place}."
        used = f"The median weight, {usual:g}, is used there."
        notices.append(Notice(f"{text} {used}", code="blank-weight", place=place))
        confidence = np.where(blank, usual, confidence)
    return np.where(scored, confidence, 0), reviews.weights


def _each_criterion(criteria: Roster, numbers: Floats) -> dict[str, float]:
    """Each criterion's number, if the column has one above zero for each."""
    found = pd.Series(numbers).groupby(criteria.codes).agg(["min", "max"]).loc[0:]
    is_fixed = ((found["min"] == found["max"]) & (found["min"] > 0)).all()
    return dict(zip(criteria.names, found["min"], strict=True)) if is_fixed else {}


def _settled(
    reviews: Reviews,
    keys: Ints,
    rows: Ints,
    score: Floats,
    options: ReadOptions,
    notices: list[Notice],
) -> tuple[Ints, Ints, Floats]:
    """Each key's last review, by the time if that is known, and the score that stands there."""
    if reviews.time is not None:
        order = np.lexsort((reviews.time[rows].view(np.int64), keys))
        rows, score = rows[order], score[order]
    repeats = keys[1:] == keys[:-1]
    last = np.flatnonzero(np.append(~repeats, True))
    clashes = np.flatnonzero(repeats & (score[1:] != score[:-1]))
    if len(clashes) and options.duplicates == "refuse":
        at = clashes[np.argmin(rows[clashes + 1])]
        one, other = rows[at], rows[at + 1]
        problem = (
            f"{reviews.source}: {reviews.judge[one]!r} gave {reviews.item[one]!r} both "
            f"{score[at]:g} ({reviews.places[one]}) and "
            f"{score[at + 1]:g} ({reviews.places[other]})."
        )
        if len({(reviews.item[row], reviews.judge[row]) for row in (one, other)}) > 1:
            remedy = "Delete one or, if they are different names, add ", Use(exact_names=True), "."
            raise InputError(problem, *remedy, code="repeated-review", place=reviews.places[other])
        raise identity.repeated(problem, reviews, keys, rows, reviews.places[other])
    if (
        len(clashes)
        and options.duplicates == "last"
        and reviews.reading.time
        and reviews.time is None
    ):
        raise InputError(
            f"{reviews.source}: the dates in column {reviews.reading.time[0]!r} could have the day "
            "or the month first, so it is not clear which review is the last.",
            *("Write them as 2026-03-14, or add ", Use(ignore=reviews.reading.time[0]), "."),
            code="unclear-dates",
            place=reviews.source,
        )
    latest = "the last counts" if reviews.time is None else "the latest counts"
    rule = "their mean counts" if options.duplicates == "mean" else latest
    place = reviews.places[rows[1:][repeats].min()]
    text = (
        f"A judge scored an item again in {counted(int(repeats.sum()), 'review')}, first at {place}"
    )
    rule = rule if len(clashes) else "the same score counts once"
    notices.append(Notice(f"{text}: {rule}.", code="repeated-review", place=place))
    if options.duplicates != "mean":
        return keys[last], rows[last], score[last]
    sizes = np.diff(last, prepend=-1)
    return keys[last], rows[last], np.add.reduceat(score, last - sizes + 1) / sizes


def _chosen(names: list[str], options: ReadOptions) -> list[tuple[str, float]]:
    """Those of the criteria that the user named, with their weights."""
    known = {folded(name): name for name in names}
    return [(known[folded(n)], weight) for n, weight in options.criteria if folded(n) in known]


def _by_criterion(
    reviews: Reviews, criteria: Roster, keys: Ints, rows: Ints, score: Floats, options: ReadOptions
) -> tuple[Ints, Ints, Rubric]:
    """Rows of one criterion each become reviews: their keys, their first rows and their marks."""
    names = criteria.names.tolist()
    if (nameless := criteria.codes[rows] < 0).any():
        place = reviews.places[rows[nameless].min()]
        problem = f"{reviews.source}, {place}: this score has no criterion."
        raise InputError(problem, "Fill it in.", code="no-name", place=place)
    for name, _ in options.criteria:
        if folded(name) not in map(folded, [*names, *reviews.marks]):
            require_known("criterion", name, names)
    # A row of totals is no criterion of its own.
    chosen = [name for name, _ in _chosen(names, options)]
    chosen = chosen or [name for name in names if words(name) not in ("total", "average", "sum")]
    column = np.append(positions(np.array(chosen, dtype=object), names, exact=True), -1)
    at = column[criteria.codes[rows]]
    keys, rows, score, at = (
        keys[at >= 0] // (len(names) + 1),
        rows[at >= 0],
        score[at >= 0],
        at[at >= 0],
    )
    is_first = np.diff(keys, prepend=-1) > 0
    DENSE_CELLS.check(is_first.sum() * len(chosen), "Choose fewer criteria.")
    marks = np.full((len(chosen), is_first.sum()), np.nan)
    marks[at, np.cumsum(is_first) - 1] = score
    maxima = options.maxima
    for key, cells in reviews.others.items():
        if re.fullmatch("max(imum)?( score| points| marks?)?|out of|points possible", words(key)):
            found = _each_criterion(criteria, Column(key, cells).numbers)
            maxima = {name: found[name] for name in chosen if found} | maxima
    named = dict(zip(chosen, marks, strict=True))
    return keys[is_first], rows[is_first], rubric(named, maxima, reviews.places, rows[is_first])


def _require_scores_for_each_round(
    reviews: Reviews, items: Roster, rounds: Roster, scored: Mask
) -> None:
    """An item that is listed for a smaller round and has no score there is not yet knocked out."""
    named = (items.codes >= 0) & (rounds.codes >= 0)
    listed, marked = np.zeros((2, len(items.names), len(rounds.names)), dtype=bool)
    for table, rows in ((listed, scored | (reviews.gap == Gap.OUTSTANDING)), (marked, scored)):
        table[items.codes[named & rows], rounds.codes[named & rows]] = True
    sizes = listed.sum(axis=0)
    smallest = np.where(marked, sizes, np.inf).min(axis=1, initial=np.inf)[:, None]
    waiting = listed & (sizes < smallest) & marked.any(axis=0) & np.isfinite(smallest)
    for item, stage in np.argwhere(waiting)[:1]:
        raise InputError(
            f"{reviews.source}: {items.names[item]!r} is listed in round {rounds.names[stage]}, "
            "and has no score there.",
            "Add its scores, or delete those rows if it did not reach that round.",
            code="round-unscored",
            place=items.names[item],
        )


def _unscored(
    reviews: Reviews, items: Roster, judges: Roster, key: Ints, counted_keys: Ints, scored: Mask
) -> dict[str, Any]:
    """The pairs that are marked as conflicts, and those that wait for a score."""
    if scored.all():
        return {}

    def pairs(rows: Ints) -> list[tuple[str, str]]:
        return list(
            zip(items.names[items.codes[rows]], judges.names[judges.codes[rows]], strict=True)
        )

    rows = np.flatnonzero(~scored & (items.codes >= 0) & (judges.codes >= 0))
    gap, rows_key = reviews.gap[rows], pd.Series(key[rows])
    conflicts = frozenset(pairs(rows[gap == Gap.CONFLICT]))
    asked = pd.Series((gap == Gap.OUTSTANDING).astype(int) - (gap == Gap.CANCELLED))
    waiting = (asked.groupby(rows_key).transform("sum") > 0) & ~rows_key.isin(counted_keys)
    return {"conflicts": conflicts, "outstanding": frozenset(pairs(rows[waiting])) - conflicts}


def _groups(
    reviews: Reviews, labels: Mapping[str, Roster], items: Roster, judges: Roster
) -> dict[str, Any]:
    owners = {"item_group": items, "judge_group": judges, "category": items}
    return {
        field: by_owner(owner, labels[field], reviews.source, reviews.places, field)
        for field, owner in owners.items()
        if field in labels
    }


def by_owner(owners: Roster, values: Roster, source: str, places: Places, field: str) -> Names:
    """Each name's one group or category, or ''."""
    owner, value = owners.codes, values.codes
    stated = (owner >= 0) & (value >= 0)
    if not stated.all():
        owner, value = owner[stated], value[stated]
    found = np.full(len(owners.names), -1)
    found[owner] = value
    clashes = found.take(owner) != value
    if clashes.any():
        own = owner == owner[clashes.argmax()]
        first = np.sort(np.unique(value[own], return_index=True)[1])[:2]
        rows = np.flatnonzero(stated)[own][first]
        said = (
            f"{values.names[values.codes[r]]!r} ({places[r].rpartition(', c')[0]})" for r in rows
        )
        name = owners.names[owners.codes[rows[0]]]
        problem = (
            f"{source}: the {field.replace('_', ' ')} of {name!r} is both {' and '.join(said)}."
        )
        raise InputError(problem, "Make them agree.", code="two-groups", place=name)
    return np.append(values.names, "")[found]
