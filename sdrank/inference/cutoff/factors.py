"""A factor model of the whole score table, and what it says of each item and each judge.

    score = heat's level + judge's offset + judge's loadings · item's factors + judge's noise

The factors are standard normal. The first is the quality that all judges look for, and the rest
are tastes. Inference is variational, as in Bishop's "Variational principal components" (1999),
so a taste that the scores do not support shrinks to nothing. Scores are in standard units.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from sdrank.data.arrays import Floats, Ints
from sdrank.inference.cutoff.table import Table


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
    heats: Floats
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

    @property
    def places(self) -> Ints:
        """Where each judge's estimated columns are in the shared vector."""
        return np.arange(self.joint * len(self.judges)).reshape(self.joint, -1).T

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
    level: Floats
    """Of each item's heat."""


@dataclass(frozen=True, eq=False)
class JudgeSums:
    """Sums over each judge's reviews, weighted by their precision."""

    known: Floats
    """Of the outer products of the items' terms."""
    unsure: Floats
    """Of the covariances of those terms."""
    scores: Floats
    """Of the terms times the score less the level."""
    squares: Floats
    """Of the squares of the score less the level."""


def fit_items(table: Table, model: FactorModel) -> ItemFit:
    """Each item's factors from its own reviews."""
    level, trust = model.heats @ model.levels, model.loadings / model.noise[:, None]
    moments = (outer(model.judges) + model.doubt) / model.noise[:, None, None]
    moments = summed(table.weight, np.concatenate([trust[:, None], moments[:, :, 1:]], axis=1))
    covariance = np.asarray(np.linalg.inv(moments[:, 2:] + np.eye(trust.shape[1])), float)
    pull = table.weighted @ trust - level[:, None] * moments[:, 0] - moments[:, 1]
    factors = np.einsum("iab,ib->ia", covariance, pull)
    return ItemFit(np.column_stack([np.ones(len(factors)), factors]), covariance, level)


def judge_sums(table: Table, model: FactorModel, items: ItemFit) -> JudgeSums:
    """All that a judge's parameters need to know of the reviews."""
    extended, noise = np.column_stack([items.terms, items.level]), model.noise[:, None]
    products = summed(table.weight.T, outer(extended)) / noise[:, None]
    scores = table.weighted.T @ extended / noise
    unsure = np.zeros_like(model.doubt)
    unsure[:, 1:, 1:] = summed(table.weight.T, items.covariance) / noise[:, None]
    return JudgeSums(
        known=products[:, :-1, :-1],
        unsure=unsure,
        scores=scores[:, :-1] - products[:, -1, :-1],
        squares=table.squares / model.noise - 2 * scores[:, -1] + products[:, -1, -1],
    )


def coupling(table: Table, model: FactorModel, items: ItemFit, rows: Ints, left: Floats) -> Floats:
    """The Hessian between these items' factors and the shared vector, each block after `left`."""
    pull = (left @ model.loadings.T) * (table.weight[rows] / model.noise)[:, None]
    blocks, count = np.empty((*pull.shape[:2], model.unknowns)), len(model.judges)
    for column, term in enumerate(items.terms[rows].T[: model.joint]):
        np.multiply(pull, term[:, None, None], out=blocks[:, :, column * count :][:, :, :count])
    blocks[:, :, model.joint * count :] = pull.sum(axis=2)[:, :, None] * model.heats[rows, None]
    return blocks


def outer(rows: Floats) -> Floats:
    """Each row's outer product with itself."""
    return rows[:, :, None] * rows[:, None, :]


def summed(weights: Floats, blocks: Floats) -> Floats:
    """For each row of weights, that weighted sum of the blocks."""
    return (weights @ blocks.reshape(len(blocks), -1)).reshape(-1, *blocks.shape[1:])
