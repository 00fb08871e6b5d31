"""How each group of items fares in a ranking, whichever method made it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from sdrank.data.errors import InputError, require_whole, some
from sdrank.data.ratings import Ratings

ByItem: TypeAlias = "pd.Series[Any] | Mapping[str, Any]"
NO_GROUP = "(no group)"


class Ranked(Protocol):
    """Any result: its table has the columns item, score and rank."""

    @property
    def table(self) -> pd.DataFrame: ...


def audit(
    result: Ranked | pd.DataFrame,
    groups: Ratings | ByItem,
    *,
    top: int | None = None,
    truth: ByItem | None = None,
    lower_is_better: bool | None = None,
) -> pd.DataFrame:
    """A row for each group of rated items.

    `groups` gives each item's group, or is the ratings, which give the plain means too. The
    direction of the scores is read from the table's ranks unless `lower_is_better` is given.

    Columns: `items`, their `share` of all items, and their average `score` and `rank`.
    With plain means: their average `mean`, and the `change` from it.
    With `top`: the `places` won, the `top_share` of all places, the `places_by_size` that are
    in proportion to the group's size, and the `places_by_mean`. Tied items share their places.
    With `truth`: the average `error` and the `rmse`.
    """
    if top is not None:
        require_whole("top", top, least=1)
    items = _rated_items(result if isinstance(result, pd.DataFrame) else result.table, groups)
    by_item = {"score": items["score"], "rank": items["rank"]}
    if "mean" in items:
        by_item |= {"mean": items["mean"], "change": items["score"] - items["mean"]}
    table = pd.DataFrame(by_item).groupby(items["group"]).mean()
    sizes = items.groupby("group").size()
    table.insert(0, "items", sizes)
    table.insert(1, "share", sizes / len(items))
    if top is not None:
        table = table.join(_places(items, top, lower_is_better))
    if truth is not None:
        error = items["score"] - _true_scores(truth, items["item"])
        table["error"] = error.groupby(items["group"]).mean()
        table["rmse"] = np.sqrt((error**2).groupby(items["group"]).mean())
    return table.sort_values("items", ascending=False, kind="stable").reset_index()


def shares_of_top(order: pd.Series[Any], category: pd.Series[Any], top: int) -> pd.Series[float]:
    """1 for the `top` lowest values of each category and 0 for the rest; a tie splits places."""
    within = order.groupby(category)
    first, last = within.rank(method="min"), within.rank(method="max")
    return ((top - first + 1) / (last - first + 1)).clip(0, 1).fillna(0)


def _rated_items(table: pd.DataFrame, groups: Ratings | ByItem) -> pd.DataFrame:
    lacking = [name for name in ("item", "score", "rank") if name not in table]
    if lacking:
        raise InputError(
            f"The table to audit has no column {some(lacking)}. Give a result's table."
        )
    items = table[table["score"].notna()].reset_index(drop=True).astype({"rank": float})
    if isinstance(groups, Ratings):
        if groups.item_group is None:
            raise InputError(
                f"An audit needs the items' groups, and {groups.source} has none. "
                "Add an item_group column, or give --item-group COL or --groups FILE."
            )
        if "mean" not in items:
            items["mean"] = _aligned(pd.Series(groups.means, groups.items), items["item"], "means")
        groups = pd.Series(groups.item_group, groups.items)
    group = _aligned(groups, items["item"], "groups")
    items["group"] = group.astype(object).fillna("").astype(str).replace("", NO_GROUP)
    items["category"] = items["category"].fillna("") if "category" in items else ""
    return items


def _aligned(values: ByItem, items: pd.Series[Any], what: str) -> pd.Series[Any]:
    """The value of each item. Names are compared as text, as everywhere."""
    named = pd.Series(values).rename(index=str)
    if named.index.has_duplicates:
        twice = some(named.index[named.index.duplicated()].unique())
        raise InputError(f"The {what} list {twice} more than once. Give one value an item.")
    names = items.astype(str)
    if not names.isin(named.index).any():
        raise InputError(f"The {what} name none of the items. Index them by the item's name.")
    return named.reindex(names).set_axis(items.index)


def _true_scores(truth: ByItem, items: pd.Series[Any]) -> pd.Series[float]:
    scores = pd.to_numeric(_aligned(truth, items, "true scores"), errors="coerce")
    if scores.isna().any():
        raise InputError(f"There is no true score for {some(items[scores.isna()])}. Give each one.")
    return scores


def _places(items: pd.DataFrame, top: int, lower_is_better: bool | None) -> pd.DataFrame:
    category = items["category"]
    won = shares_of_top(items["rank"], category, top)
    by_item = {
        "places": won,
        "top_share": won / won.sum(),
        "places_by_size": won.groupby(category).transform("mean"),
    }
    if "mean" in items:
        if lower_is_better is None:
            lower_is_better = _rises_with_rank(items)
        # Rounding keeps equal means tied when they were summed in different orders.
        means = items["mean"].round(12)
        by_item["places_by_mean"] = shares_of_top(
            means if lower_is_better else -means, category, top
        )
    return pd.DataFrame(by_item).groupby(items["group"]).sum()


def _rises_with_rank(items: pd.DataFrame) -> bool:
    scores = items.sort_values("rank").groupby("category")["score"]
    return bool((scores.last() - scores.first()).sum() > 0)
