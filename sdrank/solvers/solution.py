"""The stages that every solver goes through: start, run, certify."""

import math
from dataclasses import dataclass

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError
from sdrank.model.penalties import LARGEST_EXPONENT
from sdrank.model.problem import Problem
from sdrank.solvers.catalogue import UserSolver, find_solver
from sdrank.solvers.continuous import continuous_start
from sdrank.solvers.descent import settle
from sdrank.solvers.search import Effort, OutOfTime, Search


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
    unbounded: Floats | None = None
    """The continuous optimum without bounds, where that came for nothing."""


def solve_problem(
    problem: Problem, solver: str | UserSolver = "auto", time_limit: float | None = None
) -> Solution:
    chosen, grid = find_solver(solver), problem.grid
    search = Search.begin(problem, time_limit)
    scores = found = unbounded = None
    optimal = timed_out = False
    try:
        with search.effort.timing("start"):
            start = continuous_start(problem, search.seconds_left)
            search.point, unbounded = problem.nearest(start.scores), start.unbounded
        _check_computable(problem, start.scores)
        scores = found = chosen.run(search, start.stride)
        if chosen.exact:
            # The cut solver's last moves are the certificate's; the others' are their own.
            own = search if chosen.name == "cut" else Search(problem, search.point, search.deadline)
            found = None if own is search else grid.scores(problem.drifted(search.point))
            with search.effort.timing("solve" if own is search else "certify"):
                scores, optimal = grid.scores(settle(own)), True
    except OutOfTime:
        timed_out = True
    if scores is None:
        scores = grid.scores(search.point)
    objective = problem.objective(scores)
    found = scores if found is None else found
    return Solution(
        chosen.name, scores, objective, optimal, timed_out, found, search.effort, unbounded
    )


def _check_computable(problem: Problem, scores: Floats) -> None:
    """Refuse penalties so steep near the optimum that rounding would decide the scores."""
    if problem.quadratic:
        return
    step, links = problem.grid.step, problem.links
    rounding = 2.0**-53 * np.abs(links.sums.rises(links.gaps(scores), step)[0]).sum()
    holding = np.abs(problem.singles.rises(scores, step, -step)).sum()
    drowned = rounding > max(1e-4 * holding, 1e3 * problem.tolerance.sum())
    if drowned or not problem.singles.total(scores) < math.exp(LARGEST_EXPONENT - 50):
        raise InputError(
            "The penalties are too steep to compute on scores this far apart. "
            "Use an exponential rate nearer zero, or scale the scores down."
        )
