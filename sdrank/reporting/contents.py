"""What goes on the page. Every list has a limit, so the page has one too."""

from __future__ import annotations

import math
import re
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from sdrank.data.notices import Notice
from sdrank.ranking.diagnostics.audit import NO_GROUP, audit, shares_of_top
from sdrank.ranking.diagnostics.influence import affordable_solves
from sdrank.ranking.diagnostics.review_weights import averages_by
from sdrank.ranking.result import Result
from sdrank.reporting.cards import Card, make_card
from sdrank.reporting.standings import Standing, discussion_list, item_facts
from sdrank.selection.decision import Decision
from sdrank.selection.verdicts import depends_on_panels, other_ranks

MOST_ITEMS = 2_500
MOST_JUDGES = 300
MOST_CATEGORIES = 300
MOST_REVIEWS = 20_000
"""Reviews on all the cards together."""
MOST_DISCUSSED = 16
PRINTED_JUDGES = 30
PRINTED_ITEMS = 100, 600
"""The least and most rows of a long ranking that are printed, unless the reader asks for all."""
FEW_ITEMS = 24
"""Up to this many items, every explanation is laid out and printed."""
_EFFORT = 0.1
_URGENT_ON_READING = (
    "idle-judges",
    "no-category",
    "possible-self-reviews",
    "similar-names",
    "unrated",
)
"""The codes of the reader's notices that a committee can act on."""
_BACKGROUND = (
    "bound-decides", "favouritism", "group-missing", "held-at-bound", "panel-readings",
    "separate-panels", "shared-bias", "solver-stopped-short",
)  # fmt: skip
"""Notices that a committee cannot act on, or that the page puts in its own words."""


