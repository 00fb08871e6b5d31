"""Time limits, on a clock that the tests move, so that they do not depend on the machine."""

import multiprocessing
import shutil
import subprocess
import threading

import highspy
import networkx as nx
import pytest
from cvxpy.reductions.solvers.solving_chain import SolvingChain

import sdrank
from sdrank.solvers import search

LIMIT = 1_000


class Clock:
    now = 0.0

    def run_out(self):
        self.now = 2 * LIMIT


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(search, "perf_counter", lambda: clock.now)
    return clock


@pytest.fixture
def solve(reference):
    def solve(solver, time_limit=LIMIT):
        options = {"scale": (1, 10), "step": 0.5, "start": "cold", "time_limit": time_limit}
        return sdrank.solve(reference / "competition.csv", "quadratic", solver=solver, **options)

    return solve


def assert_stopped(result):
    assert result.ranking.solution.timed_out and not result.optimal
    assert result.table["score"].between(1, 10).all()
    assert any("time limit" in warning for warning in result.warnings)


def before(monkeypatch, owner, name, act):
    """Call `act` with the arguments of each call of a library's function."""
    original = getattr(owner, name)

    def wrapped(*args, **keywords):
        act(*args, **keywords)
        return original(*args, **keywords)

    monkeypatch.setattr(owner, name, wrapped)


@pytest.mark.parametrize("solver", sdrank.SOLVERS)
def test_no_time_at_all_still_gives_scores(solver, solve):
    assert_stopped(solve(solver, time_limit=0))


@pytest.mark.parametrize("solver", ["flow", "flow-full"])
def test_networkx_is_interrupted_in_the_middle_of_its_work(solver, clock, solve, monkeypatch):
    original, ended = nx.network_simplex, []

    def late(graph):
        clock.run_out()
        ended.append(False)
        answer = original(graph)
        ended.append(True)
        return answer

    monkeypatch.setattr(nx, "network_simplex", late)
    threads = threading.active_count()
    assert_stopped(solve(solver))
    assert ended == [False] and threading.active_count() == threads


def test_networkx_is_interrupted_between_pivots(clock, solve, monkeypatch):
    from networkx.algorithms.flow.networksimplex import _DataEssentialsAndFunctions as State

    pivots = []
    before(monkeypatch, State, "augment_flow", lambda *_: (pivots.append(1), clock.run_out()))
    assert_stopped(solve("flow-full"))
    assert 1 <= len(pivots) <= 5


@pytest.mark.parametrize("solver", [name for name in sdrank.SOLVERS if name.startswith("highs")])
def test_highs_is_given_the_time_that_is_left_and_stops(solver, clock, solve, monkeypatch):
    limits = []

    def nearly_late(*_):
        clock.now = LIMIT - 1e-9

    before(monkeypatch, highspy.Highs, "passModel", nearly_late)
    before(
        monkeypatch, highspy.Highs, "startSolve", lambda h: limits.append(h.getOptions().time_limit)
    )
    assert_stopped(solve(solver))
    assert limits == [pytest.approx(1e-9, rel=1e-3)]


def test_clarabel_is_given_the_time_that_is_left_and_stops(clock, solve, monkeypatch):
    def nearly_late(*_):
        clock.now = LIMIT - 1e-9

    before(monkeypatch, SolvingChain, "apply", nearly_late)
    result = solve("relaxed")
    assert_stopped(result)
    assert result.ranking.solution.effort.rounds == 1


def test_a_large_relaxation_is_solved_in_a_process_that_is_ended(solve, monkeypatch):
    inline = solve("relaxed")
    monkeypatch.setattr("sdrank.solvers.relaxed.APART_FROM", 1)
    apart = solve("relaxed")
    assert apart.objective == inline.objective and apart.ranking.solution.effort.rounds == 1
    before = set(multiprocessing.active_children())
    assert_stopped(solve("relaxed", time_limit=0.1))
    assert set(multiprocessing.active_children()) <= before


def test_cuts_stop_between_rounds(clock, solve, monkeypatch):
    whole = solve("cut").ranking.solution.effort.rounds
    before(monkeypatch, search.Effort, "count_round", lambda *_: clock.run_out())
    result = solve("cut")
    assert_stopped(result)
    assert 1 <= result.ranking.solution.effort.rounds < whole / 2


def test_a_formulation_is_stopped_while_it_builds(clock, solve):
    seen = []

    class Slow(sdrank.Formulation):
        def build(self, window):
            for piece in window.pieces():
                seen.append(piece)
                clock.now += LIMIT / 10

    assert_stopped(solve(Slow()))
    assert len(seen) == 10


def test_a_model_is_not_handed_over_without_time_for_that(clock, solve, monkeypatch):
    class Slow(sdrank.Incremental):
        def build(self, window):
            model = super().build(window)
            clock.now = 0.9 * LIMIT
            return model

    result = solve(Slow())
    assert_stopped(result)
    assert result.ranking.solution.effort.rounds == 0


@pytest.mark.parametrize(("name", "program"), [("glpk", "glpsol"), ("cbc", "cbc")])
def test_another_program_is_told_the_limit_and_ended_at_it(
    name, program, clock, solve, monkeypatch
):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    original, calls = subprocess.run, []

    def overrunning(command, **keywords):
        if not any(str(word).endswith(".lp") for word in command):
            return original(command, **keywords)
        calls.append((command, keywords["timeout"]))
        raise subprocess.TimeoutExpired(command, keywords["timeout"])

    monkeypatch.setattr(subprocess, "run", overrunning)
    assert_stopped(solve(f"pyomo:{name}", time_limit=2.5))
    [(command, timeout)] = calls
    assert "2" in command and timeout == pytest.approx(2.5)


def test_under_side_constraints_the_best_feasible_point_comes_back(clock, monkeypatch):
    ratings = sdrank.simulate("scenario2", seed=2, items=30, judges=24, load=5).ratings
    before(monkeypatch, sdrank.Incremental, "build", lambda *_: clock.run_out())
    rule = sdrank.Linear(dict(zip(ratings.items, (1.3, 2.9, -0.7), strict=False)), 30.005, 30.03)
    result = sdrank.solve(ratings, "quadratic", constraints=rule, time_limit=LIMIT)
    assert result.ranking.solution.timed_out and 0 < result.gap < 1e-2
    assert (
        30.005
        <= result.table.set_index("item")["score"][ratings.items[:3]] @ [1.3, 2.9, -0.7]
        <= 30.03
    )
