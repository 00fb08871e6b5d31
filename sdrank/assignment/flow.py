"""The primal-dual method for a min-cost flow from items through judges to a sink."""

from __future__ import annotations

from itertools import count

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra, maximum_flow

from sdrank.data.arrays import Floats, Ints, Mask

TIE = 0.01
"""A reduced cost within this of zero counts as zero, so each pair is optimal to within this."""


def min_cost_flow(
    item: Ints,
    judge: Ints,
    worth: Floats,
    need: Ints,
    bounds: tuple[Ints, Ints],
    price: Floats,
    used: Mask,
) -> tuple[Mask, Floats]:
    """The pairs of most worth, and prices that prove it. There must be a feasible choice.

    It starts from any prices of the items and then the judges, and keeps the `used` pairs where
    they tie. No residual arc ever has a negative reduced cost. Each phase moves the prices by
    shortest distances, and sends a maximum flow along the arcs that then cost nothing.
    """
    (least, most), items, pairs = bounds, len(need), len(item)
    sink = items + len(most)
    tail = np.append(item, np.arange(items, sink))
    head = np.append(items + judge, np.full(len(most), sink))
    cost = np.append(-worth, np.zeros(len(most)))
    low, high = np.append(np.zeros_like(item), least), np.append(np.ones_like(item), most)
    potential = np.concatenate([price[:items], -price[items:], [0.0]])
    reduced = cost + potential[tail] - potential[head]
    flow = np.append(used, np.bincount(judge[used], minlength=len(most))).clip(low, high)
    flow = np.select([reduced < -TIE, reduced > TIE], [high, low], flow)
    excess = np.concatenate([need, np.zeros_like(most), [-need.sum()]])
    excess += (np.bincount(head, flow, sink + 1) - np.bincount(tail, flow, sink + 1)).astype(int)

    reach = np.inf
    for phase in count():
        if not excess.any():
            break
        # No price moves by more than `reach`, so an arc that costs more has no part in this phase.
        near = np.flatnonzero(np.abs(reduced) <= reach + TIE)
        tails, heads = np.append(tail[near], head[near]), np.append(head[near], tail[near])
        free = np.append(high[near] - flow[near], flow[near] - low[near])
        lengths = np.append(reduced[near], -reduced[near]).clip(0)[free > 0]
        # Searching from the two sides in turn pairs off far more nodes than from one.
        side = 1 - 2 * (phase % 2)
        ends = (tails, heads) if side > 0 else (heads, tails)
        arcs = lengths.astype(float), (ends[0][free > 0], ends[1][free > 0])
        graph, starts = csr_array(arcs, (sink + 1, sink + 1)), np.flatnonzero(side * excess > 0)
        distance = dijkstra(graph, indices=starts, min_only=True, limit=reach)
        found = np.minimum(distance[side * excess < 0], reach)
        potential += side * np.minimum(distance, found.max())
        reach = 4 * max(float(np.median(found)), TIE)
        reduced = cost + potential[tail] - potential[head]

        level = near[np.abs(reduced[near]) <= TIE]
        ahead, back = high[level] - flow[level], flow[level] - low[level]
        sent = _sent(tail[level], head[level], ahead, back, excess)
        level, sent = level[sent != 0], sent[sent != 0]
        flow[level] += sent
        np.add.at(excess, head[level], sent)
        np.add.at(excess, tail[level], -sent)
    potential -= potential[sink]
    return flow[:pairs] > 0, np.append(potential[:items], -potential[items:sink])


def _sent(tail: Ints, head: Ints, ahead: Ints, back: Ints, excess: Ints) -> Ints:
    """The net flow on each arc, in a maximum flow from the nodes in excess to those in deficit."""
    if not len(tail):
        return tail
    source, sink = len(excess), len(excess) + 1
    over, under = np.flatnonzero(excess > 0), np.flatnonzero(excess < 0)
    tails = np.concatenate([tail, head, np.full(len(over), source), under])
    heads = np.concatenate([head, tail, over, np.full(len(under), sink)])
    capacity = np.concatenate([ahead, back, excess[over], -excess[under]]).astype(np.int32)
    network = csr_array((capacity, (tails, heads)), shape=(sink + 1, sink + 1))
    return np.asarray(maximum_flow(network, source, sink).flow[tail, head], dtype=np.int64)
