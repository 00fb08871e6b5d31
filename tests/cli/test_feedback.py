from pathlib import Path

import pytest
from click.testing import CliRunner

from sdrank.cli import main

SCORES = """Project,Judge,Method (10),Clarity (5),Comments,Confidential comments
Tide turbine,Ada Okafor,9,5,Better than the soil probe. A. Okafor,Parents helped
Tide turbine,Bert Lindqvist,9,4,Well made,
Soil probe,Ada Okafor,7,3,Label the axes,
Soil probe,Bert Lindqvist,6,3,,
Wind kite,Ada Okafor,3,2,,
Wind kite,Bert Lindqvist,4,1,I agree with Ada,
"""


@pytest.fixture(autouse=True)
def scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("okafor.csv").write_text(SCORES)


def run(arguments):
    return CliRunner().invoke(main, arguments)


def test_from_a_spreadsheet_through_the_record_to_the_pages():
    run("select okafor.csv --top 1 --output decision.json")
    done = run("feedback decision.json --output pages")
    assert done.exit_code == 0, done.output
    assert "not meant for entrants: Confidential comments." in done.stderr
    assert "Name each column to send with --comments." in done.stderr
    pages = {file.stem: file.read_text(encoding="utf-8") for file in Path("pages").iterdir()}
    assert sorted(pages) == ["Soil-probe", "Tide-turbine", "Wind-kite"]
    for words in (
        "Your entry was selected.",
        "Well made",
        "Better than the [another entry]",
        "of 10",
    ):
        assert words in pages["Tide-turbine"]
    assert "Your entry was not selected." in pages["Soil-probe"]
    everything = "".join(pages.values())
    assert [word for word in ("kafor", "Ada", "Bert", "Parents") if word in everything] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o okafor.csv", "Cannot use okafor.csv as a folder"),
        ("-o pages --comments Remarks", "Remarks"),
    ],
)
def test_refusals_write_nothing(arguments, message):
    refused = run(f"feedback okafor.csv --score 'Method (10)' {arguments}")
    assert (refused.exit_code, message in refused.stderr) == (2, True)
    assert [(file.name, file.read_text()) for file in Path().iterdir()] == [("okafor.csv", SCORES)]
