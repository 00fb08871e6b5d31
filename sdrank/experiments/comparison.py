"""`compare`: a study of SD models, the mean and the budgeted rankers on masked files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from itertools import combinations, compress
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sdrank.budget import NuclearRanker
from sdrank.data.errors import InputError, require_known, require_whole, some
from sdrank.data.notices import Notice
from sdrank.data.options import option, takes
from sdrank.experiments.cases import Runs
from sdrank.experiments.datasets import Dataset, Masking
from sdrank.experiments.measures import FAIRNESS, MEASURES
from sdrank.experiments.methods import Method, as_method, needs_protect
from sdrank.experiments.paired import compact_table, mean_interval, paired_table
from sdrank.experiments.parallel import Running
from sdrank.experiments.results import StudyResult, run_studies
from sdrank.experiments.runner import blaming
from sdrank.experiments.study import Study
from sdrank.io.output import terminal_table
from sdrank.metrics import kendall_tau
from sdrank.simulation.draw import Simulation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_METHODS = (
    "mean", "quadratic", "calibrated", "random", "random+calibrated", "random+nuclear",
    "oplp", "bflp", "cutoff",
)  # fmt: skip
USUAL = ("quality", "ndcg", "tau")
# Past these sizes, in items × judges, a method takes minutes and so runs only if it is named.
QUICK_TO_COMPLETE = 200_000
QUICK_TO_ASK = 2_000_000


@dataclass(frozen=True, eq=False)
class CompareOptions(Running, Masking):
    """The options of `compare`."""

    budget: int = option(0, "How many hidden reviews a strategy may ask for.", metavar="B")
    top: str | int | None = option(
        None, "How many items will be chosen, or a share. The default is 20%.", metavar="K|P%"
    )
    _: KW_ONLY
    methods: Any = option(
        None,
        'Texts such as "mean", "huber", "quota", "oplp" or "random+calibrated", or a dictionary '
        "from names to texts, models, rankers and `Method`s.",
    )
    budgets: Any = option((), "Smaller budgets to measure too, for the curve.")
    trials: int = option(10, "How many masks. Every method meets the same ones.", metavar="N")
    baseline: str | None = option(
        None, "The method that gains are over. The default is the first.", metavar="NAME"
    )
    measure: str = option(
        "quality", f"What the gains and the curve are in: {', '.join(MEASURES)}.", metavar="NAME"
    )
    seed: int = option(0, "Seeds the masks and the strategies.", metavar="N")
    folder: str | PathLike[str] | None = option(
        None, "Keep each finished trial here, and reuse those that are there.", metavar="DIR"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        require_known("measure", self.measure, MEASURES)
        require_whole("The seed", self.seed, least=0)
        for each in (self.budget, *self.budgets):
            require_whole("The budget", each, least=0)
            if each > self.budget:
                text = f"budgets lists {each}, above the budget of {self.budget}."
                raise InputError(text, "Lower it.", code="bad-value")


@takes(CompareOptions)
def compare(files: Any, **options: Any) -> Comparison:
    """Hide part of each file, and see how well each method ranks from the rest.

    `files` is a path, an instance's name, a DataFrame, `Ratings`, what `simulate` returns or a
    `Dataset`, or a list of them. A dictionary names them.
    """
    asked = CompareOptions.of(None, **options)
    methods = _named(DEFAULT_METHODS if asked.methods is None else asked.methods)
    baseline = asked.baseline or next(iter(methods))
    require_known("baseline", baseline, methods)
    masking = {one.name: options[one.name] for one in fields(Masking) if one.name in options}
    studies, notices = [], []
    for name, file in _named_files(files).items():
        with blaming(name):
            dataset = replace(file, **masking) if isinstance(file, Dataset) else None
            dataset = dataset or Dataset(file, **masking)
            usual = methods.items() if asked.methods is None else ()
            slow = [key for key, method in usual if key != baseline and _slow(method, dataset)]
        models = {key: one.within for key, one in methods.items() if key not in slow}
        grid = {"budget": sorted({asked.budget, *asked.budgets})}
        # Seeds this far apart share no trial.
        study = Study({name: dataset}, models, grid, asked.trials, asked.seed << 32, top=asked.top)
        if asked.measure in FAIRNESS and not study.cases[0].settings.protect:
            raise needs_protect(asked.measure)
        studies.append(study)
        if slow:
            text = f"{name}: left out as slow at this size, unless named: {some(slow, 9)}."
            notices.append(Notice(text, code="slow-methods", place=name))
    result = run_studies(studies, asked.folder, workers=asked.workers, cluster=asked.cluster)
    return Comparison(result, asked.budget, baseline, asked.measure, [*result.notices, *notices])


def _named(methods: Any) -> dict[str, Method]:
    if not isinstance(methods, Mapping):
        listed = methods if isinstance(methods, list | tuple) else [methods]
        if not all(isinstance(name, str) for name in listed):
            text = 'Give methods of your own a name, as in {"mine": method}.'
            raise InputError(text, code="bad-value")
        methods = {name: name for name in listed}
    if not methods:
        raise InputError("Name at least one method, or none for the usual ones.", code="bad-value")
    return {name: as_method(method) for name, method in methods.items()}


def _named_files(files: Any) -> Mapping[str, Any]:
    """Those not given by path or name are named by their position."""
    if not isinstance(files, Mapping):
        several = isinstance(files, list | tuple) and not isinstance(files, Simulation)
        files = {
            str(one) if isinstance(one, str | PathLike) else f"table {number}": one
            for number, one in enumerate(files if several else [files], 1)
        }
    if not files:
        raise InputError("Give at least one score file or named instance.", code="bad-value")
    return files


def _slow(method: Method, dataset: Dataset) -> bool:
    ratings, _, settings = dataset.first
    completes = isinstance(method.resolved(settings, 0).ranker, NuclearRanker)
    most = QUICK_TO_COMPLETE if completes else QUICK_TO_ASK if method.asks else np.inf
    return len(ratings.items) * len(ratings.judges) > most


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Every trial's measurements, and their summaries."""

    result: StudyResult
    budget: int
    baseline: str
    measure: str
    notices: Sequence[Notice]

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(map(str, self.notices))

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row a file, trial, method and budget, with every measure that applies."""
        facts = self.result.tabulate(lambda _, run: run.outcome.facts)[["queries", "seconds"]]
        table = by_file(self.result.measures).join(facts)
        table = table.iloc[np.lexsort((table["trial"], table["file"].factorize()[0]))]
        first = ["file", "trial", "method", "budget", "queries", "seconds", *USUAL]
        return table.reindex(columns=[*dict.fromkeys([*first, *table])]).reset_index(drop=True)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a file and method, at the full budget, with its paired gain on the baseline."""
        by_method = self._final.groupby(["file", "method"], sort=False)
        table = by_method[self._shown].mean()
        if "held_out" in table:
            taus = self.agreement
            table["agreement"] = (taus.sum(axis=1) - 1) / (taus.count(axis=1) - 1)
        gains = paired_table(self._measured(self._final), ["file"], ["chosen"], self.baseline)
        table[["gain", "gain_low", "gain_high"]] = gains.filter(like="difference").to_numpy()
        # The first trial in a process also pays for imports.
        return table.join(by_method.agg({"queries": "mean", "seconds": "median"})).reset_index()

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """A row a file, measure and method: the `mean`, and its `difference` from the baseline."""
        taken = [name for name in MEASURES if name in self.trials]
        table = paired_table(self._final, ["file"], taken, self.baseline)
        return table.dropna(subset="mean", ignore_index=True)

    @cached_property
    def compact(self) -> pd.DataFrame:
        """`intervals` as text for a paper: "mean (difference ± margin)", a column a measure."""
        return compact_table(self.intervals[self.intervals["measure"].isin(self._shown)], "file")

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """The mean Kendall's tau between each two methods, indexed by file and method."""
        tables = {}
        for case, _, outcomes in at_full_budget(self.result).cases:
            final = {one.name: row for one, row in zip(case.variants, outcomes, strict=True)}
            taus = tables[case.variant.name] = pd.DataFrame(1.0, list(final), list(final))
            for one, other in combinations(final, 2):
                trials = zip(final[one], final[other], strict=True)
                tau = np.mean([kendall_tau(a.merit, b.merit) for a, b in trials])
                taus.loc[one, other] = taus.loc[other, one] = tau
        return pd.concat(tables, names=["file", "method"])

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """From each file's first trial, a row a method and item: `rank` and `true_rank`."""
        table = by_file(at_full_budget(self.result, trials=1).scores)
        return table[["file", "method", "item", "rank", "true_rank"]]

    def curve(self, measure: str | None = None) -> pd.DataFrame:
        """A row a file, method and budget: the `mean` of the `measure`, from `low` to `high`."""
        rows = self._measured(self.trials, measure)
        names = dict(zip(rows["file"], rows["measure"], strict=True))
        return mean_table(rows, "chosen").assign(measure=lambda table: table["file"].map(names))

    def plot_budget(self, measure: str | None = None) -> Figure:
        """Quality, or another measure, against budget. Pass `budgets` to `compare` for lines."""
        from sdrank.experiments.plots.budgets import plot_budget_curves

        return plot_budget_curves(self.curve(measure), self._tops)

    def plot_ranks(self) -> Figure:
        """Predicted against true rank; against the baseline's rank where there is no truth."""
        from sdrank.experiments.plots.budgets import plot_ranks

        return plot_ranks(self.ranks, self._tops, self.baseline)

    def __repr__(self) -> str:
        return "\n".join([terminal_table(self.table), *self.notes])

    @property
    def _tops(self) -> dict[str, Any]:
        return {case.variant.name: case.settings.top for case, _, _ in self.result.cases}

    @property
    def _final(self) -> pd.DataFrame:
        return self.trials[self.trials["budget"] == self.budget]

    @property
    def _shown(self) -> list[str]:
        fairness = [name for name in FAIRNESS if name != "top_share"]
        wanted = dict.fromkeys([*USUAL, self.measure, "held_out", *fairness])
        return [name for name in wanted if name in self.trials]

    def _measured(self, rows: pd.DataFrame, measure: str | None = None) -> pd.DataFrame:
        """With the `chosen` measure, which is `held_out` for a file that lacks what it needs."""
        require_known("measure", measure := measure or self.measure, MEASURES)
        own, other = (column for _, column in rows.reindex(columns=[measure, "held_out"]).items())
        known = own.groupby(rows["file"]).transform("count") > 0
        return rows.assign(
            chosen=own.where(known, other), measure=np.where(known, measure, "held_out")
        )


def at_full_budget(result: StudyResult, trials: int | None = None) -> StudyResult:
    """The part of a study over budgets that has each case's greatest, perhaps in fewer trials."""
    cases = []
    for case, targets, outcomes in result.cases:
        most = max(one.point["budget"] for one in case.variants)
        final = [one.point["budget"] == most for one in case.variants]
        part = replace(case, variants=list(compress(case.variants, final)))
        cases.append(Runs(part, targets[:trials], list(compress(outcomes, final))))
    return replace(result, cases=cases)


def by_file(table: pd.DataFrame) -> pd.DataFrame:
    """A table of a study over budgets, with the names of file and method in place of the labels."""
    named = table.assign(method=table["model"]).rename(columns={"case": "file"})
    return named.drop(columns=["generator", "model"])


def mean_table(trials: pd.DataFrame, measure: str) -> pd.DataFrame:
    """A row a file, method and budget, with the interval for the measure's mean over the trials."""
    interval = mean_interval(trials.groupby(["file", "method", "budget"], sort=False)[measure])
    return pd.DataFrame(interval._asdict()).reset_index().assign(measure=measure)
