from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

from sdrank.inference import batch, factors, fit_posterior
from sdrank.inference.batch import choose_batch
from sdrank.inference.contest import Contest, knowledge_gradient, wrong_side
from sdrank.simulation import masks


@pytest.fixture(params=["small", "large"])
def either_way(request, monkeypatch):
    """A large table has no factors, weighs only some judges, and chooses many reviews a round."""
    if request.param == "large":
        monkeypatch.setattr(factors, "_MOST_WORK", 0)
        monkeypatch.setattr(batch, "_CANDIDATES", 2)
        monkeypatch.setattr(batch, "_ROUND_SHARE", 0.6)


@pytest.fixture
def competition(table):
    def make(mask=None):
        """Items get worse from the first on."""
        rng = np.random.default_rng(0)
        scores = np.linspace(9, 2, 30)[:, None] + rng.normal(0, 0.7, (30, 12))
        mask = masks.random_reviews(scores.shape, 3, rng) if mask is None else mask
        return table(np.where(mask, scores, np.nan))

    return make


def pairs(found):
    return list(zip(found.item.tolist(), found.judge.tolist(), strict=True))


def test_a_batch_is_near_the_line_and_a_smaller_one_comes_first(competition, either_way):
    posterior = fit_posterior(competition())
    found = choose_batch(posterior, 10, 12)
    assert np.abs(found.item - 10).max() <= 7
    assert pairs(choose_batch(posterior, 10, 5)) == pairs(found)[:5]
    assert 0 < found.gain.sum() < found.misplaced


def test_an_endless_budget_lists_each_allowed_pair_once(competition, either_way):
    ratings = competition()
    found = choose_batch(fit_posterior(ratings), 10, 10**30, allowed=lambda i, j: (i + j) % 5 == 0)
    expected = [(i, j) for i, j in np.argwhere(np.isnan(ratings.matrix())) if (i + j) % 5 == 0]
    assert sorted(pairs(found)) == expected


def test_capacity_holds_and_is_used_up(competition, either_way):
    capacity = np.arange(12) % 4
    found = choose_batch(fit_posterior(competition()), 10, 100, capacity=capacity)
    assert np.bincount(found.judge, minlength=12).tolist() == (np.arange(12) % 4).tolist()


def test_outstanding_reviews_count_and_are_not_asked_again(competition, either_way):
    posterior = fit_posterior(competition())
    first = choose_batch(posterior, 10, 15)
    second = choose_batch(posterior, 10, 1000, outstanding=(first.item, first.judge))
    assert not set(pairs(first)) & set(pairs(second))
    assert second.misplaced == pytest.approx(first.misplaced - first.gain.sum(), rel=0.05)


def test_unrated_items_come_first_and_then_links(competition, either_way):
    ratings = competition(np.arange(30)[:, None] % 4 == np.arange(12) % 4)
    found = choose_batch(fit_posterior(ratings.select(ratings.item < 28)), 10, 8)
    assert sorted(found.item[:2]) == [28, 29]
    assert found.links.tolist() == [False] * 2 + [True] * 3 + [False] * 3


def test_categories_keep_their_judges_and_need_no_link(competition, either_way):
    item, judge = np.ogrid[:30, :12]
    ratings = competition((item % 2 == judge % 2) & ((item // 2 - judge // 2) % 6 < 2))
    ratings = replace(ratings, category=np.array(["a", "b"] * 15, dtype=object))
    found = choose_batch(fit_posterior(ratings), 5, 6)
    assert (found.item % 2 == found.judge % 2).all()
    assert not found.links.any()


def test_only_items_still_in_the_running_are_asked_about(competition, either_way):
    ratings = replace(competition(), withdrawn=np.arange(30) == 4, reached=1 * (np.arange(30) < 8))
    assert set(choose_batch(fit_posterior(ratings), 3, 1000).item) == {0, 1, 2, 3, 5, 6, 7}


def test_with_no_score_yet_every_item_gets_a_review(competition):
    ratings = competition()
    found = choose_batch(fit_posterior(ratings.select(ratings.score < 0)), 10, 30)
    assert sorted(found.item) == list(range(30))


@pytest.mark.parametrize("margin", [0, 0.5, 4])
def test_the_knowledge_gradient_is_the_expected_overshoot(margin):
    move = stats.t(4, scale=0.7)
    expected = integrate.quad(lambda x: (x - margin) * move.pdf(x), margin, np.inf)[0]
    assert knowledge_gradient(np.array(margin), 0, np.array(0.49)) == pytest.approx(expected)


@pytest.mark.parametrize("explained", [0, 0.3, 0.9])
def test_the_chance_of_the_wrong_side_matches_simulation(explained):
    rng = np.random.default_rng(0)
    estimate = 0.4 + rng.normal(0, explained**0.5, 200_000)
    truth = estimate + rng.normal(0, (1 - explained) ** 0.5, 200_000)
    found = wrong_side(np.array(0.4), np.array(1.0), np.array(explained))
    assert found == pytest.approx(np.mean(estimate * truth < 0), abs=0.003)


def test_margins_are_to_the_rival_in_the_same_category(table):
    ratings = replace(table(np.ones((6, 1))), category=np.array(list("aaabbc"), dtype=object))
    rival, line = Contest(ratings, 1).margins(np.array([5, 4, 1, 9, 6, 3.0]), np.ones(6))
    assert rival.tolist() == [1, 1, 4, 3, 3, 100]
    assert line.tolist() == [0.5, 0.5, 3.5, 1.5, 1.5, 100]
