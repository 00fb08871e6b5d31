"""The stages that every solver goes through: start, run, certify."""

import math
from dataclasses import dataclass, replace

from sdrank.data.arrays import Floats, Names
from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.model.problem import Problem
from sdrank.model.rows import Rows
from sdrank.solvers.catalogue import Solver, UserSolver, find_solver
from sdrank.solvers.descent import settle
from sdrank.solvers.search import Effort, OutOfTime, Search
from sdrank.solvers.start import StartKind, begin, check_computable


@dataclass(frozen=True, eq=False)
class Solution:
    """A Problem's scores. `found` is what the solver itself gave, before the certificate."""

    solver: str
    scores: Floats
    objective: float
    optimal: bool
    timed_out: bool
    found: Floats
    effort: Effort
    bound: float
    """No scores that meet the constraints have a lower objective. It is −∞ if none was proven."""
    unbounded: Floats | None = None
    """The continuous optimum without bounds, where that came for nothing."""
    start: StartKind | None = None
    pruning: bool | None = None
    """The options that were in force, or None for a solver that has no use for one."""
    extras: Floats | None = None
    """Under side constraints, the columns of `Rows` that follow the scores."""
    duals: Floats | None = None
    """The side constraints' duals, where the search came by them."""

    @property
    def gap(self) -> float:
        """The distance from the objective to the bound, as a share of the objective."""
        return abs(self.objective - self.bound) / (abs(self.objective) or 1.0)


def solve_problem(
    problem: Problem,
    solver: str | UserSolver = "auto",
    time_limit: float | None = None,
    *,
    start: StartKind = "relaxation",
    pruning: bool = True,
    gap: float | None = None,
    rows: Rows | None = None,
    labels: Names | None = None,
) -> Solution:
    """The problem already holds the orders and bounds among the `rows`."""
    chosen = find_solver(solver)
    search = replace(Search.begin(problem, time_limit), pruning=pruning, labels=labels)
    if chosen.run is None:
        return _relaxed(search, rows)
    if rows is None or rows.only_differences:
        solution = _certified(chosen, search, start)
        return replace(
            solution,
            start=start,
            pruning=pruning if chosen.prunes else None,
        )
    if chosen.side is None and solver != "auto":
        raise InputError(
            f"The {chosen.name} solver takes orders and bounds, but no other constraints.",
            "Use ",
            Use(solver="auto"),
            " or ",
            Use(solver="highs"),
            ".",
            code="needs-mip",
        )
    return _with_side_constraints(chosen, search, rows, start, gap)


def _certified(chosen: Solver, search: Search, kind: StartKind) -> Solution:
    assert chosen.run is not None
    problem, grid, effort = search.problem, search.problem.grid, search.effort
    scores = found = unbounded = None
    timed_out = False
    try:
        start = begin(search, kind)
        unbounded = start.unbounded
        if kind != "cold":
            check_computable(problem, start.scores)
        chosen.run(search, start.stride)
        if kind == "cold":
            check_computable(problem, grid.scores(search.point))
        if chosen.exact:
            # The cut solver's last moves are the certificate's; the others' are their own.
            own = search if chosen.name == "cut" else replace(search, effort=Effort())
            found = None if own is search else grid.scores(problem.drifted(search.point))
            with effort.timing("solve" if own is search else "certify"):
                scores = grid.scores(settle(own))
    except OutOfTime:
        timed_out = True
    optimal = scores is not None
    scores = grid.scores(search.point) if scores is None else scores
    found = scores if found is None else found
    objective = problem.objective(scores)
    bound = objective if optimal else -math.inf
    return Solution(
        chosen.name, scores, objective, optimal, timed_out, found, effort, bound, unbounded
    )


def _relaxed(search: Search, rows: Rows | None) -> Solution:
    from sdrank.solvers.relaxed import solve_relaxed

    problem, timed_out = search.problem, False
    try:
        scores = solve_relaxed(search, rows)
    except OutOfTime:
        if rows is not None and not rows.only_differences:
            raise _nothing_in_time() from None
        scores, timed_out = problem.grid.scores(search.point), True
    objective = problem.objective(scores)
    return Solution(
        "relaxed", scores, objective, False, timed_out, scores, search.effort, -math.inf
    )


def _with_side_constraints(
    chosen: Solver, search: Search, rows: Rows, start: StartKind, gap: float | None
) -> Solution:
    from sdrank.solvers.side import Side, solve_side

    best, timed_out = solve_side(search, Side.of(search.problem, rows), chosen.side, start, gap)
    if best.values is None:
        raise _nothing_in_time()
    scores = search.problem.grid.scores(best.values[: rows.count])
    name = chosen.name if chosen.side else "cut+highs" if search.effort.engine else "cut"
    return Solution(
        name,
        scores,
        rows.sense * best.objective,
        best.proven,
        timed_out and not best.proven,
        scores,
        search.effort,
        rows.sense * (best.objective if best.proven else best.bound),
        start=start,
        extras=best.values[rows.count :],
        duals=best.duals,
    )


def _nothing_in_time() -> InputError:
    return InputError(
        "No scores that meet the constraints were found within the time limit.",
        "Give a longer ",
        Use(time_limit=...),
        ".",
        code="time-limit",
    )
