"""Fill the vacancies with loads as even as the rules allow, by maximum flows."""

from __future__ import annotations

from bisect import bisect_right
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from sdrank.assignment.rules import NO_PAIRS, Rules, Vacancies, union
from sdrank.data.arrays import Ints, Mask, among
from sdrank.data.errors import InputError, counted, some

MIXING_ROUNDS = 12


class ShortageError(InputError):
    """No assignment meets the rules."""


class EvenPlan(NamedTuple):
    """Pairs that fill the vacancies, and how many of them each judge has in such a plan."""

    pairs: Ints
    least: Ints
    most: Ints


class _Flow(NamedTuple):
    """A maximum flow, with the items and the judges on the source's side of its minimum cut."""

    pairs: Ints
    items: Mask
    judges: Mask


def fill_evenly(vacancies: Vacancies, rng: Generator) -> EvenPlan:
    """Raise a common level of load until every item is served.

    An augmenting path never lowers a load, so the loads are the lexicographically most even.
    A judge stops rising once no path leads to them.
    """
    rules, need, held, room = vacancies.rules, vacancies.need, vacancies.held, vacancies.room
    each = 2 * int(need.max()) + 2
    offered = rules.offer(need > 0, room > 0, each, NO_PAIRS, rng)
    flow = _Flow(NO_PAIRS, need > 0, room > 0)
    level, step = 0, int(need.sum() + held.max())
    last_level = np.zeros_like(room)
    while missing := int(need.sum()) - len(flow.pairs):
        loads = rules.loads(flow.pairs)
        rising = flow.judges & (loads < room)
        if not rising.any():
            raise _shortage(vacancies, flow)
        now, full = (held + loads)[rising], (held + room)[rising]
        level = max(level, int(now.min()))
        steps = range(level + 1, level + step + 1)
        rise = bisect_right(steps, missing, key=lambda top: (np.clip(top, now, full) - now).sum())
        top = level + max(rise, 1)
        target = np.where(rising, np.clip(top - held, loads, room), loads)

        trial = _augmented(vacancies, offered, flow.pairs, target)
        while trial.items.any() and len(
            more := rules.offer(trial.items, flow.judges & ~trial.judges, each, offered, rng)
        ):
            offered = union(offered, more)
            trial = _augmented(vacancies, offered, trial.pairs, target)
        # Judges who fall short of a long step may have shared what they got unevenly.
        if top > level + 1 and len(trial.pairs) < target.sum():
            step = 1
            continue
        last_level[flow.judges] = top
        flow, level, step = trial._replace(judges=trial.judges & flow.judges), top, 2 * step

    loads = rules.loads(flow.pairs)
    most = np.clip(last_level - held, 0, room)
    least = np.minimum(loads, np.clip(last_level - 1 - held, 0, room))
    return EvenPlan(_mixed(flow.pairs, rules, rng), least, most)


def _augmented(vacancies: Vacancies, offered: Ints, pairs: Ints, most: Ints) -> _Flow:
    """Add as many of the offered pairs as fit under `most`, by exchanges where that helps."""
    rules = vacancies.rules
    items, judges = len(rules.items), len(rules.judges)
    source, sink = items + judges, items + judges + 1
    item, judge = rules.split(offered)
    judge, used = items + judge, among(offered, pairs)
    tail = [np.where(used, judge, item), np.full(items, source), items + np.arange(judges)]
    head = [np.where(used, item, judge), np.arange(items), np.full(judges, sink)]
    free = [np.ones(len(offered)), vacancies.need - rules.reviews(pairs), most - rules.loads(pairs)]
    arcs = np.concatenate(free).astype(np.int32), (np.concatenate(tail), np.concatenate(head))
    network = csr_array(arcs, shape=(sink + 1, sink + 1))
    flow = maximum_flow(network, source, sink).flow
    if len(offered):
        used ^= flow[item, judge] != 0
    reached = np.zeros(sink + 1, dtype=bool)
    reached[breadth_first_order(network - flow > 0, source, return_predecessors=False)] = True
    return _Flow(offered[used], reached[:items], reached[items:source])


def _mixed(pairs: Ints, rules: Rules, rng: Generator) -> Ints:
    """Trade items at random. A flow tends to give neighbouring items the same few judges."""
    item, judge = rules.split(pairs)
    for turn in range(MIXING_ROUNDS):
        order = rng.permutation(len(item))
        if turn % 3:
            order = order[np.argsort(rules.expertise.of_item[item[order]], kind="stable")]
        traders = order[len(item) % 2 :].reshape(-1, 2).T
        given, taker = item[traders[::-1]].ravel(), judge[traders].ravel()
        held_and_new = rules.pairs(np.append(item, given), np.append(judge, taker))
        refused = pd.Index(held_and_new).duplicated()[len(item) :] | ~rules.allowed(given, taker)
        traders = traders[:, ~refused.reshape(2, -1).any(axis=0)]
        item[traders] = item[traders[::-1]]
    return np.sort(rules.pairs(item, judge))


def _shortage(vacancies: Vacancies, flow: _Flow) -> ShortageError:
    """Name the items and the judges of the minimum cut, which is the proof that no plan exists."""
    rules, need = vacancies.rules, vacancies.need
    lacking = need - rules.reviews(flow.pairs)
    wanted = need + rules.reviews(vacancies.fixed)
    working = np.flatnonzero(rules.capacity > 0)
    alone = [
        item
        for item in np.flatnonzero(lacking)[:1000]
        if rules.allowed(np.full(len(working), item), working).sum() < need[item]
    ]
    short = np.isin(np.arange(len(need)), alone) if alone else flow.items
    categories = [name for name in np.unique(rules.category[short]) if name]
    within = f" in {some(categories, 10)}" if categories and not short.all() else ""
    implied = f" No judge reviews {' or '.join(rules.implied)}." if rules.implied else ""
    if alone:
        return ShortageError(
            f"The rules leave fewer than {counted(int(wanted[alone].max()), 'judge')} for "
            f"{some(rules.items[alone])}{within}.{implied}",
            "Add judges who may review them, or ask for fewer reviews.",
            code="too-few-judges",
            place=str(rules.items[alone[0]]),
        )
    needed, missing = int(wanted[short].sum()), int(lacking.sum())
    names = "" if short.all() else f" ({some(rules.items[short], 3)})"
    kinds = rules.expertise.table[np.unique(rules.expertise.of_item[short])].sum(axis=0) > 0
    full = (flow.judges | (vacancies.room == 0)) & (rules.capacity > 0)
    full &= kinds[rules.expertise.of_judge]
    return ShortageError(
        f"The plan is {counted(missing, 'review')} short{within}: {needed:,} are needed for "
        f"{counted(int(short.sum()), 'item')}{names}, and the judges who may review them can give "
        f"{needed - missing:,}. At their capacity: {some(rules.judges[full], 10)}.{implied}",
        "Raise a capacity, add a judge, or ask for fewer reviews.",
        code="too-little-capacity",
        place=categories[0] if categories else None,
    )
