"""A ranking as a table of items."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints
from sdrank.data.errors import some
from sdrank.data.notices import Notice
from sdrank.data.ratings import Ratings
from sdrank.inference.posterior import categories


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


def rival_panels(ratings: Ratings) -> Ints:
    """The panels that share a category with another, so that their items compete."""
    count = int(ratings.panel.max()) + 1
    if count < 2:
        return np.empty(0, dtype=np.int64)
    pairs = np.unique((categories(ratings) * count + ratings.panel)[ratings.rated])
    category, panel = np.divmod(pairs, count)
    return np.unique(panel[np.bincount(category)[category] > 1])


def panel_notices(ratings: Ratings) -> list[Notice]:
    """A warning if some items share no judge with their rivals."""
    panels = rival_panels(ratings)
    if not len(panels):
        return []
    named = [f"{n + 1}: {some(ratings.items[ratings.panel == n], 3)}" for n in panels[:4]]
    return [
        Notice(
            f"The items fall into {len(panels):,} panels that share no judge ({'; '.join(named)}"
            f"{'; ...' * (len(panels) > 4)}). No score compares two panels directly: a stronger "
            "panel and a more generous one look the same.",
            code="separate-panels",
        )
    ]
