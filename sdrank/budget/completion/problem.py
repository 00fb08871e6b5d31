"""What both completion solvers take and return."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError
from sdrank.data.limits import COMPLETED_CELLS


class WarmStart(NamedTuple):
    """Where the splitting method stopped, in the units and orientation of the scores."""

    point: Floats
    step: float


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


def check_size(cells: int) -> None:
    """Refuse a matrix that is too large to complete."""
    COMPLETED_CELLS.check(cells, "The mean, the SD models and cutoff need no completion.")


def known_cells(scores: ArrayLike, penalty: float, centred: bool) -> Known:
    """Check a completion problem. Only NaN marks an unknown cell: zero is a score."""
    matrix = np.asarray(scores, dtype=float)
    if matrix.ndim != 2 or np.isinf(matrix).any():
        raise InputError("Give a matrix of finite scores, with NaN where a score is unknown.")
    if not 0 <= penalty < np.inf:
        raise InputError(f"The penalty must be 0 (for equality) or above, not {penalty}.")
    check_size(matrix.size)
    mask = ~np.isnan(matrix)
    centre = float(matrix[mask].mean()) if centred and mask.any() else 0.0
    return Known(mask, np.where(mask, matrix - centre, 0.0), centre)
