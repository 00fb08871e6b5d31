"""A ranking as a table of items."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints
from sdrank.data.errors import some
from sdrank.data.ratings import Ratings


class Scored(Protocol):
    """What any ranker gives: a score and a rank for each of `ratings.items`."""

    @property
    def ratings(self) -> Ratings: ...
    @property
    def scores(self) -> Floats: ...
    @property
    def ranks(self) -> Floats: ...


def best_first(ranking: Scored) -> Ints:
    """The items' positions by category and then by rank, with the unrated last."""
    order, category = np.argsort(ranking.ranks, kind="stable"), ranking.ratings.category
    return order if category is None else order[np.argsort(category[order], kind="stable")]


def item_table(
    ranking: Scored, extras: list[pd.DataFrame], show: Sequence[str] = ()
) -> pd.DataFrame:
    """A row for each item, best first. `extras` are more columns, in the order of the names.

    `show` names the items' own columns that follow `item`.
    """
    ratings = ranking.ratings
    order = best_first(ranking)
    ranks = ranking.ranks[order]
    columns: dict[str, Any] = {
        "item": ratings.items[order],
        "score": ranking.scores[order],
        "rank": pd.Series(ranks, dtype="Int64")
        if np.isnan(ranks).any()
        else ranks.astype(np.int64),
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
    table = pd.DataFrame(columns, copy=False)
    for name in reversed(dict.fromkeys(show)):
        assert ratings.item_columns is not None
        heading = f"item_{name}" if name in table else name
        table.insert(1, heading, ratings.item_columns[name].to_numpy()[order])
    return table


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
