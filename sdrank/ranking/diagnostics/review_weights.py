"""Restate a solved model as something a person can check: adjusted reviews and their weights.

With quadratic penalties, an item's score is stationary where it equals a weighted average of its
reviews, each shifted by one amount a judge. A judge with deviation weight t, separation weight s
and n reviews has the weight t + 2sn, and the shift is 2sn / (t + 2sn) of the judge's mean
residual. On the grid this holds to half a step. No other penalty gives an average.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints
from sdrank.data.ratings import Ratings
from sdrank.inference.posterior import categories
from sdrank.model import Model, Quadratic
from sdrank.ranking.ranking import Ranking


@dataclass(frozen=True, eq=False)
class ReviewWeights:
    """All amounts are in the file's own units and direction, and are added to a review."""

    ranking: Ranking
    averages: bool
    """Whether scores are weighted averages. If not, the amounts only describe the judges."""
    judge_shift: Floats
    """The correction of each review for its judge's severity."""
    group_shift: Floats
    """The correction of each review for the item's and the judge's groups."""
    weight: Floats

    @property
    def direction(self) -> int:
        """What turns a score into merit, of which more is better."""
        return self.ranking.settings.sign

    @property
    def decimals(self) -> int:
        """Enough to tell neighbouring scores apart."""
        return max(2, int(np.ceil(-np.log10(self.ranking.step) - 1e-9)))

    @cached_property
    def mean_ranks(self) -> Floats:
        ratings = self.ranking.ratings
        return ratings.ranks(self.direction * ratings.means.round(12))

    @cached_property
    def ties(self) -> Ints:
        """How many other items share each item's rank."""
        return self._ties(self.ranking.ranks)

    @cached_property
    def mean_ties(self) -> Ints:
        return self._ties(self.mean_ranks)

    def _ties(self, ranks: Floats) -> Ints:
        code = pd.factorize(self.category * len(ranks) + ranks, use_na_sentinel=False)[0]
        return np.bincount(code)[code] - 1

    @cached_property
    def category(self) -> Ints:
        """A number for each item's category."""
        return categories(self.ranking.ratings)

    @cached_property
    def adjusted(self) -> Floats:
        return self.ranking.ratings.score + self.judge_shift + self.group_shift

    @cached_property
    def severity(self) -> Floats:
        """How many points harsher each judge is than is typical; NaN for one with no score."""
        ratings = self.ranking.ratings
        shift = averages_by(ratings.judge, self.judge_shift, len(ratings.judges))
        return self.direction * shift + 0.0

    @cached_property
    def consensus(self) -> Floats:
        """Each item's weighted average of adjusted reviews."""
        ratings = self.ranking.ratings
        return averages_by(ratings.item, self.adjusted, len(ratings.items), self.weight)

    @cached_property
    def others(self) -> Floats:
        """For each review, the same average over the item's other reviews; NaN if it has none."""
        item = self.ranking.ratings.item
        total = np.bincount(item, self.weight)[item]
        rest = np.where(total - self.weight > 1e-9 * total, total - self.weight, np.nan)
        return self.consensus[item] + self.weight * (self.consensus[item] - self.adjusted) / rest


def averages_by(code: Ints, values: Floats, size: int, weight: Floats | None = None) -> Floats:
    """The average of the values of each code; NaN where there is none."""
    total = np.bincount(code, weight, size)
    sums = np.bincount(code, values if weight is None else values * weight, size)
    return sums / np.where(total > 0, total, np.nan)


def weigh_reviews(ranking: Ranking) -> ReviewWeights:
    """Work out each review's shift and weight from the scores."""
    ratings, model = ranking.ratings, ranking.model
    offset = group_shift = np.zeros(len(ratings))
    if model.adjustments is not None:
        offset = model.adjustments.judge_offsets(ratings)
        group_shift = 0.0 - model.adjustments.group_offsets(ratings)
    residual = ranking.scores[ratings.item] - (ratings.score - offset + group_shift)
    averages = is_average(model)
    weight = np.zeros(len(ratings))
    for terms in ranking.review_terms.deviation():
        factor = terms.penalty.weight if averages and isinstance(terms.penalty, Quadratic) else 1
        weight[terms.slot] = factor * terms.weight
    shift = np.zeros(len(ratings))
    if not averages:
        shift = _described_shift(ratings, residual)
    else:
        cliques, review = ranking.review_terms.cliques()
        if cliques is not None:
            weight[review] += cliques.weight
            mean_residual = residual[review] - cliques.centred(residual[review])
            shift[review] = mean_residual * cliques.weight / weight[review]
    return ReviewWeights(ranking, averages, shift - offset, group_shift, weight)


def is_average(model: Model) -> bool:
    penalties = [model.separation, model.deviation, *(rule.penalty for rule in model.rules)]
    return all(isinstance(each, Quadratic | None) for each in penalties) and not any(
        rule.depends_on_items for rule in model.rules_for("separation")
    )


def _described_shift(ratings: Ratings, residual: Floats) -> Floats:
    """Each judge's mean residual against that of the panel, which exp(−d) lifts as a whole."""
    panel = ratings.panel[ratings.item]
    residual = residual - averages_by(panel, residual, 0)[panel]
    mean = averages_by(ratings.judge, residual, len(ratings.judges))
    # One review cannot tell a judge's severity from a disagreement.
    return np.where(ratings.load > 1, mean, 0)[ratings.judge]
