"""Steepest descent by minimum cuts: the `cut` solver, and every solver's certificate.

The objective is L♮-convex (Murota, Discrete Convex Analysis), so a point is optimal exactly when
no set of items gains by moving one step up together, or one step down. Moving up until nothing
gains and then down until nothing gains ends at such a point (Kolmogorov and Shioura, 2009).
"""

from sdrank.arrays import Ints
from sdrank.solvers.moves import Move
from sdrank.solvers.search import Search

PATIENCE = 3
"""How many moves in a row show that there is far to go."""


def push(search: Search, point: Ints, limit: Ints | int, stride: int, tilt: int) -> Ints:
    """The best point, in whole strides, of the box between `point` and `limit`."""
    moved, moves = None, 0
    while (free := (limit - point) // stride > 0).any():
        search.seconds_left()
        move = Move(search.problem, point, stride, free, tilt)
        # A set that avoids the last one was on offer with it, so it cannot gain now.
        moved = move.best(touching=moved)
        search.effort.count_round(*move.size)
        if not moved.any():
            break
        point = point + stride * moved
        moves += 1
        if moves % PATIENCE == 0:
            far = push(search, point, limit, 4 * stride, tilt)
            point, moved = push(search, far, point, -stride, tilt), None
    return point


def descend(search: Search, stride: int) -> None:
    """Get close with ever shorter strides. `settle` takes the single steps."""
    grid = search.problem.grid
    while stride > 1:
        with search.effort.timing("solve"):
            search.point = push(search, search.point, grid.high, stride, -1)
            search.point = push(search, search.point, grid.low, -stride, 1)
        stride //= 2


def settle(search: Search) -> Ints:
    """Prove a point optimal, after any moves that it still needs, and settle ties one way.

    The optimal points form a lattice, and the midpoint of its least and greatest point, rounded
    down, is optimal too. It depends on neither the solver nor the order of the items.
    """
    problem = search.problem
    search.point = above = push(search, search.point, problem.grid.high, 1, 1)
    search.point = least = push(search, above, problem.grid.low, -1, -1)
    greatest = push(search, least, above, 1, 1)
    return problem.drifted((problem.drifted(least) + problem.drifted(greatest)) // 2)
