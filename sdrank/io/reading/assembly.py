"""Reviews become Ratings: one score to a cell, sorted, with their groups."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, Names
from sdrank.data.errors import InputError, counted, some
from sdrank.data.limits import REVIEWS
from sdrank.data.ratings import Ratings
from sdrank.io.reading.names import Roster, positions, roster
from sdrank.io.reading.options import Options
from sdrank.io.reading.reviews import Locator, Reviews, Trait


def assemble(reviews: Reviews, options: Options) -> Ratings:
    """The ratings, with `summary` saying only how the table was laid out."""
    REVIEWS.check(len(reviews.marks), f"Split {reviews.source} into smaller competitions.")
    items = roster(reviews.item, options.exact_names)
    judges = roster(reviews.judge, options.exact_names)
    for names in (items, judges):
        names.require_plain_merges(reviews.source)
    notices = [*reviews.notices, *items.notices("item"), *judges.notices("judge")]
    score = _combined(reviews, notices)
    confidence = _confidence(reviews, score, notices)
    (rows,) = (~np.isnan(score) if confidence is None else confidence > 0).nonzero()
    cells = judges.codes * len(items.names)
    cells += items.codes
    cells, rows = _sorted(cells if len(rows) == len(cells) else cells[rows], rows)
    score = score.take(rows)
    if (cells[1:] == cells[:-1]).any():
        last, score = _settled(reviews, cells, rows, score, options, notices)
        cells, rows = cells[last], rows[last]
    judge = cells // max(len(items.names), 1)
    named = enumerate(reviews.criteria if len(reviews.criteria) > 1 else ())
    marks = {name: reviews.marks[rows, at] for at, (name, _) in named}
    ratings = Ratings(
        items.names,
        judges.names,
        cells - judge * len(items.names),
        judge,
        score,
        np.ones(len(rows)) if confidence is None else confidence[rows],
        conflicts=_conflicts(reviews, items.names, judges.names, options.exact_names),
        source=reviews.source,
        summary=reviews.layout,
        notices=tuple(notices),
        locate=Locator(items.names, judges.names, cells, rows, reviews.places),
        criteria=pd.DataFrame(marks) if marks else None,
    )
    known = {id(reviews.item): items, id(reviews.judge): judges}
    return with_traits(ratings, reviews.traits, options, known)


def _conflicts(
    reviews: Reviews, items: Names, judges: Names, exact: bool
) -> frozenset[tuple[str, str]]:
    pairs = [pair for pair in reviews.conflicts if all(pair)]
    if not pairs:
        return frozenset()
    item = items[positions(items, [item for item, _ in pairs], exact)]
    judge = judges[positions(judges, [judge for _, judge in pairs], exact)]
    return frozenset(zip(item, judge, strict=True))


def _sorted(cells: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Sort by cell and then by row, in place. Packing both in one number beats a stable sort."""
    if not len(rows):
        return cells, rows
    bits = int(rows[-1]).bit_length()
    if int(cells.max()).bit_length() + bits > 62:
        order = np.argsort(cells, kind="stable")
        return cells[order], rows[order]
    cells <<= bits
    cells |= rows
    cells.sort()
    np.bitwise_and(cells, (1 << bits) - 1, out=rows)
    cells >>= bits
    return cells, rows


def _combined(reviews: Reviews, notices: list[str]) -> Floats:
    """The weighted mean of the criteria that each review filled in."""
    if len(reviews.criteria) == 1:
        return reviews.marks[:, 0]
    weights = np.array([weight for _, weight in reviews.criteria])
    weights = weights / weights.max()
    filled = ~np.isnan(reviews.marks)
    partial = np.flatnonzero(filled.any(axis=1) & ~filled.all(axis=1))
    if len(partial):
        notices.append(
            f"A criterion is blank in {counted(len(partial), 'review')}, first at "
            f"{reviews.places[partial[0]]}. The score there is the weighted mean of the others."
        )
    total = filled @ weights
    with np.errstate(over="ignore"):
        return np.nan_to_num(reviews.marks) @ weights / np.where(total > 0, total, np.nan)


