"""sdrank's solvers beside cvxpy, the textbook formulation and SCIP, in one run.

python benchmarks/solvers.py [--seed N] [--only PART]...
"""

from functools import partial

import click
import numpy as np
import pandas as pd
from harness import competition, fastest, show, show_machine
from peers import CVXPY_SOLVERS, cvxpy_relaxation, scip_miqp

import sdrank


def ours(reviews: pd.DataFrame, model: str, **options: object) -> sdrank.Result:
    protect = ["minority"] if model == "group-adjusted" else []
    return sdrank.solve(reviews, model, scale=(1, 10), protect=protect, **options)


def against_cvxpy(reviews: pd.DataFrame, model: str) -> dict[str, object]:
    """A cvxpy solver counts if it comes within 0.1% of the grid optimum."""
    result = ours(reviews, model)
    times: dict[str, float] = {}
    for solver in CVXPY_SOLVERS:
        limit = 1 + 2 * min(times.values(), default=30)
        run = partial(cvxpy_relaxation, reviews, model, solver, limit)
        if abs(run() / result.objective - 1) < 1e-3:
            times[solver] = fastest(run)
    peer, own = min(times, key=times.__getitem__), fastest(lambda: ours(reviews, model).table)
    return {
        "model": model,
        "items": len(result.table),
        "reviews": len(reviews),
        "at a bound": int(result.table["score"].isin([1, 10]).sum()),
        "auto ms": round(1000 * own, 1),
        "fastest peer": peer,
        "peer ms": round(1000 * times[peer], 1),
        "ratio": round(times[peer] / own, 1),
    }


def quadratic(seed: int) -> None:
    rows = []
    for items, reviews, load in ((60, 1_200, 20), (1_000, 5_000, 10), (4_000, 16_000, 10)):
        for offsets in (0, 2):
            table = competition(
                items, reviews, load, seed, severity=offsets, spread=2 + offsets / 2
            )
            rows.append(
                {"offsets": offsets} | against_cvxpy(table[["item", "judge", "score"]], "quadratic")
            )
    show("auto against cvxpy's compact relaxation", rows)


def penalties(seed: int) -> None:
    rows = [
        {"score step": step} | against_cvxpy(competition(1_000, 5_000, 10, seed, step=step), model)
        for model in ("absolute", "huber", "group-adjusted")
        for step in (0.01, 1)
    ]
    show("Other penalties against cvxpy's relaxations", rows)


def engines(seed: int, start: str) -> None:
    """A time counts only if the engine solved a model of all the items and found the optimum."""
    ratings, rows = sdrank.read_ratings(competition(1_000, 5_000, 5, seed)), []
    for model in ("calibrated", "quadratic", "huber", "absolute", "exponential"):
        row: dict[str, object] = {"model": model}
        for solver in ("cut", "highs", "flow"):
            results: list[sdrank.Result] = []
            run = partial(ours, ratings, model, solver=solver, start=start)
            row[solver] = round(fastest(lambda r=run, into=results: into.append(r())), 3)
            problem, solution = results[0].ranking.problem, results[0].ranking.solution
            assert solver == "cut" or solution.effort.items == problem.count
            assert problem.objective(solution.found) <= solution.objective * (1 + 1e-9)
            row[f"{solver} rounds"] = solution.effort.rounds
        rows.append(row)
    show(f"Seconds at 1,000 items and 5,000 reviews: start {start}, pruning on", rows)


def whole_grid(seed: int) -> None:
    small = competition(60, 300, 5, seed, assignment="cyclic")
    solvers = ("highs-full", "highs", "flow")
    times = {name: fastest(partial(ours, small, "quadratic", solver=name)) for name in solvers}
    rows = [{"solver": s, "seconds": t, "ratio": times["highs-full"] / t} for s, t in times.items()]
    show("60 x 60, f = 5, step 0.01: start relaxation", rows)


def limits(seed: int) -> None:
    """Each solver on an instance that takes it longer than the limit."""
    small, medium, large = (
        sdrank.read_ratings(competition(items, 5 * items, 5, seed)) for items in (60, 3_000, 30_000)
    )
    rows = []
    for solver in (*sdrank.SOLVERS[1:], "pyomo:glpk", "pyomo:cbc"):
        whole = solver.endswith(("-full", "-mip", "-chord"))
        ratings = small if whole else large if solver in ("cut", "relaxed") else medium
        run = partial(ours, ratings, "huber", solver=solver, start="cold")
        run(time_limit=0)
        # The limit is on the solver, so reading and building the terms are taken off.
        outside = fastest(partial(run, time_limit=0), most=1)
        row: dict[str, object] = {"solver": solver}
        for limit in (0.5, 3.0):
            row[f"of {limit:g} s"] = round(
                fastest(partial(run, time_limit=limit), most=1) - outside, 2
            )
        rows.append(row)
    show("Seconds used under a time limit", rows)


def scip(seed: int) -> None:
    rows = []
    for load in (5, 20, 37):
        reviews = competition(60, 60 * load, load, seed, assignment="cyclic")
        for step in (1, 0.01):
            run = partial(ours, reviews, "quadratic", step=step)
            optimum, found = run().objective, []
            seconds = fastest(
                lambda r=reviews, s=step, f=found: f.extend(scip_miqp(r, s, 20)), most=1
            )
            above, below = np.where(np.abs(found) < 1e19, found, np.nan) / optimum - 1
            rows.append(
                {"f": load, "step": step, "auto ms": round(1000 * fastest(run), 1)}
                | {"SCIP s": seconds, "its best": f"{above:.1e}", "its bound": f"{below:.1e}"}
            )
    show("SCIP as an MIQP solver, for at most 20 s; gaps are relative to our optimum", rows)


PARTS = {
    "cvxpy": quadratic,
    "penalties": penalties,
    "scip": scip,
    "warm": partial(engines, start="relaxation"),
    "cold": partial(engines, start="cold"),
    "whole-grid": whole_grid,
    "limits": limits,
}


@click.command()
@click.option("--seed", default=0)
@click.option("--only", multiple=True, type=click.Choice(list(PARTS)))
def main(seed: int, only: tuple[str, ...]) -> None:
    show_machine()
    for part in only or PARTS:
        PARTS[part](seed)


if __name__ == "__main__":
    main()
