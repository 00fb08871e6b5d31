"""Which judge sees which item, as pairs of positions. Time and memory follow the reviews."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from sdrank.arrays import Ints, Mask
from sdrank.errors import InputError


class Cells(NamedTuple):
    """One entry a review."""

    item: Ints
    judge: Ints


def even_split(total: int, parts: int) -> Ints:
    """Sizes that add up to `total` and differ by at most one."""
    return total // parts + (np.arange(parts) < total % parts)


def cyclic(items: int, judges: int, load: int) -> Cells:
    """Goel's Theorem 4.1: each judge takes the next `load` items, wrapping round."""
    position = np.arange(judges * load)
    return Cells(position % items, position // load)


def in_panels(order: Ints, judges: int, load: int) -> Cells:
    """Cut `order` into panels of at most `load` items; a panel's judges see all of them."""
    count = -(-len(order) // load)
    if judges < count:
        raise InputError(f"{count} panels need at least {count} judges. Add judges or raise load.")
    sizes = even_split(len(order), count)
    panel = np.repeat(np.arange(count), even_split(judges, count))
    judge = np.repeat(np.arange(judges), sizes[panel])
    seat = np.arange(len(judge)) - (np.cumsum(sizes[panel]) - sizes[panel])[judge]
    return Cells(order[(np.cumsum(sizes) - sizes)[panel[judge]] + seat], judge)


def dealt(items: int, loads: Ints, rng: Generator) -> Cells:
    """Deal shuffled packs of the items, so that their review counts differ by at most one."""
    judge = np.repeat(np.arange(len(loads)), loads)
    ends = np.cumsum(loads)
    packs = rng.permuted(np.tile(np.arange(items), (-(-len(judge) // items), 1)), axis=1)
    item = packs.reshape(-1)
    seams = np.arange(items, len(judge), items)
    # A hand that spans two packs must not draw an item that it already holds.
    for seam in seams[judge[seams] == judge[seams - 1]]:
        end, pack = ends[judge[seam]], packs[seam // items]
        held = np.zeros(items, dtype=bool)
        held[item[end - loads[judge[seam]] : seam]] = True
        later = np.ones(items, dtype=bool)
        later[np.flatnonzero(~held[pack])[: end - seam]] = False
        pack[:] = np.concatenate([pack[~later], rng.permutation(pack[later])])
    return Cells(item[: len(judge)], judge)


def require_linkable(items: int, judges: int, reviews: int, cure: str) -> None:
    """Refuse a design with fewer reviews than a tree through its items and judges has edges."""
    needed = items + min(judges, reviews) - 1
    if reviews < needed:
        raise InputError(
            f"Linking {items:,} items through {judges:,} judges takes at least "
            f"{items + judges - 1:,} reviews, and this gives {reviews:,}. {cure}"
        )


def linked(cells: Cells, barred: csr_array | None = None) -> Cells:
    """Join panels that share no judge by trading items, which changes no load or review count.

    A review outside a spanning tree can go without splitting its panel. Trading it with any
    review of another panel joins the two. No trade makes a pair that `barred` marks.
    """
    item, judge = cells.item.copy(), cells.judge
    panel, spare = _panels_and_spare_reviews(cells)
    members = np.split(np.argsort(panel, kind="stable"), np.cumsum(np.bincount(panel))[:-1])
    members.sort(key=lambda reviews: -spare[reviews].sum())
    pool = members[0][spare[members[0]]]
    for reviews in members[1:]:
        for theirs in reviews[np.argsort(~spare[reviews], kind="stable")]:
            usable = _tradable(Cells(item, judge), pool, theirs, barred)
            if len(usable):
                ours = usable[0]
                item[[ours, theirs]] = item[[theirs, ours]]
                pool = np.concatenate([pool[pool != ours], reviews[spare[reviews]]])
                break
    return Cells(item, judge)


def count_panels(cells: Cells) -> int:
    """How many sets of items share no judge."""
    return int(_panels_and_spare_reviews(cells)[0].max()) + 1


def _tradable(cells: Cells, pool: Ints, review: int, barred: csr_array | None) -> Ints:
    if barred is None or not len(pool):
        return pool
    item, judge = np.full(len(pool), cells.item[review]), np.full(len(pool), cells.judge[review])
    return pool[~(barred[item, cells.judge[pool]] | barred[cells.item[pool], judge])]


def _panels_and_spare_reviews(cells: Cells) -> tuple[Ints, Mask]:
    node = cells.judge + cells.item.max() + 1
    number = np.arange(1.0, len(node) + 1)
    graph = csr_array((number, (cells.item, node)), shape=(node.max() + 1,) * 2)
    labels = connected_components(graph, directed=False)[1]
    panel = np.unique(labels[cells.item], return_inverse=True)[1]
    spare = np.ones(len(node), dtype=bool)
    if panel.any():
        spare[minimum_spanning_tree(graph).data.astype(int) - 1] = False
    return panel, spare
