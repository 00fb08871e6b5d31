"""Which constraints cannot hold together."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sdrank.model.rows import LinearModel
from sdrank.solvers.highs import run_highs
from sdrank.solvers.search import Search
from sdrank.solvers.side.incumbent import Side


def check_feasible(side: Side, search: Search) -> None:
    """Refuse constraints that no scores meet, and name a set from which none can be spared."""
    grid, count = side.problem.grid, side.count
    is_score = np.arange(len(side.model.cost)) < count

    def between(low: float, high: float) -> LinearModel:
        lower = np.where(is_score, low, side.model.lower)
        return replace(side.model, lower=lower, upper=np.where(is_score, high, side.model.upper))

    unbounded = between(-np.inf, np.inf)
    model = between(grid.low, grid.high) if grid.bounded else unbounded
    everything = list(range(len(model.low)))
    if _feasible(model, everything, search):
        return
    rows = _minimal([], everything, lambda rows: _feasible(model, rows, search))
    off_grid = replace(model, integer=model.integer & ~is_score)
    on_grid = _feasible(off_grid, rows, search)
    scale = grid.bounded and _feasible(unbounded, rows, search)
    raise side.rows.conflict(sorted(rows), scale=scale, grid=on_grid)


def _feasible(model: LinearModel, rows: list[int], search: Search) -> bool:
    """False only if HiGHS proves that these rows have no solution."""
    matrix = model.matrix[rows]
    used = np.unique(matrix.indices)
    ends = model.lower[used], model.upper[used]
    part = LinearModel(
        np.zeros(len(used)),
        *ends,
        model.integer[used],
        matrix[:, used],
        model.low[rows],
        model.high[rows],
    )
    return run_highs(part, search, {"mip_max_nodes": 1_000}).status != "infeasible"


def _minimal(kept: list[int], rows: list[int], feasible: Callable[[list[int]], bool]) -> list[int]:
    """Some of the rows that are infeasible beside `kept`, by QuickXplain (Junker, 2004)."""
    if kept and not feasible(kept):
        return []
    if len(rows) == 1:
        return rows
    first, second = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    of_second = _minimal(kept + first, second, feasible)
    return _minimal(kept + of_second, first, feasible) + of_second
