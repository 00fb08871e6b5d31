"""Minimum cuts with floating-point capacities, from SciPy's 32-bit maximum flow."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from sdrank.arrays import Floats, Ints, Mask

LARGEST_CAPACITY = 2**29
"""SciPy truncates to 32 bits without a word, and a residual adds up both directions."""


def cheapest_set(cost: Floats, first: Ints, second: Ints, weight: Floats) -> Mask:
    """The set with the least total `cost` of its nodes plus `weight` of the edges that it cuts.

    Each pass sends flow in 29 bits and bounds the flow still to be sent. An arc with more room
    than that is never cut, which decides nearly all nodes. The next pass takes the rest, at a
    finer scale, so the answer is as exact as the doubles that were given.
    """
    chosen = np.zeros(len(cost), dtype=bool)
    nodes = np.arange(len(cost))
    forward = backward = weight
    unsent = np.inf
    while len(nodes):
        supply, demand = -cost[cost < 0].sum(), cost[cost > 0].sum()
        unsent = min(unsent, supply, demand)
        if supply == 0 or demand == 0:
            chosen[nodes] = supply > 0
            break
        network = _Network(cost, first, second, forward, backward)
        reached = network.send(unsent)
        unsent = network.room_out_of(reached)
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
        layout = csr_array((np.arange(len(tails)), (tails, heads)), shape=(self.size, self.size))
        order = layout.data
        self.starts, self.heads = layout.indptr.astype(np.int32), layout.indices.astype(np.int32)
        self.tails = tails[order].astype(np.int32)
        self.room = np.concatenate([backward, forward, to_sink, from_source])[order]
        self.room_back = np.concatenate([forward, backward, from_source, to_sink])[order]

    def _graph(self, values: Floats, heads: Ints) -> csr_array:
        return csr_array((values, heads, self.starts), shape=(self.size, self.size))

    def send(self, at_most: float) -> Mask:
        """Send a maximum flow of rounded-down capacities, and return its cut's source side."""
        useful = np.minimum(self.room, 2 * at_most)
        unit = 2.0 ** np.ceil(np.log2(useful.max() / LARGEST_CAPACITY))
        capacity = (useful / unit).astype(np.int32)
        flow = maximum_flow(self._graph(capacity, self.heads), self.source, self.sink).flow.data
        sent = flow * unit
        self.room -= sent
        self.room_back += sent
        return self.reach(self.source, flow < capacity)

    def reach(self, start: int, usable: Mask) -> Mask:
        """The nodes that usable arcs lead to from a node."""
        # An unusable arc becomes a loop, which is cheaper than building a smaller matrix.
        graph = self._graph(self.room, np.where(usable, self.heads, self.tails))
        reached = np.zeros(self.size, dtype=bool)
        reached[breadth_first_order(graph, start, return_predecessors=False)] = True
        return reached

    def room_out_of(self, side: Mask) -> float:
        return float(self.room @ (side[self.tails] & ~side[self.heads]))

    def among(self, undecided: Mask, inside: Mask) -> tuple[Floats, Ints, Ints, Floats, Floats]:
        """The same problem on the undecided nodes, with the others merged into the terminals."""
        undecided = np.append(undecided, [False, False])
        inside = np.append(inside, [True, False])
        position = np.cumsum(undecided) - 1
        arcs = np.flatnonzero(undecided[self.tails])
        tails, heads = self.tails[arcs], self.heads[arcs]
        room, room_back = self.room[arcs], self.room_back[arcs]
        fixed = np.where(inside[heads], -room_back, room) * ~undecided[heads]
        cost = np.bincount(position[tails], fixed, position[-1] + 1)
        kept = undecided[heads] & (tails < heads)
        return cost, position[tails[kept]], position[heads[kept]], room[kept], room_back[kept]
