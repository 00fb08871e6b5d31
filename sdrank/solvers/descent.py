"""Steepest descent by minimum cuts: the `cut` solver, and every solver's certificate.

The objective is L♮-convex (Murota, Discrete Convex Analysis), so a point is optimal exactly when
no set of items gains by moving one step up together, or one step down. Moving up until nothing
gains and then down until nothing gains ends at such a point (Kolmogorov and Shioura, 2009).
"""

import numpy as np

from sdrank.data.arrays import Ints, Mask
from sdrank.model.problem import Problem
from sdrank.solvers.moves import Move
from sdrank.solvers.search import Search

PATIENCE = 3
"""How many moves in a row show that there is far to go."""


def push(
    search: Search, point: Ints, limit: Ints | int, stride: int, tilt: int
) -> tuple[Ints, bool]:
    """The best point, in whole strides, of the box between `point` and `limit`.

    Also says whether it is better than `point` by more than the tilt.
    """
    moved, moves, gained = None, 0, False
    while (free := (limit - point) // stride > 0).any():
        search.seconds_left()
        move = Move(search.problem, point, stride, free, tilt)
        # A set that avoids the last one was on offer with it, so it cannot gain now.
        moved = move.best(free, touching=moved)
        search.effort.count_round(*move.size)
        if not moved.any():
            break
        if tied := not search.problem.fades and move.is_tie(moved):
            # From an optimal point, an item that cannot join the largest tie can never move.
            limit = np.where(moved, limit, point)
        point, moves, gained = point + stride * moved, moves + 1, gained or not tied
        # Where few items could be ruled out, a small cut may spare another large one.
        if moves == 1 and move.size[0] > 0.9 * len(point) and not move.may_repeat(moved):
            break
        if tied and moves == 2:
            point, moved = push(search, point, limit, 3 * stride, tilt)[0], None
        elif not tied and moves % PATIENCE == 0:
            far = push(search, point, limit, 4 * stride, tilt)[0]
            point, moved = push(search, far, point, -stride, tilt)[0], None
    return point, gained


def movable(problem: Problem, point: Ints, stride: int) -> Mask:
    """The items that may be part of the best move by this stride, up or down."""
    free = (problem.low <= point + stride) & (point + stride <= problem.high)
    return Move(problem, point, stride, free).candidates(free)[0]


def descend(search: Search, stride: int) -> None:
    """Get close with one move up and one down at each of ever shorter strides."""
    problem = search.problem
    if stride == problem.least_stride:
        return
    with search.effort.timing("solve"):
        while stride >= problem.least_stride:
            for way, limit in ((1, problem.high), (-1, problem.low)):
                search.seconds_left()
                free = (limit - search.point) * way >= stride
                move = Move(problem, search.point, way * stride, free, -way)
                search.point = search.point + way * stride * move.best(free)
                search.effort.count_round(*move.size)
            stride //= 2


def settle(search: Search) -> Ints:
    """Prove a point optimal, after any moves that it still needs, and settle ties one way.

    The optimal points form a lattice, and the midpoint of its least and greatest point, rounded
    down, is optimal too. It depends on neither the solver nor the order of the items.
    """
    problem, stride = search.problem, search.problem.least_stride
    point = search.point // stride * stride
    if not problem.feasible(point):
        point = problem.nearest(problem.grid.scores(point))
    search.point = greatest = push(search, point, problem.high, stride, 1)[0]
    least, gained = push(search, greatest, problem.low, -stride, -1)
    if gained:
        search.point = least
        greatest = push(search, least, greatest, stride, 1)[0]
    return problem.drifted((least + greatest) // 2)
