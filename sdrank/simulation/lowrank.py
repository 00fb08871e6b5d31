"""The two noiseless low-rank score tables of Phule, Vashishtha and Rajkumar (2023), section 6.2.

Each is items × judges: the items' skills times the judges' weights. An item's true score is its
row's mean. The paper shows five panels of each (`masks.ordered_panels`).
"""

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError
from sdrank.data.limits import DENSE_CELLS

LOW, HIGH = 1.0, 10.0
WEIGHT_SPREAD = 3.0


def gaussian_weights(
    rng: np.random.Generator, items: int = 200, judges: int = 30, rank: int = 3
) -> Floats:
    """Model 1: uniform skills, and Gaussian weights that are redrawn until they are positive."""
    _check_sizes(items, judges, rank)
    skills = rng.uniform(LOW, HIGH, (items, rank))
    centre = np.tile(rng.uniform(LOW, HIGH, rank), (judges, 1))
    weights = np.zeros_like(centre)
    while (redraw := weights <= 0).any():
        weights[redraw] = rng.normal(centre[redraw], WEIGHT_SPREAD)
    return skills @ weights.T


def base_factors(
    rng: np.random.Generator, items: int = 200, judges: int = 30, rank: int = 3
) -> Floats:
    """Model 2: each item is a convex mix of `rank` prototype items, and likewise each judge."""
    _check_sizes(items, judges, rank)
    return _mixtures(items, rank, rng) @ _mixtures(judges, rank, rng).T


def _mixtures(count: int, rank: int, rng: np.random.Generator) -> Floats:
    shares = rng.dirichlet(np.ones(rank), count)
    shares[rng.choice(count, rank, replace=False)] = np.eye(rank)
    return shares @ rng.uniform(LOW, HIGH, (rank, rank))


def _check_sizes(items: int, judges: int, rank: int) -> None:
    if not 1 <= rank <= min(items, judges):
        raise InputError(
            f"The rank must be from 1 to the number of items ({items}) or judges ({judges}), "
            f"whichever is less, not {rank}.",
            code="bad-value",
        )
    DENSE_CELLS.check(items * judges, "Ask for fewer items or judges.")
