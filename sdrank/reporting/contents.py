"""What goes on the page. Every list has a limit, so the page has one too."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd
from markupsafe import Markup

from sdrank.ranking.diagnostics.influence import affordable_solves
from sdrank.ranking.result import Result
from sdrank.reporting import plots
from sdrank.reporting.cards import Card, make_card
from sdrank.reporting.figures import inline
from sdrank.reporting.standings import nearest_the_decision, rated_items, standings

MOST_ITEMS = 2_500
MOST_JUDGES = 300
MOST_CATEGORIES = 300
MOST_REVIEWS = 20_000
"""Reviews on all the cards together."""
PRINTED_ITEMS = 100, 600
"""The least and most rows of a long ranking that are printed, unless the reader asks for all."""
FEW_ITEMS = 24
"""Up to this many items, every explanation is laid out and printed."""
_EFFORT = 0.1


class Contents:
    """The parts of one report, each worked out when the template first asks for it."""

    def __init__(self, result: Result, solves: int | None) -> None:
        self.result, self.ratings = result, result.ranking.ratings
        self.settings, self.top = result.ranking.settings, result.ranking.settings.top
        self.items = rated_items(result)
        self.standings = standings(self.items, self.top, MOST_CATEGORIES)
        self.contested = self.top is not None and self.items["place"].max() > self.top
        self.unrated = self.ratings.items[~self.ratings.rated].tolist()
        self._solves = affordable_solves(result.ranking, _EFFORT) if solves is None else solves

    def _nearest(self, most: int) -> pd.Index[int]:
        return nearest_the_decision(self.items, self.top, most)

    @cached_property
    def listed(self) -> pd.DataFrame:
        """The rows of the ranking. `printed` marks those that are on paper by default."""
        items = self.items[self.items.index.isin(self._nearest(MOST_ITEMS))]
        # Half as many again as there are places takes in every winner.
        printed = np.clip(1.5 * self.items["won"].sum() + 3, *PRINTED_ITEMS)
        items = items.join(_along_the_bar(items))
        return items.assign(printed=items.index.isin(self._nearest(int(printed))))

    @cached_property
    def featured(self) -> list[int]:
        """The items whose explanations are laid out: all, or the closest calls, or the leaders."""
        items = self.items
        if len(items) > FEW_ITEMS:
            distance = (items["place"] - (self.top or 0) - 0.5).abs()
            items = items[items.index.isin(distance.nsmallest(12).index)]
        return items.index.tolist()

    @cached_property
    def places(self) -> dict[str, int]:
        """The position in the ratings of each item that has a card, best first."""
        named = [self.movers, self.disputed_items, self.disputed_reviews]
        wanted = self.items["item"].isin([name for table in named for name in table["item"]])
        items = self.items[wanted | self.items.index.isin([*self.listed.index, *self.featured])]
        return dict(zip(items["item"].tolist(), items.index.tolist(), strict=True))

    def card(self, place: int) -> Card:
        most = int(np.clip(MOST_REVIEWS // len(self.places), 6, 16))
        return make_card(self.result.explainer.explain_at(place), most)

    @cached_property
    def crossers(self) -> pd.DataFrame:
        """The items that the plain mean puts squarely on one side of the line, and are not."""
        items, movers = self.items, self.result.movers
        crossed = items["won_by_mean"].isin([0, 1]) & (items["won"] != items["won_by_mean"])
        return movers[movers["item"].isin(items["item"][crossed]) & (movers["gain"] != 0)]

    @cached_property
    def movers(self) -> pd.DataFrame:
        """The moves to put into words: across the cut line, or else the longest."""
        movers = self.crossers if len(self.crossers) else self.result.movers
        most = 4 if len(self.crossers) else 2
        return pd.concat([movers[sign * movers["gain"] > 0].head(most) for sign in (1, -1)])

    @cached_property
    def judges(self) -> pd.DataFrame:
        """The judges who took part, harshest first. Of many, those who stand out most."""
        judges = self.result.judges
        judges = judges[judges["reviews"] + judges.get("comparisons", 0) > 0]
        standing_out = judges["severity"].abs().fillna(0)
        if "kind" in judges:
            standing_out = standing_out.mask(judges["kind"] != "follows", np.inf)
        judges = judges.assign(printed=judges.index.isin(standing_out.nlargest(30).index))
        judges = judges.loc[standing_out.nlargest(MOST_JUDGES).index]
        return judges.sort_values(["severity", "judge"], ascending=[False, True])

    @cached_property
    def judge_count(self) -> int:
        return len(np.union1d(self.ratings.judge, self.ratings.comparisons.judge))

    @cached_property
    def influence(self) -> pd.DataFrame:
        return self.result.influence(solves=self._solves)

    @cached_property
    def disputed_items(self) -> pd.DataFrame:
        return self.result.disputed_items(5)

    @cached_property
    def disputed_reviews(self) -> pd.DataFrame:
        return self.result.disputed_reviews(5)

    @cached_property
    def panels(self) -> pd.DataFrame:
        """A row for each set of items that shares no judge with the rest, largest first."""
        ratings, said = self.ratings, self.ratings.comparisons
        of_judge = np.full(len(ratings.judges), -1)
        of_judge[said.judge] = ratings.panel[said.better]
        of_judge[ratings.judge] = ratings.panel[ratings.item]
        panels = self.items.groupby("panel").agg(
            size=("item", "size"),
            best=("item", "first"),
            mean=("mean", "mean"),
            score=("score", "mean"),
            won=("won", "sum"),
        )
        panels["judges"] = np.bincount(of_judge + 1)[1:]
        return panels.sort_values("size", ascending=False, kind="stable").reset_index()

    @cached_property
    def audit(self) -> pd.DataFrame | None:
        return None if self.ratings.item_group is None else self.result.audit()

    def ranking_plot(self) -> Markup:
        return inline(plots.plot_ranking(self.items, self.top), "ranking")

    def movers_plot(self) -> Markup:
        return inline(plots.plot_movers(self.result.movers, self.top, most=12), "movers")

    def judges_plot(self) -> Markup:
        return inline(plots.plot_judges(self.result.judges), "judges")

    def groups_plot(self, audit: pd.DataFrame) -> Markup:
        return inline(plots.plot_groups(audit), "groups")


def _along_the_bar(items: pd.DataFrame) -> pd.DataFrame:
    """Where each score and its range lie, in percent of a bar that spans their category."""
    within = items.groupby("category")
    low, high = within["low"].transform("min"), within["high"].transform("max")
    shares = items[["low", "score", "high"]].sub(low, axis=0).div(high - low, axis=0)
    return (4 + 92 * shares.fillna(0.5).clip(0, 1)).round(1).add_suffix("_at")
