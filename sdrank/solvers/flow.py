"""Windows as networkx graphs, solved by the network simplex method."""

import math
from collections.abc import Callable, Hashable, Mapping
from time import perf_counter
from typing import Any

import networkx as nx

from sdrank.data.errors import InputError
from sdrank.solvers.arcs import make_arcs
from sdrank.solvers.formulation import Formulation
from sdrank.solvers.search import Search
from sdrank.solvers.window import Window

WATCH_EVERY = 64
"""One arc in so many looks at the clock."""


class Network(Formulation):
    """A node for each item and one for the ground, and an arc for each breakpoint."""

    def build(self, window: Window) -> Any:
        arcs, nodes = make_arcs(window, balanced=True), [*window.items, window.ground]
        graph = nx.MultiDiGraph(ground=window.ground, unit=-arcs.unit * window.unit)
        for node, demand in zip(nodes, arcs.demand.tolist(), strict=True):
            graph.add_node(node, demand=demand)
        for key, (tail, head, capacity, cost) in enumerate(window.search.paced(arcs.listed())):
            graph.add_edge(nodes[tail], nodes[head], key, capacity=capacity, weight=cost)
        return graph


def solve_network(graph: Any, ground: Hashable, search: Search) -> dict[Hashable, int]:
    """Each node's potential at a flow of least cost."""
    effort = search.effort
    effort.engine = "networkx"
    effort.count_round(len(graph), graph.number_of_edges())
    with effort.timing("hand_over"):
        _prepare(graph, search)
    with effort.timing("solve"):
        try:
            flows = nx.network_simplex(graph)[1]
        except (nx.NetworkXError, nx.NetworkXUnfeasible, nx.NetworkXUnbounded) as error:
            raise InputError(
                f"networkx cannot solve the network: {error}.", code="bad-model"
            ) from None
        return potentials(graph, flows, ground, search.seconds_left)


def _prepare(graph: Any, search: Search) -> None:
    """Refuse numbers on which the network simplex can hang, and hold it to the deadline.

    It has no time limit and no callback. But it reads all the arcs' numbers again and again, so
    some of them are made integers that look at the clock when they are used.
    """

    class Watchful(int):
        def __sub__(self, other: int) -> int:
            search.seconds_left()
            return int(self) - other

        def __ne__(self, other: object) -> bool:
            search.seconds_left()
            return int(self) != other

    for number, (_, _, arc) in enumerate(search.paced(graph.edges(data=True))):
        for key in ("capacity", "weight"):
            if type(arc.get(key, 0)) is not int:
                raise InputError(
                    f"Each arc's {key} must be a Python int, not {arc[key]!r}.",
                    "Round it, or leave it out.",
                    code="bad-model",
                )
            if number % WATCH_EVERY == 0 and search.deadline < math.inf and key in arc:
                arc[key] = Watchful(arc[key])


def potentials(
    graph: Any,
    flows: Mapping[Hashable, Mapping[Hashable, Any]],
    ground: Hashable,
    check_time: Callable[[], object] = perf_counter,
) -> dict[Hashable, int]:
    """Each node's distance to the ground in the residual network of a flow of least cost."""
    cheapest: dict[tuple[Hashable, Hashable], int] = {}
    parallel = graph.is_multigraph()
    for tail, heads in graph.adjacency():
        check_time()
        for head, arcs in heads.items():
            sent = flows[tail][head] if parallel else {0: flows[tail][head]}
            for key, arc in arcs.items() if parallel else [(0, arcs)]:
                cost = int(arc.get("weight", 0))
                if sent[key] < arc.get("capacity", math.inf):
                    cheapest[head, tail] = min(cost, cheapest.get((head, tail), cost))
                if sent[key] > 0:
                    cheapest[tail, head] = min(-cost, cheapest.get((tail, head), -cost))
    backwards = nx.DiGraph()
    backwards.add_weighted_edges_from((*ends, cost) for ends, cost in cheapest.items())
    return nx.single_source_bellman_ford_path_length(backwards, ground)
