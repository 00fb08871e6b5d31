"""Make judges share items, so that a generous panel can be told from a strong one."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.sparse.linalg import LinearOperator, cg

from sdrank.assignment.rules import NO_PAIRS, Rules, union
from sdrank.assignment.transportation import Transportation
from sdrank.data.arrays import Floats, Ints, among, sum_by

# Overlap is enough once comparisons vary at most this many times as much as in a random plan.
ENOUGH = 1.1
_LINKING_ROUNDS, _STRENGTHENING_ROUNDS = 40, 10
_PROBES = 16
_CANDIDATES = 100_000


def panels(rules: Rules, pairs: Ints) -> tuple[Ints, Ints]:
    """The panel of each item, from 0, and that of each judge, or -1 for one with no item."""
    (item, judge), count = rules.split(pairs), len(rules.items)
    size = count + len(rules.judges)
    graph = csr_array((np.ones(len(item)), (item, count + judge)), shape=(size, size))
    of_item = pd.factorize(connected_components(graph, directed=False)[1][:count])[0]
    of_judge = np.full(len(rules.judges), -1)
    of_judge[judge] = of_item[item]
    return of_item, of_judge


def count_panels(rules: Rules, pairs: Ints) -> int:
    return int(panels(rules, pairs)[0].max()) + 1


def link(plan: Transportation, rng: Generator) -> None:
    """Lock in the cheapest pairs that join the panels, for as long as the rules offer any.

    The loads get one review of slack only if the panels cannot be joined without it.
    """
    if plan.rules.reviews(_all_pairs(plan)).max() == 1 or (even := _link(plan, rng)) == 1:
        return
    locked, slack = plan.locked, plan.slack
    plan.solve(slack + 1)
    if _link(plan, rng) >= even:
        plan.locked = locked
        plan.solve(slack)


def _link(plan: Transportation, rng: Generator) -> int:
    """Return how many panels are left. Locks that do not lessen their number are released."""
    fewest, best, tried = count_panels(plan.rules, _all_pairs(plan)), plan.locked, NO_PAIRS
    for _ in range(_LINKING_ROUNDS):
        if fewest == 1 or not len(bridges := _bridges(plan, tried, rng)):
            break
        tried = union(tried, bridges)
        plan.lock(union(np.intersect1d(plan.locked, plan.pairs), bridges))
        if (count := count_panels(plan.rules, _all_pairs(plan))) < fewest:
            fewest, best = count, plan.locked
    if best is not plan.locked:
        plan.lock(best)
    return count_panels(plan.rules, _all_pairs(plan))


def _bridges(plan: Transportation, tried: Ints, rng: Generator) -> Ints:
    """A minimum spanning forest of the panels, whose edges are pairs at their reduced costs."""
    rules, vacancies = plan.rules, plan.vacancies
    of_item, of_judge = panels(rules, _all_pairs(plan))
    count, most = int(of_item.max()) + 1, plan.bounds[1]
    # An item or a judge with a single review joins nothing.
    items = (vacancies.need > 0) & (rules.reviews(_all_pairs(plan)) > 1)
    judges = (of_judge >= 0) & (most > 0) & (vacancies.held + most > 1)
    # Any two panels differ in some bit of their numbers.
    plan.extend(
        *(
            rules.offer(
                items & (of_item >> bit & 1 == side),
                judges & (of_judge >> bit & 1 != side),
                1,
                tried,
                rng,
            )
            for bit in range((count - 1).bit_length())
            for side in (0, 1)
        )
    )
    across = items[plan.item] & judges[plan.judge] & (of_item[plan.item] != of_judge[plan.judge])
    found = np.flatnonzero(across)
    found = found[~among(plan.pool[found], tried)]
    # Pairs of equal cost come in random order, so that one judge is not asked for every link.
    rng.shuffle(found)
    order = found[np.argsort(plan.losses()[found], kind="stable")]
    one, other = of_item[plan.item[order]], of_judge[plan.judge[order]]
    first = np.flatnonzero(~pd.Index(one * count + other).duplicated())
    # Before SciPy 1.17.1 the spanning tree takes only 32-bit indices.
    ends = one[first].astype(np.int32), other[first].astype(np.int32)
    forest = minimum_spanning_tree(csr_array((first + 1.0, ends), shape=(count, count)))
    return plan.pool[order[forest.data.astype(int) - 1]]


def strengthen(plan: Transportation, least_total: float, rng: Generator) -> float:
    """Lock in the pairs that lower the variance of comparisons most for the affinity they cost.

    This is a greedy A-optimal design for the model score = item + judge + noise. It returns the
    standard error of an item's estimate, as a multiple of that in a random plan.
    """
    rules, fixed = plan.rules, plan.vacancies.fixed
    probes = rng.choice([-1.0, 1.0], (len(rules.items), _PROBES))
    random = _variance(rules, union(fixed, plan.even.pairs), probes)[0]
    variance, at_item, at_judge = _variance(rules, _all_pairs(plan), probes)
    count, size = count_panels(rules, _all_pairs(plan)), 2 + len(plan.pairs) // 100
    too_little = max(plan.total - least_total, 0) / 4
    for _ in range(_STRENGTHENING_ROUNDS):
        spare, locked = plan.total - least_total, plan.locked
        if variance <= ENOUGH * random or spare <= too_little:
            break
        plan.lock(union(locked, _worth_locking(plan, at_item, at_judge, size, spare, rng)))
        trial = _variance(rules, _all_pairs(plan), probes)
        split = count_panels(rules, _all_pairs(plan)) > count
        if split or plan.total < least_total or trial[0] > variance:
            plan.lock(locked)
            size = max(1, size // 2)
        else:
            variance, at_item, at_judge = trial
    return math.sqrt(variance / random) if random else 1.0


def _worth_locking(
    plan: Transportation, at_item: Floats, at_judge: Floats, size: int, spare: float, rng: Generator
) -> Ints:
    """Up to `size` new pairs, and the few in use that must not be the ones to make way."""

    def gain(pairs: Ints) -> Floats:
        item, judge = plan.rules.split(pairs)
        return ((at_item[item] - at_judge[judge]) ** 2).sum(axis=1)

    losses, of_used = plan.losses(), gain(plan.pairs)
    near = np.flatnonzero(losses < spare)
    near = rng.choice(near, min(len(near), _CANDIDATES), replace=False)
    pairs, losses, gains = plan.pool[near], losses[near], gain(plan.pool[near])
    useful = np.flatnonzero((gains > 4 * of_used.mean()) & ~among(pairs, plan.pairs))
    # Chance spreads a round's pairs, which would otherwise all join the same two tracks.
    merit = gains[useful] * rng.exponential(size=len(useful)) / (losses[useful] + spare / size)
    best = useful[np.argsort(-merit)[: 4 * size]]
    item, judge = plan.rules.split(pairs[best])
    best = best[~pd.Index(item).duplicated() & ~pd.Index(judge).duplicated()][:size]
    best = best[np.cumsum(losses[best]) - losses[best] / 2 <= 0.6 * spare]
    vital = np.argsort(-of_used)[:size]
    return np.append(pairs[best], plan.pairs[vital[of_used[vital] > 4 * of_used.mean()]])


def _all_pairs(plan: Transportation) -> Ints:
    return np.append(plan.vacancies.fixed, plan.pairs)


def _variance(rules: Rules, pairs: Ints, probes: Floats) -> tuple[float, Floats, Floats]:
    """The mean variance of an item's estimate within its panel, where a review's is 1.

    It is Hutchinson's estimate of the trace of the inverse Laplacian of the reviews. Also returned
    are the solutions at the items and the judges: a new pair lowers the variance about in
    proportion to the squared distance between its two.
    """
    (item, judge), panel = rules.split(pairs), panels(rules, pairs)[0]
    means = np.column_stack([sum_by(panel, probe) / np.bincount(panel) for probe in probes.T])
    probes = probes - means[panel]
    reviews, loads = (np.maximum(one(pairs), 1)[:, None] for one in (rules.reviews, rules.loads))
    design = csr_array((np.ones(len(item)), (item, judge)), shape=(len(reviews), len(loads)))
    scaled = csr_array(design / np.sqrt(reviews) / np.sqrt(loads.T))
    transposed = scaled.T.tocsr()

    def to_judges(at_items: Any) -> Floats:
        return np.asarray(transposed @ at_items).ravel()

    def judges_only(vector: Floats) -> Floats:
        return vector - to_judges(scaled @ vector.reshape(-1, _PROBES))

    side = to_judges(probes / np.sqrt(reviews))
    system = LinearOperator((len(side), len(side)), matvec=judges_only, dtype=float)
    solution = cg(system, side, rtol=1e-2, atol=1e-9, maxiter=200)[0]
    at_judge = solution.reshape(-1, _PROBES) / np.sqrt(loads)
    at_item = (probes + design @ at_judge) / reviews
    return float((probes * at_item).mean()), at_item, at_judge
