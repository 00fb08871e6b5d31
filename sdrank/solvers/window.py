"""The objective near a point as straight segments, which is what HiGHS and networkx can solve."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from sdrank.data.arrays import Floats, Ints
from sdrank.data.limits import BREAKPOINTS
from sdrank.data.notices import Use
from sdrank.model.problem import TermSums
from sdrank.solvers.search import Search

STRAIGHT = 1e-11
"""A change of slope of less than this share is rounding, and makes no breakpoint."""


class Piece(NamedTuple):
    """A convex piecewise-linear function of `first`'s move, less `second`'s if there is one.

    Its argument runs from the first of its `breakpoints` to the last, with one of its `slopes`
    between each two. It is zero where the argument is zero. Pieces have a `number` from 0.
    """

    number: int
    first: Hashable
    second: Hashable | None
    breakpoints: list[float]
    slopes: list[float]

    @property
    def values(self) -> list[float]:
        """The function at each breakpoint."""
        segments = list(zip(self.slopes, pairwise(self.breakpoints), strict=True))
        start = sum(slope * (min(begin, 0) - min(end, 0)) for slope, (begin, end) in segments)
        rises = (slope * (end - begin) for slope, (begin, end) in segments)
        return list(accumulate(rises, initial=start))


@dataclass(frozen=True, eq=False)
class Window:
    """What a formulation models: choose each item's move to minimise the sum of the `pieces()`.

    A move is a number of strides from the `centre`, within the item's entry of `bounds`. The sum
    is the change in the objective, in multiples of `unit`.

    The fields say the same in arrays. Item i of the window is item `positions[i]` of the problem,
    and moves by y[i], from `least[i]` to `most[i]`. The first pieces act on each y[i], and the
    rest on y[first] − y[second]. A segment belongs to a `piece`, runs from `begin` to `end` and
    has a `slope`.
    """

    search: Search
    centre: Ints
    stride: int
    positions: Ints
    least: Ints
    most: Ints
    first: Ints
    second: Ints
    piece: Ints
    begin: Ints | Floats
    end: Ints | Floats
    slope: Floats
    gain: float
    """At least all that one stride from the centre could gain: the scale of the slopes."""
    unit: float = 1.0

    @cached_property
    def items(self) -> list[Hashable]:
        """The names of the items that may move."""
        labels = self.search.labels
        return (self.positions if labels is None else labels[self.positions]).tolist()

    @cached_property
    def bounds(self) -> dict[Hashable, tuple[int, int]]:
        """Each item's least and greatest move."""
        ends = zip(self.least.tolist(), self.most.tolist(), strict=True)
        return dict(zip(self.items, ends, strict=True))

    @cached_property
    def ground(self) -> str:
        """A name that no item has, for a network's node whose potential is zero."""
        name = "ground"
        while name in self.bounds:
            name += "_"
        return name

    def pieces(self) -> Iterator[Piece]:
        """One piece for each item, and then the pairs'. A time limit ends a loop over these."""
        items = self.items
        firsts = items + [items[i] for i in self.first.tolist()]
        seconds = [None] * len(items) + [items[i] for i in self.second.tolist()]
        starts = np.searchsorted(self.piece, np.arange(self.size + 1)).tolist()
        begin, end, slope = self.begin.tolist(), self.end.tolist(), self.slope.tolist()
        for number, (start, stop) in enumerate(self.search.paced(pairwise(starts))):
            breakpoints = [*begin[start:stop], end[stop - 1]]
            yield Piece(number, firsts[number], seconds[number], breakpoints, slope[start:stop])

    @property
    def size(self) -> int:
        """How many pieces there are."""
        return len(self.positions) + len(self.first)

    @property
    def steepest(self) -> float:
        return max(self.gain, float(np.abs(self.slope).max(initial=0)))

    def scaled(self) -> Window:
        """Solvers' tolerances are absolute, so the slopes are scaled to use their whole range."""
        by = max(self.gain / 1e6, self.steepest / 1e9)
        return replace(self, slope=self.slope / by, gain=self.gain / by, unit=self.unit * by)

    def point(self, moves: Ints) -> Ints:
        point = self.centre.copy()
        point[self.positions] += self.stride * moves
        return point


