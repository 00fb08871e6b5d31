"""What a simulated competition looks like: section 4 of Goel's paper, and its future work."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Literal

from msgspec import Meta

from sdrank.data.errors import InputError, require_known
from sdrank.data.limits import NAMES, REVIEWS
from sdrank.data.notices import Use
from sdrank.data.options import Options, option
from sdrank.simulation.bias import Bias, Shares, check_biases, gather_groups, group_names
from sdrank.simulation.distributions import DISTRIBUTIONS
from sdrank.simulation.records import Count, Number, Spread, convert_fields

SMALLEST_STEP = 1e-9


@dataclass(frozen=True)
class Scenario(Options):
    """A review is the true score, biased by the groups, less the judge's severity, plus noise."""

    items: Count = option(60, "How many items.")
    judges: Count = option(60, "How many judges.")
    load: Count = option(5, "Items for each judge (the paper's f).")
    assignment: Literal["cyclic", "random", "connected", "panel", "seeded"] = option(
        "cyclic", "Which judge sees which item."
    )
    scale: tuple[Number, Number] = option((1.0, 10.0), "The range of the scores.", metavar="LO HI")
    clip: bool = True
    """Whether scores are held to the scale."""
    step: Spread = option(0.01, "Scores are multiples of this; 0 leaves them as drawn.")
    rounding: Literal["down", "nearest"] = option("down", "How scores are brought to the step.")
    distribution: str = option(
        "normal", f"Of the true scores: {', '.join(DISTRIBUTIONS)}.", metavar="NAME"
    )
    mean: Number = option(5.0, "Mean of the true scores.")
    spread: Spread = option(2.0, "Standard deviation of the true scores.")
    noise: Spread = option(1.5, "Standard deviation of a review.")
    noise_spread: Annotated[float, Meta(ge=0, le=5)] = option(
        0.0, "Standard deviation of the logarithm of each judge's own noise."
    )
    severity: Spread = option(0.0, "Standard deviation of the judges' own offsets.")
    item_groups: tuple[Shares, ...] = ()
    """One entry for each attribute. Attributes are drawn independently."""
    judge_groups: tuple[Shares, ...] = ()
    outgroup: Number = option(0.0, "Added for each of an item's attributes that the judge lacks.")
    biases: tuple[Bias, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        gather_groups(self)
        convert_fields(self)
        require_known("distribution", self.distribution, DISTRIBUTIONS)
        _check_step(self.step)
        self._check_sizes()
        self._check_scale()
        items = group_names("item_groups", self.item_groups)
        judges = group_names("judge_groups", self.judge_groups)
        check_biases(self.biases, self.outgroup, items, judges)

    def _check_sizes(self) -> None:
        if self.load > self.items:
            raise InputError(
                f"A judge cannot score {self.load} of {self.items} items.",
                "Lower ",
                Use(load=...),
                ".",
                code="bad-value",
            )
        REVIEWS.check(self.judges * self.load, "Use fewer judges or a lower load.")
        NAMES.check(self.items, "Use fewer items.")

    def _check_scale(self) -> None:
        low, high = self.scale
        if low >= high or self.step > high - low:
            raise InputError(
                f"The scale {low:g} to {high:g} must run upward, by at least step = {self.step:g}.",
                code="bad-value",
            )
        if self.clip and not low <= self.mean <= high:
            raise InputError(
                f"The mean true score, {self.mean:g}, is outside the scale {low:g} to {high:g}.",
                "Set ",
                Use(mean=...),
                " and ",
                Use(spread=...),
                " to suit the scale.",
                code="bad-value",
            )


@dataclass(frozen=True)
class LowRank(Options):
    """One of the synthetic models of Phule et al. An item's truth is the mean of its full row."""

    model: Literal[1, 2] = 1
    items: Count = 200
    judges: Count = 30
    rank: Count = option(3, "Rank of a synthetic model's matrix.")
    panels: Count = option(1, "Disjoint panels of a synthetic model; 1 gives every score.")
    step: Spread = 0.0001
    noise: Spread = 0.0

    def __post_init__(self) -> None:
        convert_fields(self)
        _check_step(self.step)
        REVIEWS.check(self.items * self.judges, "Use fewer items or judges.")


def combinations(attributes: tuple[Shares, ...]) -> list[tuple[str, ...]]:
    """Every group that the attributes can form, the last attribute varying fastest."""
    return list(product(*attributes))


def _check_step(step: float) -> None:
    if 0 < step < SMALLEST_STEP:
        raise InputError(f"The step must be 0 or at least {SMALLEST_STEP:g}.", code="bad-value")
