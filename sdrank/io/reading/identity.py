"""Who is who: entries that share a name, what describes them, and judges who score themselves."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from sdrank.data.arrays import Ints, Names
from sdrank.data.errors import counted, some
from sdrank.data.notices import Notice, Use
from sdrank.data.ratings import Ratings
from sdrank.io.reading.names import Roster, one_each, positions, roster
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Offer, unclear
from sdrank.io.reading.reviews import Reviews
from sdrank.io.reading.structure import combined, has_one_each
from sdrank.io.tables.columns import Column, name_key
from sdrank.io.tables.headings import (
    is_comment,
    is_confidence,
    is_criterion,
    is_grouping,
    is_id,
    mentions_detail,
    words,
)

TABLES = ("file", "sheet")
EVENTS = "category|class|division|track|event"
_AUTHORS = "(author|owner|submitter|submitted by|presenter|student|entrant|applicant)( name)?"
_GLANCE = 300
"""The reviews of this many items show whether a column describes items."""


def in_categories(items: Roster, categories: Roster | None, notices: list[Notice]) -> Roster:
    """The items, with an entrant who is in several categories once for each."""
    if categories is None:
        return items
    both = (items.codes >= 0) & (categories.codes >= 0)
    is_split = _values_of(items.codes[both], categories.codes[both], len(items.names)) > 1
    if not is_split.any():
        return items
    names, rows = items.each(), both & is_split[items.codes]
    names[rows] += " (" + categories.each()[rows] + ")"
    text = f"In several categories, and ranked in each: {some(items.names[is_split])}."
    notices.append(Notice(text, code="several-categories"))
    return roster(Column.of(names), "item", True, [])


def entrants_of(ratings: Ratings) -> Names:
    """The items' names without the categories that `in_categories` added."""
    if ratings.category is None:
        return ratings.items
    pairs = zip(ratings.items, ratings.category, strict=True)
    return np.array([name.removesuffix(f" ({category})") for name, category in pairs], dtype=object)


