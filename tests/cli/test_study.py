import io
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import sdrank
from sdrank.cli import main

FILE = 'trials = 2\n[generators]\nbiased = "scenario2"\n[models]\nmean = "mean"\n'
FAIRNESS = {"gap", "selection_ratio", "opportunity_gap", "exposure_ratio", "ndkl"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.toml").write_text(FILE)


def run(*arguments):
    return CliRunner().invoke(main, ["study", "s.toml", *arguments], catch_exceptions=False)


def test_protect_adds_the_measures_of_fairness():
    table = pd.read_csv(io.StringIO(run("--protect", "minority", "--format", "csv").stdout))
    assert set(table) >= FAIRNESS
    assert not FAIRNESS & set(run("--top", "5", "--format", "csv").stdout.split(","))


def test_a_folder_s_other_files_are_never_replaced_or_deleted():
    Path("s.toml").write_text(FILE.replace("scenario2", "competition"))
    Path("errors.csv").write_text("mine")
    Path("frontier.png").write_text("mine")
    assert "errors.new.csv" in run("--folder", ".").stderr
    Path("summary.csv").write_text("edited")
    run("--folder", ".", "--trials", "3")
    kept = [Path(name).read_text() for name in ("errors.csv", "frontier.png", "summary.csv")]
    assert kept == ["mine", "mine", "edited"]
    assert pd.read_csv("trials.csv")["trial"].tolist() == [0, 1, 2]
    assert sorted(map(str, Path().glob("*.new.*"))) == ["errors.new.csv", "summary.new.csv"]


def test_score_files_are_found_in_data_and_are_no_output():
    Path("data").mkdir()
    sdrank.simulate("synthetic1", items=12, judges=6).ratings.to_frame().to_csv(
        "data/a.csv", index=False
    )
    Path("s.toml").write_text(FILE.replace("scenario2", "a.csv"))
    assert "would overwrite" in run("--data", "data", "--output", "data/a.csv").stderr
    printed = run("--data", "data", "--table", "compact", "--format", "latex").stdout
    assert printed.startswith("\\begin{tabular}") and "merit\\_share" in printed
