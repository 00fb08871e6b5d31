"""How a ranking differs from the ranking by plain means."""

import numpy as np
import pandas as pd

from sdrank.analysis.ledger import Ledger


def mover_table(ledger: Ledger) -> pd.DataFrame:
    """A row for each item that has a mean, with the farthest move first."""
    ranking, ratings = ledger.ranking, ledger.ranking.ratings
    gain = ledger.mean_ranks - ranking.ranks
    rows = np.lexsort((ranking.ranks, -np.abs(gain)))[: np.count_nonzero(ratings.reviews)]
    table = pd.DataFrame(
        {
            "item": ratings.items[rows],
            "score": ranking.scores[rows],
            "rank": ranking.ranks[rows].astype(int),
            "mean": ratings.means[rows],
            "mean_rank": ledger.mean_ranks[rows].astype(int),
            "gain": gain[rows].astype(int),
        }
    )
    return table if ratings.category is None else table.assign(category=ratings.category[rows])
