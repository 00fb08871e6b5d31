"""Quadratic separation among all of a judge's items, without listing the pairs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.data.limits import DENSE_CELLS, PAIR_TERMS
from sdrank.model.penalties import Quadratic
from sdrank.model.problem.term_sums import Terms

PAIRS_A_BLOCK = 2**17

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

    @cached_property
    def pair_count(self) -> float:
        """At least the number of linked pairs of items."""
        sizes = np.bincount(self.clique)
        return min(float(sizes @ (sizes - 1)), self.count * (self.count - 1.0)) / 2

    def among(self, chosen: Mask) -> Cliques | None:
        """The pairs of chosen items, by position among those."""
        kept = np.flatnonzero(chosen[self.item])
        if not len(kept):
            return None
        position, clique = np.cumsum(chosen) - 1, self.clique[kept]
        clique = np.cumsum(np.diff(clique, prepend=clique[0]) > 0)
        members = position[self.item[kept]], self.target[kept], self.mass[kept]
        return Cliques(int(position[-1]) + 1, clique, *members)

    def with_others_at(self, chosen: Mask, scores: Floats) -> Terms:
        """The pairs of a chosen item and another at its score, up to a constant.

        A term's slot is the chosen item.
        """
        mass = self.mass * ~chosen[self.item]
        total = sum_by(self.clique, mass)
        residual = sum_by(self.clique, mass * (scores[self.item] - self.target))
        kept = np.flatnonzero(chosen[self.item] & (total > 0)[self.clique])
        total, residual = total[self.clique[kept]], residual[self.clique[kept]]
        target = self.target[kept] + residual / total
        return Terms(Quadratic(), self.item[kept], target, self.mass[kept] * total)

    def pairs_among(self, chosen: Mask) -> Iterator[tuple[Ints, Ints, Floats]]:
        """The linked pairs of chosen items, by position among those, with their weights.

        They come in order of their first item, a block of those at a time.
        """
        part = self if chosen.all() else self.among(chosen)
        if part is None:
            return
        PAIR_TERMS.check(part.pair_count, "The relaxed solver needs none with a quadratic model.")
        rows = math.ceil(part.count / max(1, part.pair_count / PAIRS_A_BLOCK))
        for begin in range(0, part.count, rows):
            block = part.by_item if rows == part.count else part.by_item[begin : begin + rows]
            if isinstance(weights := block @ part.members, np.ndarray):
                first, second = np.nonzero(np.triu(weights, begin + 1))
                yield first + begin, second, weights[first, second]
            else:
                first = np.repeat(np.arange(block.shape[0]) + begin, np.diff(weights.indptr))
                upper = np.flatnonzero(first < weights.indices)
                yield first[upper], weights.indices[upper].astype(np.int64), weights.data[upper]

    def as_terms(self) -> Terms:
        """The same function up to a constant, as one term for each linked pair of items."""
        blocks = self.pairs_among(np.ones(self.count, dtype=bool))
        first, second, weight = map(np.concatenate, zip(*blocks, strict=True))
        leaning = self._spread_out(self.mass * self.centred(self.target)).T @ self.members
        gap = leaning[first, second] - leaning[second, first] if len(first) else np.empty(0)
        return Terms(Quadratic(), first * self.count + second, gap / weight, weight)
