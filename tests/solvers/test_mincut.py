import itertools
from fractions import Fraction

import numpy as np
import pytest

from sdrank.solvers.mincut import cheapest_set


@pytest.mark.parametrize("seed", range(60))
def test_matches_enumeration_far_beyond_32_bits(seed):
    rng = np.random.default_rng(seed)
    count = 7
    first, second = np.nonzero(np.triu(rng.random((count, count)) < 0.5, 1))
    # Whole numbers tie often, and then only the parts 2**-40 times as large decide.
    cost = rng.integers(-3, 4, count) + rng.integers(-99, 100, count) * 2.0**-40
    weight = rng.integers(1, 3, len(first)).astype(float)

    def value(chosen):
        chosen = np.array(chosen)
        return sum(map(Fraction, [*cost[chosen], *weight[chosen[first] != chosen[second]]]))

    least = min(map(value, itertools.product([False, True], repeat=count)))
    assert value(cheapest_set(cost, first, second, weight)) == least
