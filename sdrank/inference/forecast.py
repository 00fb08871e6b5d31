"""What the posterior expects of the reviews that have not been given.

The target is each item's mean over all the judges who are not discounted. Its scores so far are
a known part of that mean. Everything here is in score points, turned so that high is best.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints
from sdrank.inference.adjustments import group_corrections
from sdrank.inference.block import Block
from sdrank.inference.design import MERIT, Role
from sdrank.inference.posterior import Posterior, stages


class Forecast(Protocol):
    """Beliefs that can take in one more review without a new fit."""

    @property
    def expected(self) -> Floats:
        """Each item's expected mean."""

    def variance(self) -> Floats:
        """The variance of each item's mean."""

    def explained(self, items: Ints, judges: Ints) -> Floats:
        """How much of that each review would remove. `judges` has a row for each item."""

    def suppose(self, items: Ints, judges: Ints) -> None:
        """Take in reviews that have been asked for, as if they will be just what is expected."""

    def learn(self, item: int, judge: int, score: float) -> None:
        """Take in an answer."""


@dataclass(eq=False)
class Additive:
    """The forecast without latent factors. It takes time in proportion to the reviews.

    The items are taken one at a time, each with the doubt in its judges' offsets added.
    """

    level: Floats
    """Each item's expected merit before its own reviews."""
    spread: Floats
    """The variance of its merit about that."""
    scale: Floats
    noise: Floats
    """The variance of a typical judge's review of it."""
    offset: Floats
    offset_variance: Floats
    """In units of the noise variance."""
    weight: Floats
    counts: Floats
    """1 for a judge who is part of the target, and 0 for one who is discounted."""
    score: Floats
    """Each review's score, less any favouritism."""
    sums: Floats
    """Over each item's reviews, a row each: their weights, their weighted departures from `level`,
    the weighted doubt in their offsets, those that count, and the departures of those."""

    @classmethod
    def of(cls, posterior: Posterior, sign: int) -> Additive:
        ratings, stage = posterior.ratings, stages(posterior.ratings)

        def of_items(values: Floats, otherwise: float) -> Floats:
            """An item with no score is like the rest of its category, or else like all."""
            if not np.isnan(values).any():
                return values
            known = pd.Series(values)
            known = known.fillna(known.groupby(stage).transform("mean"))
            return np.asarray(known.fillna(known.mean()).fillna(otherwise), np.float64)

        levels = [role for role in MERIT if role is not Role.ITEM]
        level = posterior.of_items(lambda block: block.centre + block.by_item(*levels))
        spread = posterior.of_items(
            lambda block: block.variance(Role.ITEM) * block.scales.spread**2
        )
        noise = posterior.of_items(lambda block: block.variance(None) * block.item_noise**2)
        doubt = posterior.of_judges(_offset_variances)
        doubt = np.nan_to_num(doubt, nan=np.nanmax(doubt) if len(ratings) else 0)
        forecast = cls(
            sign * of_items(level, 0),
            of_items(spread, 1),
            of_items(posterior.of_items(lambda block: block.scales.unit), 1),
            of_items(noise, 1),
            sign * posterior.of_judges(lambda block: block.offsets, 0.0),
            doubt,
            posterior.of_judges(lambda block: block.screening.weight, 1.0),
            (posterior.kind == 0) * 1.0,
            sign * (ratings.score - group_corrections(posterior)),
            np.zeros((5, len(ratings.items))),
        )
        confidence = ratings.confidence / (ratings.confidence.mean() if len(ratings) else 1)
        item, judge = ratings.item, ratings.judge
        forecast._add(item, judge, forecast.departure(item, judge, forecast.score), confidence)
        return forecast

    def departure(self, item: Ints, judge: Ints, score: Floats) -> Floats:
        """What is left of scores once the item's level and the judge's offset are taken off."""
        return score - self.level[item] - self.scale[item] * self.offset[judge]

    @property
    def expected(self) -> Floats:
        seen, departures = self.sums[3:]
        panel = self.counts.sum()
        offset = self.scale * (self.counts @ self.offset)
        return self.level + (offset + departures + (panel - seen) * self._quality()) / panel

    def variance(self) -> Floats:
        unseen, panel = self._unseen(), self.counts.sum()
        return unseen**2 * self._merit_variance() + unseen * self.noise / panel

    def explained(self, items: Ints, judges: Ints) -> Floats:
        merit, noise = self._merit_variance(items)[:, None], self.noise[items, None]
        own = noise / self.weight[judges]
        shift = self._unseen(items)[:, None] * merit + own * self.counts[judges] / self.counts.sum()
        return shift**2 / (merit + own + noise * self.offset_variance[judges])

    def suppose(self, items: Ints, judges: Ints) -> None:
        self._add(items, judges, self._quality(items), 1.0)

    def learn(self, item: int, judge: int, score: float) -> None:
        items, judges = np.array([item]), np.array([judge])
        self._add(items, judges, self.departure(items, judges, np.array([score])), 1.0)

    def _add(self, item: Ints, judge: Ints, departure: Floats, confidence: Floats | float) -> None:
        weight, counts = confidence * self.weight[judge], self.counts[judge]
        doubt = weight**2 * self.offset_variance[judge]
        terms = weight, weight * departure, doubt, counts, counts * departure
        for row, values in zip(self.sums, terms, strict=True):
            np.add.at(row, item, values)

    def _precision(self, items: Ints | slice) -> Floats:
        return self.sums[0, items] + self.noise[items] / self.spread[items]

    def _quality(self, items: Ints | slice = slice(None)) -> Floats:
        return self.sums[1, items] / self._precision(items)

    def _merit_variance(self, items: Ints | slice = slice(None)) -> Floats:
        precision = self._precision(items)
        return self.noise[items] * (1 + self.sums[2, items] / precision) / precision

    def _unseen(self, items: Ints | slice = slice(None)) -> Floats:
        """The share of the target that is still to come."""
        return 1 - self.sums[3, items] / self.counts.sum()


def _offset_variances(block: Block) -> Floats:
    fitted = block.likeliest
    return fitted.system.variances[fitted.design.span[Role.JUDGE]]
