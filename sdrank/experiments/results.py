"""Run a study, and give what it found as tidy tables. Each is worked out when first asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError, counted, require_known
from sdrank.data.notices import Notice
from sdrank.experiments import significance
from sdrank.experiments.cases import CaseScores, plan_case
from sdrank.experiments.folders import save_outputs
from sdrank.experiments.measures import FAIRNESS, MEASURES
from sdrank.experiments.paired import compact_table, mean_interval, paired_table
from sdrank.experiments.runner import run
from sdrank.experiments.study import Study
from sdrank.experiments.study_files import load_study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ERRORS = ("bias", "rmse", "mae")
# Each of Tukey's p-values is a double integral, and their number is the square of the methods'.
MOST_METHODS_FOR_SAVED_TUKEY = 8


def run_study(
    study: Study | str | PathLike[str],
    folder: str | PathLike[str] | None = None,
    *,
    workers: int | None = None,
    cluster: str | None = None,
) -> StudyResult:
    """Run a study, or the one in a TOML file, on this machine's cores or on a Dask `cluster`.

    With a `folder`, each trial is saved there as it finishes, and a later run does only what is
    missing. The results do not depend on where, or in how many sittings, the trials ran.
    """
    study = study if isinstance(study, Study) else load_study(study)
    return run_studies([study], folder, workers=workers, cluster=cluster)[0]


def run_studies(
    studies: Sequence[Study], folder: str | PathLike[str] | None, **running: Any
) -> list[StudyResult]:
    """Several studies in one run."""
    planned = {case: plan_case(case) for study in studies for case in study.cases}
    plans = [plan for plan, _ in planned.values()]
    done = dict(zip(planned, run(plans, folder, progress="Ranking", **running), strict=True))
    results = []
    for study in studies:
        cases = [CaseScores(case, planned[case][1], done[case].outcomes) for case in study.cases]
        solved = sum(done[case].solved for case in study.cases)
        total = sum(len(case.methods) * len(case.seeds) for case in study.cases)
        results.append(StudyResult(study, cases, solved, total - solved))
    return results


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult:
    """A `case` is a generator, and a `method` a model, at one point of the grid.

    An error is how much better a score is than the true score. Intervals are 95% t intervals over
    the trials.
    """

    study: Study
    cases: Sequence[CaseScores]
    solved: int
    """How many solves this run made."""
    reused: int
    """How many it found finished."""

    def __repr__(self) -> str:
        methods = {label for case in self.study.cases for label in case.labels}
        sizes = len(self.cases), len(methods), self.study.trials
        return f"<StudyResult: {', '.join(map(counted, sizes, ('case', 'method', 'trial')))}>"

    @property
    def notices(self) -> list[Notice]:
        """What the trials hide of each generator's reviews."""
        return list(dict.fromkeys(one for case in self.study.cases for one in case.notices))

    @cached_property
    def measures(self) -> pd.DataFrame:
        """A row a case, method and trial, and a column a measure."""
        return self.at_top(None)

    def at_top(self, top: int | None) -> pd.DataFrame:
        """`measures` of the same rankings at another top than the one that the methods aimed at."""
        names = self.study.measures or MEASURES
        return self._with_parameters(_stack(case.measured(names, top=top) for case in self.cases))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row a case and method, with each measure's mean over the trials."""
        means = self.measures.groupby(["case", "method"], sort=False)[self._measured].mean()
        return self._with_parameters(means.reset_index())

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """A row a case, measure and method: the `mean`, and its `difference` from the baseline."""
        table = paired_table(self.measures, ["case"], self._measured, self.study.baseline)
        return self._with_parameters(table.dropna(subset="mean"))

    @cached_property
    def compact(self) -> pd.DataFrame:
        """`intervals` as text for a paper: "mean (difference ± margin)", a column a measure."""
        return compact_table(self.intervals, "case")

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row a case, method, trial and item: `group`, `truth`, `score`, `rank`, `true_rank`."""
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
        """Each method's `difference` from the baseline, trial by trial, by group and error."""
        table = paired_table(self.trials, ["case", "group"], ERRORS, self.study.baseline)
        table = table[table["method"] != table["baseline"]].drop(columns=["mean", "low", "high"])
        return table.rename(columns=lambda c: c.removeprefix("difference_")).reset_index(drop=True)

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
        table = self._trade_off("gap", ["rmse", "spearman"])
        efficient = [_efficient(rows) for _, rows in table.groupby("case", sort=False)]
        return self._with_parameters(table.assign(efficient=np.concatenate(efficient)))

    def plot_frontier(self, accuracy: str = "rmse", fairness: str = "gap") -> Figure:
        """A measure of accuracy against one of fairness, with a panel for each case."""
        from sdrank.experiments.plots.frontier import plot_frontier

        against_truth = [name for name in MEASURES if name not in (*FAIRNESS, "held_out")]
        require_known("measure of accuracy", accuracy, against_truth)
        require_known("measure of fairness", fairness, FAIRNESS)
        if (accuracy, fairness) == ("rmse", "gap"):
            table = self.frontier
        else:
            table = self._with_parameters(self._trade_off(fairness, [accuracy]))
        points = {one.label: one.point for case in self.study.cases for one in case.variants}
        return plot_frontier(table, points, accuracy, fairness)

    def save(self, folder: str | PathLike[str]) -> list[Notice]:
        """Write the tables as CSV files, and the frontiers' plots. No other file is replaced."""
        names = ["summary", "intervals", "measures", "trials", "errors", "paired", "anova"]
        if max(len(case.methods) for case in self.study.cases) <= MOST_METHODS_FOR_SAVED_TUKEY:
            names.append("tukey")
        outputs = {f"{name}.csv": getattr(self, name) for name in names}
        if self._grouped:
            outputs |= {"frontier.csv": self.frontier, "frontier.png": self.plot_frontier()}
        if any(scores.case.settings.protect for scores in self._grouped):
            outputs["selection.png"] = self.plot_frontier("merit_share", "selection_ratio")
        return save_outputs(folder, "study", outputs)

    @property
    def _measured(self) -> list[str]:
        taken = self.measures.loc[:, :"generator"]
        return [name for name in self.study.measures or MEASURES if name in taken]

    @property
    def _grouped(self) -> list[CaseScores]:
        return [s for s in self.cases if len(s.case.groups) > 1 and s.targets[0].truth is not None]

    def _trade_off(self, fairness: str, accuracy: list[str]) -> pd.DataFrame:
        if not self._grouped:
            text = "A frontier needs a generator with a truth and two or more item groups."
            raise InputError(text, code="no-item-groups")
        tables = []
        for scores in self._grouped:
            shares = scores.case.groups
            protect = scores.case.settings.protect or [
                min(reversed(shares), key=shares.__getitem__)
            ]
            table = scores.measured([fairness, *accuracy], protect=protect)
            tables.append(table.assign(group=", ".join(protect)))
        return _averaged(_stack(tables), fairness, accuracy)

    def _tested(
        self, test: Callable[[Mapping[str, Floats]], pd.DataFrame], columns: list[str]
    ) -> pd.DataFrame:
        tables = [
            test(samples).assign(case=scores.case.variant.label, group=group)
            for scores in self.cases
            for group, inside in scores.members().items()
            if significance.testable(samples := scores.samples(inside & ~np.isnan(scores.truth)))
        ]
        return _stack(tables or [pd.DataFrame()]).reindex(columns=["case", "group", *columns])

    def _with_parameters(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add the generator, the model and a column a parameter, to group and plot by."""
        points = pd.DataFrame(
            {"case": case.variant.label, "method": model.label, "generator": case.variant.name}
            | {"model": model.name, **case.variant.point, **model.point}
            for case in self.study.cases
            for model in case.variants
        )
        return table.merge(points, "left", ["case", "method"], suffixes=("", "_parameter"))


def _stack(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True)


def _averaged(trials: pd.DataFrame, main: str, others: list[str]) -> pd.DataFrame:
    """Means over the trials, with an interval for the `main` measure."""
    groups = trials.groupby(["case", "method", "group"], sort=False)
    parts = zip([main, f"{main}_low", f"{main}_high"], mean_interval(groups[main]), strict=True)
    return pd.DataFrame(dict(parts)).join(groups[others].mean()).reset_index()


def _efficient(rows: pd.DataFrame) -> list[bool]:
    points = np.column_stack([rows["rmse"], rows["gap"].abs()])
    return [not ((points <= p).all(axis=1) & (points < p).any(axis=1)).any() for p in points]
