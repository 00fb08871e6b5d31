"""Variances that belong to one category, heat or judge: equal unless the scores show otherwise."""

import numpy as np

from sdrank.data.arrays import Floats, Ints, sum_by
from sdrank.inference.priors import FREEDOM, STANDARD_ERRORS


def shrunk(log_variance: Floats, freedom: Floats, most: float = np.inf) -> Floats:
    """Logarithms of variances, less their mean and drawn toward zero by empirical Bayes.

    Their true scatter, up to `most`, is DerSimonian and Laird's (1986) estimate, from as much
    of the observed scatter as is well beyond chance. If none is, every result is exactly zero.
    """
    # Normal noise would give freedom / 2. Real scores have heavier tails.
    precision, count = freedom / 3, np.count_nonzero(freedom)
    if count < 2:
        return np.zeros(len(freedom))
    scatter = precision @ (log_variance - np.average(log_variance, weights=precision)) ** 2
    excess = scatter - (count - 1) - STANDARD_ERRORS * np.sqrt(2 * (count - 1))
    if excess <= 0:
        return np.zeros(len(freedom))
    between = min(excess / (precision.sum() - precision @ precision / precision.sum()), most)
    trust = precision * between / (precision * between + 1)
    return trust * (log_variance - np.average(log_variance, weights=trust))


def own_scale(code: Ints, squares: Floats, freedom: Floats) -> Floats:
    """For each entry, the standard deviation of its stratum over the typical one."""
    squares, freedom = sum_by(code, squares), sum_by(code, freedom)
    if len(squares) < 2 or not squares.any():
        return np.ones(len(code))
    # The logarithm of a variance from a review or two can be anything, as when two judges tie.
    freedom = np.where(freedom >= FREEDOM, freedom, 0)
    variance = (squares + 1e-8 * squares.mean()) / np.maximum(freedom, 1)
    return np.exp(shrunk(np.log(variance), freedom) / 2)[code]
