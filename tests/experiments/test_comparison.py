from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import sdrank
from sdrank.data.errors import InputError
from sdrank.experiments.datasets import MASKS, Dataset
from sdrank.experiments.measures import concordance
from sdrank.experiments.methods import Method
from sdrank.metrics import quality
from sdrank.simulation.draw import Simulation

FULL = sdrank.simulate("synthetic1", items=24, judges=6, noise=5.0).ratings
SPARSE = sdrank.simulate("competition")


def compare(files=FULL, budget=6, **options):
    usual = {"top": 5, "trials": 3, "methods": ["mean", "random"], "workers": 1}
    return sdrank.compare(files, budget, **usual | options)


def cells(ratings):
    return set(zip(ratings.item, ratings.judge, strict=True))


def untimed(frame):
    return frame.drop(columns="seconds").reset_index(drop=True)


def test_the_usual_methods_on_a_full_table():
    table = compare(methods=None, trials=2).table.set_index("method")
    assert table.loc[["mean", "quadratic", "calibrated"], "queries"].tolist() == [0] * 3
    assert table.loc[["oplp", "bflp", "cutoff"], "queries"].tolist() == [6] * 3
    assert table["gain"].tolist() == pytest.approx(table["quality"] - table["quality"]["mean"])
    assert table["ndcg"].between(0.2, 1).all()


@pytest.mark.parametrize("mask", [mask for mask in MASKS if mask != "none"])
def test_seeing_everything_recovers_the_truth(mask):
    table = compare(budget=999, mask=mask).table.set_index("method")
    assert table.loc["random", ["quality", "ndcg", "tau"]].tolist() == pytest.approx([1, 1, 1])
    assert table.loc["mean", "tau"] < 1


def test_a_known_mask_gives_the_known_answer():
    matrix = FULL.matrix()
    seen = np.concatenate([matrix[:12, :3].mean(axis=1), matrix[12:, 3:].mean(axis=1)])
    table = compare(mask="ordered-panels", panel_count=2).table
    assert table["quality"][0] == pytest.approx(quality(seen, matrix.mean(axis=1), 5))


def test_results_depend_on_the_seed_alone():
    methods = ["mean", "oplp", "random-coherence"]
    alone = compare(methods=methods).trials
    assert untimed(compare(methods=methods, workers=2).trials).equals(untimed(alone))
    assert not untimed(compare(methods=methods, seed=1).trials).equals(untimed(alone))
    among = compare({"other": SPARSE, "table 1": FULL}, methods=["random", *methods]).trials
    assert untimed(among.query("file == 'table 1' and method != 'random'")).equals(untimed(alone))


def test_a_point_of_the_curve_is_a_run_at_that_budget():
    methods = ["mean", "oplp", "random-coherence"]
    curve = compare(methods=methods, budgets=[0, 3]).trials
    assert untimed(curve.query("budget == 3")).equals(
        untimed(compare(budget=3, methods=methods).trials)
    )


def test_lower_is_better_is_a_mirror():
    negated = Simulation(replace(SPARSE.ratings, score=-SPARSE.ratings.score), -SPARSE.truth)
    low, high = compare(negated, lower_is_better=True), compare(SPARSE)
    assert untimed(low.table).equals(untimed(high.table))


def test_a_user_s_ranker_joins_and_an_instance_brings_its_truth():
    truth = sdrank.load_instance("competition").truth.to_numpy()
    methods = {"mean": "mean", "oracle": Method(ranker=lambda ratings: truth)}
    table = compare("competition", methods=methods).table
    assert table["ndcg"][1] == pytest.approx(1)
    assert table["ndcg"][0] < 1


def test_with_nothing_hidden_there_is_no_interval():
    assert compare(SPARSE, budget=0).table["gain_low"].isna().all()


def test_without_a_truth_held_out_reviews_tell_good_from_bad():
    methods = {"mean": "mean", "same": "none", "upside down": Method(ranker=lambda r: -r.means)}
    table = compare(SPARSE.ratings, methods=methods).table
    assert table["quality"].isna().all()
    assert table["held_out"][0] > 0.6
    assert table["held_out"][2] == pytest.approx(1 - table["held_out"][0])
    assert table["agreement"].tolist() == pytest.approx([0, 0, -1])


