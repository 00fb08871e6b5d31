import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sdrank
from sdrank import InputError, Model, Rule, Study, load_study, run_study
from sdrank.experiments.store import described
from sdrank.ranking.settings import Settings
from sdrank.simulation.distributions import DISTRIBUTIONS

FILE = """
format = 1
trials = 4
seed = 7
protect = "minority"
allow_unanchored = true

[grid]
load = [4, 6]
lambda = [0.1, 1]

[generators]
biased = { scenario = "scenario2", items = 20, judges = 20, load = "$load" }

[models]
mean = "mean"

[[models.lifted.rules]]
term = "deviation"
item_group = "@protected"
penalty = { kind = "exponential", weight = "$lambda" }
"""
SMALL = sdrank.load_scenario("scenario2", items=20, judges=20, load=6)
CASE, LIFTED = "biased (load=6)", "lifted (lambda=1)"


def saved(folder, text=FILE):
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


def tilted(slope):
    return Model(rules=[Rule("deviation", lambda d: d * d - slope * d, item_group="minority")])


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return run_study(saved(tmp_path_factory.mktemp("study")), workers=1)


@pytest.fixture
def rows(result):
    scores = result.scores.query("case == @CASE")
    return scores.assign(error=scores["score"] - scores["truth"])


def test_a_trial_is_a_solve_of_the_simulation_with_its_seed(rows):
    ratings, truth = sdrank.simulate(SMALL, seed=9)
    model = Model(rules=[Rule("deviation", sdrank.Exponential(1), item_group="minority")])
    table = sdrank.solve(ratings, model=model, scale=(1, 10)).table.sort_values("item")
    trial = rows.query("model == 'lifted' and trial == 2").loc[lambda t: t["lambda"] == 1]
    assert trial["score"].tolist() == table["score"].tolist()
    assert trial["truth"].tolist() == truth.tolist()
    assert trial["group"].tolist() == ratings.item_group.tolist()


def test_errors_and_paired_intervals_agree_with_scipy(result, rows):
    errors = rows.query("group == 'minority'").groupby(["method", "trial"])["error"]
    bias, rmse = errors.mean(), errors.apply(lambda e: np.sqrt((e**2).mean()))
    here = "case == @CASE and group == 'minority' and method == @LIFTED"
    row = result.errors.query(here).iloc[0]
    assert (row["bias"], row["rmse"]) == pytest.approx((bias[LIFTED].mean(), rmse[LIFTED].mean()))
    interval = stats.ttest_1samp(bias[LIFTED], 0).confidence_interval()
    assert (row["bias_low"], row["bias_high"]) == pytest.approx(interval)
    row = result.paired.query(f"{here} and measure == 'rmse'").iloc[0]
    interval = stats.ttest_rel(rmse[LIFTED], rmse["mean"]).confidence_interval()
    assert (row["low"], row["high"]) == pytest.approx(interval)


def test_anova_and_tukey_agree_with_statsmodels(result, rows):
    from statsmodels.stats.multicomp import pairwise_tukeyhsd
    from statsmodels.stats.oneway import anova_oneway

    rows = rows.query("group == 'minority'")
    truth = rows.query("method == 'mean'").assign(method="truth", score=lambda t: t["truth"])
    both = pd.concat([rows, truth])
    scores, methods = both["score"].to_numpy(), both["method"].to_numpy()
    here = "case == @CASE and group == 'minority'"
    expected = anova_oneway(scores, methods, use_var="equal").pvalue
    assert result.anova.query(here)["p"].item() == pytest.approx(expected)
    tukey = pairwise_tukeyhsd(scores, methods)
    pairs = map(frozenset, tukey.groupsunique[np.transpose(np.triu_indices(4, 1))])
    ours = {frozenset((r.first, r.second)): r.p for r in result.tukey.query(here).itertuples()}
    assert ours == pytest.approx(dict(zip(pairs, tukey.pvalues, strict=True)), abs=1e-6)


def test_the_frontier_measures_the_gap_between_the_groups(result, rows):
    row = result.frontier.query("case == @CASE and method == @LIFTED").iloc[0]
    rows = rows.query("method == @LIFTED")
    bias = rows.pivot_table("error", "trial", "group")
    assert row["gap"] == pytest.approx((bias["minority"] - bias["majority"]).mean())
    ranks = [stats.spearmanr(t["score"], t["truth"])[0] for _, t in rows.groupby("trial")]
    assert row["spearman"] == pytest.approx(np.mean(ranks))


