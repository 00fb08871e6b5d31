"""Latent factors: tastes in which judges differ, learned from which items they agree on.

An item's quality becomes a vector of standard normal factors. The first is what all judges look
for, and each judge has a row of an offset and a loading on each factor. Inference is variational,
as in Bishop's "Variational principal components" (1999), so a taste that the scores do not support
shrinks to nothing. Scores are in units of their standard deviation, about each item's `level`.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.linalg.blas import dger

from sdrank.data.arrays import Floats, Ints, sum_by
from sdrank.data.threads import one_thread
from sdrank.inference import priors
from sdrank.inference.forecast import Additive, Forecast
from sdrank.inference.posterior import Posterior, stages

_MOST_WORK = 5e8
"""The most arithmetic for one step. A larger table gets fewer factors, or none."""
_WORK_FOR_ANSWER = 1.5e7
"""The arithmetic allowed for keeping up the fit after each answer."""
_TRIAL_STEPS, _MOST_STEPS = 2, 40
_SETTLED = 3e-3
_FIRST_NOISE, _LEAST_NOISE = 0.1, 1e-4
"""With less noise at first, or in the end, a noiseless table would lock in the first fit it met."""


@one_thread()
def forecast(posterior: Posterior, sign: int = 1) -> Forecast:
    """The richest forecast that the table's size allows and its scores support.

    One factor gives each judge a slope. Tastes are added only if they explain most of the noise.
    """
    additive, ratings = Additive.of(posterior, sign), posterior.ratings
    items, judges = len(ratings.items), len(ratings.judges)
    ranks = range(1, min(priors.FACTORS, judges) + 1)
    most = sum(_step_work(items, judges, rank) <= _MOST_WORK for rank in ranks)
    if not most or not len(ratings) or not np.ptp(ratings.score):
        return additive
    if most > 1 and ratings.reviews.max() > 2:
        tastes = Factors(posterior, additive, most)
        if tastes.settle(priors.FACTOR_EVIDENCE * np.mean(additive.noise / tastes.unit**2)):
            return tastes
    slopes = Factors(posterior, additive, 1)
    slopes.settle()
    return slopes


def _step_work(items: int, judges: int, rank: int) -> float:
    unknowns = judges * (rank + 1)
    # However few the judges, each item has small matrices of its own to invert.
    return unknowns**2 * (unknowns + items * rank) + 1000.0 * items * rank


class Factors:
    """A `Forecast` on dense items × judges arrays, started from the additive one."""

    expected: Floats
    heat_level: Floats
    """The prior mean of each item's first factor, for the rest of its heat's level."""
    covariance: Floats
    """Of all the judges' rows, column after column."""

    def __init__(self, posterior: Posterior, start: Additive, rank: int) -> None:
        ratings, self._work = posterior.ratings, 0.0
        item, judge, count = ratings.item, ratings.judge, len(ratings.judges)
        stage = stages(ratings)
        # A level for each heat would raise the table's rank, so tastes take it as a prior instead.
        common = (sum_by(stage, start.level) / np.bincount(stage))[stage]
        self.level = start.level if rank == 1 else common
        score = start.score - self.level[item]
        squares = sum_by(stage[item], score**2, stage.max() + 1) + score.var()
        units = np.sqrt(squares / (np.bincount(stage, ratings.reviews) + 1))
        self.unit = np.where(units > 0, units, 1)[stage]
        score /= self.unit[item]
        self.weight, self.score, self.unseen = np.zeros((3, len(ratings.items), count))
        noise = start.noise / self.unit**2
        self.item_noise = np.maximum(noise / noise.mean(), 0.01)
        self.weight[item, judge] = ratings.confidence / ratings.confidence.mean()
        self.weight /= self.item_noise[:, None]
        self.score[item, judge], self.unseen[self.weight == 0] = score, 1
        self.share = start.counts / start.counts.sum()

        self.rows = np.zeros((count, rank + 1))
        self.rows[:, 0] = start.offset * ((start.scale / self.unit) @ (1 - self.unseen))
        self.rows[:, 0] /= np.maximum(ratings.load, 1)
        quality = np.sqrt(max(np.mean(start.spread / self.unit**2), 0.01))
        self.heat_level = (start.level - self.level) / self.unit / quality
        self.rows[:, 1] = quality * np.array([1, 0, -1])[posterior.kind]
        self.rows[:, 2:] = self._first_tastes(posterior.heats, rank - 1)
        self.noise = np.full(count, max(noise.mean(), _FIRST_NOISE))
        # The tastes have no typical loading, and the other two columns an unknown one.
        self.typical = np.append([0, quality], np.zeros(rank - 1))
        self.typical_variance = np.append([1, priors.LOADING_VARIANCE * 3], np.zeros(rank - 1))
        self.guess = np.full(rank + 1, priors.LOADING_VARIANCE)
        self.guess[0] += self.rows[:, 0].var()
        self.spread = self.guess.copy()
        self.doubt = np.zeros((count, rank + 1, rank + 1))
        self.places = np.arange(self.rows.size).reshape(rank + 1, -1).T
        self._fit_items()

    def variance(self) -> Floats:
        """Roughly: the judges' offsets count as independent."""
        own = self.item_noise * (self.unseen @ (self.share**2 * self.noise))
        own += self.unseen @ (self.share**2 * self.covariance.diagonal()[: len(self.noise)])
        loadings = self.unseen @ (self.share[:, None] * self.rows[:, 1:])
        factors = (_outer(loadings) * self.item_covariance).sum(axis=(1, 2))
        return self.unit**2 * (factors + own)

    def explained(self, items: Ints, judges: Ints) -> Floats:
        count, width = self.rows.shape
        loadings, terms = self.rows[:, 1:], self.terms[items]
        unseen = self.unseen[items] * self.share

        # `cell` is the review's variance and `shift` its covariance with the item's mean.
        # First through the item's own factors and the judge's noise.
        along = self.item_covariance[items] @ loadings.T
        noise = self.item_noise[items, None] * self.noise
        cell = (along * loadings.T).sum(axis=1) + noise
        shift = np.einsum("ia,iaj->ij", unseen @ loadings, along) + noise * self.share

        # Then through the judges' rows, on which a cell depends directly and by way of its item.
        slopes = self._coupling(items, -self.item_covariance[items])
        target = np.einsum("ia,iag->ig", unseen @ loadings, slopes)
        target += (terms[:, :, None] * unseen[:, None]).reshape(len(items), -1)
        stacked = np.concatenate([slopes, target[:, None]], axis=1)
        moves = (stacked.reshape(-1, self.rows.size) @ self.covariance).reshape(stacked.shape)
        direct = np.einsum("ic,iacj->iaj", terms, moves.reshape(len(items), -1, width, count))
        by_item = moves @ slopes.transpose(0, 2, 1) @ loadings.T
        blocks = self.covariance[self.places[:, :, None], self.places[:, None, :]]
        cell += _outer(terms).reshape(len(items), -1) @ blocks.reshape(count, -1).T
        cell += ((2 * direct + by_item)[:, :-1] * loadings.T).sum(axis=1)
        shift += (direct + by_item)[:, -1]
        return self.unit[items, None] ** 2 * np.take_along_axis(shift**2 / cell, judges, axis=1)

    def suppose(self, items: Ints, judges: Ints) -> None:
        for item, judge in zip(items, judges, strict=True):
            self._condition(item, judge, self.terms[item] @ self.rows[judge])
        self._fit_items()

    def learn(self, item: int, judge: int, score: float) -> None:
        self._condition(item, judge, (score - self.level[item]) / self.unit[item])
        self._fit_items()
        self._work += _WORK_FOR_ANSWER
        if self._work >= _step_work(len(self.terms), len(self.rows), self.terms.shape[1] - 1):
            self.refine()

    def settle(self, noise: float = np.inf) -> bool:
        """Refine until little changes, and say whether the noise variance fell below `noise`."""
        for step in range(_MOST_STEPS):
            expected, before = self.expected, self.noise.mean()
            self.refine()
            left = self.noise.mean()
            hopeless = step >= _TRIAL_STEPS and left > max(noise, 0.95 * before)
            still = np.abs((self.expected - expected) / self.unit).max() < _SETTLED
            if hopeless or (still and left > 0.99 * before):
                break
        return bool(self.noise.mean() < noise)

    def refine(self) -> None:
        """A Gauss-Newton step on all the judges' rows, and then new variances.

        Alternating between items and judges crawls when panels are barely linked, since a whole
        panel must move at once. A step with the items' factors eliminated makes that move.
        """
        (count, width), rows = self.rows.shape, self.rows
        moments, scores = self._judge_sums()
        blocks = moments / self.noise[:, None, None] + np.diag(1 / self.spread)
        # The typical judge, about whom the rows scatter, is integrated out.
        mean, common = rows.mean(axis=0), 1 / (self.spread + count * self.typical_variance)
        gradient = (scores - np.einsum("jab,jb->ja", moments, rows)) / self.noise[:, None]
        gradient += (mean - rows) / self.spread + (self.typical - mean) * common
        roots = np.asarray(np.linalg.cholesky(self.item_covariance, upper=True), float)
        absorbed = self._coupling(slice(None), roots).reshape(-1, rows.size)
        hessian = -(absorbed.T @ absorbed)
        hessian[self.places[:, :, None], self.places[:, None, :]] += blocks
        by_column = np.einsum("ajak->ajk", hessian.reshape(width, count, width, count))
        by_column += ((common - 1 / self.spread) / count)[:, None, None]
        root = cholesky(hessian.T, lower=True, overwrite_a=True, check_finite=False)
        lower = lapack.dpotri(root, lower=1, overwrite_c=1)[0]
        self.covariance = np.ascontiguousarray(lower + np.tril(lower, -1).T)
        self.rows = rows + (self.covariance @ gradient.T.ravel())[self.places]
        self.doubt = np.asarray(np.linalg.inv(blocks), float)
        self._fit_items()
        self._revise_variances()
        self._fit_items()
        self._work = 0.0

    def _revise_variances(self) -> None:
        """Each judge's noise and the scatter of the rows, each drawn toward what is typical."""
        (count, width), (moments, scores) = self.rows.shape, self._judge_sums()
        misfit = (self.weight * self.score**2).sum(axis=0) - 2 * (scores * self.rows).sum(axis=1)
        misfit += (moments * (_outer(self.rows) + self.doubt)).sum(axis=(1, 2))
        load = len(self.unseen) - self.unseen.sum(axis=0)
        common = (misfit / self.noise).sum() / (load / self.noise).sum()
        noise = (misfit + priors.PRIOR_WEIGHT * common) / (load + priors.PRIOR_WEIGHT)
        self.noise = np.maximum(noise, _LEAST_NOISE)

        blocks = self.covariance.reshape(width, count, width, count)
        scatter = count * self.rows.var(axis=0) + np.einsum("ajaj->a", blocks)
        scatter -= np.einsum("ajak->a", blocks) / count
        self.spread = (scatter + priors.FREEDOM * self.guess) / (count - 1 + priors.FREEDOM)
        # The tastes share one variance, since any rotation of them is the same model.
        self.spread[2:] = self.spread[2:].sum() / max(width - 2, 1)

    def _fit_items(self) -> None:
        """Each item's factors from its own reviews. `terms` is 1 and then their expected values."""
        precision, loadings = self.weight / self.noise, self.rows[:, 1:]
        moments = _summed(precision, (_outer(self.rows) + self.doubt)[:, :, 1:])
        identity = np.eye(loadings.shape[1])
        self.item_covariance = np.asarray(np.linalg.inv(moments[:, 1:] + identity), float)
        pull = (precision * self.score) @ loadings - moments[:, 0]
        pull[:, 0] += self.heat_level
        factors = np.einsum("iab,ib->ia", self.item_covariance, pull)
        self.terms = np.column_stack([np.ones(len(factors)), factors])
        filled = self.score + self.unseen * (self.terms @ self.rows.T)
        self.expected = self.level + self.unit * (filled @ self.share)

    def _judge_sums(self) -> tuple[Floats, Floats]:
        """Over each judge's reviews: the terms' expected outer products, and terms × score."""
        products = _outer(self.terms)
        products[:, 1:, 1:] += self.item_covariance
        return _summed(self.weight.T, products), (self.weight * self.score).T @ self.terms

    def _coupling(self, items: Ints | slice, left: Floats) -> Floats:
        """The Hessian between these items' factors and the rows, each block after `left`."""
        pull = (left @ self.rows[:, 1:].T) * (self.weight[items] / self.noise)[:, None]
        blocks = pull[:, :, None, :] * self.terms[items][:, None, :, None]
        return blocks.reshape(*pull.shape[:2], -1)

    def _condition(self, item: int, judge: int, score: float) -> None:
        """A Kalman update of the judges' rows."""
        terms, row, own = self.terms[item], self.rows[judge], self.item_covariance[item]
        slope = row[1:] @ self._coupling(np.array([item]), -own[None])[0]
        slope[self.places[judge]] += terms
        move = slope @ self.covariance
        weight = 1 / self.item_noise[item]
        variance = slope @ move + row[1:] @ own @ row[1:] + self.noise[judge] / weight
        self.covariance = dger(-1 / variance, move, move, a=self.covariance.T, overwrite_a=1).T
        self.rows = self.rows + move[self.places] * (score - terms @ row) / variance
        cell = item, judge
        self.weight[cell], self.score[cell], self.unseen[cell] = weight, score, 0

    def _first_tastes(self, heat: Ints, count: int) -> Floats:
        """The principal axes of each heat's residuals. Those of the whole table would each see
        only one heat."""
        if not count:
            return np.empty((len(self.rows), 0))
        seen = 1 - self.unseen
        left = (self.score - self.rows[:, 0]) * seen
        left -= seen * (left.sum(axis=1) / np.maximum(seen.sum(axis=1), 1))[:, None]
        members = heat == np.unique(heat)[:, None]
        home = (members @ seen / members.sum(axis=1, keepdims=True)).argmax(axis=0)
        tastes = np.zeros((len(home), count))
        for own in np.unique(home):
            items, size, judges = np.linalg.svd(left[members[own]][:, home == own], False)
            # The skew fixes each axis's sign, which would otherwise depend on the names.
            axes = judges.T * size * np.sign((items**3).sum(axis=0)) / np.sqrt(len(items))
            tastes[home == own, : len(size)] = axes[:, :count]
        return tastes


def _outer(rows: Floats) -> Floats:
    """Each row's outer product with itself."""
    return rows[:, :, None] * rows[:, None, :]


def _summed(weights: Floats, blocks: Floats) -> Floats:
    """For each row of weights, that weighted sum of the blocks."""
    return (weights @ blocks.reshape(len(blocks), -1)).reshape(-1, *blocks.shape[1:])