def test_a_split_parts_the_reviews_and_leaves_each_item_one():
    ratings = SPARSE.ratings
    split = Dataset(ratings).split(budget=6, seed=0)
    parts = split.seen, split.askable, split.held_out
    assert sum(map(len, parts)) == len(ratings)
    assert set().union(*map(cells, parts)) == cells(ratings)
    assert split.seen.reviews.min() >= 1
    assert (len(split.askable), len(split.held_out)) == (30, len(ratings) // 4)


def test_concordance_counts_each_judge_s_pairs():
    ratings, merit = SPARSE.ratings, SPARSE.truth.to_numpy().round()
    signs = [
        np.sign((merit[ratings.item[a]] - merit[ratings.item[b]]) * difference)
        for a, b in combinations(range(len(ratings)), 2)
        if ratings.judge[a] == ratings.judge[b]
        and (difference := ratings.score[a] - ratings.score[b])
    ]
    assert concordance(merit, ratings) == pytest.approx((1 + np.mean(signs)) / 2)


def test_slow_methods_are_left_out_of_a_large_file_with_a_note(monkeypatch):
    monkeypatch.setattr("sdrank.experiments.comparison.QUICK_TO_COMPLETE", 10)
    comparison = compare(methods=None, trials=1)
    assert "bflp" not in set(comparison.table["method"])
    assert "bflp" in comparison.notes[1]
    assert compare(methods="bflp", trials=1).table["queries"][0] == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"files": []}, "at least one"),
        ({"methods": []}, "at least one"),
        ({"methods": ["bflq"]}, "bflp"),
        ({"methods": ["randm+mean"]}, "Did you mean 'random'"),
        ({"methods": ["random+"]}, "ranker"),
        ({"baseline": "oplp"}, "baseline"),
        ({"top": 24}, "table 1: .*smaller top"),
        ({"trials": 0}, "trials"),
        ({"budgets": [7]}, "above the budget"),
        ({"panel_count": 7}, "table 1: .*from 1 to 6 panels"),
        ({"reviews": 2}, "random-reviews"),
        ({"files": Simulation(FULL, pd.Series({"P01": 1.0}))}, "no score for P02"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        compare(**options)


@pytest.mark.parametrize(("name", "ndcg"), [("1", 0.62), ("2", 0.76)])
def test_the_authors_matrices(real_data, name, ndcg):
    path = real_data / f"synthetic_phule_{name}.csv"
    table = compare(path, 100, top=25, trials=2, mask="ordered-panels", methods=["mean", "oplp"])
    assert table.table["ndcg"][0] == pytest.approx(ndcg, abs=0.01)
    assert table.table["ndcg"][1] > 0.9


def test_plotted_intervals_stay_within_the_measures_range():
    found = sdrank.compare("synthetic1", 0, 5, methods=["mean", "nuclear"], trials=2)
    low, high = found.plot_budget().axes[0].get_ylim()
    assert found.curve()["high"].max() > 1.1 > high > low > -0.1


def test_a_protecting_model_is_compared_with_others_and_with_objects():
    methods = {
        "quadratic": "quadratic",
        "adjusted": "group-adjusted",
        "object": sdrank.Model(),
        "mean": "mean",
        "function": lambda ratings: ratings.means,
    }
    options = {"protect": "minority", "scale": (1, 10), "trials": 1}
    found = sdrank.compare("scenario2", 0, 5, methods=methods, **options)
    tau = found.table.set_index("method")["tau"]
    assert tau["object"] == tau["quadratic"] != tau["adjusted"]
    assert tau["function"] == tau["mean"]
    with pytest.raises(InputError, match="a name"):
        sdrank.compare("scenario2", 0, 5, methods=[Method("random")])
    with pytest.raises(InputError, match="not ndarray"):
        sdrank.compare(np.ones((3, 3)), 0, 1)
