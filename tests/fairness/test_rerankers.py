from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import sdrank
from sdrank.fairness import RERANKERS, DetConstSort, FaIr, Quota, Shift, gap
from sdrank.fairness.rerankers import adjusted_minima, binomial_minima, failure_chance

RATINGS = sdrank.simulate("multiplicative", biases=sdrank.Bias("minority", mean=-9)).ratings


def pool(seed, size=60, groups=2):
    """Scores from the best down, in which each later group is marked down more."""
    rng = np.random.default_rng(seed)
    group = rng.permutation(np.arange(size) % (groups + 1) % groups)
    scores = rng.normal(size=size) - group
    order = np.argsort(-scores)
    return scores[order], group[order]


def chosen(rule, scores, group, top):
    return np.argsort(-rule.rerank(scores, group, top))[:top]


def spend(ranker, ratings=RATINGS, **options):
    options = {"strategy": "none", "protect": "minority"} | options
    return sdrank.rank_with_budget(ratings, lambda *_: None, 0, 20, ranker=ranker, **options).table


def test_a_shift_equates_the_means_or_adds_a_constant():
    scores, group = pool(0)
    assert gap(Shift().rerank(scores, group), group) == pytest.approx(0)
    assert Shift(2).rerank(scores, group) == pytest.approx(scores + 2 * group)


@pytest.mark.parametrize(("rule", "places"), [(Quota(places=1), 1), (Quota(), 2), (Quota(0.6), 3)])
@pytest.mark.parametrize("seed", range(4))
def test_a_quota_chooses_the_best_set_that_meets_it(rule, places, seed):
    scores, group = pool(seed, size=12)
    sets = [list(one) for one in combinations(range(12), 5) if group[list(one)].sum() >= places]
    assert chosen(rule, scores, group, 5).tolist() == max(sets, key=lambda one: scores[one].sum())


def test_the_failure_chance_is_the_sum_over_all_rankings():
    minima = binomial_minima(10, 0.6, 0.2)
    draws = np.array(list(product([0, 1], repeat=10)))
    failed = draws[(draws.cumsum(axis=1) < minima).any(axis=1)]
    assert failure_chance(minima, 0.6) == pytest.approx(
        np.where(failed, 0.6, 0.4).prod(axis=1).sum()
    )


@pytest.mark.parametrize(("top", "share"), [(10, 0.2), (20, 0.5), (40, 0.3), (100, 0.5)])
def test_no_level_comes_nearer_to_alpha_than_the_adjusted_one(top, share):
    tables = {binomial_minima(top, share, level) for level in np.linspace(0.001, 0.1, 60)}
    ours, *others = (
        abs(failure_chance(table, share) - 0.1)
        for table in [adjusted_minima(top, share, 0.1), *tables]
    )
    assert ours <= min(others)


@pytest.mark.parametrize(("top", "share"), [(10, 0.5), (20, 0.3), (25, 0.6)])
def test_fa_ir_agrees_with_fairsearchcore(top, share):
    """Its adjusted table raises a TypeError under current pandas, so this is the plain one."""
    peer = pytest.importorskip("fairsearchcore")
    scores, group = pool(top, size=120)
    fair = peer.Fair(top, share, 0.1)
    assert list(binomial_minima(top, share, 0.1)) == fair.create_unadjusted_mtable()
    documents = [peer.models.FairScoreDoc(i, scores[i], group[i]) for i in range(120)]
    theirs = [document.id for document in fair._re_rank_unadjusted(documents)]
    assert chosen(FaIr(share, adjust=False), scores, group, top).tolist() == theirs


@pytest.mark.parametrize("groups", [2, 3, 4])
@pytest.mark.parametrize("seed", range(5))
def test_detconstsort_keeps_every_minimum_and_each_group_s_order(groups, seed):
    scores, group = pool(seed, groups=groups)
    best = chosen(DetConstSort(), scores, group, 40)
    for code in range(groups):
        due = np.arange(1, 41) * np.count_nonzero(group == code) // 60
        assert (np.cumsum(group[best] == code) >= due).all()
        own = best[group[best] == code]
        assert (own == np.flatnonzero(group == code)[: len(own)]).all()


@pytest.mark.parametrize("groups", [2, 3])
@pytest.mark.parametrize("seed", range(5))
def test_detconstsort_with_slack_agrees_with_fairranktune(groups, seed):
    peer = pytest.importorskip("FairRankTune")
    scores, group = pool(seed, size=64, groups=groups)
    shares = dict(enumerate(np.bincount(group) / 64))
    ranking = pd.DataFrame(np.arange(64))
    theirs = peer.DETCONSTSORT(ranking, dict(enumerate(group)), pd.DataFrame(scores), shares, 20)
    assert chosen(DetConstSort(slack=1), scores, group, 20).tolist() == theirs[0][0].tolist()


@pytest.mark.parametrize("kind", [Quota, FaIr, DetConstSort])
@pytest.mark.parametrize("share", [None, 0, 0.5, 1])
@pytest.mark.parametrize("group", [[0, 0, 0, 0], [1, 1, 1, 1], [0, 0, 0, 1], [0, 1, 0, 0]])
def test_lopsided_pools_still_give_each_scored_item_one_place(kind, share, group):
    merit = kind(share).rerank([3, np.nan, 2, 1], group, 9)
    assert np.isnan(merit[1])
    assert sorted(merit[[0, 2, 3]]) == [-3, -2, -1]


def test_the_order_of_the_items_wins_no_tie():
    winners = {Quota().rerank([1, 1, 1], [0, 0, 0], 1, seed=seed).argmax() for seed in range(20)}
    assert winners == {0, 1, 2}


@pytest.mark.parametrize("name", RERANKERS)
def test_each_name_is_a_ranker_that_lifts_the_group_in_either_direction(name):
    minority = RATINGS.items[RATINGS.item_group == "minority"]
    table = spend(name)
    assert not spend("mean")["item"].head(20).isin(minority).any()
    assert table["item"].head(20).isin(minority).any()
    assert np.allclose(table["score"], table["mean"]) == (name != "shift")
    mirrored = spend(name, replace(RATINGS, score=-RATINGS.score), lower_is_better=True)
    assert mirrored["item"].equals(table["item"])


def test_a_rule_re_ranks_the_named_ranker_or_the_strategy_s():
    table = spend("huber+quota")
    assert table.equals(spend(Quota(base="huber")))
    assert sorted(table["score"]) == sorted(spend("huber")["score"])
    assert spend("quota", strategy="oplp").equals(spend("nuclear+quota"))


def test_each_category_has_its_own_quota():
    ratings = replace(RATINGS, category=np.array(["x", "y"] * 30, dtype=object))
    table = spend(Quota(places=2), ratings).set_index("item").loc[RATINGS.items]
    won = table[(RATINGS.item_group == "minority") & (table["rank"] <= 20)]
    assert won["category"].value_counts().to_dict() == {"x": 2, "y": 2}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Quota(0.5, places=1), "not both"),
        (lambda: FaIr(alpha=2), "from 0 to 1"),
        (lambda: Shift(np.nan), "finite"),
        (lambda: spend("quota", protect=()), "protect="),
        (lambda: spend(Quota), "is a class"),
    ],
)
def test_bad_rules_are_refused(make, message):
    with pytest.raises(sdrank.InputError, match=message):
        make()
