from hashlib import md5

import numpy as np
import pytest
from scipy.stats import kstest, pareto

from sdrank import Bias, InputError, LimitError, load_scenario, simulate
from sdrank.simulation.distributions import DISTRIBUTIONS

UNCLIPPED = {"clip": False, "step": 0, "items": 2000, "judges": 2000, "load": 30}


def errors(scenario, **changes):
    ratings, truth = simulate(scenario, **UNCLIPPED | changes)
    return ratings.to_frame().assign(error=ratings.score - truth.to_numpy()[ratings.item])


def by_groups(scenario, **changes):
    return errors(scenario, **changes).groupby(["item_group", "judge_group"])["error"]


def test_scenario_2_marks_the_other_group_down_by_two():
    groups = by_groups("scenario2")
    assert groups.mean().tolist() == pytest.approx([0, -2, -2, 0], abs=0.12)
    assert groups.std().tolist() == pytest.approx([2] * 4, abs=0.1)
    assert (groups.size() / 60_000).tolist() == pytest.approx([0.64, 0.16, 0.16, 0.04], abs=0.03)


def test_each_pair_of_groups_has_its_own_mean_and_spread():
    groups = by_groups(
        "scenario1",
        item_groups=({"a": 1, "b": 1, "c": 1},),
        biases=(Bias("a", "group2", 1, 0.5), Bias("c", mean=-3)),
    )
    assert groups.mean().tolist() == pytest.approx([0, 1, 0, 0, -3, -3], abs=0.06)
    assert groups.std().tolist() == pytest.approx([1.5, 0.5, 1.5, 1.5, 1.5, 1.5], abs=0.06)


def test_bias_compounds_across_attributes():
    attributes = ({"m": 1, "f": 1}, {"x": 1, "y": 1})
    means = by_groups(
        "scenario1",
        noise=0,
        item_groups=attributes,
        judge_groups=attributes,
        outgroup=-1,
        biases=(Bias("y+f", "m", -0.5),),
    ).mean()
    seen = means.xs("m+x", level="judge_group").to_dict()
    assert seen == pytest.approx({"m+x": 0, "m+y": -1, "f+x": -1, "f+y": -2.5})
    assert means["f+y", "f+x"] == pytest.approx(-1)


def test_judges_have_their_own_severity_and_noise():
    offsets = errors("scenario1", noise=0, severity=0.7).groupby("judge")["error"]
    assert offsets.mean().std() == pytest.approx(0.7, abs=0.04)
    assert offsets.std().max() < 1e-9
    noise = errors("scenario1", noise_spread=0.5, load=300, judges=500).groupby("judge")["error"]
    assert np.log(noise.std()).std() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_every_distribution_has_the_stated_mean_and_spread(name):
    truth = simulate(distribution=name, items=20_000, clip=False, step=0).truth
    assert (truth.mean(), truth.std()) == pytest.approx((5, 2), abs=0.06)
    if "skewed" in name:
        assert truth.skew() == pytest.approx(1 if name == "right-skewed" else -1, abs=0.15)


def test_scores_are_clipped_and_truncated():
    ratings, truth = simulate(load=20, noise=4)
    assert (ratings.score.min(), ratings.score.max()) == (1, 10)
    assert (ratings.score == ratings.score.round(2)).all()
    lost = simulate(step=0).truth - truth
    assert 0 <= lost.min() < lost.max() < 0.01


def test_a_noiseless_judge_reports_the_truth_exactly():
    ratings, truth = simulate(items=900, judges=180, noise=0)
    assert ratings.means.tolist() == truth.tolist()


def test_changing_the_bias_changes_nothing_else():
    biased, fair = (simulate("scenario2", seed=3, outgroup=shift) for shift in (-2, 0))
    assert biased.truth.equals(fair.truth)
    one, other = biased.ratings.to_frame(), fair.ratings.to_frame()
    own = one["item_group"] == one["judge_group"]
    assert one[own].equals(other[own])
    assert not one.equals(other)
    assert not biased.truth.equals(simulate("scenario2", seed=4).truth)


@pytest.mark.parametrize(("load", "panels"), [(5, 12), (20, 3), (37, 1)])
def test_the_cyclic_assignment_is_theorem_4_1(load, panels):
    ratings = simulate(load=load).ratings
    for k in (1, 2, 13, 60):
        papers = {(i - 1) % 60 for i in range(k * load - (load - 1), k * load + 1)}
        assert set(ratings.item[ratings.judge == k - 1]) == papers
    assert set(ratings.reviews) == {load}
    assert ratings.panel.max() + 1 == panels


