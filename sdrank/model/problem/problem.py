"""The whole objective on its grid."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.model.penalties import Penalty, Quadratic
from sdrank.model.problem.cliques import Cliques
from sdrank.model.problem.grid import Grid
from sdrank.model.problem.orders import ZERO, Orders, Region
from sdrank.model.problem.term_sums import Links, Terms, TermSums

ROUNDING = 2.0**-44
"""The relative error of a sum of doubles, with a wide margin."""

UNBOUNDED = 1e200
"""An infinite slope that a weight of zero still cancels."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise `singles` of the scores, plus `links` and `cliques` of their differences.

    `guess` is a rough answer, and `span` holds the least and greatest score given.
    `constraints` holds any orders and bounds beyond the ends of the grid; see `constrained`.
    """

    grid: Grid
    singles: TermSums
    links: Links
    cliques: Cliques | None
    guess: Floats
    span: tuple[float, float]
    constraints: Orders = field(default_factory=Orders.none)

    def constrained(self, first: Ints, second: Ints, least: Ints) -> Problem:
        """The problem under point[first] − point[second] ≥ least, where either may be ZERO.

        The objective stays L♮-convex, so cuts and flows stay exact. Raises Conflict.
        """
        rows = Orders(*np.array([first, second, least, np.arange(len(least))], dtype=np.int64))
        grid = self.grid
        if not grid.bounded:
            # The stand-in ends make way for the furthest that the rows can force a score.
            forced = rows.least.clip(0)[(rows.first != ZERO) & (rows.second != ZERO)].sum()
            low = rows.least[rows.second == ZERO].max(initial=grid.low)
            high = -rows.least[rows.first == ZERO].max(initial=-grid.high)
            up, down = int(forced + low - grid.low), int(forced + grid.high - high)
            grid = replace(grid, low=grid.low - down, high=grid.high + up)
        problem = replace(self, grid=grid, constraints=rows)
        _ = problem.region
        return problem

    @cached_property
    def region(self) -> Region:
        low, high = (np.full(self.count, end) for end in (self.grid.low, self.grid.high))
        if not self.restricted:
            return Region(self.constraints, low, high, (low, high))
        return Region.of(self.constraints, low, high)

    @property
    def restricted(self) -> bool:
        return len(self.constraints) > 0

    @property
    def orders(self) -> Orders:
        """The constraints between two items."""
        return self.region.orders

    @property
    def low(self) -> Ints:
        """The least feasible point."""
        return self.region.low

    @property
    def high(self) -> Ints:
        """The greatest feasible point."""
        return self.region.high

    def feasible(self, point: Ints) -> bool:
        return self.region.holds(point)

    @property
    def count(self) -> int:
        return self.singles.size

    @property
    def quadratic(self) -> bool:
        return self.singles.quadratic and self.links.sums.quadratic

    @property
    def spread(self) -> float:
        return max(self.span[1] - self.span[0], self.grid.step)

    def objective(self, scores: Floats) -> float:
        total = self.singles.total(scores) + self.links.total(scores)
        return total + (self.cliques.total(scores) if self.cliques else 0.0)

    def at(self, point: Ints) -> float:
        """The objective at a grid point."""
        return self.objective(self.grid.scores(point))

    @cached_property
    def pairwise(self) -> Problem:
        """The same problem with its cliques written out as links."""
        if self.cliques is None:
            return self
        pair = self.links.first * self.count + self.links.second
        listed = [replace(group, slot=pair[group.slot]) for group in self.links.sums.terms]
        links = Links.merged(self.count, [self.cliques.as_terms(), *listed])
        shifted = replace(self, links=links, cliques=None)
        lost = self.objective(self.guess) - shifted.objective(self.guess)
        sums = replace(links.sums, constant=links.sums.constant + lost)
        return replace(shifted, links=replace(links, sums=sums))

    def among(self, chosen: Mask, scores: Floats) -> Problem:
        """The problem of the chosen items alone, up to a constant, with the others at `scores`.

        It has none of the constraints.
        """
        position = np.cumsum(chosen) - 1
        singles = [group.select(chosen[group.slot]) for group in self.singles.terms]
        links = self.links.select(chosen[self.links.first] | chosen[self.links.second])
        for group in links.sums.terms:
            first, second = links.first[group.slot], links.second[group.slot]
            own = replace(group, slot=first, target=scores[second] + group.target)
            other = Terms(
                group.penalty.mirrored(), second, scores[first] - group.target, group.weight
            )
            singles += [own.select(~chosen[second]), other.select(~chosen[first])]
        if self.cliques:
            singles.append(self.cliques.with_others_at(chosen, scores))
        renumbered = (replace(group, slot=position[group.slot]) for group in singles)
        links = links.select(chosen[links.first] & chosen[links.second])
        return Problem(
            self.grid,
            TermSums.merged(int(position[-1]) + 1, renumbered),
            Links(position[links.first], position[links.second], links.sums),
            self.cliques.among(chosen) if self.cliques else None,
            scores[chosen],
            self.span,
        )

    @cached_property
    def tolerance(self) -> Floats:
        """For each item, the gain from one step below which rounding hides a tie.

        It does not depend on any point, so every solver sees the same ties.
        """
        step = self.grid.step
        ends = list(self.span)
        if self.drift.any() and self.grid.bounded:
            ends += [self.grid.low * step, self.grid.high * step]
        reach = max(step, *map(abs, ends))

        def gentlest_slope(penalty: Penalty) -> float:
            if isinstance(penalty, Quadratic):
                return penalty.weight * step
            probes = np.array([step, -step, self.spread, -self.spread, 0.0])
            values = penalty(probes)
            slopes = np.abs((values[:-1] - values[-1]) / probes[:-1])
            return float(slopes[slopes > 0].min()) if slopes.any() else 0.0

        slope = self.singles.weighted(gentlest_slope)
        for links in self.links.blocks:
            linked = links.sums.weighted(gentlest_slope)
            np.add.at(slope, links.first, linked)
            np.add.at(slope, links.second, linked)
        if self.cliques:
            slope += step * self.cliques.degree
        # An item with no term at all is tied everywhere, which any tolerance shows.
        return ROUNDING * reach * np.where(slope > 0, slope, step)

    @cached_property
    def least_stride(self) -> int:
        """A stride whose multiples hold the least and the greatest optimum."""
        if self._free_stride == 1:
            return 1
        return math.gcd(self._free_stride, int(np.gcd.reduce(self.constraints.least))) or 1

    @cached_property
    def coarsened(self) -> Problem | None:
        """The problem with its constraints eased to whole strides, if that lengthens the stride.

        Its optimum is quick to find, and is near this one's.
        """
        stride, rows = self._free_stride, self.constraints
        if stride <= self.least_stride:
            return None
        coarse = replace(self, constraints=replace(rows, least=rows.least // stride * stride))
        vars(coarse).update(_free_stride=stride, tolerance=self.tolerance)
        return coarse

    @cached_property
    def _free_stride(self) -> int:
        """The least stride without the constraints, or 0 if any would do.

        It is above 1 where every penalty bends only at its target, and the targets and bounds
        share a factor: whole-number scores under |d| need no look at the hundredths.
        """
        groups = self.singles.terms + self.links.sums.terms
        if (
            self.cliques
            or not groups
            or not all(group.penalty.bends_only_at_zero for group in groups)
        ):
            return 1
        targets = np.concatenate([pd.unique(group.target) for group in groups]) / self.grid.step
        points = np.rint(targets)
        if np.abs(targets - points).max(initial=0) > 1e-12 * np.abs(points).max(initial=1):
            return 1
        bounds = (self.grid.low, self.grid.high) if self.grid.bounded else ()
        return math.gcd(int(np.gcd.reduce(points.astype(np.int64))), *bounds)

    @cached_property
    def component(self) -> Ints:
        """Labels for the sets of items that no separation term connects."""
        tails, heads = self.links.first, self.links.second
        if self.cliques:
            neighbours = np.flatnonzero(np.diff(self.cliques.clique) == 0)
            tails = np.concatenate([tails, self.cliques.item[neighbours]])
            heads = np.concatenate([heads, self.cliques.item[neighbours + 1]])
        graph = csr_array((np.ones(len(tails)), (tails, heads)), shape=(self.count, self.count))
        return connected_components(graph, directed=False)[1].astype(np.int64)

    @cached_property
    def loose(self) -> tuple[Mask, Mask]:
        """The items whose whole component never loses by rising, and never by sinking."""

        def never_loses(direction: int) -> Mask:
            slope = self.singles.weighted(lambda penalty: _final_slope(penalty, direction))
            if slope.min() > 0:
                return np.zeros(self.count, dtype=bool)
            return (sum_by(self.component, slope) <= 0)[self.component]

        return never_loses(1), never_loses(-1)

    @cached_property
    def fades(self) -> bool:
        """Whether a penalty flattens out, so that gains come in every size down to nothing."""
        penalties = (group.penalty for group in self.singles.terms)
        return any(_final_slope(penalty, way) == 0 for penalty in penalties for way in (1, -1))

    @cached_property
    def drift(self) -> Ints:
        """+1 for an item whose component only the upper bound holds, −1 the lower, else 0."""
        return self.loose[0].astype(np.int64) - self.loose[1]

    def nearest(self, scores: Floats) -> Ints:
        """A feasible point to search from, given scores near the optimum."""
        stride = self.least_stride
        point = (self.grid.nearest(scores) + stride // 2) // stride * stride
        if self.restricted:
            # Rounding a midpoint down keeps every constraint whose constant is whole strides.
            below, above = self.region.around(point)
            point = (below + above) // (2 * stride) * stride
        return self.drifted(point)

    def projected(self, scores: Floats) -> Floats:
        """Feasible scores near these, which need not lie on the grid."""
        step = self.grid.step
        if not self.restricted:
            return scores.clip(self.grid.low * step, self.grid.high * step)
        below, above = self.region.around(scores / step)
        return (below + above) * (step / 2)

    def drifted(self, point: Ints) -> Ints:
        """Shift each drifting component as far as its bounds and orders allow.

        Far out on exp(−d) the objective is flat to double precision, so no search gets there.
        """
        if not self.drift.any():
            return point
        component, orders = self.component, self.orders
        for way, end in ((1, self.high), (-1, self.low)):
            room = np.full(self.count, np.iinfo(np.int64).max)
            np.minimum.at(room, component, (end - point) * way * (self.drift == way))
            first, second = (component[orders.first], component[orders.second])[::way]
            shifts = Orders(first, second, -orders.slack(point).clip(0), orders.row)
            point = point + way * shifts.lowered(room)[component]
        return point


def _final_slope(penalty: Penalty, direction: int) -> float:
    """How fast a penalty grows, at last, when the residual keeps moving one way."""
    if isinstance(penalty, Quadratic):
        return UNBOUNDED
    far = 2.0**40
    with np.errstate(all="ignore"):
        near, beyond = penalty(np.array([far, 2 * far]) * direction)
        slope = (beyond - near) / far
    return float(slope) if np.isfinite(slope) else UNBOUNDED
