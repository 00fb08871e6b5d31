"""How well predicted scores order the items, against true scores.

High is best in both, and a NaN ranks last. Tied items share the places that they cover, so the
order of the rows earns nothing. Series are matched by their items, and anything else by position.
"""

from math import nan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sdrank.data.arrays import Floats, Ints, sum_by
from sdrank.data.errors import InputError

# Sums of the same numbers in another order differ in the last bits; that is still a tie.
TIE_TOLERANCE = 1e-12


def quality(predicted: ArrayLike, truth: ArrayLike, top: int) -> float:
    """Quality@k: the share of the predicted top k that is in the true top k.

    Where true scores tie across the cutoff, any of the tied items fills a place left for them.
    """
    guess, true = aligned(predicted, truth)
    chosen, deserved = in_top(guess, top), in_top(true, top)
    contested = (deserved > 0) & (deserved < 1)
    hits = chosen[deserved == 1].sum() + min(chosen[contested].sum(), deserved[contested].sum())
    return float(hits / min(top, len(true)))


def ndcg(predicted: ArrayLike, truth: ArrayLike, top: int) -> float:
    """NDCG@k with the linear gain of Phule et al.: k for the true best, down to 1 for the kth."""
    guess, true = map(tie_levels, aligned(predicted, truth))
    gain_of_place = _places_left(len(true), top)
    discount = (gain_of_place > 0) * discounts(len(true))
    gain = shared_by_ties(gain_of_place, true)
    return float(gain @ shared_by_ties(discount, guess) / (gain @ shared_by_ties(discount, true)))


def kendall_tau(predicted: ArrayLike, truth: ArrayLike) -> float:
    """Kendall's tau-b over all items; 0 if either side ties them all."""
    from scipy.stats import kendalltau

    guess, true = map(tie_levels, aligned(predicted, truth))
    if not (guess.any() and true.any()):
        return 0.0
    return float(kendalltau(guess, true).statistic)


def top_merit(predicted: ArrayLike, truth: ArrayLike, top: int) -> float:
    """The mean true score of the predicted top k, among the items that have a true score."""
    guess, true = aligned(predicted, truth)
    known = ~np.isnan(true)
    return float(np.average(true[known], weights=in_top(guess[known], top))) if known.any() else nan


def merit_share(predicted: ArrayLike, truth: ArrayLike, top: int) -> float:
    """`top_merit` on a scale where the true top k have 1, and k items drawn at random have 0."""
    guess, true = aligned(predicted, truth)
    ours, best, chance = (top_merit(by, true, top) for by in (guess, true, np.zeros(len(true))))
    return (ours - chance) / (best - chance) if best - chance > TIE_TOLERANCE * abs(best) else nan


def percentage_error(scores: ArrayLike, truth: ArrayLike) -> Floats:
    """Goel's error of each item, 100·(score − truth)/truth. It is NaN where the truth is 0."""
    scored, true = aligned(scores, truth)
    return 100 * (scored - true) / np.where(true == 0, np.nan, true)


def mean_ranks(scores: ArrayLike) -> Floats:
    """Each item's rank from 1, with tied items at the middle of their places."""
    levels = tie_levels(scores)
    return shared_by_ties(np.arange(1.0, len(levels) + 1), levels)


def in_top(scores: ArrayLike, top: int) -> Floats:
    """1 for each item of the top k and 0 for the rest. Items tied at the cutoff have a fraction."""
    levels = tie_levels(scores)
    return shared_by_ties(np.sign(_places_left(len(levels), top)), levels)


def discounts(count: int) -> Floats:
    """1/log₂(1 + rank) for each place."""
    return 1 / np.log2(np.arange(count) + 2)


def aligned(*columns: ArrayLike) -> list[NDArray[Any]]:
    """Several values for each item, as arrays in the order of the first, which holds numbers."""
    if all(isinstance(column, pd.Series) for column in columns):
        named = [pd.Series(column).rename(str) for column in columns]
        items = named[0].index
        if not all(one.index.sort_values().equals(items.sort_values()) for one in named):
            raise InputError("Index every Series by the same items.", code="unlike-items")
        columns = tuple(one if one.index.equals(items) else one[items] for one in named)
    arrays = [np.asarray(columns[0], dtype=float), *map(np.asarray, columns[1:])]
    shapes = [array.shape for array in arrays]
    if len(set(shapes)) > 1 or len(shapes[0]) != 1 or not len(arrays[0]):
        raise InputError(
            f"Give one of each value an item, not {' and '.join(map(str, shapes))}.",
            code="unlike-items",
        )
    return arrays


def tie_levels(scores: ArrayLike) -> Ints:
    """0 for the items tied for best, 1 for the next distinct score, and so on."""
    scores = np.asarray(scores, dtype=float)
    order = np.argsort(-scores)
    known = scores[order[: np.count_nonzero(~np.isnan(scores))]]
    drops = np.zeros(len(scores), dtype=bool)
    if len(known):
        drops[1 : len(known)] = -np.diff(known) > TIE_TOLERANCE * np.abs(known).max()
        drops[len(known) : len(known) + 1] = True
    levels = np.empty(len(scores), dtype=np.int64)
    levels[order] = np.cumsum(drops)
    return levels


def shared_by_ties(value_of_place: Floats, levels: Ints) -> Floats:
    """For each item, the mean value of the places that its level covers."""
    return (sum_by(np.sort(levels), value_of_place) / np.bincount(levels))[levels]


def _places_left(count: int, top: int) -> Floats:
    if top < 1:
        raise InputError(f"top must be at least 1, not {top}.", code="bad-value")
    return np.maximum(min(top, count) - np.arange(count, dtype=float), 0)
