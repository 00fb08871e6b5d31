"""Run a study, and give what it found as tidy tables. Each is worked out when first asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sdrank.data.errors import InputError, counted, require_known
from sdrank.data.notices import Notice
from sdrank.experiments import significance
from sdrank.experiments.cases import ALL, Case, Run, Runs
from sdrank.experiments.folders import save_outputs
from sdrank.experiments.measures import FAIRNESS, MEASURES
from sdrank.experiments.paired import compact_table, mean_interval, paired_table
from sdrank.experiments.runner import run
from sdrank.experiments.study import Study
from sdrank.experiments.study_files import load_study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Folder = str | PathLike[str]
# Each of Tukey's p-values is a double integral, and their number is the square of the methods'.
MOST_METHODS_FOR_SAVED_TUKEY = 8


def run_study(
    study: Study | str | PathLike[str],
    folder: Folder | None = None,
    *,
    workers: int | None = None,
    cluster: str | None = None,
) -> StudyResult:
    """Run a study, or the one in a TOML file, on this machine's cores or on a Dask `cluster`.

    With a `folder`, each trial is saved there as it finishes, and a later run does only what is
    missing. The results do not depend on where, or in how many sittings, the trials ran.
    """
    study = study if isinstance(study, Study) else load_study(study)
    return run_studies([study], folder, workers=workers, cluster=cluster)


def run_studies(studies: Sequence[Study], folder: Folder | None, **running: Any) -> StudyResult:
    """The cases of several studies as one result, with the first one's measures and baseline."""
    cases = [case for study in studies for case in study.cases]
    plans, targets = zip(*(case.plan() for case in cases), strict=True)
    outcomes, solved = run(plans, folder, progress="Ranking", **running)
    total = sum(len(case.methods) * len(case.seeds) for case in cases)
    return StudyResult(
        studies[0], list(map(Runs, cases, targets, outcomes)), solved, total - solved
    )


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult:
    """A `case` is a generator, and a `method` a model, at one point of the grid.

    An error is how much better a score is than the true score. Intervals are 95% t intervals over
    the trials. This run `solved` so many rankings, and `reused` those that it found finished.
    """

    study: Study
    cases: Sequence[Runs]
    solved: int
    reused: int

    def __repr__(self) -> str:
        sizes = len(self.cases), self._points["method"].nunique(), self.study.trials
        return f"<StudyResult: {', '.join(map(counted, sizes, ('case', 'method', 'trial')))}>"

    @property
    def notices(self) -> list[Notice]:
        """What the trials hide of each generator's reviews."""
        return list(dict.fromkeys(one for runs in self.cases for one in runs.case.notices))

    @cached_property
    def measures(self) -> pd.DataFrame:
        """A row a case, method and trial, and a column a measure."""
        return self.at_top(None)

    def at_top(self, top: int | None) -> pd.DataFrame:
        """`measures` of the same rankings at another top than the one that the methods aimed at."""
        names = self.study.measures or MEASURES
        return self._labelled(self.tabulate(lambda case, one: case.measured(names, top, (), one)))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row a case and method, with each measure's mean over the trials."""
        means = self.measures.groupby(["case", "method"], sort=False)[self._measured].mean()
        return self._labelled(means.reset_index())

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """A row a case, measure and method: the `mean`, and its `difference` from the baseline."""
        table = paired_table(self.measures, ["case"], self._measured, self.study.baseline)
        return self._labelled(table.dropna(subset="mean"))

    @cached_property
    def compact(self) -> pd.DataFrame:
        """`intervals` as text for a paper: "mean (difference ± margin)", a column a measure."""
        return compact_table(self.intervals, "case")

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row a case, method, trial and item: `group`, `truth`, `score`, `rank`, `true_rank`."""
        return self._labelled(_unnested(self.tabulate(Case.by_item)))

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row a case, method, trial and group: `size`, `bias` (mean error), `rmse`, `mae`."""
        return self._labelled(_unnested(self.tabulate(Case.by_group)))

    @cached_property
    def errors(self) -> pd.DataFrame:
        """A row a case, method and group: the trials' mean `bias`, `rmse` and `mae`."""
        return self._averaged(self.trials, "bias", ["rmse", "mae"])

    @cached_property
    def paired(self) -> pd.DataFrame:
        """Each method's `difference` from the baseline, trial by trial, by group and error."""
        by, errors = ["case", "group"], ["bias", "rmse", "mae"]
        table = paired_table(self.trials, by, errors, self.study.baseline)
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
        table.insert([*table].index("generator"), "efficient", np.concatenate(efficient))
        return table

    def plot_frontier(self, accuracy: str = "rmse", fairness: str = "gap") -> Figure:
        """A measure of accuracy against one of fairness, with a panel for each case."""
        from sdrank.experiments.plots.frontier import plot_frontier

        require_known("measure of accuracy", accuracy, MEASURES.keys() - {*FAIRNESS, "held_out"})
        require_known("measure of fairness", fairness, FAIRNESS)
        usual = (accuracy, fairness) == ("rmse", "gap")
        table = self.frontier if usual else self._trade_off(fairness, [accuracy])
        points = {one.label: one.point for runs in self.cases for one in runs.case.variants}
        return plot_frontier(table, points, accuracy, fairness)

    def save(self, folder: Folder) -> list[Notice]:
        """Write the tables as CSV files, and the frontiers' plots. No other file is replaced."""
        names = ["summary", "intervals", "measures", "trials", "errors", "paired", "anova"]
        if max(len(runs.outcomes) for runs in self.cases) <= MOST_METHODS_FOR_SAVED_TUKEY:
            names.append("tukey")
        outputs = {f"{name}.csv": getattr(self, name) for name in names}
        if self._grouped:
            outputs |= {"frontier.csv": self.frontier, "frontier.png": self.plot_frontier()}
        if any(runs.case.settings.protect for runs in self._grouped):
            outputs["selection.png"] = self.plot_frontier("merit_share", "selection_ratio")
        return save_outputs(folder, "study", outputs)

    def tabulate(self, columns: Callable[[Case, Run], dict[str, Any]]) -> pd.DataFrame:
        """A row a case, method and trial, with the columns that a function gives for each."""
        return pd.DataFrame(
            {"case": case.variant.label, "method": method.label, "trial": trial}
            | columns(case, one)
            for case, targets, outcomes in self.cases
            for method, row in zip(case.variants, outcomes, strict=True)
            for trial, one in enumerate(map(Run, row, targets))
        )

    @property
    def _measured(self) -> list[str]:
        taken = self.measures.loc[:, :"generator"]
        return [name for name in self.study.measures or MEASURES if name in taken]

    @property
    def _grouped(self) -> list[Runs]:
        return [r for r in self.cases if len(r.case.groups) > 1 and r.targets[0].held_out is None]

    def _trade_off(self, fairness: str, accuracy: list[str]) -> pd.DataFrame:
        def columns(case: Case, one: Run) -> dict[str, Any]:
            protect = case.settings.protect or [
                min(reversed(case.groups), key=case.groups.__getitem__)
            ]
            found = case.measured([fairness, *accuracy], None, protect, one)
            return found | {"group": ", ".join(protect)}

        if not self._grouped:
            text = "A frontier needs a generator with a truth and two or more item groups."
            raise InputError(text, code="no-item-groups")
        trials = replace(self, cases=self._grouped).tabulate(columns)
        return self._averaged(trials, fairness, accuracy)

    def _averaged(self, trials: pd.DataFrame, main: str, others: list[str]) -> pd.DataFrame:
        """Means over the trials, with an interval for the `main` measure."""
        groups = trials.groupby(["case", "method", "group"], sort=False)
        ends = zip([main, f"{main}_low", f"{main}_high"], mean_interval(groups[main]), strict=True)
        return self._labelled(pd.DataFrame(dict(ends)).join(groups[others].mean()).reset_index())

    def _tested(self, test: Callable[[pd.DataFrame], Any], columns: list[str]) -> pd.DataFrame:
        # Both tests divide by the variance within the samples.
        tables = [
            test(samples).assign(case=runs.case.variant.label, group=group)
            for runs in self.cases
            for group in (ALL, *runs.case.groups)
            if ((samples := runs.samples(group)).nunique() > 1).any()
        ]
        table = pd.concat(tables or [pd.DataFrame()], ignore_index=True)
        return table.reindex(columns=["case", "group", *columns])

    @cached_property
    def _points(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"case": case.variant.label, "method": model.label, "generator": case.variant.name}
            | {"model": model.name, **case.variant.point, **model.point}
            for case, _, _ in self.cases
            for model in case.variants
        )

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add the generator, the model and a column a parameter, to group and plot by."""
        return table.merge(self._points, "left", ["case", "method"], suffixes=("", "_parameter"))


def _unnested(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each entry of the arrays that follow the case, the method and the trial."""
    labels = table.iloc[table.index.repeat(table["group"].map(len)), :3].reset_index(drop=True)
    return labels.assign(**{name: np.concatenate(list(table[name])) for name in table.columns[3:]})


def _efficient(rows: pd.DataFrame) -> list[bool]:
    points = np.column_stack([rows["rmse"], rows["gap"].abs()])
    return [not ((points <= p).all(axis=1) & (points < p).any(axis=1)).any() for p in points]
