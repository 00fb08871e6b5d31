"""The assignment of most affinity: a transportation LP, solved as a min-cost flow.

    maximise  Σ affinity[i, j] · x[i, j]
    such that Σ_j x[i, j] = need[i],   least[j] ≤ Σ_i x[i, j] ≤ most[j],   0 ≤ x ≤ 1

The matrix is totally unimodular, so the optimum is in whole numbers.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.random import Generator

from sdrank.assignment.balancing import EvenPlan
from sdrank.assignment.flow import TIE, min_cost_flow
from sdrank.assignment.prices import best_of, estimate_prices
from sdrank.assignment.rules import NO_PAIRS, Affinity, Vacancies, union, without
from sdrank.data.arrays import Floats, Ints, among

# Worth is scaled so that a typical affinity is this, which makes a `TIE` one part in 100,000.
_TYPICAL = 1000.0
# Noise of up to this much settles which of many tied pairs are tried, and so mixes the judges.
_NOISE = TIE / 4


class Transportation:
    """The LP, kept solved while its load bounds change and pairs are locked into it.

    The `pool` holds the pairs with an affinity and a sample of the rest. Only those that come
    near to paying for themselves at the current prices are columns.
    """

    pairs: Ints
    """The optimal assignment."""
    _columns: Ints

    def __init__(
        self, vacancies: Vacancies, affinity: Affinity, even: EvenPlan, rng: Generator
    ) -> None:
        self.vacancies, self.affinity, self.even, self._rng = vacancies, affinity, even, rng
        self.rules = rules = vacancies.rules
        sizes = np.abs(affinity.values[affinity.values != 0])
        self._unit = float(np.median(sizes)) / _TYPICAL if len(sizes) else 1.0
        self._bonus = 100 * max(sizes.max(initial=0) / self._unit, _TYPICAL)
        self._open = vacancies.need > 0, vacancies.room > 0
        self._each = 2 * int(vacancies.need.max()) + 2
        item, judge = rules.split(affinity.pairs)
        usable = self._open[0][item] & self._open[1][judge] & rules.allowed(item, judge)
        self.pool, self._worth, self.locked = NO_PAIRS, np.empty(0), NO_PAIRS
        self.pairs = even.pairs
        self._price = np.zeros(len(rules.items) + len(rules.judges))
        sample = rules.offer(*self._open, self._each, NO_PAIRS, rng)
        self.extend(affinity.pairs[usable], even.pairs, sample)

    @property
    def total(self) -> float:
        return float(self.affinity.of(self.pairs).sum())

    @property
    def bounds(self) -> tuple[Ints, Ints]:
        """The least and the most load: the even ones, `slack` reviews further apart each way."""
        least, most = self.even.least - self.slack, self.even.most + self.slack
        return np.maximum(least, 0), np.minimum(most, self.vacancies.room)

    def extend(self, *pairs: Ints) -> None:
        """Add allowed pairs to the pool."""
        if not len(new := without(union(*pairs), self.pool)):
            return
        worth = self.affinity.of(new) / self._unit + _NOISE * self._rng.random(len(new))
        place = np.searchsorted(self.pool, new)
        self.pool = np.insert(self.pool, place, new)
        self._worth = np.insert(self._worth, place, worth)
        self.item, self.judge = self.rules.split(self.pool)

    def losses(self) -> Floats:
        """The reduced costs of the pool: the least affinity that making each pair would cost."""
        return np.maximum(-self._gains(), 0) * self._unit

    def solve(self, slack: int) -> None:
        """Find the optimum for new bounds on the loads."""
        self.slack = slack
        self._estimate()
        self._optimise()

    def even_out(self, least_total: float, slack: int = 0) -> None:
        """Solve at the least slack, from this one up, that reaches this affinity.

        Any prices bound the optimum from above, by a function that is concave in the slack. So
        Newton's steps never pass the answer, and estimated prices rule most slacks out.
        """
        self.slack, target = slack, least_total / self._unit - TIE
        while True:
            self._estimate()
            if not (lacking := self._slack_to_gain(target - self._dual_objective())):
                self._optimise()
                if not (lacking := self._slack_to_gain(target - self.total / self._unit)):
                    return
            self.slack += lacking

    def lock(self, pairs: Ints) -> None:
        """Make as many of these pairs of the pool as the rules allow, and release any others."""
        self.locked, self._columns = union(pairs), union(self._columns, pairs)
        self._optimise()

    def _gains(self) -> Floats:
        of_judge = self._price[len(self.rules.items) :]
        return self._worth - self._price[self.item] - of_judge[self.judge]

    def _dual_objective(self) -> float:
        need, (least, most) = self.vacancies.need, self.bounds
        loads = np.where(self._price[len(need) :] > 0, most, least)
        return float(self._gains().clip(0).sum() + np.append(need, loads) @ self._price)

    def _slack_to_gain(self, worth: float) -> int:
        """The least further slack that could add this much, or 0 if none is needed or of use."""
        (least, most), price = self.bounds, self._price[len(self.rules.items) :]
        slope = price[most < self.vacancies.room].clip(0).sum() - price[least > 0].clip(max=0).sum()
        return math.ceil(worth / slope) if worth > 0 and slope > 0 else 0

    def _estimate(self) -> None:
        need, start = self.vacancies.need, self._price[len(self.rules.items) :]
        self._price, promising = estimate_prices(
            self.item, self.judge, self._worth, need, self.bounds, start
        )
        self._columns = union(self.pool[promising], self.even.pairs, self.locked)

    def _optimise(self) -> None:
        """Add columns until no allowed pair, in the pool or outside it, has a gain."""
        rules, need = self.rules, self.vacancies.need
        while True:
            columns = self._columns
            worth = self._worth[np.searchsorted(self.pool, columns)]
            worth += self._bonus * among(columns, self.locked)
            used, self._price = min_cost_flow(
                *rules.split(columns),
                worth,
                need,
                self.bounds,
                self._price,
                among(columns, self.pairs),
            )
            self.pairs = columns[used]
            gain = np.where(np.concatenate(self._open), -self._price - TIE / 2, -np.inf)
            of_item, of_judge = np.split(gain, [len(need)])
            if len(outside := rules.offer(of_item, of_judge, self._each, self.pool, self._rng)):
                self.extend(outside)
            gain = self._gains()
            new = np.flatnonzero(gain > TIE)
            new = new[~among(self.pool[new], columns)]
            if not len(new):
                return
            # A judge who is much too cheap has a gain with every item, and needs only a few.
            new = new[best_of(self.judge[new], gain[new], 2 * self.bounds[1])]
            new = new[best_of(self.item[new], gain[new], 2 * need)]
            self._columns = union(columns, self.pool[new])
