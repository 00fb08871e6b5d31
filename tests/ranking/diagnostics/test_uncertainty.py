from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sdrank.data.ranks import competition_ranks
from sdrank.data.ratings import Comparisons
from sdrank.io.reading import read_ratings
from sdrank.model import PRESETS
from sdrank.ranking.diagnostics.uncertainty import intervals
from sdrank.ranking.ranking import rank_items
from sdrank.ranking.settings import Settings
from sdrank.simulation.draw import simulate

RATINGS = simulate("competition", items=20, judges=12, load=6).ratings


def solved(ratings, **settings):
    ranking = rank_items(ratings, Settings(**({"top": 5} | settings)))
    return intervals(ranking).assign(score=ranking.scores, rank=ranking.ranks)


@pytest.mark.parametrize(
    ("model", "items", "trials"),
    [("calibrated", 58, 40), ("absolute", 58, 25), ("quadratic", 2000, 1)],
)
def test_intervals_cover_the_truth_nine_times_in_ten(model, items, trials):
    tables = []
    for seed in range(trials):
        ratings, truth = simulate("competition", seed=seed, clip=False, items=items, judges=items)
        found = solved(ratings, model=model, top=items // 4)
        tables.append(found.assign(truth=truth.values, place=competition_ranks(truth.values)))
    found = pd.concat(tables)
    assert 0.87 <= found["truth"].between(found["low"], found["high"]).mean() <= 0.94
    assert 0.87 <= found["place"].between(found["rank_low"], found["rank_high"]).mean() <= 0.96
    likely = found[found["p_top"] > 0.5]
    assert (likely["place"] <= items // 4).mean() == pytest.approx(likely["p_top"].mean(), abs=0.05)


@pytest.mark.parametrize("model", PRESETS)
def test_every_model_gets_coherent_intervals(model):
    ratings = simulate("scenario2", items=20, judges=20, assignment="connected").ratings
    protect = ("minority",) if model == "group-adjusted" else ()
    found = solved(ratings, model=model, scale=(1, 10), protect=protect)
    assert found.eval("1 <= low <= score <= high <= 10 and low < high").all()
    assert found.eval("1 <= rank_low <= rank <= rank_high <= 20").all()
    assert found["p_top"].sum() == pytest.approx(5)
    assert found["p_top"].corr(found["score"], method="spearman") > 0.8


def test_the_seed_decides_the_draws_and_the_row_order_does_not():
    shuffled = read_ratings(RATINGS.to_frame().sample(frac=1, random_state=0))
    assert solved(shuffled).equals(solved(RATINGS))
    change = (solved(RATINGS, seed=1) - solved(RATINGS)).abs().max()
    assert 0 < change["p_top"] < 0.05
    assert change["low"] < 0.1


def test_a_low_score_can_be_best():
    upward = solved(RATINGS)
    downward = solved(replace(RATINGS, score=-RATINGS.score), lower_is_better=True)
    assert downward["low"].values == pytest.approx(-upward["high"].values, abs=0.02)
    assert downward["p_top"].values == pytest.approx(upward["p_top"].values, abs=0.05)


def test_ranks_are_within_categories():
    category = np.array(list("abab" * 3 + "b" * 8), dtype=object)
    found = solved(replace(RATINGS, category=category), top=2).groupby(category)
    assert found["p_top"].sum().tolist() == pytest.approx([2, 2])
    assert found["rank_high"].max().tolist() == [6, 14]


def test_equal_reviews_get_equal_chances_and_fewer_reviews_a_wider_interval():
    frame = RATINGS.to_frame()
    first = frame[frame["item"] == "P01"]
    copies = [first.assign(item="twin"), first[:1].assign(item="weak")]
    found = solved(read_ratings(pd.concat([frame, *copies])), top=10)
    assert found.iloc[0].tolist() == found.iloc[-2].tolist()
    assert (found["high"] - found["low"]).idxmax() == 21


def test_equal_scores_share_the_top_and_unrated_items_have_nothing():
    ratings = replace(RATINGS, score=np.full(len(RATINGS), 3.0)).select(RATINGS.item > 0)
    found = solved(ratings)
    assert found.iloc[0].isna().all()
    assert found["p_top"][1:].values == pytest.approx(5 / 19, abs=0.05)
    assert solved(RATINGS, top=None)["p_top"].isna().all()


@pytest.mark.parametrize("scored", [0, 10])
def test_more_comparisons_give_narrower_intervals(scored):
    def width(count):
        rng = np.random.default_rng(0)
        pairs = np.array([rng.choice(20, 2, replace=False) for _ in range(count)])
        seen = pairs + rng.normal(0, 4, pairs.shape)
        worse, better = np.take_along_axis(pairs, seen.argsort(axis=1), axis=1).T
        said = Comparisons(better, worse, np.arange(count) % 12, np.full(count, np.nan))
        found = solved(replace(RATINGS.select(RATINGS.item < scored), comparisons=said))
        assert found["p_top"].sum() == pytest.approx(5)
        assert found.eval("low < score < high").all()
        return (found["high"] - found["low"])[10:].mean() / found["score"].std()

    assert width(600) < 0.8 * width(80)


def test_intervals_allow_for_the_ends_of_the_scale():
    held = np.zeros(2)
    for seed in range(8):
        ratings, truth = simulate("scenario2", seed=seed, load=20, assignment="random")
        for place, scale in enumerate([(1, 10), (0, 11)]):
            found = solved(ratings, model="favouritism", scale=scale)
            held[place] += ((found["low"] <= truth.values) & (truth.values <= found["high"])).mean()
    assert 0.87 < held[0] / 8 < 0.94
    assert held[1] < held[0] - 8 * 0.04


def test_a_withdrawn_item_takes_no_place_and_moves_no_score():
    before = solved(RATINGS)
    best = before["rank"] == 1
    after = solved(replace(RATINGS, withdrawn=best.to_numpy()))
    assert after[["score", "low", "high"]].equals(before[["score", "low", "high"]])
    assert after[best][["rank_low", "rank_high", "p_top"]].isna().all(axis=None)
    assert after["p_top"].sum() == pytest.approx(5)
    assert (after["p_top"] >= before["p_top"])[~best].all()


def test_a_later_round_always_ranks_higher():
    final = np.arange(20) < 8
    found = solved(replace(RATINGS, reached=final * 1))
    assert found["rank_high"][final].max() == 8
    assert found["rank_low"][~final].min() == 9
    assert found["p_top"][final].sum() == pytest.approx(5)


@pytest.mark.parametrize("model", ["calibrated", "absolute"])
def test_among_equally_reviewed_items_the_chance_follows_the_rank(model):
    ratings = simulate("competition").ratings
    found = solved(ratings, model=model, top=15).assign(reviews=ratings.reviews)
    assert (found.sort_values("rank").groupby("reviews")["p_top"].diff().dropna() <= 1e-12).all()
