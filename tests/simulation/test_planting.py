import numpy as np
import pytest

from sdrank import Bias, InputError, simulate
from sdrank.simulation.planting import plant_bias

REAL = simulate("synthetic1", items=200, judges=20).ratings
HALVES = {"a": 1, "b": 1}


def planted(*biases, **settings):
    ratings = plant_bias(REAL, biases, item_groups=HALVES, **settings)
    return ratings, ratings.item_group == "b", ratings.matrix() - REAL.matrix()


def test_a_shift_and_a_multiplier_touch_only_their_group():
    _, inside, change = planted(Bias("b", mean=-3), {"item_group": "b", "factor": 0.5})
    assert 70 < inside.sum() < 130
    assert not change[~inside].any()
    assert change[inside] == pytest.approx(-0.5 * REAL.matrix()[inside] - 3)


def test_noise_comes_on_top_of_the_table_s_own():
    _, inside, change = planted(Bias("b", spread=2))
    assert not change[~inside].any()
    assert (change[inside].mean(), change[inside].std()) == pytest.approx((0, 2), abs=0.15)


def test_only_some_judges_hold_the_bias_and_hold_it_throughout():
    _, inside, change = planted(Bias("b", mean=-1, share=0.25))
    assert sorted(change[inside].mean(axis=0)) == pytest.approx([-1] * 5 + [0] * 15)


def test_judges_mark_down_the_other_group():
    ratings, _, change = planted(judge_groups=HALVES, outgroup=-2)
    assert change == pytest.approx(-2.0 * (ratings.item_group[:, None] != ratings.judge_group))


def test_the_table_s_own_groups_serve_and_the_scale_clips():
    ratings = simulate("scenario2").ratings
    biased = plant_bias(ratings, Bias("minority", mean=-20), scale=(1, 10))
    minority = (ratings.item_group == "minority")[ratings.item]
    assert (biased.score == np.where(minority, 1, ratings.score)).all()


def test_the_seed_fixes_the_groups_whatever_the_bias():
    assert (planted(seed=1)[1] == planted(Bias("b", spread=1), seed=1)[1]).all()
    assert (planted(seed=1)[1] != planted(seed=2)[1]).any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"biases": Bias("b")}, "Unknown item group 'b'"),
        ({"item_groups": HALVES, "outgroup": 1}, "names in common"),
        ({"item_group": HALVES}, "Did you mean 'item_groups'"),
        ({"scale": (0, 1)}, "scale"),
    ],
)
def test_a_bias_that_cannot_be_planted_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        plant_bias(REAL, **settings)
