"""sdrank's solvers cold and warm, under time limits, and beside SCIP, in one run.

python benchmarks/solvers.py [--seed N] [--only PART]...
"""

from functools import partial

import click
import numpy as np
import pandas as pd
from harness import competition, fastest, show, show_machine
from peers import scip_miqp

import sdrank


def ours(reviews: pd.DataFrame | sdrank.Ratings, model: str, **options: object) -> sdrank.Result:
    return sdrank.solve(reviews, model, scale=(1, 10), **options)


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
        sdrank.read_ratings(competition(items, 5 * items, 5, seed))
        for items in (60, 3_000, 100_000)
    )
    rows = []
    for solver in (*sdrank.SOLVERS[1:], "pyomo:glpk", "pyomo:cbc"):
        whole = solver.endswith(("-full", "-mip", "-chord"))
        ratings = small if whole else large if solver == "cut" else medium
        run = partial(ours, ratings, "huber", solver=solver, start="cold")
        run(time_limit=0)
        # The limit is on the solver, so reading and building the terms are taken off.
        outside = fastest(partial(run, time_limit=0), most=1)
        row: dict[str, object] = {"solver": solver}
        for limit in (0.5, 2.0):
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
                lambda r=reviews, s=step, f=found: f.extend(scip_miqp(r, s, 5)), most=1
            )
            above, below = np.where(np.abs(found) < 1e19, found, np.nan) / optimum - 1
            rows.append(
                {"f": load, "step": step, "auto ms": round(1000 * fastest(run), 1)}
                | {"SCIP s": seconds, "its best": f"{above:.1e}", "its bound": f"{below:.1e}"}
            )
    show("SCIP as an MIQP solver, for at most 5 s; gaps are relative to our optimum", rows)


PARTS = {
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
