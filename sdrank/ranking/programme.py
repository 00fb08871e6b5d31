"""The whole-grid Pyomo model, for researchers who add constraints of their own."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo

from sdrank.data.errors import InputError
from sdrank.io.reading import Source
from sdrank.model import ModelSource
from sdrank.ranking.ranking import Instance, make_instance, make_ranking
from sdrank.ranking.result import Result
from sdrank.ranking.settings import prepare
from sdrank.solvers import Solution
from sdrank.solvers.highs import run_highs
from sdrank.solvers.linear import linear_model
from sdrank.solvers.refinement import textbook_window
from sdrank.solvers.search import OutOfTime, Search
from sdrank.solvers.window import Window


@dataclass(frozen=True, eq=False)
class _Origin:
    instance: Instance
    window: Window


def pyomo_model(
    ratings: Source, model: ModelSource = "calibrated", *, integer: bool = True, **options: Any
) -> Any:
    """The SD model as a Pyomo `ConcreteModel`, with a breakpoint at every point of the grid.

    `score[item]` is an item's score and `objective` the SD objective. The options are those of
    `solve`. Add linear constraints and variables, then call `solve_pyomo`.
    """
    ratings, settings = prepare(ratings, model=model, **options)
    return build_programme(make_instance(ratings, settings), integer)


def build_programme(instance: Instance, integer: bool) -> Any:
    problem, ratings = instance.problem, instance.ratings
    window = textbook_window(problem)
    names = ratings.items[ratings.rated].tolist()
    programme = linear_model(
        window, integer=integer, constant=problem.at(window.centre), labels=names
    )
    sign, grid = instance.settings.sign, problem.grid
    programme.score = pyo.Var(names)
    programme.on_grid = pyo.Constraint(names)
    centre, least, most = (
        (sign * grid.scores(window.point(moves))).tolist()
        for moves in (np.zeros_like(window.most), window.least, window.most)
    )
    for name, middle, *ends in zip(names, centre, least, most, strict=True):
        score = programme.score[name]
        score.bounds = sorted(ends)
        programme.on_grid[name] = score == middle + sign * grid.step * programme.move[name]
    programme.origin = _Origin(instance, window)
    return programme


def solve_pyomo(programme: Any, *, time_limit: float | None = None) -> Result:
    """Solve a model from `pyomo_model` with HiGHS, as a MIP at zero gap.

    Minimum cuts cannot certify side constraints. The result is optimal if the SD objective,
    recomputed from the scores, meets the lower bound that HiGHS proved.
    """
    origin = getattr(programme, "origin", None)
    if not isinstance(origin, _Origin):
        raise InputError("solve_pyomo takes a model made by sdrank.pyomo_model.")
    problem, window = origin.instance.problem, origin.window
    search = Search.begin(problem, time_limit)
    for move in programme.move.values():
        move.domain = pyo.Integers
    try:
        outcome = run_highs(programme, search)
    except OutOfTime:
        raise InputError("No scores met the constraints within the time limit.") from None
    moves = np.rint([move.value for move in programme.move.values()]).astype(np.int64)
    scores = problem.grid.scores(window.point(moves))
    objective = problem.objective(scores)
    proven = abs(objective - outcome.bound) <= 1e-9 * abs(objective) + 1e-7
    solution = Solution(
        "highs-mip", scores, objective, proven, outcome.timed_out, scores, search.effort
    )
    return Result.of(make_ranking(origin.instance, solution, free=False))
