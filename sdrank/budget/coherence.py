"""Local coherence (Chen, Bhojanapalli, Sanghavi and Ward, 2014): Algorithm 2 of Phule et al."""

import numpy as np
from scipy.linalg import eigh

from sdrank.data.arrays import Floats, Ints

RANK = 3
C0 = 0.1


def coherence(scores: Floats, rank: int = RANK, rows: Ints | slice = slice(None)) -> Floats:
    """Equation 4 for each cell of the given rows, from the scores with zero in place of NaN."""
    items, judges = scores.shape
    known = np.where(np.isnan(scores), 0.0, scores)
    if items >= judges:
        by_item, by_judge = _leverages(known, rank)
    else:
        by_judge, by_item = _leverages(known.T, rank)
    # The rank that divides the coherences in Equation 3 multiplies them again in Equation 4.
    total = items * by_item[rows, None] + judges * by_judge
    return np.minimum(C0 * total * np.log(items + judges) ** 2 / min(items, judges), 1.0)


def _leverages(tall: Floats, rank: int) -> tuple[Floats, Floats]:
    """The squared lengths of the rows of U and of V, in the SVD cut to `rank`."""
    width = tall.shape[1]
    squares, right = eigh(
        tall.T @ tall, subset_by_index=(max(width - rank, 0), width - 1), check_finite=False
    )
    real = squares > squares[-1] * 1e-12
    left = tall @ right[:, real] / np.sqrt(squares[real])
    return (left**2).sum(axis=1), (right[:, real] ** 2).sum(axis=1)
