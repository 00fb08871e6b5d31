"""The optimum without the grid, by Newton's method: where the exact solvers start."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, eye_array
from scipy.sparse.linalg import LinearOperator, cg, splu

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.model.problem import Grid, Orders, Problem, TermSums
from sdrank.solvers.coupling import Coupling

DENSE_UP_TO = 200
NEWTON_STEPS = 60
STIFFNESS = 1e6
"""A broken order acts as a spring, this many times as stiff as what holds its items."""


@dataclass(frozen=True, eq=False)
class Start:
    """Scores near the optimum, and about how many grid steps they may be off."""

    scores: Floats
    stride: int = 1
    unbounded: Floats | None = None
    """The continuous optimum without the bounds, where it came for nothing."""


def continuous_start(problem: Problem, check_time: Callable[[], object] = lambda: None) -> Start:
    grid = problem.grid
    # A bound that the orders imply would be held twice, and the active set would cycle.
    low, high = (bound * grid.step for bound in problem.region.stated)
    scores = problem.projected(problem.guess)
    if problem.quadratic:
        model = _LocalModel(problem, scores, problem.spread)
        free, held = model.steps(low - scores, high - scores, accuracy=1e-6)
        unbounded = None if problem.restricted else scores + free
        return Start(model.rounded(scores, scores + held, grid), unbounded=unbounded)

    # Slopes are measured over a width that shrinks with the steps, which rounds off the kinks.
    width, shortest = problem.spread / 8, problem.least_stride
    if problem.drift.any():
        scores = grid.scores(problem.nearest(scores))
    value = problem.objective(scores)
    distance = np.inf
    for done in range(1, NEWTON_STEPS):
        check_time()
        model = _LocalModel(problem, scores, width)
        step = model.steps(low - scores, high - scores, accuracy=2e-2)[1]
        moved, lower = _line_search(problem, scores, value, step)
        distance, before = float(np.abs(moved - scores).max()), distance
        # On kinks Newton's method crawls, and cuts at a few strides do the rest sooner.
        crawls = done >= 5 and distance > before / 2 and value - lower < 1e-2 * abs(lower)
        scores, value = moved, lower
        if crawls or max(2 * distance, width) <= shortest * grid.step:
            break
        width = max(shortest * grid.step / 2, min(width / 1.5, max(distance, width / 8)))
    doublings = max(0, round(math.log2(width / grid.step / shortest)))
    return Start(scores, shortest * 2**doublings)


def _line_search(
    problem: Problem, scores: Floats, value: float, step: Floats
) -> tuple[Floats, float]:
    """Double a step while that helps, as on an exponential's steep side, or else halve it."""
    best = scores
    for factors in ((1, 2, 4, 8, 16, 32, 64), (1 / 2, 1 / 4, 1 / 16, 1 / 64)):
        for factor in factors:
            trial = problem.projected(scores + factor * step)
            trial_value = problem.objective(trial)
            if trial_value < value:
                best, value = trial, trial_value
            elif factor >= 1 or best is not scores:
                break
        if best is not scores:
            break
    return best, value


def _derivatives(sums: TermSums, at: Floats, width: float, spread: float) -> tuple[Floats, Floats]:
    up, down = sums.rises(at, width, -width)
    slope, curvature = (up - down) / (2 * width), (up + down) / width**2
    if sums.quadratic:
        return slope, curvature
    # A straight stretch has no curvature, and would send Newton's step out of sight.
    return slope, np.maximum(curvature, np.abs(slope) / (4 * spread))


