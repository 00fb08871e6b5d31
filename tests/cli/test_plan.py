import io

import pandas as pd
import pytest
from click.testing import CliRunner

from sdrank.cli import main


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "items.csv").write_text("title,item\nOwls,007\nBats,NA\nEels,12\n")
    (tmp_path / "judges.txt").write_text("Lee, Ann\nBo Chen\n\nCy\n")
    (tmp_path / "judges.csv").write_text("judge\nAnn Lee\nBo Chen\nCy\n")
    (tmp_path / "conflicts.csv").write_text('Paper,Reviewer\n007,"Lee, Ann"\n')
    return lambda words: CliRunner().invoke(main, f"plan {words}", catch_exceptions=False)


def table(run):
    return pd.read_csv(io.StringIO(run.stdout), dtype=str, keep_default_na=False)


def test_the_papers_v_gives_37(plan):
    rows = table(plan("--noise 2 --bound paper --items 58 --judges 63 --format csv"))
    assert rows[["reviews", "load"]].to_numpy().tolist() == [["37", "35"], ["16", "15"]]


def test_names_and_conflicts_come_from_files(plan):
    words = "--reviews 2 --items items.csv --judges judges.txt --conflicts conflicts.csv"
    rows = table(plan(f"{words} --format csv"))
    assert sorted(rows.loc[rows["item"] == "007", "judge"]) == ["Bo Chen", "Cy"]
    assert sorted(rows.loc[rows["judge"] == "Lee, Ann", "item"]) == ["12", "NA"]


def test_a_table_of_one_column_keeps_whole_names(plan):
    rows = table(plan("--reviews 2 --items 4 --judges judges.csv --format csv"))
    assert set(rows["judge"]) == {"Ann Lee", "Bo Chen", "Cy"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Give --noise"),
        ("--noise 2 --reviews 3", "not both"),
        ("--reviews 3 --items 5", "needs --items and --judges"),
        ("--reviews 2 --items absent.txt --judges 4", "absent.txt"),
        ("--reviews 2 --items 5 --judges items.csv", "no judge column"),
        ("--reviews 2 --items 5 --judges 3 --conflicts conflicts.csv", "'007'"),
        ("--reviews 2 --items items.csv --judges 3 -o items.csv", "overwrite the input"),
    ],
)
def test_mistakes_are_explained(plan, words, message):
    run = plan(words)
    assert run.exit_code == 2
    assert message in run.stderr
