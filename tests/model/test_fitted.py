from dataclasses import replace

import numpy as np
import pytest

from sdrank import read_ratings, solve
from sdrank.data.errors import InputError
from sdrank.model import Adjustments, Calibration, load_model
from sdrank.ranking.ranking import rank_items
from sdrank.ranking.settings import Settings
from sdrank.simulation.draw import simulate


@pytest.mark.parametrize("name", ["calibrated", "favouritism"])
def test_a_saved_model_reproduces_the_scores(tmp_path, name):
    ratings = simulate("scenario2", severity=1.0, assignment="random").ratings
    ratings.item_group[:3] = "", 'a "b".c', "é"
    fitted = rank_items(ratings, Settings(name))
    fitted.model.save(tmp_path / "model.toml")
    again = rank_items(ratings, Settings(tmp_path / "model.toml"))
    assert again.fit.notices == fitted.fit.notices
    assert again.scores.tobytes() == fitted.scores.tobytes()
    assert again.objective == fitted.objective
    assert load_model(tmp_path / "model.toml").adjustments == fitted.model.adjustments


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"judge": {}}, "Did you mean 'judges'"),
        ({"judges": {"Kim": {"ofset": 1}}}, "Did you mean 'offset'"),
        ({"judges": {"Kim": {"offset": "1"}}}, "Kim.*float.*offset"),
        ({"judges": {"Kim": {"deviation": -1}}}, "Kim.*> 0.*deviation"),
        ({"judges": {"Kim": 2}}, "Kim.*Expected `object`"),
        ({"effects": {"a": {"b": float("nan")}}}, "float.*effects"),
    ],
)
def test_bad_adjustments_are_refused(table, words):
    with pytest.raises(InputError, match=words):
        Adjustments.from_toml(table)


@pytest.mark.parametrize("bad", [{"favouritism": "own"}, {"level": 1}, {"priors": "no"}])
def test_a_bad_calibration_is_refused(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Calibration(**bad)


def test_a_judge_without_weights_is_named_unless_without_scores_too():
    ratings = simulate(items=3, judges=2, load=3).ratings
    adjustments = Adjustments.from_toml({"judges": {"J1": {"offset": 2}}})
    with pytest.raises(InputError, match="no weights for J2"):
        adjustments.offsets(ratings)
    assert adjustments.offsets(ratings.select(ratings.judge == 0)).tolist() == [2, 2, 2]


def test_effects_need_groups():
    ratings = replace(simulate(items=3, judges=1, load=3).ratings, item_group=None)
    adjustments = Adjustments.from_toml({"judges": {"J1": {}}, "effects": {"a": {"a": 1}}})
    with pytest.raises(InputError, match="item_group"):
        adjustments.offsets(ratings)


def test_a_saved_model_keeps_its_findings_and_says_when_the_scores_change(tmp_path):
    ratings = simulate("scenario2", judges=8, load=40, noise=0.7, assignment="random").ratings
    ratings = replace(
        ratings, score=np.where(ratings.judge == 2, 11 - ratings.score, ratings.score)
    )
    fitted = solve(ratings, "favouritism", top=5)
    fitted.model.save(path := tmp_path / "model.toml")
    again = solve(ratings, path, top=5)
    assert "low-weight" in [notice.code for notice in again.notices]
    assert again.warnings == fitted.warnings
    assert again.favouritism == fitted.favouritism
    assert again.judges.equals(fitted.judges)
    assert again.table.equals(fitted.table)

    edited = replace(ratings, score=ratings.score + 0.01 * (np.arange(len(ratings)) == 0))
    without = read_ratings(ratings.select(ratings.judge != 5).to_frame())
    for changed, words in ((edited, "those of J1 differ"), (without, "1 judge had scores")):
        (notice,) = (each for each in solve(changed, path).notices if each.code == "scores-changed")
        assert words in notice.text