class Contents:
    """The parts of one report, each worked out when the template first asks for it."""

    def __init__(self, result: Result, decision: Decision | None, solves: int | None) -> None:
        self.result, self.decision, self.ratings = result, decision, result.ranking.ratings
        self.top = result.ranking.settings.top
        self.all_items = item_facts(result, decision)
        self.items = self.all_items[self.all_items["rank"].notna()]
        self.categories = self.items["category"].nunique()
        self.standings = [
            Standing(str(name), rows, self.top)
            for name, rows in islice(self.items.groupby("category"), MOST_CATEGORIES)
        ]
        self.contested = self.top is not None and self.items["place"].max() > self.top
        self._solves = affordable_solves(result.ranking, _EFFORT) if solves is None else solves

    @cached_property
    def notes(self) -> list[Notice]:
        """The notices that go with the method, such as most of those on reading the file."""
        reading = [one for one in self.ratings.notices if one.code not in _URGENT_ON_READING]
        return reading + [one for one in self.result.notices if one.code in _BACKGROUND]

    @cached_property
    def warnings(self) -> list[Notice]:
        """The other notices, which a committee can act on."""
        notices = [*self.result.notices, *(self.decision.notices if self.decision else ())]
        return [notice for notice in notices if notice not in self.notes]

    @cached_property
    def unranked(self) -> dict[str, list[str]]:
        """The items that have no rank, by the reason."""
        ratings = self.ratings
        withdrawn = False if ratings.withdrawn is None else ratings.withdrawn
        reason = np.where(ratings.rated, "with no usable review", "for lack of any review")
        reason = np.where(withdrawn, "because withdrawn", reason)
        unranked = np.isnan(self.result.ranking.ranks)
        return {
            why: ratings.items[unranked & (reason == why)].tolist()
            for why in np.unique(reason[unranked])
        }

    @cached_property
    def exceptions(self) -> pd.DataFrame:
        """The items whose fate something besides their rank decided, down to the last selected."""
        items = self.all_items
        last = items["rank"].where(items["selected"]).groupby(items["category"]).transform("max")
        matters = (items["rank"] <= last) | (items["won"] > 0) | items["selected"]
        stated = items["basis"].isin(["override", "lottery"])
        moved_up = items["selected"] & (items["won"] < 1) & self.contested
        return items[stated | moved_up | (matters & (items["basis"] != "rank"))]

    @cached_property
    def discussion(self) -> pd.DataFrame:
        """`shown` marks those that one review decides, and then the nearest the cut line."""
        listed = discussion_list(self.result, self.items)
        distance = self._from_the_line(listed).mask(listed["one_review"], 0)
        return listed.assign(shown=listed.index.isin(distance.nsmallest(MOST_DISCUSSED).index))

    def _from_the_line(self, items: pd.DataFrame) -> pd.Series[float]:
        """How many rows each item is from the cut line or, with none, from the head."""
        return (items["place"] - (self.top or 0) - 0.5).abs()

    def _nearest(self, most: int) -> pd.Index[int]:
        """The items that matter most: the selected, and those at the head or by the cut line."""
        distance = self._from_the_line(self.items).clip(upper=self.items["place"])
        if self.decision is not None:
            distance = distance.mask(self.items["selected"], distance / len(distance))
        return distance.sort_values(kind="stable").index[:most]

    @cached_property
    def listed(self) -> pd.DataFrame:
        """The rows of the ranking. `printed` marks those that are on paper by default."""
        items = self.items[self.items.index.isin(self._nearest(MOST_ITEMS))]
        # Half as many again as there are places takes in every winner.
        winners = self.items["selected" if self.decision else "won"].sum()
        printed = np.clip(1.5 * winners + 3, *PRINTED_ITEMS)
        return items.assign(printed=items.index.isin(self._nearest(int(printed))))

    @cached_property
    def index(self) -> list[list[tuple[str, int]]]:
        """The listed names with their positions, in alphabetical order and in short runs."""
        entries = sorted(
            zip(self.listed["item"].tolist(), self.listed.index.tolist(), strict=True),
            key=lambda entry: re.sub(r"\d+", lambda run: run[0].zfill(12), entry[0].casefold()),
        )
        run = 20 * math.ceil(math.sqrt(len(entries)) / 10)
        return [entries[start : start + run] for start in range(0, len(entries), run)]

    @cached_property
    def featured(self) -> list[int]:
        """The items whose explanations are laid out: all, or the closest calls, or the leaders."""
        items = self.items
        if len(items) > FEW_ITEMS:
            items = items[items.index.isin(self._from_the_line(items).nsmallest(12).index)]
        return items.index.tolist()

    @cached_property
    def carded(self) -> pd.DataFrame:
        """The items that have a card, best first."""
        named = [self.movers, self.disputed_items, self.disputed_reviews]
        wanted = self.items["item"].isin([name for table in named for name in table["item"]])
        return self.items[wanted | self.items.index.isin([*self.listed.index, *self.featured])]

    @cached_property
    def positions(self) -> dict[str, int]:
        """Where each item that has a card is in the ratings."""
        return dict(zip(self.carded["item"].tolist(), self.carded.index.tolist(), strict=True))

    def card(self, item: int) -> Card:
        most = min(max(MOST_REVIEWS // len(self.carded), 6), 16)
        return make_card(self.result.explainer.explain_at(item), most)

    @cached_property
    def moves(self) -> pd.DataFrame:
        """The items that have a plain mean, with the `gain` beyond ties and any `crossing`.

        An item enters or leaves only if it is in no tie at the cut line, before or after.
        """
        items = self.items[self.items["mean_rank"].notna()]
        gain = self.result.movers.set_index("item")["gain"]
        return items.assign(
            gain=gain.reindex(items["item"]).to_numpy(),
            crossing=np.trunc(items["won"] - items["won_by_mean"]),
        )

    @cached_property
    def movers(self) -> pd.DataFrame:
        """The moves to show: six up and six down, with those across the cut line first."""
        moves = self.moves[self.moves["gain"] != 0]
        moves = moves.iloc[np.lexsort((-moves["gain"].abs(), moves["crossing"] == 0))]
        return pd.concat([moves[sign * moves["gain"] > 0].head(6) for sign in (1, -1)])

    @cached_property
    def all_judges(self) -> pd.DataFrame:
        """The judges who took part, harshest first. Those with `low_weight` count under half."""
        judges = self.result.judges
        judges = judges[judges["reviews"] + judges.get("comparisons", 0) > 0]
        judges = judges.assign(low_weight=judges.get("reliability", 1) < 0.5)
        return judges.sort_values(["severity", "judge"], ascending=[False, True])

    @cached_property
    def judges(self) -> pd.DataFrame:
        """The judges who stand out most. `printed` marks those that are on paper."""
        judges = self.all_judges
        standing_out = judges["severity"].abs().fillna(0).mask(judges["low_weight"], np.inf)
        # The page names the harshest and the most generous, so its table must have both.
        extremes = judges["severity"].dropna().index
        standing_out[extremes[:1].union(extremes[-1:])] = np.inf
        judges = judges.assign(
            printed=judges.index.isin(standing_out.nlargest(PRINTED_JUDGES).index)
        )
        return judges[judges.index.isin(standing_out.nlargest(MOST_JUDGES).index)]

    @cached_property
    def influence(self) -> pd.DataFrame:
        return self.result.influence(solves=self._solves)

    @cached_property
    def decisive(self) -> pd.DataFrame:
        """The judges without whom the top changes, and whether `only_close` items then move."""
        decisive = self.influence[self.influence["changes"].fillna(False)]
        close = set(self.items["item"][self.items["close"]])
        moved = decisive["enters"] + decisive["leaves"]
        only_close = moved.map(close.issuperset).astype(bool)
        one_sided = decisive["leaves"].map(len) != decisive["enters"].map(len)
        order = np.lexsort(np.array([one_sided, only_close, decisive["method"] != "solved"]))
        return decisive.assign(only_close=only_close).iloc[order]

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
        by_panel = self.items.groupby("panel")
        panels = by_panel.agg(
            size=("item", "size"),
            best=("item", "first"),
            mean=("mean", "mean"),
            score=("score", "mean"),
            won=("won", "sum"),
        )
        panels["judges"] = pd.Series(np.bincount(of_judge + 1))
        return panels.sort_values("size", ascending=False, kind="stable").reset_index()

    @cached_property
    def panels_compete(self) -> bool:
        """Whether sets of items that share no judge are ranked against each other."""
        if "panel" not in self.items or self.one_review_each:
            return False
        return self.items.groupby("category")["panel"].nunique().max() > 1

    @cached_property
    def one_review_each(self) -> bool:
        """Whether no judge links two items, as when the reviews are anonymous."""
        return self.ratings.load.max() == 1 and not len(self.ratings.comparisons)

    @cached_property
    def panel_dependent(self) -> pd.DataFrame:
        """The ranks, under each way to compare panels, of the items that change sides."""
        doubted = self.items[depends_on_panels(self.items, self.top or 0)]
        return doubted[["item", "panel", "rank", *other_ranks(self.items)]]

    @cached_property
    def groups(self) -> pd.DataFrame | None:
        """The audit, and each group's `advantage` and `places_uncorrected` from favouritism."""
        if self.ratings.item_group is None:
            return None
        top = self.top if self.contested else None
        table = audit(self.decision or self.result, self.ratings, top=top)
        weighed, items = self.result.weighed, self.items
        if not weighed.group_shift.any():
            return table
        removed = averages_by(self.ratings.item, weighed.group_shift, len(self.ratings.items))
        gift = pd.Series(-weighed.direction * removed).loc[items.index].fillna(0)
        merit = weighed.direction * (self.result.ranking.scores - np.nan_to_num(removed))
        ranks = pd.Series(self.ratings.ranks(merit.round(9))).loc[items.index]
        by_item = {
            "advantage": gift - gift.mean(),
            "places_corrected": items["won"],
            "places_uncorrected": shares_of_top(ranks, items["category"], top or 0),
        }
        by_group = pd.DataFrame(by_item).groupby(items["item_group"].replace("", NO_GROUP))
        effects = by_group.sum().assign(advantage=by_group["advantage"].mean())
        return table.join(effects, on="group")
