"""Goel's tests: do the methods' scores, and the true scores, differ in their means?"""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats


def testable(samples: Mapping[str, Floats]) -> bool:
    """Both tests divide by the variance within the samples."""
    return any(len(sample) > 1 and np.ptp(sample) > 0 for sample in samples.values())


def anova(samples: Mapping[str, Floats]) -> pd.DataFrame:
    """The one row of a one-way analysis of variance."""
    from scipy.stats import f_oneway

    test = f_oneway(*samples.values())
    return pd.DataFrame({"statistic": [float(test.statistic)], "p": [float(test.pvalue)]})


def tukey(samples: Mapping[str, Floats]) -> pd.DataFrame:
    """Tukey's honest significant difference: a row for each pair of samples."""
    from scipy.integrate import IntegrationWarning
    from scipy.stats import tukey_hsd

    with warnings.catch_warnings():
        # The integral converges slowly where p is within 1e-10 of 0 or 1, which changes nothing.
        warnings.simplefilter("ignore", IntegrationWarning)
        test = tukey_hsd(*samples.values())
    names = np.array(list(samples), dtype=object)
    first, second = pair = np.triu_indices(len(names), k=1)
    return pd.DataFrame(
        {
            "first": names[first],
            "second": names[second],
            "difference": test.statistic[pair],
            "p": test.pvalue[pair],
        }
    )
