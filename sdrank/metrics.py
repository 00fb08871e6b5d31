"""How well predicted scores order the items, against true scores.

High is best in both, and a NaN ranks last. Tied items share the places that they cover, so the
order of the rows earns nothing. Every measure is 1 for a perfect order. Two Series are matched
by their items, and anything else by position.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sdrank.data.arrays import Floats, Ints, sum_by
from sdrank.data.errors import InputError

# Sums of the same numbers in another order differ in the last bits; that is still a tie.
TIE_TOLERANCE = 1e-12


def quality(predicted: ArrayLike, truth: ArrayLike, top: int) -> float:
    """Quality@k: the share of the predicted top k that is in the true top k.

    Where true scores tie across the cutoff, any of the tied items fills a place left for them.
    """
    guess, true = _levels_of_both(predicted, truth)
    inside = (_places_left(len(true), top) > 0).astype(float)
    chosen, deserved = _shared(inside, guess), _shared(inside, true)
    contested = (deserved > 0) & (deserved < 1)
    hits = chosen[deserved == 1].sum() + min(chosen[contested].sum(), deserved[contested].sum())
    return float(hits / inside.sum())


def ndcg(predicted: ArrayLike, truth: ArrayLike, top: int) -> float:
    """NDCG@k with the linear gain of Phule et al.: k for the true best, down to 1 for the kth."""
    guess, true = _levels_of_both(predicted, truth)
    gain_of_place = _places_left(len(true), top)
    discount = (gain_of_place > 0) / np.log2(np.arange(len(true)) + 2)
    gain = _shared(gain_of_place, true)
    return float(gain @ _shared(discount, guess) / (gain @ _shared(discount, true)))


def kendall_tau(predicted: ArrayLike, truth: ArrayLike) -> float:
    """Kendall's tau-b over all items; 0 if either side ties them all."""
    from scipy.stats import kendalltau

    guess, true = _levels_of_both(predicted, truth)
    if not (guess.any() and true.any()):
        return 0.0
    return float(kendalltau(guess, true).statistic)


def mean_ranks(scores: ArrayLike) -> Floats:
    """Each item's rank from 1, with tied items at the middle of their places."""
    levels = _levels(np.asarray(scores, dtype=float))
    return _shared(np.arange(1.0, len(levels) + 1), levels)


def _places_left(count: int, top: int) -> Floats:
    if top < 1:
        raise InputError(f"top must be at least 1, not {top}.")
    return np.maximum(min(top, count) - np.arange(count, dtype=float), 0)


def _levels_of_both(predicted: ArrayLike, truth: ArrayLike) -> tuple[Ints, Ints]:
    if isinstance(predicted, pd.Series) and isinstance(truth, pd.Series):
        predicted, truth = (s.rename(str).sort_index() for s in (predicted, truth))
        if not predicted.index.equals(truth.index):
            raise InputError("Index the predicted and the true scores by the same items.")
    guess, true = np.asarray(predicted, dtype=float), np.asarray(truth, dtype=float)
    if guess.ndim != 1 or guess.shape != true.shape or not len(true):
        raise InputError(
            f"Give one predicted and one true score an item, not {guess.shape} and {true.shape}."
        )
    return _levels(guess), _levels(true)


def _levels(scores: Floats) -> Ints:
    """0 for the items tied for best, 1 for the next distinct score, and so on."""
    order = np.argsort(-scores)
    known = scores[order[: np.count_nonzero(~np.isnan(scores))]]
    drops = np.zeros(len(scores), dtype=bool)
    if len(known):
        drops[1 : len(known)] = -np.diff(known) > TIE_TOLERANCE * np.abs(known).max()
        drops[len(known) : len(known) + 1] = True
    levels = np.empty(len(scores), dtype=np.int64)
    levels[order] = np.cumsum(drops)
    return levels


def _shared(value_of_place: Floats, levels: Ints) -> Floats:
    """For each item, the mean value of the places that its level covers."""
    return (sum_by(np.sort(levels), value_of_place) / np.bincount(levels))[levels]
