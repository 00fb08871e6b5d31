"""Where the judges still disagree once their severity is allowed for."""

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints
from sdrank.data.errors import require_whole
from sdrank.ranking.diagnostics.review_weights import ReviewWeights, averages_by


def disputed_items(weighed: ReviewWeights, most: int) -> pd.DataFrame:
    """The items whose adjusted reviews have the greatest standard deviation (`spread`)."""
    ranking, ratings = weighed.ranking, weighed.ranking.ratings
    size = len(ratings.items)
    gap = weighed.adjusted - averages_by(ratings.item, weighed.adjusted, size)[ratings.item]
    freedom = np.where(ratings.reviews > 1, ratings.reviews - 1, np.nan)
    spread = np.sqrt(np.bincount(ratings.item, gap**2, size) / freedom)
    lowest, highest = np.full(size, np.inf), np.full(size, -np.inf)
    np.minimum.at(lowest, ratings.item, ratings.score)
    np.maximum.at(highest, ratings.item, ratings.score)
    # Judges who gave the same score have no dispute, however differently they are adjusted.
    rows = _largest(np.where(highest > lowest, spread, np.nan), most, ranking.step)
    return pd.DataFrame(
        {
            "item": ratings.items[rows],
            "rank": pd.Series(ranking.ranks[rows], dtype="Int64"),
            "score": ranking.scores[rows],
            "reviews": ratings.reviews[rows],
            "lowest": lowest[rows],
            "highest": highest[rows],
            "spread": spread[rows],
        }
    )


def disputed_reviews(weighed: ReviewWeights, most: int) -> pd.DataFrame:
    """The reviews that are farthest, once `adjusted`, from what the item's `others` say.

    Of two reviews neither is the odd one out, so an item needs three.
    """
    ratings = weighed.ranking.ratings
    gap = weighed.adjusted - weighed.others
    reviews = ratings.reviews[ratings.item]
    # A gap from two other reviews is less telling than the same gap from many.
    telling = np.abs(gap) * np.sqrt(1 - 1 / reviews) * (reviews > 2)
    rows = _largest(telling, most, weighed.ranking.step)
    return pd.DataFrame(
        {
            "item": ratings.items[ratings.item[rows]],
            "judge": ratings.judges[ratings.judge[rows]],
            "score": ratings.score[rows],
            "adjusted": weighed.adjusted[rows],
            "others": weighed.others[rows],
            "gap": gap[rows],
        }
    )


def _largest(sizes: Floats, most: int, step: float) -> Ints:
    """The positions of the largest sizes, but for those that rounding to the grid explains."""
    require_whole("most", most, least=1)
    rows = np.flatnonzero(sizes > step)
    if len(rows) > most:
        rows = rows[sizes[rows] >= np.partition(sizes[rows], -most)[-most]]
    return rows[np.argsort(-sizes[rows], kind="stable")[:most]]
