"""One competition file, from the rosters through a dropout and the stages."""

import io
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

from sdrank.assignment import suggesting
from sdrank.cli import main

COMPETITION = """format = 1
[solve]
scale = [1, 10]
top = 6
[plan]
items = "projects.csv"
judges = "judges.csv"
conflicts = "conflicts.csv"
budget = 72
sheets = "sheets"
"""
JUDGES = "judge,capacity\nAnn,20\nBo,20\nCy,20\nDi,20\nEd,20\nFay,9\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fair").mkdir()
    Path("fair/competition.toml").write_text(COMPETITION)
    Path("fair/projects.csv").write_text(
        "item,title\n" + "".join(f"P{n},T{n}\n" for n in range(24))
    )
    Path("fair/judges.csv").write_text(JUDGES)
    Path("fair/conflicts.csv").write_text("item,judge\nP1,Ann\n")

    def run(command, words="", code=0):
        line = f"{command} fair/competition.toml --format csv {words}"
        done = CliRunner().invoke(main, line, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return (None if code else pd.read_csv(io.StringIO(done.stdout))), done.stderr

    return run


def answer(pattern="*"):
    for path in Path("fair/sheets").glob(pattern):
        book = openpyxl.load_workbook(path)
        for item, _, score, _, judge in list(book.active.rows)[1:]:
            if score.value is None:
                score.value = (
                    1 + int(item.value[1:]) // 8 + sum((item.value + judge.value).encode()) ** 2 % 7
                )
        book.save(path)


def test_the_stages_spend_the_budget_within_the_capacities(run, monkeypatch):
    monkeypatch.setattr(suggesting, "REVIEWS_A_PLACE", 10**9)
    assert "No review has been asked for yet" in run("status", code=2)[1]
    assert "48 reviews now" in run("plan")[1]
    assert "0 of 48 reviews are in. 6 judges still owe 48." in run("status")[1]
    for asked in (56, 64, 72):
        answer()
        run("suggest", "--preview")
        batch, said = run("suggest")
        assert len(batch) == 8
        assert "8 more reviews should put" in said
        assert f"{asked - 8} of {asked} reviews are in" in run("status")[1]
        assert "No new sheet is needed" in run("plan")[1]
    answer()
    batch, said = run("suggest")
    assert batch.empty
    assert "budget of 72 reviews is spent" in said
    assert run("status")[0].set_index("judge")["done"]["Fay"] <= 9
    assert run("solve")[0]["reviews"].sum() == 72


def test_a_planned_stage_that_is_not_worth_it_is_not_sent(run, monkeypatch):
    monkeypatch.setattr(suggesting, "REVIEWS_A_PLACE", 1)
    run("plan")
    answer()
    batch, said = run("suggest")
    assert batch.empty
    assert "More reviews are no longer worth it" in said
    assert "No new sheet is needed" in said


def test_a_dropout_and_a_late_conflict_are_noticed_and_repaired(run):
    first = run("plan")[0]
    answer("Bo.xlsx")
    item = first.query("judge == 'Bo'")["item"].iloc[0]
    Path("fair/conflicts.csv").write_text(f"item,judge\nP1,Ann\n{item},Bo\nP2,Fay\n")
    Path("fair/judges.csv").write_text(JUDGES.removesuffix("Fay,9\n"))
    assert "Run plan again" in run("status")[1]
    second = run("plan")[0]
    moved = first.merge(second, how="left", indicator=True).query("_merge == 'left_only'")
    assert moved["judge"].value_counts().to_dict() == {"Fay": 8, "Bo": 1}
    table, said = run("status")
    assert "Note" not in said
    assert table[["done", "owed"]].sum().tolist() == [7, 41]
    answer("[A-E]*")
    assert run("solve")[0]["reviews"].tolist() == [2] * 24


def test_a_preview_writes_nothing_and_no_input_is_overwritten(run):
    run("plan", "--preview")
    assert "overwrite the input" in run("plan", "--output fair/judges.csv", code=2)[1]
    assert not Path("fair/sheets").exists()
    run("plan")
    answer()
    before = Path("fair/sheets/Ann.xlsx").read_bytes()
    for command in ("plan", "status", "suggest"):
        words = f"{command} fair/competition.toml --output fair/sheets/Ann.xlsx"
        assert CliRunner().invoke(main, words).exit_code == 2
    assert Path("fair/sheets/Ann.xlsx").read_bytes() == before


def test_a_withdrawn_item_is_owed_no_more_reviews(run):
    withdrawing = COMPETITION.replace("top = 6", 'top = 6\nwithdraw = ["P1"]')
    Path("fair/competition.toml").write_text(withdrawing)
    assert "Take each off the list" in run("plan", code=2)[1]
    Path("fair/competition.toml").write_text(COMPETITION)
    run("plan")
    Path("fair/competition.toml").write_text(withdrawing)
    assert run("status")[0]["owed"].sum() == 46
    assert "P1" not in set(run("plan")[0]["item"])
    answer()
    assert "P1" not in set(run("suggest", "--budget 40")[0]["item"])
    assert run("solve")[0]["rank"].isna().sum() == 1


def test_an_excluded_item_is_asked_about_no_more(run):
    run("plan")
    answer()
    first = run("suggest", "--preview")[0]["item"][0]
    Path("fair/competition.toml").write_text(
        f'{COMPETITION}[select]\nexclude = {{{first} = "late"}}\n'
    )
    assert first not in set(run("suggest")[0]["item"])
