"""The reviews as dense items × judges arrays, which take one more review at no cost."""

import numpy as np

from sdrank.data.arrays import sum_by
from sdrank.data.ratings import Ratings


class Table:
    """Reviews in standard units: the first scores have mean 0 and variance 1."""

    def __init__(self, ratings: Ratings) -> None:
        cells, shape = (ratings.item, ratings.judge), (len(ratings.items), len(ratings.judges))
        self.centre, self.unit = 0.0, 1.0
        weight = ratings.confidence
        if len(ratings):
            self.centre, weight = ratings.score.mean(), weight / weight.mean()
            if width := np.ptp(ratings.score):
                self.unit = width * (ratings.score / width).std()
        score = (ratings.score - self.centre) / self.unit

        self.unseen, self.weight, self.weighted = np.ones(shape), np.zeros(shape), np.zeros(shape)
        self.unseen[cells], self.weight[cells], self.weighted[cells] = 0, weight, weight * score
        self.reviews, self.load = ratings.reviews.copy(), ratings.load.copy()
        self.totals = sum_by(ratings.item, score, shape[0])
        self.squares = sum_by(ratings.judge, weight * score**2, shape[1])

    def add(self, item: int, judge: int, score: float) -> None:
        """Enter a review of typical weight, in standard units."""
        self.unseen[item, judge], self.weight[item, judge] = 0, 1
        self.weighted[item, judge] = score
        self.reviews[item] += 1
        self.load[judge] += 1
        self.totals[item] += score
        self.squares[judge] += score**2
