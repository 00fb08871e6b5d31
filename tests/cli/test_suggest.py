import io
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from sdrank.cli import main

SHEET = """item,Ann,Bo,Cy,Di
007,9,8,,
NA,6,7,,
Owls,3,2,,
Bats,,,7,6
Eels,,,2,4
"""


@pytest.fixture
def suggest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scores.csv").write_text(SHEET)
    Path("conflicts.csv").write_text("item,judge\nNA,Cy\n")
    return lambda words: CliRunner().invoke(
        main, f"suggest scores.csv --top 2 {words}", catch_exceptions=False
    )


def table(run):
    return pd.read_csv(io.StringIO(run.stdout), dtype=str, keep_default_na=False)


def test_the_first_request_is_a_bridge_at_the_cutoff(suggest):
    first = table(suggest("--budget 1 --format csv")).iloc[0]
    assert first["item"] in ("NA", "Bats")
    assert first["reason"].endswith("links panels that share no judge")


def test_limits_hold_and_a_short_batch_is_explained(suggest):
    run = suggest(
        "--budget 9 --conflicts conflicts.csv --unavailable Di --max-extra 2 --format csv"
    )
    rows = table(run)
    assert sorted(rows["judge"]) == ["Ann", "Ann", "Bo", "Bo", "Cy", "Cy"]
    assert "NA" not in set(rows["item"])
    assert "Only 6 reviews can be asked for" in run.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [("--unavailable Anne", "Did you mean 'Ann'"), ("--output scores.csv", "scores.csv")],
)
def test_bad_input_exits_with_2_and_destroys_nothing(suggest, words, message):
    run = suggest(f"--budget 3 {words}")
    assert run.exit_code == 2
    assert message in run.stderr
    assert Path("scores.csv").read_text() == SHEET
