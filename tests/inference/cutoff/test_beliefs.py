from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sdrank import read_ratings
from sdrank.budget.cutoff import full_panel_means
from sdrank.inference.cutoff.beliefs import Beliefs
from sdrank.inference.cutoff.heats import memberships
from sdrank.inference.cutoff.questions import Contest, worth
from sdrank.simulation import lowrank, masks


def seen(scores, mask):
    item, judge = np.nonzero(mask)
    return read_ratings(
        pd.DataFrame({"item": item + 1000, "judge": judge + 1000, "score": scores[mask]})
    )


def noisy(rng, items=40, judges=12, severity=1.0):
    quality = rng.normal(5, 1.5, (items, 1))
    return quality + rng.normal(0, severity, judges) + rng.normal(size=(items, judges))


def test_a_full_table_gives_its_row_means():
    scores = noisy(np.random.default_rng(0))
    found = full_panel_means(seen(scores, np.ones(scores.shape, dtype=bool)))
    assert found == pytest.approx(scores.mean(axis=1))


@pytest.mark.parametrize("rank", [1, 2, 3, 4])
def test_a_noiseless_table_is_recovered_whatever_its_rank(rank):
    rng = np.random.default_rng(rank)
    scores = lowrank.gaussian_weights(rng, 80, 16, rank)
    found = full_panel_means(seen(scores, masks.random_reviews(scores.shape, 8, rng)))
    # The model allows for noise of 3% of the spread, so the fit is close but not exact.
    assert (found - scores.mean(axis=1)).std() < 0.02 * scores.mean(axis=1).std()


def test_the_noise_is_estimated():
    rng = np.random.default_rng(0)
    scores = noisy(rng, 300)
    beliefs = Beliefs(seen(scores, masks.random_reviews(scores.shape, 5, rng)))
    assert beliefs.model.noise.mean() * beliefs.table.unit**2 == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("design", ["random", "seeded", "scattered", "contrary"])
def test_it_follows_the_truth_more_closely_than_the_mean(design):
    gains = []
    for rng in map(np.random.default_rng, range(6)):
        scores = noisy(rng, 60)
        mask = masks.random_reviews(scores.shape, 3, rng)
        if design == "random":
            mask = masks.random_panels(scores.shape, 4, rng)
        elif design == "seeded":
            mask = masks.seeded_panels(scores.mean(axis=1), 12, 4, rng)
        elif design == "contrary":
            scores[:, 0] = 10 - scores[:, 0]
        ratings = seen(scores, mask)
        fits = np.corrcoef([scores.mean(axis=1), full_panel_means(ratings), ratings.means])[0]
        gains.append(fits[1] - fits[2])
    assert np.mean(gains) > 0


def test_seeded_heats_are_not_flattened():
    rng = np.random.default_rng(0)
    level = np.repeat([4.0, 6.0, 8.0], 15)
    scores = (level + rng.normal(0, 0.5, 45))[:, None] + rng.normal(0, 0.5, (45, 9))
    found = full_panel_means(seen(scores, masks.ordered_panels(scores.shape, 3)))
    assert found.reshape(3, 15).mean(axis=1) == pytest.approx([4, 6, 8], abs=0.4)


@pytest.mark.parametrize("design", ["panels", "scattered", "noiseless"])
def test_names_and_units_change_nothing(design):
    rng = np.random.default_rng(1)
    scores = lowrank.base_factors(rng, 40, 12) if design == "noiseless" else noisy(rng)
    mask = masks.random_reviews(scores.shape, 3, rng)
    if design != "scattered":
        mask = masks.ordered_panels(scores.shape, 3) | (rng.random(scores.shape) < 0.05)
    rows, columns = rng.permutation(40), rng.permutation(12)
    moved = full_panel_means(seen(7 + 100 * scores[rows][:, columns], mask[rows][:, columns]))
    assert (moved - 7) / 100 == pytest.approx(full_panel_means(seen(scores, mask))[rows], abs=1e-4)


def test_a_review_of_little_weight_counts_for_little():
    rng = np.random.default_rng(0)
    scores = noisy(rng)
    ratings = seen(scores, masks.random_reviews(scores.shape, 4, rng))
    first = np.arange(len(ratings)) == 0
    raised, item = replace(ratings, score=ratings.score + 3 * first), ratings.item[0]
    doubted = replace(raised, confidence=np.where(first, 0.01, 1))
    assert full_panel_means(doubted)[item] < full_panel_means(raised)[item] - 0.2


def test_heats_are_still_found_once_bridged():
    mask = masks.block_panels([5, 6, 7], [2, 3, 2])
    mask[0, 2] = mask[6, 5] = mask[12, 0] = True
    heat = memberships(seen(np.ones(mask.shape), mask)).toarray().argmax(axis=1)
    assert pd.factorize(heat)[0].tolist() == [0] * 5 + [1] * 6 + [2] * 7


def test_explained_variance_is_the_squared_move_for_a_typical_surprise():
    """The closed form against finite differences of the update itself."""
    rng = np.random.default_rng(0)
    scores = noisy(rng, 200)
    ratings = seen(scores, masks.ordered_panels(scores.shape, 3))
    before, moves = Beliefs(ratings), []
    for score in (4.0, 6.0):
        beliefs = Beliefs(ratings)
        beliefs.learn(0, 11, score)
        moves.append(beliefs.scores()[0])
    slope = (moves[1] - moves[0]) / 2
    # By the model that made the scores: noise, the item's quality, and the two panels' offsets.
    surprise = 1 + 1 / (1 / 1.5**2 + 4) + 0.2
    explained = before.explained(np.array([0]))[0, 11] * before.table.unit**2
    assert explained == pytest.approx(slope**2 * surprise, rel=0.3)


def test_a_supposed_review_lowers_the_worth_of_its_like_and_moves_no_score():
    rng = np.random.default_rng(0)
    scores = noisy(rng)
    beliefs = Beliefs(seen(scores, masks.ordered_panels(scores.shape, 4)))
    expected, explained = beliefs.expected, beliefs.explained(np.array([0, 1]))[:, 10]
    beliefs.suppose(0, 11)
    assert beliefs.expected == pytest.approx(expected, abs=0.02)
    assert (beliefs.explained(np.array([0, 1]))[:, 10] < [0.8, 1] * explained).all()


@pytest.mark.parametrize("margin", [0.0, 0.3, 2.0])
def test_worth_is_the_expected_overshoot(margin):
    from scipy.stats import t

    expected = t(4, scale=0.7).expect(lambda move: move - margin, lb=margin)
    assert worth(np.array(margin), np.array(0.0), np.array(0.49)) == pytest.approx(expected)


def test_margins_are_to_the_rival_in_the_same_category():
    ratings = seen(np.ones((6, 1)), np.ones((6, 1), dtype=bool))
    contest = Contest(replace(ratings, category=np.array(list("ababac"), dtype=object)), top=1)
    margins = contest.margins(np.array([9.0, 1.0, 7.0, 4.0, 2.0, 5.0]))
    assert margins[:5].tolist() == [2, 3, 2, 3, 7]
    assert margins[5] > 7
