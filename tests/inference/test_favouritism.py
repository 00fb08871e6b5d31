from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sdrank import calibrate, solve
from sdrank.data.errors import InputError
from sdrank.io.reading import read_ratings
from sdrank.model import Calibration, Model
from sdrank.ranking.ranking import rank_items
from sdrank.ranking.settings import Settings
from sdrank.simulation.draw import simulate

OWN = Calibration("own-group")


def scenario(seed=0, **changes):
    return simulate("scenario2", seed=seed, **({"load": 20, "assignment": "random"} | changes))


def test_the_minority_error_is_halved():
    errors = []
    for seed in range(12):
        ratings, truth = scenario(seed)
        found = rank_items(ratings, Settings("favouritism")).scores
        errors.append(([found, ratings.means] - truth.values)[:, ratings.item_group == "minority"])
    ours, mean = np.sqrt(np.mean(np.hstack(errors) ** 2, axis=1))
    assert ours < mean / 2


def test_a_stronger_group_and_harsher_judges_are_not_taken_for_favouritism():
    held = []
    for seed in range(100):
        ratings = scenario(seed, outgroup=0, clip=False, load=8).ratings
        shift = 2.0 * (ratings.item_group == "majority")[ratings.item]
        shift += 2.0 * (ratings.judge_group == "majority")[ratings.judge]
        found = calibrate(replace(ratings, score=ratings.score + shift), OWN).favouritism
        held.append(found.low <= 0 <= found.high)
    assert 0.84 <= np.mean(held) <= 0.96


@pytest.mark.parametrize("kind", ["own-group", "table"])
def test_only_the_level_depends_on_the_level(kind):
    ratings = scenario().ratings
    ratings = replace(ratings, item_group=np.where(np.arange(60) < 5, "", ratings.item_group))
    common, own, other = (
        rank_items(ratings, Settings(Model(calibration=Calibration(kind, level))))
        for level in ("common", "own", "other")
    )
    assert common.scores.tolist() == own.scores.tolist()
    assert np.ptp(own.scores - other.scores) < 0.011
    assert own.scores - other.scores == pytest.approx(own.fit.favouritism.estimate, rel=0.1)
    assert any(notice.code == "group-missing" for notice in own.fit.notices)


def test_a_full_table_finds_an_effect_between_two_other_groups():
    thirds = ({"a": 1, "b": 1, "c": 1},)
    options = {"item_groups": thirds, "judge_groups": thirds, "noise": 0.5, "clip": False}
    ratings = scenario(outgroup=0, **options).ratings
    hit = (ratings.item_group == "a")[ratings.item] & (ratings.judge_group == "b")[ratings.judge]
    fit = calibrate(replace(ratings, score=ratings.score - 3 * hit), Calibration("table"))
    found = fit.effects.pivot(index="item_group", columns="judge_group", values="effect").values
    expected = -3 * np.outer([2, -1, -1], [-1, 2, -1]) / 9
    # Ratings identify the table only up to a constant for each row and for each column.
    found = found - found.mean(axis=0)
    assert found - found.mean(axis=1, keepdims=True) == pytest.approx(expected, abs=0.15)
    assert fit.effects["reviews"].sum() == len(ratings)


@pytest.mark.parametrize(
    ("group", "words"), [("majority", "real difference between groups"), ("x", "same group names")]
)
def test_what_cannot_be_identified_is_said_and_left_alone(group, words):
    ratings = scenario().ratings
    ratings = replace(ratings, judge_group=np.full(60, group, dtype=object))
    fit = calibrate(ratings, OWN)
    assert fit.favouritism is None
    assert "not estimated" in fit.notices[0].text
    assert words in fit.notices[0].text
    assert not fit.effects["effect"].any()


def test_groups_are_required():
    with pytest.raises(InputError, match="no judge_group column"):
        calibrate(replace(scenario().ratings, judge_group=None), OWN)


def test_skating_judges_favour_compatriots(real_data):
    found = calibrate(read_ratings(real_data / "skating_2016_17.csv"), OWN).favouritism
    assert 2.8 < found.low < found.estimate < found.high < 3.6


@pytest.mark.parametrize("sign", [1, -1])
def test_a_partial_judge_is_found_whichever_way_the_scale_runs(sign):
    ratings = scenario(judges=12, load=50, outgroup=-0.5, noise=0.7, clip=False).ratings
    own = ratings.item_group[ratings.item] == ratings.judge_group[ratings.judge]
    score = sign * (ratings.score + 3 * (own & (ratings.judge == 4)))
    result = solve(replace(ratings, score=score), "favouritism", lower_is_better=sign < 0)
    judges = result.judges
    assert judges["favouritism_low"][4] < 3.5 < judges["favouritism_high"][4] + 0.2
    assert judges["favouritism"].drop(4).between(-0.3, 1.3).all()
    said = {notice.code: notice for notice in result.notices}
    assert said["favouring-judges"].place == ratings.judges[4]
    assert "points better" in said["favouritism"].text


def test_another_categorys_favouritism_changes_no_score():
    own, other = (scenario(seed, outgroup=-seed).ratings.to_frame() for seed in (1, 3))
    other = other.assign(item="x" + other["item"], judge="x" + other["judge"], cat="x")
    both = read_ratings(pd.concat([own.assign(cat="a"), other]), category="cat")
    found = rank_items(both, Settings("favouritism")).scores[:60]
    assert found.tolist() == rank_items(read_ratings(own), Settings("favouritism")).scores.tolist()
