"""Near-optimal duals of a transportation LP, from which the exact method needs few phases."""

from __future__ import annotations

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask

# Each entry is a fresh shortlist of the pairs, and how many sweeps are made over it.
_SWEEPS = (6, 14, 16, 20)
_MOMENTUM = 0.75
_SETTLED = 0.97
"""The prices have settled once a new shortlist shares this much with the one before."""


def estimate_prices(
    item: Ints, judge: Ints, worth: Floats, need: Ints, bounds: tuple[Ints, Ints], start: Floats
) -> tuple[Floats, Mask]:
    """The prices of the items and then of the judges, and a shortlist of the pairs near to them.

    This is block coordinate descent on the dual with momentum, from a `start` for the judges. Each
    item's price leaves it just the pairs that it needs, and each judge's is zero unless a bound on
    the load is met.
    """
    (least, most), price, before = bounds, start, start

    def shortlist() -> Mask:
        """The best pairs of each item and of each judge: about twice what they can take."""
        net = worth - price[judge]
        of_item, enough = _thresholds(item, net, need, 2 * need + 2)
        net -= of_item[item]
        return (net >= (enough - of_item)[item]) | best_of(judge, net, most * 3 // 2 + 2)

    near = shortlist()
    for sweeps in _SWEEPS:
        items, judges, values = item[near], judge[near], worth[near]
        for _ in range(sweeps):
            ahead, before = price + _MOMENTUM * (price - before), price
            (of_item,) = _thresholds(items, values - ahead[judges], need)
            at_most, at_least = _thresholds(judges, values - of_item[items], most, least)
            price = np.clip(0, at_most, np.where(least > 0, at_least, np.inf))
            shift = _common_level(price, int(need.sum()), least, most)
            price, before, of_item = price - shift, before - shift, of_item + shift
        last, near = near, shortlist()
        if last[near].mean() >= _SETTLED:
            break
    return np.append(of_item, price), near


def best_of(group: Ints, values: Floats, count: Ints) -> Mask:
    """The `count` greatest values of each group, and any that tie with the last of them."""
    return values >= _thresholds(group, values, count)[0][group]


def _common_level(price: Floats, reviews: int, least: Ints, most: Ints) -> float:
    """The price above which judges, all at their most, leave the rest their least.

    Moving it from every judge to every item is an exact line search in a direction along which
    the sweeps only creep.
    """
    order = np.argsort(-price)
    last = np.searchsorted(np.cumsum((most - least)[order]), reviews - least.sum())
    return float(price[order[min(last, len(order) - 1)]])


def _thresholds(group: Ints, values: Floats, *counts: Ints) -> list[Floats]:
    """For each group, the level midway between its `count` greatest values and the rest.

    It errs low by the digits that the sort key loses, so a group with no other values keeps all.
    """
    high, width = values.max(), 2 * np.ptp(values) + 1
    # One sort of floats orders by group and then by value, many times as fast as `lexsort`.
    ordered = np.sort(group * width + (high - values))
    base = np.arange(len(counts[0]) + 1) * width
    ends = np.searchsorted(ordered, base)
    first, last = ends[:-1], ends[1:] - 1
    levels = []
    for count in counts:
        around = ordered.take(np.clip(first + count + [[-1], [0]], first, last), mode="clip")
        levels.append(
            np.where(first > last, 0.0, high + base[:-1] - around.mean(axis=0) - 1e-14 * base[-1])
        )
    return levels
