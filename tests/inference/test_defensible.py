"""Small competitions on which release 0.1.0 gave results that no committee could defend."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sdrank
from sdrank.ranking.ranking import rank_items
from sdrank.ranking.settings import Settings

FAULTS = Path(__file__).parent / "faults"


def solved(name, category=None, **options):
    reading = {"category": category} if category else {}
    return sdrank.solve(sdrank.read_ratings(FAULTS / name, **reading), scale=(1, 10), **options)


def notices(result, code):
    return [notice for notice in result.notices if getattr(notice, "code", "") == code]


def never_overtaken(ratings, review):
    leads, item = [], ratings.item[review]
    for value in (1, 2, 4, 7, 10):
        score = np.where(np.arange(len(ratings)) == review, value, ratings.score)
        ranks = rank_items(replace(ratings, score=score), Settings()).ranks
        leads.append(np.sign(ranks - ranks[item]))
    return (np.diff(leads, axis=0) >= 0).all()


def test_one_far_review_costs_its_judge_nothing_and_is_named():
    result = solved("one_low_score.csv", top=1)
    assert (result.judges["reliability"] == 1).all()
    assert never_overtaken(result.ranking.ratings, 1)
    (notice,) = notices(result, "far-review")
    assert notice.text.startswith("One review costs P01 first place: the 1 from Judge 1")


def test_one_slip_among_many_reviews_costs_no_weight(table):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 3, (40, 1)) + rng.normal(0, 0.5, (40, 6))
    scores[0, 0] -= 15
    assert (sdrank.calibrate(table(scores)).judges["reliability"] == 1).all()


def test_a_higher_score_never_costs_a_place(table):
    rng = np.random.default_rng(0)
    for _ in range(15):
        shape = rng.integers(8, 15), rng.integers(4, 7)
        scores = rng.normal(7, 1, (shape[0], 1)) + rng.normal(0, 0.6, shape)
        ratings = table(scores.round().clip(1, 10))
        assert never_overtaken(ratings, rng.integers(len(ratings)))


def test_a_wide_judge_is_not_a_noisy_one(table):
    assert (solved("wide_judge.csv").judges["reliability"] == 1).all()
    rng = np.random.default_rng(0)
    for slope, noise in ((3.5, 1), (3.5, 3.5), (0.3, 0.3)):
        scores = rng.normal(0, 1.5, (80, 1)) * [slope, 1, 1, 1]
        scores += rng.normal(size=scores.shape) * [noise, 1, 1, 1]
        assert sdrank.calibrate(table(scores)).judges["reliability"].iloc[0] > 0.8


@pytest.mark.parametrize(("items", "marked_down"), [(14, False), (80, True)])
def test_noise_moves_a_weight_only_over_many_reviews(table, items, marked_down):
    rng = np.random.default_rng(1)
    scores = rng.normal(0, 4, (items, 1)) + rng.normal(size=(items, 6)) * [3, 1, 1, 1, 1, 1]
    result = sdrank.solve(table(scores))
    assert (result.judges["reliability"][0] < 0.5) == marked_down
    assert (result.judges["reliability"] == 1).all() != marked_down
    named = [notice.text for notice in notices(result, "low-weight")]
    assert ["J00000 stray further" in text for text in named] == [True] * marked_down


def test_two_judges_who_agree_cannot_silence_the_rest(table):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 2, (200, 1)) + rng.normal(size=(200, 5))[:, [0, 0, 1, 2, 3, 4]]
    assert sdrank.calibrate(table(scores)).judges["reliability"].between(0.5, 2).all()


def test_an_unrelated_category_changes_nothing():
    both = solved("two_categories.csv", "cat", top=1)
    frame = pd.read_csv(FAULTS / "two_categories.csv")
    alone = sdrank.solve(frame[frame["cat"] == "B"].drop(columns="cat"), scale=(1, 10), top=1).table
    shared = both.table[both.table["category"] == "B"].reset_index()
    assert shared["item"][0] == "BP02"
    assert shared["score"].equals(alone["score"])
    for column in ("low", "high", "p_top"):
        assert shared[column].to_numpy() == pytest.approx(alone[column], abs=0.02)
    assert not notices(both, "separate-panels")


def test_the_chance_of_a_place_follows_the_rank_in_seeded_heats():
    table = solved("seeded_heats.csv", top=10).table
    assert table["p_top"].is_monotonic_decreasing
    assert table["p_top"].sum() == pytest.approx(10)
    assert table["p_top"][9] > 0.5 > table["p_top"][10]


def test_an_item_with_no_usable_review_has_no_place_and_is_asked_for_first():
    result = solved("only_a_discounted_judge.csv", top=3)
    late = result.table.set_index("item").loc["LATE"]
    assert late[["rank", "rank_low", "p_top"]].isna().all()
    assert result.table["p_top"].sum() == pytest.approx(3)
    assert [notice.place for notice in notices(result, "no-usable-review")] == ["LATE"]
    assert "J00 run opposite" in notices(result, "low-weight")[0].text
    first = sdrank.suggest(FAULTS / "only_a_discounted_judge.csv", 3, 3).iloc[0]
    assert first["item"] == "LATE"


@pytest.mark.parametrize(
    ("name", "most"),
    [("class_peer_exp1", 1.03), ("snow_valence", 1.03), ("movie_reviews_amt", 0.4)],
)
def test_it_keeps_up_with_the_mean_against_an_outside_truth(real_data, name, most):
    frame = pd.read_csv(real_data / f"{name}.csv")
    table = sdrank.solve(frame[["item", "judge", "score"]]).table.set_index("item")
    errors = 1 - table[["score", "mean"]].corrwith(frame.groupby("item")["truth"].first()) ** 2
    assert errors["score"] <= most * errors["mean"]
