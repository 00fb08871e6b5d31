"""The race for the top places, and a review's knowledge gradient (Frazier and Powell, 2008)."""

import numpy as np

from sdrank.data.arrays import Floats, Mask
from sdrank.data.ratings import Ratings
from sdrank.inference.posterior import categories

_NO_CONTEST = 100.0
"""An item with no rival is taken to be this many standard deviations from the line."""


class Contest:
    """Who competes with whom, for how many places."""

    def __init__(self, ratings: Ratings, top: int) -> None:
        self.category = categories(ratings)
        size = len(self.category)
        self.running: Mask = (
            np.ones(size, bool) if ratings.withdrawn is None else ~ratings.withdrawn
        )
        """The items that are still being judged: not withdrawn, nor out of a knockout."""
        if ratings.reached is not None:
            last = np.zeros(self.category.max() + 1, dtype=np.int64)
            np.maximum.at(last, self.category[self.running], ratings.reached[self.running])
            self.running &= ratings.reached == last[self.category]
        self.top = min(top, size)
        self._sizes = np.bincount(self.category, self.running).astype(np.int64)
        self.contested: Mask = self.running & (self._sizes[self.category] > top)

    def margins(self, expected: Floats, variance: Floats) -> tuple[Floats, Floats]:
        """How far each item is from its nearest rival across the line, and from the line."""
        merit, category = expected[self.running], self.category[self.running]
        if category.any():
            ordered = merit[np.lexsort((-merit, category))]
            place = np.minimum(np.cumsum(self._sizes) - self._sizes + self.top, len(merit) - 1)
            last_in, first_out = ordered[[place - 1, place]][:, self.category]
        elif len(merit) > self.top:
            last_in, first_out = -np.partition(-merit, [self.top - 1, self.top])[self.top - 1 :][:2]
        else:
            last_in = first_out = expected
        far = _NO_CONTEST * np.sqrt(variance)
        rival = np.maximum(expected - first_out, last_in - expected)
        line = np.abs(expected - (last_in + first_out) / 2)
        return np.where(self.contested, rival, far), np.where(self.contested, line, far)


def knowledge_gradient(margin: Floats, pending: Floats, explained: Floats) -> Floats:
    """What removing `explained` variance, after `pending`, should add to the winners' total."""
    return _overshoot(margin, pending + explained) - _overshoot(margin, pending)


def _overshoot(margin: Floats, variance: Floats) -> Floats:
    """E max(move − margin, 0), for a move with Student's tails: the variance is only estimated.

    This is the closed form for four degrees of freedom, arranged so that nothing cancels.
    """
    root = np.sqrt(margin**2 + 4 * variance)
    return 2 * variance**2 / np.maximum(root * (margin**2 + 2 * variance + margin * root), 1e-300)


def wrong_side(distance: Floats, variance: Floats, explained: Floats) -> Floats:
    """The chance that an item is on the wrong side of the line once `explained` is known.

    The truth and the future estimate are jointly normal, and this is the chance that they lie on
    opposite sides: twice Owen's T function.
    """
    from scipy.special import owens_t

    variance = np.maximum(variance, 1e-300)
    known = np.clip(explained / variance, 1e-12, 1)
    return 2 * owens_t(distance / np.sqrt(variance), np.sqrt(1 / known - 1))
