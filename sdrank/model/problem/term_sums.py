"""Weighted penalties in arrays, added up by the score or the difference that they act on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.model.penalties import Penalty, Quadratic

BLOCK = 2**15
"""How many terms, with the temporaries of a penalty, fit in a processor's cache."""


@dataclass(frozen=True, eq=False)
class Terms:
    """weight · penalty(argument[slot] − target), once for each entry of the arrays."""

    penalty: Penalty
    slot: Ints
    target: Floats
    weight: Floats

    def select(self, keep: Mask | Ints | slice) -> Terms:
        return Terms(self.penalty, self.slot[keep], self.target[keep], self.weight[keep])


@dataclass(frozen=True, eq=False)
class TermSums:
    """One convex function for each of `size` arguments: the sum of the terms in its slot."""

    size: int
    terms: tuple[Terms, ...] = ()
    constant: float = 0.0

    @classmethod
    def merged(cls, size: int, terms: Iterable[Terms]) -> TermSums:
        """Add up terms, with all the quadratic ones of a slot written as one."""
        squares: list[tuple[Ints, Floats, Floats]] = []
        others: list[Terms] = []
        for group in terms:
            for part in group.penalty.parts:
                if isinstance(part, Quadratic):
                    squares.append((group.slot, group.target, group.weight * part.weight))
                else:
                    others.append(_without_repeats(replace(group, penalty=part), size))
        if not squares:
            return cls(size, tuple(others))
        slot, target, weight = (np.concatenate(column) for column in zip(*squares, strict=True))
        total = sum_by(slot, weight, size)
        centre = sum_by(slot, weight * target, size) / np.where(total > 0, total, 1)
        used = np.flatnonzero(total)
        square = Terms(Quadratic(), used, centre[used], total[used])
        return cls(size, (square, *others), float(weight @ (target - centre[slot]) ** 2))

    @property
    def quadratic(self) -> bool:
        return all(isinstance(group.penalty, Quadratic) for group in self.terms)

    @cached_property
    def _blocks(self) -> list[Terms]:
        return [
            group.select(slice(begin, begin + BLOCK))
            for group in self.terms
            for begin in range(0, len(group.slot), BLOCK)
        ]

    def total(self, arguments: Floats) -> float:
        return self.constant + sum(
            float(group.weight @ group.penalty(arguments[group.slot] - group.target))
            for group in self._blocks
        )

    def rises(self, arguments: Floats, *moves: float) -> list[Floats]:
        """For each move, how much each function grows when its argument grows by that much."""
        rises = [np.zeros(self.size) for _ in moves]
        for group in self._blocks:
            residual = arguments[group.slot] - group.target
            for rise, move in zip(rises, moves, strict=True):
                np.add.at(rise, group.slot, group.weight * group.penalty.rise(residual, move))
        return rises

    def weighted(self, measure: Callable[[Penalty], float]) -> Floats:
        """Each slot's weighted sum of some property of its penalties."""
        total = np.zeros(self.size)
        for group in self.terms:
            total += measure(group.penalty) * sum_by(group.slot, group.weight, self.size)
        return total

    def select(self, keep: Mask) -> TermSums:
        """The functions where `keep` is true, renumbered, without the constant."""
        position = np.cumsum(keep) - 1
        kept = (group.select(np.flatnonzero(keep[group.slot])) for group in self.terms)
        terms = tuple(replace(group, slot=position[group.slot]) for group in kept)
        return TermSums(int(np.count_nonzero(keep)), terms)


