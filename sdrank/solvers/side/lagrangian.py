"""The linear relaxation by Dantzig-Wolfe decomposition, with minimum cuts as the subproblem.

A price on each side constraint turns it into a linear term on the scores, which the cut solver
takes. Each such solve gives a lower bound. A small linear programme mixes the points found so far,
and its duals are the next prices. They stay in a box around the best prices so far (Marsten, Hogan
and Blankenship, 1975).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import block_array, csr_array, eye_array

from sdrank.data.arrays import Floats, Ints
from sdrank.model.penalties import AsymmetricLinear, Quadratic
from sdrank.model.problem import Problem, Terms
from sdrank.model.rows import LinearModel
from sdrank.solvers.descent import descend, settle
from sdrank.solvers.highs import Outcome, run_highs
from sdrank.solvers.search import Search
from sdrank.solvers.side.incumbent import PROVEN, Side
from sdrank.solvers.start import begin

ROUNDS = 300


@dataclass(frozen=True, eq=False)
class Relaxation:
    """`values` are the relaxation's optimum if it was `solved`, and else only lie near it."""

    values: Floats
    duals: Floats
    bound: float
    solved: bool


def tilted(problem: Problem, slope: Floats) -> Problem:
    """The problem with `slope` added for each step of each score, up to a constant."""
    slope, terms = slope / problem.grid.step, problem.singles.terms
    if not slope.any():
        return problem
    if terms and terms[0].penalty == Quadratic() and len(terms[0].slot) == problem.count:
        # A quadratic problem stays one, which is solved several times as fast.
        target = terms[0].target - slope[terms[0].slot] / (2 * terms[0].weight)
        terms = (replace(terms[0], target=target), *terms[1:])
    else:
        for way in (1, -1):
            slot = np.flatnonzero(way * slope > 0)
            line = AsymmetricLinear(-way, way)
            terms += (Terms(line, slot, np.zeros(len(slot)), way * slope[slot]),) * bool(len(slot))
    return replace(problem, singles=replace(problem.singles, terms=terms))


def cut_optimum(problem: Problem, deadline: float) -> Ints:
    search = replace(Search.begin(problem, None), deadline=deadline)
    descend(search, begin(search).stride)
    return settle(search)


class _Master:
    """The points found so far, as columns of a linear programme, measured from the first."""

    def __init__(self, side: Side, origin: Ints) -> None:
        model, count = side.model, side.count
        self.side, self.origin = side, origin
        self.priced = np.flatnonzero(~side.rows.is_difference)
        matrix = model.matrix[self.priced]
        self.on_scores, self.on_extras = matrix[:, :count], matrix[:, count + 1 :]
        self.base = self.cost(origin)
        self.points, self.costs = [origin], [0.0]
        self.levels = [np.zeros(len(self.priced))]

    def cost(self, point: Ints) -> float:
        side = self.side
        return side.weight * side.problem.at(point) + float(side.model.cost[: side.count] @ point)

    def add(self, point: Ints) -> None:
        self.points.append(point)
        self.costs.append(self.cost(point) - self.base)
        self.levels.append(self.on_scores @ (point - self.origin))

    def solve(self, centre: Floats, radius: Floats, search: Search) -> Outcome:
        """The columns are the points' shares, the extra variables, and each row's shortfalls."""
        model, extras = self.side.model, slice(self.side.count + 1, None)
        points, rows = len(self.points), len(self.priced)
        blocks: Any = [
            [csr_array(np.array(self.levels).T), self.on_extras, eye_array(rows), -eye_array(rows)],
            [csr_array(np.ones((1, points))), None, None, None],
        ]
        cost = np.concatenate([self.costs, model.cost[extras], radius + centre, radius - centre])
        level = self.on_scores @ self.origin
        master = LinearModel(
            cost,
            np.concatenate([np.zeros(points), model.lower[extras], np.zeros(2 * rows)]),
            np.concatenate(
                [np.full(points, np.inf), model.upper[extras], np.full(2 * rows, np.inf)]
            ),
            np.zeros(len(cost), dtype=bool),
            csr_array(block_array(blocks)),
            np.append(model.low[self.priced] - level, 1),
            np.append(model.high[self.priced] - level, 1),
        )
        # HiGHS's tolerances are absolute, so the costs are scaled.
        unit = max(abs(self.base) * 1e-7, float(np.abs(cost).max()) * 1e-9)
        options = {"solver": "simplex", "presolve": "off"}
        outcome = run_highs(replace(master, cost=cost / unit), search, options)
        return replace(outcome, bound=outcome.bound * unit, duals=outcome.duals * unit)


def relax(
    side: Side,
    search: Search,
    origin: Ints,
    gap: float,
    found: Callable[[Floats, float], object] = lambda values, bound: None,
) -> Relaxation:
    """Solve to a relative `gap`. `found` is told of each point and its bound."""
    problem, model, count = side.problem, side.model, side.count
    master = _Master(side, origin)
    priced, offset = master.priced, master.base + model.offset
    tolerance = max(gap, PROVEN / 10) * abs(offset) + float(problem.tolerance.sum())
    centre, radius = np.zeros(len(priced)), np.full(len(priced), _usual_force(side, origin))
    duals, values = np.zeros(len(model.low)), np.zeros(len(model.cost))
    values[:count] = point = origin
    best, solved = -np.inf, False
    for done in range(ROUNDS):
        if done >= 40 + 20 * np.count_nonzero(centre):
            break
        outcome = master.solve(centre, radius, search)
        if outcome.status != "solved":
            radius = 8 * radius
            continue
        shares, extras, short = np.split(
            outcome.values, [len(master.points), len(outcome.values) - 2 * len(priced)]
        )
        prices, boxed = outcome.duals[:-1], short.reshape(2, -1).sum(axis=0) > 1e-7
        if boxed.any() or outcome.bound - best > tolerance:
            slope = (model.cost[:count] - prices @ master.on_scores) / side.weight
            guessed = replace(tilted(problem, slope), guess=problem.grid.scores(point))
            point = cut_optimum(guessed, search.deadline)
            master.add(point)
            reduced = master.costs[-1] - prices @ master.levels[-1] - outcome.duals[-1]
            bound = outcome.bound + min(reduced, 0)
            at_point = np.concatenate([point, [0], extras])
            found(at_point, bound + offset)
            if bound > best - tolerance:
                radius = np.where(boxed, 3 * radius, radius)
            elif (moved := np.abs(prices - centre).max()) > 0:
                radius = np.minimum(radius, 0.7 * moved)
            if bound > best:
                best, centre, values = bound, prices, at_point
        if solved := not boxed.any() and outcome.bound - best <= tolerance:
            mixed = origin + shares @ (np.array(master.points[: len(shares)]) - origin)
            values = np.concatenate([mixed, [0], extras])
            break
    duals[priced] = centre
    return Relaxation(values, duals, best + offset, solved)


def _usual_force(side: Side, point: Ints) -> float:
    """About what it costs, for each step, to move an item some way from where it is."""
    problem = side.problem
    by = problem.spread / 8
    up, down = problem.singles.rises(problem.grid.scores(point), by, -by)
    return side.weight * (float(np.median(up + down)) or by) * problem.grid.step / by
