"""Completion as a semidefinite programme in cvxpy: slow, and plainly right."""

from math import nan
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sdrank.budget.completion.problem import Completion, known_cells
from sdrank.data.limits import SEMIDEFINITE_SIDE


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
