"""Rows that have the same item and judge: one review sent again, or reviews of different things."""

import re
from typing import Any

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import InputError, counted
from sdrank.data.notices import Notice, Use
from sdrank.io.reading.identity import EVENTS, TABLES, agreement
from sdrank.io.reading.names import Roster
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Offer, unclear
from sdrank.io.reading.reviews import Reviews
from sdrank.io.reading.structure import combined, has_one_each
from sdrank.io.tables.columns import Column
from sdrank.io.tables.headings import SIDES, is_comment, is_confidence, words

_WAYS = {
    "item": "Each {} is its own item",
    "criterion": "{} names the criteria",
    "category": "Each {} is ranked by itself",
    "round": "{} names the rounds",
    "judge": "Each {} is its own judge",
}


def settled(
    reviews: Reviews,
    key: Ints,
    counts: Mask,
    score: Floats,
    options: ReadOptions,
    notices: list[Notice],
) -> tuple[Ints, Ints, Floats]:
    """The sorted keys of the rows that count, each one's last row, and the score that stands."""
    rows = np.flatnonzero(counts)
    keys, rows = _sorted(key if len(rows) == len(key) else key[rows], rows)
    again = keys[1:] == keys[:-1]
    if not again.any():
        return keys, rows, score[rows]
    column = reviews.roles.get("time")
    time = np.asarray(column.cells).astype(np.int64) if column else np.zeros(len(reviews))
    rows = rows[np.lexsort((rows, time[rows], keys))]
    clashes = np.flatnonzero(again & (np.diff(score[rows]) != 0))
    if len(clashes):
        first = clashes[np.argmin(rows[clashes + 1])]
        _require_a_rule(reviews, keys, rows, score, first, options)
    way = "latest" if column and options.duplicates == "last" else options.duplicates
    rule = f"the {way} counts" if len(clashes) else "the same score counts once"
    place, number = reviews.place(rows[1:][again].min()), counted(int(again.sum()), "review")
    text = f"A judge scored an item again in {number}, first at {place}: {rule}."
    notices.append(Notice(text, code="repeated-review", place=place))
    last = np.flatnonzero(np.append(~again, True))
    sizes = np.diff(last, prepend=-1)
    means = np.add.reduceat(score[rows], last - sizes + 1) / sizes
    return keys[last], rows[last], means if way == "mean" else score[rows[last]]


def _require_a_rule(
    reviews: Reviews, keys: Ints, rows: Ints, score: Floats, at: int, options: ReadOptions
) -> None:
    """Refuse the two different scores from `at` on, unless the options say which stands."""
    one, other = rows[at : at + 2]
    if options.duplicates == "refuse":
        item, judge = reviews.roles["item"], reviews.roles["judge"]
        first, second = (f"{score[row]:g} ({reviews.place(row)})" for row in (one, other))
        problem = f"{reviews.source}: {judge[one]!r} gave {item[one]!r} both {first} and {second}."
        if (item[one], judge[one]) == (item[other], judge[other]):
            raise _refusal(problem, reviews, keys, rows, reviews.place(other))
        cure = "Delete one or, if they are different names, add ", Use(exact_names=True), "."
        raise InputError(problem, *cure, code="repeated-review", place=reviews.place(other))
    if options.duplicates == "last" and reviews.reading.time and "time" not in reviews.roles:
        problem = "dates that may have the day or the month first do not show which is last."
        remedy = "Write them as 2026-03-14, or add ", Use(ignore=reviews.reading.time[0]), "."
        raise reviews.refusal(one, problem, *remedy, code="unclear-dates")


def _sorted(keys: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Sort by key. Packing each row into its key's number makes that three times as fast."""
    bits = int(rows.max(initial=0)).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 62:
        return np.sort(keys), rows[keys.argsort()]
    keys = keys << bits
    keys |= rows
    keys.sort()
    np.bitwise_and(keys, (1 << bits) - 1, out=rows)
    keys >>= bits
    return keys, rows


def require_one_row_an_item(reviews: Reviews, items: Roster, rows: Ints) -> None:
    """In a wide sheet, two rows with one name may be two entries, though no judge scored both."""
    apart = filter(None, (reviews.roles.get("round"), *map(reviews.others.get, TABLES)))
    entry = combined(items.codes[rows], *(column.codes[rows] for column in apart))
    line = np.asarray(reviews.roles["line"].cells)[rows]
    if not has_one_each(entry, line):
        heads = np.unique(combined(entry, line), return_index=True)[1]
        one, other = heads[entry[heads] == np.bincount(entry[heads]).argmax()][:2]
        name, lines = items.names[items.codes[rows[one]]], sorted(line[[one, other]])
        problem = f"{reviews.source}: {name!r} has two rows, {lines[0]} and {lines[1]}."
        raise _refusal(problem, reviews, entry[heads], rows[heads], name)


def _refusal(problem: str, reviews: Reviews, key: Ints, rows: Ints, place: str) -> InputError:
    """The refusal of `rows` whose `key` repeats, with any column that tells them apart."""
    if not (columns := _telling_apart(reviews, key, rows)):
        offers = [Offer(f"The {way} counts", {"duplicates": way}) for way in ("last", "mean")]
        cure = "If they are different entries or judges, give each a name of its own."
        return unclear(problem, offers, cure, code="repeated-review", place=place)
    offers = [offer for column in columns for offer in _offers(reviews, column.take(rows), rows)]
    problem += f" Column {' or '.join(column.title for column in columns)} tells such rows apart."
    otherwise = "If they are the same review after all, see ", Use(duplicates=...), "."
    return unclear(problem, offers, *otherwise, code="repeated-review", place=place)


def _offers(reviews: Reviews, column: Column, rows: Ints) -> list[Offer]:
    """The roles that the column could still have, likeliest first."""
    reading, key = reviews.reading, column.key
    given: dict[str, Any] = {"item": {"item": [*reading.item, key]}}
    ways = ["item", "criterion", "category", "round"]
    if key in TABLES:
        given["judge"] = {"judge": key, "layout": "long"}
        ways = ["judge", "round", "category"] if reading.across else ["round", "category", "item"]
    elif reading.judge and agreement(reviews.roles["judge"].codes[rows], column) >= 0.5:
        given["judge"], ways = {"judge": [*reading.judge, key]}, ["judge", *ways]
    elif re.fullmatch(EVENTS, words(key)):
        ways = ["category", "criterion", "item"]
    taken = {*reading.roles} | ({"criterion"} if reading.across or reading.criteria[1:] else set())
    ways = [way for way in ways if way not in taken and (way != "item" or reading.item)]
    return [Offer(_WAYS[way].format(column.title), given.get(way, {way: key})) for way in ways]


def _telling_apart(reviews: Reviews, key: Ints, rows: Ints) -> list[Column]:
    """The best two columns that differ between most repeated rows, and not by chance."""
    key, names = pd.factorize(key)[0], [reviews.roles[side].codes[rows] for side in SIDES]
    repeats, left = len(key) - key.max() - 1, {}
    for name, column in reviews.others.items():
        own = column.take(rows)
        if is_comment(name) or is_confidence(name) or own.kind == "times":
            continue
        is_regular = 4 * repeats > len(key) and 3 * own.distinct <= 2 * len(key)
        is_regular |= reviews.reading.across == "judge" or name in TABLES
        remaining = len(key) - combined(key, own.codes).max() - 1
        if 2 * remaining <= repeats and (
            is_regular or any(agreement(n, own) >= 0.5 for n in names)
        ):
            left[column] = remaining, own.kind != "words"
    return sorted(left, key=left.__getitem__)[:2]
