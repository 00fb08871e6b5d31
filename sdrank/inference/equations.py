"""Henderson's mixed-model equations, solved directly when small and iteratively when large.

The largest factor's block is diagonal, so it is eliminated first. What remains is the Schur
complement on the other effects.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.sparse import csr_array, diags_array, hstack, vstack

from sdrank.data.arrays import Floats
from sdrank.inference.design import Design, Factor

_JITTER = 1e-11
"""Flat factors overlap (each holds the mean), so the equations need this to be definite."""
_MOST_STEPS = 400


class Equations:
    """The sums over reviews, which do not depend on the variances."""

    def __init__(self, design: Design) -> None:
        self.design = design
        largest = max(design.factors, key=lambda factor: factor.size)
        others = [factor for factor in design.factors if factor is not largest]
        weight, weighted = design.weight, design.weight * design.score
        self.totals = np.concatenate([f.totals(f.times(weighted)) for f in design.factors])
        self.diagonal = np.concatenate([f.totals(f.times(f.times(weight))) for f in design.factors])
        self.first = design.span[largest.role]
        self.rest = np.delete(np.arange(len(self.totals)), self.first)
        self.cross = self._products([largest], others)
        self.inner = self._products(others, others)

    def _products(self, rows: list[Factor], columns: list[Factor]) -> Any:
        """The weighted sums for each pair of levels: dense if the design is small, else sparse."""
        blocks = [[self._block(row, column) for column in columns] for row in rows]
        if self.design.small:
            return np.block(blocks)
        return vstack([hstack([csr_array(block) for block in row]) for row in blocks], format="csr")

    def _block(self, row: Factor, column: Factor) -> Any:
        shape = row.size, column.size
        if row is column and not self.design.small:
            return diags_array(self.diagonal[self.design.span[row.role]])
        values = row.times(column.times(self.design.weight))
        if min(shape) == 1:
            return (row if column.size == 1 else column).totals(values).reshape(shape)
        if self.design.small:
            cell = row.level * column.size + column.level
            return np.bincount(cell, values, row.size * column.size).reshape(shape)
        return csr_array(
            (values, (row.level.astype(np.int32), column.level.astype(np.int32))), shape
        )

    def at(self, log_ratios: Floats) -> System:
        """The equations for given variances."""
        kind = DirectSystem if self.design.small else System
        return kind(self, self.design.ridge(log_ratios) + _JITTER * self.diagonal)


class System:
    """The posterior precision of all effects, in units of the noise's, by conjugate gradients."""

    def __init__(self, equations: Equations, ridge: Floats) -> None:
        self.equations, self.ridge = equations, ridge
        self.pivot = (equations.diagonal + ridge)[equations.first, None]

    def solve(self, right: Floats, start: Floats | None = None, tolerance: float = 1e-9) -> Floats:
        """The solution for a vector, or for each column of a matrix."""
        first, rest, cross = self.equations.first, self.equations.rest, self.equations.cross
        columns = right.reshape(len(right), -1)
        found = np.zeros_like(columns) if start is None else start.reshape(columns.shape).copy()
        reduced = columns[rest] - cross.T @ (columns[first] / self.pivot)
        found[rest] = self._solve_rest(reduced, found[rest], tolerance)
        found[first] = (columns[first] - cross @ found[rest]) / self.pivot
        return found.reshape(right.shape)

    @cached_property
    def variances(self) -> Floats:
        """Each effect's posterior variance, here roughly: as if only the two ends of each of its
        reviews were unknown."""
        equations = self.equations
        squares, own = equations.cross**2, equations.diagonal + self.ridge
        precision = own.copy()
        precision[equations.rest] -= squares.T @ (1 / own[equations.first])
        precision[equations.first] -= squares @ (1 / own[equations.rest])
        return 1 / np.maximum(precision, self.ridge)

    def errors(self, count: int, rng: np.random.Generator) -> Floats:
        """Effects × draws from the posterior, less its mean, for a noise variance of 1."""
        design = self.equations.design
        right = np.sqrt(self.ridge)[:, None] * rng.standard_normal((len(self.ridge), count))
        root = np.sqrt(design.weight)
        for column in right.T:
            column += design.matrix.T @ (root * rng.standard_normal(len(root)))
        return self.solve(right, tolerance=1e-3)

    def _solve_rest(self, right: Floats, found: Floats, tolerance: float) -> Floats:
        # SciPy's conjugate gradients take one column at a time, which is several times slower.
        cross, inner, rest = self.equations.cross, self.equations.inner, self.equations.rest
        ridge = self.ridge[rest, None]

        def times(vectors: Floats) -> Floats:
            return inner @ vectors + ridge * vectors - cross.T @ (cross @ vectors / self.pivot)

        def dot(left: Floats, right: Floats) -> Floats:
            return np.einsum("ij,ij->j", left, right) + 1e-300

        scaling = 1 / (self.equations.diagonal[rest, None] + ridge)
        goal = tolerance**2 * dot(right, scaling * right) + 1e-24
        residual = right - times(found)
        direction = scaling * residual
        size = dot(residual, direction)
        for _ in range(_MOST_STEPS):
            if (size <= goal).all():
                break
            image = times(direction)
            step = np.where(size > goal, size / dot(direction, image), 0)
            found += step * direction
            residual -= step * image
            scaled = scaling * residual
            size, previous = dot(residual, scaled), size
            direction = scaled + size / previous * direction
        return found


class DirectSystem(System):
    """The same by a Cholesky factor, which also gives the determinant and the variances."""

    def __init__(self, equations: Equations, ridge: Floats) -> None:
        super().__init__(equations, ridge)
        scaled = equations.cross / np.sqrt(self.pivot)
        schur = equations.inner - scaled.T @ scaled + np.diag(ridge[equations.rest])
        factor = np.linalg.cholesky(schur)
        self.log_determinant = float(2 * np.log(factor.diagonal()).sum() + np.log(self.pivot).sum())
        self.root: Floats = dtrtri(factor, lower=1)[0].T

    @cached_property
    def variances(self) -> Floats:
        equations, variances = self.equations, np.empty(len(self.ridge))
        variances[equations.rest] = np.einsum("ij,ij->i", self.root, self.root)
        carried, pivot = equations.cross @ self.root, self.pivot[:, 0]
        variances[equations.first] = (1 + np.einsum("ij,ij->i", carried, carried) / pivot) / pivot
        return variances

    def errors(self, count: int, rng: np.random.Generator) -> Floats:
        first, rest = self.equations.first, self.equations.rest
        errors = rng.standard_normal((len(self.ridge), count))
        errors[rest] = self.root @ errors[rest]
        errors[first] *= np.sqrt(self.pivot)
        errors[first] = (errors[first] - self.equations.cross @ errors[rest]) / self.pivot
        return errors

    def _solve_rest(self, right: Floats, found: Floats, tolerance: float) -> Floats:
        return self.root @ (self.root.T @ right)
