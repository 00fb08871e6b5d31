"""Named engines really run, and a user's formulation is treated as the built-in ones are."""

import shutil
from itertools import pairwise

import highspy
import networkx as nx
import pyomo.environ as pyo
import pytest

import sdrank


class ConvexCombination(sdrank.Formulation):
    def build(self, window):
        model, costs = pyo.ConcreteModel(), []
        model.move = pyo.Var(window.items, bounds=window.bounds)
        model.share = pyo.VarList(bounds=(0, 1))
        model.rows = pyo.ConstraintList()
        for piece in window.pieces():
            shares = [model.share.add() for _ in piece.breakpoints]
            moved = model.move[piece.first]
            if piece.second is not None:
                moved = moved - model.move[piece.second]
            model.rows.add(sum(shares) == 1)
            model.rows.add(
                moved == sum(s * b for s, b in zip(shares, piece.breakpoints, strict=True))
            )
            costs += [s * v for s, v in zip(shares, piece.values, strict=True)]
        model.cost = pyo.Objective(expr=sum(costs))
        return model


class Hinges(sdrank.Formulation):
    """A plain network: each piece is its leftmost slope, and an arc for each bend."""

    def build(self, window):
        graph = nx.MultiDiGraph()
        graph.add_nodes_from([*window.items, window.ground], demand=0)
        for item, (least, most) in window.bounds.items():
            graph.add_edge(item, window.ground, weight=most)
            graph.add_edge(window.ground, item, weight=-least)
        for piece in window.pieces():
            first, second = piece.first, window.ground if piece.second is None else piece.second
            slopes = [round(1e6 * slope) for slope in piece.slopes]
            graph.nodes[first]["demand"] += slopes[0]
            graph.nodes[second]["demand"] -= slopes[0]
            for at, (left, right) in zip(piece.breakpoints[1:], pairwise(slopes), strict=False):
                graph.add_edge(first, second, capacity=right - left, weight=at)
        return graph


@pytest.fixture(scope="module")
def ratings():
    """Enough linked pairs for pruning to begin."""
    return sdrank.simulate("scenario2", items=120, judges=40, load=10, assignment="random").ratings


def own_objective(result):
    return result.ranking.problem.objective(result.ranking.solution.found)


@pytest.mark.parametrize("model", ["calibrated", "quadratic", "absolute", "exponential"])
@pytest.mark.parametrize("solver", ["highs", "flow"])
def test_a_named_engine_solves_a_model_of_all_the_items(solver, model, ratings, monkeypatch):
    sizes = []
    simplex, start = nx.network_simplex, highspy.Highs.startSolve
    monkeypatch.setattr(nx, "network_simplex", lambda g: sizes.append(len(g) - 1) or simplex(g))
    monkeypatch.setattr(
        highspy.Highs, "startSolve", lambda h: sizes.append(h.getNumRow()) or start(h)
    )
    result = sdrank.solve(ratings, model, scale=(1, 10), solver=solver)
    effort = result.ranking.solution.effort
    assert sizes[0] == effort.items == 120 and len(sizes) == effort.rounds
    assert effort.engine == {"highs": "highs", "flow": "networkx"}[solver]
    assert own_objective(result) == pytest.approx(result.objective, rel=1e-9)
    assert (result.start, result.pruning) == ("relaxation", True)


@pytest.mark.parametrize("model", ["quadratic", "absolute"])
@pytest.mark.parametrize("solver", ["highs", "flow"])
def test_cold_and_unpruned_the_engine_does_all_the_work(solver, model, ratings, monkeypatch):
    options = {"step": 0.1}
    expected = sdrank.solve(ratings, model, **options)
    for name in ("start.continuous_start", "refinement.movable", "refinement.can_gain"):
        monkeypatch.delattr(f"sdrank.solvers.{name}")
    result = sdrank.solve(ratings, model, solver=solver, start="cold", pruning=False, **options)
    assert own_objective(result) == pytest.approx(expected.objective, rel=1e-9)
    assert (result.to_dict()["start"], result.to_dict()["pruning"]) == ("cold", False)


