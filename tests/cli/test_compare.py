import io

import pandas as pd
import pytest
from click.testing import CliRunner

import sdrank
from sdrank.cli import main

USUAL = ["--budget", "4", "--top", "3", "--trials", "2", "--method", "mean", "--method", "random"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    full = sdrank.simulate("synthetic1", items=12, judges=6).ratings.to_frame()
    full.to_csv("full.csv", index=False)
    full.iloc[1:].to_csv("$\\sparse$.csv", index=False)


def run(*arguments):
    return CliRunner().invoke(main, ["compare", *USUAL, *arguments])


def table(*arguments):
    result = run(*arguments, "--format", "csv")
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout))


def test_a_row_a_file_and_method_with_plots(tmp_path):
    rows = table("full.csv", "competition", "$\\sparse$.csv", "--plots", "plots")
    assert rows["method"].tolist() == ["mean", "random"] * 3
    assert rows["quality"].notna().tolist() == [True] * 4 + [False] * 2
    assert rows["held_out"].notna().tolist() == [False] * 4 + [True] * 2
    assert rows["queries"].tolist() == [0, 4] * 3
    assert {path.name for path in (tmp_path / "plots").glob("*.png")} == {"budget.png", "ranks.png"}


@pytest.mark.parametrize(("name", "rows"), [("trials", 4), ("curve", 10), ("agreement", 2)])
def test_the_other_tables(name, rows):
    assert len(table("full.csv", "--table", name)) == rows


def test_a_truth_beside_the_file_comes_before_its_means():
    ratings = sdrank.read_ratings("full.csv")
    truth = pd.DataFrame({"item": ratings.items, "truth": -ratings.means})
    truth.to_csv("full.truth.csv", index=False)
    assert run("full.csv", "--output", "full.truth.csv").exit_code == 2
    assert (table("full.csv")["tau"] < 0).all()


@pytest.mark.parametrize("text", ["", "name,value\na,1\n", "item,truth\nP01,high\n"])
def test_a_bad_truth_file_is_named(tmp_path, text):
    (tmp_path / "full.truth.csv").write_text(text)
    result = run("full.csv")
    assert result.exit_code == 2
    assert "full.truth.csv" in result.stderr


@pytest.mark.parametrize(
    "arguments", [["absent.csv"], ["full.csv", "--mask", "heats"], ["full.csv", "--workers", "0"]]
)
def test_bad_input_exits_with_status_2(arguments):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
