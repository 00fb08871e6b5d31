from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kendalltau, rankdata

from sdrank import metrics
from sdrank.data.errors import InputError
from sdrank.metrics import kendall_tau, mean_ranks, ndcg, quality

tied_scores = st.lists(st.integers(0, 3), min_size=5, max_size=5).map(np.array)


def textbook(order, truth, top):
    """Quality and NDCG of one strict order against a truth with no ties."""
    best = list(np.argsort(-truth))
    gains = [max(top - best.index(item), 0) for item in order[:top]]
    discounts = 1 / np.log2(np.arange(2, top + 2))
    return np.mean(np.array(gains) > 0), gains @ discounts / (np.arange(top, 0, -1) @ discounts)


@given(tied_scores, st.integers(1, 5))
def test_ties_score_the_mean_over_every_way_to_break_them(predicted, top):
    truth = np.array([3.0, 9, 1, 7, 5])
    orders = [o for o in permutations(range(5)) if (np.diff(predicted[list(o)]) <= 0).all()]
    expected = np.mean([textbook(order, truth, top) for order in orders], axis=0)
    assert [quality(predicted, truth, top), ndcg(predicted, truth, top)] == pytest.approx(expected)


@given(tied_scores, tied_scores, st.integers(1, 7), st.permutations(range(5)))
def test_row_order_earns_nothing(predicted, truth, top, order):
    for measure in (quality, ndcg):
        value = measure(predicted, truth, top)
        assert measure(predicted[order], truth[order], top) == pytest.approx(value)
        assert 0 <= value <= 1 + 1e-12


@given(tied_scores, st.integers(1, 7))
def test_any_order_that_agrees_with_a_tied_truth_is_perfect(truth, top):
    for predicted in (truth, truth + np.arange(5) / 10):
        assert [quality(predicted, truth, top), ndcg(predicted, truth, top)] == pytest.approx(
            [1, 1]
        )


def test_ranks_and_tau_agree_with_scipy():
    predicted, truth = np.random.default_rng(0).integers(0, 9, (2, 40))
    assert kendall_tau(predicted, truth) == pytest.approx(kendalltau(predicted, truth).statistic)
    assert mean_ranks(predicted) == pytest.approx(rankdata(-predicted))
    assert kendall_tau(np.ones(40), truth) == 0


def test_nan_ranks_last_and_rounding_error_is_a_tie():
    assert mean_ranks([np.nan, -5, 0.1 + 0.2, 0.3, np.nan]).tolist() == [4.5, 3, 1.5, 1.5, 4.5]


@pytest.mark.parametrize("arguments", [([1, 2], [1], 1), ([], [], 1), ([1], [1], 0)])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(InputError):
        quality(*arguments)


def test_series_are_matched_by_item():
    truth = pd.Series([1.0, 2.0, 3.0], ["1", "2", "10"])
    best_first = pd.Series([9.0, 8.0, 7.0], [10, 2, 1])
    assert quality(best_first, truth, 1) == ndcg(best_first, truth, 2) == 1
    with pytest.raises(InputError, match="same items"):
        kendall_tau(best_first.reset_index(drop=True), truth)


def test_the_merit_of_the_chosen_items():
    truth = [10, 8, 4, 2]
    assert metrics.top_merit([4, 1, 3, 2], truth, 2) == 7
    assert metrics.top_merit([4, 1, 1, 0], truth, 2) == 8
    shares = [
        metrics.merit_share(by, truth, 2) for by in (truth, [4, 1, 3, 2], [0] * 4, [1, 2, 3, 4])
    ]
    assert shares == pytest.approx([1, 1 / 3, 0, -1])
    assert np.isnan(metrics.merit_share(truth, [0.1] * 4, 3))


def test_percentage_error_is_signed_and_skips_a_truth_of_zero():
    errors = metrics.percentage_error([5, 3, 1], [4, 4, 0])
    assert errors == pytest.approx([25, -25, np.nan], nan_ok=True)
