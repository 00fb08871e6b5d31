import shlex

import pytest
from click.testing import CliRunner

from sdrank import instances, load_instance, simulate
from sdrank.cli import main
from sdrank.data.bundled import bundled_folder


def test_the_commands_remake_every_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in instances()["command"]:
        assert CliRunner().invoke(main, shlex.split(command)[1:]).exit_code == 0
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made == {
        path.name: path.read_text() for path in bundled_folder("instances").glob("*.csv")
    }


def test_an_instance_reads_back_as_it_was_drawn():
    ratings, truth = load_instance("competition")
    drawn = simulate("competition", seed=1)
    assert (len(ratings.items), len(ratings.judges), ratings.panel.max()) == (58, 63, 0)
    assert ratings.to_frame().equals(drawn.ratings.to_frame())
    assert truth.to_dict() == pytest.approx(drawn.truth.to_dict())
