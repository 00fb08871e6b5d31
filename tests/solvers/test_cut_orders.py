"""The cut solver under orders and bounds, against brute force and a linear programme."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import sdrank
from sdrank import Absolute, AsymmetricLinear, Exponential, Huber, Model, Quadratic
from sdrank.model.problem import ZERO, Conflict
from sdrank.solvers import solve_problem
from sdrank.solvers.continuous import continuous_start

PENALTIES = {
    "quadratic": (Quadratic(0.5), lambda d, *_: 0.5 * d**2),
    "absolute": (Absolute(), lambda d, *_: np.abs(d)),
    "huber": (Huber(0.7), lambda d, *_: np.where(abs(d) < 0.7, d**2, 1.4 * abs(d) - 0.49)),
    "falling": (Exponential(0.3, -1), lambda d, *_: 0.3 * np.exp(-d)),
    "rising": (Exponential(0.1, 2), lambda d, *_: 0.1 * np.exp(2 * d)),
    "asymmetric": (AsymmetricLinear(3, 1), lambda d, *_: np.where(d < 0, -3 * d, d)),
}


def problem_of(reviews, model="quadratic", **options):
    return sdrank.solve(reviews, model, time_limit=0, **options).ranking.problem


def random_rows(rng, count):
    first, second = np.array([rng.choice([ZERO, 0, 1, 2, 3], 2, False) for _ in range(count)]).T
    least = rng.integers(-1, 4, count) + 2 * (second == ZERO) - 6 * (first == ZERO)
    return first, second, least


def meets(points, first, second, least):
    padded = np.column_stack([points, np.zeros(len(points))])
    return padded[:, first] - padded[:, second] >= least


@pytest.mark.parametrize("f", PENALTIES)
@pytest.mark.parametrize("g", PENALTIES)
def test_constrained_optima_match_brute_force(f, g, random_reviews, brute_force):
    seed = 10 * list(PENALTIES).index(f) + list(PENALTIES).index(g)
    rng, reviews = np.random.default_rng(seed), random_reviews(seed)
    if seed % 3 == 0:
        # Two panels, which only the orders join.
        reviews["judge"] += reviews["item_group"]
    scores, values = brute_force(reviews, PENALTIES[f][1], PENALTIES[g][1], np.arange(0, 4.5, 0.5))
    points = (2 * scores.to_numpy()).astype(int)
    free = problem_of(reviews, Model(PENALTIES[f][0], PENALTIES[g][0]), scale=(0, 4), step=0.5)
    for count in (1, 2, 3, 3, 4, 5):
        rows = random_rows(rng, count)
        allowed = meets(points, *rows).all(axis=1)
        if not allowed.any():
            continue
        optimal = points[allowed & (values <= values[allowed].min() + 1e-9)]
        midpoint = (optimal.min(axis=0) + optimal.max(axis=0)) // 2
        for solver in ("cut", lambda _: rng.uniform(0, 4, 4)):
            solution = solve_problem(free.constrained(*rows), solver)
            assert solution.optimal
            assert solution.objective == pytest.approx(values[allowed].min(), rel=1e-9)
            assert (2 * solution.scores).tolist() == midpoint.tolist()


def test_a_conflict_is_a_minimal_set_of_rows(random_reviews):
    free = problem_of(random_reviews(0), scale=(0, 4), step=0.5)
    points = np.array(list(itertools.product(range(9), repeat=4)))
    rng, kinds = np.random.default_rng(0), set()
    for _ in range(200):
        rows = random_rows(rng, 6)
        met = meets(points, *rows)
        if met.all(axis=1).any():
            problem, allowed = free.constrained(*rows), points[met.all(axis=1)]
            assert problem.low.tolist() == allowed.min(axis=0).tolist()
            assert problem.high.tolist() == allowed.max(axis=0).tolist()
            continue
        with pytest.raises(Conflict) as caught:
            free.constrained(*rows)
        named, scale = caught.value.rows, caught.value.scale
        kinds.add(scale)
        assert not met[:, named].all(axis=1).any()
        if scale:
            for left_out in named:
                assert met[:, [row for row in named if row != left_out]].all(axis=1).any()
        else:
            # A simple cycle that gains needs every row, and no scale.
            assert sorted(rows[0][named]) == sorted(set(rows[1][named]))
            assert rows[2][named].sum() > 0
    assert kinds == {True, False}


def test_without_a_scale_no_hidden_bound_binds(random_reviews):
    free = problem_of(random_reviews(0), step=1)
    problem = free.constrained([0, 1], [1, ZERO], [50_000, 70_000])
    scores = solve_problem(problem).scores
    assert scores[:2].tolist() == [120_000, 70_000]
    assert scores.max() < problem.grid.high


def sparse_reviews(rng, items):
    cells = [(i, j) for j in range(items) for i in {j, *rng.choice(items, 3)}]
    reviews = pd.DataFrame(cells, columns=["item", "judge"])
    return reviews.assign(score=rng.integers(1, 11, len(reviews)))


@pytest.mark.parametrize("by", [0, 1, 100])
def test_many_orders_match_a_linear_programme(by):
    rng = np.random.default_rng(by)
    reviews = sparse_reviews(rng, 220)
    first, second = np.sort([rng.choice(220, 2, replace=False) for _ in range(120)]).T
    named = reviews.assign(item=reviews["item"].map("i{:03}".format))
    problem = problem_of(named, "absolute", scale=(1, 10))
    solution = solve_problem(problem.constrained(first, second, np.full(120, by)))

    unit = np.eye(220)
    pairs = reviews.merge(reviews, on="judge").query("item_x < item_y")
    terms = np.vstack([unit[reviews["item"]], 2 * (unit[pairs["item_x"]] - unit[pairs["item_y"]])])
    targets = np.append(reviews["score"], 2 * (pairs["score_x"] - pairs["score_y"]))
    # The dual of least absolute deviations under orders and bounds.
    rows = np.vstack([terms, unit[first] - unit[second], unit, -unit])
    gains = np.concatenate([targets, np.full(120, by / 100), np.ones(220), np.full(220, -10)])
    bounds = [(-1, 1)] * len(terms) + [(0, None)] * (len(rows) - len(terms))
    best = -linprog(-gains, A_eq=rows.T, b_eq=np.zeros(220), bounds=bounds).fun
    assert solution.objective == pytest.approx(best, rel=1e-9)


@pytest.mark.parametrize("items", [100, 400])
@pytest.mark.parametrize("chain", [False, True])
def test_the_start_is_feasible_and_close(items, chain):
    rng = np.random.default_rng(items)
    free = problem_of(sparse_reviews(rng, items), scale=(1, 10))
    shuffled = rng.permutation(items)
    first, second = (shuffled[1:], shuffled[:-1]) if chain else shuffled.reshape(2, -1)
    problem = free.constrained(first, second, np.ones_like(first))
    start = problem.nearest(continuous_start(problem).scores)
    assert problem.feasible(start)
    assert np.abs(start - problem.grid.nearest(solve_problem(problem).scores)).max() <= 2
