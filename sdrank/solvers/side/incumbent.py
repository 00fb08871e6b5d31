"""The constraints in grid steps, and the best point and bound found under them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array, hstack, vstack

from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError
from sdrank.model.problem import Problem
from sdrank.model.rows import LinearModel, Rows

FEASIBLE = 2e-6
"""How far a row may be off, in grid steps of the score that weighs most in it."""

PROVEN = 1e-9
"""A relative gap below this is rounding."""

LEAST_GROUP = 3
"""The fewest scores whose sum gets a variable."""

COEFFICIENTS = 1e-9, 1e15
"""HiGHS drops a coefficient below these, and rejects one above."""


@dataclass(frozen=True, eq=False)
class Side:
    """`model` is the `rows` with the scores in grid steps, and each row multiplied by its `scale`.

    A vector of `values` has an entry for each of its columns.
    """

    problem: Problem
    rows: Rows
    model: LinearModel
    scale: Floats

    @classmethod
    def of(cls, problem: Problem, rows: Rows) -> Side:
        count = rows.count
        per_step = np.where(np.arange(len(rows.cost)) < count, problem.grid.step, 1.0)
        matrix = csr_array(rows.matrix @ diags_array(per_step))
        on_scores, on_any = (_largest(part) for part in (matrix[:, :count], matrix))
        scale = 1 / np.where(on_scores > 0, on_scores, np.where(on_any > 0, on_any, 1))
        matrix = csr_array(diags_array(scale) @ matrix)
        lower, upper = rows.lower.copy(), rows.upper.copy()
        lower[:count], upper[:count] = problem.low, problem.high
        low, high = rows.low * scale, rows.high * scale
        cost = rows.cost * per_step
        model = LinearModel(cost, lower, upper, rows.integer, matrix, low, high, rows.offset)
        side = cls(problem, rows, model, scale)
        side._check()
        return side

    def _check(self) -> None:
        entries = self.model.matrix.tocoo()
        size = np.abs(entries.data)
        for row in entries.row[(size <= COEFFICIENTS[0]) | (size >= COEFFICIENTS[1])][:1]:
            raise InputError(
                f"The coefficients of {self.rows.names[row]!r} differ too much in size for HiGHS, "
                "which would drop or reject some.",
                "Scale its variables so that they differ by less than a factor of 1e9.",
                code="badly-scaled",
                place=self.rows.names[row],
            )
        limit = np.where(self.on_penalty > 0, self.model.low, self.model.high)
        if self.weight < 0 or np.isfinite(limit[self.on_penalty != 0]).any():
            raise InputError(
                "The SD objective is convex, so it can be minimised or bounded from above, but "
                "not maximised, fixed or bounded from below.",
                code="not-convex",
            )

    @property
    def count(self) -> int:
        return self.rows.count

    @property
    def weight(self) -> float:
        """What the SD objective counts for in the objective."""
        return float(self.model.cost[self.count])

    @cached_property
    def on_penalty(self) -> Floats:
        """The SD objective's coefficient in each row."""
        return self.model.matrix[:, [self.count]].toarray()[:, 0]

    @property
    def separable(self) -> bool:
        """Whether the SD objective is minimised, and is in no row."""
        return self.weight > 0 and not self.on_penalty.any()

    @cached_property
    def chosen(self) -> Mask:
        """The columns of a researcher's own integer variables."""
        return self.model.integer & (np.arange(len(self.model.integer)) > self.count)

    @cached_property
    def summed(self) -> tuple[LinearModel, csr_array]:
        """The model with a last integer column for each sum of scores that share a coefficient.

        A parity depends only on its groups' sums, and branching on those spares a MIP every way of
        reaching one sum. The matrix gives the new columns' values from those of the others.
        """
        model, matrix, width = self.model, self.model.matrix.tolil(), len(self.model.cost)
        groups: dict[tuple[int, ...], int] = {}
        for row in np.flatnonzero(np.diff(model.matrix.indptr) > LEAST_GROUP):
            shared = defaultdict(list)
            entries = dict(zip(matrix.rows[row], matrix.data[row], strict=True))
            for column, size in entries.items():
                if column < self.count and model.integer[column]:
                    shared[size].append(column)
            for size, columns in shared.items():
                if len(columns) >= LEAST_GROUP:
                    entries |= dict.fromkeys(columns, 0.0)
                    entries[width + groups.setdefault(tuple(columns), len(groups))] = size
            kept = sorted(column for column, size in entries.items() if size)
            matrix.rows[row], matrix.data[row] = kept, [entries[column] for column in kept]
        members = np.array([column for group in groups for column in group], dtype=np.int64)
        starts, count = np.cumsum([0, *map(len, groups)]), len(groups)
        sums = csr_array((np.ones(len(members)), members, starts), shape=(count, width))
        matrix.resize(matrix.shape[0], width + count)
        zeros = np.zeros(count)
        return LinearModel(
            np.append(model.cost, zeros),
            np.append(model.lower, sums @ model.lower),
            np.append(model.upper, sums @ model.upper),
            np.append(model.integer, np.ones(count, dtype=bool)),
            csr_array(vstack([matrix, hstack([sums, -eye_array(count)])])),
            np.append(model.low, zeros),
            np.append(model.high, zeros),
            model.offset,
        ), sums

    def fixed_at(self, values: Floats) -> Side:
        """The same with those integer variables fixed."""
        ends = (np.where(self.chosen, values, end) for end in (self.model.lower, self.model.upper))
        return replace(self, model=replace(self.model, lower=next(ends), upper=next(ends)))

    def relaxed(self) -> Side:
        """The same with no integer variable."""
        return replace(self, model=replace(self.model, integer=np.zeros_like(self.model.integer)))

    def broken(self, values: Floats) -> Mask:
        model = self.model
        level = model.matrix @ values
        room = FEASIBLE + 1e-14 * (abs(model.matrix) @ np.abs(values))
        return (level < model.low - room) | (level > model.high + room)

    def penalty(self, point: Floats) -> float:
        """The SD objective. Off the grid, each term is read from the chord that spans it."""
        problem, grid = self.problem, self.problem.grid
        if (point == np.rint(point)).all():
            return problem.objective(grid.scores(point))
        links, total = problem.pairwise.links, 0.0
        for sums, at in ((problem.singles, point), (links.sums, links.gaps(point))):
            below = grid.scores(np.floor(at))
            total += sums.total(below) + float((at % 1) @ sums.rises(below, grid.step)[0])
        return total


