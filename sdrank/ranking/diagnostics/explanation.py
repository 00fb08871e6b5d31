"""Why one item has its score, and why its rank is not its rank by the plain mean."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from sdrank.io.output import plain, terminal_table


class Review(NamedTuple):
    """`adjusted` is `score + adjustment`, and an item's weights add up to 1.

    Where the model takes no average, only `score` and the judge's `severity` are not NaN.
    """

    judge: str
    score: float
    severity: float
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
    summary: str
    """The reason for the rank, in a few sentences."""
    decimals: int

    @property
    def reviews(self) -> pd.DataFrame:
        """A row for each review, with the columns that mean something under the model."""
        table = pd.DataFrame(self.lines, columns=list(Review._fields))
        if table["adjustment"].isna().all():
            return table[["judge", "score", "severity"]]
        return table.drop(columns="severity")

    def written_steps(self) -> list[tuple[str, str, str]]:
        """The steps as text. Each change is that of the rounded totals, so the sum adds up."""
        lines: list[tuple[str, str, str]] = []
        before = None
        for step in self.steps:
            total = round(step.total, self.decimals) + 0.0
            if total != before:
                change = "" if before is None else f"{total - before:+.{self.decimals}f}"
                lines.append((step.what, change, f"{total:.{self.decimals}f}"))
            before = total
        return lines

    def to_dict(self) -> dict[str, Any]:
        """The explanation as plain values, ready for JSON."""
        names = "item", "score", "rank", "mean", "mean_rank", "summary"
        return {name: getattr(self, name) for name in names} | {
            "reviews": self.reviews.to_dict("records"),
            "steps": [step._asdict() for step in self.steps],
        }

    def __repr__(self) -> str:
        parts = [textwrap.fill(plain(f"{self.item}: {self.summary}"), 88)]
        if self.lines:
            parts.append(terminal_table(self.reviews.round(self.decimals)))
        if steps := self.written_steps():
            wide = [max(map(len, column)) for column in zip(*steps, strict=True)]
            rows = (f"{a:<{wide[0]}}  {b:>{wide[1]}}  {c:>{wide[2]}}" for a, b, c in steps)
            parts.append("\n".join(rows))
        return "\n\n".join(parts)


def ordinal(number: int) -> str:
    """1st, 2nd, 11th, 1,003rd."""
    teen = 10 < number % 100 < 14
    return f"{number:,}{'th' if teen else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
