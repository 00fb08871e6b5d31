"""The set of items that gains most by moving together: one minimum cut."""

import numpy as np
from scipy.sparse import coo_array

from sdrank.arrays import Floats, Ints, Mask
from sdrank.problem import Problem
from sdrank.solvers.mincut import cheapest_set


class Move:
    """What it costs to move any set of the `free` items by `stride` grid steps.

    The cost is the sum of `alone` over the set, plus a weight for each link that it cuts.
    """

    def __init__(
        self, problem: Problem, point: Ints, stride: int, free: Mask, tilt: int = 0
    ) -> None:
        """A tilt of +1 or −1 settles ties toward higher or lower scores."""
        scores, count = problem.grid.scores(point), problem.count
        by = stride * problem.grid.step
        self.free, self.cliques, self.square = free, problem.cliques, by * by
        self.bonus = (tilt * stride) * problem.tolerance
        self.alone = problem.singles.rises(scores, by)[0] - self.bonus
        self.first = self.second = np.empty(0, dtype=np.int64)
        self.weight = np.empty(0)
        self.size = 0, 0
        if len(links := problem.links):
            if np.count_nonzero(free) < count / 3:
                links = links.select(free[links.first] | free[links.second])
            first_moves, second_moves = links.sums.rises(links.gaps(scores), by, -by)
            pull = (first_moves - second_moves) / 2
            self.alone += links.at_ends(count, pull, -pull)
            weight = first_moves - pull
            bent = np.flatnonzero(weight > 0)
            self.first, self.second, self.weight = (
                links.first[bent],
                links.second[bent],
                weight[bent],
            )
            ends = self.first, self.second
            self.upper = coo_array((self.weight, ends), shape=(count, count))
            self.lower = self.upper.T
        if self.cliques:
            self.alone += by * self.cliques.gradient(scores)
        self.degree = self._support(np.ones(count))

    def _support(self, members: Floats) -> Floats:
        """The weight of each item's links to the members; a clique member links to itself."""
        support = np.zeros(len(members))
        if len(self.weight):
            support += self.upper @ members + self.lower @ members
        if self.cliques:
            support += self.square * self.cliques.couple(members)
        return support

    def candidates(self, free: Mask, touching: Mask | None = None) -> tuple[Mask, Floats]:
        """The items that the best set may hold, and their costs with all the others at rest.

        An item that loses by moving even when every candidate moves too is no candidate, and
        that withdraws support from its neighbours. This needs no list of a clique's pairs.
        """
        solo = self.alone + self.degree
        needed = (solo + self.square * self.cliques.own if self.cliques else solo) / 2
        candidates, left = free, np.count_nonzero(free)
        while True:
            support = self._support(candidates.astype(np.float64))
            kept = candidates & (support > needed)
            if touching is not None and not (kept & touching).any():
                return np.zeros_like(kept), solo
            dropped = left - np.count_nonzero(kept)
            if dropped <= left // 500:
                return candidates, solo - support
            candidates, left = kept, left - dropped

    def is_tie(self, chosen: Mask) -> bool:
        """Whether only the tilt makes this set worth moving."""
        members = chosen.astype(np.float64)
        cost = members @ (self.alone + self.degree - self._support(members))
        return bool(cost > -1.01 * (members @ self.bonus))

    def best(self, touching: Mask | None = None) -> Mask:
        """The cheapest set. `touching` holds an item of it, if it is known to need one."""
        chosen, free = np.zeros_like(self.free), self.free
        if (
            self.cliques
            and not len(self.weight)
            and (easy := free & (self.cliques.crossed >= 0)).any()
        ):
            pair = self.square * self.cliques.own[easy]
            solo = (self.alone + self.degree)[easy] - pair
            chosen[easy] = _best_prefixes(self.cliques.crossed[easy], solo, pair)
            free = free & ~easy
        candidates, cost = self.candidates(free, touching)
        cost = cost[candidates]
        if len(cost) and cost.min() < 0:
            position = np.cumsum(candidates) - 1
            inner = np.flatnonzero(candidates[self.first] & candidates[self.second])
            first, second = position[self.first[inner]], position[self.second[inner]]
            edges = first, second, self.weight[inner]
            if self.cliques:
                first, second, weight = self.cliques.pairs_among(candidates)
                edges = _joined(len(cost), edges, (first, second, self.square * weight))
            self.size = len(cost), len(cost) + 2 * len(edges[0])
            chosen[candidates] = cheapest_set(cost, *edges)
        return chosen


def _best_prefixes(component: Ints, solo: Floats, pair: Floats) -> Mask:
    """The minimum cut of complete graphs with equal weights: some of the cheapest items of each."""
    order = np.lexsort((solo, component))
    begins = np.diff(component[order], prepend=-1) != 0
    starts, member = np.flatnonzero(begins), np.cumsum(begins) - 1
    place = np.arange(len(order)) - starts[member]
    total = solo[order] - 2 * pair[order] * place
    # Running sums by doubling stay inside each component; one shared sum would lose the tilt.
    for doubling in range(int(place.max()).bit_length()):
        back = 2**doubling
        total[back:] += np.where(place[back:] >= back, total[:-back], 0)
    least = np.minimum.reduceat(total, starts)[member]
    last = np.maximum.reduceat(np.where((total == least) & (total < 0), place, -1), starts)
    chosen = np.empty(len(order), dtype=bool)
    chosen[order] = place <= last[member]
    return chosen


Edges = tuple[Ints, Ints, Floats]


def _joined(count: int, some: Edges, others: Edges) -> Edges:
    """Both lists of edges, with no pair twice."""
    if not len(some[0]):
        return others
    first, second, weight = (np.concatenate(both) for both in zip(some, others, strict=True))
    pairs, pair = np.unique(first * count + second, return_inverse=True)
    return pairs // count, pairs % count, np.bincount(pair, weight)