class _LocalModel:
    """The objective's gradient and Hessian at some scores."""

    def __init__(self, problem: Problem, scores: Floats, width: float) -> None:
        count, links, cliques = problem.count, problem.links, problem.cliques
        self.gradient, diagonal = _derivatives(problem.singles, scores, width, problem.spread)
        curvature = np.empty(0)
        if len(links):
            slope, curvature = _derivatives(links.sums, links.gaps(scores), width, problem.spread)
            self.gradient += links.at_ends(count, slope, -slope)
            diagonal += links.at_ends(count, curvature, curvature)
        if cliques:
            self.gradient += cliques.gradient(scores)
            diagonal += 2 * cliques.degree
        self.coupling = Coupling(count, links, curvature, cliques, 2)
        # Separation alone leaves a common shift free; this keeps the matrix invertible.
        self.diagonal = np.where(diagonal > 0, diagonal * (1 + 1e-11), 1.0)
        self.orders = problem.orders
        self.slack = problem.orders.slack(scores / problem.grid.step) * problem.grid.step
        self.ordered = np.zeros(count, dtype=bool)
        self.dense = (
            np.diag(self.diagonal) - self.coupling.dense() if count <= DENSE_UP_TO else None
        )

    def times(self, step: Floats) -> Floats:
        return self.diagonal * step - self.coupling.times(step)

    def rounded(self, scores: Floats, optimum: Floats, grid: Grid) -> Floats:
        """A better grid point than the one nearest the optimum, which leaves less to the cuts."""
        by = grid.step
        if self.dense is None:
            rounded = grid.scores(grid.nearest(optimum))
            for _ in range(4):
                slope = self.gradient + self.times(rounded - scores)
                alone = rounded - slope / (self.diagonal - self.coupling.own)
                rounded = np.where(self.ordered, rounded, grid.scores(grid.nearest(alone)))
            return rounded
        # Among few items the best common threshold for rounding up is seldom a half.
        rounded = np.floor(optimum / by + 1e-6) * by
        order = np.argsort(rounded - optimum)
        among = self.dense[order][:, order]
        added = (self.gradient + self.dense @ (rounded - scores))[order]
        added += by * (np.tril(among).sum(axis=1) - among.diagonal() / 2)
        rounded[order[: np.append(0, added).cumsum().argmin()]] += by
        return rounded

    def _solve(self, free: Mask, wanted: Floats, springs: "_Springs", tolerance: float) -> Floats:
        """The step of the free items that changes their gradient as wanted."""
        if self.dense is not None:
            step, matrix = np.zeros(len(free)), self.dense + springs.dense()
            step[free] = np.linalg.solve(matrix[free][:, free], wanted[free])
            return step
        scale = free / np.sqrt(self.diagonal - self.coupling.own)

        def times(step: Floats) -> Floats:
            return scale * (self.times(scale * step) + springs.times(scale * step))

        scaled = LinearOperator((len(free), len(free)), times, dtype=float)
        atol = tolerance * np.linalg.norm(self.gradient / np.sqrt(self.diagonal)) + 1e-300
        eased = springs.preconditioner(scale)
        return scale * cg(scaled, scale * wanted, rtol=0, atol=atol, maxiter=1000, M=eased)[0]

    def steps(self, least: Floats, most: Floats, accuracy: float) -> tuple[Floats, Floats]:
        """Newton's step without the bounds and orders and within them, by an active set."""
        held, taut = np.zeros(len(least), dtype=bool), np.zeros(len(self.orders), dtype=bool)
        springs = _Springs(self.orders.select(taut), self.slack[taut], self.diagonal)
        step = unbounded = self._solve(~held, -self.gradient, springs, accuracy)
        released = held.copy()
        for _ in range(30):
            outside = (step < least) | (step > most)
            broken = self.slack + step[self.orders.first] - step[self.orders.second] < 0
            if (broken != taut).any():
                # Changing an item's orders and its bound at once can cycle, so orders go first.
                waiting = np.concatenate([self.orders.first, self.orders.second])
                outside[waiting] = released[waiting] = False
            elif not (outside.any() or released.any()):
                break
            held, taut = (held & ~released) | outside, broken
            springs = _Springs(self.orders.select(taut), self.slack[taut], self.diagonal)
            step = np.where(held, step.clip(least, most), step)
            force = self.gradient + self.times(step) + springs.gradient(step)
            step = step + self._solve(~held, -force, springs, max(accuracy, 1e-4))
            force = self.gradient + self.times(step) + springs.gradient(step)
            released = held & (least < most) & np.where(step == most, force > 0, force < 0)
        self.ordered[springs.first] = self.ordered[springs.second] = True
        return unbounded, step.clip(least, most)


class _Springs:
    """Orders as stiff quadratic terms. One that is stretched has a positive multiplier."""

    def __init__(self, orders: Orders, slack: Floats, diagonal: Floats) -> None:
        self.first, self.second, self.slack = orders.first, orders.second, slack
        self.count = len(diagonal)
        self.stiffness = STIFFNESS * np.maximum(diagonal[self.first], diagonal[self.second])

    def gradient(self, step: Floats) -> Floats | float:
        return self.times(step, self.slack)

    def times(self, step: Floats, slack: Floats | float = 0.0) -> Floats | float:
        if not len(self.first):
            return 0.0
        force = self.stiffness * (slack + step[self.first] - step[self.second])
        return sum_by(self.first, force, self.count) - sum_by(self.second, force, self.count)

    def _hessian(self, items: Ints, scale: Floats) -> csc_array:
        ends = np.concatenate([self.first, self.second])
        roots = np.sqrt(self.stiffness)
        cells = np.tile(np.arange(len(roots)), 2), np.searchsorted(items, ends)
        root = csc_array((np.append(roots, -roots) * scale[ends], cells), (len(roots), len(items)))
        return csc_array(root.T @ root)

    def dense(self) -> Floats | float:
        if not len(self.first):
            return 0.0
        return self._hessian(np.arange(self.count), np.ones(self.count)).toarray()

    def preconditioner(self, scale: Floats) -> LinearOperator | None:
        """The inverse of the scaled springs plus the identity, which undoes their stiffness."""
        if not len(self.first):
            return None
        items = np.union1d(self.first, self.second)
        matrix = self._hessian(items, scale) + eye_array(len(items), format="csc")
        factors = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0)

        def solve(residual: Floats) -> Floats:
            eased = residual.copy()
            eased[items] = factors.solve(residual[items])
            return eased

        return LinearOperator((self.count, self.count), solve, dtype=float)
