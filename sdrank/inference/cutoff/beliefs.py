"""What is believed of each item's mean over all judges, and what one more review would tell."""

import numpy as np
from scipy.linalg.blas import dger

from sdrank.data.arrays import Floats, Ints
from sdrank.data.ratings import Ratings
from sdrank.inference.cutoff.factors import coupling, fit_items, outer
from sdrank.inference.cutoff.fitting import refine, step_cost
from sdrank.inference.cutoff.start import check_size, first_model
from sdrank.inference.cutoff.table import Table

# Offsets alone are linear, and one step finds them. Loadings need several.
_STEPS_FOR_LOADINGS, _MOST_STEPS = 8, 40
_SETTLED = 1e-3
# The arithmetic allowed for a whole fit, and for keeping it up after each answer.
_WORK_FOR_FIT = 1e10
_WORK_FOR_ANSWER = 2.1e7


class Beliefs:
    """The fitted factor model of some ratings. Only `scores` and `learn` use the file's units."""

    expected: Floats
    """Each item's expected mean over all judges, of which its scores are a known part."""

    def __init__(self, ratings: Ratings) -> None:
        check_size(ratings)
        self.table = Table(ratings)
        self.model = first_model(ratings, self.table)
        self._update_items()
        least = _STEPS_FOR_LOADINGS if self.model.joint > 1 else 1
        for _ in range(int(np.clip(_WORK_FOR_FIT / step_cost(self.model), least, _MOST_STEPS))):
            before, noise = self.expected, self.model.noise.mean()
            self._refine()
            moved = np.abs(self.expected - before).max()
            if moved < _SETTLED and self.model.noise.mean() > (1 - 10 * _SETTLED) * noise:
                break

    def scores(self) -> Floats:
        """`expected` in the file's units, without the digits that would split a true tie."""
        return self.table.centre + self.table.unit * np.round(self.expected, 9)

    def variance(self) -> Floats:
        """Roughly the variance of each item's mean: judges' offsets count as independent."""
        model, count = self.model, len(self.model.judges)
        own = model.noise + np.diag(self._covariance)[:count]
        unseen = self.table.unseen @ np.column_stack([own, model.loadings]) / count
        factors = (outer(unseen[:, 1:]) * self._items.covariance).sum(axis=(1, 2))
        return factors + unseen[:, 0] / count

    def explained(self, items: Ints) -> Floats:
        """These items × judges: the variance of the item's mean that the review would remove."""
        model, (count, joint) = self.model, (len(self.model.judges), self.model.joint)
        slopes = self._slopes(items)
        terms, covariance = self._items.terms[items, :joint], self._items.covariance[items]
        reads = np.column_stack([np.ones(count), model.loadings])
        unseen = self.table.unseen[items] / count

        # `cell` is the review's variance and `shift` its covariance with the item's mean.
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
        blocks = self._covariance[model.places[:, :, None], model.places[:, None, :]]
        cell += outer(terms).reshape(len(items), -1) @ blocks.reshape(count, -1).T
        cell += ((2 * direct + by_item)[:, :-1] * reads.T).sum(axis=1)
        shift += (direct + by_item)[:, -1]
        return shift**2 / cell

    def learn(self, item: int, judge: int, score: float) -> None:
        """Take in an answer, and refit as often as is affordable."""
        self._condition(item, judge, (score - self.table.centre) / self.table.unit)
        self._work += _WORK_FOR_ANSWER
        if self._work >= step_cost(self.model):
            self._refine()

    def suppose(self, item: int, judge: int) -> None:
        """Take in a review that has been asked for, as if it will be just what is expected."""
        self._condition(item, judge, None)

    def _refine(self) -> None:
        self.model, self._covariance = refine(self.table, self.model, self._items)
        self._update_items()
        self._work = 0.0

    def _update_items(self) -> None:
        table, count = self.table, len(self.model.judges)
        self._items = items = fit_items(table, self.model)
        unseen = (table.unseen @ self.model.judges * items.terms).sum(axis=1)
        self.expected = (table.totals + unseen + (count - table.reviews) * items.level) / count

    def _condition(self, item: int, judge: int, score: float | None) -> None:
        """A Kalman update of the shared vector; the item's factors then follow."""
        model, items = self.model, self._items
        terms, loadings = items.terms[item], model.loadings[judge]
        expected = terms @ model.judges[judge] + items.level[item]
        score = expected if score is None else score
        slope = np.append(1, loadings) @ self._slopes(np.array([item]))[0]
        slope[model.places[judge]] += terms[: model.joint]
        move = slope @ self._covariance
        variance = slope @ move + loadings @ items.covariance[item] @ loadings + model.noise[judge]
        self._covariance = dger(-1 / variance, move, move, a=self._covariance.T, overwrite_a=1).T
        self.model = model.moved(move * (score - expected) / variance)
        self.table.add(item, judge, score)
        self._update_items()

    def _slopes(self, rows: Ints) -> Floats:
        """How each item's level, and then each of its factors, moves with the shared vector."""
        model, items = self.model, self._items
        level = np.zeros((len(rows), 1, model.unknowns))
        level[:, 0, model.places.size :] = model.heats[rows]
        factors = coupling(self.table, model, items, rows, -items.covariance[rows])
        return np.concatenate([level, factors], axis=1)
