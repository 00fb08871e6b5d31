"""Conditions that the scores must meet, as data. Each is one linear row."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sdrank.data.errors import InputError, require_known, require_number
from sdrank.data.ratings import Ratings

TERMS_SHOWN = 4


class Row(NamedTuple):
    """low ≤ Σ coefficient · score ≤ high, on the scores as a result shows them."""

    coefficients: Mapping[str, float]
    low: float
    high: float


class Constraint(ABC):
    """A linear condition on the scores. `str` gives its name, or else describes it."""

    name: str | None

    @abstractmethod
    def row(self, ratings: Ratings, sign: int) -> Row:
        """The condition for these ratings. `sign` is −1 where a low score is best."""

    @abstractmethod
    def described(self) -> str: ...

    def __str__(self) -> str:
        return self.name or self.described()


@dataclass(frozen=True)
class Order(Constraint):
    """The score of the item `better` is at least `by` better than that of `worse`.

    With `by` at 0 the two may tie.
    """

    better: str | int
    worse: str | int
    by: float = 0.0
    name: str | None = None

    def __post_init__(self) -> None:
        require_number("An order's margin", self.by)
        _require_two("An order", "items", self.better, self.worse)

    def row(self, ratings: Ratings, sign: int) -> Row:
        return Row({str(self.better): sign, str(self.worse): -sign}, self.by, math.inf)

    def described(self) -> str:
        if self.by > 0:
            return f"{self.better} at least {self.by:g} better than {self.worse}"
        slack = f"more than {-self.by:g} " if self.by else ""
        return f"{self.better} no {slack}worse than {self.worse}"


@dataclass(frozen=True)
class Parity(Constraint):
    """The mean scores of two item groups differ by at most `within`."""

    first: str | int
    second: str | int
    within: float = 0.0
    name: str | None = None

    def __post_init__(self) -> None:
        require_number("A parity's tolerance", self.within, least=0)
        _require_two("A parity", "groups", self.first, self.second)

    def row(self, ratings: Ratings, sign: int) -> Row:
        if ratings.item_group is None:
            raise InputError(
                f"A parity needs the items' groups, and {ratings.source} has none.",
                "Add a column named item_group.",
                code="no-groups",
            )
        items, groups = ratings.items[ratings.rated], ratings.item_group[ratings.rated]
        coefficients: dict[str, float] = {}
        for group, side in ((str(self.first), 1), (str(self.second), -1)):
            require_known("item group", group, sorted(set(groups) - {""}))
            members = items[groups == group]
            coefficients |= dict.fromkeys(members, side / len(members))
        return Row(coefficients, -self.within, self.within)

    def described(self) -> str:
        return f"means of {self.first} and {self.second} within {self.within:g}"


@dataclass(frozen=True)
class Linear(Constraint):
    """low ≤ Σ coefficient · score ≤ high. With one item it is a bound, or a fixed score."""

    coefficients: Mapping[str, float]
    low: float | None = None
    high: float | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        if not hasattr(self.coefficients, "items"):
            raise InputError(
                f"The coefficients must map items to numbers, not {self.coefficients!r}.",
                code="bad-value",
            )
        coefficients = {str(item): value for item, value in self.coefficients.items()}
        object.__setattr__(self, "coefficients", coefficients)
        for item, value in coefficients.items():
            require_number(f"The coefficient of {item}", value)
        ends = [end for end in (self.low, self.high) if end is not None]
        for end in ends:
            require_number("Each bound of a linear constraint", end)
        if not ends or not any(coefficients.values()):
            raise InputError(
                "A linear constraint needs a coefficient other than 0, and a low or a high bound.",
                code="bad-value",
            )
        if ends[0] > ends[-1]:
            raise InputError(f"No scores can have {self.described()}.", code="conflict")

    def __hash__(self) -> int:
        return hash((frozenset(self.coefficients.items()), self.low, self.high))

    def row(self, ratings: Ratings, sign: int) -> Row:
        low = -math.inf if self.low is None else self.low
        return Row(self.coefficients, low, math.inf if self.high is None else self.high)

    def described(self) -> str:
        terms = [
            f"{'-' if value < 0 else '+'} {'' if abs(value) == 1 else f'{abs(value):g}*'}{item}"
            for item, value in list(self.coefficients.items())[:TERMS_SHOWN]
        ]
        total = " ".join(terms).removeprefix("+ ") + " + ..." * (
            len(self.coefficients) > len(terms)
        )
        if self.low is None:
            return f"{total} <= {self.high:g}"
        if self.high is None:
            return f"{total} >= {self.low:g}"
        if self.low == self.high:
            return f"{total} = {self.low:g}"
        return f"{self.low:g} <= {total} <= {self.high:g}"


def _require_two(what: str, kind: str, first: object, second: object) -> None:
    if str(first) == str(second):
        raise InputError(
            f"{what} needs two different {kind}, not {first!r} twice.", code="bad-value"
        )
