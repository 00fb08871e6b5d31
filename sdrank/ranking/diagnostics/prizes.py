"""Prizes that rest on too little: on few reviews, or on one review far from the others."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Mask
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
    total = np.bincount(item, weight)[item]
    share = np.minimum(weight / total, 1 - 1e-9)
    mean = (np.bincount(item, weight * terms.target))[item] / total
    gap = (terms.target - mean) / (1 - share)
    # Of two reviews neither is the odd one out.
    witnessed = ratings.reviews[item] > 2
    if not witnessed.any():
        return
    last_in, first_out = lines(ranking, inside)
    without = (ranking.settings.sign * ranking.scores)[item] - share * gap
    crosses = np.where(inside[item], without < first_out[item], without > last_in[item])
    deciding = np.flatnonzero(crosses & witnessed & ~np.isnan(ranking.ranks)[item])
    if not len(deciding):
        return
    stage, squares = stages(ratings)[item], gap**2 * (1 - share) * witnessed
    own, stage_of = squares[deciding], stage[deciding]
    # The yardstick leaves out the item itself, all of whose reviews a far one sets apart.
    rest = np.bincount(stage, squares)[stage_of] - np.bincount(item, squares)[item[deciding]]
    others = np.bincount(stage, witnessed)[stage_of] - ratings.reviews[item[deciding]]
    far = deciding[(own * others > _FAR**2 * rest) & (others > 0)]
    if not len(far):
        return
    farthest = far[np.argsort(-squares[far], kind="stable")]
    for review in farthest[~pd.Series(item[farthest]).duplicated()][:_MOST_NAMED]:
        name, won = ratings.items[item[review]], inside[item[review]]
        yield Notice(
            f"One review {'wins' if won else 'costs'} {name} {prize}: the "
            f"{ratings.score[review]:g} from {ratings.judges[ratings.judge[review]]} is "
            f"{abs(gap[review]):.3g} points {'better' if won else 'worse'} than its other "
            "reviews suggest. It counts in full.",
            "Check that it is what the judge meant.",
            code="far-review",
            place=name,
        )
