"""Choose the reviews that are worth most, one at a time or as a batch that goes out together."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sdrank.data.arrays import Floats, Ints, Mask, among
from sdrank.data.threads import one_thread
from sdrank.inference.contest import Contest, knowledge_gradient, wrong_side
from sdrank.inference.factors import forecast
from sdrank.inference.forecast import Forecast
from sdrank.inference.posterior import Posterior

Allowed = Callable[[Ints, Ints], Mask]
"""Takes equally long arrays of items and judges, by position; says which pairs may be asked."""

_TIRING = 0.97
"""Each request makes a judge's next worth this much less, so a slight edge does not win all."""
_SHORTLIST = 12
"""Only this many items beyond those to be chosen, those with most at stake, are weighed in full."""
_CANDIDATES = 64
"""How many judges are weighed for an item, if there are more."""
_ROUND_SHARE = 0.02
"""A round of choices takes this share of those already made, so a long batch has few rounds."""
_PAIRS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Batch:
    """Reviews by position, most useful first. Each figure allows for the rows before it."""

    item: Ints
    judge: Ints
    links: Mask
    """Which are the first link between two panels."""
    knowledge_gradient: Floats
    """The points that each is expected to add to the winners' total."""
    gain: Floats
    """How many wrong winners each is expected to put right."""
    misplaced: float
    """How many wrong winners are expected without the batch."""


@one_thread()
def choose_batch(
    posterior: Posterior,
    top: int,
    budget: int,
    *,
    sign: int = 1,
    allowed: Allowed | None = None,
    capacity: Ints | None = None,
    outstanding: tuple[Ints, Ints] | None = None,
) -> Batch:
    """Up to `budget` reviews, none of whose answers is known before all are sent.

    `capacity` is how many more each judge can take. The `outstanding` reviews have been asked for
    already, and count as if they will come. A smaller budget gives the first rows of a larger.
    """
    beliefs = forecast(posterior, sign)
    chooser = Chooser(posterior, top, allowed, capacity)
    expected, variance = beliefs.expected, beliefs.variance()
    margin, distance = chooser.contest.margins(expected, variance)
    pending = np.zeros(len(expected))

    def take(item: Ints, judge: Ints) -> Mask:
        before = beliefs.variance()
        beliefs.suppose(item, judge)
        pending[item] += np.maximum(before - beliefs.variance(), 0)[item]
        return chooser.record(item, judge)

    if outstanding is not None and len(outstanding[0]):
        take(*outstanding)
    # A wrong winner puts two items on the wrong side of the line.
    misplaced = float(wrong_side(distance, variance, pending).sum() / 2)
    rounds = [np.empty((5, 0))]
    chosen = 0
    while chosen < budget:
        size = 1 + int(_ROUND_SHARE * (chosen + len(expected) / 20))
        item, judge, worth = chooser.best(beliefs, margin, pending, size, _TIRING)
        if not len(item):
            break
        before = wrong_side(distance[item], variance[item], pending[item])
        links = take(item, judge)
        gain = (before - wrong_side(distance[item], variance[item], pending[item])) / 2
        rounds.append(np.array([item, judge, links, worth, gain]))
        chosen += len(item)
    rows = np.hstack(rounds)[:, : min(budget, chosen)]
    item, judge = rows[:2].astype(np.int64)
    return Batch(item, judge, rows[2] > 0, rows[3], rows[4], misplaced)


