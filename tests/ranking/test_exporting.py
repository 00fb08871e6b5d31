"""Each export, read back by another program, has the optimum that `solve` reports."""

import re
import shutil
import subprocess

import highspy
import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

import sdrank
from sdrank.cli import main

ORDERS = [
    sdrank.Order("P1", "P2", by=7.2),
    sdrank.Order("P2", "P3"),
    sdrank.Linear({"P4": 1}, low=3, high=3),
]
CASES = [
    ("competition.csv", "quadratic", {"step": 0.5}),
    ("competition.csv", "calibrated", {"step": 0.5, "scale": (1, 10), "lower_is_better": True}),
    ("competition.csv", "absolute", {"step": 0.1}),
    ("percent_scale.csv", "exponential", {"step": 2, "scale": (0, 100)}),
    ("competition.csv", "huber", {"step": 0.5, "constraints": ORDERS}),
]


def highs_optimum(path):
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    assert highs.readModel(str(path)) != highspy.HighsStatus.kError
    highs.run()
    return highs.getObjectiveValue()


def dimacs_optimum(path):
    graph, header = nx.MultiDiGraph(), {}
    for kind, *rest in map(str.split, path.read_text().splitlines()):
        if kind == "c":
            header[rest[0]] = rest[1]
        elif kind == "n":
            graph.add_node(int(rest[0]), demand=-int(rest[1]))
        elif kind == "a":
            tail, head, _, capacity, cost = map(int, rest)
            graph.add_edge(tail, head, capacity=capacity, weight=cost)
    return float(header["constant"]) - float(header["unit"]) * nx.network_simplex(graph)[0]


@pytest.mark.parametrize("suffix", ["lp", "mps", "dimacs"])
@pytest.mark.parametrize(("name", "model", "options"), CASES)
def test_exports_read_back(name, model, options, suffix, reference, tmp_path):
    path = tmp_path / f"model.{suffix}"
    sdrank.export(reference / name, path, model, **options)
    optimum = dimacs_optimum(path) if suffix == "dimacs" else highs_optimum(path)
    assert optimum == pytest.approx(
        sdrank.solve(reference / name, model, **options).objective, rel=1e-9
    )


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_names_that_a_model_file_cannot_hold_stay_apart(suffix, tmp_path):
    names = ["a b", "a_b", "a-b", "東京", "大阪", "1e5", "x" * 300]
    reviews = pd.DataFrame({"item": names * 2, "judge": ["J"] * 7 + ["K"] * 7})
    reviews["score"] = [1, 2, 3, 4, 5, 6, 7, 3, 1, 4, 1, 5, 9, 2]
    reviews.to_csv(tmp_path / "in.csv", index=False)
    options = ["--model", "quadratic", "--step", "1", "--integer", "-o", f"{tmp_path}/m.{suffix}"]
    run = CliRunner().invoke(main, ["export", str(tmp_path / "in.csv"), *options])
    assert run.exit_code == 0, run.output
    expected = sdrank.solve(reviews, "quadratic", step=1).objective
    assert highs_optimum(tmp_path / f"m.{suffix}") == pytest.approx(expected)


def glpk_optimum(path):
    form = {".lp": "--lp", ".mps": "--freemps"}[path.suffix]
    subprocess.run(["glpsol", form, path, "-o", f"{path}.out"], check=True, capture_output=True)
    report = path.with_name(f"{path.name}.out").read_text()
    assert "OPTIMAL" in report
    return float(re.search(r"Objective: .* = (\S+)", report)[1])


def cbc_optimum(path):
    subprocess.run(["cbc", path, "solve", "solu", f"{path}.out"], check=True, capture_output=True)
    first = path.with_name(f"{path.name}.out").read_text().splitlines()[0]
    assert first.startswith("Optimal")
    return float(first.split()[-1])


@pytest.mark.parametrize("suffix", ["lp", "mps"])
@pytest.mark.parametrize("constrained", [False, True])
@pytest.mark.parametrize(("program", "optimum"), [("glpsol", glpk_optimum), ("cbc", cbc_optimum)])
def test_glpk_and_cbc_read_models_with_long_titles(
    program, optimum, constrained, suffix, random_reviews, tmp_path
):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    reviews, title = random_reviews(3, items=6), "On the title of a paper " * 9
    reviews["item"] = title + reviews["item"]
    rules = [sdrank.Parity("a", "b", 0.1), sdrank.Order(f"{title}i0", f"{title}i1", by=2.2)]
    options = {"scale": (0, 4), "step": 0.5, "constraints": rules * constrained}
    sdrank.export(reviews, tmp_path / f"m.{suffix}", "quadratic", **options)
    expected = sdrank.solve(reviews, "quadratic", **options).objective
    assert optimum(tmp_path / f"m.{suffix}") == pytest.approx(expected, rel=1e-7)


def test_an_export_that_is_a_relaxation_says_so(random_reviews, tmp_path):
    options = {"step": 0.5, "constraints": sdrank.Linear({"i0": 2, "i1": -1}, low=30)}
    with pytest.warns(UserWarning, match="relaxation"):
        sdrank.export(random_reviews(3), tmp_path / "m.lp", "quadratic", **options)
    expected = sdrank.solve(random_reviews(3), "quadratic", **options).objective
    assert highs_optimum(tmp_path / "m.lp") == pytest.approx(expected)
    with pytest.raises(sdrank.InputError, match="no other constraints"):
        sdrank.export(random_reviews(3), tmp_path / "m.dimacs", "quadratic", **options)


def test_a_researchers_own_model_is_exported(random_reviews, tmp_path):
    model = sdrank.pyomo_model(random_reviews(3), "quadratic", scale=(0, 4), step=0.5)
    model.constraint.add(model.score["i0"] + 2 * model.score["i1"] >= 11)
    sdrank.export(model, tmp_path / "m.mps")
    assert highs_optimum(tmp_path / "m.mps") == pytest.approx(sdrank.solve_pyomo(model).objective)


@pytest.mark.parametrize("lower_is_better", [False, True])
@pytest.mark.parametrize("constraints", [(), ORDERS])
def test_the_flow_network_gives_the_objective_and_the_scores(
    constraints, lower_is_better, reference
):
    options = {"scale": (1, 10), "step": 0.5, "constraints": constraints}
    options["lower_is_better"] = lower_is_better
    graph = sdrank.flow_network(reference / "competition.csv", "quadratic", **options)
    result = sdrank.solve(reference / "competition.csv", "quadratic", **options)
    cost, flows = nx.network_simplex(graph)
    assert graph.graph["constant"] + graph.graph["unit"] * cost == pytest.approx(result.objective)
    scores = sdrank.flow_potentials(graph, flows)["score"].to_numpy() * result.ranking.settings.sign
    assert result.ranking.problem.objective(scores) == pytest.approx(result.objective)
