"""Nuclear-norm completion: Equation 2 of Phule, Vashishtha and Rajkumar (2023).

With A the known scores, the equality form finds the matrix Z of least nuclear norm that agrees
with A. With a penalty λ > 0, it minimises ‖Z‖* + Σ(Z − A)²/2λ over the known cells instead.
Centring takes the mean of the known scores off first, and adds it back afterwards.
"""

from dataclasses import dataclass, field
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sdrank.budget.splitting import MAX_ITERATIONS, TOLERANCE, Splitting, WarmStart
from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError, require_number, require_whole
from sdrank.data.limits import COMPLETED_CELLS, SEMIDEFINITE_SIDE


@dataclass(frozen=True, eq=False)
class Completion:
    """A completed matrix. Its `objective` is at most the share `gap` above the optimum."""

    matrix: Floats = field(repr=False)
    objective: float
    gap: float
    """Proven by a dual solution; NaN from cvxpy, which proves none."""
    iterations: int
    resume: WarmStart | None = field(default=None, repr=False)


class Known(NamedTuple):
    """The known cells, their scores less `centre`, and zeros elsewhere."""

    mask: Mask
    values: Floats
    centre: float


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
    require_whole("max_iterations", max_iterations, least=1)
    if start is not None and start.matrix.shape != known.mask.shape:
        raise InputError(
            f"`start` has the shape {start.matrix.shape}, not {known.mask.shape}.", code="bad-value"
        )
    splitting = Splitting(known.mask, known.values, penalty, start.resume if start else None)
    objective, gap, iterations = splitting.solve(tolerance, max_iterations)
    return Completion(
        splitting.matrix() + known.centre, objective, gap, iterations, splitting.warm_start()
    )


def complete_with_cvxpy(
    scores: ArrayLike,
    *,
    penalty: float = 0.0,
    centred: bool = False,
    solver: str = "SCS",
    **solver_options: Any,
) -> Completion:
    """Fill the NaN cells of `scores`, as `complete` does, with a general conic solver."""
    known = known_cells(scores, penalty, centred)
    SEMIDEFINITE_SIDE.check(sum(known.mask.shape), "Use `complete`, the fast solver.")
    import cvxpy as cp

    # SCS needs far fewer iterations on scores of about 1.
    unit = float(np.abs(known.values).max()) or 1.0
    matrix = cp.Variable(known.mask.shape)
    misfit = matrix[known.mask] - known.values[known.mask] / unit
    norm = cp.normNuc(matrix)
    if penalty:
        problem = cp.Problem(cp.Minimize(norm + cp.sum_squares(misfit) * unit / (2 * penalty)))
    else:
        problem = cp.Problem(cp.Minimize(norm), [misfit == 0])
    problem.solve(solver=solver, **solver_options)
    return Completion(
        matrix.value * unit + known.centre,
        float(problem.value * unit),
        nan,
        problem.solver_stats.num_iters,
    )


def check_size(cells: int) -> None:
    """Refuse a matrix that is too large to complete."""
    COMPLETED_CELLS.check(cells, "The mean, the SD models and cutoff need no completion.")


def known_cells(scores: ArrayLike, penalty: float, centred: bool) -> Known:
    """Check a completion problem. Only NaN marks an unknown cell: zero is a score."""
    matrix = np.asarray(scores, dtype=float)
    if matrix.ndim != 2 or np.isinf(matrix).any():
        raise InputError(
            "Give a matrix of finite scores, with NaN where a score is unknown.", code="bad-value"
        )
    require_number("The penalty", penalty, least=0)
    check_size(matrix.size)
    mask = ~np.isnan(matrix)
    centre = float(matrix[mask].mean()) if centred and mask.any() else 0.0
    return Known(mask, np.where(mask, matrix - centre, 0.0), centre)
