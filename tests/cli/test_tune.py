import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import sdrank
from sdrank.cli.tune import command

STUDY = """
trials = 3
protect = "minority"
grid.by = [0, 9]
generators.biased = "multiplicative"
models.bonus = { ranker = "shift", by = "$by" }
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sdrank.simulate("multiplicative").ratings.to_frame().to_csv("scores.csv", index=False)
    Path("study.toml").write_text(STUDY)
    Path("real.toml").write_text(STUDY.replace("multiplicative", "scores.csv"))


def tuned(words):
    run = CliRunner().invoke(command, f"{words} --format json", catch_exceptions=False)
    return json.loads(run.stdout)[0]


def test_the_saved_model_has_the_gap():
    row = tuned("scores.csv --protect minority --to-gap 0 --save-model fair.toml")
    table = sdrank.solve("scores.csv", "fair.toml", protect="minority").table
    means = table.groupby("item_group")["score"].mean()
    assert means["minority"] - means["majority"] == pytest.approx(row["gap"])
    assert row["gap"] == pytest.approx(0, abs=0.01)


def test_a_study_is_tuned_to_a_share():
    row = tuned("study.toml --parameter by --to-share 0.25 --top 20")
    assert 0.25 <= row["share"] + 1e-9 < 0.3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("scores.csv --save-model scores.csv", "overwrite"),
        ("real.toml --parameter by --output scores.csv", "overwrite"),
        ("scores.csv --workers 2", "--workers only with --parameter"),
        ("study.toml --parameter by --model huber", "--model only with a score file"),
    ],
)
def test_options_that_do_not_fit_are_refused(words, message):
    with pytest.raises(sdrank.InputError, match=message):
        tuned(f"{words} --to-gap 0 --protect minority")
