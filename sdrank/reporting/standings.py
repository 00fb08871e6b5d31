"""Each item's standing: who is in, who is out, and whom the committee should discuss."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from sdrank.data.arrays import Names
from sdrank.data.errors import InputError, counted
from sdrank.data.ratings import Ratings
from sdrank.ranking.diagnostics.audit import shares_of_top
from sdrank.ranking.diagnostics.items import best_first
from sdrank.ranking.diagnostics.uncertainty import intervals
from sdrank.ranking.ranking import Ranking
from sdrank.ranking.result import Result
from sdrank.selection.decision import Decision
from sdrank.selection.verdicts import TOO_CLOSE, Verdict, depends_on_panels, verdicts

_WIDE = 1.5
"""Reviews that spread this many times as widely as is usual are worth a look."""
_FEW = 0.75
"""So is an item with at most this share of the usual number of reviews."""


def unpacked(source: Result | Decision) -> tuple[Result, Decision | None]:
    """The ranking, and the decision if there is one."""
    if isinstance(source, Decision):
        return source.result, source
    if isinstance(source, Result):
        return source, None
    raise InputError(
        "This takes a result or a decision.",
        "Give it what sdrank.solve or sdrank.select returned.",
        code="bad-value",
    )


def _titles(ranking: Ranking) -> Names:
    """What follows each item's name: the columns that the settings show, or else a title."""
    ratings, columns = ranking.ratings, ranking.ratings.item_columns
    if columns is None:
        return np.full(len(ratings.items), "", dtype=object)
    titled = [heading for heading in columns if "title" in str(heading).lower()]
    rows = columns[list(dict.fromkeys(ranking.settings.show)) or titled[:1]].to_numpy()
    titles = np.array([" · ".join(filter(None, row)) for row in rows], dtype=object)
    return np.where(titles == ratings.items, "", titles)


def _last_rounds(ratings: Ratings) -> Names:
    """In a knockout, the name of the last round that each item reached, and else nothing."""
    rounds = np.full(len(ratings.items), "", dtype=object)
    if ratings.reached is not None and ratings.round is not None:
        rounds[ratings.item] = ratings.round
    return rounds


def item_facts(result: Result, decision: Decision | None = None) -> pd.DataFrame:
    """The result's table with all that a page says of each item, indexed as `ratings.items` is.

    `place` counts the rows from 1 in each category. `won` is the item's share of a place by rank.
    """
    ranking, top = result.ranking, result.ranking.settings.top
    # The items' own columns, which may have any heading, stand between these two.
    items = pd.concat([result.table["item"], result.table.loc[:, "score":]], axis=1)
    items = items.assign(verdict=verdicts(result)).set_axis(best_first(ranking))
    if top is None:
        items = items.join(intervals(ranking).reset_index(drop=True))
    items["rank"] = ranking.ranks[items.index]
    items["category"] = items.get("category", "")
    items["title"] = _titles(ranking)[items.index]
    items["round"] = _last_rounds(ranking.ratings)[items.index]
    items["shared"] = result.weighed.ties[items.index] > 0
    items["mean_rank"] = result.weighed.mean_ranks[items.index]
    items["mean_shared"] = result.weighed.mean_ties[items.index] > 0
    items["won"] = shares_of_top(items["rank"], items["category"], top or 0)
    items["won_by_mean"] = shares_of_top(items["mean_rank"], items["category"], top or 0)
    items["close"] = items["verdict"].isin(TOO_CLOSE)
    if decision is not None:
        decided = decision.table.set_index("item")
        columns = decided.filter(["selected", "chance", "basis", "reason"])
        items = items.join(columns.assign(prize=decided.get("prize", "")), on="item")
        items = items.iloc[pd.Index(items["item"]).get_indexer(decided.index)]
    items["place"] = items.groupby("category").cumcount() + 1
    return items


def discussion_list(result: Result, items: pd.DataFrame) -> pd.DataFrame:
    """The items that are too close to call or that one review decides, each with a `note`."""
    ratings, top = result.ranking.ratings, result.ranking.settings.top or 0
    reviews = pd.DataFrame({"given": ratings.score, "adjusted": result.weighed.adjusted})
    by_item = reviews.groupby(ratings.item)
    items = items.assign(lowest=by_item["given"].min(), highest=by_item["given"].max())
    variance = by_item["adjusted"].var().reindex(items.index)
    usual = variance.groupby(items["category"]).transform("mean")
    typical = items.groupby("category")["reviews"].transform("median").clip(lower=1)
    decisive = [notice.place for notice in result.notices if notice.code == "far-review"]
    one_review = items["item"].isin(decisive)
    points = {
        "One review decides it.": one_review,
        "It depends on how panels are compared.": depends_on_panels(items, top),
        "Its judges disagree widely.": (variance > _WIDE**2 * usual)
        & (items["highest"] > items["lowest"]),
        "It has fewer reviews than most.": items["reviews"] <= _FEW * typical,
    }
    listed = items["close"] | one_review
    notes = [" ".join(compress(points, holds)) for holds in pd.DataFrame(points)[listed].to_numpy()]
    return items.assign(one_review=one_review)[listed].assign(note=notes)


@dataclass(frozen=True, eq=False)
class Standing:
    """The ranked items of one category, or all of them."""

    category: str
    items: pd.DataFrame
    top: int | None

    def having(self, *verdicts: str) -> pd.DataFrame:
        return self.items[self.items["verdict"].isin(verdicts)]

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
        clear, close = len(self.having(Verdict.IN)), len(self.having(*TOO_CLOSE))
        if not close:
            return "The winner is clear." if self.top == 1 else f"The top {self.top:,} is clear."
        rivals = f"{counted(close, 'item')} {'is' if close == 1 else 'are'}"
        if clear == self.top:
            leaders = "The winner" if self.top == 1 else f"The top {self.top:,}"
            return f"{leaders} is fairly clear, but {rivals} close behind."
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
