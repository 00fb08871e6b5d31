"""The two searches: windows around the best point, or one window over the whole grid."""

import math

import numpy as np

from sdrank.data.arrays import Ints
from sdrank.data.limits import BREAKPOINTS
from sdrank.model.problem import Problem
from sdrank.solvers.descent import movable
from sdrank.solvers.engine import solve_window
from sdrank.solvers.formulation import Formulation
from sdrank.solvers.search import Search
from sdrank.solvers.window import Window, make_window

Ways = tuple[int, ...]
"""The directions in which a window lets items move: −1, +1 or both."""

NARROW_FROM = 1_000
"""The number of links from which it pays to rule items out before building a window."""

WIDEST = 24
"""The most strides each way in a window whose penalties bend only at their targets."""

TEXTBOOK_HEADROOM = 1e5
"""A side constraint can force scores far from the optimum, so only absurd slopes are cut down."""

PATIENCE = 4
"""How many gains in a row show that there is far to go."""


def refine(formulation: Formulation, search: Search, stride: int) -> None:
    """Solve windows at ever shorter strides, and at the shortest until nothing gains.

    Moving down until nothing gains and then up until nothing gains ends at the grid optimum
    (Kolmogorov and Shioura, 2009). A window that goes one way has half the breakpoints.
    """
    shortest, radius = search.problem.least_stride, _radius(search.problem)
    shrink = 2 ** max(1, int(math.log2(max(radius / 3, 1))))
    ways: list[Ways] = [(-1,), (1,)]
    if radius > 1:
        ways, stride = [(-1, 1)], max(shortest, stride // shrink)
    while True:
        if stride > shortest:
            for way in ways:
                _improve(formulation, search, stride, radius, way)
            stride = max(shortest, stride // shrink)
        elif all(_exhaust(formulation, search, radius, way) for way in ways):
            return
        else:
            stride *= 16


def _radius(problem: Problem) -> int:
    """Penalties that are mostly straight have few breakpoints even in a wide window."""
    groups = problem.singles.terms + problem.links.sums.terms
    if problem.cliques or not all(group.penalty.bends_only_at_zero for group in groups):
        return 1
    fits = BREAKPOINTS.most // (4 * len(problem.links) + 2 * problem.count)
    return max(1, min(WIDEST, fits))


def _exhaust(formulation: Formulation, search: Search, radius: int, ways: Ways) -> bool:
    """Whether the gains at the shortest stride soon ran out."""
    stride = search.problem.least_stride
    return not all(_improve(formulation, search, stride, radius, ways) for _ in range(PATIENCE))


def _improve(
    formulation: Formulation, search: Search, stride: int, radius: int, ways: Ways
) -> bool:
    """Solve one window, and say whether it gained. The first window holds every item."""
    problem, point = search.problem, search.point
    search.seconds_left()
    with search.effort.timing("build"):
        room = {-1: (point - problem.low) // stride, 1: (problem.high - point) // stride}
        first = not search.effort.rounds
        reach = {}
        for way in (-1, 1):
            free = np.full(problem.count, way in ways)
            if first:
                free |= room[-way] == 0
            elif way in ways and search.pruning and len(problem.pairwise.links) >= NARROW_FROM:
                free = movable(problem, point, way * stride)
            reach[way] = free * np.minimum(room[way], radius)
        if not (reach[-1] + reach[1]).any():
            return False
        window = make_window(search, point, stride, -reach[-1], reach[1])
    return bool(window.items) and search.offer(solve_window(formulation, window))


def whole_grid(search: Search, centre: Ints, stride: int = 1) -> Window:
    """One window over all of the grid: the textbook formulation."""
    low, high = covered(search.problem, centre)
    least, most = -((centre - low) // stride), (high - centre) // stride
    return make_window(search, centre, stride, least, most, TEXTBOOK_HEADROOM)


def covered(problem: Problem, centre: Ints) -> tuple[Ints, Ints]:
    """Each item's range. Without a scale: the scores given and the centre, and a tenth more."""
    grid = problem.grid
    if grid.bounded:
        return problem.low, problem.high
    margin = math.ceil(problem.spread / grid.step / 10)
    points = np.append(centre, grid.nearest(np.array(problem.span)))
    return problem.low.clip(points.min() - margin), problem.high.clip(max=points.max() + margin)


def solve_whole(formulation: Formulation, search: Search, stride: int = 1) -> None:
    """With a stride above 1, an approximation on the coarser grid of its multiples."""
    problem = search.problem
    with search.effort.timing("build"):
        centre = np.rint(search.point / stride).astype(np.int64) * stride
        centre = centre.clip(problem.low, problem.high)
        window = whole_grid(search, centre if problem.feasible(centre) else search.point, stride)
    point = solve_window(formulation, window) if window.items else window.centre
    search.point = point if problem.feasible(point) else window.centre
