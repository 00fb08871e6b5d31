"""Who is in, who is out, and who is too close to call."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from sdrank.data.arrays import Names
from sdrank.data.errors import counted
from sdrank.ranking.diagnostics.audit import shares_of_top
from sdrank.ranking.diagnostics.items import best_first
from sdrank.ranking.diagnostics.uncertainty import intervals
from sdrank.ranking.result import Result

CLEAR = 0.9
"""The chance from which being in, or out, is called clear."""


class Verdict(StrEnum):
    IN = "in"
    CLOSE_IN = "close-in"
    TIED = "tied"
    CLOSE_OUT = "close-out"
    OUT = "out"


CLOSE = (Verdict.CLOSE_IN, Verdict.TIED, Verdict.CLOSE_OUT)


def rated_items(result: Result) -> pd.DataFrame:
    """The result's table less the unrated, with all that the page says about each item.

    The index is the item's position in the ratings. `place` counts from 1 in each category.
    """
    ranking, top = result.ranking, result.ranking.settings.top
    items = result.table.set_axis(best_first(ranking))
    if top is None:
        items = items.join(intervals(ranking).reset_index(drop=True))
    items = items[items["score"].notna()].astype({"rank": int})
    items["category"] = items.get("category", "")
    items["mean_rank"] = result.weighed.mean_ranks[items.index]
    items["place"] = items.groupby("category").cumcount() + 1
    items["shared"] = result.weighed.ties[items.index] > 0
    items["won"] = shares_of_top(items["rank"], items["category"], top or 0)
    items["won_by_mean"] = shares_of_top(items["mean_rank"], items["category"], top or 0)
    items["verdict"] = "" if top is None else _verdicts(items, top)
    items["close"] = items["verdict"].isin(CLOSE)
    return items


def _verdicts(items: pd.DataFrame, top: int) -> np.ndarray:
    won, chance = items["won"], items["p_top"].round(2)
    doubted = other_reading_differs(items, top)
    return np.select(
        [
            (won > 0) & (won < 1),
            (won == 1) & ((chance < CLEAR) | doubted),
            won == 1,
            (chance > round(1 - CLEAR, 2)) | doubted,
        ],
        [Verdict.TIED, Verdict.CLOSE_IN, Verdict.IN, Verdict.CLOSE_OUT],
        Verdict.OUT,
    )


def other_ranks(items: pd.DataFrame) -> list[str]:
    """The columns that hold the ranks under another way to compare panels."""
    return [name for name in items.columns if name in ("rank_random", "rank_as_scored")]


def other_reading_differs(items: pd.DataFrame, top: int) -> pd.Series[bool]:
    """Which items change sides under another way to compare panels."""
    return items[other_ranks(items)].le(top).ne(items["rank"] <= top, axis=0).any(axis=1)


@dataclass(frozen=True, eq=False)
class Standing:
    """The decision in one category, or among all items."""

    category: str
    items: pd.DataFrame
    top: int | None

    def having(self, *verdicts: str) -> pd.DataFrame:
        return self.items[self.items["verdict"].isin(verdicts)]

    def names(self, verdict: str) -> list[str]:
        names, verdicts = self._columns
        return names[verdicts == verdict].tolist()

    @cached_property
    def _columns(self) -> tuple[Names, Names]:
        return self.items["item"].to_numpy(), self.items["verdict"].to_numpy()

    @property
    def contested(self) -> bool:
        """Whether there are more items than places."""
        return self.top is not None and self.top < len(self.items)

    @property
    def tied_places(self) -> int:
        """How many places the items tied at the cut line compete for."""
        return round(self.having(Verdict.TIED)["won"].sum())

    @property
    def headline(self) -> str:
        if self.top is None:
            return self._leader()
        if not self.contested:
            return f"There is a place for every item: {counted(self.top, 'place')} in all."
        clear, close = len(self.having(Verdict.IN)), len(self.having(*CLOSE))
        if not close:
            return "The winner is clear." if self.top == 1 else f"The top {self.top:,} is clear."
        rivals = f"{counted(close, 'item')} {'is' if close == 1 else 'are'}"
        if clear == self.top:
            return f"The top {self.top:,} is fairly clear, but {rivals} close behind."
        if self.top == 1:
            return f"First place is not clear: {rivals} too close to call."
        if not clear:
            return f"No place in the top {self.top:,} is clear: {rivals} too close to call."
        left = self.top - clear
        return (
            f"{clear:,} of the {self.top:,} places {'is' if clear == 1 else 'are'} clear. "
            f"{rivals} too close to call for the {'last' if left == 1 else f'other {left:,}'}."
        )

    def _leader(self) -> str:
        first = self.items[self.items["rank"] == 1]
        if len(first) > 1:
            return f"{len(first):,} of the {len(self.items):,} items tie for first place."
        rivals = int((self.items["rank_low"].iloc[1:] == 1).sum())
        doubt = f", but {counted(rivals, 'other')} could be first" if rivals else ""
        return f"{first['item'].iloc[0]} ranks first of {len(self.items):,}{doubt}."


def standings(items: pd.DataFrame, top: int | None, most: int) -> list[Standing]:
    """A standing for each of the first so many categories."""
    return [
        Standing(str(name), rows, top) for name, rows in islice(items.groupby("category"), most)
    ]


def nearest_the_decision(items: pd.DataFrame, top: int | None, most: int) -> pd.Index[int]:
    """The items that matter most: those next to the cut line, and those at the head."""
    distance = items["place"].astype(float)
    if top is not None:
        distance = distance.clip(upper=(distance - top - 0.5).abs())
    return distance.sort_values(kind="stable").index[:most]
