"""Which review is worth most: the knowledge gradient at the cutoff (Frazier and Powell, 2008)."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.ratings import Ratings
from sdrank.inference.cutoff.beliefs import Beliefs

# Only this many items, those with most at stake, have each of their cells weighed.
_SHORTLIST = 24
# In standard units. An item with no rival gets this margin, so that it is asked about last.
_NO_CONTEST = 100.0


class Question(NamedTuple):
    """A cell to ask for, by position."""

    item: int
    judge: int
    explained: float
    """The variance of the item's mean that the answer should remove."""


class Panels:
    """Which items and judges are linked by reviews, kept up as more are asked for."""

    def __init__(self, ratings: Ratings) -> None:
        self.of_item = ratings.panel.copy()
        self.of_judge = np.full(len(ratings.judges), -1)
        self.of_judge[ratings.judge] = ratings.panel[ratings.item]

    def bridges(self) -> Mask | None:
        """The cells that would join two panels, or None if there are not two."""
        item, judge = self.of_item, self.of_judge
        if len(np.unique(judge[judge >= 0])) < 2:
            return None
        return (item[:, None] != judge) & (item >= 0)[:, None] & (judge >= 0)

    def join(self, item: int, judge: int) -> bool:
        """Record a review, and say whether it joined two panels."""
        low, high = sorted((self.of_item[item], self.of_judge[judge]))
        label = high if high >= 0 else self.of_item.max() + 1
        if low >= 0:
            self.of_item[self.of_item == low] = self.of_judge[self.of_judge == low] = label
        self.of_item[item] = self.of_judge[judge] = label
        return bool(0 <= low < high)


class Contest:
    """The race for the top places, in each category if there are any."""

    def __init__(self, ratings: Ratings, top: int) -> None:
        self.top = min(top, len(ratings.items))
        self.panels = Panels(ratings)
        names = np.zeros(len(ratings.items)) if ratings.category is None else ratings.category
        self._category = pd.factorize(names)[0]
        sizes = np.bincount(self._category)
        self._first = np.cumsum(sizes) - sizes
        self.contested = sizes[self._category] > top
        judged = np.zeros((len(sizes), len(ratings.judges)), dtype=bool)
        judged[self._category[ratings.item], ratings.judge] = True
        judged |= ratings.load == 0
        self._judged = judged

    def away(self, item: Ints, judge: Ints) -> Mask:
        """Which of these judges have scored only in other categories than their item's."""
        return ~self._judged[self._category[item], judge]

    def margins(self, expected: Floats) -> Floats:
        """How far each item is from its nearest rival on the other side of the cutoff."""
        ordered = expected[np.lexsort((-expected, self._category))]
        place = np.minimum(self._first + self.top, len(ordered) - 1)[self._category]
        margin = np.maximum(expected - ordered[place], ordered[place - 1] - expected)
        return np.where(self.contested, margin, _NO_CONTEST)

    def best_question(
        self,
        beliefs: Beliefs,
        askable: Mask,
        pending: Floats | None = None,
        ease: Floats | None = None,
    ) -> Question:
        """The open cell worth most. There must be one.

        `pending` is the variance that unanswered questions will remove from each item, and
        `ease` multiplies the worth of each judge's reviews.
        """
        pending = np.zeros(len(askable)) if pending is None else pending
        eligible = self._eligible(askable, beliefs.table.reviews == 0)
        margin = self.margins(beliefs.expected)
        stake = worth(margin, pending, beliefs.variance())
        items = np.flatnonzero(eligible.any(axis=1))
        items = items[np.argsort(-stake[items], kind="stable")[:_SHORTLIST]]
        explained = beliefs.explained(items)
        gain = worth(margin[items, None], pending[items, None], explained)
        gain = np.where(eligible[items], gain if ease is None else gain * ease, -np.inf)
        row, judge = divmod(int(gain.argmax()), gain.shape[1])
        return Question(int(items[row]), judge, explained[row, judge])

    def _eligible(self, askable: Mask, unrated: Mask) -> Mask:
        """Judges keep to their categories; unrated items come first, and then bridges."""
        at_home = askable
        if not self._judged.all():
            at_home = askable & self._judged[self._category]
            askable = np.where(at_home.any(axis=1, keepdims=True), at_home, askable)
        if askable[unrated].any():
            return askable & unrated[:, None]
        bridges = self.panels.bridges()
        if bridges is not None and (bridges := bridges & at_home).any():
            return bridges
        return askable


def worth(margin: Floats, pending: Floats, explained: Floats) -> Floats:
    """What removing `explained` variance, after `pending`, should add to the winners' total."""
    return _overshoot(margin, pending + explained) - _overshoot(margin, pending)


def _overshoot(margin: Floats, variance: Floats) -> Floats:
    """E max(move − margin, 0), for a move with Student's tails: the variance is only estimated.

    This is the closed form for four degrees of freedom, arranged so that nothing cancels.
    """
    root = np.sqrt(margin**2 + 4 * variance)
    return 2 * variance**2 / np.maximum(root * (margin**2 + 2 * variance + margin * root), 1e-300)
