"""The weights between items, which are both a Hessian's off-diagonal and a cut's edges."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.model.problem import Cliques
from sdrank.model.problem.cliques import Matrix

MATRIX_FROM = 4_000
"""The edges from which a sparse matrix repays the time to make it."""

NARROW_FROM = 20_000
"""The entries from which it pays to drop those of items that no longer matter."""


class Edges(NamedTuple):
    """Weighted pairs of items, in order of `first`."""

    first: Ints
    second: Ints
    weight: Floats

    @classmethod
    def none(cls) -> Edges:
        return cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))

    @classmethod
    def joined(cls, parts: list[Edges]) -> Edges:
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(cls.none(), *parts, strict=True)))

    def select(self, keep: Mask) -> Edges:
        kept = np.flatnonzero(keep)
        return Edges(self.first[kept], self.second[kept], self.weight[kept])

    def among(self, chosen: Mask) -> Edges:
        """The edges between chosen items, by position among those."""
        if not len(self.first):
            return self
        first, second, weight = self.select(chosen[self.first] & chosen[self.second])
        position = np.cumsum(chosen) - 1
        return Edges(position[first], position[second], weight)


class Coupling:
    """A symmetric matrix: the edges' weights, plus `scale` times the cliques' own weights.

    A clique links each member to itself too. That diagonal is `own`.
    """

    def __init__(self, count: int, edges: Edges, cliques: Cliques | None, scale: float) -> None:
        self.count, self.edges, self.cliques, self.scale = count, edges, cliques, scale
        self.own = scale * cliques.own if cliques else np.zeros(count)

    @cached_property
    def _triangles(self) -> tuple[Matrix, Matrix]:
        first, second, weight = self.edges
        starts = np.searchsorted(first, np.arange(self.count + 1))
        upper = csr_array((weight, second, starts), shape=(self.count, self.count))
        return upper, upper.T

    @property
    def entries(self) -> int:
        return len(self.edges.first) + (len(self.cliques.item) if self.cliques else 0)

    @property
    def pair_count(self) -> float:
        """At least the number of linked pairs."""
        return len(self.edges.first) + (self.cliques.pair_count if self.cliques else 0)

    @cached_property
    def row_sums(self) -> Floats:
        implied = self.scale * self.cliques.degree if self.cliques else np.zeros(self.count)
        return implied + self._listed(np.ones(self.count)) if len(self.edges.first) else implied

    def _listed(self, values: Floats) -> Floats:
        first, second, weight = self.edges
        if len(first) < MATRIX_FROM:
            totals = sum_by(first, weight * values[second], self.count)
            return totals + sum_by(second, weight * values[first], self.count)
        upper, lower = self._triangles
        return upper @ values + lower @ values

    def times(self, values: Floats) -> Floats:
        if not self.cliques:
            return self._listed(values)
        implied = self.scale * self.cliques.couple(values)
        return implied + self._listed(values) if len(self.edges.first) else implied

    def among(self, chosen: Mask) -> Coupling:
        """The rows and columns of the chosen items."""
        cliques = self.cliques.among(chosen) if self.cliques else None
        return Coupling(int(chosen.sum()), self.edges.among(chosen), cliques, self.scale)

    def dense(self) -> Floats:
        matrix = np.zeros((self.count, self.count))
        first, second, weight = self.edges
        matrix[first, second] = matrix[second, first] = weight
        if self.cliques:
            matrix += self.scale * (self.cliques.by_item @ self.cliques.members)
        return matrix

    def pairs(self, chosen: Mask, check_time: Callable[[], object]) -> Edges:
        """Every linked pair of chosen items once, by position among those."""
        listed = self.edges.among(chosen)
        if not self.cliques:
            return listed
        parts = []
        for first, second, weight in self.cliques.pairs_among(chosen):
            check_time()
            parts.append(Edges(first, second, self.scale * weight))
        first, second, weight = Edges.joined(parts)
        if not len(listed.first):
            return Edges(first, second, weight)
        keys = np.append(listed.first * self.count + listed.second, first * self.count + second)
        pairs, pair = np.unique(keys, return_inverse=True)
        return Edges(*np.divmod(pairs, self.count), sum_by(pair, np.append(listed.weight, weight)))
