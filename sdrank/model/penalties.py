"""Convex penalties on a residual d: the consensus less the judge, with higher meaning better."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError, require_number

LARGEST_EXPONENT = 250.0


def _require_convex(name: str, value: object) -> None:
    require_number(name, value)
    if isinstance(value, Real) and value < 0:
        raise InputError(
            f"A penalty with a negative {name} ({value}) is not convex.", code="bad-penalty"
        )


class Penalty(ABC):
    """A vectorised convex function. A new penalty needs `__call__` and nothing else."""

    bends_only_at_zero: ClassVar[bool] = False
    straight: ClassVar[bool] = False
    """Whether it is known to be made of straight lines."""
    smooth: ClassVar[bool] = False
    """Whether the slope and the curvature are known to have no jumps."""

    @abstractmethod
    def __call__(self, d: Floats) -> Floats:
        """The penalty of each residual."""

    def rise(self, d: Floats, by: float) -> Floats:
        """How much the penalty grows when the residual grows `by`."""
        return self(d + by) - self(d)

    def expression(self, cp: Any, d: Any) -> Any:
        """The penalty of the cvxpy expression `d`, for the `relaxed` solver."""
        raise InputError(
            "The relaxed solver needs a custom penalty in cvxpy's terms: give Custom the "
            "argument `cvxpy`, or use an exact solver.",
            code="bad-penalty",
        )

    def mirrored(self) -> Penalty:
        """The penalty of −d."""
        return Mirrored(self)

    @property
    def parts(self) -> tuple[Penalty, ...]:
        """The penalties that add up to this one."""
        return (self,)

    def __add__(self, other: Penalty) -> Penalty:
        return Sum(self.parts + other.parts)


class Even(Penalty):
    """A penalty that treats d and −d alike."""

    def mirrored(self) -> Penalty:
        return self


@dataclass(frozen=True)
class Quadratic(Even):
    """weight · d²"""

    smooth = True
    weight: float = 1.0

    def __post_init__(self) -> None:
        _require_convex("weight", self.weight)

    def __call__(self, d: Floats) -> Floats:
        return self.weight * d * d

    def rise(self, d: Floats, by: float) -> Floats:
        return (2 * self.weight * by) * (d + by / 2)

    def expression(self, cp: Any, d: Any) -> Any:
        return self.weight * cp.square(d)


@dataclass(frozen=True)
class Absolute(Even):
    """weight · |d|"""

    bends_only_at_zero = straight = True
    weight: float = 1.0

    def __post_init__(self) -> None:
        _require_convex("weight", self.weight)

    def __call__(self, d: Floats) -> Floats:
        return self.weight * np.abs(d)

    def rise(self, d: Floats, by: float) -> Floats:
        half = abs(by) / 2
        return math.copysign(2 * self.weight, by) * (d + by / 2).clip(-half, half)

    def expression(self, cp: Any, d: Any) -> Any:
        return self.weight * cp.abs(d)


@dataclass(frozen=True)
class Huber(Even):
    """weight · d² while |d| ≤ delta, and weight · delta · (2|d| − delta) beyond."""

    delta: float = 1.0
    weight: float = 1.0

    def __post_init__(self) -> None:
        _require_convex("delta", self.delta)
        _require_convex("weight", self.weight)

    def __call__(self, d: Floats) -> Floats:
        near = d.clip(-self.delta, self.delta)
        return self.weight * near * (2 * d - near)

    def rise(self, d: Floats, by: float) -> Floats:
        # Written so that the straight parts come out exactly straight, however large d is.
        before = d.clip(-self.delta, self.delta)
        after = (d + by).clip(-self.delta, self.delta)
        return self.weight * ((after - before) * (2 * d - after - before) + 2 * by * after)

    def expression(self, cp: Any, d: Any) -> Any:
        return self.weight * cp.huber(d, self.delta)


@dataclass(frozen=True)
class Exponential(Penalty):
    """weight · exp(rate · d). A negative rate lifts a score and a positive one lowers it."""

    smooth = True
    weight: float = 1.0
    rate: float = -1.0

    def __post_init__(self) -> None:
        _require_convex("weight", self.weight)
        require_number("rate", self.rate)

    def __call__(self, d: Floats) -> Floats:
        # Far out it goes on along its tangent, which stays convex and does not overflow.
        power = self.rate * d
        held = np.minimum(power, LARGEST_EXPONENT)
        return self.weight * np.exp(held) * (1 + (power - held))

    def expression(self, cp: Any, d: Any) -> Any:
        return self.weight * cp.exp(self.rate * d)


@dataclass(frozen=True)
class AsymmetricLinear(Penalty):
    """`below` a point where the consensus is under the judge, and `above` where it is over."""

    bends_only_at_zero = straight = True
    below: float = 1.0
    above: float = 1.0

    def __post_init__(self) -> None:
        require_number("below", self.below)
        require_number("above", self.above)
        _require_convex("below + above", self.below + self.above)

    def __call__(self, d: Floats) -> Floats:
        return np.maximum(-self.below * d, self.above * d)

    def mirrored(self) -> Penalty:
        return AsymmetricLinear(self.above, self.below)

    def expression(self, cp: Any, d: Any) -> Any:
        return cp.maximum(-self.below * d, self.above * d)


@dataclass(frozen=True)
class PiecewiseLinear(Penalty):
    """Straight lines through the points (d, penalty); the first and last go on for ever."""

    straight = True
    points: Sequence[Sequence[float]]

    def __post_init__(self) -> None:
        try:
            points = tuple((float(d), float(value)) for d, value in self.points)
        except (TypeError, ValueError):
            raise InputError(
                "points must be a list of [d, penalty] pairs.", code="bad-penalty"
            ) from None
        object.__setattr__(self, "points", points)
        in_order = len(points) > 1 and (np.diff(np.array(points)[:, 0]) > 0).all()
        if not (in_order and np.isfinite(points).all()):
            raise InputError(
                "points needs two or more finite pairs, in rising order of d.", code="bad-penalty"
            )
        slopes = np.array([slope for slope, _ in self._lines])
        falls = np.flatnonzero(np.diff(slopes) < -1e-12 * np.abs(slopes).max())
        if len(falls):
            where = points[falls[0] + 1][0]
            raise InputError(
                f"The penalty is not convex: its slope falls at d = {where:g}.", code="bad-penalty"
            )

    @cached_property
    def _lines(self) -> list[tuple[float, float]]:
        d, value = np.array(self.points).T
        slopes = np.diff(value) / np.diff(d)
        return list(zip(slopes, value[:-1] - slopes * d[:-1], strict=True))

    def __call__(self, d: Floats) -> Floats:
        highest = np.full_like(d, -np.inf, dtype=float)
        for slope, height in self._lines:
            np.maximum(highest, slope * d + height, out=highest)
        return highest

    def expression(self, cp: Any, d: Any) -> Any:
        return cp.max(cp.vstack([slope * d + height for slope, height in self._lines]), axis=0)


@dataclass(frozen=True)
class Custom(Penalty):
    """A user's own vectorised function, and optionally the same in cvxpy's terms."""

    function: Callable[[Floats], Floats]
    cvxpy: Callable[[Any], Any] | None = None

    def __call__(self, d: Floats) -> Floats:
        return np.asarray(self.function(d), dtype=float)

    def expression(self, cp: Any, d: Any) -> Any:
        return super().expression(cp, d) if self.cvxpy is None else self.cvxpy(d)


@dataclass(frozen=True)
class Sum(Penalty):
    """What `a + b` makes of two penalties."""

    summands: tuple[Penalty, ...]

    def __call__(self, d: Floats) -> Floats:
        return np.sum([part(d) for part in self.summands], axis=0)

    @property
    def parts(self) -> tuple[Penalty, ...]:
        return tuple(part for summand in self.summands for part in summand.parts)


@dataclass(frozen=True)
class Mirrored(Penalty):
    """A penalty as the other item of a pair sees it."""

    penalty: Penalty

    def __call__(self, d: Floats) -> Floats:
        return self.penalty(-d)

    def expression(self, cp: Any, d: Any) -> Any:
        return self.penalty.expression(cp, -d)


@dataclass(frozen=True)
class Shortfall(Penalty):
    """A penalty that applies only below zero, where it must not rise with d."""

    penalty: Penalty

    def __call__(self, d: Floats) -> Floats:
        return self.penalty(np.minimum(d, 0))

    def expression(self, cp: Any, d: Any) -> Any:
        return self.penalty.expression(cp, -cp.neg(d))


def as_penalty(penalty: object) -> Penalty:
    """A penalty as it is, or a plain function as a custom one."""
    if isinstance(penalty, Penalty):
        return penalty
    if not callable(penalty) or isinstance(penalty, type):
        raise InputError(
            f"{penalty!r} is not a penalty. Give one such as sdrank.Quadratic().",
            code="bad-penalty",
        )
    return Custom(penalty)
