import numpy as np
import pandas as pd
import pytest

from sdrank import rank_with_budget, read_ratings
from sdrank.metrics import quality
from sdrank.simulation import lowrank, masks


def play(scores, mask, budget, top, ask=None, **options):
    item, judge = np.indices(scores.shape).reshape(2, -1) + np.array([[1000], [2000]])
    full = read_ratings(pd.DataFrame({"item": item, "judge": judge, "score": scores.ravel()}))
    ask = ask or (lambda item, judge: scores[int(item) - 1000, int(judge) - 2000])
    return rank_with_budget(full.select(mask[full.item, full.judge]), ask, budget, top, **options)


def missed(scores, mask, budget, top, **options):
    found = play(scores, mask, budget, top, **options).table.sort_values("item")["score"]
    return top * (1 - quality(found, scores.mean(axis=1), top))


@pytest.mark.parametrize("model", [lowrank.gaussian_weights, lowrank.base_factors])
def test_it_matches_oplp_on_half_the_budget(model):
    ours = theirs = 0
    for rng in map(np.random.default_rng, range(3)):
        scores, mask = model(rng), masks.ordered_panels((200, 30), 5)
        ours += missed(scores, mask, 50, 25)
        theirs += missed(scores, mask, 100, 25, strategy="oplp")
    assert ours <= theirs


def test_it_misses_far_fewer_than_oplp_on_the_mit_interviews(real_data):
    scores = read_ratings(real_data / "mit_interview.csv").matrix()
    panels = [masks.random_panels(scores.shape, 4, np.random.default_rng(n)) for n in range(6)]
    ours = sum(missed(scores, mask, 70, 25) for mask in panels)
    assert ours <= 0.65 * sum(missed(scores, mask, 70, 25, strategy="oplp") for mask in panels)


def test_it_asks_near_the_cutoff_and_a_smaller_budget_is_a_prefix():
    rng = np.random.default_rng(0)
    scores = np.linspace(10, 0, 60)[:, None] + rng.normal(0, 0.6, (60, 10))
    mask = masks.random_reviews(scores.shape, 3, rng)
    queries = play(scores, mask, 20, 20).queries
    assert (queries["item"].astype(int) - 1000).between(10, 30).all()
    assert queries.head(8).equals(play(scores, mask, 8, 20, seed=5).queries)


@pytest.mark.parametrize("shape", [(6, 4), (1, 3), (5, 1), (2, 2)])
@pytest.mark.parametrize("share", [0, 0.4])
@pytest.mark.parametrize("spread", [0, 1])
def test_a_budget_above_the_open_cells_ends_on_the_true_means(shape, share, spread):
    rng = np.random.default_rng(0)
    scores, mask = rng.normal(5, spread, shape), rng.random(shape) < share
    run = play(scores, mask, 1000, 2)
    assert len(run.queries) == (~mask).sum()
    assert run.table.sort_values("item")["score"].to_numpy() == pytest.approx(scores.mean(axis=1))


def test_declined_requests_are_spent_and_teach_nothing():
    scores = np.random.default_rng(0).normal(size=(12, 6))
    mask = masks.ordered_panels(scores.shape, 2)
    run = play(scores, mask, 10, 3, ask=lambda item, judge: None)
    assert len(run.queries) == 10
    assert run.table.equals(play(scores, mask, 0, 3).table)


def test_many_judges_are_still_calibrated():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(60, 1)) + rng.normal(0, 4, 450) + rng.normal(0, 0.5, (60, 450))
    mask = masks.random_reviews(scores.shape, 25, rng)
    assert missed(scores, mask, 5, 15) < missed(scores, mask, 0, 15, ranker="mean") - 2
