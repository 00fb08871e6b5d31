"""What the rules need to know of each item: its costs and columns, and whether it may be chosen."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, Mask, Names
from sdrank.data.errors import InputError, counted, require_known, some
from sdrank.data.notices import Use
from sdrank.data.ratings import Ratings
from sdrank.io.reading import name_key, read_table
from sdrank.ranking.ranking import Ranking
from sdrank.selection.money import read_costs
from sdrank.selection.rules import Rules


@dataclass(frozen=True, eq=False)
class Entries:
    """Arrays that follow `ratings.items`.

    `barred` is the basis on which an item cannot be chosen, or "". `columns` holds the text of
    the columns that the caps and minimums name.
    """

    category: Names
    barred: Names
    included: Mask
    columns: dict[str, Names]
    cost: Floats | None

    @property
    def eligible(self) -> Mask:
        return self.barred == ""


def list_entries(ranking: Ranking, rules: Rules) -> Entries:
    ratings = ranking.ratings
    included, excluded = (_named(ratings, rules.overrides(kind)) for kind in ("include", "exclude"))
    withdrawn = np.zeros_like(included) if ratings.withdrawn is None else ratings.withdrawn
    if (included & withdrawn).any():
        raise InputError(
            f"Withdrawn, and so cannot be included: {some(ratings.items[included & withdrawn])}.",
            code="rules-conflict",
        )
    bars = {
        "withdrawn": withdrawn,
        "override": excluded,
        "": included,
        "unrated": np.isnan(ranking.ranks),
        "reviews": _judges_of(ratings) < rules.min_reviews,
    }
    barred = np.select(list(bars.values()), list(bars), "").astype(object)
    roster = None if rules.items is None else _roster(rules, ratings)

    def column(name: str) -> Names:
        return _column(name, roster, ratings, barred == "")

    names = {quota.column for kind in ("at_most", "at_least") for quota in rules.quotas(kind)}
    cost = None
    if rules.funds is not None:
        cost = read_costs(np.where(barred == "", column(rules.cost), "0"), ratings.items)
    category = np.full(len(barred), "", object) if ratings.category is None else ratings.category
    columns = {name: _one_spelling(column(name)) for name in sorted(names)}
    return Entries(category, barred, included, columns, cost)


def _judges_of(ratings: Ratings) -> Ints:
    """How many judges scored each item or put it in an order."""
    said, count = ratings.comparisons, len(ratings.items)
    if not len(said):
        return ratings.reviews
    item = np.concatenate([ratings.item, said.better, said.worse])
    judge = np.concatenate([ratings.judge, said.judge, said.judge])
    return np.bincount(pd.unique(judge * count + item) % count, minlength=count)


def _named(ratings: Ratings, reasons: dict[str, str]) -> Mask:
    for item in reasons:
        require_known("item", item, ratings.items)
    return np.isin(ratings.items, list(reasons))


def _roster(rules: Rules, ratings: Ratings) -> pd.DataFrame:
    """The roster's row for each item, with NaN where it has none."""
    assert rules.items is not None
    table = read_table(rules.items, "item").drop_duplicates()
    table = table[table["item"] != ""]
    listed, items = table["item"], pd.Series(ratings.items)
    if not items.isin(listed).all():
        listed, items = listed.map(name_key), items.map(name_key)
    if (repeated := listed.duplicated()).any():
        names = table["item"][repeated].unique()
        raise InputError(
            f"The roster has different rows for {some(names)}.",
            "Keep one row for each item.",
            code="roster-repeats",
            place=names[0],
        )
    return table.set_axis(listed.tolist()).reindex(items.tolist())


def _column(name: str, roster: pd.DataFrame | None, ratings: Ratings, needed: Mask) -> Names:
    """A column of the roster, or else of the score file."""
    known: dict[str, object] = {"category": ratings.category, "item_group": ratings.item_group}
    for table in (ratings.item_columns, roster):
        known |= {} if table is None else {str(key): value for key, value in table.items()}
    known = {heading: values for heading, values in known.items() if values is not None}
    heading = {name_key(heading): heading for heading in known}.get(name_key(name))
    if heading is None:
        raise InputError(
            f"The rules need a column {name!r}. The items have {some(known, 20) or 'none'}.",
            "Name a roster that has it, with ",
            Use(items=...),
            ".",
            code="column-missing",
        )
    values = np.asarray(known[heading], dtype=object)
    if (absent := pd.isna(values) & needed).any():
        raise InputError(
            f"The roster has no row for {some(ratings.items[absent])}.",
            f"Add {counted(int(absent.sum()), 'row')}: the rules need each item's {name!r}.",
            code="roster-incomplete",
            place=ratings.items[absent][0],
        )
    return np.where(pd.isna(values), "", values)


def _one_spelling(values: Names) -> Names:
    """A school typed in two ways must not get two caps."""
    codes, spellings = pd.factorize(values, sort=True)
    first: dict[str, str] = {}
    return np.array([first.setdefault(name_key(one), one) for one in spellings], object)[codes]
