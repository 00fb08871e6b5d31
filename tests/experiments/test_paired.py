import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from sdrank.experiments.paired import mean_interval, paired_table


def test_gaps_are_paired_by_trial_whatever_the_row_order():
    old, new = np.random.default_rng(0).normal(size=(2, 12))
    rows = pd.DataFrame(
        {"method": ["old"] * 12 + ["new"] * 12, "trial": [*range(12)] * 2, "error": [*old, *new]}
    )
    gaps = paired_table(rows.sample(frac=1, random_state=0), "error", "old").filter(
        like="difference"
    )
    expected = [(new - old).mean(), *ttest_rel(new, old).confidence_interval()]
    assert gaps.loc["new"].tolist() == pytest.approx(expected)
    assert gaps.loc["old"].tolist() == [0, 0, 0]


def test_one_value_has_no_interval():
    assert mean_interval([2.0, np.nan]) == pytest.approx((2, np.nan, np.nan), nan_ok=True)
