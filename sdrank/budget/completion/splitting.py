"""Completion by Douglas–Rachford splitting, stopped by a duality gap.

Each iteration shrinks the singular values of a point, and then pulls the known cells toward
their scores. The singular values come from the Gram matrix of the shorter side.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sdrank.budget.completion.anderson import Anderson
from sdrank.budget.completion.folding import Folding
from sdrank.budget.completion.problem import Completion, WarmStart, known_cells
from sdrank.data.arrays import Floats, Ints
from sdrank.data.errors import InputError

TOLERANCE = 1e-4
MAX_ITERATIONS = 10_000
FIRST_STEP = 0.1
ITERATIONS_A_CHECK = 10
ITERATIONS_A_BALANCE = 20
# The step is left alone while the primal share of the gap over the dual share is in this range.
BALANCED = (0.5, 4.5)


class _Problem(NamedTuple):
    """A tall matrix, scaled to unit length, whose known cells are listed by flat position."""

    cells: Ints
    scores: Floats
    penalty: float


class _Bounds(NamedTuple):
    """A feasible matrix and its objective, a proven lower bound, and an estimate between them."""

    matrix: Floats
    upper: float
    estimate: float
    lower: float

    @property
    def gap(self) -> float:
        return max(1 - self.lower / self.upper, 0.0)


def complete(
    scores: ArrayLike,
    *,
    penalty: float = 0.0,
    centred: bool = False,
    start: Completion | None = None,
    tolerance: float = TOLERANCE,
    max_iterations: int = MAX_ITERATIONS,
) -> Completion:
    """Fill the NaN cells of `scores`, to within the share `tolerance` of the optimal objective.

    `start` is the completion of a matrix of the same shape with nearly the same cells. If
    `max_iterations` comes first, the result's `gap` says how close it is.
    """
    known = known_cells(scores, penalty, centred)
    if start is not None and start.matrix.shape != known.mask.shape:
        raise InputError(f"`start` has the shape {start.matrix.shape}, not {known.mask.shape}.")
    unit = float(np.linalg.norm(known.values))
    if unit == 0:
        return Completion(known.values + known.centre, 0.0, 0.0, 0)
    # Transposing twice restores a matrix, so the same call turns it tall and back.
    axes = (0, 1) if known.mask.shape[0] >= known.mask.shape[1] else (1, 0)
    folding = Folding(known.mask.transpose(axes), known.values.transpose(axes))

    def inward(matrix: Floats) -> Floats:
        return folding.fold(matrix.transpose(axes)) / unit

    def outward(matrix: Floats) -> Floats:
        return folding.unfold(matrix).transpose(axes) * unit

    cells = np.flatnonzero(folding.mask)
    problem = _Problem(cells, inward(known.values).ravel()[cells], penalty / unit)
    point, step = (start and start.resume) or (known.values, FIRST_STEP * unit)
    bounds, (point, step), iterations = _iterate(
        problem, WarmStart(inward(point), step / unit), tolerance, max_iterations
    )
    resume = WarmStart(outward(point), step * unit)
    matrix = outward(bounds.matrix) + known.centre
    return Completion(matrix, bounds.upper * unit, bounds.gap, iterations, resume)


def _iterate(
    problem: _Problem, start: WarmStart, tolerance: float, max_iterations: int
) -> tuple[_Bounds, WarmStart, int]:
    point, step = np.ascontiguousarray(start.point), start.step
    cells, scores, penalty = problem
    anderson = Anderson(point.size)
    iteration = 0
    while True:
        iteration += 1
        low_rank = _shrink(point, step)
        residual = (low_rank - point).ravel()
        dual = residual[cells] / -step
        if iteration % ITERATIONS_A_CHECK == 0 or iteration >= max_iterations:
            bounds = _bound(problem, low_rank, dual)
            if bounds.gap <= tolerance or iteration >= max_iterations:
                return bounds, WarmStart(point, step), iteration
            if iteration % ITERATIONS_A_BALANCE == 0 and (factor := _step_factor(bounds)) != 1:
                point, step = low_rank + factor * (point - low_rank), factor * step
                anderson.forget()
                continue
        misfit = scores - low_rank.ravel()[cells]
        residual[cells] = (misfit - penalty * dual) * (step / (step + penalty))
        point = anderson.advance(point.ravel(), residual).reshape(point.shape)


def _shrink(matrix: Floats, threshold: float) -> Floats:
    """The matrix with `threshold` taken off each singular value, down to zero."""
    squares, vectors = np.linalg.eigh(matrix.T @ matrix)
    first = squares.searchsorted(threshold**2, side="right")
    kept = vectors[:, first:]
    return matrix @ (kept * (1 - threshold / np.sqrt(squares[first:]))) @ kept.T


def _bound(problem: _Problem, low_rank: Floats, dual: Floats) -> _Bounds:
    """Any Y on the known cells with no singular value above 1 proves ⟨Y, A⟩ − λ‖Y‖²/2."""
    cells, scores, penalty = problem
    matrix = low_rank.copy()
    if penalty:
        misfit_cost = ((matrix.ravel()[cells] - scores) ** 2).sum() / (2 * penalty)
    else:
        matrix.ravel()[cells], misfit_cost = scores, 0.0
    witness = np.zeros_like(matrix)
    witness.ravel()[cells] = dual
    excess = max(_singular_values(witness)[-1], 1.0)
    estimate, lower = (y @ scores - penalty * (y @ y) / 2 for y in (dual, dual / excess))
    upper = _singular_values(matrix).sum() + misfit_cost
    return _Bounds(matrix, float(upper), float(estimate), float(lower))


def _singular_values(matrix: Floats) -> Floats:
    return np.sqrt(np.abs(np.linalg.eigvalsh(matrix.T @ matrix)))


def _step_factor(bounds: _Bounds) -> float:
    """A short step fits the known cells quickly, and a long one the unknown: help the laggard."""
    primal, dual = abs(bounds.upper - bounds.estimate), abs(bounds.estimate - bounds.lower)
    if primal > BALANCED[1] * dual:
        return 0.5
    return 2.0 if primal < BALANCED[0] * dual else 1.0
