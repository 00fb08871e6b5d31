"""Why one item ranks above another."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sdrank.data.errors import InputError, counted, some
from sdrank.io.output import terminal_table
from sdrank.ranking.diagnostics.explainer import Explainer
from sdrank.ranking.diagnostics.explanation import Explanation, joined, ordinal, paragraph, quoted


@dataclass(frozen=True, eq=False, repr=False)
class HeadToHead:
    """Two items' explanations side by side, with the higher ranked one as `above`."""

    above: Explanation
    below: Explanation
    steps: pd.DataFrame
    """Each `step`'s amount for the item `above` and `below`, and what it adds to the `lead`."""
    summary: str

    @property
    def reviews(self) -> pd.DataFrame:
        """The reviews of both items."""
        both = {why.item: why.reviews for why in (self.above, self.below)}
        return pd.concat(both, names=["item"]).reset_index("item").reset_index(drop=True)

    def to_dict(self) -> dict[str, Any]:
        """The comparison as plain values, ready for JSON."""
        return {
            "summary": self.summary,
            "steps": self.steps.to_dict("records"),
            "above": self.above.to_dict(),
            "below": self.below.to_dict(),
        }

    def __repr__(self) -> str:
        steps = self.steps.set_axis(["", self.above.item, self.below.item, "lead"], axis=1)
        tables = [table for table in (steps, self.reviews) if len(table)]
        written = (terminal_table(table.round(self.above.decimals)) for table in tables)
        return "\n\n".join([paragraph(self.summary), *written])


def head_to_head(explainer: Explainer, item: object, other: object) -> HeadToHead:
    """Compare two ranked items of one category, given in either order."""
    weighed, ratings = explainer.weighed, explainer.weighed.ranking.ratings
    pair = [explainer.position(item), explainer.position(other)]
    _require_rivals(explainer, *pair)
    first, second = sorted(pair, key=lambda one: weighed.ranking.ranks[one])
    above, below = explainer.explain_at(first), explainer.explain_at(second)
    steps = _steps(above, below, weighed.direction)
    sentences = [_standing(explainer, first, second)]
    if ratings.reached is None or ratings.reached[first] == ratings.reached[second]:
        sentences += _causes(steps, above, below)
    if both := set(weighed.ranking.holding(first)) & set(weighed.ranking.holding(second)):
        sentences.append(f"A constraint holds both: {some(sorted(both), 3)}.")
    reached = weighed.ranking.ratings.reached
    # Scores from different rounds are no judge's choice between the two.
    if reached is None or reached[first] == reached[second]:
        sentences += _shared_judges(explainer, first, second)
    return HeadToHead(above, below, steps, " ".join(sentences))


def _require_rivals(explainer: Explainer, first: int, second: int) -> None:
    weighed, names = explainer.weighed, explainer.weighed.ranking.ratings.items
    if first == second:
        raise InputError(f"{names[first]} is named twice.", "Name two items.", code="same-item")
    for why in map(explainer.explain_at, (first, second)):
        if why.rank is None:
            raise InputError(f"{why.item}: {why.summary}", code="not-ranked", place=why.item)
    if weighed.category[first] != weighed.category[second]:
        raise InputError(
            f"{names[first]} and {names[second]} are in different categories, so neither ranks "
            "above the other.",
            code="different-categories",
        )


def _steps(above: Explanation, below: Explanation, direction: int) -> pd.DataFrame:
    amounts: dict[str, list[float]] = {}
    if above.written and below.written:
        for side, why in enumerate((above, below)):
            amounts.setdefault("Plain mean", [0, 0])[side] = why.written[0].total
            for step in why.written[1:]:
                if step.change:
                    amounts.setdefault(step.what, [0, 0])[side] = step.change
    amounts["Score"] = [above.score, below.score]
    steps = pd.DataFrame(
        [(what, *both) for what, both in amounts.items()], columns=["step", "above", "below"]
    )
    lead = direction * (steps["above"] - steps["below"])
    return steps.assign(lead=lead.round(above.decimals) + 0.0)


def _standing(explainer: Explainer, first: int, second: int) -> str:
    weighed, ranking = explainer.weighed, explainer.weighed.ranking
    pair, reached = [first, second], ranking.ratings.reached
    a, b = map(quoted, ranking.ratings.items[pair])
    rank_a, rank_b = (ordinal(int(ranking.ranks[one]), weighed.ties[one] > 0) for one in pair)
    if rank_a == rank_b:
        return f"Neither is above the other: {a} and {b} both rank {rank_a}."
    ranks = f"{a} ranks {rank_a} and {b} {rank_b}"
    if reached is not None and reached[first] > reached[second]:
        return f"{ranks}, because {a} reached a later round."
    if gap := abs(ranking.scores[first] - ranking.scores[second]):
        return f"{ranks}: the score of {a} is better by {gap:.{weighed.decimals}f}."
    return f"{ranks}. The end of the scale holds both, and without it {a} would score better."


def _causes(steps: pd.DataFrame, above: Explanation, below: Explanation) -> list[str]:
    """What the plain means say, and then each step that favours one of the two."""
    leads = dict(zip(steps["step"][:-1], steps["lead"][:-1], strict=True))
    if not leads:
        return []

    def amount(lead: float) -> str:
        return f"{abs(lead):.{above.decimals}f} to {quoted((above if lead > 0 else below).item)}"

    by_mean = leads.pop("Plain mean")
    start = f"The plain mean gives a lead of {amount(by_mean)}."
    worth = [
        f"{what[0].lower()}{what[1:]} is worth {amount(lead)}"
        for what, lead in sorted(leads.items(), key=lambda step: -abs(step[1]))
        if lead
    ]
    rest = f"From there, {joined(worth)}." if worth else "No adjustment favours either."
    return [start if by_mean else "Their plain means are level.", rest]


def _shared_judges(explainer: Explainer, first: int, second: int) -> list[str]:
    """What the judges who saw both items said."""
    ratings, said = explainer.weighed.ranking.ratings, explainer.weighed.ranking.ratings.comparisons
    a, b = map(quoted, ratings.items[[first, second]])
    given = [
        pd.Series(ratings.score[ratings.item == one], ratings.judge[ratings.item == one])
        for one in (first, second)
    ]
    leads = explainer.weighed.direction * (given[0] - given[1]).dropna().to_numpy()
    compared = [
        int(np.count_nonzero((said.better == better) & (said.worse == worse)))
        for better, worse in ((first, second), (second, first))
    ]
    sentences = []
    if len(leads):
        tally = {f"preferred {a}": leads > 0, f"preferred {b}": leads < 0}
        tally["scored them alike"] = leads == 0
        counts = [f"{who.sum():,} {what}" for what, who in tally.items() if who.any()]
        sentences.append(f"{counted(len(leads), 'judge')} scored both: {joined(counts)}.")
    if any(compared):
        total = counted(sum(compared), "direct comparison")
        sentences.append(f"Judges put {a} ahead of {b} in {compared[0]:,} of {total}.")
    if ratings.panel[first] != ratings.panel[second]:
        return ["Their panels share no judge, so the order rests on how panels are compared."]
    return sentences or ["No judge saw both, so they are compared through other items."]
