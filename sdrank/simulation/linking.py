"""Join panels that share no judge, so that all scores can be compared.

A review outside a spanning tree of its panel is spare: it can go without splitting the panel.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from sdrank.data.arrays import Ints, Mask
from sdrank.data.errors import InputError
from sdrank.simulation.designs import Cells


def require_linkable(items: int, judges: int, reviews: int, cure: str) -> None:
    """Refuse a design with fewer reviews than a tree through its items and judges has edges."""
    if reviews < items + min(judges, reviews) - 1:
        raise InputError(
            f"Linking {items:,} items through {judges:,} judges takes at least "
            f"{items + judges - 1:,} reviews, and this gives {reviews:,}.",
            cure,
            code="too-few-reviews",
        )


def count_panels(cells: Cells) -> int:
    """How many sets of items share no judge."""
    return int(_panels_and_spares(cells)[0].max()) + 1


def linked(cells: Cells, barred: csr_array | None = None) -> Cells:
    """Join panels by trading a spare review's item for one of another panel.

    A trade changes no load or review count, and never makes a pair that `barred` marks.
    """
    cells = Cells(cells.item.copy(), cells.judge)
    panel, spare = _panels_and_spares(cells)
    waiting = np.split(np.argsort(panel, kind="stable"), np.cumsum(np.bincount(panel))[:-1])
    waiting.sort(key=lambda reviews: -spare[reviews].sum())
    while len(waiting) > 1:
        pool, others, waiting = waiting[0][spare[waiting[0]]], waiting[1:], []
        for reviews in others:
            spares_first = reviews[np.argsort(~spare[reviews], kind="stable")]
            used = _trade(cells, pool, spares_first, barred)
            if used is None:
                waiting.append(reviews)
            else:
                pool = np.concatenate([pool[pool != used], reviews[spare[reviews]]])
    return cells


def bridged(cells: Cells, barred: csr_array) -> Cells:
    """Join the panels that no trade could, by handing a spare review to a judge of another."""
    item, judge = cells = Cells(cells.item, cells.judge.copy())
    while (found := _panels_and_spares(cells))[0].any():
        panel, spare = found
        loads = np.bincount(judge, minlength=barred.shape[1])
        home = np.zeros_like(loads)
        home[judge] = panel
        for taker in np.argsort(loads, kind="stable")[np.count_nonzero(loads == 0) :]:
            free = ~barred[:, [taker]].toarray()[item, 0]
            offered = np.flatnonzero(spare & free & (panel != home[taker]))
            if len(offered):
                judge[offered[loads[judge[offered]].argmax()]] = taker
                break
        else:
            break
    return cells


def _trade(cells: Cells, pool: Ints, reviews: Ints, barred: csr_array | None) -> int | None:
    """Swap the items of one of `pool` and one of `reviews`, and return which of `pool`."""
    item, judge = cells
    for theirs in reviews if len(pool) else ():
        usable = pool
        if barred is not None:
            same = np.full(len(pool), theirs)
            usable = pool[~(barred[item[same], judge[pool]] | barred[item[pool], judge[same]])]
        if len(usable):
            item[[usable[0], theirs]] = item[[theirs, usable[0]]]
            return int(usable[0])
    return None


def _panels_and_spares(cells: Cells) -> tuple[Ints, Mask]:
    """Each review's panel, and whether it is spare."""
    node = cells.judge + cells.item.max() + 1
    number = np.arange(1.0, len(node) + 1)
    # Before SciPy 1.17.1 the spanning tree takes only 32-bit indices.
    ends = cells.item.astype(np.int32), node.astype(np.int32)
    graph = csr_array((number, ends), shape=(node.max() + 1,) * 2)
    labels = connected_components(graph, directed=False)[1]
    panel = np.unique(labels[cells.item], return_inverse=True)[1]
    spare = np.ones(len(node), dtype=bool)
    if panel.any():
        spare[minimum_spanning_tree(graph).data.astype(int) - 1] = False
    return panel, spare
