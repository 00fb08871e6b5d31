"""What a researcher added to a Pyomo model, as rows that the solvers take."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo
from scipy.sparse import csr_array

from sdrank.data.arrays import Ints
from sdrank.data.errors import InputError
from sdrank.model.rows import Rows
from sdrank.ranking.ranking import Instance
from sdrank.solvers.backends import compile_model

SD_ROWS = ("balance", "on_grid", "penalty_sum")
"""The components that spell out the SD objective, which the solvers know better."""


@dataclass(frozen=True, eq=False)
class OwnPart:
    """`variables` follow the penalty's column. A row that states a domain has no constraint."""

    rows: Rows
    variables: list[Any]
    constraints: list[Any | None]


def read_own_part(model: Any, instance: Instance, centre: Ints) -> OwnPart:
    ratings, sign, step = instance.ratings, instance.settings.sign, instance.problem.grid.step
    count = len(centre)
    with _own_part(model, instance, centre) as domains:
        linear, columns, constraints = compile_model(model)
        names = [_name(one, model, domains, instance) for one in constraints]
        stated = [None if one.parent_block() is domains else one for one in constraints]
        sense = int(next(model.component_data_objects(pyo.Objective, active=True)).sense)

    # Each variable is `times` one of the columns of the rows, `plus` a constant.
    known = {id(model.penalty): (count, 1.0, 0.0)}
    for i, (score, move) in enumerate(zip(model.score.values(), model.move.values(), strict=True)):
        known |= {id(score): (i, sign, 0.0), id(move): (i, 1 / step, -centre[i])}
    own = [k for k, variable in enumerate(columns) if id(variable) not in known]
    variables = [columns[k] for k in own]
    if any(variable.parent_component() is model.segment for variable in variables):
        raise InputError(
            "A constraint or the objective uses the model's segments, which solve_pyomo replaces.",
            "Use score, move and penalty.",
            code="bad-model",
        )
    known |= {id(variable): (count + 1 + k, 1.0, 0.0) for k, variable in enumerate(variables)}
    column, times, plus = np.array([known[id(one)] for one in columns]).reshape(-1, 3).T
    shape = len(columns), count + 1 + len(own)
    change = csr_array((times, (np.arange(len(columns)), column.astype(np.int64))), shape=shape)

    # Pyomo writes a range as its upper bound and then its lower one.
    kept = np.array(
        [k == 0 or one is not constraints[k - 1] for k, one in enumerate(constraints)], bool
    )
    low, shift = linear.low[np.roll(kept, -1)], (linear.matrix @ plus)[kept]
    matrix = csr_array(linear.matrix[np.flatnonzero(kept)] @ change)
    matrix.eliminate_zeros()
    whole = [_stride(variable) == 1 for variable in variables]
    on_grid = [not move.is_continuous() for move in model.move.values()]
    rows = Rows(
        cost=linear.cost @ change,
        lower=np.append(np.full(count + 1, -np.inf), linear.lower[own]),
        upper=np.append(np.full(count + 1, np.inf), linear.upper[own]),
        integer=np.array([*on_grid, False, *whole]),
        matrix=matrix,
        low=low - shift,
        high=linear.high[kept] - shift,
        offset=linear.offset + float(linear.cost @ plus),
        items=ratings.items[ratings.rated],
        names=[name for name, keep in zip(names, kept, strict=True) if keep],
        sense=sense,
    )
    return OwnPart(rows, variables, [one for one, keep in zip(stated, kept, strict=True) if keep])


def _name(constraint: Any, model: Any, domains: Any, instance: Instance) -> str:
    if constraint.parent_block() is domains:
        return constraint.index()
    given = () if instance.rows is None else instance.rows.names
    if constraint.parent_component() is model.constraint and constraint.index() <= len(given):
        return given[constraint.index() - 1]
    return constraint.name


@contextmanager
def _own_part(model: Any, instance: Instance, centre: Ints) -> Iterator[Any]:
    """For a while, switch off the SD objective's rows, and add rows for bounds and domains."""
    with ExitStack() as undo:
        for name in SD_ROWS:
            model.component(name).deactivate()
            undo.callback(model.component(name).activate)
        variables = [
            variable
            for component in model.component_objects(pyo.Var, active=True)
            if component is not model.segment
            for variable in component.values()
        ]
        model.sdrank_domains = domains = pyo.Block()
        undo.callback(model.del_component, domains)
        domains.row, domains.pick = pyo.Constraint(pyo.Any), pyo.VarList(domain=pyo.Integers)
        usual = _usual_bounds(model, instance, centre)
        for variable in variables:
            if id(variable) in usual:
                _state_bounds(domains, variable, usual[id(variable)], undo)
            plain = (0,) if variable.parent_component() is model.score else (0, 1)
            if _stride(variable) not in plain and not variable.fixed:
                _state_domain(domains, variable)
        yield domains


def _usual_bounds(model: Any, instance: Instance, centre: Ints) -> dict[int, tuple[Any, Any]]:
    """The bounds that `pyomo_model` gave to its own variables."""
    grid = instance.problem.grid
    ends = sorted(instance.settings.sign * grid.scores(np.array([grid.low, grid.high])))
    usual: dict[int, tuple[Any, Any]] = {id(model.penalty): (None, None)}
    for score, move, at in zip(model.score.values(), model.move.values(), centre, strict=True):
        usual[id(score)] = (ends[0], ends[1]) if grid.bounded else (None, None)
        usual[id(move)] = grid.low - at, grid.high - at
    return usual


def _state_bounds(domains: Any, variable: Any, usual: tuple[Any, Any], undo: ExitStack) -> None:
    if variable.fixed:
        variable.unfix()
        undo.callback(variable.fix)
        domains.row[f"{variable.name} is fixed"] = variable == variable.value
    low, high = (
        None if end == own else end for end, own in zip(variable.bounds, usual, strict=True)
    )
    if low is not None or high is not None:
        domains.row[f"the bounds of {variable.name}"] = low, variable, high


def _stride(variable: Any) -> float | None:
    """0 for an interval, 1 for a run of integers, and otherwise None."""
    low, high, stride = variable.domain.get_interval() or (None, None, None)
    whole = all(end is None or end == round(end) for end in (low, high))
    return stride if stride == 0 or (stride == 1 and whole) else None


def _state_domain(domains: Any, variable: Any) -> None:
    """HiGHS knows only intervals and integers, so other domains are made of those."""
    name, domain = f"the domain of {variable.name}", variable.domain
    low, high, stride = domain.get_interval() or (None, None, None)
    if stride:
        start = next((end for end in (low, high) if end is not None), 0)
        domains.row[name] = variable == start + stride * domains.pick.add()
    elif domain.isfinite():
        picks = {value: domains.pick.add() for value in domain}
        for pick in picks.values():
            pick.bounds = 0, 1
        domains.row[name] = variable == sum(value * pick for value, pick in picks.items())
        domains.row[f"one value in {name}"] = sum(picks.values()) == 1
    else:
        raise InputError(
            f"A linear model cannot state {name}.",
            "Use an interval, a range with a stride, or a finite set.",
            code="bad-model",
        )