class Chooser:
    """Which reviews can still be asked for, and which of those come first.

    Three rules come before worth. A judge is asked outside the categories they have scored, or
    in spite of being discounted, only if the item has no other. An item with no usable review
    comes first. Then come links between panels of one category that share no judge.
    """

    def __init__(
        self, posterior: Posterior, top: int, allowed: Allowed | None, capacity: Ints | None
    ) -> None:
        ratings = posterior.ratings
        self.contest, self._allowed = Contest(ratings, top), allowed
        items, self._judges = len(ratings.items), len(ratings.judges)
        self._room = np.full(self._judges, items) if capacity is None else capacity.copy()
        self._asked = np.zeros(self._judges, dtype=np.int64)
        self._open = self.contest.running.copy()
        self._unrated, self._trusted = posterior.usable == 0, posterior.kind == 0
        self._scored = ratings.judge * items + ratings.item
        self._requested = np.empty(0, dtype=np.int64)
        self._fresh = ratings.load == 0
        self._homes = np.unique(self.contest.category[ratings.item] * self._judges + ratings.judge)
        # Only scores tell how harsh a judge is, so a comparison does not link two panels here.
        size = items + self._judges
        links = csr_array((ratings.confidence, (ratings.judge + items, ratings.item)), (size, size))
        self._panel: Ints = connected_components(links, directed=False)[1].astype(np.int64)
        self._linked = np.append(ratings.reviews, ratings.load) > 0
        self._unlinkable = np.zeros(items, dtype=bool)
        self._turn = 0

    def best(
        self, beliefs: Forecast, margin: Floats, pending: Floats, size: int, tiring: float = 1.0
    ) -> tuple[Ints, Ints, Floats]:
        """Up to `size` reviews of different items, with their knowledge gradients.

        `pending` is the variance that unanswered requests will remove from each item.
        """
        stake = knowledge_gradient(margin, pending, beliefs.variance() / 2)
        while self._open.any() and (self._room > 0).any():
            unrated = self._open & self._unrated
            apart = unrated if unrated.any() else self._apart()
            linking = bool(apart.any()) and not unrated.any()
            items = _highest(stake, apart if apart.any() else self._open, size + _SHORTLIST)
            judges, askable = self._candidates(items, linking)
            stuck = items[~askable.any(axis=1)]
            if linking:
                self._unlinkable[stuck] = True
            else:
                self._open[stuck] = False
            if len(stuck) < len(items):
                explained = beliefs.explained(items, judges)
                worth = knowledge_gradient(margin[items, None], pending[items, None], explained)
                return self._match(items, judges, askable, worth, size, tiring, linking)
        return np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)

    def record(self, item: Ints, judge: Ints) -> Mask:
        """Note these requests, and say which of them joined two panels."""
        items = len(self._open)
        self._requested = np.sort(np.append(self._requested, judge * items + item), kind="stable")
        self._unrated[item[self._trusted[judge]]] = False
        ends = np.array([item, judge + items])
        panels, links = self._panel[ends], np.zeros(len(item), dtype=bool)
        merged: dict[int, int] = {}
        for row in np.flatnonzero(panels[0] != panels[1]):
            one, other = (_root(merged, panel) for panel in panels[:, row])
            if one != other:
                merged[one], links[row] = other, self._linked[ends[:, row]].all()
            self._linked[ends[:, row]] = True
        if merged:
            names = np.arange(len(self._panel))
            names[list(merged)] = [_root(merged, panel) for panel in list(merged)]
            self._panel = names[self._panel]
        return links

    def _apart(self) -> Mask:
        """The open items in a category with several panels, less those that no judge can link."""
        items = len(self._open)
        apart = self._open & self._linked[:items] & ~self._unlinkable
        if not apart.any():
            return apart
        rated = self.contest.running & self._linked[:items]
        category, panel = self.contest.category, self._panel[:items]
        one = np.zeros(category.max() + 1, dtype=np.int64)
        one[category[rated]] = panel[rated]
        several = np.bincount(category, rated & (panel != one[category])) > 0
        self._unlinkable |= rated & ~several[category]
        return apart & several[category]

    def _candidates(self, items: Ints, linking: bool) -> tuple[Ints, Mask]:
        """A row of judges for each item, and which of them can be asked."""
        free = np.flatnonzero(self._room > 0)
        width = min(_CANDIDATES, len(free))
        judges, askable = (
            np.zeros((len(items), width), np.int64),
            np.zeros((len(items), width), bool),
        )
        # Steps of the golden section spread the items' first judges evenly.
        self._turn += len(items)
        start = (self._turn + np.arange(len(items))) * (5**0.5 - 1) / 2 % 1
        category = self.contest.category[items]
        pools = [
            (np.flatnonzero(category == own), self._at_home(int(own)))
            for own in pd.unique(category)
        ]
        if not linking:
            everyone = np.arange(len(items))
            pools += (everyone, free[self._trusted[free]]), (everyone, free)
        for rows, pool in pools:
            reach = 0
            while reach < len(pool) and len(rows := rows[~askable[rows].any(axis=1)]):
                step = min(max(width, 4 * reach), max(width, _PAIRS_AT_ONCE // len(rows)))
                turns = np.arange(reach, reach := min(reach + step, len(pool)))
                first = (start[rows, None] * len(pool) * (len(pool) > width)).astype(np.int64)
                tried = pool[(first + turns) % len(pool)]
                fine = self._can_ask(items[rows].repeat(len(turns)), tried.ravel(), linking)
                fine = fine.reshape(tried.shape)
                best = np.argsort(~fine, axis=1, kind="stable")[:, :width]
                cells = rows[:, None], np.arange(best.shape[1])
                judges[cells] = np.take_along_axis(tried, best, axis=1)
                askable[cells] = np.take_along_axis(fine, best, axis=1)
        return judges, askable

    def _at_home(self, category: int) -> Ints:
        """The trusted judges with room who have scored in this category, or not at all."""
        span = np.searchsorted(self._homes, np.array([category, category + 1]) * self._judges)
        home = self._fresh.copy()
        home[self._homes[slice(*span)] - category * self._judges] = True
        return np.flatnonzero(home & self._trusted & (self._room > 0))

    def _can_ask(self, item: Ints, judge: Ints, linking: bool) -> Mask:
        items = len(self._open)
        cell = judge * items + item
        fine = ~(among(cell, self._scored) | among(cell, self._requested))
        if linking:
            fine &= self._linked[judge + items] & (self._panel[item] != self._panel[judge + items])
        return fine if self._allowed is None else fine & self._allowed(item, judge)

    def _match(
        self,
        items: Ints,
        judges: Ints,
        askable: Mask,
        worth: Floats,
        size: int,
        tiring: float,
        linking: bool,
    ) -> tuple[Ints, Ints, Floats]:
        """Give the best items, in turn, the best judge who still has room."""

        def value(rows: Ints | slice) -> Floats:
            judge = judges[rows]
            eased = (worth[rows] + 1e-300) * tiring ** np.minimum(self._asked[judge], 500)
            return np.where(askable[rows] & (self._room[judge] > 0), eased, -np.inf)

        rows, columns, offset = [], [], len(self._open)
        merged: dict[int, int] = {}
        for row in np.argsort(-value(slice(None)).max(axis=1), kind="stable"):
            values = value(row)
            column = values.argmax()
            if values[column] == -np.inf:
                continue
            judge = judges[row, column]
            if linking:
                one, other = (
                    _root(merged, self._panel[end]) for end in (items[row], judge + offset)
                )
                if one == other:
                    continue
                merged[one] = other
            self._room[judge] -= 1
            self._asked[judge] += 1
            rows.append(row)
            columns.append(column)
            if len(rows) == size:
                break
        self._unrated[items[rows]] = False
        return items[rows], judges[rows, columns], worth[rows, columns]


def _highest(values: Floats, among: Mask, count: int) -> Ints:
    """The positions, in order, of the highest values among some."""
    positions = np.flatnonzero(among)
    if len(positions) <= count:
        return positions
    return np.sort(positions[np.argpartition(-values[positions], count)[:count]])


def _root(merged: dict[int, int], panel: int) -> int:
    """The panel that this one is now part of."""
    while panel in merged:
        # Halving the path keeps later searches short.
        merged[panel] = merged.get(merged[panel], merged[panel])
        panel = merged[panel]
    return panel
