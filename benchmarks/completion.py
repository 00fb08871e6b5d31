"""Nuclear-norm completion beside cvxpy with SCS, and how far BFLP's choices depend on its solver.

python benchmarks/completion.py [--seeds N] [--part speed|strategies|choices]
"""

import argparse
from functools import partial
from time import perf_counter

import numpy as np
from harness import fastest, show, show_machine

import sdrank
from sdrank.budget.splitting import Splitting
from sdrank.budget.volume import largest_determinant
from sdrank.data.threads import one_thread

BUDGET, TOP = 100, 25


def answer(full: np.ndarray, item: str, judge: str) -> float:
    return full[int(item[1:]) - 1, int(judge[1:]) - 1]


def measure(scenario: str, seed: int) -> dict[str, object]:
    """Both solvers complete the paper's 200 × 30 panels after 100 random answers."""
    full = sdrank.simulate(scenario, seed=seed).ratings.matrix()
    panels = sdrank.simulate(scenario, seed=seed, panels=5).ratings
    spend = partial(sdrank.rank_with_budget, panels, partial(answer, full), BUDGET, TOP)
    known = spend(strategy="random", seed=seed).ratings.matrix()

    began = perf_counter()
    reference = sdrank.complete_with_cvxpy(known)
    slow = perf_counter() - began
    fast = fastest(lambda: sdrank.complete(known))
    bflp = fastest(lambda: spend(strategy="bflp", seed=seed), budget=2.0)
    ours = sdrank.complete(known)
    norms = [np.linalg.norm(found.matrix, "nuc") for found in (ours, reference)]
    return {
        "table": f"{scenario}, seed {seed}",
        "SCS (s)": slow,
        "ours (s)": fast,
        "speed-up": slow / fast,
        "norm over SCS's − 1": f"{norms[0] / norms[1] - 1:+.1e}",
        "proven gap": f"{ours.gap:.1e}",
        "BFLP (s)": bflp,
        "BFLP / SCS": bflp / slow,
    }


def strategies(items: int, judges: int, names: tuple[str, ...]) -> dict[str, object]:
    """Seconds to spend the budget and rank, from five panels of a noisy table."""
    draw = partial(sdrank.simulate, "synthetic1", seed=1, items=items, judges=judges, noise=5)
    ask = partial(answer, draw().ratings.matrix())
    spend = partial(sdrank.rank_with_budget, draw(panels=5).ratings, ask, BUDGET, TOP)
    seconds = {name: fastest(partial(spend, strategy=name)) for name in names}
    return {"items × judges": f"{items:,} × {judges}", **seconds}


@one_thread()
def choices(scenario: str, seed: int) -> dict[str, object]:
    """Along one run, how often another completion has the base rows of the converged one."""
    full = sdrank.simulate(scenario, seed=seed).ratings.matrix()
    panels = sdrank.simulate(scenario, seed=seed, panels=5).ratings
    desk = sdrank.Desk(panels, partial(answer, full), BUDGET, TOP)
    rng, scores = np.random.default_rng(seed), panels.matrix()
    sdrank.BFLP()(desk, rng)
    resumed, tracked = (Splitting(~np.isnan(scores), np.nan_to_num(scores)) for _ in range(2))
    resumed.solve()
    tracked.solve()
    same = []
    for item, judge, score in desk.queries:
        scores[item, judge] = score
        resumed.reveal(item, judge, score)
        resumed.solve()
        tracked.reveal(item, judge, score)
        tracked.track(sdrank.BFLP().iterations)
        columns = rng.choice(scores.shape[1], 3, replace=False)
        paper, *others = (
            set() if (rows := largest_determinant(matrix[:, columns])) is None else set(rows)
            for matrix in (resumed.matrix(), sdrank.complete(scores).matrix, tracked.matrix())
        )
        same.append([rows == paper for rows in others])
    afresh, quick = np.mean(same, axis=0)
    return {"table": f"{scenario}, seed {seed}", "solved afresh": afresh, "bflp": quick}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--part", choices=("speed", "strategies", "choices"), default="speed")
    arguments = parser.parse_args()
    tables = [
        (name, seed) for name in ("synthetic1", "synthetic2") for seed in range(arguments.seeds)
    ]
    if arguments.part == "choices":
        show("Share of steps with bflp-paper's three base rows", [choices(*one) for one in tables])
        return
    show_machine()
    if arguments.part == "strategies":
        small = strategies(200, 30, ("oplp", "bflp", "bflp-paper", "bflp-authors"))
        show("Seconds", [small, strategies(2000, 300, ("oplp", "bflp"))])
        return
    # The import of cvxpy is no part of its time.
    sdrank.complete_with_cvxpy([[1.0, np.nan], [2.0, 3.0]])
    show("Completion beside cvxpy with SCS", [measure(*one) for one in tables])


if __name__ == "__main__":
    main()
