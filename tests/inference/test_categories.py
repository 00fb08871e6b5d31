from dataclasses import replace

import numpy as np
import pytest

import sdrank
from sdrank.inference import fit_posterior
from sdrank.inference.shrinkage import own_scale
from sdrank.simulation import masks


@pytest.fixture
def events(table):
    """Two events on scales ten times apart. Judges 0 to 3 mostly draw the high-scoring one."""
    rng = np.random.default_rng(0)
    high = np.arange(120) < 60
    merit = rng.normal(5, 1.5, 120)
    unit = np.where(high, 10, 1)
    scores = (merit[:, None] + np.tile([-1, 1], 4) + rng.normal(0, 0.6, (120, 8))) * unit[:, None]
    chance = np.where(high[:, None] == (np.arange(8) < 4), 0.8, 0.25)
    seen = (rng.random(scores.shape) < chance) | masks.random_reviews(scores.shape, 1, rng)
    ratings = table(np.where(seen, scores, np.nan))
    return replace(ratings, category=np.where(high, "high", "low").astype(object)), merit * unit


def test_each_event_has_its_own_noise_and_no_judge_pays_for_the_draw(events):
    ratings, _ = events
    result = sdrank.solve(ratings, top=5)
    together = result.table.eval("high - low").groupby(result.table["category"]).mean()
    for name in ("high", "low"):
        alone = sdrank.solve(ratings.select(ratings.category[ratings.item] == name), top=5).table
        assert together[name] == pytest.approx(alone.eval("high - low").mean(), rel=0.2)
    assert result.judges["reliability"].between(0.75, 1.33).all()


def test_a_severity_is_corrected_on_each_events_own_scale(events, tmp_path):
    ratings, truth = events
    result = sdrank.solve(ratings)
    for event in (slice(60), slice(60, None)):
        ours, mean = (
            np.var((each - truth)[event]) for each in (result.ranking.scores, ratings.means)
        )
        assert ours < 0.75 * mean
    result.model.save(tmp_path / "model.toml")
    assert sdrank.solve(ratings, tmp_path / "model.toml").table.equals(result.table)


def test_variances_are_told_apart_only_on_evidence():
    rng, code = np.random.default_rng(0), np.arange(400) % 4
    squares = rng.normal(size=400) ** 2
    assert (own_scale(code, squares, np.ones(400)) == 1).all()
    found = own_scale(code, squares * np.where(code == 0, 16, 1), np.ones(400))
    assert found[0] / found[1:4].mean() == pytest.approx(4, rel=0.2)


def test_heats_are_still_found_after_extra_reviews(table):
    rng = np.random.default_rng(0)
    seen = masks.ordered_panels((40, 12), 4)
    seen[[0, 1, 2, 15, 33], [5, 5, 5, 0, 7]] = True
    heats = fit_posterior(table(np.where(seen, rng.normal(size=seen.shape), np.nan))).heats
    assert heats.tolist() == (np.arange(40) // 10).tolist()


def test_a_noisier_group_gets_wider_intervals_and_the_same_scores(table):
    rng = np.random.default_rng(0)
    noisy = np.arange(100) < 30
    noise = rng.normal(size=(100, 4)) * np.where(noisy, 2.5, 1)[:, None]
    plain = table(rng.normal(0, 2, (100, 1)) + noise)
    grouped = replace(plain, item_group=np.where(noisy, "a", "b").astype(object))
    found, before = (sdrank.solve(each, top=20).table for each in (grouped, plain))
    assert found["score"].equals(before["score"])
    width = found.eval("high - low").groupby(found["item_group"]).mean()
    assert width["a"] / width["b"] == pytest.approx(2.5, rel=0.2)


def test_a_tie_in_a_tiny_category_does_not_make_it_certain():
    code, freedom = np.array([0, 1, 2, 3]), np.array([50, 50, 50, 1.5])
    assert (own_scale(code, np.array([50, 55, 45, 0.0]), freedom) == 1).all()
