"""From merit to ranks."""

import numpy as np

from sdrank.data.arrays import Floats, Names


def competition_ranks(merit: Floats, category: Names | None = None) -> Floats:
    """1 for the highest merit, within each category. Ties share a rank, and NaN has none."""
    if category is not None:
        ranks = np.empty(len(merit))
        codes = np.unique(category, return_inverse=True)[1]
        for members in np.split(np.argsort(codes), np.cumsum(np.bincount(codes))[:-1]):
            ranks[members] = competition_ranks(merit[members])
        return ranks
    return np.where(np.isnan(merit), np.nan, np.searchsorted(np.sort(-merit), -merit) + 1.0)
