"""Choose the pairs. The aims come in order: few moves, linked judges, affinity, even loads."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from sdrank.assignment.balancing import EvenPlan, ShortageError, fill_evenly
from sdrank.assignment.floor import raise_floor
from sdrank.assignment.overlap import count_panels, link, strengthen
from sdrank.assignment.rules import UNLIMITED, Affinity, Rules, Vacancies, union
from sdrank.assignment.transportation import Transportation
from sdrank.data.arrays import Ints, among, sum_by
from sdrank.data.threads import one_thread


@dataclass(frozen=True)
class AffinityReport:
    """A plan's affinity, and what each other aim took from the greatest possible."""

    total: float
    optimum: float
    """The greatest total within the capacities, with no regard to the other aims."""
    floor: float
    """The least total of any one item."""
    cost_of_even_loads: float
    cost_of_overlap: float
    cost_of_floor: float
    error_ratio: float
    """About how many times those of a random plan the standard errors of the items will be."""


@one_thread()
def match(
    rules: Rules,
    reviews: Ints,
    *,
    fixed: Ints,
    kept: Ints,
    affinity: Affinity | None,
    tolerance: float,
    rng: Generator,
) -> tuple[Ints, AffinityReport | None]:
    """Give each item its `reviews`: all the `fixed` pairs, as many `kept` as can be, and more."""
    vacancies, even = _keeping(rules, reviews, fixed, kept, rng)
    pairs = union(vacancies.fixed, even.pairs)
    if affinity is not None:
        return _with_affinity(vacancies, even, affinity, tolerance, rng)
    if len(even.pairs) and count_panels(rules, pairs) > 1:
        plan = Transportation(vacancies, _preferring(even.pairs), even, rng)
        plan.solve(slack=0)
        link(plan, rng)
        strengthen(plan, 0, rng)
        pairs = union(vacancies.fixed, plan.pairs)
    return pairs, None


def _keeping(
    rules: Rules, reviews: Ints, fixed: Ints, kept: Ints, rng: Generator
) -> tuple[Vacancies, EvenPlan]:
    """Fix the greatest number of the kept pairs that leaves a way to fill the vacancies."""
    vacancies = Vacancies.after(fixed, rules, reviews)
    if not len(kept):
        return vacancies, fill_evenly(vacancies, rng)
    within_need = (rules.reviews(kept) <= vacancies.need).all()
    if within_need and (rules.loads(kept) <= vacancies.room).all():
        with suppress(ShortageError):
            return _keeping(rules, reviews, union(fixed, kept), kept[:0], rng)
    even = fill_evenly(vacancies, rng)
    if len(even.pairs):
        plan = Transportation(vacancies, _preferring(kept), even, rng)
        plan.solve(slack=UNLIMITED)
        plan.even_out(plan.total)
        fixed = union(fixed, kept[among(kept, plan.pairs)])
    return _keeping(rules, reviews, fixed, kept[:0], rng)


def _preferring(pairs: Ints) -> Affinity:
    return Affinity(pairs, np.ones(len(pairs)))


def _with_affinity(
    vacancies: Vacancies, even: EvenPlan, affinity: Affinity, tolerance: float, rng: Generator
) -> tuple[Ints, AffinityReport]:
    totals, pairs, ratio = [0.0] * 4, even.pairs, 1.0
    if len(pairs):
        # A judge who states no capacity is asked for no more than an even share.
        stated = vacancies.rules.capacity < UNLIMITED
        room = np.where(stated, vacancies.room, even.most)
        plan = Transportation(replace(vacancies, room=room), affinity, even, rng)
        capacities = bool((stated & (room > 0)).any())
        totals, pairs, ratio = _traded_off(plan, capacities, tolerance, rng)
    pairs = union(vacancies.fixed, pairs)
    served = sum_by(vacancies.rules.split(pairs)[0], affinity.of(pairs))
    # Slack that links the panels can add affinity, which no earlier step is then charged for.
    loads, overlap, floor = (0.0 - np.diff(np.maximum.accumulate(totals[::-1])[::-1])).tolist()
    total = float(served.sum())
    optimum = total + loads + overlap + floor
    return pairs, AffinityReport(total, optimum, float(served.min()), loads, overlap, floor, ratio)


def _traded_off(
    plan: Transportation, capacities: bool, tolerance: float, rng: Generator
) -> tuple[list[float], Ints, float]:
    """Spend up to half the tolerance on loads, to three quarters on overlap, the rest on the floor.

    Returns the total at the start and after each of these, the pairs, and their error ratio.
    Without `capacities` the loads are even whatever that costs.
    """
    plan.solve(slack=UNLIMITED)
    optimum = plan.total
    # A little is held back, since the optimum is itself exact only to within a tie.
    allowance = 0.99 * tolerance * abs(optimum)
    if capacities:
        plan.even_out(optimum - allowance / 2)
    else:
        plan.solve(slack=0)
    evened = plan.total
    link(plan, rng)
    if capacities and plan.total < optimum - allowance:
        linked = plan.total
        plan.even_out(optimum - allowance, plan.slack)
        link(plan, rng)
        evened = min(optimum, evened + plan.total - linked)
    ratio = strengthen(plan, optimum - allowance * 3 / 4, rng)
    pairs = raise_floor(plan, min(plan.total, optimum - allowance))
    return [optimum, evened, plan.total, float(plan.affinity.of(pairs).sum())], pairs, ratio
