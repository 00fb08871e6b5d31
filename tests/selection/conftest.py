import pandas as pd
import pytest

import sdrank


@pytest.fixture
def ranked():
    """A result whose scores are the given ones, for the items i0, i1 and so on."""

    def solve(scores, category=None, **options):
        rows = [(f"i{at}", judge, score) for at, score in enumerate(scores) for judge in "ab"]
        frame = pd.DataFrame(rows, columns=["item", "judge", "score"])
        if category is not None:
            frame["event"] = [category[int(item[1:])] for item in frame["item"]]
        ratings = sdrank.read_ratings(frame, category=None if category is None else "event")
        return sdrank.solve(ratings, "quadratic", **options)

    return solve
