"""Prizes that rest on too little: on few reviews, or on one review far from the others."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Mask, sum_by
from sdrank.data.errors import counted, some
from sdrank.data.notices import Notice
from sdrank.inference.posterior import stages
from sdrank.ranking.diagnostics.review_weights import is_average
from sdrank.ranking.ranking import Ranking

_FAR = 3.0
"""In standard deviations of a typical review from the item's other reviews."""
_MOST_NAMED = 5


def prize_notices(ranking: Ranking) -> list[Notice]:
    """Notices on the top k, or on first place if there is no k."""
    top = ranking.settings.top or 1
    prize = "first place" if top == 1 else f"a place in the top {top}"
    inside = ranking.ranks <= top
    if not len(ranking.ratings) or not inside.any():
        return []
    return [*_few_reviews(ranking, inside, prize), *_far_reviews(ranking, inside, prize)]


def lines(ranking: Ranking, inside: Mask) -> tuple[Floats, Floats]:
    """For each item, the merits of the last rival that is in and of the first that is out.

    Rivals share a category and a round. A line is NaN where there is no such rival.
    """
    merit = np.where(np.isnan(ranking.ranks), np.nan, ranking.settings.sign * ranking.scores)
    stage = stages(ranking.ratings)
    last_in, first_out = np.full((2, stage.max() + 1), np.nan)
    np.fmin.at(last_in, stage[inside], merit[inside])
    np.fmax.at(first_out, stage[~inside], merit[~inside])
    return last_in[stage], first_out[stage]


def _few_reviews(ranking: Ranking, inside: Mask, prize: str) -> Iterator[Notice]:
    ratings = ranking.ratings
    usable = ratings.reviews
    if ranking.fit is not None and (discounted := ranking.fit.discounted).any():
        usable = usable - np.bincount(ratings.item[discounted[ratings.judge]], None, len(usable))
    if (usable + np.maximum(usable, 2))[inside].min() > usable.max():
        return
    placed = pd.Series(usable).where(~np.isnan(ranking.ranks))
    typical = placed.groupby(stages(ratings)).transform("median").to_numpy()
    few = np.flatnonzero(
        inside & (usable + np.maximum(usable, 2) <= typical) & (ratings.reviews > 0)
    )
    if len(few):
        few = few[np.argsort(ranking.ranks[few], kind="stable")]
        named = (
            f"{ratings.items[i]} ({counted(usable[i], 'review')}, where {typical[i]:g} is typical)"
            for i in few
        )
        yield Notice(
            f"{some(named)} {'has' if len(few) == 1 else 'have'} {prize} on far fewer reviews "
            "than the rest.",
            "More reviews would show whether that holds.",
            code="winner-on-few-reviews",
            place=ratings.items[few[0]],
        )


def _far_reviews(ranking: Ranking, inside: Mask, prize: str) -> Iterator[Notice]:
    """Far reviews without which their item would cross the line, all else being as it is."""
    ratings, terms = ranking.ratings, ranking.review_terms
    if not is_average(ranking.model):
        return
    item = ratings.item
    weight = terms.deviation_weight[ratings.judge] * ratings.confidence
    size, stage = len(ratings.items), stages(ratings)
    total = np.maximum(sum_by(item, weight, size), 1e-300)
    residual = terms.target - (sum_by(item, weight * terms.target, size) / total)[item]
    # Of two reviews neither is the odd one out.
    count = np.where(ratings.reviews > 2, ratings.reviews, 0)
    squares = sum_by(item, residual**2, size) * count / np.maximum(count - 1, 1)
    # The yardstick leaves out the item itself, all of whose reviews a far one sets apart.
    others = np.bincount(stage, count)[stage] - count
    variance = (np.bincount(stage, squares)[stage] - squares) / np.maximum(others, 1)
    tested = (count > 0) & (others > 0) & ~np.isnan(ranking.ranks)
    # Most reviews are within one standard deviation, and need no closer look.
    reviews = np.flatnonzero(residual**2 > np.where(tested, variance, np.inf)[item])
    item = item[reviews]
    share = np.minimum(weight[reviews] / total[item], 1 - 1e-9)
    gap = residual[reviews] / (1 - share)
    far = np.flatnonzero(gap**2 * (1 - share) > _FAR**2 * variance[item])
    last_in, first_out = (line[item[far]] for line in lines(ranking, inside))
    without = ranking.settings.sign * ranking.scores[item[far]] - share[far] * gap[far]
    far = far[np.where(inside[item[far]], without < first_out, without > last_in)]
    if not len(far):
        return
    farthest = far[np.argsort(-np.abs(gap[far]), kind="stable")]
    for row in farthest[~pd.Series(item[farthest]).duplicated()][:_MOST_NAMED]:
        review, name, won = reviews[row], ratings.items[item[row]], inside[item[row]]
        yield Notice(
            f"One review {'wins' if won else 'costs'} {name} {prize}: the "
            f"{ratings.score[review]:g} from {ratings.judges[ratings.judge[review]]} is "
            f"{abs(gap[row]):.3g} points {'better' if won else 'worse'} than its other "
            "reviews suggest. It counts in full.",
            "Check that it is what the judge meant.",
            code="far-review",
            place=name,
        )
