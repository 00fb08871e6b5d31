"""Which judge sees which item, as pairs of positions. Time and memory follow the reviews."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sdrank.data.arrays import Ints
from sdrank.data.errors import InputError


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
        raise InputError(
            f"{count} panels need at least {count} judges.",
            "Add judges or raise load.",
            code="too-few-judges",
        )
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


def dealt_evenly(items: int, judges: int, reviews: int, rng: Generator) -> Cells:
    """Exactly `reviews` judges an item, with loads that differ by at most one."""
    return dealt(items, rng.permutation(even_split(items * reviews, judges)), rng)
