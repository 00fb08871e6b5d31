"""The rules as a 0-1 programme, and HiGHS's answers about it.

A column is the offer of one prize to one item. The columns stand in order of priority.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import InputError

# Presolve takes several times as long as these programmes do.
_OPTIONS = {
    "output_flag": False,
    "presolve": "off",
    "mip_abs_gap": 1e-9,
    "mip_feasibility_tolerance": 1e-9,
}


class Row(NamedTuple):
    """`low ≤ Σ weights · x[columns] ≤ high`, in whole numbers and with no negative weight.

    `rule` is the rule that it comes from, and `when_full` why a further item does not fit.
    """

    basis: str
    rule: str
    when_full: str
    columns: Ints
    low: float = 0
    high: float = np.inf
    weights: Floats | None = None


@dataclass(frozen=True, eq=False)
class Programme:
    rows: list[Row]
    size: int

    @cached_property
    def matrix(self) -> csc_array:
        weights = [
            np.ones(len(row.columns)) if row.weights is None else row.weights for row in self.rows
        ]
        starts = np.cumsum([0, *map(len, weights)])
        columns = np.concatenate([np.zeros(0, int), *(row.columns for row in self.rows)])
        entries = np.concatenate([[], *weights]), columns, starts
        return csr_array(entries, shape=(len(self.rows), self.size)).tocsc()

    @cached_property
    def low(self) -> Floats:
        return np.array([row.low for row in self.rows], float)

    @cached_property
    def high(self) -> Floats:
        return np.array([row.high for row in self.rows], float)

    def unmet(self, taken: Mask) -> Mask:
        return self.matrix @ taken < self.low

    def meets(self, taken: Mask) -> bool:
        used = self.matrix @ taken
        return bool(((self.low <= used) & (used <= self.high)).all())

    def fitting(self, taken: Mask) -> Mask:
        """The columns that could each be added without passing an upper bound."""
        matrix = self.matrix
        over = matrix.data > (self.high - matrix @ taken)[matrix.indices]
        column = np.repeat(np.arange(self.size), np.diff(matrix.indptr))
        return np.bincount(column[over], minlength=self.size) == 0

    def complete(self, taken: Mask, free: Mask, one_of: Mask | None = None) -> Mask | None:
        """A set that meets the rules by adding free columns, `one_of` some, if there is one."""
        if (self.matrix @ taken > self.high).any():
            return None
        # A column can be of use only in a row that is still short.
        useful = self.unmet(taken) @ self.matrix > 0
        free = free & self.fitting(taken) & (useful if one_of is None else useful | one_of)
        return self._solve(taken, free, np.arange(self.size) / self.size, np.inf, one_of)

    def maximise(self, values: Floats) -> Mask | None:
        """The set that meets the rules with the greatest sum of values."""
        return self._solve(np.zeros(self.size, bool), np.ones(self.size, bool), -values, 0)

    def _solve(
        self, taken: Mask, free: Mask, costs: Floats, gap: float, one_of: Mask | None = None
    ) -> Mask | None:
        if not free.any():
            return taken if one_of is None and self.meets(taken) else None
        import highspy

        used = self.matrix @ taken
        matrix, low, high = self.matrix[:, free], self.low - used, self.high - used
        if one_of is not None:
            matrix = vstack([matrix, csc_array(one_of[free][None] * 1.0)], format="csc")
            low, high = np.append(low, 1), np.append(high, np.inf)
        count = matrix.shape[1]
        solver = highspy.Highs()
        for name, value in (_OPTIONS | {"mip_rel_gap": gap}).items():
            solver.setOptionValue(name, value)
        solver.addRows(len(low), low, high, 0, [], [], [])
        bounds = np.zeros(count), np.ones(count)
        solver.addCols(
            count, costs[free], *bounds, matrix.nnz, matrix.indptr, matrix.indices, matrix.data
        )
        solver.changeColsIntegrality(count, np.arange(count), np.ones(count, np.uint8))
        solver.run()
        if solver.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
            return None
        found = taken.copy()
        found[free] = np.array(solver.getSolution().col_value) > 0.5
        # HiGHS works to a tolerance, and a decision must not overspend by a penny.
        if not self.meets(found):
            raise InputError(
                "The costs have too many digits to be added exactly.",
                "Round them to whole units.",
                code="costs-too-fine",
            )
        return found

    def conflict(self) -> list[str]:
        """Rules that cannot all be met, none of which can be dropped from the list."""
        for row, most in zip(self.rows, self.matrix.sum(axis=1), strict=True):
            if most < row.low:
                return [row.rule]
        rules = list(dict.fromkeys(row.rule for row in self.rows))
        nothing = np.zeros(self.size, bool)
        for dropped in list(rules):
            rest = set(rules) - {dropped}
            others = Programme([row for row in self.rows if row.rule in rest], self.size)
            if others.complete(nothing, ~nothing) is None:
                rules.remove(dropped)
        return rules
