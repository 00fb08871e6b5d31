"""How each judge scored: how severely, and how much like the others."""

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Mask, sum_by
from sdrank.ranking.diagnostics.review_weights import ReviewWeights, averages_by

FEWEST_SHARED = 3
"""Two points always lie on a line, so a correlation needs three."""


def judge_table(weighed: ReviewWeights) -> pd.DataFrame:
    """A row for each judge. `Result.judges` describes the columns."""
    ranking = weighed.ranking
    ratings, size = ranking.ratings, len(ranking.ratings.judges)
    table = pd.DataFrame({"judge": ratings.judges})
    if ratings.judge_group is not None:
        table["group"] = ratings.judge_group
    table["reviews"] = ratings.load
    table["mean"] = averages_by(ratings.judge, ratings.score, size)
    table["severity"] = weighed.severity
    if (fit := ranking.fit) is not None:
        margin = fit.adjustments.rows(ratings, "severity_margin")["severity_margin"].to_numpy()
        table["severity_low"] = weighed.severity - margin
        table["severity_high"] = weighed.severity + margin
    table["agreement"] = _agreement(weighed)
    table["penalty_share"] = _penalty_shares(weighed)
    if fit is not None:
        table = table.join(fit.judges[["reliability", "kind"]], on="judge")
        table["reason"] = fit.reasons
        if fit.favouring is not None:
            table = table.join(fit.favouring, on="judge")
    if len(said := ratings.comparisons):
        table["comparisons"] = np.bincount(said.judge, minlength=size)
        lead = weighed.direction * (ranking.scores[said.better] - ranking.scores[said.worse])
        table["upheld"] = averages_by(said.judge, (np.sign(lead) + 1) / 2, size)
    return table


def _penalty_shares(weighed: ReviewWeights) -> Floats:
    ratings = weighed.ranking.ratings
    penalty = sum_by(ratings.judge, weighed.ranking.review_penalties(), len(ratings.judges))
    return penalty / (penalty.sum() or np.nan)


def _agreement(weighed: ReviewWeights) -> Floats:
    """Each judge's correlation with the other judges of the same items."""
    ratings = weighed.ranking.ratings
    shared = ~np.isnan(weighed.others)
    judge, size = ratings.judge[shared], len(ratings.judges)

    def centred(values: Floats) -> tuple[Floats, Floats, Mask]:
        gap = values - averages_by(judge, values, size)[judge]
        squares = sum_by(judge, gap**2, size)
        return gap, squares, squares > 1e-20 * sum_by(judge, values**2, size)

    own, own_squares, varies = centred((ratings.score + weighed.group_shift)[shared])
    others, other_squares, others_vary = centred(weighed.others[shared])
    known = varies & others_vary & (np.bincount(judge, minlength=size) >= FEWEST_SHARED)
    scale = np.where(known, np.sqrt(own_squares * other_squares), np.nan)
    return (sum_by(judge, own * others, size) / scale).clip(-1, 1)
