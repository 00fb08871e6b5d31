import numpy as np
import pytest
from scipy.stats import norm

from sdrank import InputError, reviews_needed


def test_the_papers_example():
    assert reviews_needed(2)["reviews"].tolist() == [30, 16]
    for bound in ("paper", 5):
        row = reviews_needed(2, bound=bound, items=58, judges=63).iloc[0]
        assert (row["variance"], row["reviews"], row["load"]) == (5, 37, 35)


@pytest.mark.parametrize(("noise", "within", "confidence"), [(2, 1, 0.95), (1.5, 0.3, 0.99)])
def test_each_answer_is_the_fewest_that_suffices(noise, within, confidence):
    hoeffding, gaussian = reviews_needed(noise, within=within, confidence=confidence)["reviews"]
    bound = 2 * np.exp(-np.array([hoeffding, hoeffding - 1]) * within**2 / (2 * noise**2))
    exact = 2 * norm.sf(within, scale=noise / np.sqrt([gaussian, gaussian - 1]))
    for enough, too_few in (bound, exact):
        assert enough <= 1 - confidence < too_few


def test_it_says_when_there_are_too_few_judges():
    assert reviews_needed(2, items=50, judges=20)["feasible"].tolist() == [False, True]


@pytest.mark.parametrize(
    "options", [{"within": 0}, {"confidence": 95}, {"bound": -1}, {"items": 5}]
)
def test_bad_values_are_refused(options):
    with pytest.raises(InputError):
        reviews_needed(2, **options)
