"""The solvers by name. Pyomo, networkx and cvxpy are imported only when they are asked for."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError, require_known
from sdrank.model.problem import Problem
from sdrank.solvers.descent import descend
from sdrank.solvers.formulation import Formulation
from sdrank.solvers.refinement import refine, solve_whole
from sdrank.solvers.search import Search

UserSolver = Callable[[Problem], Floats] | Formulation
"""A user's own solver: a formulation, or a function from a Problem to a score for each item."""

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
    """`run` takes a search and a first stride, and improves the search's point.

    The relaxation has no `run`, since it leaves the grid. Only an `exact` solver's point is
    certified. Side constraints are added to the model of `side`, where there is one.
    """

    name: str
    run: Callable[[Search, int], None] | None
    exact: bool = True
    side: Formulation | None = None
    prunes: bool = False


def find_solver(solver: str | UserSolver) -> Solver:
    """One of SOLVERS, `pyomo:NAME` for another solver that Pyomo can call, or a user's own."""
    if isinstance(solver, Formulation):
        return _formulated(solver, side=solver)
    if inspect.isclass(kind := cast(Any, solver)) and issubclass(kind, Formulation):
        return find_solver(kind())
    if callable(solver):
        name = getattr(solver, "__name__", "custom")
        return Solver(name, partial(_run_users, solver))
    if not str(solver).startswith("pyomo:"):
        require_known("solver", solver, (*SOLVERS, "pyomo:NAME"))
    if solver in ("auto", "cut"):
        return Solver("cut", descend)
    if solver == "relaxed":
        import sdrank.solvers.relaxed  # noqa: F401  (so that no time limit pays for the import)

        return Solver(solver, None, exact=False)
    if solver in ("flow", "flow-full"):
        from sdrank.solvers.flow import Network

        return _formulated(Network(solver, search="windows" if solver == "flow" else "whole-grid"))
    return _in_pyomo(solver)


def _in_pyomo(name: str) -> Solver:
    from sdrank.solvers.linear import Dual, Epigraph, Incremental

    if name == "highs":
        return _formulated(Dual(name), side=Incremental(name))
    if name == "highs-coarse":
        return Solver(name, partial(_run_coarse, Incremental(name)), exact=False)
    if name in SOLVERS:
        kind = Epigraph if name == "highs-chord" else Incremental
        return find_solver(kind(name, search="whole-grid", integer=name == "highs-mip"))
    return find_solver(Incremental(name, backend=name.removeprefix("pyomo:")))


def _formulated(formulation: Formulation, side: Formulation | None = None) -> Solver:
    name = formulation.name or type(formulation).__name__
    if side is not None:
        from sdrank.solvers.backends import find_backend

        if formulation.backend != "highs":
            find_backend(formulation.backend)
    if formulation.search == "windows":
        return Solver(name, partial(refine, formulation), side=side, prunes=True)
    return Solver(name, lambda search, _: solve_whole(formulation, search), side=side)


def _run_coarse(formulation: Formulation, search: Search, _: int) -> None:
    steps = search.problem.spread / search.problem.grid.step
    solve_whole(formulation, search, max(1, round(steps / COARSE_SEGMENTS)))


def _run_users(solver: Callable[[Problem], Floats], search: Search, _: int) -> None:
    problem = search.problem
    with search.effort.timing("solve"):
        scores = np.asarray(
            solver(replace(problem, guess=problem.grid.scores(search.point))), dtype=float
        )
    if scores.shape != search.point.shape or not np.isfinite(scores).all():
        raise InputError(
            f"A solver must return {len(search.point)} finite scores, one an item.",
            code="solver-failed",
        )
    point = problem.grid.nearest(scores)
    search.point = point if problem.feasible(point) else problem.nearest(scores)
