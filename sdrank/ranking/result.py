"""`solve`, and the result that it returns."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from html import escape
from typing import Any, overload

import numpy as np
import pandas as pd

from sdrank.data.arrays import Mask
from sdrank.data.errors import InputError, counted
from sdrank.data.notices import Notice, Use
from sdrank.data.options import takes
from sdrank.data.ranks import competition_ranks
from sdrank.inference import Favouritism
from sdrank.io.output import preview, terminal_table
from sdrank.io.reading import Source
from sdrank.model import Model
from sdrank.ranking.diagnostics import disputes, influence
from sdrank.ranking.diagnostics.audit import ByItem, audit
from sdrank.ranking.diagnostics.explain_pair import HeadToHead, head_to_head
from sdrank.ranking.diagnostics.explainer import Explainer
from sdrank.ranking.diagnostics.explanation import Explanation
from sdrank.ranking.diagnostics.items import item_table, panel_notices
from sdrank.ranking.diagnostics.judges import judge_table
from sdrank.ranking.diagnostics.movers import mover_table
from sdrank.ranking.diagnostics.panel_readings import other_readings
from sdrank.ranking.diagnostics.prizes import prize_notices
from sdrank.ranking.diagnostics.review_weights import ReviewWeights, weigh_reviews
from sdrank.ranking.diagnostics.uncertainty import intervals
from sdrank.ranking.ranking import Ranking, rank_items
from sdrank.ranking.settings import Settings, prepare
from sdrank.solvers.prices import PRICE_COLUMNS


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A ranking as a table, best first, with what a reader should know about it."""

    ranking: Ranking
    table: pd.DataFrame
    notices: list[Notice]

    @classmethod
    def of(cls, ranking: Ranking) -> Result:
        ratings = ranking.ratings
        notices = [*ratings.notices, *panel_notices(ratings), *ranking.notices]
        extras = []
        if ranking.settings.top is not None:
            readings, more = other_readings(ranking)
            extras = [intervals(ranking)] + ([] if readings is None else [readings])
            notices += more
        notices += prize_notices(ranking)
        return cls(ranking, item_table(ranking, extras, ranking.settings.show), notices)

    @property
    def warnings(self) -> list[str]:
        """The notices as sentences."""
        return [str(notice) for notice in self.notices]

    def with_top(self, top: int | None, among: Mask | None = None) -> Result:
        """The same scores, with the intervals for another number of places `among` some items."""
        ranking = self.ranking
        if among is not None and not np.array_equal(among, ~np.isnan(ranking.ranks)):
            ratings = replace(ranking.ratings, withdrawn=~among)
            merit = np.where(among, ranking.merit, np.nan)
            ranks = competition_ranks(merit, ratings.category)
            ranking = replace(ranking, ratings=ratings, merit=merit, ranks=ranks)
        elif top == ranking.settings.top:
            return self
        return Result.of(replace(ranking, settings=replace(ranking.settings, top=top)))

    @property
    def objective(self) -> float:
        """The SD objective at the scores in the table."""
        return self.ranking.objective

    @property
    def optimal(self) -> bool:
        """Whether it is proven that no point of the grid that meets the constraints is better."""
        return self.ranking.optimal

    @property
    def bound(self) -> float:
        """A proven lower bound on the objective, or −∞ if there is none."""
        return self.ranking.solution.bound

    @property
    def gap(self) -> float:
        """The distance from the objective to the bound, as a share of the objective."""
        return self.ranking.solution.gap

    @cached_property
    def prices(self) -> pd.DataFrame:
        """A row for each `constraint`: its `slack`, whether it is `binding`, and its `price`.

        The price is how much the objective falls for each unit by which the constraint is loosened.
        """
        pricing = self.ranking.pricing
        return pd.DataFrame(columns=PRICE_COLUMNS) if pricing is None else pricing.table()

    @property
    def start(self) -> str | None:
        """Where the solver started, or None if it takes no start."""
        return self.ranking.solution.start

    @property
    def pruning(self) -> bool | None:
        """Whether the solver's later windows were pruned, or None if it has no such windows."""
        return self.ranking.solution.pruning

    @property
    def solver(self) -> str:
        return self.ranking.solver

    @property
    def panels(self) -> int:
        """How many sets of items share no judge."""
        return int(self.ranking.ratings.panel.max()) + 1

    @property
    def model(self) -> Model:
        """The model with any fitted weights fixed. `model.save(path)` reproduces the scores."""
        return self.ranking.model

    @property
    def summary(self) -> str:
        proof = "proven optimal" if self.optimal else "not proven optimal"
        if 0 < self.gap < math.inf:
            proof += f", at a gap of {self.gap:.2g}"
        return (
            f"Ranked {counted(self.ranking.problem.count, 'item')} with the {self.model.name} "
            f"model: objective {self.objective:.10g}, {proof} "
            f"(step {self.ranking.step:g}, {self.solver} solver)."
        )

    @property
    def favouritism(self) -> Favouritism | None:
        """How much judges favour their own group, if the model estimated that."""
        return self.ranking.fit.favouritism if self.ranking.fit else None

    @cached_property
    def weighed(self) -> ReviewWeights:
        """The adjustment and the weight of each review, on which the diagnostics rest."""
        return weigh_reviews(self.ranking)

    @cached_property
    def judges(self) -> pd.DataFrame:
        """A row for each `judge`, with the `reviews` given and their `mean`.

        `severity` is how many points harsher the judge is than is typical, `agreement` the
        correlation with the other judges of the same items, and `penalty_share` the judge's part
        of the penalty on scores. A calibrated model adds a 90% interval (`severity_low`,
        `severity_high`), the weight (`reliability`; 1 is typical), the `kind`, and the `reason`
        for a weight other than 1. With favouritism it adds the judge's `own_reviews`, and the
        points in favour of them: `favouritism`, `favouritism_low` and `favouritism_high`.
        Rankings add the number of `comparisons`, and the share `upheld` by the result.
        """
        return judge_table(self.weighed)

    @cached_property
    def movers(self) -> pd.DataFrame:
        """Each item's `rank`, its `mean_rank` and its `gain` in places, farthest move first.

        Places that the item shared in a tie do not count as gained or lost.
        """
        return mover_table(self.weighed)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.weighed)

    @overload
    def explain(self, item: object) -> Explanation: ...

    @overload
    def explain(self, item: object, versus: object) -> HeadToHead: ...

    def explain(self, item: object, versus: object = None) -> Explanation | HeadToHead:
        """One item's reviews, their adjustments, and why its rank differs from the mean's.

        With a second item, why one of the two ranks above the other.
        """
        if versus is None:
            return self.explainer.explain(item)
        return head_to_head(self.explainer, item, versus)

    def audit(
        self,
        groups: ByItem | None = None,
        *,
        top: int | None = None,
        truth: ByItem | None = None,
    ) -> pd.DataFrame:
        """`sdrank.audit` of this result, by default with its own groups and its own top."""
        settings = self.ranking.settings
        return audit(
            self,
            self.ranking.ratings if groups is None else groups,
            top=settings.top if top is None else top,
            truth=truth,
            lower_is_better=settings.lower_is_better,
        )

    def disputed_items(self, most: int = 10) -> pd.DataFrame:
        """The items whose reviews `spread` most, once adjusted."""
        return disputes.disputed_items(self.weighed, most)

    def disputed_reviews(self, most: int = 10) -> pd.DataFrame:
        """The reviews with the widest `gap` from the same item's `others`, once adjusted."""
        return disputes.disputed_reviews(self.weighed, most)

    def influence(self, top: int | None = None, *, solves: int | None = None) -> pd.DataFrame:
        """Whether the top `changes` without each `judge`: what `enters`, and what `leaves`.

        The whole ranking is fitted and solved again for the `solves` judges who are nearest to
        tipping it, by default as many as take seconds. Their `method` is "solved". The rest are
        "estimated", by averaging the judge's items again with everything else kept as it is,
        which misses some changes. `changes` is NA where neither was possible.
        """
        top = self.ranking.settings.top if top is None else top
        if top is None:
            raise InputError(
                "Influence is measured on the items that will be chosen.",
                "Say how many, with ",
                Use(top=...),
                ".",
                code="needs-top",
            )
        return influence.leave_one_out(self.weighed, top, solves)

    def to_dict(self) -> dict[str, Any]:
        """What `sdrank solve --format json` prints."""
        rows = self.table.astype(object).where(self.table.notna(), None)
        return self.document() | {"items": rows.to_dict("records")}

    def document(self) -> dict[str, Any]:
        """The same with the table left as a DataFrame, for the writers."""
        settings = self.ranking.settings
        return {
            "format": 1,
            "model": self.model.name,
            "scale": settings.scale,
            "step": self.ranking.step,
            "lower_is_better": settings.lower_is_better,
            "solver": self.solver,
            "objective": self.objective,
            "optimal": self.optimal,
            "bound": self.bound if math.isfinite(self.bound) else None,
            "gap": self.gap if math.isfinite(self.bound) else None,
            "start": self.start,
            "pruning": self.pruning,
            "panels": self.panels,
            "warnings": self.warnings,
            **({"favouritism": asdict(self.favouritism)} if self.favouritism else {}),
            "items": self.table,
        }

    def __repr__(self) -> str:
        rows, rest = preview(self.table)
        return "\n".join([self.summary, terminal_table(rows), *rest, *self.warnings])

    def _repr_html_(self) -> str:
        rows, rest = preview(self.table)
        head, *notes = (f"<p>{escape(line)}</p>" for line in [self.summary, *rest, *self.warnings])
        return "".join([head, rows.to_html(index=False, na_rep=""), *notes])


@takes(Settings)
def solve(ratings: Source, **options: Any) -> Result:
    """Rank items by the proven optimum of a Separation-Deviation model.

    `ratings` is a score file, a competition file, a DataFrame, or what `read_ratings` returned.
    """
    return Result.of(rank_items(*prepare(ratings, **options)))
