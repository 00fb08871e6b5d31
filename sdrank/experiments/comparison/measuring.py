"""Measure a trial's rankings: against the truth, the held-out reviews and each other."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats
from sdrank.data.ratings import Ratings
from sdrank.experiments.comparison.playing import Outcome
from sdrank.metrics import kendall_tau, mean_ranks, ndcg, quality

# A judge's pairs grow with the square of their reviews, so each review meets only the next few.
PARTNERS = 50


def measure(
    outcomes: Sequence[Outcome], truth: Floats | None, held_out: Ratings, top: int
) -> pd.DataFrame:
    """A row an outcome. What cannot be measured is NaN."""
    table = pd.DataFrame(outcomes).drop(columns="merit")
    merits = [outcome.merit for outcome in outcomes]
    if truth is None:
        table[["quality", "ndcg", "tau"]] = np.nan
        table["held_out"] = [concordance(merit, held_out) for merit in merits]
    else:
        table["quality"] = [quality(merit, truth, top) for merit in merits]
        table["ndcg"] = [ndcg(merit, truth, top) for merit in merits]
        table["tau"] = [kendall_tau(merit, truth) for merit in merits]
    return table


def concordance(merit: Floats, reviews: Ratings) -> float:
    """The share of pairs, scored differently by one judge, that `merit` puts in the same order.

    A judge's severity cancels within a pair. A tie in `merit` earns a half, as chance does.
    """
    place, judge, score = mean_ranks(merit)[reviews.item], reviews.judge, reviews.score
    pairs, net = 0, 0.0
    for apart in range(1, min(PARTNERS + 1, reviews.load.max())):
        said = np.sign(score[apart:] - score[:-apart]) * (judge[apart:] == judge[:-apart])
        pairs += int(np.count_nonzero(said))
        net += said @ np.sign(place[:-apart] - place[apart:])
    return (1 + net / pairs) / 2 if pairs else np.nan


def agreement(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Kendall's tau between each two methods' rankings, as methods × methods."""
    taus = np.eye(len(outcomes))
    for one, other in combinations(range(len(outcomes)), 2):
        taus[one, other] = taus[other, one] = kendall_tau(
            outcomes[one].merit, outcomes[other].merit
        )
    names = pd.Index([outcome.method for outcome in outcomes], name="method")
    return pd.DataFrame(taus, names, list(names))


def rank_table(outcomes: Sequence[Outcome], truth: Floats | None, ratings: Ratings) -> pd.DataFrame:
    """A row a method and item, with its `rank` and `true_rank`. Ties take their middle place."""
    true_rank = np.nan if truth is None else mean_ranks(truth)
    return pd.concat(
        pd.DataFrame(
            {
                "method": outcome.method,
                "item": ratings.items,
                "rank": mean_ranks(outcome.merit),
                "true_rank": true_rank,
            }
        )
        for outcome in outcomes
    )
