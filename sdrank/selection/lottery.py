"""Partial lotteries: a chance for each item, and a draw of exactly the places."""

from __future__ import annotations

from functools import cache

import numpy as np

from sdrank.data.arrays import Floats, Mask, Names
from sdrank.data.errors import InputError, counted, some
from sdrank.ranking.result import Result
from sdrank.selection.entries import Entries
from sdrank.selection.offers import category_places
from sdrank.selection.outcome import Outcome
from sdrank.selection.rules import Rules
from sdrank.selection.ties import tickets

_QUARTILE = 0.25


def select_by_lottery(result: Result, rules: Rules, entries: Entries) -> Outcome:
    ratings = result.ranking.ratings
    outcome = Outcome.empty(len(entries.category))
    chance, contenders = outcome.chance, entries.eligible & ~entries.included
    chance[entries.included] = 1

    @cache
    def p_top(places: int) -> Floats:
        return _columns(result.with_top(places, among=contenders), "p_top")[0]

    if rules.lottery == "maximin":
        low, high = _merit_intervals(result if "low" in result.table else result.with_top(1))
    for category, places in category_places(result.ranking, rules, entries).items():
        within = entries.category == category
        own, left = within & contenders, places - int((within & entries.included).sum())
        if left < 0:
            raise InputError(
                f"The committee's choice of {some(ratings.items[within & entries.included])} is "
                f"more than the {counted(places, 'place')}.",
                code="rules-conflict",
            )
        if not 0 < left < own.sum():
            chance[own] = left > 0
        elif rules.lottery == "line":
            chance[own] = line_chances(result.ranking.merit[own], p_top(left)[own], left)
        else:
            from sdrank.selection.maximin import maximin_chances

            chance[own] = maximin_chances(low[own], high[own], left)
        outcome.selected[within] = draw(chance[within], ratings.items[within], rules.seed, category)
    drawn = outcome.drawn
    drawn[:] = (chance > 0) & (chance < 1)
    outcome.state(chance == 1, "rank", "Chosen on its rank, above the lottery.")
    outcome.state(chance == 0, "rank", "Below the line, and not in the lottery.")
    reasons = [
        f"{'Drawn' if won else 'Not drawn'} in the lottery, at a chance of {100 * share:.3g}%."
        for won, share in zip(outcome.selected[drawn], chance[drawn], strict=True)
    ]
    outcome.state(drawn, "lottery", reasons)
    return outcome


def line_chances(merit: Floats, p_top: Floats, places: int) -> Floats:
    """Equal chances where the 50% interval of rank crosses the line (Heyard et al., 2022).

    That interval crosses the line just when p_top is between a quarter and three quarters. An
    item that is ranked on one side and probably belongs on the other is in the lottery too.
    """
    last_in, first_out = np.sort(merit)[::-1][places - 1 : places + 1]
    sure = (merit > first_out) & (p_top > 1 - _QUARTILE)
    lots = ~sure & ((merit >= last_in) | (p_top >= _QUARTILE))
    return sure + lots * (places - sure.sum()) / max(lots.sum(), 1)


def draw(chances: Floats, names: Names, seed: int, category: str = "") -> Mask:
    """Systematic sampling in the tickets' order: exactly Σ chances items, each at its chance."""
    won = chances == 1
    lots = np.flatnonzero((chances > 0) & ~won)
    lots = lots[np.argsort(tickets(seed, names[lots]))]
    if len(lots):
        ends = np.cumsum(chances[lots])
        points = np.arange(round(ends[-1])) + tickets(seed, [f"start:{category}"])
        won[lots[np.searchsorted(ends[:-1], points, side="right")]] = True
    return won


def _columns(result: Result, *names: str) -> Floats:
    """Columns of the table, a row each, in the order of `ratings.items`."""
    table = result.table.set_index("item").reindex(result.ranking.ratings.items.tolist())
    return table[list(names)].to_numpy(float, na_value=np.nan).T


def _merit_intervals(result: Result) -> Floats:
    ranking = result.ranking
    ends = np.sort(ranking.settings.sign * _columns(result, "low", "high"), axis=0)
    return ranking.ratings.standing(ends)
