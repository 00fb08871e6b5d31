"""How a ranking differs from the ranking by plain means."""

import numpy as np
import pandas as pd

from sdrank.ranking.diagnostics.review_weights import ReviewWeights


def mover_table(weighed: ReviewWeights) -> pd.DataFrame:
    """A row for each item that has a mean and a rank, with the farthest move first."""
    ranking, ratings = weighed.ranking, weighed.ranking.ratings
    # A rank shared by n items spans n places, and a move within those places is no move.
    up = weighed.mean_ranks - (ranking.ranks + weighed.ties)
    down = ranking.ranks - (weighed.mean_ranks + weighed.mean_ties)
    gain = up.clip(0) - down.clip(0)
    rows = np.lexsort((ranking.ranks, -np.abs(gain)))[: np.count_nonzero(~np.isnan(gain))]
    table = pd.DataFrame(
        {
            "item": ratings.items[rows],
            "score": ranking.scores[rows],
            "rank": ranking.ranks[rows].astype(int),
            "mean": ratings.means[rows],
            "mean_rank": weighed.mean_ranks[rows].astype(int),
            "gain": gain[rows].astype(int),
            "ties": weighed.ties[rows],
            "mean_ties": weighed.mean_ties[rows],
        }
    )
    return table if ratings.category is None else table.assign(category=ratings.category[rows])
