"""The SD model as one would write it for cvxpy and for SCIP."""

import warnings
from functools import partial

import cvxpy as cp
import numpy as np
import pandas as pd
from harness import fastest

from sdrank import Problem
from sdrank.solvers.relaxed import relaxation

CVXPY_SOLVERS = ("CLARABEL", "OSQP", "SCS", "HIGHS")


def _coded(reviews: pd.DataFrame) -> pd.DataFrame:
    return reviews.assign(i=pd.factorize(reviews["item"])[0], k=pd.factorize(reviews["judge"])[0])


def cvxpy_relaxation(reviews: pd.DataFrame, model: str, solver: str, seconds: float) -> float:
    """The optimum on 1-10 without a grid, or NaN. Quadratic separation has its compact form."""
    item, judge = pd.factorize(reviews["item"])[0], pd.factorize(reviews["judge"])[0]
    score = reviews["score"].to_numpy()
    x = cp.Variable(item.max() + 1, bounds=[1, 10])
    residual = x[item] - score
    if model in ("absolute", "huber"):
        coded = pd.DataFrame({"k": judge, "i": item, "a": score})
        pairs = coded.merge(coded, on="k").query("i_x < i_y")
        gaps = x[pairs["i_x"].to_numpy()] - x[pairs["i_y"].to_numpy()]
        penalty = cp.abs if model == "absolute" else cp.huber
        total = 2 * cp.sum(penalty(gaps - (pairs["a_x"] - pairs["a_y"]).to_numpy()))
        total += cp.sum(penalty(residual))
    else:
        offset = cp.Variable(judge.max() + 1)
        weight = np.sqrt(2 * np.bincount(judge))[judge]
        total = cp.sum_squares(cp.multiply(weight, residual - offset[judge]))
        if model == "quadratic":
            count = np.bincount(item)
            mean = np.bincount(item, score) / count
            total += cp.sum_squares(cp.multiply(np.sqrt(count), x - mean))
            total += np.sum((score - mean[item]) ** 2)
        elif model == "exponential":
            total += 0.01 * cp.sum(cp.exp(-residual))
        else:
            protected = (reviews["item_group"] == "minority").to_numpy()
            total += cp.sum_squares(residual[~protected]) + 0.01 * cp.sum(
                cp.exp(-residual[protected])
            )
    return _optimum(cp.Problem(cp.Minimize(total)), solver, seconds)


def fastest_relaxation(
    reviews: pd.DataFrame, model: str, problem: Problem, optimum: float
) -> tuple[str, float]:
    """The fastest of cvxpy's solvers that comes within 0.1% of the optimum, and its seconds.

    cvxpy cannot calibrate judges, so for those models it is given the fitted terms for nothing.
    """

    def run(solver: str, seconds: float) -> None:
        if model in ("calibrated", "favouritism"):
            found.append(_optimum(relaxation(problem, None)[0], solver, seconds))
        else:
            found.append(cvxpy_relaxation(reviews, model, solver, seconds))

    times: dict[str, float] = {}
    for solver in CVXPY_SOLVERS:
        found: list[float] = []
        seconds = fastest(partial(run, solver, min(times.values(), default=30)), budget=0.3)
        if abs(found[-1] / optimum - 1) < 1e-3:
            times[solver] = seconds
    return min(times.items(), key=lambda pair: pair[1])


def _optimum(problem: cp.Problem, solver: str, seconds: float) -> float:
    limit = {"time_limit_secs" if solver == "SCS" else "time_limit": seconds}
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(solver, **limit)
    except cp.SolverError:
        return np.nan
    return problem.value if problem.status == cp.OPTIMAL else np.nan


def scip_miqp(reviews: pd.DataFrame, step: float, seconds: float) -> tuple[float, float]:
    """The quadratic model on 1-10 in its compact form: SCIP's best objective and lower bound."""
    from pyscipopt import Model, quicksum

    coded, scip = _coded(reviews), Model()
    scip.hideOutput()
    scip.setParams({"limits/time": seconds, "limits/gap": 0.0})
    point = [scip.addVar(vtype="I", lb=1 / step, ub=10 / step) for _ in range(coded["i"].max() + 1)]
    costs, constant = [], 0.0

    def charge(weight: float, expression: object) -> None:
        # A square of its own for each term lets SCIP separate them one by one.
        residual, square = scip.addVar(lb=None), scip.addVar()
        scip.addCons(residual == expression)
        scip.addCons(residual * residual <= square)
        costs.append(weight * square)

    for i, own in coded.groupby("i")["score"]:
        charge(len(own), step * point[i] - own.mean())
        constant += own.var(ddof=0) * len(own)
    gaps = coded.merge(coded, on="k").query("i_x < i_y").eval("gap = score_x - score_y")
    for (i, j), gap in gaps.groupby(["i_x", "i_y"])["gap"]:
        charge(2 * len(gap), step * (point[i] - point[j]) - gap.mean())
        constant += 2 * gap.var(ddof=0) * len(gap)
    scip.setObjective(quicksum(costs) + constant)
    scip.optimize()
    return scip.getPrimalbound(), scip.getDualbound()
