"""Student's 95% t intervals for a mean, and for the difference of two methods, trial by trial."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Interval(NamedTuple):
    """A mean and its confidence limits, which are NaN with fewer than two values."""

    mean: Any
    low: Any
    high: Any


def mean_interval(values: Any) -> Interval:
    """The interval for the mean of independent values, leaving out NaNs.

    A grouped Series has one for each group.
    """
    from scipy.stats import t

    sample = values if hasattr(values, "sem") else pd.Series(list(values), dtype=float)
    mean, error = sample.mean(), sample.sem()
    low, high = t.interval(0.95, sample.count() - 1)
    return Interval(mean, mean + low * error, mean + high * error)


def paired_table(
    trials: pd.DataFrame, by: Sequence[str], measures: Sequence[str], baseline: str | None = None
) -> pd.DataFrame:
    """From a row a method and trial, a row a measure and method, for each value of `by`.

    It has the measure's `mean`, from `low` to `high`, and its `difference` from the baseline's,
    trial by trial, from `difference_low` to `difference_high`. The default baseline is the first.
    """
    labels = [*by, "method", "trial"]
    rows = trials[[*labels, *measures]].melt(labels, var_name="measure")
    parts = rows.groupby(list(by), sort=False)
    rows["baseline"] = baseline or parts["method"].transform("first")
    rows["base"] = rows["value"].where(rows["method"] == rows["baseline"])
    rows["base"] = rows.groupby([*by, "measure", "trial"])["base"].transform("first")
    rows = rows.assign(difference=rows["value"] - rows["base"], part=parts.ngroup())
    rows = rows.sort_values("part", kind="stable")
    groups = rows.groupby([*by, "measure", "baseline", "method"], sort=False)
    ends = *mean_interval(groups["value"]), *mean_interval(groups["difference"])
    names = "mean", "low", "high", "difference", "difference_low", "difference_high"
    return pd.DataFrame(dict(zip(names, ends, strict=True))).reset_index()


def compact_table(paired: pd.DataFrame, by: str) -> pd.DataFrame:
    """From `paired_table`, a row a method and a column a measure, with cells as a paper has them.

    The baseline has "mean ± margin", and the others "mean (difference ± margin)".
    """
    base = paired["method"] == paired["baseline"]
    margin = (paired["high"] - paired["mean"]).where(
        base, paired["difference_high"] - paired["difference"]
    )
    # A measure has the decimals that give its widest margin two digits.
    widest = margin.groupby([paired[by], paired["measure"]]).transform("max")
    decimals = (1 - np.floor(np.log10(widest.where(widest > 0, 0.01)))).clip(0, 6).astype(int)
    cells = []
    for mean, difference, first, reach, n in zip(
        paired["mean"], paired["difference"], base, margin, decimals, strict=True
    ):
        doubt = "" if np.isnan(reach) else f" ± {reach:.{n}f}"
        cells.append(f"{mean:z.{n}f}" + (doubt if first else f" ({difference:+z.{n}f}{doubt})"))
    table = paired.assign(cell=cells).pivot_table(
        "cell", [by, "method"], "measure", aggfunc="first", sort=False
    )
    return table.rename_axis(columns=None).reset_index()