def _confidence(reviews: Reviews, score: Floats, notices: list[str]) -> Floats | None:
    """Each review's weight, with zero where it has no score."""
    if reviews.confidence is None:
        return None
    confidence, scored = reviews.confidence, ~np.isnan(score)
    zero, blank = scored & (confidence == 0), scored & np.isnan(confidence)
    if zero.any():
        first = reviews.places[int(zero.argmax())]
        notices.append(
            f"Left out {counted(int(zero.sum()), 'review')} of weight zero, first at {first}."
        )
    if blank.any():
        stated = confidence[scored & (confidence > 0)]
        usual = float(np.median(stated)) if len(stated) else 1.0
        notices.append(
            f"The weight is blank in {counted(int(blank.sum()), 'review')}, first at "
            f"{reviews.places[int(blank.argmax())]}. The median weight, {usual:g}, is used there."
        )
        confidence = np.where(blank, usual, confidence)
    return np.where(scored, confidence, 0)


def _settled(
    reviews: Reviews, cells: Ints, rows: Ints, score: Floats, options: Options, notices: list[str]
) -> tuple[Ints, Floats]:
    """The last review of each cell, and the score that stands there."""
    repeats = cells[1:] == cells[:-1]
    last = np.flatnonzero(np.append(~repeats, True))
    clashes = np.flatnonzero(repeats & (score[1:] != score[:-1]))
    if len(clashes) and options.duplicates == "refuse":
        at = clashes[np.argmin(rows[clashes + 1])]
        one, other = rows[at], rows[at + 1]
        spelt = {(reviews.item[row], reviews.judge[row]) for row in (one, other)}
        raise InputError(
            f"{reviews.source}: {reviews.judge[one]!r} gave {reviews.item[one]!r} both "
            f"{score[at]:g} ({reviews.places[one]}) and {score[at + 1]:g} "
            f"({reviews.places[other]}). Delete one, or add --duplicates last or --duplicates mean."
            + (" If the spellings are different names, add --exact-names." * (len(spelt) > 1))
        )
    rule = {"last": "the last counts", "mean": "their mean counts"}
    notices.append(
        f"A judge scored an item again in {counted(int(repeats.sum()), 'review')}, first at "
        f"{reviews.places[rows[1:][repeats].min()]}: "
        f"{rule[options.duplicates] if len(clashes) else 'the same score counts once'}."
    )
    if options.duplicates != "mean":
        return last, score[last]
    sizes = np.diff(last, prepend=-1)
    return last, np.add.reduceat(score, last - sizes + 1) / sizes


def with_traits(
    ratings: Ratings, traits: Sequence[Trait], options: Options, known: dict[int, Roster]
) -> Ratings:
    """Fill in groups and categories. `known` has the labels that are numbered already, by id."""
    for trait in traits:
        names = ratings.judges if trait.field == "judge_group" else ratings.items
        if id(trait.owners) in known:
            owner = known[id(trait.owners)].codes
        else:
            owner = positions(names, trait.owners.texts, options.exact_names)[trait.owners.codes]
        values = roster(trait.column.labels, options.exact_names)
        found = _by_owner(trait, names, owner, values)
        earlier = getattr(ratings, trait.field)
        if earlier is not None:
            clash = (earlier != found) & (earlier != "") & (found != "")
            if clash.any():
                raise InputError(
                    f"{trait.table.name}, column {trait.column.title}: another table says "
                    f"otherwise of {some(names[clash])}. Make them agree."
                )
            found = np.where(found == "", earlier, found)
        notices = (*ratings.notices, *values.notices("group"))
        ratings = replace(ratings, notices=notices, **{trait.field: found})  # type: ignore[arg-type]
    return ratings


def _by_owner(trait: Trait, names: Names, owner: Ints, values: Roster) -> Names:
    """Each name's one value, or ''."""
    stated, value = owner >= 0, values.codes
    if trait.column.labels.has_blanks:
        stated &= ~trait.column.labels.blank
    if not stated.all():
        owner, value = owner[stated], value[stated]
    found = np.full(len(names), -1)
    found[owner] = value
    clashes = found.take(owner) != value
    if clashes.any():
        rows, one = np.flatnonzero(stated), int(clashes.argmax())
        other = np.flatnonzero((owner == owner[one]) & (value != value[one]))[0]
        one, other = sorted((one, other))
        trait.table.refuse(
            rows[other],
            trait.column,
            f"{names[owner[one]]!r} has {values.names[value[other]]!r} here and "
            f"{values.names[value[one]]!r} in {trait.table.unit} {trait.table.lines[rows[one]]}. "
            f"Make them agree, or add --ignore {trait.column.title}.",
        )
    return np.array([*values.names, ""], dtype=object)[found]
