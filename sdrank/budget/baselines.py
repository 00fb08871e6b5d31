"""The four baselines of Phule, Vashishtha and Rajkumar (2023), section 6.1.

Each ranks by the mean. Their "+ NNC" forms are the same strategies with `ranker="nuclear"`.
"""

from dataclasses import dataclass

import numpy as np

from sdrank.budget.coherence import RANK, coherence
from sdrank.budget.positive import lift
from sdrank.budget.protocols import Desk
from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import InputError


@dataclass(frozen=True)
class LowRankStrategy:
    """A strategy that takes the full table to have the given rank."""

    rank: int = RANK

    def __post_init__(self) -> None:
        if not isinstance(self.rank, int | np.integer) or self.rank < 1:
            raise InputError(f"The rank must be a whole number from 1 up, not {self.rank!r}.")


@dataclass(frozen=True)
class NoQueries:
    """Blk-SA: ask for nothing."""

    anytime = True

    def __call__(self, desk: Desk, rng: np.random.Generator) -> None:
        """Leave the budget unspent."""


@dataclass(frozen=True)
class Uniform:
    """Blk-rand-Bgt: every open cell is as likely as any other."""

    anytime = True

    def __call__(self, desk: Desk, rng: np.random.Generator) -> None:
        _ask_by_weight(desk, 1.0, desk.remaining, rng)


@dataclass(frozen=True)
class Coherence(LowRankStrategy):
    """Blk-Lc-Bgt: draw cells by the local coherence of the first reviews."""

    anytime = True

    def __call__(self, desk: Desk, rng: np.random.Generator) -> None:
        if desk.remaining:
            weights = coherence(desk.scores + lift(desk.scores), self.rank)
            _ask_by_weight(desk, weights, desk.remaining, rng)


@dataclass(frozen=True)
class UniformThenCoherence(LowRankStrategy):
    """Blk-rand-Lc-Bgt: half the budget at random, then half by the coherence that results."""

    def __call__(self, desk: Desk, rng: np.random.Generator) -> None:
        _ask_by_weight(desk, 1.0, desk.remaining // 2, rng)
        Coherence(self.rank)(desk, rng)


def draw(allowed: Mask, weights: Floats | float, count: int, rng: np.random.Generator) -> Ints:
    """Flat positions of allowed cells, drawn one after another in proportion to their weights.

    Cells of no weight come last, in random order.
    """
    cells = np.flatnonzero(allowed)
    weight = np.broadcast_to(weights, allowed.shape)[allowed]
    # The order in which exponential clocks ring is such a draw (Efraimidis and Spirakis, 2006).
    rings = rng.exponential(size=len(cells)) / np.maximum(weight, 1e-200)
    first = np.argpartition(rings, count)[:count] if count < len(cells) else np.arange(len(cells))
    return cells[first[np.argsort(rings[first])]]


def _ask_by_weight(
    desk: Desk, weights: Floats | float, count: int, rng: np.random.Generator
) -> None:
    for cell in draw(desk.open, weights, count, rng):
        desk.ask(*divmod(int(cell), desk.open.shape[1]))
