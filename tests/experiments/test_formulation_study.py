import os
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import sdrank
from sdrank.cli import main
from sdrank.experiments.isolation import isolated


def test_the_command_measures_every_solver(reference, tmp_path):
    options = ["--scale", "1", "10", "--step", "1", "--format", "csv", "--plots", str(tmp_path)]
    run = CliRunner().invoke(main, ["formulations", str(reference / "scenario1_f5.csv"), *options])
    table = pd.read_csv(StringIO(run.stdout)).set_index("solver")
    exact = table.drop("relaxed")
    assert set(table.index) == set(sdrank.SOLVERS) - {"auto"}
    assert np.allclose(exact["objective"], 5037.4656) and (exact["gap"] == 0).all()
    # 60 items with 9 segments each, and 120 pairs with 18.
    assert table.loc["highs-full", ["variables", "rows"]].tolist() == [60 + 540 + 2160, 180]
    assert table.loc["highs-chord", ["variables", "rows"]].tolist() == [60 + 180, 540 + 2160]
    assert table.loc["relaxed", "gap"] < 0 < table.loc["relaxed", "rounding_loss"]
    assert (tmp_path / "solvers.png").read_bytes().startswith(b"\x89PNG")


def test_limits_failures_and_other_solvers_become_rows(reference):
    def means(problem):
        return problem.guess

    def broken(problem):
        raise RuntimeError("No licence")

    solvers = ["highs-full", "highs-coarse", "pyomo:highs", means, broken]
    table = sdrank.formulations(reference / "percent_scale.csv", solvers=solvers, scale=(0, 100))
    assert table["status"].tolist() == [
        "too large",
        "approximate",
        "optimal",
        "approximate",
        "failed",
    ]
    assert table["objective"][2] == pytest.approx(398817.7249, rel=1e-9)
    late = sdrank.formulations(reference / "competition.csv", solvers=["flow"], time_limit=0)
    assert late["status"].tolist() == ["time limit"]


def test_one_model_step_and_solver_need_no_list_and_no_finisher_is_drawn(tmp_path):
    table = sdrank.formulations("scenario1", models="huber", steps=1, solvers="flow", time_limit=0)
    assert table[["model", "step", "status"]].to_numpy().tolist() == [["huber", 1, "time limit"]]
    figure = sdrank.plot_formulations(table)
    figure.savefig(tmp_path / "solvers.png")
    assert figure.axes[0].texts[0].get_text() == "No solver finished."


def test_a_bad_case_is_refused_before_any_is_measured(tmp_path):
    def leave_a_mark(problem):
        (tmp_path / "mark").touch()
        return problem.guess

    with pytest.raises(sdrank.InputError, match="--scale"):
        sdrank.formulations("scenario1", models=["quadratic", "exponential"], solvers=leave_a_mark)
    assert not (tmp_path / "mark").exists()


def test_a_process_that_hangs_or_dies_is_reported():
    assert isinstance(isolated(spin, 0.1), TimeoutError)
    assert isinstance(isolated(die, 60), RuntimeError)


def spin():
    while True:
        pass


def die():
    os._exit(1)
