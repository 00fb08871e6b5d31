"""A researcher's own Pyomo constraints, variables and terms, against brute force."""

import warnings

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


def tiny_coefficients(model):
    model.tiny = pyo.Constraint(expr=1e-10 * (model.score["i0"] + 2 * model.score["i1"]) >= 11e-10)
    return lambda x: x.i0 + 2 * x.i1 >= 11


def domains(model):
    model.even = pyo.Var(domain=pyo.RangeSet(1, 9, 3))
    model.listed = pyo.Var(domain=pyo.Set(initialize=[0.5, 3.5]))
    model.first = pyo.Constraint(expr=model.score["i0"] == model.even)
    model.second = pyo.Constraint(expr=model.score["i1"] == model.listed)
    model.score["i2"].domain = pyo.Integers
    return lambda x: x.i0.isin([1, 4]) & x.i1.isin([0.5, 3.5]) & (x.i2 % 1 == 0)


def bounds_and_fixing(model):
    model.score["i0"].fix(0.5)
    model.score["i1"].setlb(3.2)
    model.range = pyo.Constraint(expr=(1, model.score["i2"] + model.score["i3"], 2))
    return lambda x: (x.i0 == 0.5) & (x.i1 >= 3.2) & (x.i2 + x.i3).between(1, 2)


PENALTIES = {
    "quadratic": (np.square, np.square),
    "absolute": (np.abs, np.abs),
    "exponential": (np.square, lambda d: 0.01 * np.exp(-d)),
}


@pytest.mark.parametrize(
    "constrain", [fixed_order, equal_means, quota, tiny_coefficients, domains, bounds_and_fixing]
)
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
    with pytest.raises(sdrank.InputError, match="integer=False"):
        sdrank.solve_pyomo(model, solver="relaxed")
    model.product = pyo.Constraint(expr=model.score["i0"] * model.score["i1"] <= 2)
    with pytest.raises(sdrank.InputError, match="linear"):
        sdrank.solve_pyomo(model)


@pytest.fixture
def small(random_reviews, brute_force):
    """A quadratic model, every point of its grid, and the SD objective at each."""
    reviews = random_reviews(2)
    points, values = brute_force(reviews, *[lambda d, *_: d * d] * 2, np.arange(0, 4.5, 0.5))
    return sdrank.pyomo_model(reviews, "quadratic", scale=(0, 4), step=0.5), points, values


@pytest.mark.parametrize("sense", [pyo.minimize, pyo.maximize])
@pytest.mark.parametrize("solver", ["auto", "highs"])
def test_an_added_objective_term_is_reported(sense, solver, small):
    model, x, values = small
    model.apart = pyo.Var()
    model.sides = pyo.Constraint(
        [1, -1], rule=lambda m, way: m.apart >= way * (m.score["i0"] - m.score["i1"] - 3)
    )
    total = 2 * model.objective.expr + 30 * model.apart - 5 * model.score["i3"] + 7
    model.objective.deactivate()
    model.mine = pyo.Objective(expr=int(sense) * total, sense=sense)
    best = int(sense) * (2 * values + 30 * abs(x.i0 - x.i1 - 3) - 5 * x.i3 + 7).min()
    result = sdrank.solve_pyomo(model, solver=solver)
    assert result.optimal
    assert [result.objective, result.bound, pyo.value(model.mine)] == pytest.approx([best] * 3)


def test_the_penalty_can_be_a_constraint(small):
    model, x, values = small
    model.budget = pyo.Constraint(expr=model.penalty <= 1.5 * values.min())
    model.objective.expr = model.score["i0"] + 0.1 * model.score["i1"]
    result = sdrank.solve_pyomo(model)
    assert result.optimal and model.penalty.value <= 1.5 * values.min()
    assert result.objective == pytest.approx(
        (x.i0 + 0.1 * x.i1)[values <= 1.5 * values.min()].min()
    )
    model.objective.expr = -model.penalty
    with pytest.raises(sdrank.InputError, match="convex"):
        sdrank.solve_pyomo(model)


