"""An instance as a labelled Pyomo model: what is exported, and what a researcher adds to."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression

from sdrank.data.arrays import Ints
from sdrank.model.problem import Orders
from sdrank.ranking.ranking import Instance
from sdrank.solvers.engine import without_collection
from sdrank.solvers.linear import Incremental
from sdrank.solvers.refinement import TEXTBOOK_HEADROOM
from sdrank.solvers.search import Search
from sdrank.solvers.side.chords import Chords


@without_collection()
def textbook_model(instance: Instance, centre: Ints, integer: bool, most: float = np.inf) -> Any:
    """The incremental model of the whole grid, if that has at `most` so many breakpoints.

    Otherwise each term has only its two chords at the centre. The model is `exact` if its
    objective is the SD objective at every point that the scale allows; if not, it is a relaxation.
    """
    problem, ratings, sign = instance.problem, instance.ratings, instance.settings.sign
    # The constraints become rows that can be read and changed, so they leave no implied bounds.
    problem, grid = replace(problem, constraints=Orders.none()), problem.grid
    search = Search(problem, centre, labels=ratings.items[ratings.rated])
    whole = Chords.of_whole_grid(search, centre)[1].sum() <= most
    window = (Chords.whole(search, centre) if whole else Chords(search, centre, (-1, 0))).window()
    model = Incremental().build(window)
    capped = np.abs(window.slope).max() >= TEXTBOOK_HEADROOM * window.gain
    model.exact = bool(whole and grid.bounded and not capped)
    model.name = "separation_deviation" + "_relaxed" * (not model.exact)
    model.objective.expr = LinearExpression([problem.at(centre), *model.objective.expr.args])
    if integer:
        model.move.domain = pyo.Integers

    ends = sorted(sign * grid.scores(np.array([grid.low, grid.high])))
    model.score = pyo.Var(window.items, bounds=tuple(map(float, ends)) if grid.bounded else None)
    model.on_grid = pyo.Constraint(window.items)
    for item, middle in zip(window.items, (sign * grid.scores(centre)).tolist(), strict=True):
        model.on_grid[item] = model.score[item] == middle + sign * grid.step * model.move[item]
    model.constraint = pyo.ConstraintList()
    if (rows := instance.rows) is not None:
        scores = list(model.score.values())
        values, columns = (sign * rows.matrix.data).tolist(), rows.matrix.indices.tolist()
        terms = [
            MonomialTermExpression((a, scores[i])) for a, i in zip(values, columns, strict=True)
        ]
        limits = zip(rows.low.tolist(), rows.high.tolist(), strict=True)
        for (begin, end), (low, high) in zip(pairwise(rows.matrix.indptr), limits, strict=True):
            model.constraint.add((low, LinearExpression(terms[begin:end]), high))
    return model
