"""A window as a Pyomo model, in the incremental or the chord linearisation.

With breakpoints on the grid either linear programme has an integral optimal vertex, so neither
needs integer variables until a side constraint is added.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression

from sdrank.solvers.window import Window

Linearisation = Callable[[Any, Window, float, list[Hashable], list[list[Any]]], list[Any]]
"""Adds the pieces' variables and rows to a model, and returns the objective's terms."""


def incremental(
    model: Any, window: Window, unit: float, names: list[Hashable], arguments: list[list[Any]]
) -> list[Any]:
    """A variable for each segment, and a row that adds up the segments of each piece."""
    piece = window.piece.tolist()
    starts = np.searchsorted(window.piece, np.arange(window.pieces + 1)).tolist()
    labels = [(*names[at], k - starts[at]) for k, at in enumerate(piece)]
    model.segment = pyo.Var(labels)
    segments = list(model.segment.values())
    lower = (window.begin.clip(max=0) - window.end.clip(max=0)).tolist()
    upper = (window.end.clip(0) - window.begin.clip(0)).tolist()
    for segment, low, high in zip(segments, lower, upper, strict=True):
        segment.bounds = low, high
    model.balance = pyo.Constraint(names)
    for at, (name, argument) in enumerate(zip(names, arguments, strict=True)):
        model.balance[name] = LinearExpression(segments[starts[at] : starts[at + 1]] + argument), 0
    costs = (window.slope / unit).tolist()
    return list(map(MonomialTermExpression, zip(costs, segments, strict=True)))


def chords(
    model: Any, window: Window, unit: float, names: list[Hashable], arguments: list[list[Any]]
) -> list[Any]:
    """A variable for each piece's penalty, and a row that holds it above each chord."""
    slope = window.slope / unit
    rise = slope * (window.end - window.begin)
    before = np.cumsum(rise) - rise
    centre = before + slope * -window.begin
    # Every piece is zero at the centre, which fixes the heights of its chords.
    holds_centre = (window.begin <= 0) & (window.end >= 0)
    level = np.zeros(window.pieces)
    level[window.piece[holds_centre]] = centre[holds_centre]
    height = centre - level[window.piece]
    model.penalty = pyo.Var(names)
    penalties = list(model.penalty.values())
    model.chord = pyo.ConstraintList()
    for at, tilt, offset in zip(
        window.piece.tolist(), slope.tolist(), height.tolist(), strict=True
    ):
        model.chord.add(penalties[at] + tilt * LinearExpression(arguments[at]) >= offset)
    return penalties


def linear_model(
    window: Window,
    *,
    linearisation: Linearisation = incremental,
    integer: bool = False,
    unit: float = 1.0,
    constant: float = 0.0,
    labels: Sequence[Hashable] | None = None,
) -> Any:
    """`move[item]` counts strides from the centre; the objective is in multiples of `unit`."""
    model = pyo.ConcreteModel("separation_deviation")
    labels = window.items.tolist() if labels is None else labels
    model.move = pyo.Var(labels, domain=pyo.Integers if integer else pyo.Reals)
    moves = list(model.move.values())
    for move, low, high in zip(moves, window.least.tolist(), window.most.tolist(), strict=True):
        move.bounds = low, high
    less = [MonomialTermExpression((-1, move)) for move in moves]
    pairs = list(zip(window.first.tolist(), window.second.tolist(), strict=True))
    # A piece is named by its two items, or by one item twice. Its argument is given negated.
    names: list[Hashable] = [(label, label) for label in labels]
    names += [(labels[first], labels[second]) for first, second in pairs]
    arguments = [[term] for term in less] + [
        [less[first], moves[second]] for first, second in pairs
    ]
    terms = linearisation(model, window, unit, names, arguments)
    model.objective = pyo.Objective(expr=LinearExpression([constant, *terms]))
    return model
