"""The solvers by name. Pyomo, networkx and cvxpy are imported only when they are asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError, require_known
from sdrank.model.problem import Problem
from sdrank.solvers.descent import descend
from sdrank.solvers.refinement import Engine, refine, solve_whole
from sdrank.solvers.search import Search

UserSolver = Callable[[Problem], Floats]
"""A user's own solver: from a Problem to one score for each of its items."""

SOLVERS = (
    "auto",
    "cut",
    "highs",
    "flow",
    "highs-full",
    "flow-full",
    "highs-mip",
    "highs-chord",
    "highs-coarse",
    "relaxed",
)
COARSE_SEGMENTS = 20


@dataclass(frozen=True)
class Solver:
    """`run` takes a search and a first stride. It improves the search's point, or returns scores
    off the grid. Only an `exact` solver's point is certified."""

    name: str
    run: Callable[[Search, int], Floats | None]
    exact: bool = True


def find_solver(solver: str | UserSolver) -> Solver:
    """One of SOLVERS, `pyomo:NAME` for another solver that Pyomo can call, or a function."""
    if callable(solver):
        return Solver(getattr(solver, "__name__", "custom"), partial(_run_users, solver))
    if solver in ("auto", "cut"):
        return Solver("cut", descend)
    if solver == "relaxed":
        from sdrank.solvers.relaxed import solve_relaxed

        return Solver(solver, lambda search, _: solve_relaxed(search), exact=False)
    engine = _engine(solver)
    if solver == "highs-coarse":
        return Solver(solver, partial(_run_coarse, engine), exact=False)
    if solver in ("highs", "flow") or solver not in SOLVERS:
        return Solver(solver, partial(refine, engine))
    return Solver(solver, lambda search, _: solve_whole(engine, search))


def _engine(name: str) -> Engine:
    if name in ("flow", "flow-full"):
        from sdrank.solvers import flow

        return flow.solve_window
    if not str(name).startswith("pyomo:"):
        require_known("solver", name, (*SOLVERS, "pyomo:NAME"))
    from sdrank.solvers import highs, linear

    if name in SOLVERS:
        linearisation = linear.chords if name == "highs-chord" else linear.incremental
        return partial(highs.solve_window, linearisation=linearisation, integer=name == "highs-mip")
    return partial(highs.solve_window, backend=highs.pyomo_backend(name.removeprefix("pyomo:")))


def _run_coarse(engine: Engine, search: Search, _: int) -> None:
    problem = search.problem
    solve_whole(engine, search, max(1, round(problem.spread / problem.grid.step / COARSE_SEGMENTS)))


def _run_users(solver: UserSolver, search: Search, _: int) -> None:
    with search.effort.timing("solve"):
        scores = np.asarray(solver(search.problem), dtype=float)
    if scores.shape != search.point.shape or not np.isfinite(scores).all():
        raise InputError(f"A solver must return {len(search.point)} finite scores, one an item.")
    search.point = search.problem.grid.nearest(scores)
