"""Who may review what. A pair is one number: item × the number of judges + judge."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sdrank.data.arrays import Floats, Ints, Mask, Names, among
from sdrank.data.limits import CANDIDATES

UNLIMITED = 2**31 - 1
NO_PAIRS: Ints = np.empty(0, dtype=np.int64)


def union(*pairs: Ints) -> Ints:
    """The distinct pairs, sorted. On large integers this is many times as fast as `np.unique`."""
    ordered = np.sort(np.concatenate([NO_PAIRS, *pairs]))
    return ordered[np.diff(ordered, prepend=-1) > 0]


def without(pairs: Ints, ordered: Ints) -> Ints:
    return pairs[~among(pairs, ordered)]


class Affinity(NamedTuple):
    """A value for each of some sorted pairs. Every other pair has zero."""

    pairs: Ints
    values: Floats

    def of(self, pairs: Ints) -> Floats:
        if not len(self.pairs):
            return np.zeros(np.shape(pairs))
        place = np.searchsorted(self.pairs, pairs).clip(max=len(self.pairs) - 1)
        return np.where(self.pairs[place] == pairs, self.values[place], 0.0)


class Compatibility(NamedTuple):
    """Kinds of item, kinds of judge, and which of them go together."""

    of_item: Ints
    of_judge: Ints
    table: Mask

    def holds(self, item: Ints, judge: Ints) -> Mask:
        return self.table[self.of_item[item], self.of_judge[judge]]


@dataclass(frozen=True, eq=False)
class Rules:
    """Expertise, conflicts and capacities, in memory that does not grow with items × judges."""

    items: Names
    judges: Names
    category: Names
    """Each item's category, or "" if it has none."""
    expertise: Compatibility
    apart: tuple[Compatibility, ...]
    """One for each column, such as a school, that an item and its judge must not share."""
    barred: Ints
    capacity: Ints
    implied: tuple[str, ...]
    """What the rosters keep judges from without being asked, in words."""

    def pairs(self, item: Ints, judge: Ints) -> Ints:
        return item * len(self.judges) + judge

    def split(self, pairs: Ints) -> tuple[Ints, Ints]:
        """The item and the judge of each pair."""
        return np.divmod(pairs, len(self.judges))

    def reviews(self, pairs: Ints) -> Ints:
        return np.bincount(pairs // len(self.judges), minlength=len(self.items))

    def loads(self, pairs: Ints) -> Ints:
        return np.bincount(pairs % len(self.judges), minlength=len(self.judges))

    def conflicted(self, item: Ints, judge: Ints) -> Mask:
        found = among(self.pairs(item, judge), self.barred)
        for column in self.apart:
            found |= ~column.holds(item, judge)
        return found

    def allowed(self, item: Ints, judge: Ints) -> Mask:
        return self.expertise.holds(item, judge) & ~self.conflicted(item, judge)

    def barring(self, pairs: Ints) -> Rules:
        return replace(self, barred=union(self.barred, pairs))

    def offer(
        self, items: Floats | Mask, judges: Floats | Mask, each: int, known: Ints, rng: Generator
    ) -> Ints:
        """Allowed pairs outside `known` whose item's and judge's values add up to more than zero.

        A mask admits its true entries. About `each` pairs an item are drawn at random, and more
        only while none is found, so an empty answer proves that there is no such pair.
        """
        item_gain, judge_gain = (
            np.where(side, 1.0, -np.inf) if side.dtype == bool else side.astype(float)
            for side in (items, judges)
        )
        best_first = np.argsort(-judge_gain, kind="stable")
        blocks = []
        for kind, members in self._by_kind:
            experts = best_first[self.expertise.table[kind, self.expertise.of_judge[best_first]]]
            count = np.searchsorted(-judge_gain[experts], item_gain[members])
            blocks.append((members, experts, count))
        while True:
            size = sum(int(np.minimum(count, each).sum()) for *_, count in blocks)
            CANDIDATES.check(size, "Plan each track on its own.")
            pairs = union(*(self._drawn(*block, each, rng) for block in blocks))
            pairs = pairs[self.allowed(*self.split(pairs)) & ~among(pairs, known)]
            if len(pairs) or each >= max(count.max() for *_, count in blocks):
                return pairs
            each *= 4

    def _drawn(self, items: Ints, judges: Ints, count: Ints, each: int, rng: Generator) -> Ints:
        """For each item, one judge from each of `each` equal parts of the first `count`."""
        taken = np.minimum(count, each)
        part = np.arange(taken.sum()) - np.repeat(np.cumsum(taken) - taken, taken)
        item, count, taken = (np.repeat(one, taken) for one in (items, count, taken))
        place = rng.integers(part * count // taken, (part + 1) * count // taken)
        return self.pairs(item, judges[place])

    @cached_property
    def _by_kind(self) -> list[tuple[int, Ints]]:
        order = np.argsort(self.expertise.of_item, kind="stable")
        kinds, first = np.unique(self.expertise.of_item[order], return_index=True)
        return list(zip(kinds.tolist(), np.split(order, first[1:]), strict=True))


@dataclass(frozen=True, eq=False)
class Vacancies:
    """The reviews that are left to place once the `fixed` pairs are made."""

    rules: Rules
    """These bar the fixed pairs, which cannot be made again."""
    fixed: Ints
    need: Ints
    """How many more judges each item must get."""
    held: Ints
    """How many of the fixed pairs each judge has."""
    room: Ints
    """How many more items each judge may take."""

    @classmethod
    def after(cls, fixed: Ints, rules: Rules, reviews: Ints) -> Vacancies:
        need, held = np.maximum(reviews - rules.reviews(fixed), 0), rules.loads(fixed)
        room = np.clip(rules.capacity - held, 0, np.count_nonzero(need))
        return cls(rules.barring(fixed), fixed, need, held, room)
