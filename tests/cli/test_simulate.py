from io import StringIO

import pandas as pd
from click.testing import CliRunner

from sdrank import Bias, simulate
from sdrank.cli import main


def test_the_options_are_the_scenarios_fields(tmp_path):
    words = (
        "simulate scenario2 --seed 4 --items 20 --load 7 --no-clip --outgroup 0 --severity 1 "
        "--item-groups m=1,f=1 --item-groups x=3,y=1 --bias f+y majority -1 0.5 --output"
    )
    run = CliRunner().invoke(main, [*words.split(), str(tmp_path / "made.csv")])
    assert run.exit_code == 0
    ratings, truth = simulate(
        "scenario2",
        seed=4,
        items=20,
        load=7,
        clip=False,
        outgroup=0,
        severity=1,
        item_groups=({"m": 1, "f": 1}, {"x": 3, "y": 1}),
        biases=(Bias("f+y", "majority", -1, 0.5),),
    )
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "made.csv"), ratings.to_frame())
    assert pd.read_csv(tmp_path / "made.truth.csv")["truth"].tolist() == truth.tolist()


def test_an_option_of_another_kind_of_scenario_is_refused():
    run = CliRunner().invoke(main, "simulate synthetic1 --load 5")
    assert run.exit_code == 2
    assert "'load'" in run.stderr


def test_items_that_no_judge_reaches_are_reported():
    run = CliRunner().invoke(main, "simulate --items 100 --judges 2")
    assert "90 of 100 items have no review" in run.stderr


def test_a_truth_file_that_was_not_named_is_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        assert CliRunner().invoke(main, "simulate --output made.csv").exit_code == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    refused = CliRunner().invoke(main, "simulate --seed 1 --output made.csv")
    assert refused.exit_code == 2
    assert "--truth made.truth.csv" in refused.stderr
    assert CliRunner().invoke(main, "simulate --output made.csv --truth ./made.csv").exit_code == 2
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
    CliRunner().invoke(main, "simulate --seed 1 --output made.csv --truth made.truth.csv")
    assert pd.read_csv("made.truth.csv")["truth"].tolist() == simulate(seed=1).truth.tolist()


def test_a_factor_multiplies():
    run = CliRunner().invoke(main, "simulate --factor group1 '*' 0.5 --format csv")
    expected = simulate(biases=Bias("group1", factor=0.5)).ratings.to_frame()
    pd.testing.assert_frame_equal(pd.read_csv(StringIO(run.stdout)), expected)
