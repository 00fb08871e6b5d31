"""A linear model in matrices, solved by HiGHS."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import highspy
import numpy as np

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError
from sdrank.model.rows import LinearModel
from sdrank.solvers.search import Search

OPTIONS = {"output_flag": False, "mip_rel_gap": 0.0, "mip_abs_gap": 0.0}
SIMPLEX_UP_TO = 1_000
"""On more rows than this the interior-point method, with crossover, is several times as fast."""

Status = Literal["solved", "stopped", "infeasible", "unbounded"]
_STATUS: dict[Any, Status] = {
    highspy.HighsModelStatus.kOptimal: "solved",
    highspy.HighsModelStatus.kModelEmpty: "solved",
    highspy.HighsModelStatus.kInfeasible: "infeasible",
    highspy.HighsModelStatus.kUnbounded: "unbounded",
    highspy.HighsModelStatus.kUnboundedOrInfeasible: "unbounded",
}


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a solver gave. Without `found`, it has no feasible point and no `values`."""

    status: Status
    found: bool
    bound: float = -np.inf
    values: Floats = field(default_factory=lambda: np.empty(0))
    duals: Floats = field(default_factory=lambda: np.empty(0))
    """The objective's rise for each unit by which a row's bound rises."""


def run_highs(
    model: LinearModel,
    search: Search,
    options: Mapping[str, object] | None = None,
    start: Mapping[int, float] | None = None,
) -> Outcome:
    """Solve at zero gap, unless the options say otherwise. `start` has some columns' values."""
    highs, is_mip = highspy.Highs(), bool(model.integer.any())
    large = min(model.matrix.shape) > SIMPLEX_UP_TO and not is_mip
    for option, value in {
        **OPTIONS,
        **({"solver": "ipm"} if large else {}),
        **(options or {}),
    }.items():
        highs.setOptionValue(option, value)
    _load(highs, model)
    if start:
        highs.setSolution(
            len(start), np.array(list(start), np.int32), np.array(list(start.values()), float)
        )
    highs.setOptionValue("time_limit", search.seconds_left())
    _run_until_interrupted(highs)
    status, info = _STATUS.get(highs.getModelStatus(), "stopped"), highs.getInfo()
    found = info.primal_solution_status == highspy.kSolutionStatusFeasible and status != "unbounded"
    bound = info.objective_function_value if status == "solved" else -np.inf
    if is_mip and (status == "solved" or info.mip_node_count > 0):
        bound = info.mip_dual_bound
    solution = highs.getSolution()
    return Outcome(
        status,
        found,
        bound,
        np.array(solution.col_value),
        np.array(solution.row_dual),
    )


def _load(highs: Any, model: LinearModel) -> None:
    matrix = model.matrix.tocsc()
    status = highs.passModel(
        matrix.shape[1],
        matrix.shape[0],
        matrix.nnz,
        highspy.MatrixFormat.kColwise,
        highspy.ObjSense.kMinimize,
        model.offset,
        model.cost,
        model.lower,
        model.upper,
        model.low,
        model.high,
        matrix.indptr,
        matrix.indices,
        matrix.data,
        model.integer.astype(np.int32),
    )
    if status == highspy.HighsStatus.kError:
        raise InputError(
            "HiGHS rejected the model. It takes no coefficient of 1e15 or more.", code="bad-model"
        )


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
