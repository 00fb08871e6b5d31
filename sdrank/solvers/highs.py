"""Pyomo models solved by HiGHS, or by another solver that Pyomo can call."""

import logging
from collections.abc import Callable
from typing import Any

import highspy
import numpy as np
import pyomo.environ as pyo
from pyomo.repn.plugins.standard_form import LinearStandardFormCompiler, StandardFormFormat

from sdrank.arrays import Ints
from sdrank.errors import InputError
from sdrank.solvers.linear import Linearisation, incremental, linear_model
from sdrank.solvers.search import OutOfTime, Search
from sdrank.solvers.window import Window

OPTIONS = {"output_flag": False, "mip_rel_gap": 0.0, "mip_abs_gap": 0.0}

Backend = Callable[[Any, Search], object]
"""Solves a Pyomo model and leaves the answer in its variables."""


def run_highs(model: Any, search: Search) -> Any:
    """Solve a linear Pyomo model at zero gap, load any point found, and return the solver.

    Pyomo compiles the model to matrices, which is several times as fast as its row-by-row
    interface and reports a rejected model instead of calling it optimal.
    """
    with search.effort.timing("hand_over"):
        with search.interruptible():
            form = LinearStandardFormCompiler().write(
                model, format=StandardFormFormat.MIXED_STANDARD_FORM, set_sense=pyo.minimize
            )
        highs = _loaded(form)
    search.effort.count_round(len(form.columns), len(form.rows))
    highs.setOptionValue("time_limit", search.seconds_left())
    with search.effort.timing("solve"):
        _run_until_interrupted(highs)
    if highs.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible:
        for variable, value in zip(form.columns, highs.getSolution().col_value, strict=True):
            variable.set_value(value, skip_validation=True)
    return highs


def _loaded(form: Any) -> Any:
    matrix, rhs = form.A.tocsc(), np.asarray(form.rhs, dtype=float)
    side = np.array([row[1] for row in form.rows])
    bounds = np.array([variable.bounds for variable in form.columns], dtype=float)
    highs = highspy.Highs()
    for option, value in OPTIONS.items():
        highs.setOptionValue(option, value)
    status = highs.passModel(
        matrix.shape[1],
        matrix.shape[0],
        matrix.nnz,
        highspy.MatrixFormat.kColwise,
        highspy.ObjSense.kMinimize,
        float(form.c_offset[0]),
        form.c.toarray()[0],
        np.nan_to_num(bounds[:, 0], nan=-np.inf),
        np.nan_to_num(bounds[:, 1], nan=np.inf),
        np.where(side <= 0, rhs, -np.inf),
        np.where(side >= 0, rhs, np.inf),
        matrix.indptr,
        matrix.indices,
        matrix.data,
        np.array([not variable.is_continuous() for variable in form.columns], dtype=np.int32),
    )
    if status == highspy.HighsStatus.kError:
        raise InputError("HiGHS rejected the model. It takes no coefficient of 1e15 or more.")
    return highs


def _run_until_interrupted(highs: Any) -> None:
    """HiGHS runs in its own thread, so that Ctrl-C reaches this one."""
    highs.HandleUserInterrupt = True
    thread = highs.startSolve()
    try:
        while thread.is_alive():
            thread.join(0.1)
    finally:
        highs.cancelSolve()
        thread.join()


def pyomo_backend(name: str) -> Backend:
    """Another installed solver, by its name in Pyomo."""
    logger = logging.getLogger("pyomo")
    level = logger.level
    # Pyomo logs a traceback for each name that it does not know.
    logger.setLevel(logging.ERROR)
    try:
        solver = pyo.SolverFactory(name)
        available = solver.available(exception_flag=False)
    finally:
        logger.setLevel(level)
    if not available:
        raise InputError(f"Pyomo finds no solver named {name!r}. Install it, or use highs.")

    def run(model: Any, search: Search) -> None:
        search.effort.count_round(model.nvariables(), model.nconstraints())
        with search.effort.timing("solve"):
            solver.solve(model)

    return run


def solve_window(
    window: Window,
    search: Search,
    backend: Backend = run_highs,
    linearisation: Linearisation = incremental,
    integer: bool = False,
) -> Ints:
    # HiGHS's tolerances are absolute, so the costs are scaled to use their whole range.
    unit = window.steepest / 1e6
    with search.effort.timing("build"), search.interruptible():
        model = linear_model(window, linearisation=linearisation, integer=integer, unit=unit)
    backend(model, search)
    moves = np.array([move.value for move in model.move.values()], dtype=float)
    if np.isnan(moves).any():
        search.seconds_left()
        raise OutOfTime
    # Rounding all moves at one threshold keeps a fractional optimum optimal.
    return np.floor(moves + 0.499).astype(np.int64).clip(window.least, window.most)
