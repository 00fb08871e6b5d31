"""`solve`, and the result that it returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from sdrank.analysis.panel_readings import other_readings
from sdrank.analysis.uncertainty import intervals
from sdrank.errors import counted, some
from sdrank.model import Model, ModelSource
from sdrank.model.model import as_names
from sdrank.output import terminal_table
from sdrank.ranking import Ranking, rank_items
from sdrank.ratings import Ratings
from sdrank.reading import Source, check_scores, read_ratings
from sdrank.settings import Settings
from sdrank.solvers import UserSolver

ROWS_IN_REPR = 20


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A ranking as a table, best first, with what a reader should know about it."""

    ranking: Ranking
    table: pd.DataFrame
    warnings: list[str]

    @classmethod
    def of(cls, ranking: Ranking) -> Result:
        ratings = ranking.ratings
        warnings = [*ratings.notices, *_panel_notices(ratings), *ranking.warnings]
        extras = []
        if ranking.settings.top is not None:
            readings, notices = other_readings(ranking)
            extras = [intervals(ranking)] + ([] if readings is None else [readings])
            warnings += notices
        return cls(ranking, _table(ranking, extras), warnings)

    @property
    def objective(self) -> float:
        """The SD objective at the scores in the table."""
        return self.ranking.objective

    @property
    def optimal(self) -> bool:
        """Whether minimum cuts proved that no point of the grid is better."""
        return self.ranking.optimal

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
        return (
            f"Ranked {counted(self.ranking.problem.count, 'item')} with the {self.model.name} "
            f"model: objective {self.objective:.10g}, {proof} "
            f"(step {self.ranking.step:g}, {self.solver} solver)."
        )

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
            "panels": self.panels,
            "warnings": self.warnings,
            "items": self.table,
        }

    def __repr__(self) -> str:
        table = terminal_table(self.table.head(ROWS_IN_REPR))
        return "\n".join([self.summary, table, *self._footnotes()])

    def _repr_html_(self) -> str:
        table = self.table.head(ROWS_IN_REPR).to_html(index=False, na_rep="")
        head, *notes = (f"<p>{escape(line)}</p>" for line in [self.summary, *self._footnotes()])
        return "".join([head, table, *notes])

    def _footnotes(self) -> list[str]:
        hidden = len(self.table) - ROWS_IN_REPR
        return [f"... and {hidden:,} more in .table"] * (hidden > 0) + self.warnings


def solve(
    ratings: Source,
    model: ModelSource = "calibrated",
    *,
    scale: tuple[float, float] | None = None,
    step: float | None = None,
    solver: str | UserSolver = "auto",
    top: int | None = None,
    protect: str | Sequence[str] = (),
    lower_is_better: bool = False,
    panels: str = "auto",
    seed: int = 0,
    time_limit: float | None = None,
    allow_unanchored: bool = False,
) -> Result:
    """Rank items by the proven optimum of a Separation-Deviation model.

    Args:
        ratings: A score file, a DataFrame, or what `read_ratings` returned.
        model: A preset's name, a model file or a `Model`.
        scale: The least and greatest score. Without it no bound binds.
        step: Scores are its multiples. The default is 0.01, or finer on a narrow scale.
        solver: A name in `SOLVERS`, or a function from a `Problem` to its scores.
        top: How many items will be chosen. Adds 90% intervals and the chance `p_top`.
        protect: The item groups that `group-adjusted` protects.
        lower_is_better: Mirror everything, asymmetric penalties included.
        panels: How panels that share no judge compare: `auto`, `random` or `as-scored`.
        seed: Seeds the rank intervals. The scores do not depend on it.
        time_limit: Seconds after which the best scores so far are returned as not proven.
        allow_unanchored: Accept a panel that only the bound of the scale holds.
    """
    settings = Settings(
        model=model,
        scale=scale,
        step=step,
        solver=solver,
        top=top,
        protect=as_names("protect", protect or ()),
        lower_is_better=lower_is_better,
        panels=panels,
        seed=seed,
        time_limit=time_limit,
        allow_unanchored=allow_unanchored,
    )
    return solve_with(read_ratings(ratings), settings)


def solve_with(ratings: Ratings, settings: Settings) -> Result:
    check_scores(ratings, settings.scale)
    return Result.of(rank_items(ratings, settings))


def _table(ranking: Ranking, extras: list[pd.DataFrame]) -> pd.DataFrame:
    ratings = ranking.ratings
    order = np.argsort(ranking.ranks, kind="stable")
    if ratings.category is not None:
        order = order[np.argsort(ratings.category[order], kind="stable")]
    ranks = ranking.ranks[order]
    columns: dict[str, Any] = {
        "item": ratings.items[order],
        "score": ranking.scores[order],
        "rank": ranks.astype(np.int64) if ratings.rated.all() else pd.array(ranks, dtype="Int64"),
        "mean": ratings.means[order],
        "reviews": ratings.reviews[order],
    }
    for extra in extras:
        columns |= {str(name): column.array[order] for name, column in extra.items()}
    for name, labels in (("category", ratings.category), ("item_group", ratings.item_group)):
        if labels is not None:
            columns[name] = labels[order]
    if ratings.panel.max() > 0:
        panel = ratings.panel[order]
        columns["panel"] = pd.arrays.IntegerArray(panel + 1, panel < 0)
    return pd.DataFrame(columns, copy=False)


def _panel_notices(ratings: Ratings) -> list[str]:
    count = int(ratings.panel.max()) + 1
    if count < 2:
        return []
    shown = min(count, 4)
    named = [f"{n + 1}: {some(ratings.items[ratings.panel == n], 3)}" for n in range(shown)]
    return [
        f"The items fall into {count:,} panels that share no judge ({'; '.join(named)}"
        f"{'; ...' * (count > shown)}). No score compares two panels directly: a stronger panel "
        "and a more generous one look the same."
    ]
