"""Constraints as a matrix, and the part of them that a Problem can hold itself."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from sdrank.data.arrays import Floats, Ints, Mask, Names
from sdrank.data.errors import InputError, require_known, some
from sdrank.data.limits import GRID_POINTS
from sdrank.data.ratings import Ratings
from sdrank.model.constraints import Constraint
from sdrank.model.problem import ZERO, Conflict, Grid, Problem


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Minimise offset + cost·v, with low ≤ matrix·v ≤ high and lower ≤ v ≤ upper."""

    cost: Floats
    lower: Floats
    upper: Floats
    integer: Mask
    matrix: csr_array
    low: Floats
    high: Floats
    offset: float = 0.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows(LinearModel):
    """Named constraints and an objective around a Problem.

    The columns are the scores of the `items`, turned so that higher is better; then the SD
    objective, called the penalty; then any variables of a researcher's own. A score's column is
    `integer` if the score must lie on the grid. `sense` is −1 if the researcher maximises.
    """

    items: Names
    names: Sequence[str]
    sense: int = 1

    @property
    def count(self) -> int:
        """How many items there are, which is also the penalty's column."""
        return len(self.items)

    @cached_property
    def is_difference(self) -> Mask:
        """The rows that bound one score, or the difference of two, on the grid."""
        matrix = self.matrix
        on_grid = self.integer & (np.arange(len(self.integer)) < self.count)
        size, plain = np.diff(matrix.indptr), abs(matrix) @ ~on_grid == 0
        return plain & ((size == 1) | ((size == 2) & (matrix.sum(axis=1) == 0)))

    @property
    def only_differences(self) -> bool:
        """Whether a Problem can hold all of this, so that every exact solver applies."""
        plain = np.array_equal(self.cost, np.arange(self.count + 1) == self.count)
        whole = self.is_difference.all() and self.integer[: self.count].all()
        return bool(plain and whole and not self.offset and self.sense == 1)

    def differences(self, grid: Grid) -> tuple[Ints, Ints, Ints, Ints]:
        """`first`, `second` and `least` for `Problem.constrained`, and the row of each."""
        row = np.flatnonzero(self.is_difference)
        start, end = self.matrix.indptr[row], self.matrix.indptr[row + 1] - 1
        size = self.matrix.data[start]
        one = self.matrix.indices[start].astype(np.int64)
        other = np.where(end > start, self.matrix.indices[end], ZERO)
        plus, minus = np.where(size > 0, one, other), np.where(size > 0, other, one)
        least = np.concatenate([self.low[row], -self.high[row]]) / np.tile(np.abs(size), 2)
        stated = np.isfinite(least)
        first, second = np.append(plus, minus)[stated], np.append(minus, plus)[stated]
        return first, second, grid.steps_at_least(least[stated]), np.tile(row, 2)[stated]

    def conflict(self, rows: Iterable[int], *, scale: bool, grid: bool = False) -> InputError:
        """The error for rows that cannot all hold, within the scale or on the grid."""
        names = list(dict.fromkeys(self.names[row] for row in rows))
        where = " within the scale" * scale + " on multiples of the step" * grid
        subject = "these constraints together" if len(names) > 1 else "this constraint"
        return InputError(
            f"No scores{where} meet {subject}, so the model is infeasible: "
            f"{some(map(repr, names), 12)}.",
            "Loosen or drop one." if len(names) > 1 else "Loosen or drop it.",
            code="conflict",
            place=names[0] if names else None,
        )


Constraints = Sequence[Constraint | Rows]
"""A `Rows` comes from a Pyomo model, and already holds any other constraints beside it."""


def as_constraints(given: object) -> tuple[Constraint | Rows, ...]:
    """One constraint or several, as a tuple."""
    listed = (
        tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    )
    for one in listed:
        if not isinstance(one, Constraint | Rows):
            raise InputError(
                f"{one!r} is not a constraint.",
                "Give a sdrank.Order, sdrank.Parity or sdrank.Linear.",
                code="bad-value",
            )
    return listed


def make_rows(constraints: Constraints, ratings: Ratings, sign: int) -> Rows | None:
    """The constraints on the rated items, or None if there are none."""
    if not constraints:
        return None
    items = ratings.items[ratings.rated]
    for given in constraints:
        if isinstance(given, Rows):
            if not np.array_equal(given.items, items):
                raise InputError("The Pyomo model was built for other items.", code="other-items")
            return given
    rows = [one.row(ratings, sign) for one in constraints if isinstance(one, Constraint)]
    named = [item for row in rows for item in row.coefficients]
    column = pd.Index(items, dtype=object).get_indexer(pd.Index(named, dtype=object))
    for unknown in np.flatnonzero(column < 0)[:1]:
        require_known("scored item in a constraint:", named[unknown], items)
    values = sign * np.array([value for row in rows for value in row.coefficients.values()], float)
    starts = np.cumsum([0, *(len(row.coefficients) for row in rows)])
    matrix = csr_array((values, column, starts), shape=(len(rows), len(items) + 1))
    matrix.eliminate_zeros()
    is_score = np.arange(len(items) + 1) < len(items)
    return Rows(
        cost=(~is_score).astype(np.float64),
        lower=np.full(len(is_score), -np.inf),
        upper=np.full(len(is_score), np.inf),
        integer=is_score,
        matrix=matrix,
        low=np.array([row.low for row in rows], dtype=float),
        high=np.array([row.high for row in rows], dtype=float),
        items=items,
        names=list(map(str, constraints)),
    )


def constrain(problem: Problem, rows: Rows | None) -> Problem:
    """The problem with the orders and bounds among the rows."""
    if rows is None:
        return problem
    if not problem.grid.bounded and not rows.only_differences:
        problem = replace(problem, grid=_widened(problem.grid, rows))
    if not rows.is_difference.any():
        return problem
    first, second, least, row = rows.differences(problem.grid)
    try:
        return problem.constrained(first, second, least)
    except Conflict as conflict:
        involved = row[conflict.rows]
        one_row = len(conflict.rows) == 2 and bool(involved[0] == involved[1])
        raise rows.conflict(np.sort(involved), scale=conflict.scale, grid=one_row) from None


def _widened(grid: Grid, rows: Rows) -> Grid:
    """Move the stand-in ends of a grid without a scale past every number that a row asks for."""
    largest = abs(rows.matrix[:, : rows.count]).max(axis=1).toarray()
    ends = np.abs([rows.low, rows.high, rows.matrix[:, rows.count :].sum(axis=1)])
    asked = np.where(np.isfinite(ends), ends, 0).sum(axis=0)[largest > 0] / largest[largest > 0]
    steps = int(min(2 * asked.sum() / grid.step, GRID_POINTS.most))
    return replace(grid, low=grid.low - steps, high=grid.high + steps)
