import itertools
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

from sdrank.solvers.cuts import mincut
from sdrank.solvers.cuts.coupling import Edges
from sdrank.solvers.cuts.push_relabel import Network

NONE = np.empty((2, 0), dtype=np.int64)


def compiled(cost, first, second, weight, needs=NONE):
    network = Network(len(cost), Edges(first, second, weight), needs, lambda: None)
    network.require(True, False)
    return network.cheapest_set(network.head_start(cost))


@pytest.fixture(params=[mincut.cheapest_set, compiled], ids=["scipy", "compiled"])
def cheapest_set(request):
    return request.param


@pytest.mark.parametrize("seed", range(60))
def test_matches_enumeration_far_beyond_32_bits(seed, cheapest_set):
    rng = np.random.default_rng(seed)
    count = 7
    first, second = np.nonzero(np.triu(rng.random((count, count)) < 0.5, 1))
    # Whole numbers tie often, and then only the parts 2**-40 times as large decide.
    cost = rng.integers(-3, 4, count) + rng.integers(-99, 100, count) * 2.0**-40
    weight = rng.integers(1, 3, len(first)).astype(float)
    needs = np.array([rng.choice(count, 2, replace=False) for _ in range(3)]).T[:, : seed % 4]

    def value(chosen):
        chosen = np.array(chosen)
        if (chosen[needs[0]] & ~chosen[needs[1]]).any():
            return np.inf
        return sum(map(Fraction, [*cost[chosen], *weight[chosen[first] != chosen[second]]]))

    least = min(map(value, itertools.product([False, True], repeat=count)))
    assert value(cheapest_set(cost, first, second, weight, needs)) == least


@pytest.mark.parametrize("seed", range(5))
def test_dense_graphs_match_networkx(seed, cheapest_set):
    rng = np.random.default_rng(seed)
    first, second = np.triu_indices(50, 1)
    weight, cost = rng.integers(1, 9, len(first)), np.linspace(-260, 260, 50).astype(int)
    cost += rng.integers(-30, 30, 50)
    graph = nx.Graph()
    graph.add_weighted_edges_from(np.column_stack([first, second, weight]).tolist())
    for node, amount in enumerate(cost.tolist()):
        graph.add_edge(node, "source" if amount < 0 else "sink", weight=abs(amount))
    least = nx.minimum_cut_value(graph, "source", "sink", "weight") + cost[cost < 0].sum()
    chosen = cheapest_set(cost.astype(float), first, second, weight.astype(float))
    assert cost[chosen].sum() + weight[chosen[first] != chosen[second]].sum() == least
