"""The objective near a point as straight segments, which is what HiGHS and networkx can solve."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sdrank.data.arrays import Floats, Ints
from sdrank.data.limits import BREAKPOINTS
from sdrank.model.problem import Problem, TermSums


@dataclass(frozen=True, eq=False)
class Window:
    """Convex piecewise-linear functions of the items' moves, in strides from `centre`.

    Item `items[i]` moves by y[i], from `least[i]` to `most[i]`. The first pieces act on each
    y[i], and the rest on y[first] − y[second]. A segment belongs to a `piece`, runs from `begin`
    to `end` and has a `slope`. All pieces are zero at the centre.
    """

    centre: Ints
    stride: int
    items: Ints
    least: Ints
    most: Ints
    first: Ints
    second: Ints
    piece: Ints
    begin: Ints
    end: Ints
    slope: Floats
    gain: float
    """At least all that one stride from the centre could gain: the scale of the slopes."""

    @property
    def steepest(self) -> float:
        return max(self.gain, float(np.abs(self.slope).max(initial=0)))

    @property
    def pieces(self) -> int:
        return len(self.items) + len(self.first)

    def point(self, moves: Ints) -> Ints:
        point = self.centre.copy()
        point[self.items] += self.stride * moves
        return point


def make_window(
    problem: Problem, centre: Ints, stride: int, least: Ints, most: Ints, headroom: float = 2
) -> Window:
    """Linearise a problem without cliques, with a breakpoint at every stride.

    Slopes are cut down to `headroom` times all that can be gained by one stride from the centre.
    Above 1 that changes no optimum, and it keeps exp(100) away from the solver.
    """
    moving = most > least
    links = problem.links.select(moving[problem.links.first] | moving[problem.links.second])
    link_least = least[links.first] - most[links.second]
    link_most = most[links.first] - least[links.second]
    BREAKPOINTS.check(
        int((most - least).sum() + (link_most - link_least).sum()),
        "The cut solver needs none, and highs and flow need far fewer than their -full forms. "
        "A larger --step helps too.",
    )
    scores, by = problem.grid.scores(centre), stride * problem.grid.step
    singles = _slopes(problem.singles, scores, least, most, by)
    pairs = _slopes(links.sums, links.gaps(scores), link_least, link_most, by)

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
    gains = np.maximum(-slope, 0) @ ((begin <= 0) & (end > 0))
    gains += np.maximum(slope, 0) @ ((begin < 0) & (end >= 0))
    gain = max(float(gains), 1e9 * float(problem.tolerance.max()))
    position = np.cumsum(moving) - 1
    return Window(
        centre,
        stride,
        np.flatnonzero(moving),
        least[moving],
        most[moving],
        position[links.first[kept]],
        position[links.second[kept]],
        piece,
        begin,
        end,
        slope.clip(-headroom * gain, headroom * gain),
        gain,
    )


def _slopes(sums: TermSums, at: Floats, least: Ints, most: Ints, by: float) -> Floats:
    """A row for each function: its rise over each stride from `least`, then NaN past `most`."""
    strides = np.arange((most - least).max(initial=1))
    slopes = np.column_stack([sums.rises(at + (least + k) * by, by)[0] for k in strides])
    # Rounding must not make a convex function dip.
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
