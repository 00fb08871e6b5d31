"""Difference constraints: one item's score is at least so far above another's."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

from sdrank.data.arrays import Floats, Ints, Mask

ZERO = -1
"""In place of an item, the constant 0. A difference from it is a bound."""

Point = TypeVar("Point", Ints, Floats)


class Conflict(Exception):
    """No point meets these `rows`, though one meets all but any one of them.

    With `scale`, that is so only within the ends of the scale.
    """

    def __init__(self, rows: list[int], scale: bool = False) -> None:
        super().__init__(rows, scale)
        self.rows, self.scale = sorted(rows), scale


@dataclass(frozen=True, eq=False)
class Orders:
    """point[first] − point[second] ≥ least, in grid steps. `row` numbers them for the caller."""

    first: Ints
    second: Ints
    least: Ints
    row: Ints

    @classmethod
    def none(cls) -> Orders:
        return cls(*np.empty((4, 0), dtype=np.int64))

    def __len__(self) -> int:
        return len(self.first)

    def select(self, keep: Mask | Ints) -> Orders:
        return Orders(self.first[keep], self.second[keep], self.least[keep], self.row[keep])

    def strongest(self) -> Orders:
        """The same constraints, with no ordered pair twice."""
        ranked = self.select(np.lexsort((-self.least, self.second, self.first)))
        repeats = (np.diff(ranked.first) == 0) & (np.diff(ranked.second) == 0)
        return ranked.select(np.append(True, ~repeats)) if len(self) else self

    def slack(self, point: Point) -> Point:
        return point[self.first] - point[self.second] - self.least

    @cached_property
    def mirrored(self) -> Orders:
        """The same constraints on the negated point."""
        return Orders(self.second, self.first, self.least, self.row)

    def raised(self, point: Point) -> Point:
        """The least point that meets the orders and is nowhere below this one."""
        return self.longest_paths(point)[0]

    def lowered(self, point: Point) -> Point:
        """The greatest point that meets the orders and is nowhere above this one."""
        return -self.mirrored.raised(-point)

    def longest_paths(self, point: Point) -> tuple[Point, dict[int, int]]:
        """`raised`, and the order that last raised each item, by the Bellman-Ford method.

        A cycle among those orders gains on every lap, so it is a Conflict.
        """
        raised_by: dict[int, int] = {}
        # Sums of fractions round, which must not look like a gain.
        noise = 0 if point.dtype.kind == "i" else 1e-6
        if (self.slack(point) >= -noise).all():
            return point, raised_by
        items, sweep = self._sweep
        point = point.copy()
        value = point[items].tolist()
        while (self.slack(point) < -2 * noise).any():
            for order, first, second, least in sweep:
                if value[second] + least > value[first] + noise:
                    value[first], raised_by[first] = value[second] + least, order
            point[items], sweep = value, sweep[::-1]
            if self._cyclic:
                self._check_acyclic(np.array(list(raised_by.values()), dtype=np.int64))
        return point, {int(self.first[order]): order for order in raised_by.values()}

    @cached_property
    def _graph(self) -> tuple[Ints, Ints, Ints]:
        """The items that have orders, and each order's two items by position among those."""
        items, ends = np.unique(np.concatenate([self.first, self.second]), return_inverse=True)
        return items, ends[: len(self)], ends[len(self) :]

    def _matrix(self, chosen: Ints | slice = slice(None)) -> csr_array:
        items, first, second = self._graph
        ends = first[chosen], second[chosen]
        return csr_array((np.ones(len(ends[0])), ends), shape=(len(items), len(items)))

    @cached_property
    def _strong(self) -> Ints:
        return connected_components(self._matrix(), connection="strong")[1].astype(np.int64)

    @cached_property
    def _cyclic(self) -> bool:
        return bool(self._strong.max() + 1 < len(self._strong))

    @cached_property
    def _sweep(self) -> tuple[Ints, list[tuple[int, int, int, int]]]:
        """The orders in a sequence that settles a long chain in one pass each way.

        SciPy numbers the strong components in topological order. Only the speed relies on that.
        """
        items, first, second = self._graph
        along = np.argsort(reverse_cuthill_mckee(self._matrix())) if self._cyclic else items
        sequence = np.lexsort((along[first], self._strong[first]))
        columns = sequence, first[sequence], second[sequence], self.least[sequence]
        return items, list(zip(*(column.tolist() for column in columns), strict=True))

    def _check_acyclic(self, chosen: Ints) -> None:
        """No item is `first` in two of the chosen orders, so a strong component is one cycle."""
        label = connected_components(self._matrix(chosen), connection="strong")[1]
        first, second = (label[end[chosen]] for end in self._graph[1:])
        if (on_cycle := first == second).any():
            cycle = chosen[on_cycle & (first == first[on_cycle][0])]
            raise Conflict(self.row[cycle].tolist())


@dataclass(frozen=True, eq=False)
class Region:
    """The points that meet some orders and bounds. `low` and `high` are the least and greatest."""

    orders: Orders
    low: Ints
    high: Ints
    stated: tuple[Ints, Ints]
    """The bounds as they were given, without those that the orders imply."""

    @classmethod
    def of(cls, rows: Orders, low: Ints, high: Ints) -> Region:
        """Add rows, which may name ZERO, to the ends of the scale. Raises Conflict."""
        alone = rows.first == rows.second
        if len(impossible := rows.row[alone & (rows.least > 0)]):
            raise Conflict([int(impossible[0])])
        rows = rows.select(~alone).strongest()
        lower, upper = rows.select(rows.second == ZERO), rows.select(rows.first == ZERO)
        orders = rows.select((rows.first != ZERO) & (rows.second != ZERO))
        lower = lower.select(lower.least >= low[lower.first])
        upper = upper.select(-upper.least <= high[upper.second])
        low, high = low.copy(), high.copy()
        low[lower.first], high[upper.second] = lower.least, -upper.least
        stated = low, high
        # A cycle that gains is broken at every point, so this finds any.
        low, raised_by = orders.longest_paths(low)
        if (low <= high).all():
            return cls(orders, low, orders.lowered(high), stated)
        # The path from a lower bound to the first upper bound that it breaks is the conflict.
        path = [int(np.argmax(low > high))]
        while path[-1] in raised_by:
            path.append(int(orders.second[raised_by[path[-1]]]))
        path = path[np.flatnonzero(low[path] > high[path])[-1] :]
        ends = [*lower.row[lower.first == path[-1]], *upper.row[upper.second == path[0]]]
        chain = [orders.row[raised_by[item]] for item in path[:-1]]
        raise Conflict([int(row) for row in ends + chain], scale=len(ends) < 2)

    def holds(self, point: Ints) -> bool:
        inside = ((self.low <= point) & (point <= self.high)).all()
        return bool(inside and (self.orders.slack(point) >= 0).all())

    def around(self, point: Point) -> tuple[Point, Point]:
        """The feasible points next below and next above a point, once it is within the bounds."""
        point = point.clip(self.low, self.high)
        return self.orders.lowered(point), self.orders.raised(point)
