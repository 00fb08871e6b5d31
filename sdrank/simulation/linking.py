"""Join panels that share no judge, so that all scores can be compared.

A review outside a spanning tree of its panel is spare: it can go without splitting the panel.
"""

from __future__ import annotations

from collections import deque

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


def linked(cells: Cells) -> Cells:
    """Join panels by trading a spare review's item for one of another panel.

    A trade changes no load or review count.
    """
    item = cells.item.copy()
    panel, spare = _panels_and_spares(cells)
    panels = np.split(np.argsort(panel, kind="stable"), np.cumsum(np.bincount(panel))[:-1])
    first, *others = sorted(panels, key=lambda reviews: -spare[reviews].sum())
    pool = deque(first[spare[first]])
    for reviews in others:
        if not pool:
            break
        ours, theirs = pool.popleft(), reviews[spare[reviews].argmax()]
        item[[ours, theirs]] = item[[theirs, ours]]
        pool.extend(reviews[spare[reviews]])
    return Cells(item, cells.judge)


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
