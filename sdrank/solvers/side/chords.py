"""A few chords of each term, which together lie nowhere above it on the grid.

A chord joins a term's values at two neighbouring grid points. By convexity its extension lies
under the term at every other grid point, so any set of chords gives a relaxation, and that is
exact wherever a chord touches.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.data.limits import BREAKPOINTS
from sdrank.data.notices import Use
from sdrank.model.problem import TermSums
from sdrank.solvers.refinement import TEXTBOOK_HEADROOM, covered
from sdrank.solvers.search import Search
from sdrank.solvers.window import STRAIGHT, Window, first_gain


class Chords:
    """`starts` has a row for each piece: the moves from the centre at which its chords begin."""

    def __init__(self, search: Search, centre: Ints, offsets: Iterable[int]) -> None:
        problem = search.problem.pairwise
        self.search, self.centre, self.links = search, centre, problem.links
        self.least, self.most = problem.low - centre, problem.high - centre
        first, second = self.links.first, self.links.second
        self.begin = np.append(self.least, self.least[first] - self.most[second])
        self.end = np.append(self.most, self.most[first] - self.least[second])
        self.starts = np.empty((len(self.begin), 0), dtype=np.int64)
        self.add(np.array(list(offsets))[None, :])

    @staticmethod
    def of_whole_grid(search: Search, centre: Ints) -> tuple[Ints, Ints]:
        """Where each piece's first chord begins on the whole grid, and how many it has."""
        low, high = covered(search.problem, centre)
        links, least, width = search.problem.pairwise.links, low - centre, high - low
        least = np.append(least, least[links.first] - (high - centre)[links.second])
        return least, np.append(width, width[links.first] + width[links.second])

    @classmethod
    def whole(cls, search: Search, centre: Ints) -> "Chords":
        least, width = cls.of_whole_grid(search, centre)
        BREAKPOINTS.check(
            width.sum(), "The auto solver needs far fewer. So does a larger ", Use(step=...), "."
        )
        chords = cls(search, centre, [0])
        chords.add(least[:, None] + np.arange(width.max()).clip(max=width[:, None]))
        return chords

    def add(self, starts: Ints, pieces: Mask | None = None) -> None:
        starts = starts.clip(self.begin[:, None], np.maximum(self.end - 1, self.begin)[:, None])
        if pieces is not None:
            starts = np.where(pieces[:, None], starts, self.starts[:, :1])
        self.starts = np.sort(np.hstack([self.starts, starts]))

    def of_items(self, items: Mask) -> Mask:
        """The pieces that hold any of these items."""
        return np.append(items, items[self.links.first] | items[self.links.second])

    def touch(self, point: Floats) -> bool:
        """Make the relaxation exact at a point, and say whether it was not already."""
        moves = point - self.centre
        at = np.append(moves, self.links.gaps(moves))[:, None]
        missed: Any = ~((self.starts - 1e-6 <= at) & (at <= self.starts + 1 + 1e-6)).any(axis=1)
        if missed.any():
            self.add(np.floor(at + np.array([-1e-6, 1e-6])).astype(np.int64), missed)
        return bool(missed.any())

    def window(self) -> Window:
        """The upper envelope of the chords. Its breakpoints are fractions where two are apart."""
        distinct = np.diff(self.starts, prepend=self.starts[:, :1] - 1) > 0
        BREAKPOINTS.check(distinct.sum(), "Accept a wider ", Use(gap=...), ".")
        columns = [self._chord(starts) for starts in self.search.paced(self.starts.T)]
        height, slope = (np.column_stack(part)[distinct] for part in zip(*columns, strict=True))
        piece, start = np.nonzero(distinct)[0], self.starts[distinct]

        bend = np.diff(slope)
        same_piece = np.diff(piece) == 0
        bends = bend > STRAIGHT * np.abs(slope[1:])
        apart = np.diff(start)
        crossing = (height[:-1] - height[1:] + slope[1:] * apart) / np.where(bends, bend, 1)
        meet = start[:-1] + crossing.clip(1, np.maximum(apart, 1))
        meet = np.where(np.abs(meet - np.rint(meet)) < 1e-7, np.rint(meet), meet)
        kept = np.append(True, bends | ~same_piece)
        begin = np.where(np.append(False, same_piece), np.append(0, meet), self.begin[piece])[kept]
        piece, slope = piece[kept], slope[kept]
        end = np.where(np.diff(piece, append=-1) == 0, np.roll(begin, -1), self.end[piece])

        gain = first_gain(self.search, begin, end, slope)
        slope = slope.clip(-TEXTBOOK_HEADROOM * gain, TEXTBOOK_HEADROOM * gain)
        items = np.arange(len(self.centre))
        ends = self.least, self.most, self.links.first, self.links.second
        return Window(self.search, self.centre, 1, items, *ends, piece, begin, end, slope, gain)

    def _chord(self, starts: Ints) -> tuple[Floats, Floats]:
        """The height at its start and the slope of one chord of each piece."""
        problem, count = self.search.problem, len(self.centre)
        grid, gaps = problem.grid, self.centre[self.links.first] - self.centre[self.links.second]
        parts = (
            (problem.singles, grid.scores(self.centre + starts[:count])),
            (self.links.sums, grid.scores(gaps + starts[count:])),
        )
        heights = [_heights(sums, at) for sums, at in parts]
        return np.concatenate(heights), np.concatenate(
            [s.rises(at, grid.step)[0] for s, at in parts]
        )


def _heights(sums: TermSums, at: Floats) -> Floats:
    heights = np.zeros(sums.size)
    for group in sums.terms:
        each = group.weight * group.penalty(at[group.slot] - group.target)
        heights += sum_by(group.slot, each, sums.size)
    return heights
