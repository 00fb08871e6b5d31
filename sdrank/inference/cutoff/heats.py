"""The panels that items were first judged in, still found after extra reviews have linked them."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack
from scipy.sparse.csgraph import connected_components

from sdrank.data.arrays import Ints
from sdrank.data.ratings import Ratings

# Comparing sets of judges takes the square of their number.
_MOST_SETS = 3000


def memberships(ratings: Ratings) -> csr_array:
    """Items × groups that may differ in strength: the heats, and then the categories."""
    heats = _heats(ratings)
    # A heat of one item has no level apart from that item's quality, so all such share one.
    single = heats.sum(axis=0) <= 1
    heats = heats @ _indicator(pd.factorize(np.where(single, -1, np.arange(len(single))))[0])
    if ratings.category is None:
        return heats
    return csr_array(hstack([heats, _indicator(pd.factorize(ratings.category)[0])]))


def _heats(ratings: Ratings) -> csr_array:
    """Each item's share in each heat; an unrated item has none.

    An item whose judges include all those of another may have had extra reviews. Without such
    items the design falls back into its heats, and each of them joins the heats that it covers.
    """
    seen = np.zeros((len(ratings.items), len(ratings.judges)), dtype=bool)
    seen[ratings.item, ratings.judge] = True
    rows = np.array([row.tobytes() for row in np.packbits(seen, axis=1)], dtype=object)
    judge_set = pd.factorize(rows)[0]
    first = np.unique(judge_set, return_index=True)[1]
    if len(first) > _MOST_SETS or not len(ratings):
        return _indicator(ratings.panel)
    sets, size = csr_array(seen[first], dtype=np.int32), ratings.reviews[first]
    shared = csr_array(sets @ sets.T).toarray()
    covers = (shared == size) & (size > 0)
    plain = covers.sum(axis=1) == 1
    heat = connected_components(csr_array(shared[plain][:, plain]), directed=False)[1]
    votes = csr_array(covers[:, plain] * np.bincount(judge_set)[plain]) @ _indicator(
        heat.astype(np.int64)
    )
    return csr_array(votes / np.maximum(votes.sum(axis=1), 1)[:, None])[judge_set]


def _indicator(label: Ints) -> csr_array:
    """A row for each label, with a one in its column; a negative label has none."""
    rows = np.flatnonzero(label >= 0)
    shape = len(label), label.max(initial=0) + 1
    return csr_array((np.ones(len(rows)), (rows, label[rows])), shape=shape)
