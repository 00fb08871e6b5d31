"""`formulations`: every solver on the same instances, steps and penalties, from the same start."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdrank.data.errors import InputError, require_number, require_whole
from sdrank.data.options import several
from sdrank.data.ratings import Ratings
from sdrank.experiments.runner import Plan, Task, blaming, run
from sdrank.experiments.store import VERSION, described
from sdrank.experiments.timing import COLUMNS, SOLVED, Benchmark
from sdrank.model import ModelSource, load_model
from sdrank.ranking.ranking import make_instance
from sdrank.ranking.settings import Settings, prepare
from sdrank.solvers import SOLVERS
from sdrank.solvers.catalogue import find_solver

EVERY_SOLVER = tuple(name for name in SOLVERS if name != "auto")
# The whole-grid forms finish in a second or so on a grid with about this many steps.
COARSE_STEPS = 20
ALIKE = ["model", "step", "start"]
"""Only runs that agree in these columns are pooled."""


def formulations(
    instances: Any,
    *,
    models: ModelSource | Sequence[ModelSource] | None = None,
    steps: float | Sequence[float | None] | None = None,
    solvers: Any = None,
    starts: str | Sequence[str] | None = None,
    seeds: int = 1,
    time_limit: float = 30.0,
    folder: str | PathLike[str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """A row for each instance, model, step, seed, start and solver.

    Args:
        instances: One or several of what `solve` takes. A dictionary names them.
        models: By default `quadratic`, or a competition file's model.
        steps: By default that of `solve` if solvers are named. Otherwise the grid has 20 to 50
            steps, so that the whole-grid forms finish.
        solvers: Names in `SOLVERS`, `pyomo:NAME`, `Formulation`s, or functions from a `Problem` to
            its scores. A dictionary names them. The default is all of `SOLVERS`.
        starts: "relaxation", "cold" or both. Every solver is run from each.
        seeds: How many orders of the items to try. The optimum is the same in each.
        time_limit: Seconds for each solve.
        folder: Keeps each measurement, so that a second run makes only those that are missing.
        options: Those of `solve`.
    """
    require_whole("The number of seeds", seeds, least=1)
    named = _named_solvers(EVERY_SOLVER if solvers is None else solvers)
    files = _named_instances(instances, options | {"time_limit": time_limit})
    coarse = _coarse_step(ratings for ratings, _ in files.values()) if solvers is None else None
    plans, labels = [], []
    for name, (ratings, settings) in files.items():
        stated = options | (ratings.competition.options(Settings) if ratings.competition else {})
        usual = settings.model if "model" in stated else "quadratic"
        runs = list(product(_at_least_one("start", starts, settings.start), named))
        tasks = [_task(label, named[label], start) for start, label in runs]
        grids = _at_least_one("step", steps, settings.step or coarse)
        for source, step in product(_at_least_one("model", models, usual), grids):
            model = load_model(source)
            protect = settings.protect if model.protects else ()
            case = replace(settings, model=model, step=step, protect=protect)
            # A refusal of the last case must not come after the others have been measured.
            with blaming(name):
                problem = make_instance(ratings, case).problem
            identity = VERSION, described((ratings.to_frame(), ratings.comparisons, case))
            draw = lru_cache(1)(partial(Benchmark.of, ratings, case))
            plans.append(Plan(name, draw, dict.fromkeys(range(seeds), identity), tasks))
            about = {"file": name, "items": problem.count, "reviews": len(ratings)}
            labels.append((about | {"model": model.name, "step": problem.grid.step}, runs))
    # Solves that shared the machine would slow each other.
    finished, _ = run(plans, folder, workers=1, progress="Solving")
    table = pd.DataFrame(
        about | {"seed": seed, "start": start, "solver": label} | outcomes[seed].facts
        for (about, runs), done in zip(labels, finished, strict=True)
        for seed in range(seeds)
        for (start, label), outcomes in zip(runs, done, strict=True)
    )
    table = table.reindex(columns=[*table.columns[:8], *COLUMNS]).astype(COLUMNS)
    times = dict.fromkeys(["build", "hand_over", "solve", "certify", "seconds"], 4)
    return table.round(times | {"peak_mb": 1}).assign(time_limit=float(time_limit))


def summarise_formulations(table: pd.DataFrame, shift: float = 0.01) -> pd.DataFrame:
    """From the table of `formulations`, a row for each model, step, start and solver.

    `seconds` is the shifted geometric mean, exp(mean(log(t + shift))) − shift, in which a run that
    did not reach the optimum counts as the time limit. `relative` is its ratio to the least.
    """
    require_number("The shift", shift, least=0)
    solved = table["status"].isin(SOLVED)
    logs = np.log(table["seconds"].where(solved, table["time_limit"]).clip(1e-4) + shift)
    groups = table.assign(solved=solved, log=logs).groupby([*ALIKE, "solver"], sort=False)
    summary = groups.agg(
        runs=("solved", "size"),
        solved=("solved", "sum"),
        seconds=("log", "mean"),
        variables=("variables", "max"),
        rows=("rows", "max"),
        peak_mb=("peak_mb", "max"),
        gap=("gap", "max"),
    )
    seconds = (np.exp(summary["seconds"]) - shift).where(summary["solved"] > 0)
    summary.insert(3, "relative", (seconds / seconds.groupby(ALIKE).transform("min")).round(2))
    return summary.assign(seconds=seconds.round(4)).reset_index()


def _task(label: str, solver: Any, start: Any) -> Task:
    Settings(start=start)
    measure = partial(Benchmark.measure, solver=solver, start=start)
    return Task(label, described((solver, start)), measure, batch=(label, start))


def _at_least_one(what: str, given: Any, default: object = None) -> list[Any]:
    if listed := list(several(default) or [None] if given is None else several(given)):
        return listed
    raise InputError(f"Give at least one {what}.", code="bad-value")


def _by_name(names: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
    """Names that repeat are told apart by their position."""
    labels = (f"{name} {n}" if names.count(name) > 1 else name for n, name in enumerate(names, 1))
    return dict(zip(labels, values, strict=True))


def _named_solvers(solvers: Any) -> dict[str, Any]:
    listed = _at_least_one("solver", solvers.values() if isinstance(solvers, Mapping) else solvers)
    names = [find_solver(solver).name for solver in listed]
    return _by_name(list(solvers) if isinstance(solvers, Mapping) else names, listed)


def _named_instances(given: Any, options: Mapping[str, Any]) -> dict[str, tuple[Ratings, Settings]]:
    listed = _at_least_one("instance", given.values() if isinstance(given, Mapping) else given)
    read = [prepare(source, **options) for source in listed]
    names = [Path(ratings.source).name for ratings, _ in read]
    return _by_name(list(given) if isinstance(given, Mapping) else names, read)


def _coarse_step(tables: Iterable[Ratings]) -> float:
    """One step for all the instances, so that their times can be pooled."""
    longest = max(np.ptp(ratings.score) if len(ratings) else 0 for ratings in tables) or 1
    power = 10.0 ** math.floor(math.log10(longest / COARSE_STEPS))
    return max(n * power for n in (1, 2, 5) if n == 1 or n * power <= longest / COARSE_STEPS)
