"""The two searches: windows around the best point, or one window over the whole grid."""

import math
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from sdrank.data.arrays import Ints, Mask
from sdrank.data.limits import BREAKPOINTS
from sdrank.model.problem import Problem
from sdrank.solvers.descent import can_gain, movable
from sdrank.solvers.engine import solve_window
from sdrank.solvers.formulation import Formulation
from sdrank.solvers.search import Effort, Search
from sdrank.solvers.window import Window, make_window

Ways = tuple[int, ...]
"""The directions in which a window lets items move: −1, +1 or both."""

NARROW_FROM = 1_000
"""The number of links from which it pays to rule items out before building a window."""

WIDE, WIDEST = 6, 24
"""The fewest and the most strides each way in a window of penalties that bend only once."""

TEXTBOOK_HEADROOM = 1e5
"""A side constraint can force scores far from the optimum, so only absurd slopes are cut down."""

PATIENCE = 4
"""How many gains in a row show that there is far to go."""


def refine(formulation: Formulation, search: Search, stride: int) -> None:
    """Solve windows at ever shorter strides, and at the shortest until nothing gains."""
    windows, radius = _Windows(formulation, search), _radius(search.problem)
    if radius >= WIDE:
        _refine_wide(windows, stride, radius)
    else:
        _refine_narrow(windows, stride)


def _radius(problem: Problem) -> int:
    """Penalties that bend only at their targets have few breakpoints even in a wide window."""
    groups = problem.singles.terms + problem.links.sums.terms
    if problem.cliques or not all(group.penalty.bends_only_at_zero for group in groups):
        return 1
    return min(WIDEST, BREAKPOINTS.most // (4 * len(problem.links) + 2 * problem.count))


def _refine_narrow(windows: "_Windows", stride: int) -> None:
    """Each window goes one stride one way, which halves its breakpoints.

    Moving down until nothing gains and then up until nothing gains ends at the grid optimum
    (Kolmogorov and Shioura, 2009).
    """
    shortest = windows.search.problem.least_stride

    def soon_exhausted(way: int) -> bool:
        return not all(windows.improve(shortest, 1, (way,)).any() for _ in range(PATIENCE))

    for attempt in count(2):
        while stride > shortest:
            for way in (-1, 1):
                windows.improve(stride, 1, (way,))
            stride //= 2
        if soon_exhausted(-1) and soon_exhausted(1):
            return
        stride = shortest * 2 ** min(attempt, 20)


def _refine_wide(windows: "_Windows", stride: int, widest: int) -> None:
    """Each window goes many strides both ways, and items that reach its edge go on alone."""
    search = windows.search
    shortest, shrink = search.problem.least_stride, 2 ** int(math.log2(widest / 3))
    while True:
        stride, last = max(shortest, stride // shrink), stride
        radius = max(WIDE, 3 * last // stride)
        moves = windows.improve(stride, radius, (-1, 1))
        if stride == shortest and not moves.any():
            return
        far = np.abs(moves) == radius
        while far.any():
            moves = windows.improve(stride, widest, (-1, 1), far | (not search.pruning))
            far = np.abs(moves) == widest


@dataclass(frozen=True)
class _Windows:
    formulation: Formulation
    search: Search

    def improve(self, stride: int, radius: int, ways: Ways, only: Mask | None = None) -> Ints:
        """Solve one window, and give each item's move if that gained."""
        search, problem, point = self.search, self.search.problem, self.search.point
        search.seconds_left()
        with search.effort.timing("build"):
            room = {-1: (point - problem.low) // stride, 1: (problem.high - point) // stride}
            reach: dict[int, Ints] = {}
            for way in (-1, 1):
                free = np.full(problem.count, way in ways) if only is None else only
                if not search.effort.rounds:
                    # The first window holds every item, so one at a bound goes the other way.
                    free = free | (room[-way] == 0)
                elif only is None and way in ways:
                    free = self._unpruned(way * stride)
                reach[way] = np.where(free, np.minimum(room[way], radius), 0)
            if not (reach[-1] + reach[1]).any():
                return np.zeros_like(point)
            window = make_window(search, point, stride, -reach[-1], reach[1])
        if window.items:
            search.offer(solve_window(self.formulation, window))
        return (search.point - point) // stride

    def _unpruned(self, stride: int) -> Mask:
        """The items that may be in the best move. There are none if no move gains."""
        search, problem = self.search, self.search.problem
        if not search.pruning or len(problem.pairwise.links) < NARROW_FROM:
            return np.ones(problem.count, dtype=bool)
        if not can_gain(replace(search, effort=Effort()), stride):
            return np.zeros(problem.count, dtype=bool)
        return movable(problem, search.point, stride)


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
