"""Who is who: entries that share a name, rows that repeat, and judges who score themselves."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from sdrank.data.arrays import Ints, Mask, Names
from sdrank.data.errors import InputError, counted, some
from sdrank.data.notices import Notice, Use
from sdrank.io.reading.names import Roster, positions, roster
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Offer, unclear
from sdrank.io.reading.reviews import Reviews
from sdrank.io.reading.structure import combined, has_one_each, is_text
from sdrank.io.tables.headings import is_comment, is_confidence, is_grouping, is_id, words
from sdrank.io.tables.table import Column, Labels, name_key

_TABLES = ("file", "sheet")
_EVENTS = "category|class|division|track|event"
_GLANCE = 300
"""The reviews of this many items show whether a column describes items."""


def in_categories(items: Roster, categories: Roster) -> tuple[Roster, list[Notice]]:
    """The items, with an entrant who is in several categories once for each."""
    both = (items.codes >= 0) & (categories.codes >= 0)
    is_split = _values_of(items.codes[both], categories.codes[both], len(items.names)) > 1
    if not is_split.any():
        return items, []
    rows = both & is_split[items.codes]
    suffixes = Labels(
        np.where(rows, categories.codes + 1, 0), ["", *("(" + categories.names + ")")]
    )
    names = Labels(items.codes + 1, ["", *items.names]).beside(suffixes, " ")
    text = f"In several categories, and ranked in each: {some(items.names[is_split])}."
    return roster(names, exact=True), [Notice(text, code="several-categories")]


def _values_of(owner: Ints, value: Ints, count: int = 0) -> Ints:
    """How many different values each owner has."""
    size = value.max(initial=0) + 1
    return np.bincount(pd.unique(owner * size + value) // size, minlength=count)


class Others(NamedTuple):
    """The columns with no role: those that describe the items, and each review's text."""

    of_items: dict[str, Names]
    comments: dict[str, pa.ChunkedArray]


def other_columns(reviews: Reviews, items: Roster, judge: Ints, options: ReadOptions) -> Others:
    """Sort the other columns, and refuse a name that one of them shows to be two entries."""
    others = Others({}, {})
    if reviews.reading.across == "item" and reviews.reading.slots[0].named_by is None:
        return Others(
            {}, {key: cells for key, cells in reviews.others.items() if key == "comments"}
        )
    glance = np.flatnonzero(items.codes < _GLANCE) if reviews.others else np.arange(0)
    for key, cells in reviews.others.items():
        if key in _TABLES:
            continue
        column = Column(key, cells, key=key)
        sample = column.take(glance)
        is_note = is_comment(key) or (words(key) in ("text", "review text") and is_text(sample))
        if is_note and (not reviews.reading.across or key == "comments"):
            others.comments[key] = cells
            continue
        if is_grouping(key) or _is_mostly_of(items.codes[glance] + 1, sample.labels):
            labels = column.labels
            rows = np.flatnonzero(~labels.blank & (items.codes >= 0))[::-1]
            owner = items.codes[rows]
            if not (is_one := has_one_each(owner, labels.codes[rows])):
                labels = Labels.of(labels.codes, list(map(name_key, labels.texts)))
            if is_one or has_one_each(owner, labels.codes[rows]):
                found = np.full(len(items.names), -1)
                found[owner] = column.labels.codes[rows]
                others.of_items[key] = np.array([*column.labels.texts, ""], dtype=object)[found]
                continue
            if options.duplicates != "mean":
                _require_one_entry(reviews, items, judge, column, labels, options)
        is_prose = np.mean([" " in text for text in sample.labels.texts]) > 0.5 and is_text(sample)
        if is_prose and not (
            len(glance) > 5 and has_one_each(judge[glance] + 1, sample.labels.codes)
        ):
            others.comments[key] = cells
    return others