def test_panels_are_fully_crossed_and_may_be_seeded():
    ratings, truth = simulate(items=23, judges=7, load=8, assignment="seeded")
    for panel in range(3):
        block = ratings.matrix()[ratings.panel == panel]
        assert set(np.isnan(block).mean(axis=0)) == {0, 1}
    ends = truth.groupby(ratings.panel).agg(["min", "max"]).sort_values("min")
    assert ends.stack().is_monotonic_increasing


@pytest.mark.parametrize("name", ["synthetic1", "synthetic2"])
def test_synthetic_models_have_low_rank_and_the_row_mean_as_truth(name):
    full, truth = simulate(name, step=0, rank=4)
    assert np.linalg.matrix_rank(full.matrix()) == 4
    assert truth.to_numpy() == pytest.approx(full.means)
    masked = simulate(name, step=0, rank=4, panels=5)
    assert masked.ratings.panel.max() == 4
    assert masked.truth.equals(truth)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"laod": 3}, "Did you mean 'load'"),
        ({"load": 61}, "cannot score 61 of 60"),
        ({"load": 2.5}, "Expected `int`"),
        ({"noise": float("nan")}, "noise"),
        ({"scale": (10, 1)}, "run upward"),
        ({"scale": (0, 1)}, "outside the scale"),
        ({"seed": -1}, "seed"),
        ({"biases": (Bias("gruop1"),)}, "Did you mean 'group1'"),
        ({"item_groups": ({"a": -1, "b": 2},)}, ">= 0"),
        ({"item_groups": {"a": 0}}, "positive share"),
        ({"biases": [{"maen": 1}]}, "Did you mean 'mean'"),
        ({"biases": [{"share": 2}]}, "<= 1"),
        ({"biases": "minority"}, "biases"),
        ({"assignment": "cylcic"}, "cyclic"),
        ({"item_groups": ({"a": 1},), "outgroup": 1}, "names in common"),
        ({"load": 1, "assignment": "connected"}, "at least 119 reviews"),
        ({"judges": 3, "assignment": "panel"}, "12 panels"),
    ],
)
def test_bad_settings_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        simulate(**changes)


def test_a_huge_simulation_is_refused():
    with pytest.raises(LimitError):
        simulate(judges=10**12)


def test_one_attribute_or_bias_needs_no_tuple():
    groups, bias = {"a": 1, "b": 2}, Bias("a", mean=-1)
    bare = simulate(item_groups=groups, biases=bias).ratings.to_frame()
    assert bare.equals(simulate(item_groups=(groups,), biases=(bias,)).ratings.to_frame())
    for mistake in ({"noise": "high"}, {"scale": None}):
        with pytest.raises(InputError, match="Expected"):
            simulate(**mistake)


def test_plain_and_numpy_values_make_the_same_scenario():
    plain = load_scenario("scenario2", load=np.int64(7), scale=[0, 9], biases=[{"mean": -1}])
    assert plain == load_scenario("scenario2", load=7, scale=(0.0, 9.0), biases=Bias(mean=-1.0))


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("scenario1", "c925fca8f987"),
        ("scenario2", "50cf98a59918"),
        ("competition", "52ee8584b759"),
        ("synthetic1", "d02d173cd9d6"),
    ],
)
def test_released_scenarios_draw_what_they_drew(name, digest):
    ratings, truth = simulate(name, seed=3)
    drawn = ratings.to_frame().to_csv(lineterminator="\n") + truth.to_csv(lineterminator="\n")
    assert md5(drawn.encode()).hexdigest().startswith(digest)


def test_the_multiplicative_scenario_divides_a_pareto_law():
    ratings, truth = simulate("multiplicative", **UNCLIPPED | {"noise": 0, "load": 3})
    assert kstest(truth, pareto(4, scale=3).cdf).pvalue > 0.01
    factor = np.where(ratings.item_group == "minority", 0.75, 1)
    assert ratings.means == pytest.approx(factor * truth.to_numpy())


def test_unequal_noise_is_unbiased():
    groups = errors("unequal-noise").groupby("item_group")["error"]
    assert groups.mean().tolist() == pytest.approx([0, 0], abs=0.06)
    assert groups.std().tolist() == pytest.approx([1, 3], abs=0.06)
