"""The continuous relaxation in cvxpy. Its objective is a lower bound for the grid's."""

import warnings

import cvxpy as cp
import numpy as np

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError
from sdrank.model.problem import Problem, TermSums
from sdrank.solvers.search import OutOfTime, Search


def relaxation(problem: Problem) -> tuple[cp.Problem, cp.Variable]:
    """The compact form: a quadratic clique has one variable, its mean residual, and no pairs."""
    scores, links, grid = cp.Variable(problem.count), problem.links, problem.grid
    total = _total(problem.singles, scores)
    if len(links):
        total += _total(links.sums, scores[links.first] - scores[links.second])
    if cliques := problem.cliques:
        offset = cp.Variable(cliques.clique[-1] + 1)
        residual = scores[cliques.item] - offset[cliques.clique] - cliques.target
        total += cp.sum_squares(cp.multiply(np.sqrt(cliques.weight), residual))
    bounds = [scores >= grid.low * grid.step, scores <= grid.high * grid.step]
    return cp.Problem(cp.Minimize(total), bounds if grid.bounded else []), scores


def _total(sums: TermSums, arguments: cp.Expression) -> cp.Expression:
    return sums.constant + sum(
        terms.weight @ terms.penalty.expression(cp, arguments[terms.slot] - terms.target)
        for terms in sums.terms
    )


def solve_relaxed(search: Search) -> Floats:
    effort, grid = search.effort, search.problem.grid
    with effort.timing("build"):
        model, scores = relaxation(search.problem)
    try:
        with effort.timing("solve"), warnings.catch_warnings():
            # An inaccurate answer is still reported as not proven.
            warnings.simplefilter("ignore", UserWarning)
            model.solve(cp.CLARABEL, time_limit=search.seconds_left())
    except (cp.SolverError, cp.DCPError) as error:
        raise InputError(
            f"cvxpy cannot solve this relaxation; --solver cut can. {error}"
        ) from error
    effort.hand_over, effort.solve = model.compilation_time, effort.solve - model.compilation_time
    sizes = model.size_metrics
    effort.count_round(int(sizes.num_scalar_variables), int(sizes.num_scalar_leq_constr))
    if model.status == cp.USER_LIMIT:
        raise OutOfTime
    if scores.value is None:
        raise InputError(f"cvxpy calls this relaxation {model.status}. Try --solver cut.")
    # The solver's last digits are noise, which must not split a tie.
    decimals = 4 - int(np.floor(np.log10(grid.step)))
    return np.round(scores.value, decimals).clip(grid.low * grid.step, grid.high * grid.step) + 0.0