def _values_of(owner: Ints, value: Ints, count: int = 0) -> Ints:
    """How many different values each owner has."""
    size = value.max(initial=0) + 1
    return np.bincount(pd.unique(owner * size + value) // size, minlength=count)


def agreement(owner: Ints, column: Column) -> float:
    """Of the owners with several filled rows, the share that have one text in the column."""
    rows = ~column.blank & (owner >= 0)
    values = _values_of(owner[rows], column.codes[rows])[np.bincount(owner[rows]) > 1]
    return float(np.mean(values == 1)) if len(values) else 1


def other_columns(
    reviews: Reviews, items: Roster, judges: Roster, options: ReadOptions
) -> tuple[dict[str, Names], dict[str, Column]]:
    """The columns with no role: those that describe the items, and those of each review's text."""
    of_items, comments, reading = {}, {}, reviews.reading
    glance = np.flatnonzero(items.codes < _GLANCE) if reviews.others else np.arange(0)
    is_by_item = reading.across != "item" or reading.slots[0].named_by
    for key, column in reviews.others.items():
        sample = column.take(glance)
        is_note = is_comment(key) or words(key) in ("text", "review text")
        if is_note and (key == "comments" or not reading.across):
            comments[key] = column
        elif is_by_item and key not in TABLES:
            if is_grouping(key) or agreement(items.codes[glance], sample) >= 0.5:
                texts, clashes = one_each(items, column)
                if not len(clashes):
                    of_items[key] = texts
                    continue
                _require_one_entry(reviews, items, judges, column, options)
            is_prose = sample.kind == "words" and np.mean([" " in t for t in sample.texts]) > 0.5
            if is_prose and (len(glance) < 6 or agreement(judges.codes[glance], sample) < 1):
                comments[key] = column
    return of_items, comments


def _require_one_entry(
    reviews: Reviews, items: Roster, judges: Roster, column: Column, options: ReadOptions
) -> None:
    """Refuse a name under which a column that describes the other items has two values."""
    is_marks = is_confidence(column.key) or (column.kind == "numbers" and is_criterion(column.key))
    if options.duplicates == "mean" or column.kind == "times" or is_marks:
        return
    spelt = Column.of(map(name_key, column.texts)).take(column.codes)
    rows = np.flatnonzero(~column.blank & (items.codes >= 0))
    item, value, rounds = items.codes[rows], spelt.codes[rows], reviews.roles.get("round")
    entry = combined(item, rounds.codes[rows]) if rounds else item
    is_split, pairs = _values_of(entry, value)[entry] > 1, combined(entry, value)
    if not is_split.any():
        return
    share = agreement(entry, spelt.take(rows))
    is_reviewed = np.bincount(pairs)[pairs][is_split].min() > 1
    is_numbered = all(name.isdigit() for name in items.names[:_GLANCE])
    is_usual = is_grouping(column.key) or (share >= 0.8 and column.kind == "words")
    is_label = is_reviewed or share > 0.6 or column.kind == "words" or mentions_detail(column.key)
    is_own = is_label and has_one_each(value, item)
    is_of_judges = has_one_each(judges.codes[rows], value)
    is_two = is_own or (is_usual and is_reviewed and not is_of_judges)
    is_two &= share >= 0.5 and not (is_numbered or any(map(is_id, reviews.reading.item)))
    is_event = re.fullmatch(EVENTS, words(column.key))
    # A judge's own division differs between the reviews of nearly every item.
    is_rare = 2 * len(pd.unique(item[is_split])) <= len(items.names)
    if is_two or (is_event and (is_reviewed or is_rare or is_numbered or not is_of_judges)):
        own = rows[item == item[is_split.argmax()]]
        name, found = items.names[items.codes[own[0]]], column.take(own).texts[:3]
        offers = [
            Offer("They are different entries", {"item": [*reviews.reading.item, column.key]}),
            Offer("They are one entry", {"ignore": [*options.ignore, column.key]}),
        ]
        if is_event and "category" not in reviews.roles:
            about = f"Each {column.title} is ranked by itself"
            offers.insert(0, Offer(about, {"category": column.key}))
        has = f"column {column.title} has {' and '.join(map(repr, found))} for it"
        problem = f"{reviews.source}: {name!r} may be more than one entry, since {has}."
        raise unclear(problem, offers, code="shared-name", place=name)


def without_self_reviews(
    ratings: Ratings, reviews: Reviews, options: ReadOptions, notices: list[Notice]
) -> Ratings:
    """The ratings without those in which the judge is the entrant, or is named as its author."""
    columns = () if ratings.item_columns is None else ratings.item_columns.items()
    authors = [cells.tolist() for key, cells in columns if re.fullmatch(_AUTHORS, words(str(key)))]
    if _may_share(reviews.roles["item"], reviews.roles["judge"]):
        authors.append(entrants_of(ratings).tolist())
    is_own = np.zeros(len(ratings), dtype=bool)
    for names in authors if options.self_reviews != "keep" else ():
        author = positions(ratings.judges, names, options.exact_names)
        is_own |= author[ratings.item] == ratings.judge
    if not is_own.any():
        return ratings
    found = ratings.judges[np.unique(ratings.judge[is_own])]
    if options.self_reviews is None and all(re.fullmatch(r"\d+|[A-Za-z]", n) for n in found):
        # Items and judges that are each counted from 1, or from A, share names by chance.
        shared = len(np.intersect1d(ratings.items, ratings.judges))
        if shared < 0.8 * max(len(ratings.items), len(ratings.judges)):
            return ratings
        if {"0", "1", "A", "a"} & set(ratings.judges):
            text = f"Judges scored items with their own number or letter: {some(found)}."
            remedy = "If those are the judges themselves, add ", Use(self_reviews="drop"), "."
            notices.append(Notice(text, *remedy, code="possible-self-reviews"))
            return ratings
    text = f"Left out {counted(int(is_own.sum()), 'self-review')}: {some(found)}."
    notices.append(Notice(text, Use(self_reviews="keep"), " counts them.", code="self-reviews"))
    own = ratings.select(is_own)
    barred = zip(own.items[own.item], own.judges[own.judge], strict=True)
    return replace(ratings.select(~is_own), conflicts=ratings.conflicts | set(barred))


def _may_share(items: Column, judges: Column) -> bool:
    """Ids such as J07 and P12 are told apart by a letter, without a look at each."""
    keys = set(judges.name_keys.split("\0")[1:])
    is_possible = any(first in items.name_keys for first in {key[:1] for key in keys})
    return is_possible and not keys.isdisjoint(items.name_keys.split("\0"))