def _require_one_entry(
    reviews: Reviews,
    items: Roster,
    judge: Ints,
    column: Column,
    labels: Labels,
    options: ReadOptions,
) -> None:
    """Refuse a name under which a column that describes the other items has two values."""
    rows = np.flatnonzero(~labels.blank & (items.codes >= 0))
    item, value = items.codes[rows], labels.codes[rows]
    entry = (
        combined(item, reviews.labels["round"].codes[rows]) if "round" in reviews.labels else item
    )
    values, counts = _values_of(entry, value), np.bincount(entry)
    split, whole = np.sum(values > 1), np.sum((values == 1) & (counts > 1))
    if not split or is_confidence(column.key) or column.holds_times:
        return
    pairs = combined(entry, value)
    is_reviewed = np.bincount(pairs)[pairs][values[entry] > 1].min() > 1
    is_numbered = all(name.isdigit() for name in items.names[:_GLANCE])
    is_of_judges = has_one_each(judge[rows] + 1, value)
    is_event = bool(re.fullmatch(_EVENTS, words(column.key)))
    if is_event:
        is_two = is_reviewed or whole >= split or (is_numbered and is_of_judges)
    elif is_numbered or any(map(is_id, reviews.reading.item)):
        is_two = False
    elif has_one_each(value, item):
        is_two = whole >= split
    else:
        is_usual = (
            whole >= split if is_grouping(column.key) else whole >= 4 * split and is_text(column)
        )
        is_two = is_usual and is_reviewed and not is_of_judges
    if not is_two:
        return
    own = rows[item == item[(values[entry] > 1).argmax()]]
    name, found = items.names[items.codes[own[0]]], dict.fromkeys(column.labels[at] for at in own)
    offers = [
        Offer("They are different entries", {"item": [*reviews.reading.item, column.key]}),
        Offer("They are one entry", {"ignore": [*options.ignore, column.key]}),
    ]
    if is_event and "category" not in reviews.labels:
        offers.insert(
            0, Offer(f"Each {column.title} is ranked by itself", {"category": column.key})
        )
    raise unclear(
        f"{reviews.source}: {name!r} may be more than one entry, since column {column.title} has "
        f"{' and '.join(map(repr, list(found)[:3]))} for it.",
        offers,
        code="shared-name",
        place=name,
    )


def repeated(problem: str, reviews: Reviews, key: Ints, rows: Ints, place: str) -> InputError:
    """The refusal of `rows` whose `key` repeats, with any column that tells them apart."""
    reading, offers, found = reviews.reading, [], []
    for column in _telling_apart(reviews, key, rows):
        found.append(column.title)
        ways = {
            "item": Offer(
                f"Each {column.title} is its own item", {"item": [*reading.item, column.key]}
            ),
            "criterion": Offer(f"{column.title} names the criteria", {"criterion": column.key}),
            "category": Offer(f"Each {column.title} is ranked by itself", {"category": column.key}),
            "round": Offer(f"{column.title} names the rounds", {"round": column.key}),
            "judge": Offer(
                f"Each {column.title} is its own judge", {"judge": [*reading.judge, column.key]}
            ),
        }
        order = ["item", "criterion", "category", "round"]
        if column.key in _TABLES:
            ways["judge"] = Offer(ways["judge"].about, {"judge": column.key, "layout": "long"})
            order = (
                ["judge", "round", "category"] if reading.across else ["round", "category", "item"]
            )
        elif _is_mostly_of(reviews.judge.codes[rows], column.take(rows).labels):
            order = ["judge", *order] if reading.judge else order
        elif re.fullmatch(_EVENTS, words(column.key)):
            order = ["category", "criterion", "item"]
        is_taken = {"item": not reading.item, "criterion": reading.across or len(reviews.marks) > 1}
        offers += [ways[way] for way in order if not (is_taken.get(way) or way in reviews.labels)]
    if found:
        otherwise = "If they are the same review after all, see ", Use(duplicates=...), "."
        problem += f" Column {' or '.join(found)} tells such rows apart."
        return unclear(problem, offers, *otherwise, code="repeated-review", place=place)
    offers = [Offer(f"The {way} counts", {"duplicates": way}) for way in ("last", "mean")]
    cure = "If they are different entries or judges, give each a name of its own."
    return unclear(problem, offers, cure, code="repeated-review", place=place)


def _is_mostly_of(owner: Ints, labels: Labels) -> bool:
    """Whether most owners with several filled rows have one text."""
    owner, value = owner[~labels.blank], labels.codes[~labels.blank]
    values, counts = _values_of(owner, value), np.bincount(owner)
    return bool(np.sum((values == 1) & (counts > 1)) >= np.sum(values > 1))


