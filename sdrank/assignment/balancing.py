"""Spread reviews evenly over judges who have conflicts. `barred` is items × judges."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

from sdrank.data.arrays import Mask
from sdrank.data.limits import CANDIDATES
from sdrank.simulation.designs import Cells, dealt_evenly

MIXING_ROUNDS = 12


def balanced(barred: csr_array, reviews: int, rng: Generator) -> Cells:
    """Give each item `reviews` judges, with the heaviest load as light as it can be.

    It chooses among a few random judges an item, and among more only if that falls short.
    """
    items, judges = barred.shape
    allowed = items - barred.sum(axis=0)
    offered = reviews
    while True:
        offered = min(2 * offered + 2, judges)
        CANDIDATES.check(items * offered, "Plan each track on its own.")
        offer = _offer(barred, offered, allowed < items / 2, rng)
        if np.bincount(offer.item, minlength=items).min() < reviews:
            continue
        chosen = _fill_evenly(offer, items, judges, reviews)
        loads = np.bincount(chosen.judge, minlength=judges)
        if offered == judges or (loads >= np.minimum(allowed, loads.max() - 1)).all():
            return _mixed(chosen, barred, rng)


def _offer(barred: csr_array, offered: int, choosy: Mask, rng: Generator) -> Cells:
    """Random pairs free of conflict, with every such pair of the `choosy` judges."""
    item, judge = dealt_evenly(*barred.shape, offered, rng)
    keep = ~barred[item, judge] & ~choosy[judge]
    columns = np.flatnonzero(choosy)
    rows, which = np.nonzero(~barred[:, columns].toarray())
    return Cells(np.append(item[keep], rows), np.append(judge[keep], columns[which]))


def _fill_evenly(offer: Cells, items: int, judges: int, reviews: int) -> Cells:
    """Raise a common cap on the loads until a maximum flow serves every item.

    Each flow starts from the last, and so never lowers a judge's load.
    """
    source, sink = items + judges, items + judges + 1
    tail = np.concatenate([offer.item, np.full(items, source), items + np.arange(judges)])
    head = np.concatenate([items + offer.judge, np.arange(items), np.full(judges, sink)])

    def network(cell: int, item: int, judge: int) -> csr_array:
        capacity = np.repeat(
            np.array([cell, item, judge], np.int32), [len(offer.item), items, judges]
        )
        return csr_array((capacity, (tail, head)), shape=(sink + 1, sink + 1))

    missing = items * reviews
    cap = min(missing // judges, int(np.bincount(offer.judge, minlength=judges).min()))
    residual = network(1, reviews, cap)
    while True:
        found = maximum_flow(residual, source, sink)
        residual, missing = residual - found.flow, missing - int(found.flow_value)
        if not missing:
            used = residual[offer.item, items + offer.judge] == 0
            return Cells(offer.item[used], offer.judge[used])
        residual += network(0, 0, max(1, missing // judges))


def _mixed(cells: Cells, barred: csr_array, rng: Generator) -> Cells:
    """Trade items at random. A flow tends to give neighbouring items the same few judges."""
    item, judge = cells.item.copy(), cells.judge
    for _ in range(MIXING_ROUNDS):
        pairs = rng.permutation(len(item))[len(item) % 2 :].reshape(2, -1)
        given, taker = item[pairs[::-1]].ravel(), judge[pairs].ravel()
        held_and_new = np.append(item, given) * barred.shape[1] + np.append(judge, taker)
        repeated = pd.Index(held_and_new).duplicated()[len(item) :]
        pairs = pairs[:, ~(repeated | barred[given, taker]).reshape(2, -1).any(axis=0)]
        item[pairs] = item[pairs[::-1]]
    return Cells(item, judge)
