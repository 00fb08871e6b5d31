import numpy as np
import pandas as pd
import pytest

from sdrank.io.reading import read_ratings


@pytest.fixture
def table():
    """Ratings from an items × judges array with NaN for gaps; names sort in order."""

    def read(scores):
        scores = np.asarray(scores, dtype=float)
        item, judge = np.nonzero(~np.isnan(scores))
        names = {"item": [f"P{i:05}" for i in item], "judge": [f"J{j:05}" for j in judge]}
        return read_ratings(pd.DataFrame(names | {"score": scores[item, judge]}))

    return read
