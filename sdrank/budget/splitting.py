"""Completion by Douglas–Rachford splitting, stopped by a duality gap.

Each iteration shrinks the singular values of a point, and then pulls the known cells toward
their scores. The singular values come from the Gram matrix of the shorter side.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from sdrank.budget.folding import Folding
from sdrank.data.arrays import Floats, Mask

TOLERANCE = 1e-4
MAX_ITERATIONS = 10_000
FIRST_STEP = 0.2
ITERATIONS_A_CHECK = 10
ITERATIONS_A_BALANCE = 20
# The step is left alone while the primal share of the gap over the dual share is in this range.
BALANCED = (0.5, 4.5)
# Steps are shares of the length of the known scores. A long one carries a new score furthest.
TRACKING_STEP = 0.4
# Single precision halves the time of a large eigenproblem. It resolves only the singular values
# near a long step, and only to a modest tolerance.
SINGLE_SIDE, SINGLE_STEP, SINGLE_TOLERANCE = 64, 0.04, 5e-5

MEMORY = 8
RIDGE = 1e-8
# A jump is undone if it more than doubles the length of the residual.
WORST_GROWTH = 4.0


class WarmStart(NamedTuple):
    """Where the splitting method stopped, in the units and orientation of the scores."""

    point: Floats
    step: float


class _Bounds(NamedTuple):
    """A feasible matrix and its objective, a proven lower bound, and an estimate between them."""

    matrix: Floats
    upper: float
    estimate: float
    lower: float

    @property
    def gap(self) -> float:
        return max(1 - self.lower / self.upper, 0.0) if self.upper else 0.0


class Splitting:
    """The iteration for one matrix, to which known cells can be added as they arrive.

    Inside, the matrix is tall, folded and scaled to unit length.
    """

    def __init__(
        self, mask: Mask, values: Floats, penalty: float = 0.0, start: WarmStart | None = None
    ) -> None:
        # Transposing twice restores a matrix, so the same axes turn it tall and back.
        self._axes = (0, 1) if mask.shape[0] >= mask.shape[1] else (1, 0)
        self._unit = float(np.linalg.norm(values)) or 1.0
        self._folding = Folding(mask.transpose(self._axes), values.transpose(self._axes))
        self._penalty = penalty / self._unit
        self._know(self._inward(values))
        if start is None:
            self._step = FIRST_STEP
            self._point = self._values + FIRST_STEP * _polar(self._values) * self._folding.mask
        else:
            self._point, self._step = self._inward(start.point), start.step / self._unit
        self._low_rank = self._completed = self._values

    def solve(
        self, tolerance: float = TOLERANCE, max_iterations: int = MAX_ITERATIONS
    ) -> tuple[float, float, int]:
        """Iterate until the gap is closed. Returns the objective, the gap and the iterations."""
        anderson, iteration = _Anderson(self._point.size), 0
        while True:
            iteration += 1
            dual = self._shrink(tolerance)
            if iteration % ITERATIONS_A_CHECK == 0 or iteration >= max_iterations:
                bounds = self._bound(dual)
                if bounds.gap <= tolerance or iteration >= max_iterations:
                    self._completed = bounds.matrix
                    return bounds.upper * self._unit, bounds.gap, iteration
                if iteration % ITERATIONS_A_BALANCE == 0 and (factor := _step_factor(bounds)) != 1:
                    self._set_step(factor * self._step)
                    anderson.forget()
                    continue
            self._fit(dual, anderson)

    def track(self, iterations: int) -> None:
        """Follow the newest cells for a few iterations at a fixed step, and prove nothing."""
        self._set_step(TRACKING_STEP)
        anderson, dual = _Anderson(self._point.size), self._dual()
        for _ in range(iterations):
            self._fit(dual, anderson)
            dual = self._shrink(TOLERANCE)
        self._completed = self._feasible()

    def reveal(self, row: int, column: int, score: float) -> None:
        """Add a known cell, after `solve` or `track`."""
        row, column = ((row, column)[axis] for axis in self._axes)
        states = np.hstack([self._values, self._point, self._low_rank])
        states, row = self._folding.reveal(row, column, states)
        values, self._point, self._low_rank = map(np.ascontiguousarray, np.hsplit(states, 3))
        values[row, column] = score / self._unit
        self._know(values)

    def matrix(self) -> Floats:
        """The completion that `solve` or `track` reached."""
        return self._outward(self._completed)

    def warm_start(self) -> WarmStart:
        return WarmStart(self._outward(self._point), self._step * self._unit)

    def _inward(self, matrix: Floats) -> Floats:
        folded = self._folding.fold(matrix.transpose(self._axes))
        return np.ascontiguousarray(folded) / self._unit

    def _outward(self, folded: Floats) -> Floats:
        return self._folding.unfold(folded * self._unit).transpose(self._axes)

    def _know(self, values: Floats) -> None:
        self._values, self._cells = values, np.flatnonzero(self._folding.mask)
        self._scores = values.take(self._cells)

    def _set_step(self, step: float) -> None:
        """Move the point so that it stands for the same matrix and dual at another step."""
        if step != self._step:
            self._point = self._low_rank + step / self._step * (self._point - self._low_rank)
            self._step = step

    def _shrink(self, tolerance: float) -> Floats:
        """Take the step off each singular value of the point, down to zero. Returns the dual."""
        point, step = self._point, self._step
        if point.shape[1] >= SINGLE_SIDE and step >= SINGLE_STEP and tolerance >= SINGLE_TOLERANCE:
            point = point.astype(np.float32)
        squares, vectors = _eigen(point.T @ point)
        first = squares.searchsorted(step**2, side="right")
        kept = vectors[:, first:] * np.sqrt(1 - step / np.maximum(np.sqrt(squares[first:]), step))
        shrunk = point @ (kept @ kept.T)
        self._low_rank = shrunk.astype(np.float64, copy=False)
        return self._dual()

    def _dual(self) -> Floats:
        return (self._point.take(self._cells) - self._low_rank.take(self._cells)) / self._step

    def _fit(self, dual: Floats, anderson: "_Anderson") -> None:
        """Pull the known cells toward their scores."""
        point, step, penalty = self._point, self._step, self._penalty
        residual = (self._low_rank - point).ravel()
        misfit = self._scores - self._low_rank.take(self._cells)
        if penalty:
            misfit = (misfit - penalty * dual) * (step / (step + penalty))
        residual[self._cells] = misfit
        self._point = anderson.advance(point.ravel(), residual).reshape(point.shape)

    def _feasible(self) -> Floats:
        matrix = self._low_rank.copy()
        if not self._penalty:
            matrix.put(self._cells, self._scores)
        return matrix

    def _bound(self, dual: Floats) -> _Bounds:
        """Any Y on the known cells with no singular value above 1 proves ⟨Y, A⟩ − λ‖Y‖²/2."""
        matrix, scores, penalty = self._feasible(), self._scores, self._penalty
        upper = _singular_values(matrix).sum()
        if penalty:
            upper += ((matrix.take(self._cells) - scores) ** 2).sum() / (2 * penalty)
        witness = np.zeros_like(matrix)
        witness.put(self._cells, dual)
        excess = max(_singular_values(witness)[-1], 1.0)
        estimate, lower = (y @ scores - penalty * (y @ y) / 2 for y in (dual, dual / excess))
        return _Bounds(matrix, float(upper), float(estimate), float(lower))


class _Anderson:
    """Jumps to the mix of the last few iterates whose residuals cancel best.

    This is Anderson acceleration (Walker and Ni, 2011), with a safeguard.
    """

    def __init__(self, size: int) -> None:
        self._residual_changes = np.empty((MEMORY, size))
        self._image_changes = np.empty((MEMORY, size))
        self._gram = np.empty((MEMORY, MEMORY))
        self.forget()

    def forget(self) -> None:
        """Start afresh, as one must when the map changes."""
        self._stored = 0
        self._last: tuple[Floats, Floats, float] | None = None

    def advance(self, point: Floats, residual: Floats) -> Floats:
        """The next point, given that the plain iteration would go to `point + residual`."""
        image, size = point + residual, float(residual @ residual)
        last, self._last = self._last, (residual, image, size)
        if last is None:
            return image
        last_residual, last_image, last_size = last
        if self._stored and size > WORST_GROWTH * last_size:
            self.forget()
            return last_image
        slot = self._stored % MEMORY
        self._stored += 1
        used = min(self._stored, MEMORY)
        changes = self._residual_changes[:used]
        np.subtract(residual, last_residual, out=changes[slot])
        np.subtract(image, last_image, out=self._image_changes[slot])
        self._gram[slot, :used] = self._gram[:used, slot] = changes @ changes[slot]
        gram = self._gram[:used, :used].copy()
        gram.flat[:: used + 1] += RIDGE * (gram.trace() + size) or 1.0
        return image - lapack.dposv(gram, changes @ residual)[1] @ self._image_changes[:used]


def _eigen(gram: Floats) -> tuple[Floats, Floats]:
    """NumPy's `eigh` would work in double precision whatever it is given."""
    return (lapack.ssyevd if gram.dtype == np.float32 else lapack.dsyevd)(gram.T, overwrite_a=True)[
        :2
    ]


def _polar(matrix: Floats) -> Floats:
    """The matrix with each singular value set to 1: the optimal dual for separate panels."""
    squares, vectors = _eigen(matrix.T @ matrix)
    real = squares > 1e-12
    return matrix @ ((vectors[:, real] / np.sqrt(squares[real])) @ vectors[:, real].T)


def _singular_values(matrix: Floats) -> Floats:
    return np.sqrt(np.abs(np.linalg.eigvalsh(matrix.T @ matrix)))


def _step_factor(bounds: _Bounds) -> float:
    """A short step fits the known cells quickly, and a long one the unknown: help the laggard."""
    primal, dual = abs(bounds.upper - bounds.estimate), abs(bounds.estimate - bounds.lower)
    if primal > BALANCED[1] * dual:
        return 0.5
    return 2.0 if primal < BALANCED[0] * dual else 1.0
