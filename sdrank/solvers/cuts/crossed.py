"""Minimum cuts of fully crossed panels, which need only a sort."""

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.solvers.cuts.coupling import Edges
from sdrank.solvers.cuts.mincut import cheapest_set


def best_prefixes(component: Ints, solo: Floats, pair: Floats) -> Mask:
    """The minimum cut of complete graphs with equal weights: some of the cheapest items of each."""
    order = np.lexsort((solo, component))
    begins = np.diff(component[order], prepend=-1) != 0
    starts, member = np.flatnonzero(begins), np.cumsum(begins) - 1
    place = np.arange(len(order)) - starts[member]
    total = solo[order] - 2 * pair[order] * place
    # Running sums by doubling stay inside each component; one shared sum would lose the tilt.
    for doubling in range(int(place.max()).bit_length()):
        back = 2**doubling
        total[back:] += np.where(place[back:] >= back, total[:-back], 0)
    least = np.minimum.reduceat(total, starts)[member]
    last = np.maximum.reduceat(np.where((total == least) & (total < 0), place, -1), starts)
    chosen = np.empty(len(order), dtype=bool)
    chosen[order] = place <= last[member]
    return chosen


def pooled(cost: Floats, pusher: Ints, pushed: Ints) -> Floats:
    """The isotonic regression of the costs, in which no item costs more than one that pushes it.

    A set that obeys the orders costs at least its pooled costs, and exactly that if it is all
    those below some level. So the best prefix by pooled cost is the best set under the orders.
    """
    items, ends = np.unique(np.append(pusher, pushed), return_inverse=True)
    pusher, pushed = np.split(ends, 2)
    own, pool = cost[items], np.zeros(len(items), dtype=np.int64)
    while True:
        mean = (sum_by(pool, own) / np.bincount(pool))[pool]
        inner = pool[pusher] == pool[pushed]
        cheaper = cheapest_set(own - mean, *Edges.none(), (pusher[inner], pushed[inner]))
        split = np.unique(2 * pool + cheaper, return_inverse=True)[1]
        if split.max() == pool.max():
            cost = cost.copy()
            cost[items] = mean
            return cost
        pool = split
