"""How a ranking treats a protected group, against all the other items.

The conventions are those of `sdrank.metrics`: high is best, a NaN ranks last, and tied items share
the places that they cover. `protected` is true for each item of the group. A measure is NaN where
it has no value, as when one side has no items.
"""

from collections.abc import Sequence
from math import nan

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError, require_known
from sdrank.data.notices import Use
from sdrank.data.ratings import Ratings
from sdrank.metrics import aligned, discounts, in_top, shared_by_ties, tie_levels


def protected_items(ratings: Ratings, protect: str | Sequence[str]) -> Mask:
    """Which of `ratings.items` are in one of the named groups."""
    if ratings.item_group is None:
        raise InputError(
            f"Protecting a group needs the items' groups, and {ratings.source} has none.",
            "Add a column named item_group, or name one with ",
            Use(item_group=...),
            ".",
            code="no-item-groups",
        )
    groups = sorted(set(ratings.item_group) - {""})
    names = [protect] if isinstance(protect, str) else list(protect)
    if not names:
        raise InputError(
            "No item group is protected.",
            "Name one, as in ",
            Use(protect=groups[-1] if groups else ...),
            ".",
            code="needs-protect",
        )
    for name in names:
        require_known("group to protect", name, groups)
    return np.isin(ratings.item_group, names)


def gap(scores: ArrayLike, protected: ArrayLike, truth: ArrayLike | None = None) -> float:
    """The protected items' mean error (score less truth), less the others'. 0 is fair.

    With no truth it is the difference of the two mean scores. Unscored items are left out.
    """
    if truth is None:
        error, inside = aligned(scores, protected)
    else:
        scored, inside, true = aligned(scores, protected, truth)
        error = scored - true
    known = ~np.isnan(error)
    own, others = _group_means(np.nan_to_num(error), inside, known)
    return own - others


def top_share(merit: ArrayLike, protected: ArrayLike, top: int) -> float:
    """The share of the top k that goes to protected items."""
    merit, inside = aligned(merit, protected)
    return float(np.average(inside != 0, weights=in_top(merit, top)))


def selection_ratio(merit: ArrayLike, protected: ArrayLike, top: int) -> float:
    """The share of the protected items that reach the top k, over that of the others. 1 is parity.

    This is the ratio of the four-fifths rule, also called disparate impact.
    """
    merit, inside = aligned(merit, protected)
    return _ratio(*_group_means(in_top(merit, top), inside))


def opportunity_gap(merit: ArrayLike, protected: ArrayLike, truth: ArrayLike, top: int) -> float:
    """Among the true top k, the share of the protected that is chosen, less that of the others.

    0 is equal opportunity (Hardt, Price and Srebro, 2016).
    """
    merit, inside, true = aligned(merit, protected, truth)
    own, others = _group_means(in_top(merit, top), inside, in_top(true, top))
    return own - others


def exposure_ratio(merit: ArrayLike, protected: ArrayLike) -> float:
    """The protected items' mean exposure, 1/log₂(1 + rank), over the others'. 1 is parity.

    See Singh and Joachims, Fairness of Exposure in Rankings (2018).
    """
    merit, inside = aligned(merit, protected)
    return _ratio(*_group_means(shared_by_ties(discounts(len(merit)), tie_levels(merit)), inside))


def ndkl(merit: ArrayLike, groups: ArrayLike) -> float:
    """How far the mix of groups in each top i is from the mix of all items. 0 is best.

    It is the mean over i of the Kullback–Leibler divergence in nats, weighted by 1/log₂(1 + i)
    (Geyik, Ambler and Kenthapadi, 2019). `groups` has any label for each item.
    """
    merit, labels = aligned(merit, groups)
    levels, places = tie_levels(merit), np.arange(1, len(merit) + 1)
    level_of_place, tied = np.sort(levels), np.bincount(levels)
    divergence = np.zeros(len(merit))
    for label in np.unique(labels):
        member = labels == label
        seats = (np.bincount(levels, member) / tied)[level_of_place]
        divergence += rel_entr(np.cumsum(seats) / places, member.mean())
    return float(np.average(divergence, weights=discounts(len(merit))))


def _group_means(
    values: Floats, protected: Floats, weights: Floats | Mask | float = 1.0
) -> tuple[float, float]:
    """The weighted mean of the protected items' values, and that of the others'."""
    own, others = weights * (protected != 0), weights * (protected == 0)
    return _ratio(values @ own, own.sum()), _ratio(values @ others, others.sum())


def _ratio(above: float, below: float) -> float:
    return float(above / below) if below else nan
