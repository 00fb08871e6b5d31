"""Solve under side constraints: price them, round, and let a MIP close what gap is left."""

from dataclasses import replace

import numpy as np

from sdrank.data.arrays import Floats, Ints
from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.solvers.formulation import Formulation
from sdrank.solvers.search import OutOfTime, Search
from sdrank.solvers.side.chords import Chords
from sdrank.solvers.side.conflicts import check_feasible
from sdrank.solvers.side.incumbent import Incumbent, Side
from sdrank.solvers.side.lagrangian import Relaxation, cut_optimum, relax, tilted
from sdrank.solvers.side.rounding import farthest, nearby, round_off
from sdrank.solvers.start import StartKind, check_computable

PROVE_UP_TO = 80
"""With more items than this, the gap that is aimed at by default is `LARGE_GAP` and not 0."""
LARGE_GAP = 1e-4
WORK = 12 * 10**9
"""Unless a gap is asked for, a MIP gets this many nodes over the square of its segments.

That is a few seconds' work. Nodes are counted in place of time so that results repeat.
"""
FEWEST_NODES = 25

NEAR = range(-2, 2)
FAR = [*(3**k for k in range(1, 8)), *(-1 - 3**k for k in range(1, 8))]


def solve_side(
    search: Search,
    side: Side,
    formulation: Formulation | None = None,
    start: StartKind = "relaxation",
    gap: float | None = None,
) -> tuple[Incumbent, bool]:
    """The best that was found, and whether time ran out. A given formulation is always solved."""
    default = 0.0 if side.count <= PROVE_UP_TO or not side.model.integer.any() else LARGE_GAP
    best = Incumbent(side, default if gap is None else gap)
    try:
        centre, near = search.point, False
        if start == "cold":
            check_feasible(side, search)
        else:
            with search.effort.timing("start" if formulation else "solve"):
                centre, near = _warm_up(best, search)
        if formulation is not None or not best.done:
            _close_gap(best, search, formulation, centre, near, limited=gap is None)
    except OutOfTime:
        return best, True
    return best, False


def _warm_up(best: Incumbent, search: Search) -> tuple[Ints, bool]:
    """A point to build the MIP around, and whether it is next to the relaxation's optimum."""
    side, problem, count = best.side, best.side.problem, best.side.count
    slope = side.model.cost[:count] / side.weight if side.separable else np.zeros(count)
    free = cut_optimum(tilted(problem, slope), search.deadline)
    check_computable(problem, problem.grid.scores(free))
    if side.separable and len(side.model.cost) == count + 1 and best.offer(np.append(free, 0.0)):
        best.bound, best.duals = best.objective, np.zeros(len(side.scale))
        return free, True
    search.effort.engine = "highs"
    check_feasible(side, search)
    if not side.separable:
        return free, False

    def found(values: Floats, bound: float) -> None:
        best.bound = max(best.bound, bound)
        best.offer(values)

    relaxation = relax(side, search, free, best.target / 20, found)
    centre = _use(relaxation, best, search)
    if side.chosen.any() and not best.done:
        # With the researcher's integers fixed at a good guess, the rest can be priced again.
        everyone = np.ones(count, dtype=bool)
        guess = nearby(side, search, centre, farthest(problem), everyone, best.allowance(1e-4))
        if guess is not None:
            best.offer(guess)
            fixed = relax(side.fixed_at(np.rint(guess)), search, free, best.target / 20)
            _use(replace(fixed, bound=-np.inf), best, search)
    return centre, relaxation.solved


def _use(relaxation: Relaxation, best: Incumbent, search: Search) -> Ints:
    """Take a relaxation's bound, duals and neighbours, and return the grid point next to it."""
    side, grid = best.side, best.side.problem.grid
    best.bound = max(best.bound, relaxation.bound)
    if relaxation.solved and not side.chosen.any():
        best.duals = relaxation.duals * side.scale
    best.offer(relaxation.values)
    if side.separable and not best.done and side.model.integer[: side.count].all():
        round_off(best, search, relaxation.values)
    return grid.nearest(relaxation.values[: side.count] * grid.step).clip(
        side.problem.low, side.problem.high
    )


def _close_gap(
    best: Incumbent,
    search: Search,
    formulation: Formulation | None,
    centre: Ints,
    near: bool,
    limited: bool,
) -> None:
    """Solve the chords' relaxation, and add chords where its answer lies, until it lies on them."""
    side, whole = best.side, formulation is not None and formulation.search == "whole-grid"
    with search.effort.timing("build"):
        chords = _first_chords(best, search, centre, near, whole)
    integer = (formulation is not None and formulation.integer) or (near and not best.done)
    while True:
        with search.effort.timing("build"):
            window = chords.window()
        nodes = None
        if limited and integer and best.values is not None:
            nodes = WORK // len(window.piece) ** 2
            if nodes < FEWEST_NODES and formulation is None:
                return None
        from sdrank.solvers.side.mip import solve_chords

        outcome = solve_chords(formulation, window, best, integer, nodes)
        best.bound = max(best.bound, outcome.bound)
        if outcome.found:
            best.offer(outcome.values)
        if outcome.status != "solved":
            return _stopped(outcome.status, best, search)
        exact = not chords.touch(outcome.values[: side.count])
        if exact and not integer:
            _use(Relaxation(outcome.values, outcome.duals, outcome.bound, True), best, search)
        if best.done:
            return None
        if exact and (integer or not side.model.integer.any()):
            return _check_found(best, outcome.values)
        integer = integer or exact


def _first_chords(best: Incumbent, search: Search, centre: Ints, near: bool, whole: bool) -> Chords:
    side = best.side
    if whole:
        return Chords.whole(search, centre)
    chords = Chords(search, centre, NEAR if near else [*NEAR, *FAR])
    if near and side.chosen.any():
        # A branch on an integer variable can send the items in its rows a long way.
        matrix = abs(side.model.matrix)
        sent = ((matrix @ side.chosen > 0) @ matrix)[: side.count] > 0
        chords.add(np.array([FAR]), chords.of_items(sent))
    if best.values is not None:
        chords.touch(best.values[: side.count])
    return chords


def _stopped(status: str, best: Incumbent, search: Search) -> None:
    if status == "stopped":
        search.reserve(0.01)
    if best.values is not None and status != "unbounded":
        return
    side = best.side
    if status == "infeasible" and side.on_penalty.any():
        raise side.rows.conflict(range(len(side.scale)), scale=side.problem.grid.bounded)
    if status == "stopped" and search.deadline < np.inf:
        raise OutOfTime
    remedy = ("Give a ", Use(scale=...), ".") if not side.problem.grid.bounded else ()
    raise InputError(
        f"The solver found no scores: the model is {status}.", *remedy, code="no-optimum"
    )


def _check_found(best: Incumbent, values: Floats) -> None:
    """The solver's answer may meet a row only within its own tolerance."""
    side = best.side
    if best.values is None:
        broken = side.broken(np.where(side.model.integer, np.rint(values), values))
        name = side.rows.names[int(broken.argmax())]
        raise InputError(
            f"The solver's answer breaks {name!r} once its integers are rounded.",
            "Give that constraint coefficients that are closer in size.",
            code="badly-scaled",
            place=name,
        )
