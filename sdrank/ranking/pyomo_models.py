"""The SD model in Pyomo, for researchers who add constraints, variables and objective terms."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyomo.environ as pyo

from sdrank.data.arrays import Ints
from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.io.reading import Source
from sdrank.model import ModelSource
from sdrank.model.problem import Orders
from sdrank.model.rows import constrain
from sdrank.ranking.pyomo_reading import OwnPart, read_own_part
from sdrank.ranking.pyomo_textbook import textbook_model
from sdrank.ranking.ranking import Instance, Ranking, make_instance, make_ranking, solve_instance
from sdrank.ranking.result import Result
from sdrank.ranking.settings import prepare
from sdrank.solvers import UserSolver, solve_problem
from sdrank.solvers.start import StartKind

WHOLE_UP_TO = 50_000
"""The breakpoints that Pyomo builds in a fraction of a second."""


@dataclass(frozen=True, eq=False)
class _Origin:
    instance: Instance
    centre: Ints

    def __deepcopy__(self, _: object) -> _Origin:
        return self


class SDModel(pyo.ConcreteModel):  # type: ignore[misc]
    """A `ConcreteModel` that warns whoever reads it as a whole, if it is not `exact`."""

    exact = True
    _quiet = False

    def block_data_objects(self, *args: Any, **keywords: Any) -> Any:
        # Every writer and solver interface of Pyomo's begins with this method.
        if not (self.exact or self._quiet):
            self._quiet = True
            warnings.warn(
                "This Pyomo model is a relaxation: its penalty is exact only near the optimum "
                "without added constraints, and too low elsewhere. sdrank.solve_pyomo solves it "
                "exactly. For another solver, give pyomo_model a scale and whole_grid=True.",
                stacklevel=2,
            )
        return super().block_data_objects(*args, **keywords)


def pyomo_model(
    ratings: Source,
    model: ModelSource = "calibrated",
    *,
    integer: bool = True,
    whole_grid: bool | None = None,
    **options: Any,
) -> Any:
    """The SD model as a Pyomo `ConcreteModel`. The options are those of `solve`.

    `score[item]` is an item's score, `penalty` the SD objective, and `objective` at first just
    that. Add linear constraints, variables and objective terms, then call `solve_pyomo`.
    Without `integer`, scores may lie between the points of the grid.

    `solve_pyomo` adds the breakpoints that it needs. Another solver needs the `whole_grid`, which
    by default is built only if it is small. The model's attribute `exact` says whether it was.
    """
    instance = make_instance(*prepare(ratings, model=model, **options))
    centre = instance.problem.grid.nearest(solve_problem(instance.problem).scores)
    most = {None: WHOLE_UP_TO, True: np.inf, False: 0}[whole_grid]
    built = textbook_model(instance, centre, integer, most)
    built.penalty = pyo.Var()
    built.penalty_sum = pyo.Constraint(expr=built.penalty == built.objective.expr)
    built.objective.expr = built.penalty
    labelled = SDModel(built.name)
    labelled.transfer_attributes_from(built)
    labelled.name, labelled.exact = built.name, built.exact
    labelled.origin = _Origin(instance, centre)
    return labelled


def solve_pyomo(
    programme: Any,
    *,
    time_limit: float | None = None,
    gap: float | None = None,
    solver: str | UserSolver = "auto",
    start: StartKind = "relaxation",
) -> Result:
    """Solve a model from `pyomo_model` as `solve` would, and leave the answer in its variables.

    The result's `objective` and `bound` are those of the model's own objective, with any terms
    that were added. The constraints' duals go into the suffix `dual`, if the model has one or if
    its scores are not integer.
    """
    origin = getattr(programme, "origin", None)
    if not isinstance(origin, _Origin):
        raise InputError("solve_pyomo takes a model made by sdrank.pyomo_model.", code="bad-model")
    if solver == "relaxed":
        raise InputError(
            "The relaxed solver takes no Pyomo model.",
            "For scores off the grid, give pyomo_model ",
            Use(integer=False),
            ".",
            code="needs-mip",
        )
    instance, settings = origin.instance, origin.instance.settings
    quiet, programme._quiet = programme._quiet, True
    try:
        part = read_own_part(programme, instance, origin.centre)
    finally:
        programme._quiet = quiet
    settings = replace(
        settings,
        solver=solver,
        start=start,
        time_limit=settings.time_limit if time_limit is None else time_limit,
        gap=settings.gap if gap is None else gap,
        constraints=(part.rows,),
    )
    instance = replace(
        instance,
        settings=settings,
        model=replace(instance.model, constraints=settings.constraints),
        problem=constrain(replace(instance.problem, constraints=Orders.none()), part.rows),
        rows=part.rows,
    )
    ranking = make_ranking(instance, solve_instance(instance))
    _load_answer(programme, part, ranking, origin.centre)
    return Result.of(ranking)


def _load_answer(model: Any, part: OwnPart, ranking: Ranking, centre: Ints) -> None:
    solution, rows = ranking.solution, part.rows
    moves = np.round(solution.scores / ranking.step - centre, 7)
    extras = [solution.objective] if solution.extras is None else solution.extras
    values = np.concatenate([ranking.settings.sign * solution.scores + 0.0, moves, extras])
    variables = [*model.score.values(), *model.move.values(), model.penalty, *part.variables]
    for variable, value in zip(variables, values.tolist(), strict=True):
        variable.set_value(value, skip_validation=True)
    if model.component("dual") is None and not rows.integer.any():
        model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    if isinstance(duals := model.component("dual"), pyo.Suffix):
        duals.clear()
        found = (
            [] if ranking.pricing is None else (rows.sense * ranking.pricing.duals + 0.0).tolist()
        )
        for constraint, dual in zip(part.constraints, found, strict=True):
            if constraint is not None:
                duals[constraint] = dual
