"""The one posterior of the model in `priors`, put together from blocks that share no judge."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sdrank.data.arrays import Floats, Ints, Names, sum_by
from sdrank.data.errors import require_known
from sdrank.data.ratings import Ratings
from sdrank.data.threads import one_thread
from sdrank.inference.block import Block, fit_block
from sdrank.model.fitted import Calibration

PANELS = ("auto", "random", "as-scored")


class Placed(NamedTuple):
    """A block, and the positions in the whole ratings of its items and judges."""

    block: Block
    items: Ints
    judges: Ints


@dataclass(frozen=True, eq=False)
class Posterior:
    """What the scores say of the items and the judges. With no score it has no block."""

    ratings: Ratings
    calibration: Calibration
    panels: str
    blocks: tuple[Placed, ...]

    def of_items(self, value: Callable[[Block], Floats | float], rest: float = np.nan) -> Floats:
        """A value for each of `ratings.items`, which is `rest` where it has no score."""
        values = np.full(len(self.ratings.items), rest)
        for block, items, _ in self.blocks:
            values[items] = value(block)
        return values

    def of_judges(
        self, value: Callable[[Block], Floats | Ints | float], rest: float = np.nan
    ) -> Floats:
        """The same for each of `ratings.judges`."""
        values = np.full(len(self.ratings.judges), rest)
        for block, _, judges in self.blocks:
            values[judges] = value(block)
        return values

    @cached_property
    def kind(self) -> Ints:
        """Each judge's place in `weights.KINDS`; 0 unless discounted."""
        return self.of_judges(lambda block: block.screening.kind, 0.0).astype(np.int64)

    @cached_property
    def heats(self) -> Ints:
        """A number for each item's heat; −1 where it has no score."""
        heat = np.full(len(self.ratings.items), -1)
        for block, items, _ in self.blocks:
            heat[items] = block.heat + heat.max() + 1
        return heat

    @cached_property
    def usable(self) -> Ints:
        """How many of each item's scores are from judges who are not discounted."""
        ratings = self.ratings
        counts = sum_by(ratings.item, (self.kind == 0)[ratings.judge], len(ratings.items))
        return counts.astype(np.int64)


@one_thread()
def fit_posterior(
    ratings: Ratings, calibration: Calibration | None = None, panels: str = "auto"
) -> Posterior:
    """Fit each block by itself, so that one cannot affect another."""
    require_known("way to compare panels", panels, PANELS)
    calibration, blocks = calibration or Calibration(), []
    stage = stages(ratings)
    # Every pair of groups has one effect, which ties all the categories together.
    for reviews in _blocks(ratings, split=calibration.favouritism != "table"):
        part, items, judges = _compact(ratings, reviews)
        block = fit_block(part, pd.factorize(stage[items])[0], calibration, panels)
        blocks.append(Placed(block, items, judges))
    return Posterior(ratings, calibration, panels, tuple(blocks))


def categories(ratings: Ratings) -> Ints:
    """A number for each item's category, from 0."""
    if ratings.category is None:
        return np.zeros(len(ratings.items), dtype=np.int64)
    return pd.factorize(ratings.category)[0]


def stages(ratings: Ratings) -> Ints:
    """The same with each round of a knockout apart, since it has a level of its own."""
    if ratings.reached is None:
        return categories(ratings)
    return pd.factorize(categories(ratings) * (ratings.reached.max() + 1) + ratings.reached)[0]


def _blocks(ratings: Ratings, split: bool) -> list[Ints | slice]:
    """The reviews of each set of categories that judges link."""
    if not len(ratings):
        return []
    if ratings.category is None or not split:
        return [slice(None)]
    category = categories(ratings)[ratings.item]
    size = category.max() + 1 + len(ratings.judges)
    links = csr_array((np.ones(len(ratings)), (category, size - 1 - ratings.judge)), (size, size))
    block = pd.factorize(connected_components(links, directed=False)[1][category])[0]
    return [*np.split(np.argsort(block, kind="stable"), np.cumsum(np.bincount(block))[:-1])]


def _compact(ratings: Ratings, reviews: Ints | slice) -> tuple[Ratings, Ints, Ints]:
    """These reviews with only their own items and judges, and the positions of those."""
    whole = isinstance(reviews, slice) and not len(ratings.comparisons)
    if whole and ratings.reviews.all() and ratings.load.all():
        return ratings, np.arange(len(ratings.items)), np.arange(len(ratings.judges))
    item, items = pd.factorize(ratings.item[reviews], sort=True)
    judge, judges = pd.factorize(ratings.judge[reviews], sort=True)

    def own(labels: Names | None, positions: Ints) -> Names | None:
        return None if labels is None else labels[positions]

    part = Ratings(
        ratings.items[items],
        ratings.judges[judges],
        item,
        judge,
        ratings.score[reviews],
        ratings.confidence[reviews],
        item_group=own(ratings.item_group, items),
        judge_group=own(ratings.judge_group, judges),
        source=ratings.source,
    )
    return part, items, judges
