from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from sdrank import InputError, simulate
from sdrank.fairness import (
    exposure_ratio,
    gap,
    ndkl,
    opportunity_gap,
    protected_items,
    selection_ratio,
    top_share,
)

MERIT = [6, 5, 4, 3, 2, 1]
PROTECTED = [False, False, True, False, True, False]
TRUTH = [6, 1, 5, 3, 4, 2]


def test_each_measure_on_a_worked_case():
    assert gap(MERIT, PROTECTED) == 3 - 3.75
    assert gap(MERIT, PROTECTED, TRUTH) == -1.5 - 0.75
    assert top_share(MERIT, PROTECTED, 4) == 1 / 4
    assert selection_ratio(MERIT, PROTECTED, 4) == pytest.approx((1 / 2) / (3 / 4))
    assert opportunity_gap(MERIT, PROTECTED, TRUTH, 3) == 1 / 2 - 1
    assert exposure_ratio([3, 2, 1], [False, False, True]) == pytest.approx(
        1 / (1 + 1 / np.log2(3))
    )
    assert ndkl([2, 1], ["a", "b"]) == pytest.approx(np.log(2) / (1 + 1 / np.log2(3)))


def test_a_tie_is_worth_the_mean_over_its_orders():
    tied = [6, 4, 4, 4, 2, 1]
    orders = [[6, *middle, 2, 1] for middle in permutations([5, 4, 3])]
    expected = np.mean([opportunity_gap(order, PROTECTED, TRUTH, 3) for order in orders])
    assert opportunity_gap(tied, PROTECTED, TRUTH, 3) == pytest.approx(expected)
    flat = np.zeros(6)
    assert selection_ratio(flat, PROTECTED, 2) == pytest.approx(1)
    assert exposure_ratio(flat, PROTECTED) == pytest.approx(1)
    assert ndkl(flat, PROTECTED) == pytest.approx(0)


def test_a_measure_with_no_value_is_nan():
    nobody = np.zeros(6, dtype=bool)
    assert np.isnan([gap(MERIT, nobody), exposure_ratio(MERIT, nobody)]).all()
    assert np.isnan(opportunity_gap(MERIT, PROTECTED, TRUTH, 1))
    assert gap([np.nan, *MERIT[1:]], PROTECTED) == 0


def test_series_are_matched_by_item():
    merit, protected = (pd.Series(values, list("abcdef")) for values in (MERIT, PROTECTED))
    assert gap(merit, protected[::-1]) == gap(MERIT, PROTECTED)
    with pytest.raises(InputError, match="an item"):
        gap(MERIT, PROTECTED[1:])


def test_groups_that_cannot_be_protected_are_refused():
    ratings = simulate("scenario2").ratings
    with pytest.raises(InputError, match="Did you mean 'minority'"):
        protected_items(ratings, "minorty")
    with pytest.raises(InputError, match="protect='minority'"):
        protected_items(ratings, ())
    with pytest.raises(InputError, match="item_group"):
        protected_items(simulate("competition").ratings, "minority")


@pytest.mark.parametrize("seed", range(5))
def test_exposure_and_ndkl_agree_with_fairranktune(seed):
    peer = pytest.importorskip("FairRankTune")
    groups = np.random.default_rng(seed).integers(3, size=40)
    ranking, merit = pd.DataFrame(np.arange(40)), -np.arange(40)
    assert ndkl(merit, groups) == pytest.approx(
        peer.NDKL(ranking, dict(enumerate(groups))), abs=1e-5
    )
    exposure = peer.EXP(ranking, dict(enumerate(groups.clip(0, 1))), "MinMaxRatio")[1]
    assert exposure_ratio(merit, groups > 0) == pytest.approx(exposure[1] / exposure[0])
