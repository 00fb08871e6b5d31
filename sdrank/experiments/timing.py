"""Time one solver on one instance, in a process of its own."""

from __future__ import annotations

import gc
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from sdrank.data.errors import LimitError
from sdrank.data.ratings import Ratings
from sdrank.experiments.isolation import isolated, peak_megabytes
from sdrank.experiments.store import Outcome
from sdrank.ranking.ranking import Instance, make_instance, solve_instance
from sdrank.ranking.settings import Settings
from sdrank.simulation.draw import simulate
from sdrank.solvers import Formulation, Solution

REPEAT_UNDER = 0.2
"""A solve of fewer seconds than this is repeated, and the fastest of three runs counts."""
SOLVED = ("optimal", "within gap")
COLUMNS: dict[str, Any] = {"status": object, "engine": object, "pruning": "boolean"}
COLUMNS |= dict.fromkeys(["variables", "rows", "rounds"], "Int64")
COLUMNS |= dict.fromkeys(["build", "hand_over", "solve", "certify", "seconds", "peak_mb"], float)
COLUMNS |= dict.fromkeys(["objective", "gap", "rounding_loss"], float) | {"note": object}


@dataclass(frozen=True, eq=False)
class Benchmark:
    """An instance, with a proven lower bound on its objective: the optimum, where that is known."""

    instance: Instance
    bound: float

    @classmethod
    def of(cls, ratings: Ratings, settings: Settings, seed: int) -> Benchmark:
        instance = make_instance(_shuffled(ratings, seed) if seed else ratings, settings)
        limit = 60 + (settings.time_limit or 0)
        reference = _with(instance, solver="auto", start="relaxation", time_limit=limit)
        return cls(instance, solve_instance(reference).bound)

    def measure(self, solver: Any, start: str) -> Outcome:
        """Whatever goes wrong becomes a status, since it is part of the comparison."""
        limit = self.instance.settings.time_limit or 0
        facts = isolated(partial(self._facts, solver, start), 1.2 * limit + 5)
        if isinstance(facts, TimeoutError):
            facts = {"status": "time limit", "note": f"Ended after overrunning {limit:g} s."}
        elif isinstance(facts, Exception):
            status = "too large" if isinstance(facts, LimitError | MemoryError) else "failed"
            facts = {"status": status, "note": str(facts).split(". ")[0] or type(facts).__name__}
        return Outcome(np.empty(0), np.empty(0), facts["status"] == "optimal", {"note": ""} | facts)

    def _facts(self, solver: Any, start: str) -> dict[str, Any]:
        instance = _with(self.instance, solver=solver, start=start)
        if isinstance(solver, str | Formulation):
            # A tiny solve pays for the imports, so that they count in neither time nor memory.
            tiny = simulate(items=3, judges=2, load=2, step=1).ratings
            with suppress(Exception):
                solve_instance(make_instance(tiny, Settings("quadratic", step=1, solver=solver)))
        # The parent's objects are not this solver's garbage, and visiting them would copy them.
        gc.freeze()
        before = peak_megabytes()
        runs = [_timed(instance)]
        memory = peak_megabytes() - before
        if runs[0][0] < REPEAT_UNDER:
            runs += [_timed(instance) for _ in range(2)]
        seconds, solution = min(runs, key=lambda run: run[0])
        problem, effort = instance.problem, solution.effort
        objective = problem.objective(solution.found)
        gap = round((objective - self.bound) / (abs(self.bound) or 1), 13) + 0.0
        facts: dict[str, Any] = {"status": "optimal" if gap <= 1e-9 else "approximate"}
        if solution.timed_out:
            facts["status"] = "time limit"
        elif solver == "relaxed":
            rounded = problem.at(problem.nearest(solution.found))
            facts |= {"status": "lower bound", "rounding_loss": rounded - self.bound}
        elif gap > 1e-9 and instance.settings.gap and solution.gap <= instance.settings.gap:
            facts["status"] = "within gap"
        # A size or a time of zero was not measured.
        facts |= {name: getattr(effort, name) for name in COLUMNS if getattr(effort, name, None)}
        facts |= {"build": effort.start + effort.build, "seconds": seconds - effort.certify}
        facts |= {"pruning": solution.pruning, "peak_mb": memory}
        return facts | {"objective": objective, "gap": gap}


def _with(instance: Instance, **changes: Any) -> Instance:
    """A copy, which has none of an earlier solve's cached matrices."""
    cliques = instance.problem.cliques and replace(instance.problem.cliques)
    problem = replace(instance.problem, cliques=cliques)
    return replace(instance, settings=replace(instance.settings, **changes), problem=problem)


def _timed(instance: Instance) -> tuple[float, Solution]:
    fresh, began = _with(instance), perf_counter()
    solution = solve_instance(fresh)
    return perf_counter() - began, solution


def _shuffled(ratings: Ratings, seed: int) -> Ratings:
    """The items in another order, which changes a solver's path and not the optimum."""
    order = np.random.default_rng(seed).permutation(len(ratings.items))
    place, said = np.argsort(order), ratings.comparisons
    moved = replace(
        ratings,
        items=ratings.items[order],
        item_group=None if ratings.item_group is None else ratings.item_group[order],
        comparisons=replace(said, better=place[said.better], worse=place[said.worse]),
    )
    return moved.with_reviews(place[ratings.item], ratings.judge, ratings.score, ratings.confidence)
