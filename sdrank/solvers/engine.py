"""From a window to its best moves, by way of a formulation and a back end."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from sdrank.data.arrays import Ints
from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.solvers.formulation import Formulation
from sdrank.solvers.search import OutOfTime, Search
from sdrank.solvers.window import Window


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the garbage collector, which would visit a growing model again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def build_model(formulation: Formulation, window: Window) -> tuple[Any, Search]:
    """The formulation's model, and the search that its back end should keep to."""
    search, before = window.search, window.search.effort.build
    with search.effort.timing("build"):
        model = formulation.build(window)
    search.effort.items = max(search.effort.items, len(window.items))
    # Pyomo cannot be interrupted while it passes a model on, which takes about as long again.
    took = search.effort.build - before
    search.reserve(1.5 * took)
    early = 0 if formulation.backend == "highs" else 1.5 * took
    return model, replace(search, deadline=search.deadline - early)


def is_network(model: Any) -> bool:
    networkx = sys.modules.get("networkx")
    return networkx is not None and isinstance(model, networkx.DiGraph)


def solve_window(formulation: Formulation, window: Window) -> Ints:
    """The best point of a window."""
    window = window.scaled()
    with without_collection():
        model, search = build_model(formulation, window)
        answer = _solved(formulation, model, window, search)
    moves = np.array(formulation.moves(window, answer), dtype=float)
    if moves.shape != window.least.shape or not np.isfinite(moves).all():
        raise InputError(
            f"A formulation must give {len(window.items)} finite moves, one an item.",
            code="bad-model",
        )
    # Rounding all moves at one threshold keeps a fractional optimum optimal.
    return window.point(np.floor(moves + 0.499).clip(window.least, window.most).astype(np.int64))


def _solved(formulation: Formulation, model: Any, window: Window, search: Search) -> Any:
    if is_network(model):
        from sdrank.solvers.flow import solve_network

        ground = window.ground if window.ground in model else next(iter(model))
        return solve_network(model, ground, search)
    import pyomo.environ as pyo

    from sdrank.solvers.backends import solve_model

    if not isinstance(model, pyo.Block):
        raise InputError(
            f"A formulation must build a Pyomo model or a directed networkx graph, not {model!r}.",
            code="bad-model",
        )
    if formulation.integer:
        pyomo_moves(model).domain = pyo.Integers
    outcome = solve_model(model, formulation.backend, search)
    if outcome.status == "stopped" and search.deadline < np.inf:
        raise OutOfTime
    if outcome.status != "solved":
        raise InputError(
            f"The back end {formulation.backend} found no optimum: {outcome.status}.",
            "Check the formulation, or try ",
            Use(solver="cut"),
            ".",
            code="solver-failed",
        )
    return model


def pyomo_moves(model: Any) -> Any:
    """The variables on which integrality and side constraints are put."""
    if is_network(model) or getattr(model, "move", None) is None:
        raise InputError(
            "Integer moves and side constraints need a Pyomo model with a variable move[item].",
            code="bad-model",
        )
    return model.move