def test_overshooting_is_not_efficient():
    study = Study({"s": SMALL}, {"tilted": tilted}, {"slope": [-8, 8, 80]}, trials=3)
    result = run_study(study, workers=1)
    assert result.frontier["efficient"].tolist() == [False, True, False]
    (line,) = (line for line in result.plot_frontier().axes[0].lines if "tilt" in line.get_label())
    assert list(line.get_xdata()) == result.frontier["gap"].tolist()


def test_a_parameter_of_both_generator_and_model_has_one_value():
    generator = {"s": lambda slope: replace(SMALL, outgroup=-slope)}
    result = run_study(Study(generator, {"m": tilted}, {"slope": [1, 2]}, trials=1))
    assert result.frontier["method"].tolist() == ["m (slope=1)", "m (slope=2)"]


def test_unscored_items_and_absent_groups_are_left_out():
    sparse = replace(SMALL, judges=2, item_groups=({"majority": 1, "minority": 0},))
    result = run_study(Study({"s": sparse}, {"mean": "mean"}, trials=2))
    assert result.trials["size"].tolist() == [12, 12, 0] * 2
    assert result.errors["rmse"].isna().tolist() == [False, False, True]
    assert result.anova["group"].tolist() == ["all", "majority"]


def test_only_what_is_missing_or_changed_is_solved(tmp_path, result):
    def counts(text):
        again = run_study(saved(tmp_path, text), tmp_path, workers=1)
        assert again.scores.equals(run_study(tmp_path / "study.toml", workers=1).scores)
        return again.solved, again.reused

    assert counts(FILE.replace("trials = 4", "trials = 3")) == (18, 0)
    assert counts(FILE) == (6, 18)
    assert counts(FILE.replace('"$lambda" }', '"$lambda", rate = -2 }')) == (16, 8)
    assert counts(FILE.replace("judges = 20", "judges = 20, noise = 1")) == (24, 0)
    assert counts(FILE.replace("seed = 7", "seed = 8")) == (6, 18)


def test_a_changed_function_is_not_taken_for_the_old_one(tmp_path):
    runs = [run_study(Study({"s": SMALL}, {"m": tilted(s)}, trials=2), tmp_path) for s in (1, 2, 1)]
    assert [run.solved for run in runs] == [2, 2, 0]


def finished(path):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM solves").fetchone()[0]
    return 0


