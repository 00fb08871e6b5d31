"""What comparisons add to the posterior: a judge sees the gap between two merits, with noise."""

import numpy as np

from sdrank.data.arrays import Floats, sum_by
from sdrank.data.ratings import Ratings


def comparison_precision(ratings: Ratings, merit: Floats, spread: float) -> Floats:
    """The Fisher information on each item's merit, at the given merits, by Thurstone's model.

    A judge who also scored an item has said nothing new of it.
    """
    from scipy.special import log_ndtr

    said, size = ratings.comparisons, len(merit)
    gap = merit[said.better] - merit[said.worse]
    ends = np.stack([said.better, said.worse])
    cell = np.unique(said.judge * size + ends, return_inverse=True)[1].reshape(ends.shape)
    # A judge's list of n items gives n(n − 1)/2 comparisons, but only n − 1 independent ones.
    worth = 2 / (np.bincount(cell.ravel())[cell].mean(axis=0) + 1)
    # The scores were fitted to these comparisons, and so contradict them too little.
    fitted = len(np.unique(ends)) - 1
    optimism = (worth.sum() + 1) / (max(worth.sum() - fitted, 0) + 1)
    measured, information = ~np.isnan(said.margin), np.empty(len(said))
    # One imagined miss, as large as the scores' spread, keeps a perfect fit from being certain.
    misses = optimism * worth[measured] @ (gap - said.margin)[measured] ** 2 + spread**2
    information[measured] = (worth[measured].sum() + 1) / misses
    noise = _noise(gap[~measured], worth[~measured], spread) * np.sqrt(min(optimism, 4))
    clear = gap[~measured] / noise
    fisher = np.exp(-(clear**2) - log_ndtr(clear) - log_ndtr(-clear)) / (2 * np.pi)
    information[~measured] = fisher / noise**2
    new = ~np.isin(said.judge * size + ends, ratings.judge * size + ratings.item)
    return sum_by(ends.ravel(), (new * worth * information).ravel(), size)


def _noise(gap: Floats, worth: Floats, spread: float) -> float:
    """The noise that best explains how often, and how far, the scores contradict a comparison."""
    from scipy.special import log_ndtr

    steps = np.linspace(-3, 3, 31)
    gaps, which = np.unique(gap, return_inverse=True)
    counts = sum_by(which, worth, len(gaps))
    likelihood = np.array([counts @ log_ndtr(gaps / (spread * np.exp(step))) for step in steps])
    return float(spread * np.exp(steps[np.argmax(likelihood - steps**2 / 2)]))
