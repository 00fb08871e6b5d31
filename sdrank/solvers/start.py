"""Where a search begins."""

import math
from typing import Literal

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError
from sdrank.model.penalties import LARGEST_EXPONENT
from sdrank.model.problem import Problem
from sdrank.solvers.continuous import Start, continuous_start
from sdrank.solvers.search import Search

StartKind = Literal["relaxation", "cold"]


def begin(search: Search, kind: StartKind = "relaxation") -> Start:
    """Move the search to the continuous optimum, or if `cold`, leave it at the items' means."""
    problem = search.problem
    search.seconds_left()
    if kind == "cold":
        shortest = problem.least_stride
        strides = problem.spread / 8 / problem.grid.step / shortest
        return Start(problem.guess, shortest * 2 ** max(0, round(math.log2(strides))))
    with search.effort.timing("start"):
        start = continuous_start(problem, search.seconds_left)
        search.point = problem.nearest(start.scores)
    return start


def check_computable(problem: Problem, scores: Floats) -> None:
    """Refuse penalties so steep near the optimum that rounding would decide the scores."""
    if problem.quadratic:
        return
    step, links = problem.grid.step, problem.links
    rounding = 2.0**-53 * np.abs(links.sums.rises(links.gaps(scores), step)[0]).sum()
    holding = np.abs(problem.singles.rises(scores, step, -step)).sum()
    drowned = rounding > max(1e-4 * holding, 1e3 * problem.tolerance.sum())
    if drowned or not problem.singles.total(scores) < math.exp(LARGEST_EXPONENT - 50):
        raise InputError(
            "The penalties are too steep to compute on scores this far apart.",
            "Use an exponential rate nearer zero, or scale the scores down.",
            code="too-steep",
        )
