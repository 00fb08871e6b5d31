"""The SD model as one would write it for cvxpy and for SCIP, without sdrank."""

import warnings

import cvxpy as cp
import numpy as np
import pandas as pd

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
        else:
            protected = (reviews["item_group"] == "minority").to_numpy()
            total += cp.sum_squares(residual[~protected]) + 0.01 * cp.sum(
                cp.exp(-residual[protected])
            )
    problem = cp.Problem(cp.Minimize(total))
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
