"""Steepest descent by minimum cuts: the `cut` solver, and every solver's certificate.

The objective is L♮-convex (Murota, Discrete Convex Analysis), so a point is optimal exactly when
no set of items gains by moving one step up together, or one step down. Moving up until nothing
gains and then down until nothing gains ends at such a point (Kolmogorov and Shioura, 2009).
"""

from dataclasses import replace

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.threads import one_thread
from sdrank.model.problem import Problem
from sdrank.solvers.cuts.cutter import Cutter
from sdrank.solvers.cuts.moves import Move, Separation
from sdrank.solvers.search import Search

PATIENCE = 3
"""How many moves in a row show that there is far to go."""


@one_thread()
def descend(search: Search, stride: int) -> None:
    """Get close by moves up and then down, at each of ever shorter strides."""
    problem, cutter = search.problem, Cutter(search)
    least, scores = problem.least_stride, problem.grid.scores
    if coarse := problem.coarsened:
        rough = replace(search, problem=coarse, point=coarse.nearest(scores(search.point)))
        descend(rough, max(1, stride // coarse.least_stride) * coarse.least_stride)
        with search.effort.timing("solve"):
            search.point = problem.nearest(scores(settle(rough)))
        eased = problem.constraints.least - coarse.constraints.least
        stride = least * max(1, int(eased.max()) // least // 2)
    if stride == least:
        return
    with search.effort.timing("solve"):
        while stride >= least:
            for by, limit in ((stride, problem.high), (-stride, problem.low)):
                # Ties are left alone here, since following them is slow and gains nothing.
                moved, penalty = None, abs(_bonus(problem, by, 1))
                while moved is None or moved.any():
                    search.seconds_left()
                    point = search.point
                    free, own = (limit - point) // by > 0, _own_rise(problem, point, by) + penalty
                    moved = cutter.best(cutter.move(point, by, own, free), free, touching=moved)
                    search.point = point + by * moved
            stride = least * max(stride // least // 4, stride > least)


@one_thread()
def settle(search: Search) -> Ints:
    """Prove a point optimal, after any moves that it still needs, and settle ties one way.

    The optimal points form a lattice, and the midpoint of its least and greatest point, rounded
    down, is optimal too. It depends on neither the solver nor the order of the items.
    """
    problem, stride, cutter = search.problem, search.problem.least_stride, Cutter(search)
    point = search.point // stride * stride
    if not problem.feasible(point):
        point = problem.nearest(problem.grid.scores(point))
    search.point = greatest = _push(cutter, point, problem.high, stride, 1)[0]
    least, gained = _push(cutter, greatest, problem.low, -stride, -1)
    if gained:
        search.point = least
        greatest = _push(cutter, least, greatest, stride, 1)[0]
    return problem.drifted((least + greatest) // 2)


def movable(problem: Problem, point: Ints, stride: int) -> Mask:
    """The items that may be part of the best move by this stride, up or down."""
    free = (problem.low <= point + stride) & (point + stride <= problem.high)
    own = _own_rise(problem, point, stride) - _bonus(problem, stride, 0)
    separation = Separation.at(problem, problem.links, point, stride, lambda: None)
    part, candidates = Move.of(problem, point, stride, own, separation).pruned(
        free, None, lambda: None
    )
    return np.bincount(part.items[candidates], minlength=problem.count) > 0


def can_gain(search: Search, stride: int) -> bool:
    """Whether any set of items gains more than a tie by this stride: half of the certificate."""
    problem, point, cutter = search.problem, search.point, Cutter(search)
    free = (problem.low <= point + stride) & (point + stride <= problem.high)
    own = _own_rise(problem, point, stride) + abs(stride) * problem.tolerance
    return bool(free.any() and cutter.best(cutter.move(point, stride, own, free), free).any())


def _push(cutter: Cutter, point: Ints, limit: Ints, stride: int, tilt: int) -> tuple[Ints, bool]:
    """The best point, in whole strides, of the box between `point` and `limit`.

    A tilt of +1 or −1 settles ties toward higher or lower scores. Also says whether the point is
    better than `point` by more than the tilt.
    """
    problem, moved, moves, gained = cutter.problem, None, 0, False
    bonus = _bonus(problem, stride, tilt)
    while (free := (limit - point) // stride > 0).any():
        cutter.search.seconds_left()
        own = _own_rise(problem, point, stride)
        move = cutter.move(point, stride, own - bonus, free)
        # A set that avoids the last one was on offer with it, so it cannot gain now.
        moved = cutter.best(move, free, touching=moved)
        if not moved.any():
            break
        if tied := not problem.fades and move.cost(moved) > -1.01 * (moved @ bonus):
            # From an optimal point, an item that cannot join the largest tie can never move.
            limit = np.where(moved, limit, point)
        point, moves, gained = point + stride * moved, moves + 1, gained or not tied
        if moves == 1 and cutter.network is None and cutter.size[0] > 0.9 * len(point):
            # By convexity a second move can gain only if a part of the first gains even when its
            # own terms cost what they will then. That small cut may spare another large one.
            extra = _own_rise(problem, point, stride) - own
            if (extra > np.abs(bonus))[moved].all() and not cutter.best(
                move.dearer(extra), moved
            ).any():
                break
        if tied and moves == 2:
            point, moved = _push(cutter, point, limit, 3 * stride, tilt)[0], None
        elif not tied and moves % PATIENCE == 0:
            far = _push(cutter, point, limit, 4 * stride, tilt)[0]
            point, moved = _push(cutter, far, point, -stride, tilt)[0], None
    return point, gained


def _own_rise(problem: Problem, point: Ints, stride: int) -> Floats:
    return problem.singles.rises(problem.grid.scores(point), stride * problem.grid.step)[0]


def _bonus(problem: Problem, stride: int, tilt: int) -> Floats:
    """A drifting component is tilted toward its bound, or ties would undo the drift."""
    return stride * np.where(problem.drift, problem.drift, tilt) * problem.tolerance
