"""Student's 95% t intervals for a mean, and for the difference of two methods, trial by trial."""

from typing import Any, NamedTuple

import pandas as pd


class Interval(NamedTuple):
    """A mean and its confidence limits, which are NaN with fewer than two values."""

    mean: Any
    low: Any
    high: Any


def mean_interval(values: Any) -> Interval:
    """The interval for the mean of independent values, leaving out NaNs.

    A DataFrame has one for each column, and a grouped Series one for each group.
    """
    from scipy.stats import t

    sample = values if hasattr(values, "sem") else pd.Series(list(values), dtype=float)
    mean, error = sample.mean(), sample.sem()
    low, high = t.interval(0.95, sample.count() - 1)
    return Interval(mean, mean + low * error, mean + high * error)


def paired_table(trials: pd.DataFrame, value: str, baseline: str) -> pd.DataFrame:
    """From a row a method and trial, a row a method, in order of appearance.

    It has the `mean` of the column `value`, from `low` to `high`, and its `difference` from the
    baseline's, trial by trial, from `difference_low` to `difference_high`.
    """
    wide = trials.pivot(index="trial", columns="method", values=value)[trials["method"].unique()]
    parts = *mean_interval(wide), *mean_interval(wide.sub(wide[baseline], axis=0))
    names = "mean", "low", "high", "difference", "difference_low", "difference_high"
    return pd.DataFrame(dict(zip(names, parts, strict=True)))
