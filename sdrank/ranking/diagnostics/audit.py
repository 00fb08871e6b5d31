"""How each group of items fares in a ranking, whichever method made it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache, reduce
from math import ceil, floor
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError, require_whole, some
from sdrank.data.notices import Use
from sdrank.data.ratings import Ratings

ByItem: TypeAlias = "pd.Series[Any] | Mapping[str, Any]"
NO_GROUP = "(no group)"
_LEVEL = 0.05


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
    `p_value` is the chance of a count of places at least as unusual, were places drawn by lot in
    each category. A count outside `places_low` to `places_high` is `beyond_chance`; drawing by
    lot would put any group's outside at most one time in twenty.
    For a decision, the places are the items that were selected, and `top` is not needed.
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
    if "selected" in items:
        items["won"] = items["selected"].astype(float)
    elif top is not None:
        items["won"] = shares_of_top(items["rank"], items["category"], top)
    if "won" in items:
        table = table.join([_places(items, lower_is_better), _against_chance(items)])
    if truth is not None:
        error = items["score"] - _true_scores(truth, items["item"])
        table["error"] = error.groupby(items["group"]).mean()
        table["rmse"] = np.sqrt((error**2).groupby(items["group"]).mean())
    return table.sort_values("items", ascending=False, kind="stable").reset_index()


def shares_of_top(
    order: pd.Series[Any], category: pd.Series[Any], top: int | pd.Series[float]
) -> pd.Series[float]:
    """1 for the `top` lowest values of each category and 0 for the rest; a tie splits places."""
    within = order.groupby(category)
    first, last = within.rank(method="min"), within.rank(method="max")
    return ((top - first + 1) / (last - first + 1)).clip(0, 1).fillna(0)


def _rated_items(table: pd.DataFrame, groups: Ratings | ByItem) -> pd.DataFrame:
    lacking = [name for name in ("item", "score", "rank") if name not in table]
    if lacking:
        raise InputError(
            f"The table to audit has no column {some(lacking)}.",
            "Give a result's table.",
            code="missing-column",
        )
    items = table[table["rank"].notna()].reset_index(drop=True).astype({"rank": float})
    if isinstance(groups, Ratings):
        if groups.item_group is None:
            raise InputError(
                f"An audit needs the items' groups, and {groups.source} has none.",
                "Name their column with ",
                Use(item_group=...),
                ", or a table of them with ",
                Use(groups=...),
                ".",
                code="no-groups",
            )
        if "mean" not in items:
            items["mean"] = _aligned(pd.Series(groups.means, groups.items), items["item"], "means")
        if "category" not in items and groups.category is not None:
            categories = pd.Series(groups.category, groups.items)
            items["category"] = _aligned(categories, items["item"], "categories")
        if groups.reached is not None:
            items["reached"] = _aligned(
                pd.Series(groups.reached, groups.items), items["item"], "rounds"
            )
        groups = pd.Series(groups.item_group, groups.items)
    group = _aligned(groups, items["item"], "groups")
    items["group"] = group.astype(object).where(group.notna(), "").astype(str).replace("", NO_GROUP)
    items["category"] = items["category"].fillna("") if "category" in items else ""
    return items


def _aligned(values: ByItem, items: pd.Series[Any], what: str) -> pd.Series[Any]:
    """The value of each item. Names are compared as text, as everywhere."""
    named = pd.Series(values).rename(index=str)
    if named.index.has_duplicates:
        twice = some(named.index[named.index.duplicated()].unique())
        raise InputError(
            f"The {what} list {twice} more than once.",
            "Give one value an item.",
            code="repeated-item",
        )
    names = items.astype(str)
    if not names.isin(named.index).any():
        raise InputError(
            f"The {what} name none of the items.",
            "Index them by the item's name.",
            code="unknown-name",
        )
    return named.reindex(names).set_axis(items.index)


def _true_scores(truth: ByItem, items: pd.Series[Any]) -> pd.Series[float]:
    scores = pd.to_numeric(_aligned(truth, items, "true scores"), errors="coerce")
    if scores.isna().any():
        raise InputError(
            f"There is no true score for {some(items[scores.isna()])}.",
            "Give each one.",
            code="missing-truth",
        )
    return scores


def _places(items: pd.DataFrame, lower_is_better: bool | None) -> pd.DataFrame:
    category, won = items["category"], items["won"]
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
        places = won.groupby(category).transform("sum").round()
        # In a knockout a later round comes first, whatever the means.
        order = means.rank(ascending=lower_is_better) - len(items) * items.get("reached", 0)
        by_item["places_by_mean"] = shares_of_top(order, category, places)
    return pd.DataFrame(by_item).groupby(items["group"]).sum()


def _against_chance(items: pd.DataFrame) -> pd.DataFrame:
    """Fisher's exact test of each group against the rest, stratified by category."""
    categories = items.groupby("category")["won"]
    strata = items.assign(size=categories.transform("size"), places=categories.transform("sum"))
    draws = strata.groupby(["group", "category"]).agg(
        size=("size", "first"), places=("places", "first"), members=("won", "size")
    )
    of_group = defaultdict(list)
    for (group, _), *draw in draws.round().astype(int).itertuples():
        of_group[group].append(tuple(draw))
    won = items.groupby("group")["won"].sum().round(9)
    # Bonferroni's correction. Of two groups, each one's test is the other's.
    level = _LEVEL / (len(won) if len(won) > 2 else 1)
    rows = []
    for group, places in won.items():
        p_values = _p_values(tuple(of_group[group]))
        usual = np.flatnonzero(p_values >= level)
        # Where a tie splits a place, the less unusual way to break it is tested.
        p_value = max(p_values[floor(places)], p_values[ceil(places)])
        rows.append((usual[0], usual[-1], p_value, p_value < level))
    return pd.DataFrame(rows, won.index, ["places_low", "places_high", "p_value", "beyond_chance"])


@lru_cache(maxsize=256)
def _p_values(draws: tuple[tuple[int, int, int], ...]) -> Floats:
    """Two-sided p-values by count of places, from each category's (size, places, members)."""
    chances = reduce(np.convolve, (_hypergeometric(*draw) for draw in draws))
    ordered = np.sort(chances)
    no_likelier = np.searchsorted(ordered, chances * (1 + 1e-7), side="right")
    return ordered.cumsum()[no_likelier - 1].clip(max=1)


def _hypergeometric(size: int, places: int, members: int) -> Floats:
    """The chance that the members draw 0, 1, 2... of the places. scipy.stats is slow to import."""
    from scipy.special import gammaln, softmax

    won = np.arange(min(places, members) + 1)
    cells = np.array([won, members - won, places - won, size - members - places + won])
    return softmax(-gammaln(cells.clip(-1) + 1).sum(axis=0))


def _rises_with_rank(items: pd.DataFrame) -> bool:
    scores = items.sort_values("rank").groupby(list(items.filter(["category", "reached"])))["score"]
    return bool((scores.last() - scores.first()).sum() > 0)
