from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdrank import calibrate
from sdrank.data.errors import InputError
from sdrank.io.reading import read_ratings
from sdrank.model import Calibration
from sdrank.ranking.ranking import rank_items
from sdrank.ranking.settings import Settings
from sdrank.simulation import masks
from sdrank.simulation.draw import simulate

_ = np.nan


def scores(ratings, **settings):
    return rank_items(ratings, Settings(**settings)).scores


def crossed(judges, seed=0, items=40):
    rng = np.random.default_rng(seed)
    truth = rng.normal(0, 2, items)
    return truth, truth[:, None] + rng.normal(0, 0.7, (items, judges))


def test_a_harsh_judge_is_corrected(table):
    found = scores(table([[9, _], [8, 5], [7, 4], [6, 3], [_, 7], [8, _]]))
    assert found[4] > found[5] + 1


def test_a_strong_draw_is_not_leniency_and_few_reviews_cost_nothing(table):
    rows = [[9, _, _], [8, _, _], [7, 7, _], [_, 5, _], [_, 4, 4], [_, _, 3], [_, _, 2]]
    assert scores(table(rows)) == pytest.approx([9, 8, 7, 5, 4, 3, 2], abs=0.25)


def test_a_clean_full_table_is_ranked_by_its_means(table):
    ratings = table(crossed(6)[1] + np.arange(6))
    assert scores(ratings) == pytest.approx(ratings.means, abs=0.02)


@pytest.mark.parametrize("contrary", [1, 3])
def test_contrary_judges_are_found_and_discounted(table, contrary):
    truth, given = crossed(8)
    given[:, :contrary] *= -1
    ranking = rank_items(table(given), Settings())
    kinds = ["reverses"] * contrary + ["follows"] * (8 - contrary)
    assert ranking.fit.judges["kind"].tolist() == kinds
    assert "J00000" in ranking.fit.notices[0].text
    assert np.std(ranking.scores - truth) < 0.4


def test_a_careless_judge_is_discounted_but_not_a_harsh_or_a_cautious_one(table):
    given = crossed(8)[1]
    given[:, 0] = np.random.default_rng(5).uniform(-5, 5, 40)
    given[:, 1] -= 6
    given[:, 2] /= 4
    judges = calibrate(table(given), Calibration()).judges
    assert judges["kind"].tolist() == ["ignores"] + ["follows"] * 7
    assert judges["reliability"].iloc[0] < 0.05
    assert judges["offset"].idxmin() == "J00001"


def test_equal_camps_are_left_alone(table):
    given = crossed(4)[1] * [1, 1, -1, -1]
    assert (calibrate(table(given), Calibration()).judges["reliability"] == 1).all()


def test_of_two_judges_a_flat_one_is_not_taken_for_the_better(table):
    given = crossed(2)[1] * [0, 1]
    assert (calibrate(table(given), Calibration()).judges["reliability"] == 1).all()


@pytest.mark.parametrize("link", ["none", "chair", "stray"])
@pytest.mark.parametrize("panels", [4, 200])
def test_seeded_heats_are_not_flattened(table, link, panels):
    truth, given = crossed(3 * panels + 1, items=8 * panels)
    given, truth = given[truth.argsort()], np.sort(truth)
    given += np.random.default_rng(1).normal(0, 0.5, given.shape[1])
    seen = np.c_[masks.ordered_panels((8 * panels, 3 * panels), panels), np.zeros(8 * panels, bool)]
    seen[:, -1] = link == "chair"
    seen[np.arange(1, panels) * 8, np.arange(panels - 1) * 3] = link == "stray"
    assert np.polyfit(truth, scores(table(np.where(seen, given, _))), 1)[0] > 0.9


def test_panels_can_be_read_as_equal_or_as_scored(table):
    rng = np.random.default_rng(0)
    severity = np.array([-3, -1, -2, 3, 1, 2])
    given = crossed(6)[1] + severity + rng.normal(0, 0.1, 6)
    ratings = table(np.where(masks.ordered_panels((40, 6), 2), given, _))
    assert scores(ratings, panels="as-scored") == pytest.approx(ratings.means, abs=0.1)
    level = scores(ratings, panels="random").reshape(2, 20).mean(axis=1)
    assert abs(level[0] - level[1]) < 0.5
    with pytest.raises(InputError, match="as-scored"):
        calibrate(ratings, Calibration(), "scored")


