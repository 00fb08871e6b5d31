import os
import subprocess
import sys
from io import StringIO
from itertools import product

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import gmean

import sdrank
from sdrank.cli import main
from sdrank.experiments.formulation_study import summarise_formulations
from sdrank.experiments.isolation import isolated
from sdrank.solvers.linear import Epigraph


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
    def shifted(problem):
        return problem.guess + 1

    def broken(problem):
        raise RuntimeError("No licence")

    solvers = ["highs-full", "highs-coarse", "pyomo:highs", shifted, broken]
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

    with pytest.raises(sdrank.InputError, match="scale"):
        sdrank.formulations("scenario1", models=["quadratic", "exponential"], solvers=leave_a_mark)
    assert not (tmp_path / "mark").exists()


def test_every_solver_meets_every_start_and_order_and_a_folder_keeps_the_runs(tmp_path):
    def first_item(problem):
        with (tmp_path / "calls").open("a") as calls:
            print(problem.guess[0], file=calls)
        return problem.guess

    def measured():
        return sdrank.formulations(
            "competition",
            solvers={"cuts": "cut", "mine": first_item},
            starts=["relaxation", "cold"],
            seeds=2,
            steps=0.5,
            constraints=[sdrank.Order("P02", "P01", by=3)],
            folder=tmp_path,
        )

    table, calls = measured(), (tmp_path / "calls").read_text()
    runs = product([0, 1], ["relaxation", "cold"], ["cuts", "mine"])
    assert list(table[["seed", "start", "solver"]].itertuples(index=False)) == list(runs)
    cuts, mine = (table[table["solver"] == name] for name in ("cuts", "mine"))
    rules = [sdrank.Order("P02", "P01", by=3)]
    optimum = sdrank.solve("competition", "quadratic", step=0.5, constraints=rules).objective
    assert cuts["objective"].tolist() == pytest.approx([optimum] * 4)
    assert len(set(calls.split())) > 1
    assert mine[["variables", "rows", "rounds", "hand_over", "engine"]].isna().all(axis=None)
    assert measured().equals(table)
    assert (tmp_path / "calls").read_text() == calls


def test_a_formulation_of_one_s_own_is_measured_under_side_constraints():
    rules = [sdrank.Parity("minority", "majority", within=0.1)]
    ratings = sdrank.simulate("scenario2", items=10, judges=10, load=4, seed=3).ratings
    solvers = ["highs", Epigraph("mine"), "flow"]
    table = sdrank.formulations(ratings, steps=0.5, solvers=solvers, constraints=rules, seeds=2)
    optimum = sdrank.solve(ratings, "quadratic", step=0.5, constraints=rules).objective
    assert optimum > sdrank.solve(ratings, "quadratic", step=0.5).objective
    assert table["status"].tolist() == ["optimal", "optimal", "failed"] * 2
    solved = table[table["solver"] != "flow"]
    assert solved["objective"].tolist() == pytest.approx([optimum] * 4)
    assert solved["variables"].min() > 0 and set(solved["engine"]) == {"highs"}


def made_up_runs():
    rows = [
        ("a", 1, "fast", "optimal", 1.0),
        ("b", 1, "fast", "optimal", 4.0),
        ("a", 1, "slow", "optimal", 3.0),
        ("b", 1, "slow", "time limit", 9.0),
        ("a", 1, "rough", "approximate", 0.1),
        ("b", 1, "rough", "approximate", 0.1),
        ("a", 0.5, "fast", "optimal", 8.0),
        ("a", 0.5, "slow", "optimal", 2.0),
    ]
    table = pd.DataFrame(rows, columns=["file", "step", "solver", "status", "seconds"])
    rest = dict.fromkeys(["seed", "reviews", "variables", "rows", "peak_mb", "gap"], 1)
    return table.assign(model="m", start="cold", time_limit=30.0, **rest)


def test_the_shifted_geometric_mean_counts_a_failure_as_the_limit():
    summary = summarise_formulations(made_up_runs(), shift=1)
    expected = [gmean([2, 5]) - 1, gmean([4, 31]) - 1, np.nan, 8, 2]
    assert summary["seconds"].tolist() == pytest.approx(expected, abs=1e-4, nan_ok=True)
    assert summary["solved"].tolist() == [2, 1, 0, 1, 1]
    assert summary["relative"][3:].tolist() == [4, 1]


def test_a_profile_pools_one_step_and_leaves_out_approximations():
    *_, coarse, fine = sdrank.plot_formulations(made_up_runs()).axes
    curves = [[line.get_xydata()[1:-1].tolist() for line in axes.lines] for axes in (coarse, fine)]
    assert curves == [[[[1, 0.5], [1, 1]], [[3, 0.5]]], [[[4, 1]], [[1, 1]]]]


UNGUARDED = """
import multiprocessing
import sdrank
from sdrank.experiments import isolation

multiprocessing.set_start_method("spawn")
isolation.FORKS = False
table = sdrank.formulations("scenario1", steps=1, solvers=lambda problem: 0 * problem.guess)
print(*table["status"])
"""


def test_a_script_with_no_main_guard_works_without_fork(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    printed = subprocess.check_output([sys.executable, tmp_path / "script.py"], timeout=200)
    assert printed.split() == [b"approximate"]


def test_a_process_that_hangs_or_dies_is_reported():
    assert isinstance(isolated(spin, 0.1), TimeoutError)
    assert isinstance(isolated(die, 60), RuntimeError)


def spin():
    while True:
        pass


def die():
    os._exit(1)
