"""One step of Newton's method, within the bounds and orders."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csc_array, eye_array
from scipy.sparse.linalg import LinearOperator, cg, splu

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.model.problem import Grid, Orders, Problem, TermSums
from sdrank.solvers.cuts.coupling import Coupling, Edges

DENSE_UP_TO = 200
"""The items up to which a direct solve beats conjugate gradients."""

STIFFNESS = 1e6
"""A broken order acts as a spring, this many times as stiff as what holds its items."""


def _derivatives(sums: TermSums, at: Floats, width: float, reach: float) -> tuple[Floats, Floats]:
    up, down = sums.rises(at, width, -width)
    slope, curvature = (up - down) / (2 * width), (up + down) / width**2
    if sums.quadratic:
        return slope, curvature
    # A straight stretch has no curvature, and would send Newton's step out of sight.
    return slope, np.maximum(curvature, np.abs(slope) / reach)


class LocalModel:
    """The objective's gradient and Hessian at some scores."""

    def __init__(
        self,
        problem: Problem,
        scores: Floats,
        width: float,
        reach: float,
        check_time: Callable[[], object],
    ) -> None:
        self.check_time = check_time
        count, links, cliques = problem.count, problem.links, problem.cliques
        self.gradient, diagonal = _derivatives(problem.singles, scores, width, reach)
        curvature, done = np.empty(len(links)), 0
        for part in links.blocks:
            check_time()
            slope, bend = _derivatives(part.sums, part.gaps(scores), width, reach)
            part.add_flow(self.gradient, slope)
            curvature[done : done + len(part)], done = bend, done + len(part)
        if cliques:
            self.gradient += cliques.gradient(scores)
        self.coupling = Coupling(count, Edges(links.first, links.second, curvature), cliques, 2)
        diagonal += self.coupling.row_sums
        # Separation alone leaves a common shift free; this keeps the matrix invertible.
        self.diagonal = np.where(diagonal > 0, diagonal * (1 + 1e-11), 1.0)
        self.scale = 1 / np.sqrt(self.diagonal - self.coupling.own)
        # A bound that the orders imply would be held twice, and the active set would cycle.
        self.room = [bound * problem.grid.step - scores for bound in problem.region.stated]
        self.orders, self.near = problem.orders, problem.grid.step / 100
        self.slack = problem.orders.slack(scores / problem.grid.step) * problem.grid.step
        self.ordered = np.zeros(count, dtype=bool)
        self.dense = (
            np.diag(self.diagonal) - self.coupling.dense() if count <= DENSE_UP_TO else None
        )

    def times(self, step: Floats) -> Floats:
        self.check_time()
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
        scale = free * self.scale

        def times(step: Floats) -> Floats:
            step = scale * step
            return scale * (self.times(step) + springs.times(step))

        # Separation does not resist a common shift, so the diagonal alone would hardly move it.
        shift = free / self.scale
        ones = free.astype(np.float64)
        resistance = ones @ (self.times(ones) + springs.times(ones))
        spring_solve = springs.preconditioner(scale)

        def eased(residual: Floats) -> Floats:
            return spring_solve(residual) + shift * (shift @ residual / (resistance + 1e-300))

        matrix, inverse = (LinearOperator((len(free),) * 2, f, dtype=float) for f in (times, eased))
        found = cg(matrix, scale * wanted, rtol=0, atol=tolerance + 1e-300, maxiter=1000, M=inverse)
        return scale * found[0]

    def unbounded_step(self) -> Floats:
        free, springs = np.ones(len(self.gradient), dtype=bool), self._springs(self.slack < -np.inf)
        tolerance = 1e-6 * float(np.linalg.norm(self.scale * self.gradient))
        return self._solve(free, -self.gradient, springs, tolerance)

    def _springs(self, taut: Mask) -> "_Springs":
        return _Springs(self.orders.select(taut), self.slack[taut], self.diagonal)

    def bounded_step(self, step: Floats, accuracy: float) -> Floats:
        """Newton's step within the bounds and orders, by a primal-dual active set.

        It begins at `step`, which is either the unbounded step or zero.
        """
        first, second, (least, most) = self.orders.first, self.orders.second, self.room
        solved = bool(step.any())
        taut = self.slack < (-np.inf if solved else self.near)
        held = (np.where(self.gradient > 0, -least, most) < self.near) & (not solved)
        step = np.where(held, np.where(self.gradient > 0, least, most), step)
        released = np.zeros_like(held)
        # What the bounds and orders bear is no part of the error.
        unborne = ~held
        unborne[first[taut]] = unborne[second[taut]] = False
        error = self.scale * self.gradient
        tolerance = accuracy * (np.linalg.norm(error[unborne]) or 1e-3 * np.linalg.norm(error))
        for _ in range(30):
            if solved:
                outside = (step < least) | (step > most)
                broken = self.slack + step[first] - step[second] < 0
                if (broken != taut).any():
                    # Changing an item's orders and its bound at once can cycle, so orders go first.
                    waiting = np.append(first, second)
                    outside[waiting] = released[waiting] = False
                elif not (outside.any() or released.any()):
                    break
                held, taut = (held & ~released) | outside, broken
            springs = self._springs(taut)
            step = np.where(held, step.clip(least, most), step)
            force = self.gradient + springs.gradient(step) + (self.times(step) if solved else 0)
            step, solved = step + self._solve(~held, -force, springs, float(tolerance)), True
            if held.any():
                force = self.gradient + springs.gradient(step) + self.times(step)
            released = held & (least < most) & np.where(step == most, force > 0, force < 0)
        self.ordered[first[taut]] = self.ordered[second[taut]] = True
        return step.clip(least, most)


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
        matrix = self._hessian(np.arange(self.count), np.ones(self.count)).toarray()
        # Rounding in such large entries must not leave the sum singular.
        return matrix + np.diag(1e-14 * matrix.diagonal())

    def preconditioner(self, scale: Floats) -> Callable[[Floats], Floats]:
        """The inverse of the scaled springs plus the identity, which undoes their stiffness."""
        if not len(self.first):
            return lambda residual: residual
        items = np.union1d(self.first, self.second)
        matrix = self._hessian(items, scale) + eye_array(len(items), format="csc")
        factors = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0)

        def solve(residual: Floats) -> Floats:
            eased = residual.copy()
            eased[items] = factors.solve(residual[items])
            return eased

        return solve