@pytest.mark.parametrize("scale", [(0, 4), None])
def test_no_hidden_bound_binds(scale, random_reviews, brute_force):
    reviews = random_reviews(2, items=3)
    grid = np.arange(0, 5) if scale else np.arange(-10, 21)
    points, values = brute_force(reviews, *[lambda d, *_: d * d] * 2, grid)
    model = sdrank.pyomo_model(reviews, "quadratic", scale=scale, step=1)
    far = 4 if scale else 14
    model.far = pyo.Constraint(expr=2 * model.score["i0"] - model.score["i1"] >= 2 * far)
    best = values[2 * points.i0 - points.i1 >= 2 * far].min()
    assert sdrank.solve_pyomo(model).objective == pytest.approx(best)


@pytest.mark.parametrize("sign", [1, -1])
def test_continuous_scores_are_kept_and_give_duals(sign, random_reviews):
    def solved(solve):
        options = {"scale": (0, 4), "step": 0.5, "lower_is_better": sign < 0}
        model = sdrank.pyomo_model(random_reviews(2), "quadratic", integer=False, **options)
        score = model.score
        model.order = pyo.Constraint(expr=score["i0"] - score["i1"] >= 2.3)
        model.total = pyo.Constraint(expr=score["i2"] + 2 * score["i3"] <= 1.1)
        solve(model)
        return [pyo.value(model.objective), model.dual[model.order], model.dual[model.total]], model

    def on_the_whole_grid(model):
        model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
        pyo.SolverFactory("highs").solve(model)

    found, model = solved(sdrank.solve_pyomo)
    assert found == pytest.approx(solved(on_the_whole_grid)[0], rel=1e-6)
    assert pyo.value(model.score["i0"] - model.score["i1"]) == pytest.approx(2.3)
    assert found[1] > 0 > found[2] and model.move["i0"].is_continuous()


def test_data_constraints_are_rows_of_the_model(random_reviews):
    options = {"scale": (0, 4), "step": 0.5}
    rules = [sdrank.Parity("a", "b", within=0.1), sdrank.Order("i0", "i1", by=2)]
    model = sdrank.pyomo_model(random_reviews(2), "quadratic", constraints=rules, **options)
    for kept in (rules, rules[:1]):
        expected = sdrank.solve(random_reviews(2), "quadratic", constraints=kept, **options)
        result = sdrank.solve_pyomo(model.clone())
        assert result.objective == pytest.approx(expected.objective)
        assert result.prices["constraint"].tolist() == list(map(str, kept))
        model.constraint[2].deactivate()


def test_a_coefficient_that_highs_would_drop_is_refused(small):
    model = small[0]
    model.big = pyo.Var(bounds=(1e11, 2e11))
    model.mixed = pyo.Constraint(expr=model.score["i0"] + 1e-11 * model.big <= 2)
    with pytest.raises(sdrank.InputError, match="'mixed' differ too much"):
        sdrank.solve_pyomo(model)


def test_a_large_model_stays_small_and_says_that_it_is_a_relaxation(reference, tmp_path):
    source, options = reference / "competition.csv", {"scale": (1, 10)}
    with warnings.catch_warnings(action="error"):
        model = sdrank.pyomo_model(source, "quadratic", **options)
        first, second, *_ = model.score
        model.order = pyo.Constraint(expr=model.score[first] >= model.score[second] + 6)
        result = sdrank.solve_pyomo(model)
        sdrank.pyomo_model(source, "quadratic", step=1, **options).write(str(tmp_path / "exact.lp"))
    rule = sdrank.Order(first, second, by=6)
    assert result.table.equals(sdrank.solve(source, "quadratic", constraints=rule, **options).table)
    assert not model.exact and len(model.segment) < 2_000
    with pytest.warns(UserWarning, match="relaxation"):
        model.write(str(tmp_path / "relaxed.lp"))


def test_influence_keeps_the_constraints(small):
    model, *_ = small
    last = sdrank.solve_pyomo(model).table["item"].iloc[-1]
    others = [item for item in model.score if item != last]
    model.wins = pyo.Constraint(others, rule=lambda m, item: m.score[last] >= m.score[item] + 1)
    assert not sdrank.solve_pyomo(model).influence(top=1)["changes"].any()
