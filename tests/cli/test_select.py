import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import sdrank
from sdrank.cli import main

SCORES = """item,judge,Idea,Method,event,comment
A,Kim,9,8.1,solo,fine
A,Lee,8,7.2,solo,
B,Kim,7,7.3,solo,
B,Lee,6,5.7,solo,
C,Kim,5,6.1,team,
C,Lee,4,4.9,team,
D,Kim,3,2.2,team,
D,Lee,4,3.3,team,
"""
ROSTER = "item,cost,school,title\nA,10,x,One\nB,10,y,Two\nC,10,x,Three\nD,10,z,Four\n"
CRITERIA = ["--score", "Idea=0.1", "--score", "Method=0.7"]
RULES = ["--category", "event", "--top", "1", "--items", "roster.csv", "--funds", "25"]


def run(*words):
    return CliRunner().invoke(main, list(words), catch_exceptions=False)


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))


@pytest.fixture(autouse=True)
def recorded(tmp_path, monkeypatch):
    (tmp_path / "fair" / "records").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "fair")
    Path("scores.csv").write_text(SCORES)
    Path("roster.csv").write_text(ROSTER)
    scores = str(Path("scores.csv").resolve())
    done = run("select", scores, *CRITERIA, *RULES, "--at-most", "school=1", "-o", "records/d.json")
    assert done.exit_code == 0, done.output
    return json.loads(Path("records/d.json").read_text())


def test_a_record_verifies_from_anywhere_and_holds_no_local_path(recorded, tmp_path, monkeypatch):
    assert [row["item"] for row in recorded["items"] if row["selected"]] == ["A", "D"]
    assert tmp_path.name not in json.dumps(recorded)
    monkeypatch.chdir(tmp_path)
    shutil.move("fair", "archive")
    done = run("verify", "archive/records/d.json")
    assert (done.exit_code, recorded["digest"] in done.output) == (0, True)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "scores.csv",
            "B,Lee,6,",
            "B,Lee,7,",
            "review of B by Lee, the criterion Idea was 6 and is now 7",
        ),
        ("scores.csv", "D,Lee,4,3.3,team,\n", "", "Removed: the review of D by Lee"),
        (
            "scores.csv",
            "B,Kim,7,7.3,solo,\nB,Lee,6,5.7,solo",
            "B,Kim,7,7.3,team,\nB,Lee,6,5.7,team",
            "item B, the category was 'solo' and is now 'team'",
        ),
        ("roster.csv", "C,10,x", "C,10,w", "C was not selected and is now selected"),
        ("roster.csv", "B,10", "B,11", "item B, the cost was 10 and is now 11"),
        (
            "records/d.json",
            '"selected": false',
            '"selected": true',
            "B was selected and is now not",
        ),
        ("records/d.json", '"funds": 25.0', '"funds": 26.0', "setting funds was 25 and is now 26"),
        ("records/d.json", '"digest": "', '"digest": "0', "The record was edited"),
    ],
)
def test_verify_says_what_differs(file, old, new, message):
    edit(file, old, new)
    done = run("verify", "records/d.json")
    assert done.exit_code == 1
    assert message in done.output


def test_what_did_not_matter_is_not_in_the_digest(recorded):
    edit("scores.csv", "fine", "good")
    edit("roster.csv", "One", "First")
    pd.read_csv("scores.csv").iloc[::-1, ::-1].to_csv("scores.csv", index=False)
    assert run("verify", "records/d.json").exit_code == 0
    shutil.copy("scores.csv", "renamed.csv")
    words = [*CRITERIA[2:], *CRITERIA[:2], *RULES, "--at-most", "school=1", "--solver", "highs"]
    again = run("select", "renamed.csv", *words, "--seed", "5", "--format", "json")
    assert json.loads(again.stdout)["digest"] == recorded["digest"]


def test_a_changed_competition_file_is_named():
    Path("c.toml").write_text(
        'format = 1\nfiles = ["scores.csv"]\n[read]\nscore = ["Idea", "Method"]\n'
        '[solve]\ntop = 2\n[select]\nitems = "roster.csv"\nat_most = {school = 1}\n'
    )
    assert run("select", "c.toml", "-o", "c.json").exit_code == 0
    assert run("verify", "c.json").exit_code == 0
    edit("c.toml", "top = 2", "top = 3")
    assert "The setting top was 2 and is now 3." in run("verify", "c.json").output


def test_missing_files_do_not_verify_and_another_file_is_no_record():
    shutil.move("scores.csv", "moved.csv")
    assert run("verify", "records/d.json").exit_code == 1
    assert run("verify", "records/d.json", "--ratings", "moved.csv").exit_code == 0
    assert run("verify", "roster.csv").exit_code == 2


def test_a_decision_made_in_python_verifies():
    frame = pd.read_csv("scores.csv").rename(columns={"Idea": "score"})[["item", "judge", "score"]]
    model, order = sdrank.Model(deviation=sdrank.Absolute()), sdrank.Order("C", "B", by=1)
    result = sdrank.solve(frame, model, scale=(1, 10), constraints=[order])
    roster = pd.read_csv("roster.csv")
    sdrank.select(result, items=roster, top="50%", at_least={("school", "z"): 1}).save("p.json")
    assert sdrank.verify("p.json", frame)
    assert not sdrank.verify("p.json", frame.assign(score=frame["score"] + 1))


@pytest.mark.parametrize("name", ["scores.csv", "roster.csv"])
def test_the_output_never_replaces_an_input(name):
    Path("c.toml").write_text(
        'format = 1\nfiles = ["scores.csv"]\n[read]\nscore = ["Idea", "Method"]\n'
        '[select]\ntop = 2\nitems = "roster.csv"\n'
    )
    before = Path(name).read_text()
    for words in (["scores.csv", *CRITERIA, *RULES], ["c.toml"]):
        assert "would overwrite the input" in run("select", *words, "-o", name).output
    assert Path(name).read_text() == before


@pytest.mark.parametrize("command", ["solve", "select"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_saved_result_never_counts_as_a_judge(command, suffix):
    Path("sheets").mkdir()
    Path("sheets/J1.csv").write_text("item,score\nA,9\nB,6\n")
    assert run(command, "sheets", "--top", "1", "-o", f"sheets/out.{suffix}").exit_code == 0
    again = run(command, "sheets", "--top", "1")
    assert (again.exit_code, "--ignore out" in again.output) == (2, True)


def test_groups_are_in_the_digest_under_a_saved_correction_for_favouritism():
    frame = sdrank.read_ratings("scenario2").to_frame()
    sdrank.solve(frame, "favouritism").model.save("fitted.toml")
    moved = frame["item_group"].mask(frame["item"] == frame["item"][0], "other")
    one, other = (
        sdrank.select(sdrank.solve(rows, "fitted.toml"), top=5)
        for rows in (frame, frame.assign(item_group=moved))
    )
    assert one.digest != other.digest
