"""The weights between items, which are both a Hessian's off-diagonal and a cut's edges."""

from copy import copy
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.model.problem import Cliques, Links
from sdrank.model.problem.cliques import Matrix


class Edges(NamedTuple):
    first: Ints
    second: Ints
    weight: Floats


class Coupling:
    """A symmetric matrix: a weight for each link, plus `scale` times the cliques' own weights.

    A clique links each member to itself too. That diagonal is `own`.
    """

    def __init__(
        self, count: int, links: Links, weight: Floats, cliques: Cliques | None, scale: float
    ) -> None:
        bent = np.flatnonzero(weight > 0)
        self.count, self.cliques, self.scale = count, cliques, scale
        self.edges = Edges(links.first[bent], links.second[bent], weight[bent])
        self.own = scale * cliques.own if cliques else np.zeros(count)
        self.kept = np.arange(count)
        self.rows: Matrix = None
        self.listed: Matrix = None
        if len(bent):
            first, second, weight = self.edges
            ends = np.concatenate([first, second]), np.concatenate([second, first])
            self.listed = coo_array((np.tile(weight, 2), ends), shape=(count, count))

    def times(self, values: Floats) -> Floats:
        if self.cliques and self.rows is None:
            product = self.scale * self.cliques.couple(values)
        else:
            product = np.zeros(self.count)
        if self.rows is not None:
            product[self.kept] = self.scale * (self.rows @ (values[self.kept] @ self.rows))
        return product if self.listed is None else product + self.listed @ values

    def narrowed(self, chosen: Mask, count: int) -> "Coupling":
        """A coupling that holds only among the chosen items, once that is much the smaller."""
        if not self.cliques or not 10_000 < count < 0.7 * len(self.kept):
            return self
        narrow = copy(self)
        narrow.kept = np.flatnonzero(chosen)
        narrow.rows = self.cliques.by_item[narrow.kept]
        return narrow

    def dense(self) -> Floats:
        matrix = (
            np.zeros((self.count, self.count)) if self.listed is None else self.listed.toarray()
        )
        if self.cliques:
            matrix += self.scale * (self.cliques.by_item @ self.cliques.members)
        return matrix

    def among(self, chosen: Mask) -> Edges:
        """The edges between chosen items, by position among those, with no pair twice."""
        first, second, weight = self.edges
        position, inner = np.cumsum(chosen) - 1, np.flatnonzero(chosen[first] & chosen[second])
        listed = Edges(position[first[inner]], position[second[inner]], weight[inner])
        if not self.cliques:
            return listed
        first, second, weight = self.cliques.pairs_among(chosen)
        implied = Edges(first, second, self.scale * weight)
        if not len(inner):
            return implied
        keys = [edges.first * self.count + edges.second for edges in (listed, implied)]
        pairs, pair = np.unique(np.concatenate(keys), return_inverse=True)
        weight = np.concatenate([listed.weight, implied.weight])
        return Edges(pairs // self.count, pairs % self.count, sum_by(pair, weight))
