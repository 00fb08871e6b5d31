"""What a simulated competition looks like: section 4 of Goel's paper, and its future work."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from numbers import Real

from sdrank.data.errors import InputError, require_known, require_whole
from sdrank.data.limits import GROUPS, NAMES, REVIEWS
from sdrank.simulation.distributions import DISTRIBUTIONS

ASSIGNMENTS = ("cyclic", "random", "connected", "panel", "seeded")
ANY_GROUP = "*"

Shares = Mapping[str, float]
"""One attribute: the name of each of its groups, and that group's share."""


@dataclass(frozen=True)
class Bias:
    """What judges of one group add to the true scores of another: N(mean, spread²).

    A name matches everyone who has that attribute, "a+b" those who have both, and "*" all.
    The means of all matching biases add up. The last `spread` given replaces the noise.
    """

    item_group: str = ANY_GROUP
    judge_group: str = ANY_GROUP
    mean: float = 0.0
    spread: float | None = None

    def __post_init__(self) -> None:
        _require_range("mean of a bias", self.mean)
        _require_range("spread of a bias", self.spread or 0, least=0)


@dataclass(frozen=True)
class Scenario:
    """A review is the true score, plus the groups' bias, less the judge's severity, plus noise."""

    items: int = 60
    judges: int = 60
    load: int = 5
    """Items for each judge: the paper's f."""
    assignment: str = "cyclic"
    scale: tuple[float, float] = (1.0, 10.0)
    clip: bool = True
    step: float = 0.01
    """Scores are multiples of this; 0 leaves them as drawn."""
    rounding: str = "down"
    distribution: str = "normal"
    mean: float = 5.0
    spread: float = 2.0
    noise: float = 1.5
    noise_spread: float = 0.0
    """The standard deviation of the logarithm of each judge's own noise."""
    severity: float = 0.0
    """The standard deviation of each judge's own offset."""
    item_groups: tuple[Shares, ...] = ()
    """One entry for each attribute. Attributes are drawn independently."""
    judge_groups: tuple[Shares, ...] = ()
    outgroup: float = 0.0
    """Added once for each of an item's attributes in which the judge differs."""
    biases: tuple[Bias, ...] = ()

    def __post_init__(self) -> None:
        for name in ("item_groups", "judge_groups", "biases"):
            given = getattr(self, name)
            several = (given,) if isinstance(given, Mapping | Bias) else tuple(given)
            object.__setattr__(self, name, several)
        self._check_sizes()
        require_known("assignment", self.assignment, ASSIGNMENTS)
        require_known("distribution", self.distribution, DISTRIBUTIONS)
        require_known("rounding", self.rounding, ("down", "nearest"))
        for name in ("spread", "noise", "severity"):
            _require_range(name, getattr(self, name), least=0)
        _require_step(self.step)
        _require_range("noise_spread", self.noise_spread, least=0, most=5)
        for name in ("mean", "outgroup"):
            _require_range(name, getattr(self, name))
        self._check_scale()
        self._check_groups()

    def _check_sizes(self) -> None:
        for name in ("items", "judges", "load"):
            require_whole(name, getattr(self, name), least=1)
        if self.load > self.items:
            raise InputError(f"A judge cannot score {self.load} of {self.items} items: lower load.")
        REVIEWS.check(self.judges * self.load, "Use fewer judges or a lower load.")
        NAMES.check(self.items, "Use fewer items.")

    def _check_scale(self) -> None:
        if self.scale is None:
            raise InputError("The scale must be two numbers. For no bounds, set clip to false.")
        low, high = self.scale
        _require_range("bottom of the scale", low)
        _require_range("top of the scale", high)
        if low >= high or self.step > high - low:
            raise InputError(
                f"The scale {low:g} to {high:g} must run upward, by at least step = {self.step:g}."
            )
        if self.clip and not low <= self.mean <= high:
            raise InputError(
                f"The mean true score, {self.mean:g}, is outside the scale {low:g} to {high:g}. "
                "Set mean and spread to suit the scale."
            )

    def _check_groups(self) -> None:
        items = _checked_names("item_groups", self.item_groups)
        judges = _checked_names("judge_groups", self.judge_groups)
        if self.outgroup and not set(items) & set(judges):
            raise InputError(
                "outgroup needs item_groups and judge_groups with names in common. "
                "Give both the same names, or set outgroup to 0."
            )
        for bias in self.biases:
            for name in bias.item_group.split("+"):
                require_known("item group", name, [*items, ANY_GROUP])
            for name in bias.judge_group.split("+"):
                require_known("judge group", name, [*judges, ANY_GROUP])


@dataclass(frozen=True)
class LowRank:
    """One of the synthetic models of Phule et al. An item's truth is the mean of its full row."""

    model: int = 1
    items: int = 200
    judges: int = 30
    rank: int = 3
    panels: int = 1
    """Scores are kept only inside this many disjoint panels. The paper shows five."""
    step: float = 0.0001
    noise: float = 0.0

    def __post_init__(self) -> None:
        _require_range("synthetic model", self.model, least=1, most=2)
        for name in ("items", "judges", "rank", "panels"):
            require_whole(name, getattr(self, name), least=1)
        _require_range("noise", self.noise, least=0)
        _require_step(self.step)
        REVIEWS.check(self.items * self.judges, "Use fewer items or judges.")


def combinations(attributes: tuple[Shares, ...]) -> list[tuple[str, ...]]:
    """Every group that the attributes can form, the last attribute varying fastest."""
    return list(product(*attributes))


def _require_range(name: str, value: float, least: float = -1e9, most: float = 1e9) -> None:
    if not isinstance(value, Real) or not least <= value <= most:
        raise InputError(f"The {name} is {value}. Give a number from {least:g} to {most:g}.")


def _require_step(step: float) -> None:
    if step != 0:
        _require_range("step", step, least=1e-9)


def _checked_names(field: str, attributes: tuple[Shares, ...]) -> list[str]:
    GROUPS.check(math.prod(map(len, attributes)), f"Use fewer {field}.")
    names = [name for shares in attributes for name in shares]
    if len(set(names)) < len(names) or any("+" in n or n in ("", ANY_GROUP) for n in names):
        raise InputError(f"Give each of the {field} a name of its own, without '+' or '*'.")
    for shares in attributes:
        if not 0 < sum(shares.values()) < math.inf or min(shares.values()) < 0:
            raise InputError(f"The shares of {field} must be positive, not {dict(shares)}.")
    return names
