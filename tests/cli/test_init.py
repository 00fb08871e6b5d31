"""The competition file, and the commands that a refusal offers."""

import json
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

import sdrank
from sdrank.cli import main
from sdrank.data.errors import InputError

FILES = Path(__file__).parents[1] / "io" / "reading" / "files"
CASES = tomllib.loads((FILES / "cases.toml").read_text(encoding="utf-8"))["case"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def ranking(*arguments):
    return json.loads(run("solve", *arguments, "--format", "json").stdout)["items"]


@pytest.mark.parametrize("case", [c for c in CASES if "refused" not in c], ids=lambda c: c["file"])
def test_the_file_gives_the_ranking_that_the_options_gave(case):
    arguments = [
        shutil.copy(FILES / case["file"], "."),
        *case.get("args", []),
        *case.get("then", []),
    ]
    assert run("init", *arguments).exit_code == 0
    assert ranking("competition.toml") == ranking(*arguments)


def test_paths_follow_the_file_and_flags_override_it():
    Path("in").mkdir(), Path("out").mkdir()
    Path("in/s.csv").write_text("item,judge,score\nA,Kim,8\nB,Kim,5\nA,Lee,1\nB,Lee,5\n")
    Path("in/c.csv").write_text("item,judge\nA,Lee\n")
    run(*shlex.split("init in/s.csv --conflicts in/c.csv --top 1 --scale 1 10 -o out/c.toml"))
    Path("moved").mkdir()
    for name in ("in", "out"):
        shutil.move(name, "moved")
    table = sdrank.solve("moved/out/c.toml").table
    assert (table["mean"].tolist(), "p_top" in table) == ([8, 5], True)
    decision = sdrank.select(sdrank.solve("moved/out/c.toml"))
    assert decision.table["selected"].tolist() == [True, False]
    assert [row["item"] for row in ranking("moved/out/c.toml", "--ignore", "A")] == ["B"]
    assert run("solve", "moved/out/c.toml", "-o", "moved/in/s.csv").exit_code == 2


def test_an_existing_file_is_replaced_only_if_it_is_named():
    Path("competition.toml").write_text("mine")
    assert run("init", FILES / "absent.csv").exit_code == 2
    assert Path("competition.toml").read_text() == "mine"
    assert run("init", FILES / "absent.csv", "-o", "competition.toml").exit_code == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("format = 2\nnew = 1", "Upgrade"),
        ('files = ["s.csv"]', "format"),
        ("format = 1\n[raed]", "raed"),
        ('format = 1\nfiles = "s"\n[read]\njuge = "x"', "Did you mean 'judge'"),
        ("format = 1\nfiles = 's'\n[read]\nanonymous = 3", "anonymous"),
        ("format = 1", "names no"),
        ("format = [", "not a competition file"),
    ],
)
def test_a_bad_file_is_explained(text, words):
    Path("c.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        sdrank.read_ratings("c.toml")


def test_an_offered_command_can_be_pasted():
    Path("my scores.csv").write_text("Pumpkin's name,Kim,Lee\nOtter,8,7\nHeron,5,3\n")
    refusal = run("solve", "my scores.csv", "--scale", 1, 10, "--format", "json")
    first = next(line for line in refusal.stderr.splitlines() if line.startswith("  sdrank "))
    items = json.loads(run(*shlex.split(first)[1:]).stdout)["items"]
    assert {row["item"]: row["mean"] for row in items} == {"Otter": 7.5, "Heron": 4}
