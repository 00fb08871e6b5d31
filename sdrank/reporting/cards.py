"""An item's explanation, cut to a size that fits on a card."""

from typing import NamedTuple

import numpy as np

from sdrank.data.errors import counted
from sdrank.ranking.diagnostics.explanation import Explanation, Review


class Card(NamedTuple):
    """`rest` stands for the reviews that are not listed, so the weights still add up."""

    explanation: Explanation
    listed: list[Review]
    rest: Review | None


def make_card(explanation: Explanation, most: int) -> Card:
    """List at most so many reviews: all of them, or those farthest from the item's score."""
    reviews = list(explanation.lines)
    rest = None
    if len(reviews) > most:
        reviews.sort(key=lambda review: -abs(review.score - explanation.score))
        reviews, rest = reviews[: most - 1], _merged(reviews[most - 1 :])
    reviews.sort(key=lambda review: (-review.score, review.judge))
    return Card(explanation, reviews, rest)


def _merged(reviews: list[Review]) -> Review:
    columns = np.array([review[1:] for review in reviews])
    weight = columns[:, -1]
    averages = np.average(columns[:, :-1], axis=0, weights=weight if weight.sum() > 0 else None)
    return Review(counted(len(reviews), "other"), *np.append(averages, weight.sum()).tolist())
