"""Constrained solves beside SCIP's MIQP and cvxpy's relaxation, in one run.

python benchmarks/constraints.py [--seed N] [--seeds N] [--items N]... [--only PART]...
"""

from dataclasses import dataclass
from functools import partial
from time import perf_counter

import click
import cvxpy as cp
import numpy as np
import pandas as pd
import pyomo.environ as pyo
from harness import competition, fastest, show, show_machine

import sdrank

STEP, WITHIN, MARGIN = 0.01, 0.01, 0.5


@dataclass
class Case:
    """Five reviews an item, parity, and an order that lifts the item a third of the way down."""

    reviews: pd.DataFrame
    better: str
    worse: str

    @classmethod
    def drawn(cls, items: int, load: int, seed: int) -> "Case":
        reviews = competition(items, 5 * items, load, seed)
        ranked = sdrank.solve(reviews, "quadratic", scale=(1, 10)).table["item"]
        return cls(reviews, ranked[items // 3], ranked[2])

    def solve(self, model: str = "quadratic", **options: object) -> sdrank.Result:
        rules = [sdrank.Parity("minority", "majority", WITHIN)]
        rules.append(sdrank.Order(self.better, self.worse, MARGIN))
        return sdrank.solve(self.reviews, model, scale=(1, 10), constraints=rules, **options)

    @property
    def parity(self) -> pd.Series:
        """Each item's coefficient in the difference of the groups' means."""
        minority = self.reviews.groupby("item")["item_group"].first() == "minority"
        return minority / minority.sum() - ~minority / (~minority).sum()

    def in_pyomo(self, gap: float) -> sdrank.Result:
        model = sdrank.pyomo_model(self.reviews, "quadratic", scale=(1, 10))
        score = model.score
        apart = sum(share * score[item] for item, share in self.parity.items())
        model.parity = pyo.Constraint(expr=(-WITHIN, apart, WITHIN))
        model.order = pyo.Constraint(expr=score[self.better] >= score[self.worse] + MARGIN)
        return sdrank.solve_pyomo(model, gap=gap)

    def in_cvxpy(self, solver: str) -> float:
        """The optimum without a grid. Each judge's separation terms share one offset."""
        parity, score = self.parity, self.reviews["score"].to_numpy()
        item, judge = (
            parity.index.get_indexer(self.reviews["item"]),
            pd.factorize(self.reviews["judge"])[0],
        )
        x, offset = cp.Variable(len(parity), bounds=[1, 10]), cp.Variable(judge.max() + 1)
        residual, weight = x[item] - score, np.sqrt(2 * np.bincount(judge))[judge]
        total = cp.sum_squares(residual) + cp.sum_squares(
            cp.multiply(weight, residual - offset[judge])
        )
        better, worse = parity.index.get_indexer([self.better, self.worse])
        rules = [cp.abs(parity.to_numpy() @ x) <= WITHIN, x[better] >= x[worse] + MARGIN]
        return cp.Problem(cp.Minimize(total), rules).solve(solver)

    def in_scip(self, form: str, gap: float, seconds: float) -> tuple[float, float]:
        """The seconds taken and the gap reached, with a square for each pair or for each review."""
        from pyscipopt import Model, quicksum

        scip, costs, constant = Model(), [], 0.0
        scip.hideOutput()
        scip.setParams({"limits/time": seconds, "limits/gap": max(gap, 1e-9)})
        x = {i: STEP * scip.addVar(vtype="I", lb=1 / STEP, ub=10 / STEP) for i in self.parity.index}

        def square(weight: float, expression: object, targets: pd.Series) -> None:
            nonlocal constant
            residual, bound = scip.addVar(lb=None), scip.addVar()
            scip.addCons(residual == expression - targets.mean())
            scip.addCons(residual * residual <= bound)
            costs.append(weight * len(targets) * bound)
            constant += weight * len(targets) * targets.var(ddof=0)

        for item, scores in self.reviews.groupby("item")["score"]:
            square(1, x[item], scores)
        if form == "pairs":
            pairs = self.reviews.merge(self.reviews, on="judge").query("item_x < item_y")
            for (i, j), gaps in (pairs["score_x"] - pairs["score_y"]).groupby(
                [pairs["item_x"], pairs["item_y"]]
            ):
                square(2, x[i] - x[j], gaps)
        else:
            for _, own in self.reviews.groupby("judge"):
                offset = scip.addVar(lb=None)
                for item, scores in own.groupby("item")["score"]:
                    square(2 * len(own), x[item] - offset, scores)
        apart = quicksum(share * x[item] for item, share in self.parity.items())
        scip.addCons(apart <= WITHIN)
        scip.addCons(apart >= -WITHIN)
        scip.addCons(x[self.better] >= x[self.worse] + MARGIN)
        scip.setObjective(quicksum(costs) + constant)
        # Building the model in Python is not held against SCIP.
        began = perf_counter()
        scip.optimize()
        return perf_counter() - began, scip.getGap() if scip.getNSols() else np.inf


def timed(run: partial) -> tuple[float, sdrank.Result]:
    results = []
    return round(fastest(lambda: results.append(run()), budget=0.5), 3), results[0]


def peers(seeds: range, sizes: tuple[int, ...], limit: float) -> None:
    rows = []
    for items in sizes or (60, 1_000):
        for seed in seeds:
            case = Case.drawn(items, 5, seed)
            cvxpy = min(fastest(partial(case.in_cvxpy, s), 0.3) for s in ("CLARABEL", "OSQP"))
            for gap in (0.0, 1e-5) if items <= 100 else (1e-5,):
                seconds, result = timed(partial(case.solve, gap=gap))
                row = {"items": items, "seed": seed, "asked": f"{gap:g}", "auto s": seconds}
                row |= {
                    "gap": f"{result.gap:.1e}",
                    "pyomo s": timed(partial(case.in_pyomo, gap))[0],
                }
                for form in ("pairs", "offsets"):
                    took, reached = case.in_scip(form, gap, limit)
                    row |= {f"SCIP {form} s": round(took, 2), f"{form} gap": f"{reached:.1e}"}
                below = 1 - case.in_cvxpy("CLARABEL") / result.objective
                rows.append(row | {"cvxpy s": round(cvxpy, 3), "below": f"{below:.1e}"})
    show(f"quadratic with parity and an order; SCIP has {limit:g} s", rows)


def proofs(seeds: range, sizes: tuple[int, ...], _: float) -> None:
    rows = []
    for load in (5, 10, 20):
        cases = [Case.drawn(items, load, seed) for items in sizes or (60,) for seed in seeds]
        seconds = pd.Series([fastest(partial(case.solve, gap=0), most=1) for case in cases])
        rows.append({"items a judge": load, "median s": seconds.median(), "most s": seconds.max()})
    show(f"Proofs at zero gap, over {len(seeds)} seeds", rows)


def penalties(seeds: range, sizes: tuple[int, ...], limit: float) -> None:
    rows = []
    for items in sizes or (1_000,):
        case = Case.drawn(items, 5, seeds[0])
        for model in ("calibrated", "quadratic", "huber", "absolute", "exponential"):
            seconds, result = timed(partial(case.solve, model, time_limit=limit))
            rows.append({"items": items, "model": model, "s": seconds, "gap": f"{result.gap:.1e}"})
    show("Each preset with parity and an order, at the default gap", rows)


PARTS = {"peers": peers, "proofs": proofs, "penalties": penalties}


@click.command()
@click.option("--seed", default=0)
@click.option("--seeds", default=1)
@click.option("--items", multiple=True, type=int)
@click.option("--limit", default=20.0, help="Seconds for each of SCIP's solves.")
@click.option("--only", multiple=True, type=click.Choice(list(PARTS)))
def main(
    seed: int, seeds: int, items: tuple[int, ...], limit: float, only: tuple[str, ...]
) -> None:
    show_machine()
    for part in only or PARTS:
        PARTS[part](range(seed, seed + seeds), items, limit)


if __name__ == "__main__":
    main()
