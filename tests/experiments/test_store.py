import shutil
import sqlite3
from contextlib import closing
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import sdrank
from sdrank import InputError, Study, run_study
from sdrank.cli import main
from sdrank.experiments.store import described
from sdrank.fairness import DetConstSort, Quota

SMALL = sdrank.load_scenario("scenario2", items=20, judges=20, load=6)


def test_a_study_of_release_0_1_resumes_with_its_own_solves(tmp_path):
    shutil.copytree(Path(__file__).parent / "released", tmp_path, dirs_exist_ok=True)
    saved = pd.read_csv(tmp_path / "lift.errors.csv")
    for folder, counts in (("lift.results", "0 and reused 9"), ("fresh", "9 and reused 0")):
        arguments = [str(tmp_path / "lift.toml"), "--folder", str(tmp_path / folder)]
        run = CliRunner().invoke(main, ["study", *arguments, "--format", "csv"])
        assert f"Solved {counts}" in run.stderr
        pd.testing.assert_frame_equal(pd.read_csv(StringIO(run.stdout)), saved)
    study = sdrank.load_study(tmp_path / "lift.toml", trials=4, top=10)
    longer = run_study(study, tmp_path / "lift.results")
    assert (longer.solved, longer.reused) == (3, 9)
    pd.testing.assert_frame_equal(longer.measures, run_study(study).measures)


@pytest.mark.parametrize("script", ["CREATE TABLE notes (text)", "PRAGMA user_version = 99"])
def test_another_database_is_left_as_it_is(tmp_path, script):
    with closing(sqlite3.connect(tmp_path / "solves.sqlite")) as connection:
        connection.executescript(script)
    before = (tmp_path / "solves.sqlite").read_bytes()
    with pytest.raises(InputError, match="another program or a later sdrank"):
        run_study(Study({"s": SMALL}, {"mean": "mean"}, trials=1), tmp_path)
    assert (tmp_path / "solves.sqlite").read_bytes() == before


def test_methods_that_differ_only_in_their_class_or_closure_have_other_keys():
    def scaled(by):
        return lambda ratings: by * ratings.means

    assert described(Quota()) != described(DetConstSort())
    assert described(scaled(1)) == described(scaled(1)) != described(scaled(-1))
