"""`sdrank report`, and the options of `sdrank solve` that look into a result."""

import html
import json
import re
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import sdrank
from sdrank.cli import main


@pytest.fixture(autouse=True)
def scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ratings, _ = sdrank.simulate("scenario2", items=12, judges=8, load=6, assignment="random")
    ratings.to_frame().to_csv("my scores.csv", index=False)
    return ratings


def run(arguments):
    return CliRunner().invoke(main, arguments)


def test_the_printed_command_makes_the_same_page():
    first = run("report --top 3 'my scores.csv' --scale 0 10.5 --lower-is-better --score score=2")
    assert (first.exit_code, first.stdout) == (0, "")
    page = Path("report.html").read_text(encoding="utf-8")
    Path("report.html").unlink()
    command = html.unescape(re.search("<pre>sdrank (.*)", page)[1])
    assert command.startswith("report 'my scores.csv' --")
    assert run(command).exit_code == 0
    assert Path("report.html").read_text(encoding="utf-8") == page
    assert "Read my scores.csv as a long table" in page


def page_text():
    return html.unescape(Path("report.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("source", "decided"),
    [
        ("'my scores.csv' --top 3 --seed 1", False),
        ("'my scores.csv' --top 25%", True),
        ("'my scores.csv' --top 3 --at-most item_group=2", True),
        ("rules.toml", True),
    ],
)
def test_rules_make_a_decision_and_a_number_of_places_does_not(source, decided):
    Path("rules.toml").write_text('format = 1\nfiles = ["my scores.csv"]\n[select]\ntop = 3')
    assert run(f"report {source} --solves 0").exit_code == 0
    assert ("Selected 3 of 12 items" in page_text()) == decided


def test_a_record_gives_its_own_decision_while_it_holds():
    run("select 'my scores.csv' --top 3 --exclude P01=Late -o decision.json")
    assert run("report decision.json --solves 0").exit_code == 0
    assert json.loads(Path("decision.json").read_text())["digest"] in page_text()
    assert "Left out by the committee: Late" in page_text()
    assert "holds its own settings" in run("report decision.json --top 4").stderr
    pd.read_csv("my scores.csv")[1:].to_csv("my scores.csv", index=False)
    refused = run("report decision.json")
    assert (refused.exit_code, "Not verified" in refused.stderr) == (2, True)


def test_the_page_names_no_folder(tmp_path):
    sdrank.solve("my scores.csv").model.save("saved.toml")
    run(
        f"report '{tmp_path}/my scores.csv' --model {tmp_path}/saved.toml -o {tmp_path}/report.html"
    )
    assert "sdrank report 'my scores.csv' --model saved.toml" in page_text()
    assert tmp_path.name not in page_text()


def test_an_unnamed_page_replaces_only_an_earlier_report():
    assert run("report 'my scores.csv'").exit_code == run("report 'my scores.csv'").exit_code == 0
    Path("report.html").write_text("mine")
    assert "would overwrite report.html" in run("report 'my scores.csv'").stderr
    assert page_text() == "mine"
    assert run("report 'my scores.csv' -o report.html").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("report 'my scores.csv' -o 'my scores.csv'", "overwrite the input"),
        ("report 'my scores.csv' -o nowhere/report.html", "folder does not exist"),
        ("report 'my scores.csv' -o ranking.pdf", ".html"),
        ("report absent.csv", "absent.csv"),
        ("solve 'my scores.csv' --explain P99", "Unknown item 'P99'"),
        ("solve 'my scores.csv' --influence", "--top"),
        ("solve 'my scores.csv' --judges --disputed-items", "--judges and --disputed-items"),
    ],
)
def test_refusals(arguments, message):
    refused = run(arguments)
    assert refused.exit_code == 2
    assert message in refused.stderr
    assert [path.name for path in Path().iterdir()] == ["my scores.csv"]


@pytest.mark.parametrize(
    ("option", "column"),
    [
        ("judges", "severity"),
        ("movers", "gain"),
        ("audit", "top_share"),
        ("influence", "enters"),
        ("disputed-items", "spread"),
        ("disputed-reviews", "gap"),
    ],
)
def test_each_view_as_csv_and_json(option, column):
    command = f"solve 'my scores.csv' --model quadratic --top 3 --{option} --format "
    table = pd.read_csv(StringIO(run(command + "csv").stdout))
    document = json.loads(run(command + "json").stdout)
    rows = document[option.replace("-", "_")]
    assert column in table
    assert (len(rows), list(rows[0])) == (len(table), list(table))
    assert len(document["items"]) == 12


def test_explain(scores):
    result = sdrank.solve(scores, "favouritism")
    command = "solve 'my scores.csv' --model favouritism --explain P03"
    assert run(command).stdout == f"{result.explain('P03')}\n"
    document = json.loads(run(command + " --format json").stdout)
    assert document["explanation"]["steps"][-1]["total"] == pytest.approx(
        result.explain("P03").score
    )
    assert document["favouritism"]["estimate"] == pytest.approx(result.favouritism.estimate)
