"""Tables of items and judges, by name: conflicts, forced pairs, earlier plans and affinities."""

from __future__ import annotations

from collections.abc import Iterable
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
from sdrank.io.reading import name_key, read_table

PAIR = ["item", "judge"]
BIDS = {"yes": 1.0, "maybe": 0.5, "no": -1.0, "": 0.0}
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

    def checked(self, table: pd.DataFrame, what: str) -> Ints:
        """The same, but an unknown name is an error: a misspelling would quietly drop the rule."""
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
    if column.dtype.kind in "fiub" and not np.isinf(column).any():
        return column.fillna(0).to_numpy(float), np.zeros(len(column), dtype=bool)
    codes, texts = pd.factorize(column.fillna(""))
    values = np.array(pd.to_numeric(pd.Series(texts), errors="coerce"), dtype=float)
    conflict = np.zeros(len(texts), dtype=bool)
    for place in np.flatnonzero(~np.isfinite(values)):
        word = name_key(str(texts[place]))
        if word not in (*BIDS, *CONFLICT_BIDS):
            raise InputError(
                f"The affinity in row {column.index[codes == place][0]} is {texts[place]!r}.",
                "Give a number, or one of yes, maybe, no and conflict.",
                code="bad-affinity",
            )
        values[place], conflict[place] = BIDS.get(word, 0.0), word in CONFLICT_BIDS
    return values[codes], conflict[codes]
