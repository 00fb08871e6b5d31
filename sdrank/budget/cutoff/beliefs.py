"""What is believed of each item's mean over all judges, and what one more review would tell."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.linalg.blas import dger

from sdrank.arrays import Floats, Ints
from sdrank.budget.cutoff.factors import by_judge, fit_items, outer
from sdrank.budget.cutoff.fitting import refine, step_cost
from sdrank.budget.cutoff.start import first_model
from sdrank.ratings import Ratings

_MOST_STEPS = 40
_SETTLED = 1e-3
# The arithmetic allowed for a whole fit, and for keeping it up after each answer.
_WORK_FOR_FIT = 1e10
_WORK_FOR_ANSWER = 5e7


class Beliefs:
    """The fitted factor model of some ratings. Only `scores` and `learn` use the file's units."""

    def __init__(self, ratings: Ratings) -> None:
        scores = ratings.score if len(ratings) else np.zeros(1)
        self._centre = scores.mean()
        self._unit = scores.std() if np.ptp(scores) else 1.0
        self.ratings = replace(
            ratings,
            score=(ratings.score - self._centre) / self._unit,
            confidence=ratings.confidence / (ratings.confidence.mean() if len(ratings) else 1),
        )
        self.model = first_model(self.ratings)
        self._items = fit_items(self.ratings, self.model)
        for _ in range(int(np.clip(_WORK_FOR_FIT / step_cost(self.model), 1, _MOST_STEPS))):
            before, noise = self.expected(), self.model.noise.mean()
            self._refine()
            moved = np.abs(self.expected() - before).max()
            if moved < _SETTLED and self.model.noise.mean() > (1 - 10 * _SETTLED) * noise:
                break

    def expected(self) -> Floats:
        """Each item's expected mean over all judges, of which its scores are a known part."""
        model, count = self.model, len(self.model.judges)
        errors = np.bincount(self.ratings.item, self._items.residual, len(self.ratings.items))
        fitted = self._items.terms @ model.judges.mean(axis=0) + model.heats @ model.levels
        return fitted + errors / count

    def scores(self) -> Floats:
        """`expected` in the file's units, without the digits that would split a true tie."""
        return self._centre + self._unit * np.round(self.expected(), 9)

    def variance(self) -> Floats:
        """Roughly the variance of each item's mean: judges' offsets count as independent."""
        model, count = self.model, len(self.model.judges)
        own = model.noise + np.diag(self._covariance)[:count]
        totals = np.column_stack([own, model.loadings])
        seen = by_judge(self.ratings, np.ones(len(self.ratings)))
        unseen = (totals.sum(axis=0) - seen.T @ totals) / count
        factors = (outer(unseen[:, 1:]) * self._items.covariance).sum(axis=(1, 2))
        return np.maximum(factors + unseen[:, 0] / count, 0)

    def explained(self, items: Ints) -> Floats:
        """These items × judges: the variance of the item's mean that the review would remove."""
        model, (count, joint) = self.model, (len(self.model.judges), self.model.joint)
        slopes = self._slopes(items)
        terms, covariance = self._items.terms[items, :joint], self._items.covariance[items]
        reads = np.column_stack([np.ones(count), model.loadings])
        unseen = (self._items.precision[:, items].toarray().T == 0) / count

        # Through the item's own factors and the judge's noise.
        along = covariance @ model.loadings.T
        cell = (along * model.loadings.T).sum(axis=1) + model.noise
        shift = np.einsum("ia,iaj->ij", unseen @ model.loadings, along) + model.noise / count

        # Through the shared vector, on which a cell depends directly and by way of its item.
        target = np.einsum("ia,iag->ig", unseen @ reads, slopes)
        target[:, : joint * count] += (terms[:, :, None] * unseen[:, None]).reshape(len(items), -1)
        stacked = np.concatenate([slopes, target[:, None]], axis=1)
        moves = (stacked.reshape(-1, model.unknowns) @ self._covariance).reshape(stacked.shape)
        by_column = moves[:, :, : joint * count].reshape(len(items), -1, joint, count)
        direct = np.einsum("ic,iacj->iaj", terms, by_column)
        by_item = moves @ slopes.transpose(0, 2, 1) @ reads.T
        place = np.arange(joint * count).reshape(joint, count).T
        blocks = self._covariance[place[:, :, None], place[:, None, :]]
        cell += outer(terms).reshape(len(items), -1) @ blocks.reshape(count, -1).T
        cell += ((2 * direct + by_item)[:, :-1] * reads.T).sum(axis=1)
        shift += (direct + by_item)[:, -1]
        return shift**2 / cell

    def learn(self, item: int, judge: int, score: float) -> None:
        """Take in an answer, and refit as often as is affordable."""
        self._condition(item, judge, (score - self._centre) / self._unit)
        self._work += _WORK_FOR_ANSWER
        if self._work >= step_cost(self.model):
            self._refine()

    def suppose(self, item: int, judge: int) -> None:
        """Take in a review that has been asked for, as if it will be just what is expected."""
        self._condition(item, judge, None)

    def _refine(self) -> None:
        self.model, self._covariance = refine(self.ratings, self.model, self._items)
        self._items = fit_items(self.ratings, self.model)
        self._work = 0.0

    def _condition(self, item: int, judge: int, score: float | None) -> None:
        """A Kalman update of the shared vector; the item's factors then follow."""
        model, old, count = self.model, self.ratings, len(self.model.judges)
        terms, loadings = self._items.terms[item], model.loadings[judge]
        expected = terms @ model.judges[judge] + (model.heats @ model.levels)[item]
        score = expected if score is None else score
        slope = np.append(1, loadings) @ self._slopes(np.array([item]))[0]
        slope[judge : model.joint * count : count] += terms[: model.joint]
        used = np.flatnonzero(slope)
        move = slope[used] @ self._covariance[used]
        variance = slope @ move + loadings @ self._items.covariance[item] @ loadings
        variance += model.noise[judge]
        self._covariance = dger(-1 / variance, move, move, a=self._covariance.T, overwrite_a=1).T
        self.model = model.moved(move * (score - expected) / variance)
        self.ratings = old.with_reviews(
            np.append(old.item, item),
            np.append(old.judge, judge),
            np.append(old.score, score),
            np.append(old.confidence, 1.0),
        )
        self._items = fit_items(self.ratings, self.model)

    def _slopes(self, items: Ints) -> Floats:
        """How each item's level, and then each of its factors, moves with the shared vector."""
        model, (count, rank) = self.model, self.model.loadings.shape
        precision = self._items.precision[:, items].toarray().T
        pull = -(self._items.covariance[items] @ model.loadings.T) * precision[:, None]
        terms, heats = self._items.terms[items, : model.joint], model.heats[items].toarray()
        split = model.joint * count
        slopes = np.zeros((len(items), rank + 1, model.unknowns))
        slopes[:, 0, split:] = heats
        slopes[:, 1:, split:] = pull.sum(axis=2)[:, :, None] * heats[:, None]
        by_column = pull[:, :, None, :] * terms[:, None, :, None]
        slopes[:, 1:, :split] = by_column.reshape(len(items), rank, split)
        return slopes
