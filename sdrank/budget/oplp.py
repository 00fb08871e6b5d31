"""OPLP-Query: Algorithm 1 of Phule, Vashishtha and Rajkumar (2023)."""

from dataclasses import dataclass

import numpy as np

from sdrank.budget.baselines import LowRankStrategy, draw
from sdrank.budget.coherence import coherence
from sdrank.budget.positive import lift
from sdrank.budget.protocols import Desk
from sdrank.data.arrays import Floats


@dataclass(frozen=True)
class OPLP(LowRankStrategy):
    """Draw an item in proportion to its mean score, then a judge by local coherence."""

    ranker = "nuclear"
    anytime = True

    def __call__(self, desk: Desk, rng: np.random.Generator) -> None:
        while desk.remaining:
            scores = desk.scores + lift(desk.scores)
            row = draw(desk.open.sum(axis=1) > 0, _means(scores), 1, rng)
            judge = draw(desk.open[row], coherence(scores, self.rank, row), 1, rng)
            desk.ask(int(row[0]), int(judge[0]))


def _means(scores: Floats) -> Floats:
    """Each item's mean. One with no score yet counts as average, so that it can be drawn."""
    known = ~np.isnan(scores)
    totals, counts = scores.sum(axis=1, where=known), known.sum(axis=1)
    overall = totals.sum() / max(counts.sum(), 1)
    return np.where(counts > 0, totals / np.maximum(counts, 1), overall)
