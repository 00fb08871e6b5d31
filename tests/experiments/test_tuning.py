from dataclasses import replace

import numpy as np
import pytest

import sdrank
from sdrank import Exponential, InputError, Model, Rule, fairness
from sdrank.experiments.tuning import tune, tune_study

RATINGS, TRUTH = sdrank.simulate(
    "scenario2", items=30, judges=15, load=10, assignment="connected", seed=2,
    biases=sdrank.Bias("minority", mean=-1),
)  # fmt: skip
PROTECTED = RATINGS.item_group == "minority"
OPTIONS = {"protect": "minority", "scale": (1, 10)}


def goel(weight):
    rule = Rule("deviation", Exponential(weight, -1), item_group="@protected")
    return Model(rules=[rule, Rule("separation", pairs="across", weight=0.1)])


def scores(model, **options):
    table = sdrank.solve(RATINGS, model, **OPTIONS, **options).table
    return table.set_index("item").loc[RATINGS.items]


@pytest.mark.parametrize("truth", [None, TRUTH])
@pytest.mark.parametrize("model", [goel(0.01), goel])
def test_the_weight_gives_the_gap_and_a_smaller_one_does_not(model, truth):
    found = tune(RATINGS, model, to_gap=-0.2, truth=truth, **OPTIONS)
    short, reached = (
        fairness.gap(scores(goel(weight))["score"].to_numpy(), PROTECTED, truth)
        for weight in (0.99 * found.weight, found.weight)
    )
    assert short < -0.2 <= reached + 1e-9 < -0.19
    assert found.table["gap"][0] == pytest.approx(reached)


def test_a_share_is_reached_by_the_least_weight():
    found = tune(RATINGS, goel, to_share=0.3, top=10, **OPTIONS)
    short, reached = (
        fairness.top_share(-scores(goel(weight))["rank"].to_numpy(), PROTECTED, 10)
        for weight in (0.99 * found.weight, found.weight)
    )
    assert short < 0.3 <= reached + 1e-9


@pytest.mark.parametrize("model", ["quadratic", "calibrated"])
def test_goel_s_penalty_is_added_to_any_model_in_either_direction(model):
    high = tune(RATINGS, model, to_gap=0, protect="minority")
    mirrored = replace(RATINGS, score=-RATINGS.score)
    low = tune(mirrored, model, to_gap=0, protect="minority", lower_is_better=True)
    assert high.table["gap"][0] == pytest.approx(0, abs=0.01)
    assert low.weight == pytest.approx(high.weight, rel=0.02)
    assert low.table["price"][0] == pytest.approx(high.table["price"][0], rel=0.2)


def test_a_linear_penalty_pushes_as_hard_as_parity_s_shadow_price():
    """Where every judge sees every item, the Lagrangian of Parity has such a term."""
    ratings = sdrank.simulate("scenario2", items=12, judges=3, load=12, clip=False, seed=4).ratings
    minority = ratings.item_group == "minority"

    def linear(weight):
        return Model(rules=[Rule("deviation", lambda d: -weight * d, item_group="@protected")])

    found = tune(ratings, linear, to_gap=0, protect="minority", step=1e-4, scale=(-50, 50))
    parity = sdrank.Parity("minority", "majority", within=1e-4)
    held = sdrank.solve(ratings, linear(0), protect="minority", step=1e-4, constraints=[parity])
    push, price = found.table[["push", "price"]].iloc[0]
    assert push == pytest.approx(found.weight * ratings.reviews[minority].sum())
    assert [push, price] == pytest.approx([held.prices["price"][0]] * 2, rel=0.01)


def test_a_goal_out_of_reach_is_said_to_be():
    found = tune(RATINGS, goel, to_gap=20, **OPTIONS)
    assert not found.table["reached"][0]
    assert found.notices[0].code == "goal-not-reached"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "one goal"),
        ({"to_gap": 0, "to_share": 0.2}, "one goal"),
        ({"to_share": 0.2}, "top="),
        ({"to_share": 20, "top": 5}, "from 0 to 1"),
        ({"to_gap": 0, "protect": ()}, "protect="),
        ({"to_gap": 0, "protect": ["minority", "majority"]}, "and for others"),
    ],
)
def test_bad_goals_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        tune(RATINGS, "quadratic", **OPTIONS | options)


def study(values):
    def biased(size):
        bias = sdrank.Bias("minority", mean=-size)
        return sdrank.load_scenario("unequal-noise", noise=0, biases=bias)

    models = {"mean": "mean", "bonus": lambda by: sdrank.Shift(by)}
    grid = {"size": [1, 2.5], "by": values}
    return sdrank.Study({"biased": biased}, models, grid, trials=3, protect="minority")


@pytest.mark.parametrize("values", [[0.1], [0, 1.5, 4], [50, 100]])
def test_a_study_finds_the_constant_that_undoes_each_planted_shift(values):
    table = tune_study(study(values), "by", to_gap=0).table
    assert table["case"].tolist() == ["biased (size=1)", "biased (size=2.5)"]
    assert table["weight"].tolist() == pytest.approx([1, 2.5], abs=0.015)
    assert np.allclose(table["merit_share"], 1, atol=0.01)


def test_only_a_model_s_parameter_can_be_tuned():
    with pytest.raises(InputError, match="parameter of a model 'size'"):
        tune_study(study([1]), "size", to_gap=0)