@dataclass(frozen=True, eq=False)
class Links:
    """The distinct pairs of items that have terms, and a function of each pair's difference.

    The pairs are sorted, and so is each group of terms.
    """

    first: Ints
    second: Ints
    sums: TermSums

    @classmethod
    def merged(cls, count: int, terms: list[Terms]) -> Links:
        """Gather terms whose slot is `first * count + second`, with first < second."""
        if not terms:
            return cls(np.empty(0, np.int64), np.empty(0, np.int64), TermSums(0))
        terms = [_sorted(group) for group in _by_penalty(terms)]
        pairs = terms[0].slot
        if len(terms) > 1:
            pairs = np.sort(np.concatenate([group.slot for group in terms]), kind="stable")
        begins = np.ones(len(pairs), dtype=bool)
        begins[1:] = pairs[1:] != pairs[:-1]
        pairs = pairs[begins]
        if len(terms) > 1:
            terms = [replace(group, slot=np.searchsorted(pairs, group.slot)) for group in terms]
        else:
            terms = [replace(terms[0], slot=np.cumsum(begins) - 1)]
        first = pairs // count
        return cls(first, pairs - first * count, TermSums.merged(len(pairs), terms))

    def __len__(self) -> int:
        return len(self.first)

    @cached_property
    def blocks(self) -> list[Links]:
        """The same links in runs that fit in the cache, without the constant."""
        terms = self.sums.terms
        length = max(1, BLOCK * len(self) // max(1, sum(len(group.slot) for group in terms)))
        blocks = []
        for begin in range(0, len(self), length):
            end = min(begin + length, len(self))
            runs = (g.select(slice(*np.searchsorted(g.slot, [begin, end]))) for g in terms)
            sums = TermSums(end - begin, tuple(replace(run, slot=run.slot - begin) for run in runs))
            blocks.append(Links(self.first[begin:end], self.second[begin:end], sums))
        return blocks

    def total(self, scores: Floats) -> float:
        return self.sums.constant + sum(part.sums.total(part.gaps(scores)) for part in self.blocks)

    def add_flow(self, totals: Floats, flow: Floats) -> None:
        """Add each link's flow to its first item's total, and take it from its second's."""
        np.add.at(totals, self.first, flow)
        np.subtract.at(totals, self.second, flow)

    def gaps(self, scores: Floats) -> Floats:
        return scores[self.first] - scores[self.second]

    def at_ends(self, count: int, first: Floats, second: Floats) -> Floats:
        """Each item's sum of what its links give to their first and to their second item."""
        return sum_by(self.first, first, count) + sum_by(self.second, second, count)

    def select(self, keep: Mask) -> Links:
        return Links(self.first[keep], self.second[keep], self.sums.select(keep))


def _by_penalty(terms: list[Terms]) -> Iterator[Terms]:
    """One group for each distinct penalty."""
    penalties = [group.penalty for group in terms]
    kinds = [penalties.index(penalty) for penalty in penalties]
    for kind in sorted(set(kinds)):
        alike = (g for g, its in zip(terms, kinds, strict=True) if its == kind)
        columns = zip(*((g.slot, g.target, g.weight) for g in alike), strict=True)
        yield Terms(penalties[kind], *map(np.concatenate, columns))


def _sorted(terms: Terms) -> Terms:
    bits = len(terms.slot).bit_length()
    if int(terms.slot.max(initial=0)) >> (63 - bits):
        return terms.select(np.argsort(terms.slot))
    # Sorting numbers that carry their own index is several times as fast as argsort.
    packed = terms.slot << bits
    packed |= np.arange(len(packed))
    packed.sort()
    order = packed & (2**bits - 1)
    packed >>= bits
    return Terms(terms.penalty, packed, terms.target[order], terms.weight[order])


def _without_repeats(terms: Terms, size: int) -> Terms:
    """Judges who agree give equal terms, and on a short scale most do."""
    if len(terms.slot) < max(2 * size, 5_000):
        return terms
    if len(terms.slot) > 10 * BLOCK:
        sample = terms.select(terms.slot <= size // 32)
        if len(_distinct(sample).slot) > 0.7 * len(sample.slot):
            return terms
    return _distinct(terms)


def _distinct(terms: Terms) -> Terms:
    code, targets = pd.factorize(terms.target)
    term, distinct = pd.factorize(terms.slot * len(targets) + code)
    slot, code = np.divmod(distinct, len(targets))
    return Terms(terms.penalty, slot, targets[code], sum_by(term, terms.weight))
