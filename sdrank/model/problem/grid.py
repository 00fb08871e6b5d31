"""The scores that an item may take."""

import math
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from sdrank.data.arrays import Floats, Ints
from sdrank.data.errors import InputError
from sdrank.data.notices import Use


@dataclass(frozen=True)
class Grid:
    """The multiples of `step` from `low` to `high` steps.

    Unless `bounded`, the ends are only far-off stand-ins, which no finite optimum reaches.
    """

    step: float
    low: int
    high: int
    bounded: bool = True

    @classmethod
    def around(cls, step: float, span: tuple[float, float], margin: float) -> "Grid":
        """A grid without stated bounds."""
        low, high = math.floor((span[0] - margin) / step), math.ceil((span[1] + margin) / step)
        return cls(step, low, high, bounded=False)

    @classmethod
    def within(cls, step: float, scale: tuple[float, float]) -> "Grid":
        """The multiples of a step that lie inside a scale."""
        low, high = (Decimal(repr(end)) / Decimal(repr(step)) for end in scale)
        # A step such as 1/3 has no exact decimal form, so its multiples need a little slack.
        slack = Decimal("1e-6")
        grid = cls(step, math.ceil(low - slack), math.floor(high + slack))
        if grid.low >= grid.high:
            raise InputError(
                f"The scale holds fewer than two multiples of {step:g}.",
                "Give a smaller ",
                Use(step=...),
                ".",
                code="step-too-large",
            )
        return grid

    @cached_property
    def _step_as_fraction(self) -> tuple[int, int]:
        return Decimal(repr(self.step)).as_integer_ratio()

    def scores(self, points: Ints | Floats) -> Floats:
        """Grid points as scores: 7.01, where the plain product gives 7.010000000000001."""
        numerator, denominator = self._step_as_fraction
        if denominator > 10**12:
            return points * self.step + 0.0
        return points * float(numerator) / denominator + 0.0

    def steps_at_least(self, values: Floats) -> Ints:
        """The fewest whole steps that reach each value. 0.07 is 7 steps of 0.01, not 8."""
        steps = (np.asarray(values) / self.step).clip(-(2.0**40), 2.0**40)
        return np.ceil(steps - 1e-9 - 1e-15 * np.abs(steps)).astype(np.int64)

    def nearest(self, scores: Floats) -> Ints:
        return np.rint((scores / self.step).clip(self.low, self.high)).astype(np.int64)
