"""Who is offered which prize, in what order, and the rows that the rules put on the offers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdrank.data.arrays import Ints, Mask, Names
from sdrank.data.errors import counted, require_known
from sdrank.io.reading import name_key
from sdrank.ranking.ranking import Ranking
from sdrank.selection.entries import Entries
from sdrank.selection.money import amount, whole_units
from sdrank.selection.programme import Programme, Row
from sdrank.selection.rules import CountRule, Rules
from sdrank.selection.ties import Priority, prioritise


@dataclass(frozen=True, eq=False)
class Offers:
    """The `item` of each of the programme's columns, and whether its prize is an `overall` one."""

    item: Ints
    overall: Mask
    priorities: dict[bool, Priority]
    programme: Programme

    def settled_by(self, one: int, other: int) -> str | None:
        """The tie-break that put two offers in order, if one did."""
        if self.overall[one] != self.overall[other]:
            return None
        return self.priorities[self.overall[one]].settled_by(self.item[one], self.item[other])


def category_places(ranking: Ranking, rules: Rules, entries: Entries) -> dict[str, int]:
    """Each category's places. A percentage is of its ranked items."""
    ranked = pd.Series(~np.isnan(ranking.ranks)).groupby(entries.category).sum()
    places = {str(name): rules.places(int(count)) for name, count in ranked.items()}
    return {name: count for name, count in places.items() if count is not None}


def make_offers(ranking: Ranking, rules: Rules, entries: Entries) -> Offers:
    everyone = np.full(len(entries.category), "", object)
    pools = {True: everyone} if rules.overall else {}
    if rules.top is not None:
        pools[False] = entries.category
    elif not rules.overall:
        pools[False] = everyone
    priorities = {
        overall: prioritise(ranking, pool, rules.tie_break, rules.seed)
        for overall, pool in pools.items()
    }
    turns = [_in_turn(ranking, priorities[key], pool, entries) for key, pool in pools.items()]
    item, overall = np.concatenate(turns), np.repeat(list(pools), list(map(len, turns)))
    rows = [
        *_prize_rows(ranking, rules, entries, item, overall),
        *(row for one in rules.quotas("at_most") for row in _quota_rows(one, entries, item, True)),
        *(
            row
            for one in rules.quotas("at_least")
            for row in _quota_rows(one, entries, item, False)
        ),
    ]
    for one in np.flatnonzero(entries.included):
        rule = f"the committee's choice of {ranking.ratings.items[one]}"
        rows.append(Row("override", rule, "", np.flatnonzero(item == one), low=1))
    if rules.funds is not None and entries.cost is not None:
        costs, funds = whole_units(entries.cost[item], rules.funds)
        rule = f"funds of {amount(rules.funds)}"
        when_full = "Passed over: it costs more than the funds that were left."
        rows.append(Row("funds", rule, when_full, np.arange(len(item)), 0, funds, costs))
    return Offers(item, overall, priorities, Programme(rows, len(item)))


def _in_turn(ranking: Ranking, priority: Priority, pool: Names, entries: Entries) -> Ints:
    """The eligible items: every pool's first, by merit, and then every pool's second."""
    order = np.argsort(priority.places[-1], kind="stable")
    order = order[entries.eligible[order]]
    turn = pd.Series(order).groupby(pool[order]).cumcount().to_numpy()
    return order[np.lexsort((-ranking.merit[order], turn))]


def _members(labels: Names | Ints) -> dict[object, Ints]:
    return pd.Series(labels).groupby(labels).indices  # type: ignore[return-value]


def _prize_rows(
    ranking: Ranking, rules: Rules, entries: Entries, item: Ints, overall: Mask
) -> Iterator[Row]:
    if rules.overall:
        columns, prizes = np.flatnonzero(overall), counted(rules.overall, "overall prize")
        least = min(rules.overall, len(columns)) * rules.fills_all
        yield Row("rank", prizes, _below_the_line(prizes), columns, least, rules.overall)
        for own in _members(item).values():
            yield Row("prize", "at most one prize each", "", own, high=1)
    for name, count in category_places(ranking, rules, entries).items():
        columns = np.flatnonzero(~overall & (entries.category[item] == name))
        places = counted(count, "place") + f" in {name}" * bool(name)
        least = min(count, len(columns)) * rules.fills_all
        if rules.overall and len(columns) < count + rules.overall:
            # So small a category may run out of items, and then its overall winners count.
            yield Row("rank", places, "", np.flatnonzero(entries.category[item] == name), least)
            least = 0
        yield Row("rank", places, _below_the_line(places), columns, least, count)


def _below_the_line(places: str) -> str:
    return f"Below the line: the {places.removeprefix('1 ')} went to others."


def _quota_rows(quota: CountRule, entries: Entries, item: Ints, is_cap: bool) -> Iterator[Row]:
    column, value, number = quota
    labels = entries.columns[column]
    values = sorted(set(labels[item]) - {""})
    if value is not None:
        spelling = {name_key(label): label for label in set(labels) - {""}}
        values = [spelling.get(name_key(value), value)]
        require_known(column, values[0], sorted(spelling.values()))
    members = _members(labels[item])
    for label in values:
        own, whose = members.get(label, np.zeros(0, int)), f"{number} with {column} {label}"
        if is_cap:
            rule = f"at most {whose}" if value else f"at most {number} for each {column}"
            yield Row("cap", rule, f"Passed over: the cap of {whose} is reached.", own, high=number)
        else:
            yield Row("minimum", f"at least {whose}", "", own, low=number)