def test_a_killed_study_loses_no_finished_trial(tmp_path):
    path = saved(tmp_path, FILE.replace("trials = 4", "trials = 30"))
    command = [sys.executable, "-m", "sdrank", "study", path, "--workers", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while (seen := finished(tmp_path / "study.results/solves.sqlite")) < 9:
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    resumed = run_study(path, tmp_path / "study.results", workers=1)
    assert resumed.reused >= seen
    assert resumed.scores.equals(run_study(path, workers=1).scores)


HALF_WRITTEN = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("PRAGMA cache_size = 1")  # so that the unfinished write reaches the file
db.execute("UPDATE solves SET scores = zeroblob(100000)")
os._exit(0)
"""


def test_a_death_in_mid_write_spoils_nothing(tmp_path, result):
    run_study(result.study, tmp_path, workers=1)
    store = tmp_path / "solves.sqlite"
    before = store.read_bytes()
    subprocess.run([sys.executable, "-c", HALF_WRITTEN, store], check=True)
    assert store.read_bytes() != before
    resumed = run_study(result.study, tmp_path)
    assert resumed.solved == 0
    assert resumed.scores.equals(result.scores)


def test_a_foreign_file_in_the_folder_is_kept(tmp_path, result):
    (tmp_path / "solves.sqlite").write_text("my notes " * 100)
    with pytest.raises(InputError, match="another folder"):
        run_study(result.study, tmp_path)
    assert (tmp_path / "solves.sqlite").read_text() == "my notes " * 100


@pytest.fixture(scope="module")
def with_own_penalty(result):
    def own(slope):
        return Model(deviation=lambda d: d * d - slope * d)

    study = replace(result.study, models={**result.study.models, "own": own(0.5)})
    return run_study(study, workers=1)


def test_two_workers_give_the_same_results(with_own_penalty):
    assert run_study(with_own_penalty.study, workers=2).scores.equals(with_own_penalty.scores)


def test_a_dask_cluster_gives_the_same_results(with_own_penalty):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        remote = run_study(with_own_penalty.study, cluster=cluster.scheduler_address)
    assert remote.scores.equals(with_own_penalty.scores)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("trials", "trails", "Did you mean 'trials'"),
        ("trials = 4", 'trials = "4"', "'trials' cannot be"),
        ("trials = 4", "trials = 0", "at least 1"),
        ("trials = 4", "trials = 4000000000", "the limit is"),
        ("format = 1", "format = 3", "format 1 or 2"),
        ("seed = 7", 'solver = "hihgs"', "Did you mean 'highs'"),
        ("seed = 7", 'baseline = "meen"', "Did you mean 'mean'"),
        ("judges = 20", "jugdes = 20", "biased.*Did you mean 'judges'"),
        ("judges = 20", "biases = [{ meen = 1 }]", "Did you mean 'mean'"),
        ("[4, 6]", "[4, 6.5]", "'load' cannot be 6.5"),
        ("[4, 6]", "[4, 4]", "each once"),
        ("[4, 6]", "4", "'grid' cannot be.*Expected `array`, got `int`"),
        ('"$load"', '"$laod"', "Did you mean 'load'"),
        ('"$load"', "5", "uses the parameter 'load'"),
        ("weight =", "wieght =", "model lifted.*Did you mean 'weight'"),
        ('"mean"', '"quadratc"', "Did you mean 'quadratic'"),
        ('"minority"', '"minorty"', "Did you mean 'minority'"),
        ('protect = "minority"', "", "needs a protected group"),
        ("[grid]", "[grid", "not a TOML file"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"study\.toml: .*{message}"):
        load_study(saved(tmp_path, FILE.replace(old, new)))


def test_model_files_are_found_beside_the_study(tmp_path):
    Model(deviation=sdrank.Huber(2)).save(tmp_path / "mine.toml")
    study = load_study(saved(tmp_path, FILE.replace('"mean"', '"mine.toml"')))
    assert study.cases[0].methods[0].ranker.settings.model.deviation == sdrank.Huber(2)


def test_saving_leaves_nothing_of_an_earlier_study(tmp_path):
    run_study(Study({"s": SMALL}, {"mean": "mean"}, trials=2)).save(tmp_path)
    assert (tmp_path / "frontier.png").exists()
    run_study(Study({"s": "competition"}, {"mean": "mean"}, trials=2)).save(tmp_path)
    assert not list(tmp_path.glob("frontier.*"))
    assert pd.read_csv(tmp_path / "errors.csv")["group"].tolist() == ["all"]


def test_a_later_release_reuses_the_optima_and_deletes_nothing(tmp_path, monkeypatch):
    study = Study({"s": SMALL}, {m: m for m in ("mean", "huber", "calibrated")}, trials=2)
    run_study(study, tmp_path)
    space = {"__module__": Settings.__module__}
    later = type("Settings", (Settings,), space | {"__annotations__": {"new": int}, "new": 0})
    later = dataclass(later, frozen=True)
    assert described(later(step=0.5)) == described(Settings(step=0.5))
    monkeypatch.setattr("sdrank.experiments.store.VERSION", "99.0")
    again = run_study(study, tmp_path)
    assert (again.reused, again.solved) == (4, 2)
    monkeypatch.setitem(DISTRIBUTIONS, "normal", DISTRIBUTIONS["uniform"])
    assert run_study(study, tmp_path).reused == 0
    monkeypatch.undo()
    assert run_study(study, tmp_path).solved == 0


def test_the_frontier_does_not_magnify_rounding():
    study = Study({"s": "scenario2"}, {"mean": "mean", "quadratic": "quadratic"}, trials=2)
    low, high = run_study(study).plot_frontier().axes[0].get_ylim()
    assert high - low > 0.01


def test_a_parameter_needs_a_list():
    with pytest.raises(InputError, match="a list of values"):
        Study({"s": SMALL}, {"m": tilted}, grid={"slope": 3})
