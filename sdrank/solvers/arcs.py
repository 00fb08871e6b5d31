"""The dual of a window: a minimum-cost flow (Ahuja, Hochbaum and Orlin, 2003).

Breakpoints are arc costs, jumps in slope are capacities, and the moves are the node potentials.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sdrank.data.arrays import Ints, sum_by
from sdrank.solvers.window import Window

BALANCING_STEPS = 200


@dataclass(frozen=True, eq=False)
class Arcs:
    """Arcs and demands in whole numbers. The last node is the ground, whose potential is zero.

    The least cost of the flow, times `unit`, is what the window's best moves gain.
    """

    demand: Ints
    tail: Ints
    head: Ints
    capacity: Ints
    cost: Ints
    unit: float

    def listed(self) -> Iterator[tuple[int, int, int, int]]:
        """In Python's own integers: networkx can hang on floats, and NumPy's overflow."""
        columns = self.tail, self.head, self.capacity, self.cost
        return zip(*(column.tolist() for column in columns), strict=True)


def make_arcs(window: Window, balanced: bool = False) -> Arcs:
    """With `balanced`, the same problem is stated with less flow left to send."""
    # Fifteen digits keep each capacity exact in a double, and their sums within 64 bits.
    unit = float(f"1e{math.ceil(math.log10(window.steepest)) - 15}")
    ground = count = len(window.positions)
    items = np.arange(count)
    first = np.concatenate([items, window.first])
    second = np.concatenate([np.full(count, ground), window.second])
    piece, slope = window.piece, np.rint(window.slope / unit).astype(np.int64)

    # Each piece is a straight line through the centre, plus a hinge at each breakpoint.
    left, right = np.full(window.size, -(2**62)), np.full(window.size, 2**62)
    ends_here, begins_here = (
        (window.begin < 0) & (window.end >= 0),
        (window.begin <= 0) & (window.end > 0),
    )
    left[piece[ends_here]], right[piece[begins_here]] = slope[ends_here], slope[begins_here]
    line = np.zeros(window.size, dtype=np.int64).clip(left, right)
    if balanced:
        line = _balanced(window, line, left, right)
    demand = np.zeros(count + 1, dtype=np.int64)
    np.add.at(demand, first, line)
    np.subtract.at(demand, second, line)

    beyond, before = window.end > 0, window.begin < 0
    inner_right = np.where(begins_here, line[piece], np.roll(slope, 1))
    inner_left = np.where(ends_here, line[piece], np.roll(slope, -1))
    unlimited = np.full(2 * count, np.abs(demand).sum() + 1)
    grounds = np.full(count, ground)
    tail = np.concatenate([first[piece[beyond]], second[piece[before]], items, grounds])
    head = np.concatenate([second[piece[beyond]], first[piece[before]], grounds, items])
    capacity = np.concatenate(
        [(slope - inner_right)[beyond], (inner_left - slope)[before], unlimited]
    )
    cost = np.concatenate(
        [window.begin[beyond].clip(0), (-window.end[before]).clip(0), window.most, -window.least]
    )
    used = capacity > 0
    return Arcs(demand, tail[used], head[used], capacity[used], cost[used], unit)


def _balanced(window: Window, line: Ints, left: Ints, right: Ints) -> Ints:
    """Slopes for the pieces' lines that leave small demands, by accelerated projected gradients.

    A line may have any slope between those to the left and the right of the centre. The network
    simplex method takes no first flow, so this is how it is given one; it saves most of the pivots.
    """
    count, first, second = len(window.positions), window.first, window.second
    degree = np.bincount(np.append(first, second), minlength=count)
    rate = 1 / (degree[first] + degree[second])
    slope = ahead = line[count:].astype(float)
    own = line[:count].astype(float)
    for done in window.search.paced(range(min(BALANCING_STEPS, len(first) // 20))):
        pull = sum_by(first, ahead, count) - sum_by(second, ahead, count)
        own = (-pull).clip(left[:count], right[:count])
        excess = (own + pull)[first] - (own + pull)[second]
        last, slope = slope, (ahead - rate * excess).clip(left[count:], right[count:])
        ahead = slope + done / (done + 3) * (slope - last)
    return np.rint(np.append(own, slope)).astype(np.int64).clip(left, right)