def _telling_apart(reviews: Reviews, key: Ints, rows: Ints) -> Iterator[Column]:
    """The columns that differ between most repeated rows, and not by chance."""
    key = pd.factorize(key)[0]
    repeats, left = len(key) - key.max() - 1, {}
    for name, cells in reviews.others.items():
        column = Column(name, cells, key=name)
        own = column.take(rows)
        if is_comment(name) or is_confidence(name) or own.holds_times:
            continue
        codes = own.labels.codes
        is_of_names = any(
            _is_mostly_of(side.codes[rows], own.labels) for side in (reviews.item, reviews.judge)
        )
        is_regular = 4 * repeats > len(key) and 3 * own.distinct <= 2 * len(key)
        is_wide = reviews.reading.across == "judge"
        remaining = len(key) - combined(key, codes).max() - 1
        if 2 * remaining <= repeats and (is_of_names or is_regular or is_wide or name in _TABLES):
            left[column] = remaining, not is_text(own)
    yield from sorted(left, key=left.__getitem__)[:2]


def require_one_row_an_item(reviews: Reviews, items: Roster, judge: Ints, scored: Mask) -> None:
    """In a wide sheet, two rows with one name may be two entries, though no judge scored both."""
    if reviews.reading.across != "judge":
        return
    rows = np.flatnonzero(scored)
    apart = [reviews.labels["round"].codes[rows]] if "round" in reviews.labels else []
    apart += [
        Column("", reviews.others[k]).labels.codes[rows] for k in _TABLES if k in reviews.others
    ]
    entry, row = combined(items.codes[rows], *apart), reviews.places.lines[rows]
    heads = np.flatnonzero(np.diff(row, prepend=-1) | np.diff(entry, prepend=-1))
    if len(heads) == len(pd.unique(entry[heads])):
        return
    # A row that was only pasted twice adds no judge to the first.
    sizes = np.diff(heads, append=len(row))
    suspect = (np.bincount(entry[heads]) > 1)[entry[heads]]
    suspect &= sizes < _values_of(entry, judge[rows])[entry[heads]]
    if suspect.any():
        one, other = rows[heads[entry[heads] == entry[heads[suspect.argmax()]]][:2]]
        name, lines = items.names[items.codes[one]], reviews.places.lines
        problem = f"{reviews.source}: {name!r} has two rows, {lines[one]} and {lines[other]}."
        raise repeated(problem, reviews, entry[heads], rows[heads], name)


def self_reviews(
    items: Roster, judges: Roster, authors: list[Names], options: ReadOptions
) -> tuple[Mask | None, list[Notice]]:
    """The rows to leave out because the judge is the entrant, or is named as its author."""
    if options.self_reviews == "keep":
        return None, []
    is_own = np.zeros(len(items.codes), dtype=bool)
    for names in (items.names, *authors):
        if len(judges.names) and _may_share(names, judges.names):
            own = np.append(positions(judges.names, names.tolist(), options.exact_names), -1)
            is_own |= (own[items.codes] == judges.codes) & (judges.codes >= 0)
    if not is_own.any():
        return None, []
    found = judges.names[np.unique(judges.codes[is_own])]
    if options.self_reviews is None and all(re.fullmatch(r"\d+|[A-Za-z]", n) for n in found):
        # Items and judges that are each counted from 1, or from A, share names by chance.
        shared = len(np.intersect1d(items.names, judges.names))
        if shared < 0.8 * max(len(items.names), len(judges.names)):
            return None, []
        if {"0", "1", "A", "a"} & set(judges.names):
            text = f"Judges scored items with their own number or letter: {some(found)}."
            remedy = "If those are the judges themselves, add ", Use(self_reviews="drop"), "."
            return None, [Notice(text, *remedy, code="possible-self-reviews")]
    text = f"Left out {counted(int(is_own.sum()), 'self-review')}: {some(found)}."
    return is_own, [Notice(text, Use(self_reviews="keep"), " counts them.", code="self-reviews")]


def _may_share(names: Names, judges: Names) -> bool:
    of_judges, of_items = (name_key("\0".join(["", *side.tolist()])) for side in (judges, names))
    keys = set(of_judges.split("\0")[1:])
    # Ids such as J07 and P12 are told apart by their first letters, without cutting them all out.
    if not any(f"\0{first}" in of_items for first in {key[:1] for key in keys}):
        return False
    return not keys.isdisjoint(of_items.split("\0"))


def names_the_author(heading: str) -> bool:
    """Whether a column that describes the items names who made each."""
    pattern = r"(author|owner|submitter|submitted by|presenter|student|entrant|applicant)( name)?"
    return bool(re.fullmatch(pattern, words(heading)))
