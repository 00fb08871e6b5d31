"""Tables of items and judges, by name: conflicts, forced pairs, earlier plans and affinities."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from sdrank.assignment.options import Pairs
from sdrank.assignment.rosters import People
from sdrank.assignment.rules import Affinity, union
from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import InputError, require_known, some
from sdrank.data.notices import Notice
from sdrank.data.ratings import Ratings
from sdrank.io.reading import name_key, read_table
from sdrank.io.tables.numbers import read_number

PAIR = ["item", "judge"]
BIDS = {"yes": 1.0, "maybe": 0.5, "no": -1.0}
CONFLICT_BIDS = ("conflict", "coi")
_AFFINITY_HEADINGS = ("affinity", "bid", "preference", "score")


def pair_table(pairs: Pairs | None, what: str) -> pd.DataFrame:
    """A table of text with the columns item and judge, and any others that it came with."""
    if isinstance(pairs, str | PathLike) or (isinstance(pairs, pd.DataFrame) and len(pairs)):
        return read_table(pairs, "item", "judge")
    if pairs is None or isinstance(pairs, pd.DataFrame):
        pairs = []
    listed = list(pairs) if isinstance(pairs, Iterable) else [pairs]
    if any(not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2 for pair in listed):
        raise InputError(
            f"{what} must be a list of (item, judge) pairs, a table or a file.", code="bad-value"
        )
    return pd.DataFrame([tuple(map(str, pair)) for pair in listed], columns=PAIR, dtype=object)


def natural(names: pd.Series[str]) -> pd.Series[str]:
    """A sort key under which P9 comes before P10."""
    return names.map(lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))


@dataclass(frozen=True, eq=False)
class Lookup:
    """Turns tables of names into pairs."""

    items: People
    judges: People
    former: dict[str, set[str]]
    """The names on sheets or in an earlier plan, which may have left their list since."""

    def lookup(self, table: pd.DataFrame) -> Ints:
        """Each row's pair, or -1 if either name is not listed."""
        item, judge = self.items.find(table["item"]), self.judges.find(table["judge"])
        return np.where((item < 0) | (judge < 0), -1, item * len(self.judges.names) + judge)

    def pairs(self, table: pd.DataFrame) -> Ints:
        found = self.lookup(table)
        return union(found[found >= 0])

    def scored(self, ratings: Ratings) -> Ints:
        """The pairs that have a score, without a look-up for each of a million rows."""
        item = self.items.find(ratings.items)[ratings.item]
        judge = self.judges.find(ratings.judges)[ratings.judge]
        return (item * len(self.judges.names) + judge)[(item >= 0) & (judge >= 0)]

    def checked(self, table: pd.DataFrame, what: str) -> Ints:
        """As `pairs`, but an unknown name is an error: a misspelling would drop the rule."""
        for people in (self.items, self.judges):
            for name in table[people.kind][people.find(table[people.kind]) < 0]:
                if name not in self.former[people.kind]:
                    require_known(f"{people.kind} in the {what}:", name, people.names)
        return self.pairs(table)


def read_affinity(source: Pairs, known: Lookup, notices: list[Notice]) -> tuple[Affinity, Ints]:
    """The affinities, and the pairs whose bid is a conflict."""
    # Turning a million numbers into text and back would take longer than the assignment.
    if isinstance(source, pd.DataFrame) and set(PAIR) < set(source):
        table = source
    else:
        table = pair_table(source, "affinity")
    others = [str(one) for one in table if one not in PAIR]
    named = [one for wanted in _AFFINITY_HEADINGS for one in others if name_key(one) == wanted]
    if len(table) and not named and len(others) != 1:
        raise InputError(
            "The table of affinities has no column 'affinity'.",
            "Give it the columns item, judge and affinity.",
            code="no-affinity-column",
        )
    values, conflict = _bids(table[(named or others or PAIR)[0]])
    pairs = known.lookup(table)
    if (pairs < 0).any():
        rows = table[pairs < 0]
        names = [
            rows[one.kind][one.find(rows[one.kind]) < 0] for one in (known.items, known.judges)
        ]
        text = f"Left out the affinities of {some(pd.concat(names).unique())}: not in the lists."
        notices.append(Notice(text, code="unknown-name"))
    order = np.flatnonzero(pairs >= 0)
    order = order[np.argsort(pairs[order])]
    pairs, values, conflict = pairs[order], values[order], conflict[order]
    again = np.diff(pairs, prepend=-1) == 0
    if (differs := again & (np.diff(values, prepend=0) != 0)).any():
        item, judge = table[PAIR].iloc[order[differs][0]]
        raise InputError(
            f"The affinities give two values for {item} and {judge}.",
            "Keep one row a pair.",
            code="repeated-affinity",
            place=item,
        )
    return Affinity(pairs[~again], values[~again]), pairs[conflict]


def _bids(column: pd.Series[Any]) -> tuple[Floats, Mask]:
    """Each cell as a number, and whether it declares a conflict."""
    with suppress(ValueError, TypeError):
        if not np.isinf(values := column.to_numpy(float)).any():
            return np.nan_to_num(values), np.zeros(len(column), dtype=bool)
    codes, cells = pd.factorize(column.fillna("").astype(str))
    words = [cell.strip().casefold() for cell in cells]
    conflict = np.isin(words, CONFLICT_BIDS)
    values = np.array([BIDS[word] if word in BIDS else read_number(word) for word in words])
    if (unreadable := np.isinf(values) & ~conflict)[codes].any():
        row = unreadable[codes].argmax()
        raise InputError(
            f"The affinity in row {column.index[row]} is {cells[codes[row]]!r}.",
            "Give a number, or one of yes, maybe, no and conflict.",
            code="bad-affinity",
        )
    return np.where(conflict, 0, np.nan_to_num(values))[codes], conflict[codes]
