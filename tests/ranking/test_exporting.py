"""Each export, read back by another program, has the optimum that `solve` reports."""

import highspy
import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

import sdrank
from sdrank.cli import main

CASES = [
    ("competition.csv", "quadratic", {"step": 0.5}),
    ("competition.csv", "calibrated", {"step": 0.5, "scale": (1, 10), "lower_is_better": True}),
    ("competition.csv", "absolute", {"step": 0.1}),
    ("percent_scale.csv", "exponential", {"step": 2, "scale": (0, 100)}),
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
