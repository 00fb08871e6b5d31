"""The chances of MERIT (Goldberg, Fanti and Shah, 2025), from each item's interval.

They maximise the least sum of chances over every top k that the intervals allow. Such a set has
a threshold t: it holds every item whose interval lies above t, and the rest of it comes from
those whose intervals contain t. So one threshold stands for a whole family of the paper's cutting
planes. Items that lie alike against the thresholds in use are interchangeable and share one
variable, which makes the size of the linear programme independent of the number of items.
"""

from typing import Any

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import block_array, csr_array, eye_array

from sdrank.data.arrays import Floats, Ints

_TOLERANCE = 1e-8


def maximin_chances(low: Floats, high: Floats, places: int) -> Floats:
    """Chances that sum to `places`, where higher is better and there are more items than places."""
    thresholds = np.unique(np.sort(low)[-places - 1 :])
    thresholds = thresholds[thresholds <= np.sort(high)[-places]]
    above = np.searchsorted(thresholds, low)
    reach = np.searchsorted(thresholds, high, side="right")
    # Item i is above the thresholds before above[i], and contains those from there to reach[i].
    wanted = places - _count_from(above, len(thresholds))
    used = np.unique([0, len(thresholds) - 1])
    best = np.inf
    while True:
        chances, value, binding = _restricted(above, reach, used, wanted[used], places)
        worst = _least_sums(chances, above, reach, wanted)
        if worst.min() >= value - _TOLERANCE * places:
            return _respect_dominance(chances, low, high)
        # Dropping slack thresholds only when the bound falls rules out a cycle.
        if value < best - _TOLERANCE * places:
            used, best = used[binding], value
        gaps = np.split(np.arange(len(worst)), used)
        lowest = np.array([gap[worst[gap].argmin()] for gap in gaps if len(gap)])
        used = np.union1d(used, lowest[worst[lowest] < value - _TOLERANCE * places])


def _count_from(first_not: Ints, size: int, weights: Floats | None = None) -> Floats:
    """For each threshold, the count or weight of the items whose `first_not` comes after it."""
    return np.bincount(first_not, weights, size + 1)[:0:-1].cumsum()[::-1]


def _least_sums(chances: Floats, above: Ints, reach: Ints, wanted: Floats) -> Floats:
    """For each threshold, the least sum of chances over the sets that it allows."""
    size = len(wanted)
    sums, left = _count_from(above, size, chances), wanted.astype(float)
    for level in np.unique(chances):
        alike = chances == level
        count = np.minimum(left, _count_from(reach[alike], size) - _count_from(above[alike], size))
        sums, left = sums + level * count, left - count
    return sums


def _restricted(
    above: Ints, reach: Ints, used: Ints, wanted: Floats, places: int
) -> tuple[Floats, float, Ints]:
    """The best chances against some thresholds, their value, and the thresholds that bind.

    The sum of the m least of some chances p is the greatest m·λ − Σ max(λ − p, 0) over λ.
    """
    count = len(used)
    first, last = np.triu_indices(count + 1)
    size, index = len(first), np.zeros((count + 1, count + 1), int)
    index[first, last] = np.arange(size)
    kind = index[np.searchsorted(used, above), np.searchsorted(used, reach)]
    members = np.bincount(kind, minlength=size)
    threshold = np.arange(count)[:, None]
    row, column = np.nonzero((first <= threshold) & (threshold < last) & (members > 0))
    # An interval that is no worse at either end gets no less, which costs the optimum nothing.
    rises, widens = np.flatnonzero(first < last), np.flatnonzero(last < count)
    worse = np.concatenate([rises, widens])
    better = np.concatenate([index[first[rises] + 1, last[rises]], widens + 1])

    kinds, lambdas = eye_array(size, format="csr"), eye_array(count, format="csr")
    shortfalls = csr_array((members[column], (row, np.arange(len(row)))), shape=(count, len(row)))
    # The variables are each kind's chance, each λ, each max(λ − p, 0), and the value.
    sure = csr_array(-members * (threshold < first))
    blocks: list[list[Any]] = [
        [sure, csr_array(np.diag(-wanted)), shortfalls, csr_array(np.ones((count, 1)))],
        [-kinds[column], lambdas[row], -eye_array(len(row)), None],
        [kinds[worse] - kinds[better], None, None, None],
    ]
    matrix: Any = block_array(blocks)
    others = count + len(row)
    solution: Any = linprog(
        np.append(np.zeros(size + others), -1),
        A_ub=matrix,
        b_ub=np.zeros(matrix.shape[0]),
        A_eq=np.append(members, np.zeros(others + 1)).astype(float)[None],
        b_eq=[places],
        bounds=[(0, 1)] * (size + others) + [(0, None)],
    )
    binding = np.flatnonzero(solution.ineqlin.marginals[:count] < -1e-12)
    return solution.x[kind].round(12).clip(0, 1), -solution.fun, binding


def _respect_dominance(chances: Floats, low: Floats, high: Floats) -> Floats:
    """Move chance up until, of two intervals that do not meet, the better has 1 or the worse 0.

    Every top k with the worse item has the better one too, so no sum falls.
    """
    ends, kind, members = np.unique([low, high], axis=1, return_inverse=True, return_counts=True)
    kind = kind.ravel()
    mass = np.bincount(kind, chances)
    takers, givers = list(np.lexsort(ends[::-1])), list(np.lexsort(ends)[::-1])
    while ends[0, takers[-1]] > ends[1, givers[-1]]:
        taker, giver = takers[-1], givers[-1]
        moved = min(members[taker] - mass[taker], mass[giver])
        mass[taker] += moved
        mass[giver] -= moved
        (givers if mass[giver] == 0 else takers).pop()
    return (mass / members)[kind].round(12)
