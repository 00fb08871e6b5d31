"""Student's t intervals for a mean, and for the gap between methods that met the same trials."""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from sdrank.data.errors import require_known

CONFIDENCE = 0.95


class Interval(NamedTuple):
    """A mean and its confidence limits, which are NaN with fewer than two values."""

    mean: float
    low: float
    high: float


def mean_interval(values: ArrayLike, confidence: float = CONFIDENCE) -> Interval:
    """The interval for the mean of independent values, leaving out NaNs."""
    sample = np.asarray(values, dtype=float)
    sample = sample[~np.isnan(sample)]
    if len(sample) < 2:
        return Interval(float(sample[0]) if len(sample) else nan, nan, nan)
    mean = float(sample.mean())
    error = sample.std(ddof=1) / np.sqrt(len(sample))
    reach = float(stdtrit(len(sample) - 1, (1 + confidence) / 2) * error)
    return Interval(mean, mean - reach, mean + reach)


def paired_interval(
    values: ArrayLike, baseline: ArrayLike, confidence: float = CONFIDENCE
) -> Interval:
    """The interval for the mean of `values − baseline`, taken trial by trial."""
    return mean_interval(np.asarray(values, float) - np.asarray(baseline, float), confidence)


def paired_table(
    trials: pd.DataFrame,
    value: str,
    *,
    baseline: str,
    method: str = "method",
    trial: str | Sequence[str] = "trial",
    confidence: float = CONFIDENCE,
) -> pd.DataFrame:
    """From a row a method and trial, each method's gap to `baseline` in the column `value`.

    The result is indexed by method, in order of appearance, with columns mean, low and high.
    """
    wide = trials.pivot(
        index=trial if isinstance(trial, str) else list(trial), columns=method, values=value
    )
    names = list(trials[method].unique())
    require_known("baseline", baseline, names)
    gaps = [paired_interval(wide[name], wide[baseline], confidence) for name in names]
    return pd.DataFrame(gaps, index=pd.Index(names, name=method))
