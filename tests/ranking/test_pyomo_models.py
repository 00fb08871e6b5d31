"""Side constraints on the whole-grid Pyomo model, against brute force."""

import numpy as np
import pyomo.environ as pyo
import pytest

import sdrank


def fixed_order(model):
    model.order = pyo.Constraint(expr=model.score["i0"] >= model.score["i1"] + 1)
    model.next = pyo.Constraint(expr=model.score["i1"] >= model.score["i2"])
    return lambda x: (x.i0 >= x.i1 + 1) & (x.i1 >= x.i2)


def equal_means(model):
    score = model.score
    model.equal = pyo.Constraint(expr=score["i0"] + score["i2"] == score["i1"] + score["i3"])
    return lambda x: x.i0 + x.i2 == x.i1 + x.i3


def quota(model):
    group = ["i1", "i2", "i3"]
    model.passes = pyo.Var(group, domain=pyo.Binary)
    model.mark = pyo.Constraint(group, rule=lambda m, i: m.score[i] >= 3.5 * m.passes[i])
    model.quota = pyo.Constraint(expr=sum(model.passes.values()) >= 2)
    return lambda x: (x[group] >= 3.5).sum(axis=1) >= 2


PENALTIES = {
    "quadratic": (np.square, np.square),
    "absolute": (np.abs, np.abs),
    "exponential": (np.square, lambda d: 0.01 * np.exp(-d)),
}


@pytest.mark.parametrize("constrain", [fixed_order, equal_means, quota])
@pytest.mark.parametrize("preset", PENALTIES)
@pytest.mark.parametrize("sign", [1, -1])
def test_side_constraints(constrain, preset, sign, random_reviews, brute_force):
    reviews, (f, g) = random_reviews(len(preset) + sign), PENALTIES[preset]
    points, values = brute_force(
        reviews, lambda d, *_: f(d), lambda d, *_: g(sign * d), np.arange(0, 4.5, 0.5)
    )
    model = sdrank.pyomo_model(reviews, preset, scale=(0, 4), step=0.5, lower_is_better=sign < 0)
    allowed = constrain(model)
    result = sdrank.solve_pyomo(model)
    assert result.optimal
    assert result.objective == pytest.approx(values[allowed(points)].min(), rel=1e-9)
    assert allowed(result.table.set_index("item")[["score"]].T).all()


def test_a_steep_exponential_on_a_wide_scale(reference):
    model = sdrank.pyomo_model(
        reference / "percent_scale.csv", "exponential", scale=(0, 100), step=1
    )
    result = sdrank.solve_pyomo(model)
    assert result.optimal
    assert result.objective == pytest.approx(386381.114111, rel=1e-9)


def test_impossible_and_nonlinear_constraints_are_refused(random_reviews):
    model = sdrank.pyomo_model(random_reviews(0), "quadratic", scale=(0, 4), step=1)
    model.impossible = pyo.Constraint(expr=model.score["i0"] >= model.score["i1"] + 5)
    with pytest.raises(sdrank.InputError, match="infeasible"):
        sdrank.solve_pyomo(model)
    model.product = pyo.Constraint(expr=model.score["i0"] * model.score["i1"] <= 2)
    with pytest.raises(sdrank.InputError, match="linear"):
        sdrank.solve_pyomo(model)
