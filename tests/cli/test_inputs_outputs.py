import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import click
import pandas as pd
import pytest
from click.testing import CliRunner

from sdrank.cli import main
from sdrank.cli.inputs import reading_options
from sdrank.cli.outputs import output_options
from sdrank.data.errors import InputError
from sdrank.data.options import declared
from sdrank.io.reading import ReadOptions

SCORES = "item,judge,score\nA,Kim,8\nB,Kim,5\n"


@click.command()
@reading_options
@output_options
def echo(read, emit):
    emit(read().to_frame())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scores.csv").write_text(SCORES)
    Path("groups.csv").write_text("item,group\nA,x\nB,y\n")


def run(arguments):
    return CliRunner().invoke(echo, arguments.split(), catch_exceptions=False)


def test_two_outputs_cannot_share_a_file():
    arguments = ["solve", "scores.csv", "--save-model", "./both.json", "--output", "both.json"]
    result = CliRunner().invoke(main, arguments)
    assert (result.exit_code, Path("both.json").exists()) == (2, False)
    assert "--save-model and --output" in result.stderr


def test_every_keyword_is_an_option():
    options = {option.name for option in echo.params} - {"files", "format", "output"}
    assert options == set(declared(ReadOptions))


def test_the_result_and_the_summary_go_to_their_own_streams():
    result = run("scores.csv --groups groups.csv --format json")
    assert json.loads(result.stdout)[1] == {
        "item": "B",
        "judge": "Kim",
        "score": 5,
        "item_group": "y",
    }
    assert result.stderr.startswith("Read scores.csv as a long table")


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("o.csv", pd.read_csv),
        ("o.JSON", pd.read_json),
        ("o.xlsx", partial(pd.read_excel, engine="openpyxl")),
    ],
)
def test_the_suffix_picks_the_format(name, load):
    assert run(f"scores.csv --output {name}").stdout == ""
    assert load(name)["score"].tolist() == [8, 5]


@pytest.mark.parametrize("target", ["scores.csv", "./groups.csv", "soft.csv", "hard.csv"])
def test_no_input_is_overwritten_and_no_work_is_done(target):
    Path("soft.csv").symlink_to("scores.csv")
    Path("hard.csv").hardlink_to("groups.csv")
    with pytest.raises(InputError, match="overwrite"):
        run(f"scores.csv --item absent --groups groups.csv --output {target}")
    assert Path("scores.csv").read_text() == SCORES


def test_redirected_input_is_not_overwritten():
    with Path("scores.csv").open() as stream:
        command = [sys.executable, "-m", "sdrank", "solve", "-", "-o", "scores.csv"]
        assert subprocess.run(command, stdin=stream, capture_output=True).returncode == 2
    assert Path("scores.csv").read_text() == SCORES


def test_a_closed_pipe_gives_no_traceback():
    command = [sys.executable, "-m", "sdrank", "solve", "scores.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        errors = process.stderr.read().decode()
    assert errors.startswith("Read scores.csv")
    assert "Error" not in errors


def test_running_out_of_memory_is_a_message(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr("sdrank.ranking.result.rank_items", exhausted)
    done = CliRunner().invoke(main, ["solve", "competition"], catch_exceptions=False)
    assert done.exit_code == 1
    assert "ran out of memory" in done.output
