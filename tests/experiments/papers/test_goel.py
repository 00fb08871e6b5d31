import pandas as pd
import pytest
from click.testing import CliRunner

import sdrank
from sdrank import InputError, reproduce, simulate
from sdrank.cli import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproduction")
    arguments = ["reproduce", "goel", "--quick", "--workers", "1", "--folder", str(folder)]
    run = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert run.exit_code == 0
    assert "Figure 15" in run.stdout
    return folder / "goel"


def test_every_figure_and_test_is_written(folder):
    figures = [part for path in folder.glob("figure*") for part in path.stem.split("-")]
    assert sorted(int(part) for part in figures if part.isdigit()) == list(range(1, 16))
    tukey = pd.read_csv(folder / "tukey.csv")
    pairs = tukey.groupby(["section", "scenario", "f", "group"]).size()
    assert (pairs[5].tolist(), pairs[6].tolist()) == ([15] * 9, [6] * 6)
    assert len(pd.read_csv(folder / "anova.csv")) == 15


def test_figure_15_is_the_first_trial(folder):
    table = sdrank.solve(simulate(load=37).ratings, model="quadratic", scale=(1, 10)).table
    written = pd.read_csv(folder / "figure-15.csv")
    assert written["quadratic"].tolist() == pytest.approx(table.sort_values("item")["score"])
    assert written["difference"].any()


@pytest.mark.parametrize(
    ("words", "holds"),
    [
        ("Reviews a paper", True),
        ("Papers a judge", False),
        ("Quadratic SD and the mean agree", True),
        ("Quadratic SD is the mean", True),
        ("always cancels", False),
        ("Scenario 1, f = 5, all: λ = 0.1 and λ = 0.01 differ", False),
        ("Scenario 1, f = 20, all: λ = 0.05 and λ = 0.01 agree", True),
        ("adjusted model differs from the mean", False),
    ],
)
def test_verdicts_that_follow_from_the_mathematics(folder, words, holds):
    claims = pd.read_csv(folder / "claims.csv")
    assert claims.loc[claims["claim"].str.contains(words), "holds"].tolist() == [holds]


def test_a_wrong_path_for_the_mit_data_is_refused_before_any_work(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv"):
        reproduce(folder=tmp_path, mit=tmp_path / "absent.csv")
    assert not list(tmp_path.iterdir())
