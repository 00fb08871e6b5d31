"""The chords and the side constraints as one Pyomo model."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression

from sdrank.data.arrays import Floats
from sdrank.solvers.backends import solve_model
from sdrank.solvers.engine import build_model, pyomo_moves, without_collection
from sdrank.solvers.formulation import Formulation
from sdrank.solvers.highs import Outcome
from sdrank.solvers.linear import Incremental
from sdrank.solvers.side.incumbent import Incumbent, Side
from sdrank.solvers.window import Window

MIP_OPTIONS = {
    "presolve": "off",
    "mip_detect_symmetry": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_pscost_minreliable": 0,
    "mip_allow_cut_separation_at_nodes": False,
}
"""Presolve would take out the sums that `_add_sums` puts in. Strong branching and cuts cost
more than they save, since the linear programme is large and its bound already close."""

WITH_START = {
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
}
"""From a good start, HiGHS's heuristics cost more than they find."""

MOST_SUMS = 8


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
    origin = np.zeros(len(side.model.cost))
    origin[: side.count], origin[side.count] = window.centre, side.problem.at(window.centre)
    unit = side.weight * window.unit or float(np.abs(side.model.cost).max()) / 1e3 or 1.0
    with search.effort.timing("build"):
        variables = _add_side(model, window, side, origin, unit)
        for column in np.flatnonzero(side.model.integer) if integer else ():
            variables[column].domain = pyo.Integers
            if best.values is not None:
                variables[column].value = round(best.values[column] - origin[column])
        if integer:
            _add_sums(model, side, variables)
        if not integer and model.component("dual") is None:
            model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    options: dict[str, object] = MIP_OPTIONS | {
        "mip_abs_gap": 0.9 * best.allowance(best.target) / unit
    }
    if best.values is not None:
        options |= WITH_START
    if side.chosen.any():
        # A big-M row multiplies the tolerance on a binary variable.
        options["mip_feasibility_tolerance"] = 1e-9
    if nodes is not None:
        options["mip_max_nodes"] = max(nodes, 1)
    outcome = solve_model(model, formulation.backend, search, options)
    bound = outcome.bound * unit + side.model.offset + float(side.model.cost @ origin)
    if not outcome.found:
        return replace(outcome, bound=bound)
    values = origin + np.array([variable.value or 0.0 for variable in variables])
    duals = [] if integer else [model.dual.get(row, 0.0) for row in model.side.values()]
    return replace(outcome, bound=bound, values=values, duals=unit * np.array(duals))


def _add_side(model: Any, window: Window, side: Side, origin: Floats, unit: float) -> list[Any]:
    """Add the rows and their objective, and return a variable for each column less its origin."""
    linear, count, moves = side.model, side.count, pyomo_moves(model)
    extras = range(count, len(linear.cost))
    model.extra = pyo.Var(extras, bounds=lambda _, k: (linear.lower[k], linear.upper[k]))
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


def _add_sums(model: Any, side: Side, variables: list[Any]) -> None:
    """An integer variable for the sum of the moves that share a coefficient in a row.

    A parity depends only on its groups' sums, and branching on those spares the search every way
    of reaching one sum. That is many times as fast.
    """
    matrix = side.model.matrix[:, : side.count]
    groups = set()
    for row in np.flatnonzero(np.diff(matrix.indptr) > 2):
        span = slice(*matrix.indptr[row : row + 2])
        sizes, columns = matrix.data[span], matrix.indices[span]
        if len(distinct := np.unique(sizes)) <= MOST_SUMS:
            groups |= {tuple(np.sort(columns[sizes == size]).tolist()) for size in distinct}
    model.sum = pyo.VarList(domain=pyo.Integers)
    model.sums = pyo.ConstraintList()
    for group in sorted(groups):
        moves = [variables[column] for column in group]
        if len(moves) > 1 and all(move.is_integer() for move in moves):
            total = model.sum.add()
            total.bounds = sum(move.lb for move in moves), sum(move.ub for move in moves)
            if moves[0].value is not None:
                total.value = sum(move.value for move in moves)
            model.sums.add(total == LinearExpression(moves))


def _finite(limit: float) -> float | None:
    return float(limit) if np.isfinite(limit) else None