def _largest(matrix: csr_array) -> Floats:
    return abs(matrix).max(axis=1).toarray()


@dataclass
class Incumbent:
    """The best `values` that meet every constraint, and a `bound` on what any could achieve."""

    side: Side
    target: float
    """The relative gap at which to stop."""
    values: Floats | None = None
    objective: float = np.inf
    bound: float = -np.inf
    duals: Floats | None = None

    def offer(self, values: Floats) -> bool:
        """Keep values if, with the integers rounded, they are feasible and the best so far."""
        side, model = self.side, self.side.model
        values = np.where(model.integer, np.rint(values), values).clip(model.lower, model.upper)
        if side.separable and side.broken(values).any():
            return False
        values[side.count] = side.penalty(values[: side.count])
        objective = model.offset + float(model.cost @ values)
        if better := objective < self.objective and not side.broken(values).any():
            self.values, self.objective = values, objective
        return better

    def allowance(self, gap: float) -> float:
        """How far the objective may lie above the bound at a relative gap."""
        size = self.bound if self.values is None else self.objective
        rounding = self.side.weight * float(self.side.problem.tolerance.sum())
        return max(gap, PROVEN) * (abs(size) if np.isfinite(size) else 0.0) + rounding

    @property
    def proven(self) -> bool:
        return self.objective - self.bound <= self.allowance(0)

    @property
    def done(self) -> bool:
        return self.objective - self.bound <= self.allowance(self.target)
