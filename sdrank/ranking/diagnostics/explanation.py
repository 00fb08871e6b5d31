"""Why one item has its score, and why its rank is not its rank by the plain mean."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdrank.io.output import plain, terminal_table


class Review(NamedTuple):
    """`adjusted` is `score + adjustment`, and an item's weights add up to 1.

    The `adjustment` is `for_severity` plus `for_favouritism`, which is NaN if the model has none.
    Where the model takes no average, only `score` and the judge's `severity` are not NaN.
    """

    judge: str
    score: float
    severity: float
    for_severity: float
    for_favouritism: float
    adjustment: float
    adjusted: float
    weight: float


class Step(NamedTuple):
    """One line of the sum that leads from the plain mean to the score."""

    what: str
    change: float
    total: float


@dataclass(frozen=True, repr=False)
class Explanation:
    """The reviews of one item, and the steps from their plain mean to its score."""

    item: str
    score: float
    rank: int | None
    mean: float
    mean_rank: int | None
    lines: tuple[Review, ...]
    steps: tuple[Step, ...]
    written: tuple[Step, ...]
    """The steps as they are printed. The totals are rounded first, so the sum adds up."""
    summary: str
    """The reason for the rank, in a few sentences."""
    cause: str
    """The step that did most to move the item from its rank by the mean, or "" if none did."""
    decimals: int

    @property
    def reviews(self) -> pd.DataFrame:
        """A row for each review, with the columns that mean something under the model."""
        table = pd.DataFrame(self.lines, columns=list(Review._fields))
        if table["adjustment"].isna().all():
            return table[["judge", "score", "severity"]]
        if table["for_favouritism"].isna().all():
            table = table.drop(columns=["for_severity", "for_favouritism"])
        return table.drop(columns="severity")

    def to_dict(self) -> dict[str, Any]:
        """The explanation as plain values, ready for JSON."""
        names = "item", "score", "rank", "mean", "mean_rank", "summary"
        return {name: getattr(self, name) for name in names} | {
            "reviews": self.reviews.to_dict("records"),
            "steps": [step._asdict() for step in self.steps],
        }

    def __repr__(self) -> str:
        parts = [paragraph(f"{self.item}: {self.summary}")]
        if self.lines:
            parts.append(terminal_table(self.reviews.round(self.decimals)))
            places = self.decimals
            rows = [
                (what, f"{change:+.{places}f}" if n else "", f"{total:.{places}f}")
                for n, (what, change, total) in enumerate(self.written)
            ]
            wide = [max(map(len, column)) for column in zip(*rows, strict=True)]
            lines = (f"{a:<{wide[0]}}  {b:>{wide[1]}}  {c:>{wide[2]}}" for a, b, c in rows)
            parts.append("\n".join(lines))
        return "\n\n".join(parts)


def paragraph(text: str) -> str:
    return textwrap.fill(plain(text), 88)


def ordinal(number: int, shared: bool | np.bool_ = False) -> str:
    """1st, 2nd, 11th, joint 1,003rd."""
    teen = 10 < number % 100 < 14
    ending = "th" if teen else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{'joint ' if shared else ''}{number:,}{ending}"


def quoted(name: str) -> str:
    """A name for use in a sentence, where one of several words needs marking off."""
    return f"“{name}”" if " " in name else name


def joined(parts: Sequence[str]) -> str:
    """A, B and C."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
