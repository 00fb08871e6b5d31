"""The continuous relaxation in cvxpy. Its objective is a lower bound for the grid's."""

import warnings
from dataclasses import replace

import cvxpy as cp
import numpy as np

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.model.problem import Problem, TermSums
from sdrank.model.rows import Rows
from sdrank.solvers.search import Effort, OutOfTime, Search

APART_FROM = 2_500
"""The items, plus a tenth of the linked pairs, from which a factorisation takes noticeable time."""


def relaxation(problem: Problem, rows: Rows | None) -> tuple[cp.Problem, cp.Variable]:
    """The compact form: a quadratic clique has one variable, its mean residual, and no pairs."""
    scores, links, grid = cp.Variable(problem.count), problem.links, problem.grid
    total = _total(problem.singles, scores)
    if len(links):
        total += _total(links.sums, scores[links.first] - scores[links.second])
    if cliques := problem.cliques:
        offset = cp.Variable(cliques.clique[-1] + 1)
        residual = scores[cliques.item] - offset[cliques.clique] - cliques.target
        total += cp.sum_squares(cp.multiply(np.sqrt(cliques.weight), residual))
    ends = [scores >= grid.low * grid.step, scores <= grid.high * grid.step]
    conditions = ends if grid.bounded else []
    if rows is not None:
        for side, limit in ((1, rows.high), (-1, rows.low)):
            if len(stated := np.flatnonzero(np.isfinite(limit))):
                matrix = side * rows.matrix[stated][:, : problem.count]
                conditions.append(matrix @ scores <= side * limit[stated])
    return cp.Problem(cp.Minimize(total), conditions), scores


def _total(sums: TermSums, arguments: cp.Expression) -> cp.Expression:
    return sums.constant + sum(
        terms.weight @ terms.penalty.expression(cp, arguments[terms.slot] - terms.target)
        for terms in sums.terms
    )


def solve_relaxed(search: Search, rows: Rows | None) -> Floats:
    """Clarabel looks at the clock only between factorisations, and a large one takes minutes.

    Under a time limit a large problem is therefore solved in a process that can be ended.
    """
    problem = search.problem
    if search.deadline == np.inf or problem.count + len(problem.links) / 10 < APART_FROM:
        return _solve(search, rows)
    from joblib.externals.loky import ProcessPoolExecutor

    search.seconds_left()
    worker = ProcessPoolExecutor(1)
    try:
        solving = worker.submit(_solve_apart, replace(search, deadline=np.inf), rows)
        scores, search.effort = solving.result(search.seconds_left())
    except TimeoutError:
        raise OutOfTime from None
    finally:
        worker.shutdown(kill_workers=True)
    return scores


def _solve_apart(search: Search, rows: Rows | None) -> tuple[Floats, Effort]:
    return _solve(search, rows), search.effort


def _solve(search: Search, rows: Rows | None) -> Floats:
    effort, grid = search.effort, search.problem.grid
    with effort.timing("build"):
        model, scores = relaxation(search.problem, rows)
    effort.engine, effort.items = "clarabel", search.problem.count
    try:
        search.seconds_left()
        with effort.timing("hand_over"):
            data, chain, inverse = model.get_problem_data(cp.CLARABEL, solver_opts={})
        with effort.timing("solve"), warnings.catch_warnings():
            # An inaccurate answer is still reported as not proven.
            warnings.simplefilter("ignore", UserWarning)
            limit = {"time_limit": search.seconds_left()}
            model.unpack_results(
                chain.solve_via_data(model, data, solver_opts=limit), chain, inverse
            )
    except (cp.SolverError, cp.DCPError) as error:
        raise _failed(f"cvxpy cannot solve this relaxation. {error}") from error
    sizes = model.size_metrics
    effort.count_round(int(sizes.num_scalar_variables), int(sizes.num_scalar_leq_constr))
    if model.status == cp.USER_LIMIT:
        raise OutOfTime
    if scores.value is None:
        raise _failed(f"cvxpy calls this relaxation {model.status}.")
    # The solver's last digits are noise, which must not split a tie.
    decimals = 4 - int(np.floor(np.log10(grid.step)))
    return np.round(scores.value, decimals).clip(grid.low * grid.step, grid.high * grid.step) + 0.0


def _failed(text: str) -> InputError:
    return InputError(text, "Try ", Use(solver="auto"), ".", code="solver-failed")
