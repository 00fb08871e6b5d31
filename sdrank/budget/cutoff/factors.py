"""A factor model of the whole score table, and what it says of each item and each judge.

    score = heat's level + judge's offset + judge's loadings · item's factors + judge's noise

The factors are standard normal. The first is the quality that all judges look for, and the rest
are tastes. Inference is variational, as in Bishop's "Variational principal components" (1999),
so a taste that the scores do not support shrinks to nothing. Scores are in standard units.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_array, csr_array

from sdrank.arrays import Floats
from sdrank.ratings import Ratings


@dataclass(frozen=True, eq=False)
class FactorModel:
    """Everything that is shared between items."""

    judges: Floats
    """A row a judge: the offset, and then the loadings."""
    doubt: Floats
    """The covariance of each of those rows, were the items' factors known."""
    noise: Floats
    """Each judge's noise variance."""
    spread: Floats
    """The variance between judges of each column of `judges`."""
    heats: csr_array
    """Items × heats."""
    levels: Floats
    """Each heat's level."""
    joint: int
    """How many columns of `judges` are estimated. The others keep their first values."""

    @property
    def loadings(self) -> Floats:
        return self.judges[:, 1:]

    @property
    def unknowns(self) -> int:
        """The length of the shared vector: the estimated columns in turn, and then the levels."""
        return self.joint * len(self.judges) + len(self.levels)

    def moved(self, step: Floats) -> FactorModel:
        """The model after a step in the shared vector."""
        judges, split = self.judges.copy(), self.joint * len(self.judges)
        judges[:, : self.joint] += step[:split].reshape(self.joint, -1).T
        return replace(self, judges=judges, levels=self.levels + step[split:])


@dataclass(frozen=True, eq=False)
class ItemFit:
    """The items' factors, given the model."""

    terms: Floats
    """A row an item: 1, and then its expected factors. It multiplies a row of `judges`."""
    covariance: Floats
    """Of each item's factors."""
    precision: csr_array
    """Judges × items: each review's weight over its judge's noise."""
    residual: Floats
    """Of each review."""


def fit_items(ratings: Ratings, model: FactorModel) -> ItemFit:
    """Each item's factors from its own reviews."""
    loadings, (judge, item) = model.loadings, (ratings.judge, ratings.item)
    weight = ratings.confidence / model.noise[judge]
    precision = by_judge(ratings, weight)
    information = summed(precision.T, outer(loadings) + model.doubt[:, 1:, 1:])
    covariance = np.linalg.inv(information + np.eye(loadings.shape[1]))
    centred = ratings.score - model.judges[judge, 0] - (model.heats @ model.levels)[item]
    pull = by_judge(ratings, weight * centred).T @ loadings - precision.T @ model.doubt[:, 1:, 0]
    factors = np.einsum("iab,ib->ia", covariance, pull)
    residual = centred - np.einsum("ra,ra->r", factors[item], loadings[judge])
    return ItemFit(np.column_stack([np.ones(len(factors)), factors]), covariance, precision, residual)


def judge_moments(items: ItemFit) -> tuple[Floats, Floats]:
    """Each judge's weighted sums of their items' squared terms, and of the doubt about those."""
    unsure = np.zeros((items.precision.shape[0], *2 * items.terms.shape[1:]))
    unsure[:, 1:, 1:] = summed(items.precision, items.covariance)
    return summed(items.precision, outer(items.terms)), unsure


def by_judge(ratings: Ratings, values: Floats) -> csr_array:
    """A value for each review, as judges × items."""
    starts = np.concatenate([[0], np.cumsum(ratings.load)])
    return csr_array((values, ratings.item, starts), (len(ratings.judges), len(ratings.items)))


def outer(rows: Floats) -> Floats:
    """Each row's outer product with itself."""
    return rows[:, :, None] * rows[:, None, :]


def summed(weights: csr_array | csc_array, blocks: Floats) -> Floats:
    """For each row of weights, that weighted sum of the blocks."""
    return (weights @ blocks.reshape(len(blocks), -1)).reshape(-1, *blocks.shape[1:])
