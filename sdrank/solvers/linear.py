"""The built-in Pyomo formulations.

With breakpoints on the grid each of these linear programmes has an integral optimal vertex, so
none needs integer variables until a side constraint is added.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression

from sdrank.solvers.arcs import make_arcs
from sdrank.solvers.formulation import Formulation
from sdrank.solvers.window import Piece, Window


def _with_moves(window: Window) -> Any:
    model = pyo.ConcreteModel("separation_deviation")
    model.move = pyo.Var(window.items, bounds=window.bounds)
    return model


def _argument(model: Any, piece: Piece, times: float) -> list[Any]:
    """The terms of a multiple of a piece's argument."""
    terms = [MonomialTermExpression((times, model.move[piece.first]))]
    if piece.second is not None:
        terms.append(MonomialTermExpression((-times, model.move[piece.second])))
    return terms


class Incremental(Formulation):
    """A variable for each segment, and a row that adds up the segments of each piece."""

    def build(self, window: Window) -> Any:
        model, costs = _with_moves(window), []
        model.segment = pyo.VarList()
        model.balance = pyo.Constraint(range(window.size))
        for piece in window.pieces():
            terms = _argument(model, piece, -1)
            for slope, (begin, end) in zip(piece.slopes, pairwise(piece.breakpoints), strict=True):
                # Segments fill outward from zero, so that the model needs no large constant.
                segment = model.segment.add()
                segment.bounds = min(begin, 0) - min(end, 0), max(end, 0) - max(begin, 0)
                terms.append(segment)
                costs.append(MonomialTermExpression((slope, segment)))
            model.balance[piece.number] = LinearExpression(terms), 0
        model.objective = pyo.Objective(expr=LinearExpression(costs))
        return model


class Epigraph(Formulation):
    """A variable for each piece's value, and a row that holds it above each chord."""

    def build(self, window: Window) -> Any:
        model = _with_moves(window)
        model.height = pyo.Var(range(window.size))
        model.chord = pyo.ConstraintList()
        for piece in window.pieces():
            height = model.height[piece.number]
            for slope, at, value in zip(
                piece.slopes, piece.breakpoints, piece.values, strict=False
            ):
                row = LinearExpression([height, *_argument(model, piece, -slope)])
                model.chord.add(row >= value - slope * at)
        model.objective = pyo.Objective(expr=LinearExpression(list(model.height.values())))
        return model


class Dual(Formulation):
    """The dual of `Incremental`: a flow on each arc, and a row for each item only.

    The moves are the rows' duals.
    """

    def build(self, window: Window) -> Any:
        arcs = make_arcs(window)
        model = pyo.ConcreteModel("separation_deviation_dual")
        model.flow = pyo.VarList()
        costs: list[Any] = []
        inflows: list[list[Any]] = [[] for _ in arcs.demand]
        for tail, head, capacity, cost in window.search.paced(arcs.listed()):
            flow = model.flow.add()
            flow.bounds = 0, capacity * arcs.unit
            inflows[head].append(flow)
            inflows[tail].append(MonomialTermExpression((-1, flow)))
            if cost:
                costs.append(MonomialTermExpression((cost, flow)))
        model.balance = pyo.Constraint(window.items)
        demands = (arcs.demand * arcs.unit).tolist()
        for item, terms, demand in zip(window.items, inflows, demands, strict=False):
            model.balance[item] = LinearExpression(terms), demand
        model.objective = pyo.Objective(expr=LinearExpression(costs))
        model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
        model.highs_options = {"solver": "simplex", "presolve": "off"}
        return model

    def moves(self, window: Window, answer: Any) -> Sequence[float]:
        return np.negative([answer.dual[answer.balance[item]] for item in window.items]).tolist()
