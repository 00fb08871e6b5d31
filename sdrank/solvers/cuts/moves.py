"""What it costs to move a set of items together, and which items the best set may hold."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.model.problem import Links, Orders, Problem
from sdrank.solvers.cuts.coupling import NARROW_FROM, Coupling, Edges


@dataclass(frozen=True, eq=False)
class Separation:
    """How the separation terms grow when a set moves by one stride.

    That is `pull` summed over the set, plus the `coupling` between the set and the other items.
    """

    pull: Floats
    coupling: Coupling

    @classmethod
    def at(
        cls,
        problem: Problem,
        links: Links,
        point: Ints,
        stride: int,
        check_time: Callable[[], object],
    ) -> Separation:
        """`links` must hold every link of the items that may move."""
        scores, by = problem.grid.scores(point), stride * problem.grid.step
        pull, bent = np.zeros(problem.count), []
        for part in links.blocks:
            check_time()
            first_moves, second_moves = part.sums.rises(part.gaps(scores), by, -by)
            each = (first_moves - second_moves) / 2
            part.add_flow(pull, each)
            weight = first_moves - each
            bent.append(Edges(part.first, part.second, weight).select(weight > 0))
        if problem.cliques:
            pull += by * problem.cliques.gradient(scores)
        return cls(pull, Coupling(problem.count, Edges.joined(bent), problem.cliques, by * by))

    def reversed(self) -> Separation:
        """The same for a move the other way."""
        return Separation(-self.pull, self.coupling)


@dataclass(frozen=True, eq=False)
class Move:
    """The cost of moving a set: the sum of `solo` over it, less the coupling between its members.

    A set that holds `pusher[k]` must hold `pushed[k]`, or it would break an order. All arrays go
    by position among `items`.
    """

    items: Ints
    solo: Floats
    coupling: Coupling
    pusher: Ints
    pushed: Ints

    @classmethod
    def of(
        cls, problem: Problem, point: Ints, stride: int, own: Floats, separation: Separation
    ) -> Move:
        """`own` is what each item's own terms grow by."""
        orders = problem.orders if stride > 0 else problem.orders.mirrored
        tight = problem.orders.slack(point) < abs(stride)
        solo = own + separation.pull + separation.coupling.row_sums
        ends = orders.second[tight], orders.first[tight]
        return cls(np.arange(problem.count), solo, separation.coupling, *ends)

    def cost(self, chosen: Mask) -> float:
        members = chosen.astype(np.float64)
        return float(members @ (self.solo - self.coupling.times(members)))

    def dearer(self, extra: Floats) -> Move:
        return replace(self, solo=self.solo + extra)

    def needs(self, chosen: Mask) -> tuple[Ints, Ints]:
        """The pushers and the pushed, by position among chosen items that push no others."""
        if not len(self.pusher):
            return self.pusher, self.pushed
        position, inner = np.cumsum(chosen) - 1, chosen[self.pusher]
        return position[self.pusher[inner]], position[self.pushed[inner]]

    def unblocked(self, free: Mask) -> Mask:
        """The free items that push no item that must stay."""
        if not (free[self.pusher] & ~free[self.pushed]).any():
            return free
        none = np.zeros_like(self.pusher)
        return Orders(self.pushed, self.pusher, none, none).lowered(free.astype(np.int64)) > 0

    def pruned(
        self, free: Mask, touching: Mask | None, check_time: Callable[[], object]
    ) -> tuple[Move, Mask]:
        """The same move on fewer items, and the candidates among those for the best set.

        An item that loses by moving even when every candidate moves too is no candidate, and
        that withdraws support from its neighbours. This needs no list of a clique's pairs.
        `touching` holds an item of the best set, if that is known.
        """
        move, candidates, left = self, free, np.count_nonzero(free)
        needed = (self.solo + self.coupling.own) / 2
        while left and (touching is None or (candidates & touching).any()):
            check_time()
            if move.coupling.entries > NARROW_FROM and left < 0.6 * len(move.items):
                kept = move.unblocked(candidates)
                coupling, needs = move.coupling.among(kept), move.needs(kept)
                move = Move(move.items[kept], move.solo[kept], coupling, *needs)
                candidates, needed = candidates[kept], needed[kept]
                touching = None if touching is None else touching[kept]
            gain = move.coupling.times(candidates.astype(np.float64)) - needed
            kept = move._gaining(candidates, gain)
            dropped = left - np.count_nonzero(kept)
            candidates, left = kept, left - dropped
            # Listing a clique's pairs costs far more than a pass, so it is worth more passes.
            if left and dropped <= left // (500 if move.coupling.cliques else 30):
                return move, move.unblocked(candidates)
        return move, np.zeros_like(candidates)

    def _gaining(self, candidates: Mask, gain: Floats) -> Mask:
        """The candidates that may gain, where an item that is pushed counts its pushers' gains."""
        if not len(self.pusher):
            return candidates & (gain > 0)
        live = candidates[self.pusher]
        pusher, pushed = self.pusher[live], self.pushed[live]
        credit = gain[pusher].clip(0)
        # Behind a pusher that is pushed itself there may be any gain.
        credit[np.bincount(pushed, minlength=len(gain))[pusher] > 0] = np.inf
        np.add.at(gain, pushed, credit)
        kept = candidates & (gain > 0)
        kept[pusher[~kept[pushed]]] = False
        return kept