def test_it_beats_the_mean_when_judges_differ():
    squares = np.zeros(2)
    for seed in range(10):
        ratings, truth = simulate("competition", seed=seed)
        squares += np.var([scores(ratings) - truth, ratings.means - truth], axis=1)
    assert squares[0] < 0.8 * squares[1]


def test_pure_noise_does_not_collapse_to_one_score(table):
    ratings = table(np.random.default_rng(0).normal(size=(30, 3)))
    assert scores(ratings).std() > 0.9 * ratings.means.std()


@pytest.mark.parametrize("items", [58, 1500])
def test_the_fit_follows_a_change_of_units_direction_and_names(items):
    ratings = simulate("competition", items=items, judges=items, load=8).ratings
    ratings = replace(ratings, score=np.where(ratings.judge < 4, 11 - ratings.score, ratings.score))
    before = calibrate(ratings, Calibration()).judges
    moved = calibrate(replace(ratings, score=1e6 - 30 * ratings.score), Calibration()).judges
    assert moved["offset"].to_numpy() == pytest.approx(-30 * before["offset"], abs=1e-3)
    assert moved["reliability"].to_numpy() == pytest.approx(before["reliability"], abs=1e-5)
    frame = ratings.to_frame()
    renamed = frame.assign(item=frame["item"].str[::-1], judge=frame["judge"].str[::-1])
    after = calibrate(read_ratings(renamed), Calibration()).judges
    assert after.rename(lambda name: name[::-1]).loc[before.index].values.tolist() == (
        before.values.tolist()
    )


def test_confidence_weights_count_and_their_unit_does_not(table):
    ratings = table(crossed(3)[1])
    confidence = np.where(ratings.judge == 0, 8.0, 1.0)
    fixed = Calibration(discount=False)
    one, other = (calibrate(replace(ratings, confidence=k * confidence), fixed) for k in (1, 50))
    assert one.noise_variance == pytest.approx(other.noise_variance)
    assert one.noise_variance != pytest.approx(calibrate(ratings, fixed).noise_variance, rel=0.05)


def test_names_without_scores_get_neutral_values(table):
    ratings = table(crossed(4)[1])
    ratings = ratings.select((ratings.judge != 1) & (ratings.item != 0))
    assert calibrate(ratings, Calibration()).judges.iloc[1].tolist() == [0, 1, "follows"]
    assert np.isnan(scores(ratings)).tolist() == [True] + [False] * 39


@given(st.integers(0, 10**6), st.sampled_from(["auto", "random", "as-scored"]))
def test_tiny_and_noiseless_tables_give_sane_weights(seed, panels):
    rng = np.random.default_rng(seed)
    ratings = simulate(items=(n := rng.integers(1, 7)), judges=rng.integers(1, 6), load=n).ratings
    ratings = ratings.select((rng.random(len(ratings)) < 0.6) | (np.arange(len(ratings)) == 0))
    parts = np.array([ratings.item, ratings.judge, ratings.score])
    ratings = replace(ratings, score=rng.integers(2, size=3) @ parts + 0.1)
    fit = calibrate(ratings, Calibration(), panels)
    assert (np.array(fit.adjustments.weights(ratings)) > 0).all()
    assert np.abs(fit.adjustments.offsets(ratings)).max() <= 2 * np.ptp(ratings.score)


def test_it_beats_the_mean_on_a_masked_real_table(real_data, table):
    full = read_ratings(real_data / "mit_interview.csv").matrix()
    rng, errors = np.random.default_rng(0), np.zeros(2)
    for _trial in range(5):
        ratings = table(np.where(masks.random_reviews(full.shape, 3, rng), full, _))
        errors += 1 - np.corrcoef([full.mean(axis=1), scores(ratings), ratings.means])[0, 1:] ** 2
    assert errors[0] < 0.85 * errors[1]


def test_rooms_that_look_seeded_are_levelled_if_the_draw_was_random(table):
    rooms = np.where(masks.ordered_panels((6, 6), 3), np.c_[3:9] + np.arange(6) % 2, _)
    assert scores(table(rooms))[4] > 7
    assert np.ptp(scores(table(rooms), panels="random").reshape(3, 2).mean(axis=1)) < 1.5
