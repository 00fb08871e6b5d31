"""The standard error of a score that rests on comparisons alone."""

import numpy as np

from sdrank.arrays import Floats
from sdrank.ranking import Ranking


def comparison_errors(ranking: Ranking) -> Floats:
    """Each item's standard error, under Thurstone's model of a judge who sees gaps with noise."""
    from scipy.special import log_ndtr

    said, scores, size = ranking.ratings.comparisons, ranking.scores, len(ranking.scores)
    gap = (scores[said.better] - scores[said.worse]) * ranking.settings.sign
    measured = ~np.isnan(said.margin)
    spread = max(float(np.nanstd(scores)), ranking.step)
    information = np.empty(len(said))
    if measured.any():
        # One imagined miss, as large as the scores' spread, keeps a perfect fit from being certain.
        misses = np.sum((gap - said.margin)[measured] ** 2) + spread**2
        fitted = len(np.union1d(said.better[measured], said.worse[measured])) - 1
        information[measured] = (max(measured.sum() - fitted, 0) + 1) / misses
    if not measured.all():
        noise = _noise(gap[~measured], spread)
        clear = gap[~measured] / noise
        information[~measured] = np.exp(-(clear**2) - log_ndtr(clear) - log_ndtr(-clear))
        information[~measured] /= 2 * np.pi * noise**2
    # One judge's comparisons of an item share one impression of it, so n count as about (n + 1)/3.
    item = np.concatenate([said.better, said.worse])
    cell = np.unique(np.tile(said.judge, 2) * size + item, return_inverse=True)[1]
    repeats = np.bincount(cell)[cell]
    shares = np.tile(information, 2) * np.minimum(3 / (repeats + 1), 1)
    return 1 / np.sqrt(np.bincount(item, shares, size) + 1 / spread**2)


def _noise(gap: Floats, spread: float) -> float:
    """The noise that best explains how often, and how far, the scores contradict a comparison."""
    from scipy.special import log_ndtr

    steps = np.linspace(-3, 3, 31)
    gaps, counts = np.unique(gap, return_counts=True)
    likelihood = np.array([counts @ log_ndtr(gaps / (spread * np.exp(step))) for step in steps])
    return float(spread * np.exp(steps[np.argmax(likelihood - steps**2 / 2)]))
