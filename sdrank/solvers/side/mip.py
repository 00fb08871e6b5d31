"""The chords and the side constraints as one Pyomo model."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression
from scipy.sparse import csr_array

from sdrank.data.arrays import Floats
from sdrank.model.rows import LinearModel
from sdrank.solvers.backends import solve_model
from sdrank.solvers.engine import build_model, pyomo_moves, without_collection
from sdrank.solvers.formulation import Formulation
from sdrank.solvers.highs import Outcome
from sdrank.solvers.linear import Incremental
from sdrank.solvers.side.incumbent import Incumbent, Side
from sdrank.solvers.side.rounding import QUICK
from sdrank.solvers.window import Window


@without_collection()
def solve_chords(
    formulation: Formulation | None,
    window: Window,
    best: Incumbent,
    integer: bool,
    nodes: int | None,
) -> Outcome:
    """The outcome is in the terms of the side's own model, except for the penalty's value."""
    side, window, formulation = best.side, window.scaled(), formulation or Incremental()
    model, search = build_model(formulation, window)
    sums: Any
    linear, sums = side.summed if integer else (side.model, csr_array((0, len(side.model.cost))))
    origin = np.zeros(len(side.model.cost))
    origin[: side.count], origin[side.count] = window.centre, side.problem.at(window.centre)
    unit = side.weight * window.unit or float(np.abs(side.model.cost).max()) / 1e3 or 1.0
    with search.effort.timing("build"):
        variables = _add_side(model, window, side, linear, np.append(origin, sums @ origin), unit)
        for column in np.flatnonzero(linear.integer) if integer else ():
            variables[column].domain = pyo.Integers
        if integer and best.values is not None:
            start = np.append(best.values - origin, sums @ (best.values - origin))
            for variable, value in zip(variables, start.tolist(), strict=True):
                variable.set_value(value, skip_validation=True)
        if not integer and model.component("dual") is None:
            model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    options: dict[str, object] = {"mip_abs_gap": 0.9 * best.allowance(best.target) / unit}
    if integer:
        options |= QUICK | {"mip_heuristic_effort": 0.05 * (best.values is None)}
    if side.chosen.any():
        # A big-M row multiplies the tolerance on a binary variable.
        options["mip_feasibility_tolerance"] = 1e-9
    if nodes is not None:
        options["mip_max_nodes"] = max(nodes, 1)
    outcome = solve_model(model, formulation.backend, search, options)
    bound = outcome.bound * unit + side.model.offset + float(side.model.cost @ origin)
    if not outcome.found:
        return replace(outcome, bound=bound)
    values = origin + np.array([variable.value or 0.0 for variable in variables[: len(origin)]])
    duals = [] if integer else [model.dual.get(row, 0.0) for row in model.side.values()]
    return replace(outcome, bound=bound, values=values, duals=unit * np.array(duals))


def _add_side(
    model: Any, window: Window, side: Side, linear: LinearModel, origin: Floats, unit: float
) -> list[Any]:
    """Add the rows and their objective, and return a variable for each column less its origin."""
    count, moves = side.count, pyomo_moves(model)
    extras = range(count, len(linear.cost))
    lower, upper = (linear.lower - origin).tolist(), (linear.upper - origin).tolist()
    model.extra = pyo.Var(extras, bounds=lambda _, k: (lower[k], upper[k]))
    variables = [*(moves[item] for item in window.items), *model.extra.values()]
    for item, (least, most) in window.bounds.items():
        moves[item].bounds = least, most

    def total(values: Floats, columns: Any) -> Any:
        terms = zip(values.tolist(), (variables[column] for column in columns), strict=True)
        return LinearExpression(list(map(MonomialTermExpression, terms)))

    matrix, level = linear.matrix, linear.matrix @ origin
    model.side = pyo.ConstraintList()
    spans = window.search.paced(pairwise(matrix.indptr))
    for (begin, end), low, high in zip(spans, linear.low - level, linear.high - level, strict=True):
        body = total(matrix.data[begin:end], matrix.indices[begin:end])
        model.side.add((body, low) if low == high else (_finite(low), body, _finite(high)))

    objective = next(model.component_data_objects(pyo.Objective, active=True))
    chords, cost = objective.expr, linear.cost / unit
    if side.on_penalty.any():
        model.penalty_above = pyo.Constraint(expr=variables[count] / window.unit >= chords)
        chords = 0
    else:
        chords, cost[count] = chords if side.weight else 0, 0
    objective.expr = chords + total(cost[cost != 0], np.flatnonzero(cost))
    return variables


def _finite(limit: float) -> float | None:
    return float(limit) if np.isfinite(limit) else None
