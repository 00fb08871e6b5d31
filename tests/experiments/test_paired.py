import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from sdrank.experiments.paired import compact_table, mean_interval, paired_table


def test_gaps_are_paired_by_trial_whatever_the_row_order():
    old, new = np.random.default_rng(0).normal(size=(2, 12))
    rows = pd.DataFrame(
        {"method": ["old"] * 12 + ["new"] * 12, "trial": [*range(12)] * 2, "error": [*old, *new]}
    )
    table = paired_table(
        rows.assign(case=1).sample(frac=1, random_state=0), ["case"], ["error"], "old"
    )
    gaps = table.set_index("method").filter(like="difference")
    low, high = ttest_rel(new, old).confidence_interval()
    assert gaps.loc["new"].tolist() == pytest.approx([(new - old).mean(), low, high])
    assert gaps.loc["old"].tolist() == [0, 0, 0]
    cells = compact_table(table, "case").set_index("method")["error"]
    assert cells["new"] == f"{new.mean():.2f} ({(new - old).mean():+.2f} ± {(high - low) / 2:.2f})"
    assert cells["old"].startswith(f"{old.mean():.2f} ± ")


def test_one_value_has_no_interval():
    assert mean_interval([2.0, np.nan]) == pytest.approx((2, np.nan, np.nan), nan_ok=True)
