"""Minimum cuts with floating-point capacities, from SciPy's 32-bit maximum flow."""

import math

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from sdrank.data.arrays import Floats, Ints, Mask, sum_by

DENSE_FROM = 20
"""The edges a node from which a guess at the flow pays."""

LARGEST_CAPACITY = 2**29
"""SciPy truncates to 32 bits without a word, and a residual adds up both directions."""


def cheapest_set(
    cost: Floats, first: Ints, second: Ints, weight: Floats, needs: tuple[Ints, Ints] | None = None
) -> Mask:
    """The set with the least total `cost` of its nodes plus `weight` of the edges that it cuts.

    If it holds a node of `needs[0]`, it holds the matching node of `needs[1]`.

    Each pass sends flow in 29 bits and bounds the flow still to be sent. An arc with more room
    than that is never cut, which decides nearly all nodes. The next pass takes the rest, at a
    finer scale, so the answer is as exact as the doubles that were given.
    """
    chosen = np.zeros(len(cost), dtype=bool)
    nodes = np.arange(len(cost))
    forward = backward = weight
    if len(weight) > DENSE_FROM * len(cost):
        cost, forward, backward = _head_start(cost, first, second, weight)
    if needs is not None and len(needs[0]):
        never = np.full(len(needs[0]), 4 * np.abs(cost).sum())
        tails, heads = np.concatenate([first, needs[0]]), np.concatenate([second, needs[1]])
        along, against = np.append(forward, never), np.append(backward, 0 * never)
        keys = np.minimum(tails, heads) * len(cost) + np.maximum(tails, heads)
        pairs, pair = np.unique(keys, return_inverse=True)
        first, second = np.divmod(pairs, len(cost))
        forward = sum_by(pair, np.where(tails < heads, along, against))
        backward = sum_by(pair, np.where(tails < heads, against, along))
    unsent = np.inf
    while len(nodes):
        supply, demand = -cost[cost < 0].sum(), cost[cost > 0].sum()
        unsent = min(unsent, supply, demand)
        if supply == 0 or demand == 0 or not len(first):
            chosen[nodes] = (cost < 0) | (demand == 0 < supply)
            break
        network = _Network(cost, first, second, forward, backward)
        reached = network.send(unsent)
        if reached is None:
            break
        unsent = network.unsent(reached)
        if unsent < 1e-250:
            chosen[nodes] = reached[: len(nodes)]
            break
        inside = network.reach(network.source, network.room > unsent)[: len(nodes)]
        outside = network.reach(network.sink, network.room_back > unsent)[: len(nodes)]
        chosen[nodes[inside]] = True
        undecided = ~(inside | outside)
        nodes = nodes[undecided]
        if len(nodes):
            cost, first, second, forward, backward = network.among(undecided, inside)
    return chosen


def _head_start(
    cost: Floats, first: Ints, second: Ints, weight: Floats
) -> tuple[Floats, Floats, Floats]:
    """The costs and the room each way after a guess at the flow, if that leaves less to send.

    In a dense graph nearly every edge ends up full, toward the node that gains less by moving.
    """
    count = len(cost)
    reluctance = cost / (sum_by(first, weight, count) + sum_by(second, weight, count) + 1e-300)
    flow = weight * np.sign(reluctance[second] - reluctance[first])
    left = cost + sum_by(first, flow, count) - sum_by(second, flow, count)
    if np.abs(left).sum() < np.abs(cost).sum():
        return left, weight - flow, weight + flow
    return cost, weight, weight


class _Network:
    """Arcs in CSR order, each with its reverse, and the room left on them."""

    def __init__(
        self, cost: Floats, first: Ints, second: Ints, forward: Floats, backward: Floats
    ) -> None:
        count = len(cost)
        self.source, self.sink, self.size = count, count + 1, count + 2
        nodes, gains = np.arange(count), cost < 0
        terminal = np.where(gains, self.source, self.sink)
        to_sink, from_source = np.where(gains, 0, cost), np.where(gains, -cost, 0)
        tails = np.concatenate([second, first, nodes, terminal])
        heads = np.concatenate([first, second, terminal, nodes])
        order = np.argsort(tails * self.size + heads, kind="stable")
        self.tails, self.heads = tails[order], heads[order]
        self.room = np.concatenate([backward, forward, to_sink, from_source])[order]
        self.room_back = np.concatenate([forward, backward, from_source, to_sink])[order]
        starts = np.searchsorted(self.tails, np.arange(self.size + 1)).astype(np.int32)
        self.supplies = slice(starts[self.source], starts[self.sink])
        # One matrix serves the flow and the searches: on small graphs making it is the main cost.
        layout = self.room, self.heads.astype(np.int32), starts
        self.graph = csr_array(layout, shape=(self.size, self.size))

    def send(self, at_most: float) -> Mask | None:
        """Send a maximum flow in whole units, and return the source side of its cut.

        Supplies are rounded up and the rest down, so if all is sent, no set gains: that is None.
        """
        useful = np.minimum(self.room, 2 * at_most)
        unit = 2.0 ** math.ceil(math.log2(useful.max() / LARGEST_CAPACITY))
        capacity = self.graph.data = (useful / unit).astype(np.int32)
        capacity[self.supplies] += 1
        flow = maximum_flow(self.graph, self.source, self.sink).flow.data
        if (flow[self.supplies] * unit >= self.room[self.supplies]).all():
            return None
        sent = flow * unit
        self.room -= sent
        self.room_back += sent
        return self.reach(self.source, flow < capacity)

    def reach(self, start: int, usable: Mask) -> Mask:
        """The nodes that usable arcs lead to from a node."""
        # An unusable arc becomes a loop, which is cheaper than building a smaller matrix.
        self.graph.indices = np.where(usable, self.heads, self.tails).astype(np.int32)
        self.graph.data = self.room
        reached = np.zeros(self.size, dtype=bool)
        reached[breadth_first_order(self.graph, start, return_predecessors=False)] = True
        return reached

    def unsent(self, side: Mask) -> float:
        """A bound on the flow still to be sent: the room across a cut, plus what was overdrawn."""
        overdrawn = np.minimum(self.room[self.supplies], 0).sum()
        return float(self.room.clip(0) @ (side[self.tails] & ~side[self.heads]) - overdrawn)

    def among(self, undecided: Mask, inside: Mask) -> tuple[Floats, Ints, Ints, Floats, Floats]:
        """The same problem on the undecided nodes, with the others merged into the terminals."""
        undecided = np.append(undecided, [False, False])
        inside = np.append(inside, [True, False])
        position = np.cumsum(undecided) - 1
        arcs = np.flatnonzero(undecided[self.tails])
        tails, heads = self.tails[arcs], self.heads[arcs]
        room, room_back = self.room[arcs], self.room_back[arcs]
        fixed = np.where(inside[heads], -room_back, room) * ~undecided[heads]
        cost = sum_by(position[tails], fixed, position[-1] + 1)
        kept = undecided[heads] & (tails < heads)
        return cost, position[tails[kept]], position[heads[kept]], room[kept], room_back[kept]