@pytest.mark.parametrize("search", ["windows", "whole-grid"])
@pytest.mark.parametrize("kind", [ConvexCombination, Hinges, sdrank.Dual, sdrank.Epigraph])
@pytest.mark.parametrize("model", ["huber", "absolute"])
def test_a_formulation_finds_the_optimum_under_orders(kind, search, model, random_reviews):
    rules = [sdrank.Order("i0", "i1", by=2), sdrank.Order("i1", "i2", by=1)]
    options = {"scale": (0, 4), "step": 0.25, "constraints": rules, "start": "cold"}
    reviews = random_reviews(4, items=7)
    result = sdrank.solve(reviews, model, solver=kind(search=search), **options)
    assert result.solver == kind.__name__ and result.ranking.solution.effort.items == 7
    assert own_objective(result) == pytest.approx(sdrank.solve(reviews, model, **options).objective)


def test_side_constraints_join_a_users_model(random_reviews):
    options = {"scale": (0, 4), "step": 0.1, "constraints": sdrank.Parity("a", "b", 0.01)}
    reviews = random_reviews(4, items=7)
    result = sdrank.solve(reviews, "quadratic", solver=ConvexCombination("lambda"), **options)
    assert result.optimal and result.solver == "lambda" and result.ranking.solution.effort.rounds
    assert result.objective == pytest.approx(
        sdrank.solve(reviews, "quadratic", **options).objective
    )
    for network in (Hinges(), sdrank.Dual()):
        with pytest.raises(sdrank.InputError, match=r"move\[item\]"):
            sdrank.solve(reviews, "quadratic", solver=network, **options)


def test_a_wrong_formulation_is_caught_by_the_certificate(random_reviews):
    class Idle(ConvexCombination):
        def moves(self, window, answer):
            return [0] * len(window.items)

    result = sdrank.solve(random_reviews(4), "quadratic", solver=Idle(), start="cold")
    assert result.objective == sdrank.solve(random_reviews(4), "quadratic").objective
    assert any("above the optimum" in warning for warning in result.warnings)


def with_floats(window):
    graph = Hinges().build(window)
    graph.add_edge(window.items[0], window.ground, capacity=0.5)
    return graph


@pytest.mark.parametrize(
    ("build", "words"), [(lambda window: None, "must build"), (with_floats, "Python int")]
)
def test_a_model_that_cannot_be_solved_is_refused(build, words, random_reviews):
    broken = type("Broken", (sdrank.Formulation,), {"build": staticmethod(build)})
    with pytest.raises(sdrank.InputError, match=words):
        sdrank.solve(random_reviews(4), "quadratic", solver=broken())


@pytest.mark.parametrize("constraints", [(), sdrank.Parity("a", "b", 0.01)])
@pytest.mark.parametrize(("name", "program"), [("glpk", "glpsol"), ("cbc", "cbc")])
def test_other_solvers_with_long_names(name, program, constraints, random_reviews):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    reviews = random_reviews(4, items=7)
    reviews["item"] = "A title of many words, é. " * 8 + reviews["item"]
    options = {"scale": (0, 4), "step": 0.1, "constraints": constraints, "start": "cold"}
    result = sdrank.solve(reviews, "quadratic", solver=f"pyomo:{name}", time_limit=600, **options)
    assert result.optimal and result.ranking.solution.effort.engine == name
    assert own_objective(result) == pytest.approx(
        sdrank.solve(reviews, "quadratic", **options).objective
    )


@pytest.mark.parametrize("name", ["", "glpkk", "ls", "python"])
def test_a_wrong_name_runs_nothing_and_prints_nothing(name, random_reviews, capfd):
    with pytest.raises(sdrank.InputError, match="finds no solver"):
        sdrank.solve(random_reviews(4), solver=f"pyomo:{name}")
    assert capfd.readouterr() == ("", "")
