"""Every exact solver against brute force and against independently proven optima."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sdrank
from sdrank import (
    Absolute,
    AsymmetricLinear,
    Exponential,
    Huber,
    Model,
    PiecewiseLinear,
    Quadratic,
    Rule,
)

EXACT = ["cut", "highs", "flow", "highs-full", "flow-full", "highs-mip", "highs-chord"]
REFERENCE = Path(__file__).parents[1] / "reference"
OPTIMA = list(pd.read_csv(REFERENCE / "optima.csv").itertuples(index=False))
PENALTIES = {
    "quadratic": (Quadratic(0.5), lambda d: 0.5 * d**2),
    "absolute": (Absolute(), np.abs),
    "huber": (Huber(0.7), lambda d: np.where(abs(d) < 0.7, d**2, 1.4 * abs(d) - 0.49)),
    "falling": (Exponential(0.3, -1), lambda d: 0.3 * np.exp(-d)),
    "rising": (Exponential(0.1, 2), lambda d: 0.1 * np.exp(2 * d)),
    "asymmetric": (AsymmetricLinear(3, 1), lambda d: np.where(d < 0, -3 * d, d)),
    "dead zone": (
        PiecewiseLinear([(-2, 1), (-1, 0), (0.5, 0), (1, 2)]),
        lambda d: np.maximum(-1 - d, 0) + 4 * np.maximum(d - 0.5, 0),
    ),
    "sum": (Quadratic(0.1) + Absolute(2), lambda d: 0.1 * d**2 + 2 * abs(d)),
    "own": (lambda d: d**4 + d, lambda d: d**4 + d),
}


def scores_of(result):
    return result.table.set_index("item")["score"].sort_index()


def assert_found_by_the_solver_itself(result):
    found = result.ranking.problem.objective(result.ranking.solution.found)
    assert found == pytest.approx(result.objective, rel=1e-9)


@pytest.mark.parametrize("f", PENALTIES)
@pytest.mark.parametrize("g", PENALTIES)
def test_solvers_match_brute_force_and_each_other(f, g, random_reviews, brute_force):
    seed = 10 * list(PENALTIES).index(f) + list(PENALTIES).index(g)
    reviews, step = random_reviews(seed), [0.5, 0.5, 1][seed % 3]
    points, values = brute_force(
        reviews,
        lambda d, *_: PENALTIES[f][1](d),
        lambda d, *_: PENALTIES[g][1](d),
        np.arange(0, 4 + step, step),
    )
    optimal = points[values <= values.min() + 1e-9]
    midpoint = np.floor((optimal.min() + optimal.max()) / 2 / step) * step
    model = Model(PENALTIES[f][0], PENALTIES[g][0])
    for solver in EXACT:
        shuffled = reviews.sample(frac=1, random_state=len(solver))
        result = sdrank.solve(shuffled, model, scale=(0, 4), step=step, solver=solver)
        assert result.optimal
        assert result.objective == pytest.approx(values.min(), rel=1e-9, abs=1e-12)
        assert scores_of(result).tolist() == midpoint.tolist(), solver
        assert_found_by_the_solver_itself(result)


@pytest.mark.parametrize("solver", ["cut", "highs", "flow"])
@pytest.mark.parametrize("seed", range(6))
def test_rules_and_confidence_match_brute_force(solver, seed, random_reviews, brute_force):
    reviews = random_reviews(seed)
    reviews["weight"] = np.random.default_rng(seed).integers(1, 4, len(reviews))
    load = reviews.groupby("judge")["weight"].size()
    usual = reviews.groupby("judge")["weight"].mean()
    by_item = seed % 2

    def f(d, one, other):
        weight = one.weight * other.weight / usual[one.judge] / (load[one.judge] - 1)
        weight *= 3 if one.judge == "j0" else 1
        if not by_item:
            return weight * (abs(d) if one.judge_group == "b" else d**2)
        if one.item_group == other.item_group:
            return weight * d**2
        lead_of_b = d if one.item_group == "b" else -d
        return weight * 0.25 * np.where(lead_of_b < 0, -5 * lead_of_b, lead_of_b)

    def g(d, one):
        weight = one.weight * (3 if one.judge == "j0" else 1)
        return weight * (abs(d) if (one.item_group, one.judge_group) == ("b", "a") else d**2)

    rules = [
        Rule(judge="j0", weight=3),
        Rule("deviation", Absolute(), item_group="b", judge_group="a"),
    ]
    if by_item:
        rules.append(Rule("separation", weight=0.25, pairs="across"))
        rules.append(Rule("separation", AsymmetricLinear(5, 1), item_group="b", other_group="a"))
    else:
        rules.append(Rule("separation", Absolute(), judge_group="b"))
    model = Model(rules=rules, normalise=True)
    result = sdrank.solve(reviews, model, scale=(0, 4), step=0.5, solver=solver)
    values = brute_force(reviews, f, g, np.arange(0, 4.5, 0.5))[1]
    assert result.objective == pytest.approx(values.min(), rel=1e-9)
    assert result.ranking.review_penalties().sum() == pytest.approx(result.objective)
    assert_found_by_the_solver_itself(result)


def check_reference(path, known, solvers):
    ratings = sdrank.read_ratings(path)
    options = {"scale": (known.low, known.high), "step": known.step}
    if known.model == "group-adjusted":
        options["protect"] = ["minority"]
    results = [sdrank.solve(ratings, known.model, solver=solver, **options) for solver in solvers]
    for result in results:
        assert result.optimal
        assert result.objective == pytest.approx(known.objective, rel=1e-9)
        assert scores_of(result).equals(scores_of(results[0]))
        assert_found_by_the_solver_itself(result)


@pytest.mark.parametrize("known", OPTIMA, ids=lambda k: f"{k.file}-{k.model}-{k.step}")
def test_known_optima(known, request):
    folder, name = known.file.split("/")
    path = (REFERENCE if folder == "reference" else request.getfixturevalue("real_data")) / name
    small = name not in ("nih_grants.csv", "skating_2016_17.csv", "insteval.csv")
    solvers = ["cut", "highs", "flow"] if small else ["cut"]
    if known.step == 1 and name in ("percent_scale.csv", "competition.csv"):
        solvers += ["highs-full", "flow-full"]
    check_reference(path, known, solvers)


@pytest.mark.parametrize("model", ["quadratic", "absolute", "huber"])
def test_names_leave_no_trace_where_optima_tie(model):
    reviews = pd.read_csv(REFERENCE / "competition.csv")
    renamed = reviews.assign(item=reviews["item"].str[::-1], judge=reviews["judge"].str[::-1])
    scores = scores_of(sdrank.solve(renamed, model))
    scores.index = scores.index.str[::-1]
    assert scores.sort_index().equals(scores_of(sdrank.solve(reviews, model)))


@pytest.mark.parametrize("model", ["quadratic", "absolute", "huber", "group-adjusted"])
def test_the_relaxation_is_a_close_lower_bound(model):
    options = {"scale": (1, 10), "protect": ["minority"] if model == "group-adjusted" else []}
    exact = sdrank.solve(REFERENCE / "scenario1_f5.csv", model, step=0.001, **options)
    relaxed = sdrank.solve(REFERENCE / "scenario1_f5.csv", model, solver="relaxed", **options)
    assert not relaxed.optimal
    assert exact.objective * (1 - 1e-6) < relaxed.objective < exact.objective * (1 + 1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_every_way_to_cut_a_quadratic_agrees(seed):
    """Crossed panels, a sparse part past the dense solve, and the same terms as listed pairs."""
    rng = np.random.default_rng(seed)
    cells = [(i, j) for i in range(30) for j in range(9) if i // 10 == j // 3]
    cells += [(30 + i, 9 + j) for j in range(150) for i in rng.choice(220, 4, replace=False)]
    reviews = pd.DataFrame(cells, columns=["item", "judge"])
    reviews["score"] = rng.integers(1, 6, len(reviews))
    step = [0.01, 1][seed % 2]
    collapsed = sdrank.solve(reviews, "quadratic", scale=(1, 5), step=step)
    listed = sdrank.solve(reviews, Model(lambda d: d * d), scale=(1, 5), step=step, solver="flow")
    assert collapsed.objective == pytest.approx(listed.objective, rel=1e-12)
    assert scores_of(collapsed).equals(scores_of(listed))
    assert_found_by_the_solver_itself(listed)


@pytest.mark.parametrize("model", ["quadratic", "absolute"])
def test_the_certificate_does_not_trust_a_solver(model):
    path = REFERENCE / "competition.csv"
    result = sdrank.solve(path, model, solver=lambda problem: np.full(problem.count, 3.0))
    assert scores_of(result).equals(scores_of(sdrank.solve(path, model)))
    assert any("above the optimum" in warning for warning in result.warnings)


@pytest.mark.parametrize("solver", ["highs-full", "flow-full"])
def test_a_whole_grid_that_would_not_fit_is_refused_with_its_size(solver):
    with pytest.raises(sdrank.LimitError, match=r"needs [\d,]+ breakpoints"):
        sdrank.solve(REFERENCE / "percent_scale.csv", "quadratic", scale=(0, 100), solver=solver)


def test_quadratic_is_the_mean_only_on_fully_crossed_panels():
    def furthest_from_mean(name):
        table = sdrank.solve(REFERENCE / name, "quadratic", step=1e-4).table
        return (table["score"] - table["mean"]).abs().max()

    assert furthest_from_mean("scenario1_f5.csv") <= 1e-4
    assert furthest_from_mean("scenario1_f37.csv") > 0.01


@pytest.mark.parametrize("rate", [1, -1])
def test_solvers_agree_where_an_exponential_fades_among_kinks(rate):
    model = Model(Absolute(), Exponential(0.001, rate))
    results = [
        sdrank.solve(REFERENCE / "percent_scale.csv", model, scale=(0, 100), solver=solver)
        for solver in ("cut", "highs", "flow")
    ]
    assert all(scores_of(result).equals(scores_of(results[0])) for result in results)
