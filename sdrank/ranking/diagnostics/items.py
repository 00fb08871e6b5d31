"""A ranking as a table of items."""

from typing import Any

import numpy as np
import pandas as pd

from sdrank.data.arrays import Ints
from sdrank.data.errors import some
from sdrank.data.ratings import Ratings
from sdrank.ranking.ranking import Ranking


def best_first(ranking: Ranking) -> Ints:
    """The items' positions by category and then by rank, with the unrated last."""
    order, category = np.argsort(ranking.ranks, kind="stable"), ranking.ratings.category
    return order if category is None else order[np.argsort(category[order], kind="stable")]


def item_table(ranking: Ranking, extras: list[pd.DataFrame]) -> pd.DataFrame:
    """A row for each item, best first. `extras` are more columns, in the order of the names."""
    ratings = ranking.ratings
    order = best_first(ranking)
    ranks = ranking.ranks[order]
    columns: dict[str, Any] = {
        "item": ratings.items[order],
        "score": ranking.scores[order],
        "rank": ranks.astype(np.int64) if ratings.rated.all() else pd.Series(ranks, dtype="Int64"),
        "mean": ratings.means[order],
        "reviews": ratings.reviews[order],
    }
    for extra in extras:
        columns |= {str(name): column.array[order] for name, column in extra.items()}
    for name, labels in (("category", ratings.category), ("item_group", ratings.item_group)):
        if labels is not None:
            columns[name] = labels[order]
    if ratings.panel.max() > 0:
        panel = ratings.panel[order]
        columns["panel"] = pd.arrays.IntegerArray(panel + 1, panel < 0)
    return pd.DataFrame(columns, copy=False)


def panel_notices(ratings: Ratings) -> list[str]:
    """A warning if some items share no judge with the others."""
    count = int(ratings.panel.max()) + 1
    if count < 2:
        return []
    shown = min(count, 4)
    named = [f"{n + 1}: {some(ratings.items[ratings.panel == n], 3)}" for n in range(shown)]
    return [
        f"The items fall into {count:,} panels that share no judge ({'; '.join(named)}"
        f"{'; ...' * (count > shown)}). No score compares two panels directly: a stronger panel "
        "and a more generous one look the same."
    ]
