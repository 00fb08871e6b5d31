from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from sdrank.inference import fit_posterior
from sdrank.inference.factors import forecast
from sdrank.inference.forecast import Additive
from sdrank.simulation import lowrank, masks


@pytest.fixture(params=[forecast, Additive.of], ids=["factors", "additive"])
def believe(request):
    return lambda ratings: request.param(fit_posterior(ratings), 1)


def competition(table, reviews=3, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.normal(5, 1.5, (40, 1)) + rng.normal(0, 1, 8) + rng.normal(0, 0.8, (40, 8))
    return scores, table(np.where(masks.random_reviews(scores.shape, reviews, rng), scores, np.nan))


def open_cell(ratings):
    return 0, int(np.flatnonzero(np.isnan(ratings.matrix()[0]))[0])


def test_a_full_table_gives_its_row_means(table, believe):
    scores, ratings = competition(table, reviews=8)
    beliefs = believe(ratings)
    assert beliefs.expected == pytest.approx(scores.mean(axis=1))
    assert beliefs.variance() == pytest.approx(0)


def test_it_is_nearer_the_truth_than_the_mean_and_knows_how_near(table, believe):
    squares = np.zeros(3)
    for seed in range(6):
        scores, ratings = competition(table, seed=seed)
        beliefs = believe(ratings)
        squares[:2] += (([beliefs.expected, ratings.means] - scores.mean(axis=1)) ** 2).sum(axis=1)
        squares[2] += beliefs.variance().sum()
    assert squares[0] < 0.7 * squares[1]
    assert squares[2] == pytest.approx(squares[0], rel=0.3)


def test_tastes_are_switched_on_only_by_evidence(table):
    rng = np.random.default_rng(0)
    scores = lowrank.gaussian_weights(rng, 80, 12)
    ratings = table(np.where(masks.random_reviews(scores.shape, 6, rng), scores, np.nan))
    tastes = forecast(fit_posterior(ratings))
    assert tastes.rows.shape[1] > 3
    assert np.std(tastes.expected - scores.mean(axis=1)) < 0.02 * scores.mean(axis=1).std()
    assert forecast(fit_posterior(competition(table)[1])).rows.shape[1] == 2


def test_units_and_direction_change_nothing(table):
    ratings = competition(table)[1]
    turned = fit_posterior(replace(ratings, score=100 - 30 * ratings.score))
    expected = 30 * forecast(fit_posterior(ratings)).expected - 100
    assert forecast(turned, -1).expected == pytest.approx(expected, abs=1e-3)


def test_the_explained_variance_is_that_of_the_move_that_the_answer_makes(table, believe):
    moves, explained = [], []
    for seed in range(8):
        scores, ratings = competition(table, seed=seed)
        beliefs = believe(ratings)
        for item, judge in np.argwhere(np.isnan(ratings.matrix()))[::6]:
            explained.append(beliefs.explained(np.array([item]), np.array([[judge]])).item())
            after = deepcopy(beliefs)
            after.learn(item, judge, scores[item, judge])
            moves.append(after.expected[item] - beliefs.expected[item])
    assert np.mean(np.square(moves)) == pytest.approx(np.mean(explained), rel=0.3)


def test_a_supposed_review_lowers_the_variance_and_hardly_moves_the_score(table, believe):
    ratings = competition(table)[1]
    beliefs, (item, judge) = believe(ratings), open_cell(ratings)
    expected, variance = beliefs.expected[item], beliefs.variance()[item]
    explained = beliefs.explained(np.array([item]), np.array([[judge]])).item()
    beliefs.suppose(np.array([item]), np.array([judge]))
    assert beliefs.expected[item] == pytest.approx(expected, abs=0.02)
    assert variance - beliefs.variance()[item] == pytest.approx(explained, rel=0.2)
