"""A model is data: penalties, and rules that vary them by item group and by judge."""

from __future__ import annotations

from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import msgspec

from sdrank.data.errors import InputError, require_known, require_number
from sdrank.io.output import replacing
from sdrank.model.fitted import Adjustments, Calibration
from sdrank.model.penalties import Penalty, Quadratic, as_penalty
from sdrank.model.rows import Constraints, as_constraints
from sdrank.model.writing import FORMAT, to_toml

PROTECTED = "@protected"
"""In a rule, stands for the item groups that the user protects."""

Choice = str | tuple[str, ...] | None
SELECTORS = ("item_group", "other_group", "judge", "judge_group")


@dataclass(frozen=True)
class Rule:
    """Another penalty or weight for the terms that meet every condition given.

    On separation, `item_group` picks the pairs with an item of that group, `other_group`
    restricts the pair's other item, and d is the first item's residual less the other's.
    `pairs` picks the pairs "within" one item group or "across" two.
    """

    term: str = "both"
    penalty: Penalty | None = None
    weight: float = 1.0
    item_group: Choice = None
    other_group: Choice = None
    pairs: str | None = None
    judge: Choice = None
    judge_group: Choice = None

    def __post_init__(self) -> None:
        require_known("term", self.term, ("separation", "deviation", "both"))
        require_number("A rule's weight", self.weight, least=0)
        if self.penalty is not None:
            object.__setattr__(self, "penalty", as_penalty(self.penalty))
        if self.pairs is not None:
            require_known("kind of pairs", self.pairs, ("within", "across"))
        if self.term != "separation" and (self.pairs or self.other_group):
            raise InputError(
                'A rule with `pairs` or `other_group` needs term = "separation".', code="bad-model"
            )
        for selector in SELECTORS:
            if (names := getattr(self, selector)) is not None:
                object.__setattr__(self, selector, as_names(selector, names))

    @property
    def depends_on_items(self) -> bool:
        return any(given is not None for given in (self.item_group, self.other_group, self.pairs))


@dataclass(frozen=True, eq=False)
class Model:
    """The penalties f (`separation`) and g (`deviation`) of Goel's Definition 4.12.

    The weights of all the rules that match a term multiply, and the last penalty wins.
    `normalise` divides each judge's separation terms by the judge's load, so that every review
    pulls equally hard. An order without an amount asks for a gap of `comparison_margin`.
    The scores must meet every one of the `constraints`.
    """

    separation: Penalty = field(default_factory=Quadratic)
    deviation: Penalty = field(default_factory=Quadratic)
    rules: tuple[Rule, ...] = ()
    normalise: bool = False
    comparison_weight: float = 1.0
    comparison_margin: float | None = None
    calibration: Calibration | None = None
    adjustments: Adjustments | None = None
    name: str = "custom"
    constraints: Constraints = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "separation", as_penalty(self.separation))
        object.__setattr__(self, "deviation", as_penalty(self.deviation))
        object.__setattr__(self, "rules", tuple(self.rules))
        object.__setattr__(self, "constraints", as_constraints(self.constraints))
        require_number("comparison_weight", self.comparison_weight, least=0)
        if self.comparison_margin is not None:
            require_number("comparison_margin", self.comparison_margin, least=0)
        if not isinstance(self.normalise, bool):
            raise InputError(
                f"normalise must be true or false, not {self.normalise!r}.", code="bad-value"
            )
        if self.calibration is not None and self.adjustments is not None:
            raise InputError(
                "A model has either a calibration or fixed adjustments, not both.", code="bad-model"
            )

    @property
    def protects(self) -> bool:
        """Whether a rule refers to the protected groups."""
        named = (names for rule in self.rules for names in (rule.item_group, rule.other_group))
        return any(PROTECTED in names for names in named if names)

    def rules_for(self, term: str) -> list[Rule]:
        return [rule for rule in self.rules if rule.term in (term, "both")]

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file that `solve(..., model=path)` reads."""
        text = msgspec.toml.encode(model_to_toml(self))
        with replacing(path) as draft:
            draft.write_bytes(text)


def model_to_toml(model: Model) -> dict[str, Any]:
    """The inverse of `model_from_toml`."""
    return {"format": FORMAT, "name": model.name} | to_toml(model)


def as_names(what: str, names: object) -> tuple[str, ...]:
    """One name or several, as text."""
    listed = names if isinstance(names, list | tuple | set | frozenset) else [names]
    if not all(isinstance(name, str | int) for name in listed):
        raise InputError(
            f"{what} must be a name or a list of names, not {names!r}.", code="bad-value"
        )
    return tuple(map(str, listed))