def make_window(
    search: Search, centre: Ints, stride: int, least: Ints, most: Ints, headroom: float = 2
) -> Window:
    """Linearise the problem around a feasible point, with a breakpoint at every stride.

    Slopes are cut down to `headroom` times all that can be gained by one stride from the centre.
    Above 1 that changes no optimum, and it keeps exp(100) away from the solver. For the same
    reason an order is a piece that is flat where it holds and that steep where it does not.
    """
    problem = search.problem.pairwise
    orders = replace(problem.orders, least=-(problem.orders.slack(centre) // stride))
    least, most = orders.raised(least), orders.lowered(most)
    moving = most > least
    links = problem.links.select(moving[problem.links.first] | moving[problem.links.second])
    link_least = least[links.first] - most[links.second]
    link_most = most[links.first] - least[links.second]
    BREAKPOINTS.check(
        int((most - least).sum() + (link_most - link_least).sum()),
        "The cut solver needs none, and highs and flow need far fewer than their -full forms. "
        "It helps to give a larger ",
        Use(step=...),
        ".",
    )
    scores, by = problem.grid.scores(centre), stride * problem.grid.step
    singles = _slopes(search, problem.singles, scores, least, most, by)
    pairs = _slopes(search, links.sums, links.gaps(scores), link_least, link_most, by)

    # A link that is straight, or has one end at rest, is a function of single moves.
    straight = np.nanmin(pairs, axis=1, initial=np.inf) == np.nanmax(pairs, axis=1, initial=-np.inf)
    both = moving[links.first] & moving[links.second]
    pull = np.where(straight & both, pairs[:, 0], 0)
    singles += links.at_ends(problem.count, pull, -pull)[:, None]
    width = singles.shape[1]
    if not both.all():
        at_rest = ~moving[links.second]
        np.add.at(singles[:, : pairs.shape[1]], links.first[at_rest], pairs[at_rest, :width])
        at_rest = ~moving[links.first]
        backwards = (link_most - link_least)[at_rest, None] - 1 - np.arange(width)
        turned = np.take_along_axis(pairs[at_rest], backwards.clip(0), axis=1)
        np.subtract.at(singles, links.second[at_rest], turned)
    kept = both & ~straight

    own = _segments(singles[moving], least[moving], 0)
    shared = _segments(pairs[kept], link_least[kept], int(moving.sum()))
    piece, begin, end, slope = (np.concatenate(part) for part in zip(own, shared, strict=True))
    gain = first_gain(search, begin, end, slope)
    steep = headroom * gain

    order_least = least[orders.first] - most[orders.second]
    at_risk = orders.least > order_least
    orders, order_least = orders.select(at_risk), order_least[at_risk]
    order_most = most[orders.first] - least[orders.second]
    ends = np.column_stack([order_least, orders.least, order_most])
    order, holds = np.nonzero(np.diff(ends))

    position = np.cumsum(moving) - 1
    return Window(
        search,
        centre,
        stride,
        np.flatnonzero(moving),
        least[moving],
        most[moving],
        position[np.append(links.first[kept], orders.first)],
        position[np.append(links.second[kept], orders.second)],
        np.append(piece, order + moving.sum() + kept.sum()),
        np.append(begin, ends[order, holds]),
        np.append(end, ends[order, holds + 1]),
        np.append(slope.clip(-steep, steep), steep * (holds - 1)),
        gain,
    )


def first_gain(search: Search, begin: Ints | Floats, end: Ints | Floats, slope: Floats) -> float:
    """What the segments on either side of zero could gain in one stride, if each had its way."""
    gain = np.maximum(-slope, 0) @ ((begin <= 0) & (end > 0))
    gain += np.maximum(slope, 0) @ ((begin < 0) & (end >= 0))
    return max(float(gain), 1e9 * float(search.problem.tolerance.max()))


def _slopes(
    search: Search, sums: TermSums, at: Floats, least: Ints, most: Ints, by: float
) -> Floats:
    """A row for each function: its rise over each stride from `least`, then NaN past `most`."""
    strides = np.arange((most - least).max(initial=1))
    slopes = np.column_stack(
        [sums.rises(at + (least + k) * by, by)[0] for k in search.paced(strides)]
    )
    # Rounding must not make a convex function dip, nor a straight one bend.
    slopes[:, 1:][np.diff(slopes) <= STRAIGHT * np.abs(slopes[:, 1:])] = -np.inf
    slopes = np.maximum.accumulate(slopes, axis=1)
    slopes[strides >= (most - least)[:, None]] = np.nan
    return slopes


def _segments(slopes: Floats, least: Ints, first_piece: int) -> tuple[Ints, Ints, Ints, Floats]:
    """Join neighbouring strides of equal slope."""
    present = ~np.isnan(slopes)
    begins = present.copy()
    begins[:, 1:] &= slopes[:, 1:] != slopes[:, :-1]
    ends = present.copy()
    ends[:, :-1] &= slopes[:, 1:] != slopes[:, :-1]
    row, column = np.nonzero(begins)
    end = least[row] + np.nonzero(ends)[1] + 1
    return row + first_piece, least[row] + column, end, slopes[begins]
