"""Each constraint's slack and shadow price at a solution."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Mask
from sdrank.model.problem import Problem
from sdrank.model.rows import Rows
from sdrank.solvers.descent import settle
from sdrank.solvers.search import Search
from sdrank.solvers.solution import Solution

PRICE_COLUMNS = ["constraint", "slack", "binding", "price"]


@dataclass(frozen=True, eq=False)
class Prices:
    """A dual is the objective's rise for each unit by which a row's bound rises."""

    problem: Problem
    rows: Rows
    solution: Solution

    def table(self) -> pd.DataFrame:
        columns = self.rows.names, self.slack, self.binding, np.abs(self.duals)
        return pd.DataFrame(dict(zip(PRICE_COLUMNS, columns, strict=True)))

    def holding(self, item: int) -> list[str]:
        """The binding constraints that an item of the problem is in."""
        involved = self.rows.matrix[:, [item]].toarray()[:, 0] != 0
        return [self.rows.names[row] for row in np.flatnonzero(involved & self.binding).tolist()]

    @cached_property
    def _values(self) -> Floats:
        solution = self.solution
        extras = [solution.objective] if solution.extras is None else solution.extras
        return np.append(solution.scores, extras)

    @cached_property
    def slack(self) -> Floats:
        """The distance from each row to its nearer bound."""
        rows = self.rows
        level = rows.matrix @ self._values
        slack = np.minimum(level - rows.low, rows.high - level)
        return np.where(slack > 1e-12 * (abs(rows.matrix) @ np.abs(self._values)), slack, 0.0)

    @cached_property
    def binding(self) -> Mask:
        """The rows that have a price, or that leave one of their scores no room for a step."""
        on_scores = abs(self.rows.matrix[:, : self.rows.count])
        one_step = self.problem.grid.step * on_scores.max(axis=1).toarray()
        return (self.slack <= one_step * (1 - 1e-6)) | (np.abs(self._side_duals) > 0)

    @cached_property
    def duals(self) -> Floats:
        return np.where(self.rows.is_difference, self._difference_duals(), self._side_duals)

    @cached_property
    def _side_duals(self) -> Floats:
        """Those of the linear relaxation, with a researcher's own integers fixed."""
        duals = self.solution.duals
        if self.rows.only_differences:
            return np.zeros(len(self.slack))
        if duals is None:
            from sdrank.solvers.side import Side, solve_side

            side = Side.of(self.problem, self.rows).fixed_at(self._values).relaxed()
            duals = solve_side(Search.begin(self.problem, None), side, gap=0.0)[0].duals
        return np.where(self.rows.is_difference, 0, np.nan if duals is None else duals)

    def _difference_duals(self) -> Floats:
        """What loosening each order or bound by one step gains, over the size of that step.

        The other rows are paid for at their duals. Each tight row costs one solve from the optimum.
        """
        from sdrank.solvers.side.lagrangian import cut_optimum, tilted

        rows, problem, grid = self.rows, self.problem, self.problem.grid
        reduced = rows.cost - self._side_duals @ rows.matrix
        weight, duals = reduced[rows.count], np.zeros(len(self.slack))
        if not (problem.restricted and weight > 0):
            return np.where(self.binding, np.nan, duals)
        priced = tilted(problem, reduced[: rows.count] * grid.step / weight)
        point = grid.nearest(self.solution.scores)
        if not (rows.only_differences and self.solution.optimal):
            point = cut_optimum(priced, math.inf)
        stated, row, value = problem.constraints, rows.differences(grid)[3], priced.at(point)
        # The appended 0 is what a bound's missing item, ZERO, refers to.
        for tight in np.flatnonzero(stated.slack(np.append(point, 0)) == 0):
            if not self.binding[row[tight]]:
                continue
            looser = replace(stated, least=stated.least - (np.arange(len(row)) == tight))
            gain = value - priced.at(settle(Search(replace(priced, constraints=looser), point)))
            if gain > problem.tolerance.sum():
                first, second = stated.first[tight], stated.second[tight]
                size = rows.matrix[row[tight], max(first, second)] * (1 if first > second else -1)
                duals[row[tight]] = weight * gain / (size * grid.step)
        return duals
