"""What the cut solver does only on large problems, forced on small ones."""

import itertools
import sys

import numpy as np
import pandas as pd
import pytest

import sdrank
from sdrank import Absolute, AsymmetricLinear, Exponential, Huber, Model, Quadratic
from sdrank.model.problem import ZERO, cliques, term_sums
from sdrank.solvers import search, solve_problem
from sdrank.solvers.cuts import cutter, moves, push_relabel

MODELS = {
    "quadratic": Model(),
    "absolute": Model(Absolute(), Absolute()),
    "huber": Model(Huber(), Huber()),
    "exponential": Model(Quadratic(), Exponential(0.01)),
    "mixed": Model(Quadratic() + AsymmetricLinear(2, 1), Absolute()),
}


def problem_of(model, items, load, seed, whole=True):
    rng = np.random.default_rng(seed)
    judges = max(3, 6 * items // load)
    cells = [(i, j) for j in range(judges) for i in rng.choice(items, load, replace=False)]
    reviews = pd.DataFrame(cells, columns=["item", "judge"])
    score = rng.normal(5.5, 2.5, items)[reviews["item"]] + rng.normal(0, 1.5, len(reviews))
    reviews["score"] = score.clip(1, 10).round(0 if whole else 1)
    return sdrank.solve(reviews, model, scale=(1, 10), step=0.1, time_limit=0).ranking.problem


def with_orders(problem, seed):
    rng = np.random.default_rng(seed)
    first, second = np.sort([rng.choice(problem.count, 2, replace=False) for _ in range(25)]).T
    return problem.constrained([*first, 0], [*second, ZERO], [*rng.integers(0, 3, 25), 70])


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("load", [4, 24])
@pytest.mark.parametrize("model", MODELS)
def test_compiled_cuts_and_blocks_give_the_same_scores(model, load, ordered, monkeypatch):
    def scores(solver):
        problem = problem_of(MODELS[model], 60, load, seed=load, whole=ordered)
        return solve_problem(with_orders(problem, 0) if ordered else problem, solver).scores

    monkeypatch.setattr(cutter.Cutter, "_compiles", lambda *_: False)
    expected = scores("cut")
    monkeypatch.setattr(cutter.Cutter, "_compiles", lambda *_: True)
    monkeypatch.setattr(term_sums, "BLOCK", 1_000)
    monkeypatch.setattr(cliques, "PAIRS_A_BLOCK", 300)
    monkeypatch.setattr(moves, "NARROW_FROM", 0)
    for kept_from in (0, 2):
        monkeypatch.setattr(cutter, "KEPT_FROM", kept_from)
        assert scores("cut").tolist() == expected.tolist()
        assert scores(lambda problem: np.full(problem.count, 5)).tolist() == expected.tolist()


@pytest.mark.parametrize("model", MODELS)
def test_a_problem_among_some_items_differs_by_a_constant(model):
    problem, rng = problem_of(MODELS[model], 30, 5, seed=1), np.random.default_rng(0)
    chosen, scores = rng.random(problem.count) < 0.4, rng.uniform(1, 10, problem.count)
    part = problem.among(chosen, scores)
    left_out = problem.objective(scores) - part.objective(scores[chosen])
    for _ in range(3):
        scores[chosen] = rng.uniform(1, 10, part.count)
        assert part.objective(scores[chosen]) + left_out == pytest.approx(problem.objective(scores))


@pytest.mark.parametrize("seed", range(6))
def test_orders_in_a_crossed_panel_need_no_pairs(seed, monkeypatch):
    problem = with_orders(problem_of(Model(), 30, 30, seed), seed)
    expected = solve_problem(problem.pairwise).scores
    monkeypatch.delattr(cliques.Cliques, "pairs_among")
    assert solve_problem(problem).scores.tolist() == expected.tolist()
    assert solve_problem(problem, start="cold").scores.tolist() == expected.tolist()


def test_a_small_solve_does_not_load_the_compiler(monkeypatch):
    monkeypatch.delitem(sys.modules, "sdrank.solvers.cuts.push_relabel", raising=False)
    monkeypatch.setattr(cutter.Cutter, "edges_cut", 0)
    for model in MODELS.values():
        solve_problem(problem_of(model, 300, 5, seed=0))
    assert "sdrank.solvers.cuts.push_relabel" not in sys.modules


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("model", ["absolute", "exponential"])
def test_time_can_run_out_at_any_check(model, compiled, monkeypatch):
    problem = with_orders(problem_of(MODELS[model], 60, 24, seed=0), 0)
    monkeypatch.setattr(cutter.Cutter, "_compiles", lambda *_: compiled)
    ticks = itertools.count()
    monkeypatch.setattr(search, "perf_counter", lambda: next(ticks))
    best, checks = solve_problem(problem), next(ticks)
    for limit in range(1, checks - 10, checks // 8):
        began, found = next(ticks), solve_problem(problem, "cut", limit)
        assert found.timed_out
        assert next(ticks) - began < limit + 8
        assert problem.feasible(problem.grid.nearest(found.scores))
        assert found.objective >= best.objective - 1e-9


def test_the_loops_compile_where_nothing_can_be_cached():
    scope = {}
    exec("def double(x): return 2 * x", scope)  # Numba finds no folder for code without a file.
    assert push_relabel._compiled(scope["double"])(2) == 4
