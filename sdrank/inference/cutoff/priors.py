"""What is assumed before any score is seen, and how the scores revise it. All in standard units."""

import numpy as np

from sdrank.data.arrays import Floats, Ints
from sdrank.inference.cutoff.factors import FactorModel, JudgeSums, outer

# Each triple is for a judge's offset, loading on quality, and loading on any taste.
_TYPICAL_JUDGE = (0.0, 0.7, 0.0)
_DOUBT_ABOUT_TYPICAL = (4.0, 0.1, 0.0)
_SPREAD = (0.15, 0.04, 0.03)
# The guess at a spread counts as this many judges, and the common noise as this many reviews.
_SPREAD_WEIGHT = 3.0
_NOISE_WEIGHT = 20.0
LEAST_NOISE = 1e-3
"""Below this a noiseless table would lock in whichever fit it met first."""

# The variance between heats over that within. The plain mean acts as if it were about a quarter,
# and that gets most of the prior, so that it takes evidence to treat heats as equal or as seeded.
_SEEDING = np.array([1e-4, 0.25, 1.0, 4.0, 16.0, 64.0])
_SEEDING_CHANCE = np.array([0.03, 0.57, 0.1, 0.1, 0.1, 0.1])
# Mean and standard deviation of log(noise / variance of all items).
_NOISE_RATIO = (-0.5, 1.5)
LEVEL_VARIANCE = 1.0
"""A wide prior for the heats' levels, which `average_over_seeding` takes out again."""


def first_spread(columns: int) -> Floats:
    """The guess at how much judges differ, for each column of a judge's row."""
    return _by_column(_SPREAD, columns)


def judge_prior(model: FactorModel) -> tuple[Floats, Floats]:
    """The gradient of the log prior on the judges' rows, and its curvature between two judges.

    The typical judge, about whom they scatter, is integrated out.
    """
    (count, columns), mean = model.judges.shape, model.judges.mean(axis=0)
    common = 1 / (model.spread + count * _by_column(_DOUBT_ABOUT_TYPICAL, columns))
    gradient = (mean - model.judges) / model.spread
    gradient += (_by_column(_TYPICAL_JUDGE, columns) - mean) * common
    return gradient, (common - 1 / model.spread) / count


def revised_spread(model: FactorModel, covariance: Floats) -> Floats:
    """The judges' expected scatter in each column, pulled toward the guess."""
    count, joint = model.places.shape
    blocks = covariance[: joint * count, : joint * count].reshape(joint, count, joint, count)
    scatter = count * model.judges[:, :joint].var(axis=0)
    scatter += np.einsum("ajaj->a", blocks) - np.einsum("ajak->a", blocks) / count
    spread = first_spread(len(model.spread))
    spread[:joint] = (scatter + _SPREAD_WEIGHT * spread[:joint]) / (count - 1 + _SPREAD_WEIGHT)
    if joint > 2:
        # The tastes share one variance, since any rotation of them is the same model.
        spread[2:] = spread[2:].mean()
    return spread


def revised_noise(model: FactorModel, sums: JudgeSums, load: Ints) -> Floats:
    """Each judge's expected squared error, pulled toward that of all judges."""
    if not load.any():
        return model.noise
    misfit = sums.squares - 2 * (sums.scores * model.judges).sum(axis=1)
    misfit += ((sums.known + sums.unsure) * (outer(model.judges) + model.doubt)).sum(axis=(1, 2))
    common = misfit.sum() / (load / model.noise).sum()
    noise = (misfit * model.noise + _NOISE_WEIGHT * common) / (load + _NOISE_WEIGHT)
    return np.maximum(noise, LEAST_NOISE)


def average_over_seeding(model: FactorModel, covariance: Floats) -> tuple[Floats, Floats]:
    """The step in the shared vector, and its covariance, averaged over how the heats were drawn.

    Each way of drawing them is weighed by its evidence. Heats that differ more than their judges
    explain point to seeding, and so do heats within which the items hardly differ.
    """
    first = model.unknowns - len(model.levels)
    variance, axes = np.linalg.eigh(covariance[first:, first:])
    level = axes.T @ model.levels
    information = np.maximum(1 / variance - 1 / LEVEL_VARIANCE, 0)
    within = max(model.loadings[:, 0].mean() ** 2, LEAST_NOISE)
    between = _SEEDING[:, None] * within

    variances = 1 / (information + 1 / between)
    means = variances * level / variance
    evidence = (means * level / variance + np.log(variances / between)).sum(axis=1) / 2
    ratio = np.log(model.noise.mean() / (within + between[:, 0]))
    evidence -= ((ratio - _NOISE_RATIO[0]) / _NOISE_RATIO[1]) ** 2 / 2
    chance = _SEEDING_CHANCE * np.exp(evidence - evidence.max())
    chance /= chance.sum()

    mean = chance @ means
    change = np.diag(chance @ variances - variance) + (means - mean).T * chance @ (means - mean)
    follow = covariance[:, first:] @ axes / variance
    return follow @ (mean - level), covariance + follow @ change @ follow.T


def _by_column(values: tuple[float, float, float], columns: int) -> Floats:
    return np.array(values)[np.minimum(np.arange(columns), 2)]
