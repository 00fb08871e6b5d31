"""Goel's tests: do the methods' scores, and the true scores, differ in their means?"""

import warnings

import numpy as np
import pandas as pd


def anova(samples: pd.DataFrame) -> pd.DataFrame:
    """The one row of a one-way analysis of variance of the columns."""
    from scipy.stats import f_oneway

    test = f_oneway(*samples.to_numpy().T)
    return pd.DataFrame({"statistic": [float(test.statistic)], "p": [float(test.pvalue)]})


def tukey(samples: pd.DataFrame) -> pd.DataFrame:
    """Tukey's honest significant difference: a row for each pair of columns."""
    from scipy.integrate import IntegrationWarning
    from scipy.stats import tukey_hsd

    # The integral converges slowly where p is within 1e-10 of 0 or 1, which changes nothing.
    with warnings.catch_warnings(action="ignore", category=IntegrationWarning):
        test = tukey_hsd(*samples.to_numpy().T)
    first, second = pair = np.triu_indices(samples.shape[1], k=1)
    names = {"first": samples.columns[first], "second": samples.columns[second]}
    return pd.DataFrame(names | {"difference": test.statistic[pair], "p": test.pvalue[pair]})
