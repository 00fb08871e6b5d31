"""Real tables, planted biases and users' functions in a study, against sums done by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sdrank
from sdrank import InputError, Method, Study, load_study, run_study
from sdrank.experiments.datasets import Dataset

FULL = sdrank.simulate(items=30, judges=6, load=30, item_groups=(), judge_groups=()).ratings
SPARSE = sdrank.simulate("competition")
PLANT = {"item_groups": {"a": 0.6, "b": 0.4}, "biases": [{"item_group": "b", "mean": -2}]}
FILE = """
format = 2
trials = 4
top = "20%"
protect = "b"

[grid]
slope = [0, 4]

[generators.real]
file = "full.csv"
mask = "random-reviews"
item_groups = { a = 0.6, b = 0.4 }
biases = [{ item_group = "b", mean = -2 }]

[models]
mean = "mean"
shift = { ranker = "shift", by = 2 }
quota = { ranker = "quadratic+quota", places = 6 }
tilted = "mine.py:tilted"
highest = { ranker = "mine.py:quantile", q = 1.0 }
asking = { strategy = "random", ranker = "mean", budget = 999 }
"""
SCRIPT = """
import sdrank

def tilted(slope):
    rule = sdrank.Rule("deviation", lambda d: d * d - slope * d, item_group="b")
    return sdrank.Model(rules=[rule])

def quantile(ratings, q):
    return ratings.to_frame().groupby("item")["score"].quantile(q)
