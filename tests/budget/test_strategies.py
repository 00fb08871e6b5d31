"""The paper's strategies, against its formulas."""

from collections import Counter

import numpy as np
import pytest

from sdrank.budget import complete_with_cvxpy, strategies
from sdrank.budget.protocols import Desk
from sdrank.budget.rankers import lift
from sdrank.budget.registry import STRATEGIES
from sdrank.budget.strategies import BFLP, OPLP, Coherence, LocalCoherence, Uniform, draw
from sdrank.data.errors import InputError
from sdrank.data.ratings import Ratings
from sdrank.simulation.draw import numbered
from sdrank.simulation.lowrank import base_factors
from sdrank.simulation.masks import ordered_panels


def requests(strategy, table, seen, budget, seed):
    judge, item = np.nonzero(seen.T)
    items, judges = numbered("", table.shape[0]), numbered("", table.shape[1])
    ratings = Ratings(items, judges, item, judge, table[item, judge], np.ones(len(item)))
    desk = Desk(ratings, lambda i, j: table[int(i) - 1, int(j) - 1], budget, top=2)
    strategy(desk, np.random.default_rng(seed))
    return [query[:2] for query in desk.queries]


def equation_4(scores, rank):
    items, judges = scores.shape
    left, _, right = np.linalg.svd(np.nan_to_num(scores))
    u = items / rank * (left[:, :rank] ** 2).sum(axis=1)
    v = judges / rank * (right[:rank] ** 2).sum(axis=0)
    return np.minimum(
        0.1 * (u[:, None] + v) * rank * np.log(items + judges) ** 2 / min(items, judges), 1
    )


@pytest.mark.parametrize("shape", [(60, 30), (30, 60)])
def test_coherence_is_equation_4(shape):
    table = base_factors(np.random.default_rng(0), *shape)
    scores = np.where(ordered_panels(shape, 5), table, np.nan)
    coherence = LocalCoherence(scores)
    assert coherence.of() == pytest.approx(equation_4(scores, 3))
    for cell in [(0, 29), (0, 20), (29, 0)]:
        scores[cell] = table[cell]
        coherence.reveal(*cell, table[cell])
    assert coherence.of([0, 7]) == pytest.approx(equation_4(scores, 3)[[0, 7]])


def test_draws_follow_the_weights_and_leave_the_weightless_for_last():
    rng, allowed = np.random.default_rng(0), np.array([True, True, False, True])
    drawn = np.array([draw(allowed, np.array([1.0, 3, 9, 0]), 3, rng) for _ in range(2000)])
    assert (drawn[:, 0] == 1).mean() == pytest.approx(0.75, abs=0.03)
    assert (drawn[:, 2] == 3).all()


@pytest.mark.parametrize("strategy", [Uniform(), Coherence(rank=1), OPLP(rank=1)])
def test_the_first_request_has_the_paper_s_distribution(strategy):
    table = np.array([[9.0, 1, 1], [8, 0, 1], [1, 1, 2], [1, 1, 1]])
    seen = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1], [0, 0, 1]], dtype=bool)
    scores = np.where(seen, table, np.nan)
    chances = ~seen * (1.0 if isinstance(strategy, Uniform) else equation_4(scores, 1))
    if isinstance(strategy, OPLP):
        chances *= (np.nanmean(scores, axis=1) / chances.sum(axis=1))[:, None]
    counts = Counter(requests(strategy, table, seen, 1, seed)[0] for seed in range(1000))
    shares = [counts[cell] / 1000 for cell in np.ndindex(table.shape)]
    assert shares == pytest.approx((chances / chances.sum()).ravel(), abs=0.045)


def test_bflp_asks_about_the_base_items_and_then_moves_on():
    rng = np.random.default_rng(0)
    shares = np.vstack([np.eye(3), rng.dirichlet([9, 9, 9], 27)])
    table = shares @ rng.uniform(1, 10, (3, 24))
    seen = np.arange(30)[:, None] % 24 != np.arange(24)
    for seed in range(5):
        asked = requests(BFLP(), table, seen, 99, seed)
        assert asked[0][0] < 3
        assert len(asked) == 30


def matrices_searched(monkeypatch, name):
    """Each matrix in which BFLP looks for base items, with the scores known at that time."""
    table, seen = 5 * base_factors(np.random.default_rng(0), 12, 6), ordered_panels((12, 6), 2)
    searched, base_rows = [], strategies._base_rows
    monkeypatch.setattr(
        strategies, "_base_rows", lambda *args: searched.append(args[0]) or base_rows(*args)
    )
    for matrix, cell in zip(searched, requests(STRATEGIES[name], table, seen, 6, 0), strict=True):
        yield matrix, np.where(seen, table, np.nan)
        seen[cell] = True


def test_the_paper_s_bflp_searches_an_optimal_completion_at_every_step(monkeypatch):
    for matrix, known in matrices_searched(monkeypatch, "bflp-paper"):
        best = complete_with_cvxpy(known, solver="CLARABEL").objective
        assert np.nanmax(np.abs(matrix - known)) < 1e-9
        assert np.linalg.norm(matrix, "nuc") == pytest.approx(best, rel=1e-4)


def test_the_authors_bflp_searches_the_known_cells_of_a_penalised_one(monkeypatch):
    for matrix, known in matrices_searched(monkeypatch, "bflp-authors"):
        shrunk = complete_with_cvxpy(known, penalty=100, solver="CLARABEL").matrix
        assert matrix == pytest.approx(shrunk * ~np.isnan(known), rel=0.01)


@pytest.mark.parametrize("name", [n for n, s in STRATEGIES.items() if getattr(s, "anytime", False)])
def test_anytime_strategies_keep_their_promise(name):
    table, seen = base_factors(np.random.default_rng(0), 20, 8), ordered_panels((20, 8), 2)
    short, long = (requests(STRATEGIES[name], table, seen, budget, 1) for budget in (4, 9))
    assert short == long[:4]


def test_only_negative_scores_are_lifted():
    assert lift(np.array([0.0, 3, np.nan])) == 0
    assert lift(-np.array([1.0, 5])) == 6
    assert lift(np.array([-10.0, 10])) > 10


def test_a_bad_rank_is_refused():
    with pytest.raises(InputError, match="rank"):
        BFLP(rank=0)
