"""How to spend a budget of reviews: some on every item, and the rest where the result is close."""

from __future__ import annotations

import pandas as pd

from sdrank.assignment.options import PlanSettings
from sdrank.assignment.rules import Rules
from sdrank.data.errors import InputError, counted
from sdrank.data.notices import Use
from sdrank.simulation.designs import even_split

BATCHES = 3
"""How many stages follow the first. Several small batches gain more than one large one."""
_LEAST_FIRST = 2


def reviews_an_item(settings: PlanSettings, rules: Rules) -> int:
    """The first stage. From a budget it is half, and at least two so that judges overlap."""
    if settings.reviews is not None:
        return settings.reviews
    if settings.budget is None:
        raise InputError(
            "How many reviews?",
            "Give each item's with ",
            Use(reviews=...),
            ", or the total with ",
            Use(budget=...),
            ".",
            code="needs-reviews",
        )
    return min(max(_LEAST_FIRST, settings.budget // (2 * len(rules.items))), len(rules.judges))


def later_stages(budget: int, items: int, reviews: int) -> list[int]:
    """The sizes of the batches that follow a first stage of `reviews` an item."""
    if budget < items * reviews:
        raise InputError(
            f"A first stage of {counted(reviews, 'review')} for each of {counted(items, 'item')} "
            f"takes {items * reviews:,}, and the budget is {budget:,}.",
            "Raise it to ",
            Use(budget=items * reviews),
            " or more.",
            code="budget-too-small",
        )
    return [int(size) for size in even_split(budget - items * reviews, BATCHES) if size]


def stage_table(budget: int, items: int, reviews: int) -> pd.DataFrame:
    sizes = [items * reviews, *later_stages(budget, items, reviews)]
    commands = ["plan"] + ["suggest"] * (len(sizes) - 1)
    return pd.DataFrame({"stage": range(1, len(sizes) + 1), "reviews": sizes, "by": commands})


def next_batch(budget: int, items: int, reviews: int, spent: int) -> int:
    """The size of the next batch, with what is left shared among the stages still to come."""
    if not (sizes := later_stages(budget, items, reviews)) or spent >= budget:
        return 0
    to_come = min(max(round((budget - spent) / sizes[0]), 1), len(sizes))
    return -((spent - budget) // to_come)