"""


def written(folder, text=FILE):
    FULL.to_frame().to_csv(folder / "full.csv", index=False)
    (folder / "mine.py").write_text(SCRIPT)
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return run_study(written(tmp_path_factory.mktemp("study")), workers=1)


def test_the_truth_is_taken_before_the_bias_is_planted(result):
    rows = result.scores.query("method == 'asking'")
    assert rows["truth"].tolist() == pytest.approx([*FULL.means] * 4)
    assert np.allclose(rows["score"] - rows["truth"], -2.0 * (rows["group"] == "b"))


def test_each_method_meets_the_same_trial(result):
    scores = result.scores.pivot(index=["trial", "item", "group"], columns="method", values="score")
    protected = scores.index.get_level_values("group") == "b"
    assert (scores["shift"] - scores["mean"]).tolist() == pytest.approx(2.0 * protected)
    assert (scores["highest"] >= scores["mean"]).all()
    assert set(result.scores.query("method == 'quota' and rank <= 6")["group"]) == {"b"}


def test_the_measures_and_their_intervals_follow_from_the_scores(result):
    def by_hand(rows):
        chosen, b, error = rows["rank"] <= 6, rows["group"] == "b", rows["score"] - rows["truth"]
        return pd.Series(
            {
                "merit": rows["truth"][chosen].mean(),
                "percent_error": 100 * (error / rows["truth"]).abs().mean(),
                "gap": error[b].mean() - error[~b].mean(),
                "selection_ratio": chosen[b].mean() / chosen[~b].mean(),
            }
        )

    rows = result.scores.query("method in ['mean', 'shift']").groupby(["method", "trial"])
    expected = rows[["rank", "group", "score", "truth"]].apply(by_hand)
    found = result.measures.set_index(["method", "trial"]).loc[expected.index, expected.columns]
    pd.testing.assert_frame_equal(found, expected)
    row = result.intervals.query("method == 'shift' and measure == 'merit'").iloc[0]
    interval = stats.ttest_rel(expected["merit"]["shift"], expected["merit"]["mean"])
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(
        interval.confidence_interval()
    )


def test_a_changed_script_or_table_is_solved_again(tmp_path):
    def solved(**running):
        return run_study(tmp_path / "study.toml", tmp_path / "results", **running).solved

    written(tmp_path, FILE.replace("trials = 4", "trials = 1"))
    assert (solved(workers=2), solved()) == (7, 0)
    (tmp_path / "mine.py").write_text(SCRIPT.replace("quantile(q)", "quantile(q / 2)"))
    assert solved() == 1
    replace(FULL, score=FULL.score + 1).to_frame().to_csv(tmp_path / "full.csv", index=False)
    assert solved() == 7


def test_lower_is_better_is_a_mirror():
    def study(ratings, shift, **direction):
        plant = PLANT | {"biases": [{"item_group": "b", "mean": shift}]}
        table = Dataset(ratings, mask="random-reviews", plant=plant, **direction)
        return run_study(
            Study({"t": table}, {"huber": "huber", "quota": "quota"}, trials=2, protect="b")
        )

    high, low = study(FULL, -2), study(replace(FULL, score=-FULL.score), 2, lower_is_better=True)
    assert low.scores["score"].tolist() == pytest.approx(-high.scores["score"])
    pd.testing.assert_frame_equal(low.summary.assign(merit=-low.summary["merit"]), high.summary)


def test_a_sparse_table_is_thinned_and_takes_its_truth_from_a_long_table(tmp_path):
    table = SPARSE.ratings.to_frame()
    table.assign(truth=table["item"].map(SPARSE.truth)).to_csv(tmp_path / "a.csv", index=False)
    dataset = Dataset(SPARSE.ratings, truth=tmp_path / "a.csv", mask="random-reviews", reviews=2)
    trial = dataset.split(budget=0, seed=0)
    assert trial.seen.reviews.tolist() == np.minimum(SPARSE.ratings.reviews, 2).tolist()
    assert trial.truth.tolist() == pytest.approx(SPARSE.truth)
    table.assign(truth=table["score"]).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match="two scores"):
        replace(dataset).split(0, 0)


def test_functions_draw_and_rank_and_are_swept():
    def draw(seed, noise):
        ratings, truth = sdrank.simulate(items=10, judges=10, noise=noise, seed=seed)
        return ratings.to_frame(), truth

    def scaled(ratings, by):
        return by * ratings.means

    grid = {"noise": [0, 2], "by": [1, -1]}
    tau = run_study(Study({"mine": draw}, {"scaled": scaled}, grid, trials=2)).summary["tau"]
    assert tau[:2].tolist() == pytest.approx([1, -1])
    assert 0 < tau[2] == -tau[3] < 1


def test_a_function_may_draw_any_number_of_items_but_only_from_its_seed():
    study = Study({"mine": lambda seed: sdrank.simulate(items=10 + seed)}, {"m": "mean"}, trials=2)
    assert run_study(study).trials.query("group == 'all'")["size"].tolist() == [10, 11]
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="same seed"):
        replace(study, generators={"mine": lambda seed: sdrank.simulate(seed=rng.integers(999))})


def test_a_table_with_nothing_hidden_has_one_trial():
    result = run_study(Study({"t": Dataset(SPARSE)}, {"mean": "mean"}, trials=5))
    assert len(result.measures) == 1
    assert result.intervals["low"].isna().all()


def test_a_table_with_no_truth_is_saved_with_what_can_be_measured(tmp_path):
    models = {"mean": "mean", "asks": Method("random", budget=3)}
    run_study(Study({"t": Dataset(SPARSE.ratings)}, models, trials=2)).save(tmp_path)
    summary = pd.read_csv(tmp_path / "summary.csv")
    assert summary.columns.tolist() == ["case", "method", "held_out", "generator", "model"]


def test_a_competition_file_is_obeyed(tmp_path):
    written(tmp_path)
    best = FULL.items[FULL.means.argmin()]
    solve = f'lower_is_better = true\ntop = 4\nwithdraw = "{best}"'
    (tmp_path / "fair.toml").write_text(f'format = 1\nfiles = "full.csv"\n[solve]\n{solve}')
    found = sdrank.compare(tmp_path / "fair.toml", methods="mean", mask="none")
    assert found.trials["merit"].item() == pytest.approx(np.sort(FULL.means)[1:5].mean())


def test_the_study_s_options_of_solving_reach_its_models():
    options = {"solver": "flow", "step": 0.5, "allow_unanchored": True, "gap": 0.01}
    (case,) = Study({"s": "scenario1"}, {"m": "huber"}, **options).cases
    assert vars(case.methods[0].ranker.settings).items() >= options.items()


def test_a_measure_of_fairness_needs_a_protected_group():
    with pytest.raises(InputError, match="gap needs a protected group"):
        Study({"s": "scenario2"}, {"m": "mean"}, measures=["tau", "gap"])
    with pytest.raises(InputError, match="ndkl needs a protected group"):
        sdrank.compare("scenario2", methods="mean", measure="ndkl")


def test_a_parameter_may_share_the_name_of_a_measure():
    models = {"m": lambda tau: sdrank.Model(deviation=sdrank.Huber(tau))}
    summary = run_study(Study({"s": "scenario1"}, models, {"tau": [2]}, trials=1)).summary
    assert summary["tau"].item() < 1 < summary["tau_parameter"].item()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mask =", "masks =", "Did you mean 'mask'"),
        ("full.csv", "absent.csv", "absent.csv"),
        ("mine.py:tilted", "yours.py:tilted", "no yours.py"),
        ("mine.py:tilted", "mine.py:tilt", "Did you mean 'tilted'"),
        ("places = 6", "plaices = 6", "model quota.*Did you mean 'places'"),
        ("q = 1.0", "p = 1.0", "model highest.*'p'"),
        ("budget = 999", "budget = -1", "model asking.*at least 0"),
        (", budget = 999", "", "model asking.*needs a `budget`"),
        ("budget = 999", "bugdet = 9", "Did you mean 'budget'"),
        ('"20%"', '"100%"', "smaller top"),
        ('"20%"', '"a fifth"', "top must be"),
        ('protect = "b"', 'protect = "c"', "group to protect 'c'"),
        ('protect = "b"', "", "model shift.*protect"),
        ("trials = 4", 'measures = ["ndgc"]', "Did you mean 'ndcg'"),
    ],
)
def test_a_mistake_is_named_before_any_trial(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"study\.toml: .*{message}"):
        load_study(written(tmp_path, FILE.replace(old, new)))
