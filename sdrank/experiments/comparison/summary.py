"""What `compare` returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sdrank.data.errors import require_known
from sdrank.experiments.paired import mean_interval, paired_table
from sdrank.io.output import terminal_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = ("quality", "ndcg", "tau")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Every trial's measurements, and their summaries."""

    trials: pd.DataFrame
    """A row a file, trial, method and budget."""
    agreements: pd.DataFrame
    """Kendall's tau between methods: a row a file, trial and method, a column a method."""
    ranks: pd.DataFrame
    """From each file's first trial, a row a method and item: `rank` and `true_rank`."""
    budget: int
    top: int
    baseline: str
    measure: str
    notes: tuple[str, ...]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a file and method, at the full budget, with its paired gain on the baseline."""
        final = self.trials[self.trials["budget"] == self.budget]
        files = {name: self._summary(rows) for name, rows in final.groupby("file", sort=False)}
        table = pd.concat(files, names=["file"]).reset_index()
        if "held_out" not in table:
            return table.drop(columns="agreement")
        return table

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """The mean Kendall's tau between each two methods, indexed by file and method."""
        return self.agreements.groupby(["file", "method"], sort=False).mean()

    def curve(self, measure: str | None = None) -> pd.DataFrame:
        """A row a file, method and budget: the `mean` of the `measure`, from `low` to `high`."""
        files = {}
        for name, rows in self.trials.groupby("file", sort=False):
            column = self._column(rows, measure)
            files[name] = budget_curve(rows, column).assign(measure=column)
        return pd.concat(files, names=["file"]).reset_index("file").reset_index(drop=True)

    def plot_budget(self, measure: str | None = None) -> Figure:
        """Quality, or another measure, against budget. Pass `budgets` to `compare` for lines."""
        from sdrank.experiments.plots.budgets import plot_budget_curves

        return plot_budget_curves(self.curve(measure), self.top)

    def plot_ranks(self) -> Figure:
        """Predicted against true rank; against the baseline's rank where there is no truth."""
        from sdrank.experiments.plots.budgets import plot_ranks

        return plot_ranks(self.ranks, self.top, self.baseline)

    def __repr__(self) -> str:
        return "\n".join([terminal_table(self.table), *self.notes])

    def _column(self, rows: pd.DataFrame, measure: str | None = None) -> str:
        require_known("measure", measure or self.measure, MEASURES)
        return "held_out" if rows["quality"].isna().all() else measure or self.measure

    def _summary(self, rows: pd.DataFrame) -> pd.DataFrame:
        by_method = rows.groupby("method", sort=False)
        table = by_method[[name for name in (*MEASURES, "held_out") if name in rows]].mean()
        taus = self.agreement.loc[rows["file"].iloc[0]][table.index]
        table["agreement"] = taus.mask(np.eye(len(taus), dtype=bool)).mean(axis=1)
        gains = paired_table(rows, self._column(rows), baseline=self.baseline)
        table[["gain", "gain_low", "gain_high"]] = gains
        table["queries"] = by_method["queries"].mean()
        # The first trial in a process also pays for imports.
        table["seconds"] = by_method["seconds"].median()
        return table


def budget_curve(trials: pd.DataFrame, measure: str) -> pd.DataFrame:
    """A row a method and budget, with the interval for the mean over trials."""
    groups = trials.groupby(["method", "budget"], sort=False)[measure]
    return pd.DataFrame(
        [(*key, *mean_interval(values)) for key, values in groups],
        columns=["method", "budget", "mean", "low", "high"],
    )
