"""Quadratic separation among all of a judge's items, without listing the pairs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.data.limits import DENSE_CELLS, PAIR_TERMS
from sdrank.model.penalties import Quadratic
from sdrank.model.problem.term_sums import Terms

Matrix = Any
"""A NumPy array or a SciPy sparse array, whichever multiplies faster."""


@dataclass(frozen=True, eq=False)
class Cliques:
    """Σ mᵢ·mⱼ·(rᵢ − rⱼ)² over the unordered pairs within each clique, with r = score − target.

    The arrays have an entry for each member, sorted by clique and then by item; m is `mass`.
    With M the clique's total mass, the sum is M·Σ mᵢ·(rᵢ − r̄)², which takes linear time.
    """

    count: int
    clique: Ints
    item: Ints
    target: Floats
    mass: Floats

    @cached_property
    def _total_mass(self) -> Floats:
        return sum_by(self.clique, self.mass)

    @cached_property
    def weight(self) -> Floats:
        """What each member's squared distance from its clique's mean residual counts for."""
        return self.mass * self._total_mass[self.clique]

    def centred(self, values: Floats) -> Floats:
        """Each member's value less its clique's mean."""
        sums = sum_by(self.clique, self.mass * values)
        return values - sums[self.clique] / self._total_mass[self.clique]

    def total(self, scores: Floats) -> float:
        return float(self.weight @ self.centred(scores[self.item] - self.target) ** 2)

    def _spread_out(self, values: Floats) -> Matrix:
        shape = len(self._total_mass), self.count
        if shape[0] * shape[1] <= min(max(20_000, 6 * len(values)), DENSE_CELLS.most):
            dense = np.zeros(shape)
            dense[self.clique, self.item] = values
            return dense
        starts = np.concatenate([[0], np.cumsum(np.bincount(self.clique))]).astype(np.int32)
        return csr_array((values, self.item.astype(np.int32), starts), shape=shape)

    @cached_property
    def members(self) -> Matrix:
        """Cliques × items. `members.T @ members` holds the weight of each pair of items."""
        return self._spread_out(self.mass)

    @cached_property
    def by_item(self) -> Matrix:
        return self.members.T if isinstance(self.members, np.ndarray) else self.members.T.tocsr()

    @cached_property
    def degree(self) -> Floats:
        """The row sums of the pairs' weights, counting each item's pair with itself."""
        return sum_by(self.item, self.weight, self.count)

    @cached_property
    def own(self) -> Floats:
        """The weight of each item's pair with itself."""
        return sum_by(self.item, self.mass**2, self.count)

    @cached_property
    def _pull(self) -> Floats:
        return sum_by(self.item, self.weight * self.centred(self.target), self.count)

    def couple(self, values: Floats) -> Floats:
        """The pairs' weights times a vector."""
        return self.by_item @ (self.members @ values)

    def gradient(self, scores: Floats) -> Floats:
        return 2 * (self.degree * scores - self.couple(scores) - self._pull)

    @cached_property
    def crossed(self) -> Ints:
        """Labels for the fully crossed components, and -1 for the items of any other.

        In those, every clique holds every item at one mass, so all pairs weigh the same.
        """
        size = np.bincount(self.clique)
        start = (np.cumsum(size) - size)[self.clique]
        leader = self.item[start]
        label = np.full(self.count, -1)
        label[self.item] = leader
        fits = (label[self.item] == leader) & (self.mass == self.mass[start])
        fits &= size[self.clique] == np.bincount(label[label >= 0], minlength=self.count)[leader]
        broken = np.zeros(self.count, dtype=bool)
        broken[leader[~fits]] = broken[label[self.item[~fits]]] = True
        return np.where(broken[label], -1, label)

    def pairs_among(self, chosen: Mask) -> tuple[Ints, Ints, Floats]:
        """The linked pairs of chosen items, by position among those, with their weights."""
        positions = np.flatnonzero(chosen)
        if len(positions) ** 2 > 2 * PAIR_TERMS.most:
            sizes = sum_by(self.clique, chosen[self.item])
            PAIR_TERMS.check(
                float(sizes @ (sizes - 1)) / 2,
                "The relaxed solver needs none with a quadratic model.",
            )
        rows = self.by_item[positions]
        weights = rows @ rows.T
        if not isinstance(weights, np.ndarray):
            first = np.repeat(np.arange(len(positions)), np.diff(weights.indptr))
            upper = np.flatnonzero(first < weights.indices)
            return first[upper], weights.indices[upper].astype(np.int64), weights.data[upper]
        first, second = np.nonzero(np.triu(weights, 1))
        return first, second, weights[first, second]

    def as_terms(self) -> Terms:
        """The same function up to a constant, as one term for each linked pair of items."""
        first, second, weight = self.pairs_among(np.ones(self.count, dtype=bool))
        leaning = self._spread_out(self.mass * self.centred(self.target)).T @ self.members
        gap = leaning[first, second] - leaning[second, first] if len(first) else np.empty(0)
        return Terms(Quadratic(), first * self.count + second, gap / weight, weight)
