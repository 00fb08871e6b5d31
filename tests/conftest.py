import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def real_data():
    """The folder of real judging data, which is not part of the project."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the real judging data is absent")
    return SHARED / "data"


def random_reviews(seed, items=4, judges=3, whole=None):
    rng = np.random.default_rng(seed)
    whole = seed % 2 if whole is None else whole
    rows = [
        (f"i{i}", f"j{k}", round(rng.uniform(0, 4), 0 if whole else 2), "ab"[i % 2], "ab"[k % 2])
        for i, k in itertools.product(range(items), range(judges))
        if k == i % judges or rng.random() < 0.6
    ]
    return pd.DataFrame(rows, columns=["item", "judge", "score", "item_group", "judge_group"])


def enumerate_objective(reviews, f, g, grid):
    """Every point of the grid and its objective, by Definition 4.12 term by term.

    This shares no code with the package. f and g also see the reviews that they charge.
    """
    items = sorted(set(reviews["item"]))
    points = pd.DataFrame(itertools.product(grid, repeat=len(items)), columns=items, dtype=float)
    x = {item: points[item].to_numpy() for item in items}
    total = np.zeros(len(points))
    for _, own in reviews.groupby("judge"):
        for one in own.itertuples():
            total += g(x[one.item] - one.score, one)
            for other in own.itertuples():
                if other.item != one.item:
                    total += f(x[one.item] - x[other.item] - (one.score - other.score), one, other)
    return points, total


@pytest.fixture(name="random_reviews")
def random_reviews_fixture():
    return random_reviews


@pytest.fixture
def brute_force():
    return enumerate_objective


@pytest.fixture(scope="session")
def reference():
    """Generated instances, with independently proven optima in optima.csv."""
    return Path(__file__).parent / "reference"
