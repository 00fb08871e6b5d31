"""The methods of Phule et al. assume that no score is negative."""

import numpy as np

from sdrank.data.arrays import Floats


def lift(scores: Floats) -> float:
    """What to add to every score so that none is negative; 0 if none is.

    Scores that were negated because low is best come back mirrored within their own range.
    """
    known = scores[~np.isnan(scores)]
    if not len(known) or known.min() >= 0:
        return 0.0
    low, high = float(known.min()), float(known.max())
    return -low - high if high < 0 else -low + (high - low) / 10
