"""Pyomo models solved by HiGHS, or by another solver that Pyomo can call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np
import pyomo.environ as pyo
from pyomo.common.errors import PyomoException
from pyomo.common.gc_manager import PauseGC
from pyomo.common.log import LoggingIntercept
from pyomo.repn.plugins.standard_form import LinearStandardFormCompiler, StandardFormFormat

from sdrank.data.arrays import Ints
from sdrank.data.errors import InputError
from sdrank.solvers.linear import Linearisation, incremental, linear_model
from sdrank.solvers.search import OutOfTime, Search
from sdrank.solvers.window import Window

OPTIONS = {"output_flag": False, "mip_rel_gap": 0.0, "mip_abs_gap": 0.0}
SIMPLEX_UP_TO = 1_000
"""On more rows than this the interior-point method, with crossover, is several times as fast."""

Backend = Callable[[Any, Search], object]
"""Solves a Pyomo model and leaves the answer in its variables."""


@dataclass(frozen=True)
class Outcome:
    bound: float
    """For a MIP, the lower bound that HiGHS proved."""
    timed_out: bool


def run_highs(model: Any, search: Search) -> Outcome:
    """Solve a linear Pyomo model at zero gap, and load the best point found.

    Pyomo compiles the model to matrices, which is several times as fast as its row-by-row
    interface, and lets a model that HiGHS rejects be told from one that it solved.
    """
    with search.effort.timing("hand_over"):
        with _in_pyomo(search):
            form = _compiled(model)
        highs = _loaded(form)
    search.effort.count_round(len(form.columns), len(form.rows))
    if min(form.A.shape) > SIMPLEX_UP_TO and all(v.is_continuous() for v in form.columns):
        highs.setOptionValue("solver", "ipm")
    highs.setOptionValue("time_limit", search.seconds_left())
    with search.effort.timing("solve"):
        _run_until_interrupted(highs)
    status, info = highs.getModelStatus(), highs.getInfo()
    timed_out = status == highspy.HighsModelStatus.kTimeLimit
    if info.primal_solution_status != highspy.kSolutionStatusFeasible:
        if timed_out:
            raise OutOfTime
        reason = highs.modelStatusToString(status).lower()
        raise InputError(f"HiGHS found no scores that meet the constraints: {reason}.")
    for variable, value in zip(form.columns, highs.getSolution().col_value, strict=True):
        variable.set_value(value, skip_validation=True)
    return Outcome(info.mip_dual_bound, timed_out)


@contextmanager
def _in_pyomo(search: Search) -> Iterator[None]:
    """Hold Pyomo to the deadline, and keep its log of the interruption off standard output."""
    with PauseGC(), LoggingIntercept(module="pyomo"), search.interruptible():
        yield


def _compiled(model: Any) -> Any:
    try:
        compiler = LinearStandardFormCompiler()
        return compiler.write(model, format=StandardFormFormat.MIXED_STANDARD_FORM)
    except (ValueError, PyomoException) as error:
        raise InputError(f"HiGHS needs a feasible linear model. {error}") from error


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
    # Pyomo logs a traceback for each name that it does not know.
    with LoggingIntercept(module="pyomo"):
        solver = pyo.SolverFactory(name)
        available = solver.available(exception_flag=False)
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
    unit = max(window.gain / 1e6, window.steepest / 1e9)
    with search.effort.timing("build"), _in_pyomo(search):
        model = linear_model(window, linearisation=linearisation, integer=integer, unit=unit)
    backend(model, search)
    moves = np.array([move.value for move in model.move.values()], dtype=float)
    if np.isnan(moves).any():
        raise InputError("The solver returned no scores. Try --solver cut.")
    # Rounding all moves at one threshold keeps a fractional optimum optimal.
    return np.floor(moves + 0.499).astype(np.int64).clip(window.least, window.most)
