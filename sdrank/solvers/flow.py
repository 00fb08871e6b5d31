"""A window as a minimum-cost flow on networkx (Ahuja, Hochbaum and Orlin, 2003).

The flow is the dual of the window's linear programme: breakpoints are arc costs, jumps in slope
are capacities, and the moves are the node potentials.
"""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from sdrank.data.arrays import Ints
from sdrank.solvers.search import Search
from sdrank.solvers.window import Window


@dataclass(frozen=True, eq=False)
class Network:
    """Arcs and demands in whole numbers. The last node is the ground, whose potential is zero."""

    demand: Ints
    tail: Ints
    head: Ints
    capacity: Ints
    cost: Ints

    def arcs(self) -> list[tuple[int, int, int, int]]:
        """In Python's own integers: networkx can hang on floats, and NumPy's overflow."""
        columns = self.tail, self.head, self.capacity, self.cost
        return list(zip(*(column.tolist() for column in columns), strict=True))


def make_network(window: Window, unit: float) -> Network:
    """The least cost of this flow, times `unit`, is what the window's best moves gain."""
    ground = count = len(window.items)
    items = np.arange(count)
    first = np.concatenate([items, window.first])
    second = np.concatenate([np.full(count, ground), window.second])
    piece, slope = window.piece, np.rint(window.slope / unit).astype(np.int64)

    # Each piece is a straight line through the centre, plus a hinge at each breakpoint.
    left, right = np.full(window.pieces, -(2**62)), np.full(window.pieces, 2**62)
    ends_here, begins_here = (
        (window.begin < 0) & (window.end >= 0),
        (window.begin <= 0) & (window.end > 0),
    )
    left[piece[ends_here]], right[piece[begins_here]] = slope[ends_here], slope[begins_here]
    line = np.zeros(window.pieces, dtype=np.int64).clip(left, right)
    demand = np.zeros(count + 1, dtype=np.int64)
    np.add.at(demand, first, line)
    np.subtract.at(demand, second, line)

    beyond, before = window.end > 0, window.begin < 0
    inner_right = np.where(begins_here, line[piece], np.roll(slope, 1))
    inner_left = np.where(ends_here, line[piece], np.roll(slope, -1))
    unlimited = np.full(2 * count, np.abs(demand).sum() + 1)
    grounds = np.full(count, ground)
    tail = np.concatenate([first[piece[beyond]], second[piece[before]], items, grounds])
    head = np.concatenate([second[piece[beyond]], first[piece[before]], grounds, items])
    capacity = np.concatenate(
        [(slope - inner_right)[beyond], (inner_left - slope)[before], unlimited]
    )
    cost = np.concatenate(
        [window.begin[beyond].clip(0), (-window.end[before]).clip(0), window.most, -window.least]
    )
    used = capacity > 0
    return Network(demand, tail[used], head[used], capacity[used], cost[used])


def solve_window(window: Window, search: Search) -> Ints:
    effort = search.effort
    with effort.timing("build"):
        network = make_network(window, window.steepest / 2**58)
    effort.count_round(len(network.demand), len(network.tail))
    arcs = network.arcs()
    with search.interruptible():
        with effort.timing("hand_over"):
            graph = nx.MultiDiGraph()
            graph.add_nodes_from(
                (node, {"demand": demand}) for node, demand in enumerate(network.demand.tolist())
            )
            for key, (tail, head, capacity, cost) in enumerate(arcs):
                graph.add_edge(tail, head, key, capacity=capacity, weight=cost)
        with effort.timing("solve"):
            flows = nx.network_simplex(graph)[1]
            flow = np.array([flows[arc[0]][arc[1]][key] for key, arc in enumerate(arcs)])
            return _potentials(network, flow)


def _potentials(network: Network, flow: Ints) -> Ints:
    """Each node's distance to the ground in the residual network."""
    open_, used = flow < network.capacity, flow > 0
    tail = np.concatenate([network.tail[open_], network.head[used]])
    head = np.concatenate([network.head[open_], network.tail[used]])
    cost = np.concatenate([network.cost[open_], -network.cost[used]])
    # Of parallel arcs a DiGraph keeps the last, so the cheapest goes last.
    order = np.argsort(-cost)
    backwards = nx.DiGraph()
    columns = (column[order].tolist() for column in (head, tail, cost))
    backwards.add_weighted_edges_from(zip(*columns, strict=True))
    ground = len(network.demand) - 1
    distance = nx.single_source_bellman_ford_path_length(backwards, ground)
    return np.array([distance[node] for node in range(ground)], dtype=np.int64)
