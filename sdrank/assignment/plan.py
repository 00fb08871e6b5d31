"""Assign real items to real judges: balanced, connected, and clear of conflicts of interest."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from sdrank.assignment.balancing import balanced
from sdrank.data.arrays import Names
from sdrank.data.errors import InputError, counted, require_known, some
from sdrank.data.limits import REVIEWS
from sdrank.simulation import designs, linking
from sdrank.simulation.draw import numbered, random_source


@dataclass(frozen=True, eq=False)
class Assignment:
    """Who reviews what."""

    table: pd.DataFrame
    """Columns `item` and `judge`, a row a review, in order of judge."""
    loads: pd.Series[int]
    """How many items each judge has."""
    panels: int
    """How many sets of items share no judge. It is 1 unless conflicts stand in the way."""
    warnings: tuple[str, ...]


def assign(
    items: int | Sequence[str],
    judges: int | Sequence[str],
    reviews: int,
    *,
    conflicts: Iterable[tuple[str, str]] = (),
    seed: int = 0,
) -> Assignment:
    """Give each item exactly `reviews` judges, and never an (item, judge) pair in `conflicts`.

    `items` and `judges` are counts or names. Loads differ by at most one where conflicts allow,
    and otherwise the heaviest is as light as it can be, unless linking two panels adds to it.
    """
    rng = random_source(seed)
    count, staff = (size if isinstance(size, int) else len(size) for size in (items, judges))
    _check_sizes(count, staff, reviews)
    item_names, judge_names = _names(items, "item", "P"), _names(judges, "judge", "J")
    barred = _barred(conflicts, item_names, judge_names)
    short = staff - barred.sum(axis=1) < reviews
    if short.any():
        raise InputError(
            f"Conflicts leave fewer than {counted(reviews, 'judge')} for {some(item_names[short])}."
            " Add judges or ask for fewer reviews."
        )
    if barred.nnz:
        cells = balanced(barred, reviews, rng)
        cells = linking.bridged(linking.linked(cells, barred), barred)
    else:
        cells = linking.linked(designs.dealt_evenly(count, staff, reviews, rng))
    item, judge = cells
    order = np.lexsort((item, judge))
    loads = pd.Series(np.bincount(judge, minlength=staff), judge_names, name="load")
    panels = linking.count_panels(cells)
    table = pd.DataFrame({"item": item_names[item[order]], "judge": judge_names[judge[order]]})
    return Assignment(table, loads, panels, _warnings(loads, panels))


def _check_sizes(items: int, judges: int, reviews: int) -> None:
    if min(items, judges, reviews) < 1:
        raise InputError("An assignment needs at least one item, one judge and one review an item.")
    if reviews > judges:
        raise InputError(
            f"{reviews:,} reviews an item need as many judges, and there are {judges:,}. "
            "Add judges or ask for fewer reviews."
        )
    REVIEWS.check(max(items * reviews, judges), "Plan each track on its own.")
    cure = "Ask for more reviews an item, or use fewer judges."
    linking.require_linkable(items, judges, items * reviews, cure)


def _names(given: int | Sequence[str], kind: str, prefix: str) -> Names:
    if isinstance(given, int):
        return numbered(prefix, given)
    names = pd.Index(given).astype(str)
    if names.has_duplicates:
        repeated = some(names[names.duplicated()].unique())
        raise InputError(f"The list of {kind}s repeats {repeated}. List each {kind} once.")
    return names.sort_values().to_numpy(dtype=object)


def _barred(conflicts: Iterable[tuple[str, str]], items: Names, judges: Names) -> csr_array:
    pairs = np.array(list(conflicts), dtype=str).reshape(-1, 2)
    positions = []
    for kind, names, column in (("item", items, pairs[:, 0]), ("judge", judges, pairs[:, 1])):
        positions.append(pd.Index(names).get_indexer(pd.Index(column)))
        # A misspelt name would quietly let the conflict through.
        for name in column[positions[-1] < 0]:
            require_known(f"{kind} in the conflicts:", str(name), names)
    marks = np.ones(len(pairs), dtype=bool)
    return csr_array((marks, tuple(positions)), shape=(len(items), len(judges)))


def _warnings(loads: pd.Series[int], panels: int) -> tuple[str, ...]:
    warnings = []
    if loads.max() - loads.min() > 1:
        warnings.append(f"Conflicts make the loads uneven: from {loads.min()} to {loads.max()}.")
    if panels > 1:
        warnings.append(
            f"Conflicts leave {panels} panels that share no judge, so their scores cannot be "
            "compared safely. Add a judge who may review in each, or ask for more reviews."
        )
    return tuple(warnings)
