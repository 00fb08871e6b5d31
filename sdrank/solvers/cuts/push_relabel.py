"""Minimum cuts of large graphs, by the push-relabel method (Goldberg and Tarjan, 1988).

Numba compiles the loops over arcs. Loading it takes longer than a small solve, so this module is
imported only when a large graph comes up. Indices are unsigned, which spares a test on each use.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.solvers.cuts.coupling import Edges
from sdrank.solvers.cuts.mincut import DENSE_FROM

EDGES_AT_ONCE = 2**19

Indices = NDArray[np.uint32]
Labels = NDArray[np.int32]
Flags = NDArray[np.uint8]
Loop = TypeVar("Loop", bound=Callable[..., Any])


class Arcs(NamedTuple):
    """Edge e has the arcs 2e and 2e + 1. Each has a place in the list of the node that it leaves.

    The searches read only `head` and one flag for each place, which keeps them in the cache.
    """

    start: Indices
    head: Indices
    arc: Indices
    has_room: Flags
    reverse_has_room: Flags
    place: Indices
    room: Floats


class Network:
    """A graph with a flow on it, which stays from one cut to the next.

    A node's excess is what it gains by joining the set, less its net outflow. For any flow within
    the capacities, a set costs the room left on the arcs out of it, less its excess. So once no
    excess can reach a deficit, the nodes that the excess does reach are the cheapest set. The flow
    that a cut begins with decides only how long it takes.
    """

    def __init__(
        self, count: int, edges: Edges, ordered: tuple[Ints, Ints], check_time: Callable[[], object]
    ) -> None:
        """The `ordered` pairs get arcs too, which have no room until `require` gives it."""
        # Each other layout of an array would be compiled anew.
        edges = Edges._make(map(np.ascontiguousarray, edges))
        ordered = np.ascontiguousarray(ordered[0]), np.ascontiguousarray(ordered[1])
        self.count, self.edges, self.check_time = count, edges, check_time
        sizes = sum(np.bincount(ends, minlength=count) for ends in (*edges[:2], *ordered))
        start = np.append(0, np.cumsum(sizes)).astype(np.uint32)
        head, arc, place = np.empty((3, start[-1]), dtype=np.uint32)
        has_room, reverse_has_room = np.zeros((2, start[-1]), dtype=np.uint8)
        self.arcs = Arcs(start, head, arc, has_room, reverse_has_room, place, np.zeros(start[-1]))
        unfilled = start[:-1].copy()
        for begin in range(0, len(edges.first), EDGES_AT_ONCE):
            check_time()
            part = slice(begin, begin + EDGES_AT_ONCE)
            _add_arcs(self.arcs, edges.first[part], edges.second[part], begin, unfilled)
        _add_arcs(self.arcs, *ordered, len(edges.first), unfilled)

    def require(self, forward: Mask | bool, backward: Mask | bool) -> None:
        """Say in which ordered pairs the first node needs the second, and in which the reverse."""
        arcs, begin = self.arcs, 2 * len(self.edges.first)
        for own, other, needed in ((begin, begin + 1, forward), (begin + 1, begin, backward)):
            arcs.room[own::2] = np.where(needed, np.inf, 0)
            arcs.has_room[arcs.place[own::2]] = needed
            arcs.reverse_has_room[arcs.place[other::2]] = needed

    def adjust(self, potential: Floats, keep: float) -> Floats:
        """Scale the edges' flow, and add each one's weight times the drop in potential along it.

        The flow is then clipped to the weights. Returns each node's net outflow.
        """
        self.check_time()
        outflow = np.zeros(self.count)
        _adjust(self.arcs, *self.edges, potential, keep, outflow)
        return outflow

    def head_start(self, cost: Floats) -> Floats:
        """Begin with a guess at the flow, if that leaves less to send. Returns the excesses.

        In a dense graph nearly every edge ends up full, toward the node that gains less by moving.
        """
        first, second, weight = self.edges
        if len(weight) > DENSE_FROM * self.count:
            degree = sum_by(first, weight, self.count) + sum_by(second, weight, self.count)
            left = cost + self.adjust(-1e3 * cost / (degree + 1e-300), 0.0)
            if np.abs(left).sum() < np.abs(cost).sum():
                return -left
        return -cost - self.adjust(np.zeros(self.count), 0.0)

    def cheapest_set(self, excess: Floats) -> Mask:
        """The least of the cheapest sets. An excess of −inf keeps a node out. This spends it."""
        arcs, count = self.arcs, self.count
        label, queue = np.empty(count, dtype=np.int32), np.empty(count + 1, dtype=np.uint32)
        while True:
            self.check_time()
            _search(arcs.start, arcs.head, arcs.reverse_has_room, excess < 0, label, queue)
            active = np.flatnonzero((excess > 0) & (label < count))
            if not len(active):
                break
            self.check_time()
            queue[: len(active)] = active[np.argsort(-label[active], kind="stable")]
            _push(arcs, excess, label, arcs.start[:-1].copy(), queue, len(active))
        _search(arcs.start, arcs.head, arcs.has_room, excess > 0, label, queue)
        return label < count


def _compiled(loop: Loop) -> Loop:
    try:
        return cast(Loop, numba.njit(loop, cache=True, nogil=True))
    except RuntimeError:
        # There is no folder to keep the machine code in, so each process compiles its own.
        return cast(Loop, numba.njit(loop, nogil=True))


@_compiled
def _add_arcs(arcs: Arcs, first: Ints, second: Ints, edges_before: int, unfilled: Indices) -> None:
    _, head, arc_at, _, _, place, _ = arcs
    for edge in range(len(first)):
        one, other, arc = first[edge], second[edge], 2 * (edges_before + edge)
        out, back = unfilled[one], unfilled[other]
        unfilled[one], unfilled[other] = out + 1, back + 1
        head[out], arc_at[out], place[arc] = other, arc, out
        head[back], arc_at[back], place[arc + 1] = one, arc + 1, back


@_compiled
def _adjust(
    arcs: Arcs,
    first: Ints,
    second: Ints,
    weight: Floats,
    potential: Floats,
    keep: float,
    outflow: Floats,
) -> None:
    _, _, _, has_room, reverse_has_room, place, room = arcs
    for edge in range(len(first)):
        one, other, most, arc = first[edge], second[edge], weight[edge], 2 * edge
        was_open, was_open_back = room[arc] > 0, room[arc + 1] > 0
        flow = (room[arc + 1] - room[arc]) / 2
        # A full arc must stay exactly full, whatever rounding its reverse has gathered.
        flow = most if not was_open else -most if not was_open_back else flow
        flow = keep * flow + most * (potential[one] - potential[other])
        flow = flow if flow < most else most
        flow = flow if flow > -most else -most
        outflow[one] += flow
        outflow[other] -= flow
        room[arc], room[arc + 1] = most - flow, most + flow
        has_room[place[arc]] = reverse_has_room[place[arc + 1]] = flow < most
        has_room[place[arc + 1]] = reverse_has_room[place[arc]] = flow > -most


@_compiled
def _search(
    start: Indices, head: Indices, usable: Flags, origin: Mask, label: Labels, queue: Indices
) -> None:
    """Label each node with its distance from the origins, or with the count if there is no path."""
    count, reached, done = len(label), 0, 0
    for node in range(count):
        label[node] = 0 if origin[node] else count
        queue[reached] = node
        reached += origin[node]
    while done < reached < count:
        tail = queue[done]
        done += 1
        for place in range(start[tail], start[tail + 1]):
            other = head[place]
            # One test in place of two, since the flag alone is as good as random.
            if label[other] + usable[place] > count:
                label[other], queue[reached] = label[tail] + 1, other
                reached += 1


@_compiled
def _push(
    arcs: Arcs, excess: Floats, label: Labels, current: Indices, queue: Indices, waiting: int
) -> None:
    """Discharge the queue's nodes in turn, until relabelling has cost as much as a new search."""
    start, head, arc_at, has_room, reverse_has_room, place_of, room = arcs
    count, turn, work = len(label), 0, 0
    while turn != waiting and work < len(head):
        node = queue[turn]
        turn = turn + 1 if turn < count else 0
        left, begin, end = excess[node], start[node], start[node + 1]
        while left > 0 and label[node] < count:
            below = label[node] - 1
            for place in range(current[node], end):
                other = head[place]
                if 2 * label[other] + has_room[place] == 2 * below + 1:
                    arc = arc_at[place]
                    sent = room[arc] if room[arc] < left else left
                    room[arc] -= sent
                    room[arc ^ 1] += sent
                    back = place_of[arc ^ 1]
                    has_room[place] = reverse_has_room[back] = room[arc] > 0
                    has_room[back] = reverse_has_room[place] = True
                    if excess[other] <= 0 < excess[other] + sent:
                        queue[waiting] = other
                        waiting = waiting + 1 if waiting < count else 0
                    excess[other] += sent
                    left -= sent
                    if left == 0:
                        current[node] = place
                        break
            if left > 0:
                lowest = count - 1
                for place in range(begin, end):
                    reach = label[head[place]] | (has_room[place] - 1) & (2**31 - 1)
                    lowest = reach if reach < lowest else lowest
                label[node], current[node] = lowest + 1, begin
                work += 2 * (end - begin) + 10
        excess[node] = left
