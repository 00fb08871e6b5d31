"""Pyomo models solved by HiGHS, or by another solver that Pyomo can call."""

import math
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.errors import ApplicationError, PyomoException
from pyomo.common.log import LoggingIntercept
from pyomo.opt import TerminationCondition
from pyomo.opt.solver import shellcmd
from pyomo.repn.plugins.standard_form import LinearStandardFormCompiler, StandardFormFormat

from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.model.rows import LinearModel
from sdrank.solvers.highs import Outcome, Status, run_highs
from sdrank.solvers.search import OutOfTime, Search

_STATUS: dict[Any, Status] = {
    TerminationCondition.optimal: "solved",
    TerminationCondition.infeasible: "infeasible",
    TerminationCondition.unbounded: "unbounded",
}


def compile_model(model: Any) -> tuple[LinearModel, list[Any], list[Any]]:
    """A Pyomo model as matrices, with the variable of each column and the constraint of each row.

    This is several times as fast as Pyomo's row-by-row interface to HiGHS.
    """
    try:
        with LoggingIntercept(module="pyomo"):
            form = LinearStandardFormCompiler().write(
                model, format=StandardFormFormat.MIXED_STANDARD_FORM
            )
    except (ValueError, PyomoException) as error:
        raise InputError(f"This needs a feasible linear model. {error}", code="bad-model") from None
    if len(form.objectives) != 1:
        raise InputError("The Pyomo model must have one active objective.", code="bad-model")
    rhs, side = np.asarray(form.rhs, dtype=float), np.array([row[1] for row in form.rows])
    bounds = np.array([variable.bounds for variable in form.columns], dtype=float).reshape(-1, 2)
    linear = LinearModel(
        cost=form.c.toarray()[0].astype(float),
        lower=np.where(np.isnan(bounds[:, 0]), -np.inf, bounds[:, 0]),
        upper=np.where(np.isnan(bounds[:, 1]), np.inf, bounds[:, 1]),
        integer=np.array([not variable.is_continuous() for variable in form.columns], dtype=bool),
        matrix=form.A.tocsr(),
        low=np.where(side <= 0, rhs, -np.inf),
        high=np.where(side >= 0, rhs, np.inf),
        offset=float(form.c_offset[0]),
    )
    return linear, form.columns, [row[0] for row in form.rows]


def solve_model(
    model: Any, backend: str, search: Search, options: Mapping[str, object] | None = None
) -> Outcome:
    """Leave the best point in the model's variables, and any duals in its suffix `dual`.

    HiGHS takes the `options` and the model's own `highs_options`, and starts from the values
    that the integer variables have.
    """
    search.effort.engine = backend
    if backend != "highs":
        return _run_other(model, backend, search)
    with search.effort.timing("hand_over"):
        linear, variables, constraints = compile_model(model)
    search.effort.count_round(len(variables), len(constraints))
    given = ((int(column), variables[column].value) for column in np.flatnonzero(linear.integer))
    start = {column: value for column, value in given if value is not None}
    with search.effort.timing("solve"):
        options = {**getattr(model, "highs_options", {}), **(options or {})}
        outcome = run_highs(linear, search, options, start)
    if outcome.found:
        with search.effort.timing("hand_over"):
            for variable, value in zip(variables, outcome.values.tolist(), strict=True):
                variable.set_value(value, skip_validation=True)
            if (duals := model.component("dual")) is not None:
                duals.clear()
                for constraint, dual in zip(constraints, outcome.duals.tolist(), strict=True):
                    duals[constraint] = duals.get(constraint, 0.0) + dual
    return outcome


def find_backend(name: str) -> Any:
    """An installed solver, by its name in Pyomo."""
    # Pyomo would take any program on the PATH for an AMPL solver, and logs tracebacks.
    if name.partition(":")[0] in pyo.SolverFactory:
        with LoggingIntercept(module="pyomo"):
            solver = pyo.SolverFactory(name)
            if solver.available(exception_flag=False):
                return solver
    raise InputError(
        f"Pyomo finds no solver named {name!r}.",
        "Install it, write an AMPL solver as pyomo:asl:NAME, or use ",
        Use(solver="highs"),
        ".",
        code="no-solver",
    )


def _run_other(model: Any, name: str, search: Search) -> Outcome:
    solver = find_backend(name)
    search.effort.count_round(model.nvariables(), model.nconstraints())
    try:
        with (
            search.effort.timing("solve"),
            LoggingIntercept(module="pyomo"),
            _time_limit(solver, search) as limit,
        ):
            results = solver.solve(model, load_solutions=False, **limit)
            status = _STATUS.get(results.solver.termination_condition, "stopped")
            found = len(results.solution) > 0 and status in ("solved", "stopped")
            if found:
                model.solutions.load_from(results)
    except subprocess.TimeoutExpired:
        raise OutOfTime from None
    except (
        ApplicationError,
        PyomoException,
        OSError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        search.seconds_left()
        raise InputError(
            f"Pyomo's {name!r} could not solve the model: {error}", code="solver-failed"
        ) from None
    if status != "solved":
        return Outcome(status, found)
    # A solver may call a point optimal at a gap of its own choosing.
    objective = pyo.value(next(model.component_data_objects(pyo.Objective, active=True)))
    stated = results.problem.lower_bound
    known = isinstance(stated, int | float) and math.isfinite(stated)
    return Outcome(status, found, min(stated, objective) if known else objective)


@contextmanager
def _time_limit(solver: Any, search: Search) -> Iterator[dict[str, float]]:
    """The keyword that gives a solver the time that is left.

    Programs take whole seconds and may overrun them. Pyomo ends one after a grace period, which
    is set here to end at the deadline.
    """
    left = search.seconds_left()
    if left == math.inf:
        yield {}
    elif not isinstance(solver, shellcmd.SystemCallSolver):
        yield {"timelimit": left}
    else:
        usual = shellcmd.SUBPROCESS_TIMEOUT_ABS_ADJUST
        shellcmd.SUBPROCESS_TIMEOUT_ABS_ADJUST = left % 1
        try:
            yield {"timelimit": math.floor(left)}
        finally:
            shellcmd.SUBPROCESS_TIMEOUT_ABS_ADJUST = usual
