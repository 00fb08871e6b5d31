"""Raise the affinity of the worst-served items. The exact problem is NP-hard: this is a search."""

from __future__ import annotations

import numpy as np

from sdrank.assignment.overlap import count_panels
from sdrank.assignment.rules import without
from sdrank.assignment.transportation import Transportation
from sdrank.data.arrays import Floats, Ints, among, sum_by

_MOST_EXCHANGES = 200
# An exchange is sought among this many of the item's best judges, and of their other items.
_JUDGES, _OTHERS = 40, 2000


def raise_floor(plan: Transportation, least_total: float) -> Ints:
    """Give the worst-served item a better judge, again and again, while the total allows.

    An item that has its best judges already is passed over. No panel is split.
    """
    rules, affinity, fixed = plan.rules, plan.affinity, plan.vacancies.fixed
    pairs, spare = plan.pairs, plan.total - least_total
    count = count_panels(rules, np.append(fixed, pairs))
    served = sum_by(rules.split(fixed)[0], affinity.of(fixed), len(rules.items))
    served += sum_by(rules.split(pairs)[0], affinity.of(pairs), len(rules.items))
    settled, made = plan.vacancies.need == 0, []
    for _ in range(_MOST_EXCHANGES):
        worst = int(np.where(settled, np.inf, served).argmin())
        if settled[worst]:
            break
        upgrades = _upgrades(plan, pairs, worst)
        if not upgrades.size:
            settled[worst] = True
            continue
        if (exchange := _best_exchange(plan, pairs, upgrades, served, spare)) is None:
            break
        given_up, taken = exchange
        change = affinity.of(taken) - affinity.of(given_up)
        served[rules.split(taken)[0]] += change
        pairs, spare = _exchanged(pairs, given_up, taken), spare + change.sum()
        made.append(exchange)
    # The links between panels are kept, so it is rare that an exchange splits one.
    while count_panels(rules, np.append(fixed, pairs)) > count:
        pairs = _exchanged(pairs, *made.pop()[::-1])
    return pairs


def _exchanged(pairs: Ints, given_up: Ints, taken: Ints) -> Ints:
    rest = np.delete(pairs, np.searchsorted(pairs, given_up))
    return np.insert(rest, np.searchsorted(rest, np.sort(taken)), np.sort(taken))


def _upgrades(plan: Transportation, pairs: Ints, item: int) -> Ints:
    """Two rows: a pair of the item, and a better one that it does not have."""
    ends = plan.rules.pairs(np.array([item, item + 1]), np.zeros(2, dtype=np.int64))
    held, others = (one[slice(*np.searchsorted(one, ends))] for one in (pairs, plan.pool))
    others = without(others, held)
    others = others[np.argsort(-plan.affinity.of(others), kind="stable")[:_JUDGES]]
    old, new = np.nonzero(plan.affinity.of(held)[:, None] < plan.affinity.of(others))
    return np.array([held[old], others[new]])


def _best_exchange(
    plan: Transportation, pairs: Ints, upgrades: Ints, served: Floats, spare: float
) -> tuple[Ints, Ints] | None:
    """The way to make an upgrade that raises the floor most for its cost: pairs given up and taken.

    The new judge hands the old one another item in return, so no load changes.
    """
    rules, value, (old, new) = plan.rules, plan.affinity.of, upgrades
    (item, giver), taker = rules.split(old), rules.split(new)[1]
    gain = value(new) - value(old)
    theirs = pairs[np.isin(rules.split(pairs)[1], taker)]
    theirs = without(theirs, plan.locked)[:_OTHERS]
    other, judge = rules.split(theirs)
    upgrade, trade = np.nonzero(taker[:, None] == judge)
    other, handed = other[trade], rules.pairs(other[trade], giver[upgrade])
    loss = value(theirs)[trade] - value(handed)
    rise = np.minimum(gain[upgrade], served[other] - loss - served[item[upgrade]])
    cost = loss - gain[upgrade]
    fits = (rise > 1e-9 * gain[upgrade]) & (cost <= spare)
    # The total was the greatest but for the overlap, so a trade that adds much to it undoes a link.
    fits &= loss > gain[upgrade] / 2
    trades = np.flatnonzero(fits & rules.allowed(other, giver[upgrade]) & ~among(handed, pairs))
    if not len(trades):
        return None
    one = trades[((cost[trades].clip(0) + spare / _MOST_EXCHANGES) / rise[trades]).argmin()]
    return np.append(old[upgrade[one]], theirs[trade[one]]), np.append(
        new[upgrade[one]], handed[one]
    )
