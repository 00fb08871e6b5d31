"""The set of items that gains most by moving together: one minimum cut."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.limits import PAIR_TERMS
from sdrank.solvers.cuts.coupling import Edges
from sdrank.solvers.cuts.crossed import best_prefixes, pooled
from sdrank.solvers.cuts.mincut import cheapest_set
from sdrank.solvers.cuts.moves import Move, Separation
from sdrank.solvers.search import Search

if TYPE_CHECKING:
    from sdrank.solvers.cuts.push_relabel import Network

COMPILED = "sdrank.solvers.cuts.push_relabel"

COMPILED_FROM = 400_000
"""The edges on which SciPy's maximum flow has taken as long as Numba takes to load."""

EDGES_A_CALL = 600
"""What a call of it costs, in edges, however small the graph."""

SECONDS_AN_EDGE = 8e-7
"""Neither that flow nor the loading can be interrupted, so neither begins too near a deadline."""

KEPT_FROM = 0.8
"""The share of the items from which a cut is made on the whole graph, and its flow is kept."""


class Cutter:
    """Makes the cuts of one search, and keeps what one cut can pass on to the next."""

    edges_cut: ClassVar[int] = 0
    """The work that this process has given to SciPy's maximum flow."""

    def __init__(self, search: Search) -> None:
        self.search, self.problem = search, search.problem
        self.point, self.stride = search.point, 0
        self.separation: Separation
        self.links, self.linked = self.problem.links, np.ones(self.problem.count, dtype=bool)
        self.size = 0, 0
        """The nodes and arcs of the last cut."""
        self.network: Network | None = None
        self.flow_at = self.point, self.stride

    def move(self, point: Ints, stride: int, own: Floats, free: Mask) -> Move:
        """The move that `best` will be asked about. `own` is what each item's own terms grow by."""
        links = self.links
        if abs(stride) != abs(self.stride):
            self.network = None
        if len(self.problem.links) and self.network is None:
            self._narrow_links(free)
        same = links is self.links and np.array_equal(point, self.point)
        if not same or abs(stride) != abs(self.stride):
            check_time = self.search.seconds_left
            self.separation = Separation.at(self.problem, self.links, point, stride, check_time)
        elif stride != self.stride:
            self.separation = self.separation.reversed()
        self.point, self.stride = point, stride
        return Move.of(self.problem, point, stride, own, self.separation)

    def _narrow_links(self, free: Mask) -> None:
        """Keep to the links of the free items, once most items are settled."""
        if (free & ~self.linked).any():
            self.linked, self.links = np.ones_like(free), self.problem.links
        if np.count_nonzero(free) < np.count_nonzero(self.linked) / 4:
            self.linked = free
            self.links = self.links.select(free[self.links.first] | free[self.links.second])

    def best(self, move: Move, free: Mask, touching: Mask | None = None) -> Mask:
        """The cheapest set of free items. `touching` holds an item of it, if that is known."""
        free = move.unblocked(free)
        chosen, free = self._sort_crossed(move, free)
        self.size = 0, 0
        if self.network is None:
            part, candidates = move.pruned(free, touching, self.search.seconds_left)
            if candidates.any():
                chosen[part.items[candidates]] = self._cut_part(move, part, candidates)
        if self.network is not None:
            chosen |= self._cut_whole(self.network, move, free)
        self.search.effort.count_round(*self.size)
        return chosen

    def _cut_part(self, move: Move, part: Move, candidates: Mask) -> Mask | bool:
        """The best set of candidates; or none, after making the network that will find it."""
        cost = (part.solo - part.coupling.times(candidates.astype(np.float64)))[candidates]
        if cost.min() >= 0:
            return False
        # Only quadratic separation has the same edges at every point.
        fixed = self.links is self.problem.links and self.links.sums.quadratic
        most = len(cost) > KEPT_FROM * self.problem.count
        pairs = move.coupling.pair_count
        if fixed and most and pairs <= PAIR_TERMS.most and self._compiles(pairs):
            self._keep_network(move)
            return False
        edges = part.coupling.pairs(candidates, self.search.seconds_left)
        self.size = len(cost), len(cost) + 2 * len(edges.first)
        return self._cut(cost, edges, part.needs(candidates))

    def _sort_crossed(self, move: Move, free: Mask) -> tuple[Mask, Mask]:
        """The best set within the fully crossed panels, and the free items that are in none."""
        chosen, cliques = np.zeros_like(free), self.problem.cliques
        if not cliques or len(move.coupling.edges.first):
            return chosen, free
        panel = cliques.crossed
        easy = free & (panel >= 0)
        if len(move.pusher):
            ends = panel[move.pusher], panel[move.pushed]
            easy &= ~np.isin(panel, np.array(ends)[:, ends[0] != ends[1]])
        if easy.any():
            pair, needs = move.coupling.own[easy], move.needs(easy)
            solo = move.solo[easy] - pair
            solo = pooled(solo, *needs) if len(needs[0]) else solo
            chosen[easy] = best_prefixes(panel[easy], solo, pair)
        return chosen, free & ~easy

    def _compiles(self, edges: float) -> bool:
        """Whether to cut in compiled code: yes, once SciPy has had the time that it takes to load.

        So a process never spends much over twice what the better choice would have cost it.
        """
        if COMPILED in sys.modules or edges >= COMPILED_FROM:
            return True
        return Cutter.edges_cut + edges >= COMPILED_FROM and self.search.seconds_left() > 10

    def _network(self, count: int, edges: Edges, ordered: tuple[Ints, Ints]) -> Network:
        if COMPILED not in sys.modules:
            self.search.reserve(COMPILED_FROM * SECONDS_AN_EDGE)
        from sdrank.solvers.cuts.push_relabel import Network

        return Network(count, edges, ordered, self.search.seconds_left)

    def _cut(self, cost: Floats, edges: Edges, needs: tuple[Ints, Ints]) -> Mask:
        work = len(edges.first)
        if len(needs[0]):
            # SciPy searches the whole graph for each length of path, and chains make long ones.
            work *= 1 + int(np.isin(*needs).sum()) // 10
        if not self._compiles(work):
            self.search.reserve(work * SECONDS_AN_EDGE)
            Cutter.edges_cut += work + EDGES_A_CALL
            return cheapest_set(cost, *edges, needs)
        network = self._network(len(cost), edges, needs)
        network.require(True, False)
        return network.cheapest_set(network.head_start(cost))

    def _keep_network(self, move: Move) -> None:
        count, orders = self.problem.count, self.problem.orders
        edges = move.coupling.pairs(np.ones(count, dtype=bool), self.search.seconds_left)
        self.network = self._network(count, edges, (orders.second, orders.first))
        self.network.head_start(move.solo - move.coupling.row_sums)
        self.flow_at = self.point, self.stride

    def _cut_whole(self, network: Network, move: Move, free: Mask) -> Mask:
        """Go on from the last flow, which a move the other way reverses.

        An edge that a move has cut was full. Filling it the other way keeps every excess as it was.
        """
        tight = self.problem.orders.slack(self.point) < abs(self.stride)
        network.require(tight & (self.stride > 0), tight & (self.stride < 0))
        (point, stride), self.flow_at = self.flow_at, (self.point, self.stride)
        outflow = network.adjust(2 * (point - self.point) / self.stride, self.stride / stride)
        excess = np.where(free, move.coupling.row_sums - move.solo - outflow, -np.inf)
        self.size = len(free), len(free) + len(network.arcs.head)
        return network.cheapest_set(excess)
