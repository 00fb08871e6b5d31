"""Every solver on the same instances, steps and penalties."""

from __future__ import annotations

import gc
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas as pd
from rich.console import Console
from rich.progress import track

from sdrank.data.errors import InputError, LimitError
from sdrank.data.ratings import Ratings
from sdrank.experiments.isolation import isolated, peak_megabytes
from sdrank.io.reading import Source, check_scores, read_ratings
from sdrank.model import ModelSource, load_model
from sdrank.model.problem import Problem
from sdrank.ranking.ranking import make_instance
from sdrank.ranking.settings import Settings
from sdrank.solvers import SOLVERS, Solution, UserSolver, solve_problem
from sdrank.solvers.catalogue import find_solver

EVERY_SOLVER = tuple(name for name in SOLVERS if name != "auto")
REPEAT_UNDER = 0.2
"""A solve of fewer seconds than this is repeated, and the fastest of three runs counts."""


@dataclass(frozen=True)
class Measurement:
    """One solver on one problem. Times are in seconds, and NaN is 'not known'."""

    status: str
    variables: float = math.nan
    rows: float = math.nan
    rounds: float = math.nan
    build: float = math.nan
    hand_over: float = math.nan
    solve: float = math.nan
    certify: float = math.nan
    seconds: float = math.nan
    peak_mb: float = math.nan
    objective: float = math.nan
    gap: float = math.nan
    rounding_loss: float = math.nan
    note: str = ""


def formulations(
    instances: Source | Sequence[Source] | Mapping[str, Source],
    *,
    models: ModelSource | Sequence[ModelSource] = ("quadratic",),
    steps: float | Sequence[float | None] = (None,),
    solvers: str | UserSolver | Sequence[str | UserSolver] = EVERY_SOLVER,
    time_limit: float = 30.0,
    **options: Any,
) -> pd.DataFrame:
    """A row for each instance, model, step and solver. Other options are those of `solve`.

    A solver is a name in `SOLVERS`, `pyomo:NAME`, or a function from a `Problem` to its scores.
    The objective is that of the solver's own answer, before any certificate.
    """
    settings = Settings(time_limit=time_limit, **options)
    solvers = _several("solver", solvers)
    names = [find_solver(solver).name for solver in solvers]
    grid = product(_named(instances), _several("model", models), _several("step", steps))
    cases = [
        (name, ratings, _for_model(settings, model, step)) for (name, ratings), model, step in grid
    ]
    # A refusal of the last case must not come after the others have been measured.
    for _, ratings, case in cases:
        check_scores(ratings, settings.scale)
        make_instance(ratings, case)
    rows, console = [], Console(stderr=True)
    for name, ratings, case in track(
        cases, "Solving", console=console, transient=True, disable=not console.is_terminal
    ):
        instance = make_instance(ratings, case)
        problem = instance.problem
        optimum = solve_problem(replace(problem)).objective
        labels = {"file": name, "items": problem.count, "reviews": len(ratings)}
        labels |= {"model": instance.model.name, "step": problem.grid.step}
        for solver, label in zip(solvers, names, strict=True):
            run = partial(_measure, problem, solver, time_limit, optimum)
            outcome = _as_row(isolated(run, 1.2 * time_limit + 5), time_limit)
            rows.append(labels | {"solver": label} | vars(outcome))
    table = pd.DataFrame(rows).astype(dict.fromkeys(["variables", "rows", "rounds"], "Int64"))
    times = dict.fromkeys(["build", "hand_over", "solve", "certify", "seconds"], 4)
    return table.round(times | {"peak_mb": 1})


def _several(what: str, given: Any) -> list[Any]:
    one = isinstance(given, str | pd.DataFrame) or not isinstance(given, Iterable)
    if listed := [given] if one else list(given):
        return listed
    raise InputError(f"Give at least one {what}.")


def _named(instances: Any) -> list[tuple[str, Ratings]]:
    if isinstance(instances, Mapping):
        return [(name, read_ratings(source)) for name, source in instances.items()]
    read = [read_ratings(source) for source in _several("instance", instances)]
    names = [Path(ratings.source).name for ratings in read]
    if len(set(names)) < len(names):
        names = [f"{name} {number}" for number, name in enumerate(names, 1)]
    return list(zip(names, read, strict=True))


def _for_model(settings: Settings, source: ModelSource, step: float | None) -> Settings:
    model = load_model(source)
    protect = settings.protect if model.protects else ()
    return replace(settings, model=model, step=step, protect=protect)


def _measure(
    problem: Problem, solver: str | UserSolver, time_limit: float, optimum: float
) -> Measurement:
    # The parent's objects are not this solver's garbage, and visiting them would copy their pages.
    gc.freeze()
    before = peak_megabytes()
    runs = [_timed(problem, solver, time_limit)]
    memory = peak_megabytes() - before
    if runs[0][0] < REPEAT_UNDER:
        runs += [_timed(problem, solver, time_limit) for _ in range(2)]
    seconds, solution = min(runs, key=lambda run: run[0])
    effort, objective = solution.effort, problem.objective(solution.found)
    gap = round((objective - optimum) / (abs(optimum) or 1), 13) + 0.0
    rounding_loss = math.nan
    if solver == "relaxed":
        status, rounding_loss = (
            "lower bound",
            problem.at(problem.grid.nearest(solution.found)) - optimum,
        )
    else:
        status = "optimal" if gap <= 1e-9 else "approximate"
    return Measurement(
        "time limit" if solution.timed_out else status,
        effort.variables,
        effort.rows,
        effort.rounds,
        effort.start + effort.build,
        effort.hand_over,
        effort.solve,
        effort.certify,
        seconds - effort.certify,
        memory,
        objective,
        gap,
        rounding_loss,
    )


def _timed(problem: Problem, solver: str | UserSolver, limit: float) -> tuple[float, Solution]:
    began = perf_counter()
    # A copy has none of an earlier run's cached matrices.
    cliques = problem.cliques and replace(problem.cliques)
    solution = solve_problem(replace(problem, cliques=cliques), solver, limit)
    return perf_counter() - began, solution


def _as_row(outcome: Measurement | Exception, time_limit: float) -> Measurement:
    if isinstance(outcome, Measurement):
        return outcome
    if isinstance(outcome, TimeoutError):
        return Measurement("time limit", note=f"Ended after overrunning {time_limit:g} s.")
    status = "too large" if isinstance(outcome, LimitError | MemoryError) else "failed"
    return Measurement(status, note=str(outcome).split(". ")[0] or type(outcome).__name__)
