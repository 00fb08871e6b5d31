"""Shapes for the true scores. Each has mean 0 and standard deviation 1."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from sdrank.data.arrays import Floats

DISTRIBUTIONS: dict[str, Callable[[Generator, int], Floats]] = {
    "normal": lambda rng, count: rng.standard_normal(count),
    "uniform": lambda rng, count: rng.uniform(-1, 1, count) * np.sqrt(3),
    "right-skewed": lambda rng, count: (rng.gamma(4, size=count) - 4) / 2,
    "left-skewed": lambda rng, count: (4 - rng.gamma(4, size=count)) / 2,
    "bimodal": lambda rng, count: rng.normal(rng.choice([-0.9, 0.9], count), np.sqrt(1 - 0.9**2)),
    "heavy-tailed": lambda rng, count: rng.standard_t(5, count) * np.sqrt(3 / 5),
    "power-law": lambda rng, count: (3 * rng.pareto(4, count) - 1) / np.sqrt(2),
}
