"""Constraints as data, against brute force and finite differences."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import sdrank
from sdrank import InputError, Linear, Model, Order, Parity
from sdrank.cli import main

GRID = np.arange(0, 4.5, 0.5)
OPTIONS = {"scale": (0, 4), "step": 0.5}
PENALTIES = {
    "quadratic": (sdrank.Quadratic(0.5), lambda d: 0.5 * d**2),
    "absolute": (sdrank.Absolute(), np.abs),
    "huber": (sdrank.Huber(0.7), lambda d: np.where(abs(d) < 0.7, d**2, 1.4 * abs(d) - 0.49)),
    "exponential": (sdrank.Exponential(0.3, -1), lambda d: 0.3 * np.exp(-d)),
    "asymmetric": (sdrank.AsymmetricLinear(3, 1), lambda d: np.where(d < 0, -3 * d, d)),
    "dead zone": (
        sdrank.PiecewiseLinear([(-2, 1), (-1, 0), (0.5, 0), (1, 2)]),
        lambda d: np.maximum(-1 - d, 0) + 4 * np.maximum(d - 0.5, 0),
    ),
    "own": (lambda d: d**4 + d, lambda d: d**4 + d),
}
DIFFERENCES = [Order("i0", "i1", by=0.7), Order("i1", "i3"), Linear({"i2": 2}, low=1, high=3.2)]
GENERAL = [
    Parity("a", "b", within=0.3),
    Order("i0", "i1", by=1),
    Linear({"i0": 1, "i2": -0.3, "i3": 2}, low=5.1, high=6.2),
]


def differences_hold(x, sign=1):
    orders = (sign * (x.i0 - x.i1) >= 0.7) & (sign * (x.i1 - x.i3) >= 0)
    return orders & (2 * x.i2).between(1, 3.2)


def general_hold(x, sign=1):
    parity = ((x.i0 + x.i2 - x.i1 - x.i3) / 2).abs() <= 0.3
    mixed = (x.i0 - 0.3 * x.i2 + 2 * x.i3).between(5.1 - 1e-9, 6.2 + 1e-9)
    return parity & (sign * (x.i0 - x.i1) >= 1) & mixed


def as_row(result):
    return result.table.set_index("item")[["score"]].T


def group_gap(result):
    means = result.table.groupby("item_group")["score"].mean()
    return means["majority"] - means["minority"]


@pytest.fixture(scope="module")
def biased():
    return sdrank.simulate("scenario2", seed=3, items=30, judges=24, load=5).ratings


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", PENALTIES)
@pytest.mark.parametrize(
    ("constraints", "hold", "solvers"),
    [
        (DIFFERENCES, differences_hold, ["cut", "highs", "flow", "highs-chord", "flow-full"]),
        (GENERAL, general_hold, ["auto", "highs", "highs-mip", "highs-chord"]),
    ],
    ids=["differences", "general"],
)
def test_optima_match_brute_force(
    constraints, hold, solvers, name, sign, random_reviews, brute_force
):
    reviews, (penalty, value) = random_reviews(len(name) + sign), PENALTIES[name]
    points, values = brute_force(reviews, *[lambda d, *_: value(sign * d)] * 2, GRID)
    best, model = values[hold(points, sign)].min(), Model(penalty, penalty, constraints=constraints)
    for number, solver in enumerate(solvers):
        start = "cold" if (number + len(name)) % 2 else "relaxation"
        result = sdrank.solve(
            reviews, model, solver=solver, start=start, lower_is_better=sign < 0, **OPTIONS
        )
        assert (result.optimal, result.gap, result.bound) == (True, 0, result.objective), solver
        assert result.objective == pytest.approx(best, rel=1e-9), solver
        assert hold(as_row(result), sign).all()
        assert result.ranking.problem.objective(result.ranking.solution.found) == pytest.approx(
            best
        )


@pytest.mark.parametrize("seed", range(12))
def test_the_bound_at_a_loose_gap_is_true(seed, random_reviews, brute_force):
    reviews = random_reviews(seed)
    points, values = brute_force(reviews, *[lambda d, *_: d * d] * 2, GRID)
    best = values[general_hold(points)].min()
    result = sdrank.solve(reviews, "quadratic", constraints=GENERAL, gap=0.5, **OPTIONS)
    assert result.bound - 1e-9 <= best <= result.objective + 1e-9
    assert result.gap == pytest.approx(1 - result.bound / result.objective)
    assert result.optimal == (result.gap == 0) and result.gap <= 0.5


def test_a_thousand_items_need_no_whole_grid():
    ratings = sdrank.simulate("scenario2", items=1_000, judges=1_000, load=5, assignment="random")
    ratings = ratings.ratings
    first, *_, last = sdrank.solve(ratings, "quadratic").table["item"]
    rules = [Parity("minority", "majority", within=0.01), Order(last, first, by=0.5)]
    result = sdrank.solve(ratings, "quadratic", scale=(1, 10), constraints=rules, gap=1e-5)
    assert 0 < result.gap <= 1e-5 and not result.optimal
    assert "gap" in [notice.code for notice in result.notices]
    assert abs(group_gap(result)) <= 0.01 + 1e-9
    relaxed = sdrank.solve(ratings, "quadratic", scale=(1, 10), constraints=rules, solver="relaxed")
    assert relaxed.objective < result.bound < relaxed.objective * (1 + 1e-4)


@pytest.mark.parametrize("model", ["quadratic", "calibrated", "huber"])
def test_prices_are_what_loosening_gains(model, biased):
    first, *_, last = sdrank.solve(biased, model).table["item"]

    def solved(within=0.03, by=0.5, high=4.0):
        rules = [Parity("minority", "majority", within), Order(last, first, by)]
        rules += [Linear({biased.items[0]: 2}, high=high), Linear({first: 1}, high=99)]
        return sdrank.solve(biased, model, step=0.001, constraints=rules, gap=1e-6)

    result = solved()
    gains = [
        solved(**{name: value - 0.02}).objective - solved(**{name: value + 0.02}).objective
        for name, value in (("within", 0.03), ("by", 0.5), ("high", 4.0))
    ]
    expected = [*np.abs(gains) / 0.04, 0]
    assert result.prices["price"].tolist() == pytest.approx(expected, rel=0.02)
    assert result.prices["binding"].tolist() == [True, True, True, False]
    assert result.prices["slack"].iloc[-1] == pytest.approx(99 - as_row(result)[first].item())


def test_a_constraint_that_does_not_bind_changes_nothing(biased):
    free = sdrank.solve(biased, "quadratic", scale=(1, 10))
    loose = Parity("minority", "majority", within=9)
    result = sdrank.solve(biased, "quadratic", scale=(1, 10), constraints=loose)
    assert result.optimal and result.table.equals(free.table)
    assert result.prices[["binding", "price"]].to_numpy().tolist() == [[False, 0]]
    assert result.ranking.holding(0) == [] and free.prices.empty


def test_without_a_scale_no_hidden_bound_binds(random_reviews):
    far = [Linear({"i0": 1, "i1": 2}, low=30_000)]
    wide = sdrank.solve(random_reviews(0), "quadratic", step=1, scale=(0, 1e5), constraints=far)
    result = sdrank.solve(random_reviews(0), "quadratic", step=1, constraints=far)
    assert result.optimal and result.objective == pytest.approx(wide.objective, rel=1e-9)


@pytest.mark.parametrize(
    ("clash", "words"),
    [
        (
            [Order("i0", "i1", 1, "x"), Order("i1", "i2", 0, "y"), Order("i2", "i0", 0, "z")],
            "scores meet",
        ),
        ([Order("i0", "i1", 3, "x"), Order("i1", "i2", 2, "y")], "within the scale"),
        ([Linear({"i0": 1}, 1.2, 1.3, "x")], "multiples of the step"),
        ([Linear({"i0": 2, "i1": 4}, 3.5, 3.5, "x")], "multiples of the step"),
        (
            [Parity("a", "b", 0, "x"), Order("i0", "i1", 1, "y"), Order("i2", "i3", 0, "z")],
            "scores meet",
        ),
        ([Linear({"i0": 1, "i1": 1}, low=9, name="x")], "within the scale"),
    ],
)
def test_a_conflict_is_named_and_nothing_else(clash, words, random_reviews):
    innocent = [Linear({"i3": 1, "i2": 3}, high=50, name="other"), Linear({"i3": 1}, low=-1)]
    with pytest.raises(InputError, match=words) as refusal:
        sdrank.solve(random_reviews(1), "quadratic", constraints=innocent + clash, **OPTIONS)
    assert refusal.value.notice.code == "conflict"
    assert refusal.value.notice.text.endswith(f": {', '.join(repr(c.name) for c in clash)}.")


@pytest.mark.parametrize(
    ("make", "options", "words"),
    [
        (lambda: Order("i0", "i9"), {}, "Unknown scored item.*i9"),
        (lambda: Order("i0", "i0"), {}, "two different"),
        (lambda: Order("i0", "i1", by=np.nan), {}, "finite"),
        (lambda: Parity("a", "c"), {}, "Unknown item group 'c'"),
        (lambda: Parity("a", "b", -1), {}, "at least 0"),
        (lambda: Linear({"i0": 1}), {}, "a low or a high"),
        (lambda: Linear({"i0": 1}, 3, 2), {}, "No scores"),
        (lambda: Linear(["i0"], 1), {}, "must map"),
        (lambda: Linear({"i0": 1, "i1": 1e-12}, 3), {}, "differ too much"),
        (lambda: "i0 > i1", {}, "not a constraint"),
        (lambda: Parity("a", "b"), {"solver": "flow"}, "no other constraints"),
        (lambda: Parity("a", "b"), {"solver": "cut"}, "no other constraints"),
        (lambda: Parity("a", "b"), {"time_limit": 0}, "within the time limit"),
        (lambda: Parity("a", "b"), {"gap": -1}, "at least 0"),
    ],
)
def test_bad_constraints_are_refused(make, options, words, random_reviews):
    with pytest.raises(InputError, match=words):
        sdrank.solve(random_reviews(1), "quadratic", constraints=[make()], **OPTIONS, **options)


def test_tiny_coefficients_still_hold(random_reviews):
    tiny = Linear({"i0": 1e-10, "i1": 2e-10}, low=11e-10)
    x = as_row(sdrank.solve(random_reviews(0), "quadratic", constraints=[tiny], **OPTIONS))
    assert (x.i0 + 2 * x.i1).item() >= 11


def test_a_saved_model_carries_its_constraints_to_the_command_line(biased, tmp_path):
    rules = [Parity("minority", "majority", 0.05), Order(*biased.items[:2], by=1, name="appeal")]
    rules.append(Linear(pd.Series({biased.items[2]: np.int64(1)}), high=np.float64(2)))
    result = sdrank.solve(biased, constraints=rules, step=0.1)
    result.model.save(tmp_path / "model.toml")
    assert sdrank.load_model(tmp_path / "model.toml").constraints == tuple(rules)
    biased.to_frame().to_csv(tmp_path / "in.csv", index=False)
    arguments = [tmp_path / "in.csv", "--model", tmp_path / "model.toml", "--step", 0.1]
    run = CliRunner().invoke(main, ["solve", *map(str, arguments), "--prices", "--format", "json"])
    printed = json.loads(run.stdout)
    assert printed["objective"] == printed["bound"] == pytest.approx(result.objective)
    assert printed["prices"][1]["constraint"] == "appeal"


@pytest.mark.parametrize("seed", range(14))
def test_random_constraints_on_larger_groups(seed, random_reviews, brute_force):
    rng, (penalty, value) = np.random.default_rng(seed), list(PENALTIES.values())[seed % 7]
    reviews = random_reviews(seed, items=7)
    x, values = brute_force(reviews, *[lambda d, *_: value(d)] * 2, np.arange(5))
    within, by, low = rng.choice([0, 0.1, 0.4]), rng.uniform(0, 2), rng.uniform(0, 14)
    better, worse = rng.choice(x.columns, 2, replace=False)
    sizes = pd.Series(rng.choice([1, 1, 2, -0.5], 7), x.columns)
    rules = [Parity("a", "b", within), Order(better, worse, by), Linear(sizes, low, low + 1.5)]
    apart = x.iloc[:, ::2].mean(axis=1) - x.iloc[:, 1::2].mean(axis=1)
    allowed = (apart.abs() <= within + 1e-9) & (x[better] - x[worse] >= by)
    allowed &= (x @ sizes).between(low, low + 1.5)
    model = Model(penalty, penalty, constraints=rules)
    if not allowed.any():
        with pytest.raises(InputError, match="infeasible"):
            sdrank.solve(reviews, model, scale=(0, 4), step=1)
        return
    result = sdrank.solve(reviews, model, scale=(0, 4), step=1)
    assert result.optimal and result.objective == pytest.approx(values[allowed].min(), rel=1e-9)


def test_exact_parity_between_groups_of_coprime_sizes():
    options = {"items": 300, "judges": 300, "load": 5, "assignment": "random"}
    reviews = sdrank.simulate("scenario2", **options).ratings.to_frame()
    minority = reviews["item"].isin(reviews["item"].unique()[:67])
    reviews["item_group"] = np.where(minority, "minority", "majority")
    result = sdrank.solve(reviews, "quadratic", constraints=Parity("minority", "majority"))
    assert abs(group_gap(result)) < 1e-12 and result.gap < 1e-4
