"""The loop that `highs` and `flow` share: solve a window around the best point, and repeat."""

import math
from collections.abc import Callable

import numpy as np

from sdrank.data.arrays import Ints
from sdrank.model.problem import Problem
from sdrank.solvers.continuous import continuous_start
from sdrank.solvers.moves import Move
from sdrank.solvers.search import Search
from sdrank.solvers.window import Window, make_window

Engine = Callable[[Window, Search], Ints]
"""Finds the best moves in a window."""

NARROW_FROM = 1_000
"""The number of links from which it pays to rule items out before building a window."""

TEXTBOOK_HEADROOM = 1e5
"""A side constraint can force scores far from the optimum, so only absurd slopes are cut down."""


def refine(engine: Engine, search: Search, stride: int) -> None:
    """A point that is best within one step of itself is the grid optimum."""
    streak = 0
    while stride >= search.problem.least_stride:
        search.seconds_left()
        with search.effort.timing("build"):
            least, most = (_room(search.problem, search.point, way * stride) for way in (-1, 1))
            window = make_window(search.problem.pairwise, search.point, stride, -least, most)
        if len(window.items) and search.offer(window.point(engine(window, search))):
            streak += 1
            if streak == 4:
                stride, streak = 4 * stride, 0
        else:
            stride, streak = stride // 2, 0


def _room(problem: Problem, point: Ints, stride: int) -> Ints:
    """1 for each item that may be part of the best move by this stride, else 0."""
    free = (problem.grid.low <= point + stride) & (point + stride <= problem.grid.high)
    if len(problem.pairwise.links) >= NARROW_FROM:
        free = Move(problem, point, stride, free).candidates(free)[0]
    return free.astype(np.int64)


def whole_grid(problem: Problem, centre: Ints, stride: int = 1) -> Window:
    """One window over all of the grid: the textbook formulation.

    Without stated bounds it covers the scores given and the centre, and a tenth more each way.
    """
    grid = problem.grid
    low, high = grid.low, grid.high
    if not grid.bounded:
        margin = math.ceil(problem.spread / grid.step / 10)
        covered = np.append(centre, grid.nearest(np.array(problem.span)))
        low, high = covered.min() - margin, covered.max() + margin
    least, most = -((centre - low) // stride), (high - centre) // stride
    return make_window(problem.pairwise, centre, stride, least, most, TEXTBOOK_HEADROOM)


def textbook_window(problem: Problem) -> Window:
    """The same around the rounded continuous optimum, where the objective is well scaled."""
    centre = problem.nearest(continuous_start(problem).scores)
    return whole_grid(problem, centre)


def solve_whole(engine: Engine, search: Search, stride: int = 1) -> None:
    """With a stride above 1, an approximation on the coarser grid of its multiples."""
    grid = search.problem.grid
    with search.effort.timing("build"):
        centre = (np.rint(search.point / stride).astype(np.int64) * stride).clip(
            grid.low, grid.high
        )
        window = whole_grid(search.problem, centre, stride)
    search.point = window.point(engine(window, search)) if len(window.items) else centre
