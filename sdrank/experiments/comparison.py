"""`compare`: a study of SD models, the mean and the budgeted rankers on masked files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from itertools import combinations
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sdrank.budget import NuclearRanker
from sdrank.data.errors import InputError, require_known, require_whole, some
from sdrank.data.notices import Notice, Use
from sdrank.data.options import option, takes
from sdrank.experiments.datasets import Dataset, Masking
from sdrank.experiments.measures import FAIRNESS, MEASURES
from sdrank.experiments.methods import Method, as_method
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
            text = f"{asked.measure} is about a protected group."
            raise InputError(text, "Name one with ", Use(protect=...), ".", code="needs-protect")
        studies.append(study)
        notices += study.cases[0].notices
        if slow:
            text = f"{name}: left out as slow at this size, unless named: {some(slow, 9)}."
            notices.append(Notice(text, code="slow-methods", place=name))
    results = run_studies(studies, asked.folder, workers=asked.workers, cluster=asked.cluster)
    by_name = {result.study.cases[0].variant.name: result for result in results}
    return Comparison(by_name, asked.budget, baseline, asked.measure, notices)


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
    completes = isinstance(method.resolved(dataset.settings, 0).ranker, NuclearRanker)
    most = QUICK_TO_COMPLETE if completes else QUICK_TO_ASK if method.asks else np.inf
    return dataset.cells > most


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Every trial's measurements, and their summaries."""

    results: Mapping[str, StudyResult]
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
        tables = {
            name: _by_name(result.measures).join(result.cases[0].facts())
            for name, result in self.results.items()
        }
        table = _by_file(
            {n: rows.sort_values("trial", kind="stable") for n, rows in tables.items()}
        )
        first = [
            "file",
            "trial",
            "method",
            "budget",
            "queries",
            "seconds",
            "quality",
            "ndcg",
            "tau",
        ]
        return table.reindex(columns=list(dict.fromkeys([*first, *table])))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a file and method, at the full budget, with its paired gain on the baseline."""
        tables = {}
        for name, rows in self._final.groupby("file", sort=False):
            by_method = rows.groupby("method", sort=False)
            table = by_method[self._shown].mean()
            if "held_out" in rows:
                taus = self.agreement.loc[name][table.index]
                table["agreement"] = taus.mask(np.eye(len(taus), dtype=bool)).mean(axis=1)
            gains = paired_table(rows, ["file"], [self._column(rows)], self.baseline)
            table[["gain", "gain_low", "gain_high"]] = gains.filter(like="difference").to_numpy()
            table["queries"] = by_method["queries"].mean()
            # The first trial in a process also pays for imports.
            table["seconds"] = by_method["seconds"].median()
            tables[str(name)] = table.reset_index()
        return _by_file(tables)

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """A row a file, measure and method: the `mean`, and its `difference` from the baseline."""
        taken = [name for name in MEASURES if name in self._final]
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
        for file, result in self.results.items():
            pairs = zip(result.study.cases[0].variants, result.cases[0].outcomes, strict=True)
            final = {one.name: row for one, row in pairs if one.point["budget"] == self.budget}
            taus = pd.DataFrame(1.0, list(final), list(final))
            for one, other in combinations(final, 2):
                trials = zip(final[one], final[other], strict=True)
                tau = np.mean([kendall_tau(a.merit, b.merit) for a, b in trials])
                taus.loc[one, other] = taus.loc[other, one] = tau
            tables[file] = taus
        return pd.concat(tables, names=["file", "method"])

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """From each file's first trial, a row a method and item: `rank` and `true_rank`."""
        firsts = {n: replace(r, cases=[r.cases[0].first_trial()]) for n, r in self.results.items()}
        table = _by_file({name: _by_name(result.scores) for name, result in firsts.items()})
        final = table[table["budget"] == self.budget].reset_index(drop=True)
        return final[["file", "method", "item", "rank", "true_rank"]]

    def curve(self, measure: str | None = None) -> pd.DataFrame:
        """A row a file, method and budget: the `mean` of the `measure`, from `low` to `high`."""
        tables = {}
        for name, rows in self.trials.groupby("file", sort=False):
            column = self._column(rows, measure)
            interval = mean_interval(rows.groupby(["method", "budget"], sort=False)[column])
            tables[str(name)] = (
                pd.DataFrame(interval._asdict()).reset_index().assign(measure=column)
            )
        return _by_file(tables)

    def plot_budget(self, measure: str | None = None) -> Figure:
        """Quality, or another measure, against budget. Pass `budgets` to `compare` for lines."""
        from sdrank.experiments.plots.budgets import plot_budget_curves

        return plot_budget_curves(self.curve(measure), self.tops)

    def plot_ranks(self) -> Figure:
        """Predicted against true rank; against the baseline's rank where there is no truth."""
        from sdrank.experiments.plots.budgets import plot_ranks

        return plot_ranks(self.ranks, self.tops, self.baseline)

    @property
    def tops(self) -> dict[str, Any]:
        """How many items are chosen from each file."""
        return {name: result.study.cases[0].settings.top for name, result in self.results.items()}

    def __repr__(self) -> str:
        return "\n".join([terminal_table(self.table), *self.notes])

    @property
    def _final(self) -> pd.DataFrame:
        return self.trials[self.trials["budget"] == self.budget]

    @property
    def _shown(self) -> list[str]:
        fairness = [name for name in FAIRNESS if name != "top_share"]
        wanted = dict.fromkeys(["quality", "ndcg", "tau", self.measure, "held_out", *fairness])
        return [name for name in wanted if name in self.trials]

    def _column(self, rows: pd.DataFrame, measure: str | None = None) -> str:
        """The measure, or `held_out` for a file that lacks the truth which it needs."""
        require_known("measure", measure := measure or self.measure, MEASURES)
        if measure in rows and rows[measure].notna().any():
            return measure
        return "held_out" if rows["quality"].isna().all() else "quality"


def _by_name(table: pd.DataFrame) -> pd.DataFrame:
    """A study's table with each method's name in place of its label, which has the budget too."""
    return table.assign(method=table["model"]).drop(columns=["case", "generator", "model"])


def _by_file(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["file"]).reset_index("file").reset_index(drop=True)
