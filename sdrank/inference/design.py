"""The linear part of the model: a score is a sum of effects, and noise."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.inference.priors import LOG_RATIO

LOG_RATIO_LIMIT = 14.0
"""No variance is taken to be more than about a million times the noise's, or less than 1/that."""
_DIRECT_WORK = 1.5e8


class Role(Enum):
    """What an effect belongs to."""

    ITEM = "item"
    JUDGE = "judge"
    CATEGORY = "category"
    HEAT = "heat"
    ITEM_GROUP = "item group"
    JUDGE_GROUP = "judge group"
    OWN_GROUP = "own group"
    FAVOURITISM = "one judge's favouritism"
    GROUP_PAIR = "group pair"


MERIT = (Role.CATEGORY, Role.HEAT, Role.ITEM_GROUP, Role.ITEM)
"""The effects that add up to an item's true score. The others are the judges' doing."""


@dataclass(frozen=True, eq=False)
class Factor:
    """One effect a level; `level` says which one enters each review, times its `value` or 1.

    A `flat` factor's effects are free. The others' are normal, with a variance to be estimated.
    """

    role: Role
    level: Ints
    size: int
    flat: bool = False
    value: Floats | float = 1.0

    def totals(self, values: Floats | Mask) -> Floats:
        """The sum over each level's reviews."""
        if self._starts is None:
            return sum_by(self.level, values, self.size)
        return np.add.reduceat(values, self._starts, dtype=float)

    @cached_property
    def _starts(self) -> Ints | None:
        """Where each level's reviews begin, if they lie together in order, which sums faster."""
        if (self.level[1:] < self.level[:-1]).any():
            return None
        starts = np.searchsorted(self.level, np.arange(self.size + 1))
        return starts[:-1] if np.diff(starts).all() else None

    def times(self, values: Floats) -> Floats:
        """Each review's value times this factor's. It saves a pass where that is 1."""
        return values * self.value if isinstance(self.value, np.ndarray) else values

    def at(self, effects: Floats) -> Floats:
        """What these effects add to each review."""
        return self.times(effects[self.level] if self.size > 1 else effects)

    def by_level(self, values: Floats | Ints | float) -> Floats:
        """One value a level, from values that are the same for all of a level's reviews."""
        found = np.zeros(self.size)
        found[self.level] = values
        return found


@dataclass(frozen=True, eq=False)
class Design:
    """Scores, their precisions relative to the noise, and the factors that explain them.

    All effects are kept in one vector, factor after factor. `count` is how many reviews speak
    of the noise, which a discounted judge's do not.
    """

    score: Floats
    weight: Floats
    count: float
    factors: tuple[Factor, ...]
    merit: tuple[Role, ...] = MERIT

    def __getitem__(self, role: Role) -> Factor:
        return next(factor for factor in self.factors if factor.role is role)

    def __contains__(self, role: Role) -> bool:
        return role in self.span

    def adding(self, *factors: Factor) -> Design:
        return replace(self, factors=self.factors + factors)

    @cached_property
    def size(self) -> int:
        return sum(int(factor.size) for factor in self.factors)

    @cached_property
    def span(self) -> dict[Role, slice]:
        """Where each factor's effects lie in the vector."""
        ends = np.cumsum([factor.size for factor in self.factors]).tolist()
        return {f.role: slice(end - f.size, end) for f, end in zip(self.factors, ends, strict=True)}

    @cached_property
    def random(self) -> list[Role]:
        """The factors that have a variance, in the order of every vector of variances."""
        return [factor.role for factor in self.factors if not factor.flat]

    @cached_property
    def small(self) -> bool:
        """Whether dense algebra on all but the largest factor is quick."""
        rest = self.size - max(int(factor.size) for factor in self.factors)
        return rest**2 * self.size <= _DIRECT_WORK

    @cached_property
    def freedom(self) -> float:
        """The degrees of freedom that the flat factors leave."""
        spent = sum(
            f.size if f.role is Role.CATEGORY else max(f.size - 1, 1)
            for f in self.factors
            if f.flat
        )
        return max(self.count - spent, 1.0)

    @property
    def typical(self) -> Floats:
        """The prior mean of each log(variance / noise variance)."""
        return np.array([LOG_RATIO.get(role.value, LOG_RATIO["group"]) for role in self.random])

    def ridge(self, log_ratios: Floats) -> Floats:
        """Each effect's prior precision, from the logarithms of variance over noise variance."""
        ridge = np.zeros(self.size)
        for role, precision in zip(self.random, np.exp(-log_ratios), strict=True):
            ridge[self.span[role]] = precision
        return ridge

    @cached_property
    def matrix(self) -> csr_array:
        """Reviews × effects."""
        shape = len(self.score), len(self.factors)
        columns, values = np.empty(shape, dtype=np.int32), np.empty(shape)
        for place, factor in enumerate(self.factors):
            columns[:, place] = factor.level + self.span[factor.role].start
            values[:, place] = factor.value
        starts = np.arange(0, columns.size + 1, shape[1], dtype=np.int32)
        return csr_array((values.ravel(), columns.ravel(), starts), shape=(shape[0], self.size))

    def part(self, effects: Floats, *roles: Role) -> Floats:
        """What the named factors add to each review."""
        total = np.zeros(len(self.score))
        for factor in self.factors:
            if factor.role in roles:
                total += factor.at(effects[self.span[factor.role]])
        return total
