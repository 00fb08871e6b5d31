"""What a study found, as tidy tables. Each is worked out when it is first asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError, counted, require_known
from sdrank.experiments.folders import make_folder, save_figure
from sdrank.experiments.paired import mean_interval, paired_table
from sdrank.experiments.sweep import significance
from sdrank.experiments.sweep.definition import Study
from sdrank.experiments.sweep.measures import CaseScores
from sdrank.io.output import write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = ("bias", "rmse", "mae")
# Each of Tukey's p-values is a double integral, and their number is the square of the methods'.
MOST_METHODS_FOR_SAVED_TUKEY = 8

Test = Callable[[Mapping[str, Floats]], pd.DataFrame]


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult:
    """A `case` is a generator, and a `method` a model, at one point of the grid.

    An error is a score less the true score. Intervals are 95% t intervals over the trials.
    """

    study: Study
    cases: tuple[CaseScores, ...]
    solved: int
    """How many solves this run made."""
    reused: int
    """How many it found finished in its folder."""

    def __repr__(self) -> str:
        sizes = len(self.cases), len(self.study.methods), self.study.trials
        return f"<StudyResult: {', '.join(map(counted, sizes, ('case', 'method', 'trial')))}>"

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row a case, method, trial and item: `group`, `truth`, `score`."""
        return self._with_parameters(_stack(case.by_item() for case in self.cases))

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row a case, method, trial and group: `size`, `bias` (mean error), `rmse`, `mae`."""
        return self._with_parameters(_stack(case.by_group() for case in self.cases))

    @cached_property
    def errors(self) -> pd.DataFrame:
        """A row a case, method and group: the trials' mean `bias`, `rmse` and `mae`."""
        return self._with_parameters(_averaged(self.trials, "bias", ["rmse", "mae"]))

    @cached_property
    def paired(self) -> pd.DataFrame:
        """Each method's `difference` from the baseline, trial by trial, by group and measure."""
        tables = []
        for (case, group), rows in self.trials.groupby(["case", "group"], sort=False):
            baseline = self.study.baseline or rows["method"].iloc[0]
            for measure in MEASURES:
                table = paired_table(rows, measure, baseline=baseline).drop(baseline)
                labels = {"case": case, "group": group, "measure": measure, "baseline": baseline}
                tables.append(_labelled(table.reset_index(), labels))
        return _stack(tables).rename(columns={"mean": "difference"})

    @cached_property
    def anova(self) -> pd.DataFrame:
        """A row a case and group: F `statistic` and `p`, over the methods and the truth."""
        return self._tested(significance.anova, ["statistic", "p"])

    @cached_property
    def tukey(self) -> pd.DataFrame:
        """A row a case, group and pair of methods (or "truth"): `difference` and `p`."""
        return self._tested(significance.tukey, ["first", "second", "difference", "p"])

    @cached_property
    def frontier(self) -> pd.DataFrame:
        """A row a case and method: `rmse` and `spearman` over all items, against the `gap`.

        The gap is the protected items' mean error less the others'; without `protect` it is that
        of the smallest group. A method is `efficient` if none beats it on both rmse and |gap|.
        """
        if not self._grouped:
            raise InputError("A frontier needs a generator with two or more item_groups.")
        trials = _stack(case.trade_off(self.study.protect) for case in self._grouped)
        table = _averaged(trials, "gap", ["rmse", "spearman"])
        efficient = [_efficient(rows) for _, rows in table.groupby("case", sort=False)]
        return self._with_parameters(table.assign(efficient=np.concatenate(efficient)))

    def plot_frontier(self, accuracy: str = "rmse") -> Figure:
        """The frontier, a panel a case. `accuracy` is "rmse" or "spearman"."""
        from sdrank.experiments.plots.frontier import plot_frontier

        require_known("measure of accuracy", accuracy, ("rmse", "spearman"))
        swept = {method.name: tuple(method.point) for method in self.study.methods}
        return plot_frontier(self.frontier, swept, accuracy)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the summary tables as CSV files, and the frontier's plot."""
        folder = make_folder(folder)
        wanted = dict.fromkeys(["trials", "errors", "paired", "anova"], True)
        wanted["tukey"] = len(self.study.methods) <= MOST_METHODS_FOR_SAVED_TUKEY
        wanted["frontier"] = bool(self._grouped)
        # What an earlier version of the study left must not pass for part of this one.
        for name, write in wanted.items():
            if write:
                write_table(getattr(self, name), folder / f"{name}.csv")
            else:
                (folder / f"{name}.csv").unlink(missing_ok=True)
        if self._grouped:
            save_figure(self.plot_frontier(), folder / "frontier.png")
        else:
            (folder / "frontier.png").unlink(missing_ok=True)

    @property
    def _grouped(self) -> list[CaseScores]:
        return [scores for scores in self.cases if len(scores.case.groups) > 1]

    def _tested(self, test: Test, columns: list[str]) -> pd.DataFrame:
        tables = [
            _labelled(test(samples), {"case": scores.case.label, "group": group})
            for scores in self.cases
            for group, inside in scores.members().items()
            if significance.testable(samples := scores.samples(inside))
        ]
        return _stack(tables) if tables else pd.DataFrame(columns=["case", "group", *columns])

    def _with_parameters(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add the generator, the model and a column a parameter, to group and plot by."""
        points = pd.DataFrame(
            {"case": case.label, "method": method.label, "generator": case.name}
            | {"model": method.name, **case.point, **method.point}
            for case in self.study.cases
            for method in self.study.methods_for(case)
        )
        return table.merge(points, on=["case", "method"], how="left")


def _stack(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True)


def _labelled(table: pd.DataFrame, labels: Mapping[str, object]) -> pd.DataFrame:
    return pd.DataFrame(labels, index=table.index).join(table)


def _averaged(trials: pd.DataFrame, main: str, others: list[str]) -> pd.DataFrame:
    """Means over the trials, with an interval for the `main` measure."""
    groups = trials.groupby(["case", "method", "group"], sort=False)
    means = groups[others].mean()
    intervals = [mean_interval(values) for _, values in groups[main]]
    columns = [main, f"{main}_low", f"{main}_high"]
    return pd.DataFrame(np.array(intervals), means.index, columns).join(means).reset_index()


def _efficient(rows: pd.DataFrame) -> list[bool]:
    points = np.column_stack([rows["rmse"], rows["gap"].abs()])
    return [not ((points <= p).all(axis=1) & (points < p).any(axis=1)).any() for p in points]
