"""The set of items that gains most by moving together: one minimum cut."""

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.model.problem import Problem
from sdrank.solvers.coupling import Coupling
from sdrank.solvers.mincut import cheapest_set


class Move:
    """What it costs to move any set of the `free` items by `stride` grid steps.

    The cost is the sum of `solo` over the set, less the coupling between its members.
    """

    def __init__(
        self, problem: Problem, point: Ints, stride: int, free: Mask, tilt: int = 0
    ) -> None:
        """A tilt of +1 or −1 settles ties toward higher or lower scores."""
        scores, count, links = problem.grid.scores(point), problem.count, problem.links
        by = stride * problem.grid.step
        self.problem, self.scores, self.by = problem, scores, by
        self.size = 0, 0
        # A drifting component leans one way only, or it would slide down its whole flat tail.
        lean = np.where(problem.drift, problem.drift, tilt)
        self.bonus = stride * lean * problem.tolerance
        self.own_rise = problem.singles.rises(scores, by)[0]
        self.solo = self.own_rise - self.bonus
        weight = np.empty(0)
        if len(links):
            if np.count_nonzero(free) < count / 3:
                links = links.select(free[links.first] | free[links.second])
            first_moves, second_moves = links.sums.rises(links.gaps(scores), by, -by)
            pull = (first_moves - second_moves) / 2
            weight = np.maximum(first_moves - pull, 0)
            self.solo += links.at_ends(count, weight + pull, weight - pull)
        if cliques := problem.cliques:
            self.solo += by * (cliques.gradient(scores) + by * cliques.degree)
        self.coupling = Coupling(count, links, weight, cliques, by * by)
        # Where an order has less slack than the stride, one item moves only with the other.
        orders = problem.orders if stride > 0 else problem.orders.mirrored
        tight = problem.orders.slack(point) < abs(stride)
        self.pusher, self.pushed = orders.second[tight], orders.first[tight]

    def candidates(self, free: Mask, touching: Mask | None = None) -> tuple[Mask, Floats]:
        """The items that the best set may hold, and each one's cost if they all move.

        An item that loses by moving even when every candidate moves too is no candidate, and
        that withdraws support from its neighbours. This needs no list of a clique's pairs.
        """
        needed = (self.solo + self.coupling.own) / 2
        candidates = self._unblocked(free)
        left = np.count_nonzero(candidates)
        coupling = self.coupling
        while left:
            coupling = coupling.narrowed(candidates, int(left))
            support = coupling.times(candidates.astype(np.float64))
            kept = candidates & (support > needed)
            kept[self.pushed[candidates[self.pusher]]] = True
            kept = self._unblocked(kept)
            if touching is not None and not (kept & touching).any():
                break
            dropped = left - np.count_nonzero(kept)
            if dropped <= left // 500:
                return candidates, self.solo - support
            candidates, left = kept, left - dropped
        return np.zeros_like(free), self.solo

    def _unblocked(self, free: Mask) -> Mask:
        """The free items that push no item that must stay."""
        while len(blocked := self.pusher[free[self.pusher] & ~free[self.pushed]]):
            free = free.copy()
            free[blocked] = False
        return free

    def is_tie(self, chosen: Mask) -> bool:
        """Whether only the tilt makes this set worth moving."""
        members = chosen.astype(np.float64)
        cost = members @ (self.solo - self.coupling.times(members))
        return bool(cost > -1.01 * (members @ self.bonus))

    def may_repeat(self, moved: Mask) -> bool:
        """Whether any set can still gain after the best one has moved. This spends the object.

        By convexity it can only if a part of the best set gains from where it was, even when
        its deviation terms cost what they will on a second stride.
        """
        dearer = self.problem.singles.rises(self.scores + self.by, self.by)[0] - self.own_rise
        self.solo += dearer
        return bool((dearer <= np.abs(self.bonus))[moved].any() or self.best(moved).any())

    def best(self, free: Mask, touching: Mask | None = None) -> Mask:
        """The cheapest set. `touching` holds an item of it, if it is known to need one."""
        chosen = np.zeros_like(free)
        only_cliques = self.problem.cliques if self.coupling.listed is None else None
        easy = np.zeros_like(free)
        if only_cliques:
            ordered = only_cliques.crossed[np.concatenate([self.pusher, self.pushed])]
            easy = free & ~np.isin(only_cliques.crossed, np.append(ordered, -1))
        if only_cliques and easy.any():
            pair = self.coupling.own[easy]
            chosen[easy] = _best_prefixes(only_cliques.crossed[easy], self.solo[easy] - pair, pair)
            free = free & ~easy
        candidates, cost = self.candidates(free, touching)
        cost = cost[candidates]
        if len(cost) and cost.min() < 0:
            edges = self.coupling.among(candidates)
            self.size = len(cost), len(cost) + 2 * len(edges.weight)
            position, inner = np.cumsum(candidates) - 1, candidates[self.pusher]
            needs = position[self.pusher[inner]], position[self.pushed[inner]]
            chosen[candidates] = cheapest_set(cost, *edges, needs)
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
