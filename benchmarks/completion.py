"""Nuclear-norm completion beside cvxpy with SCS, and a whole BFLP run beside one such solve.

python benchmarks/completion.py [--seeds N]
"""

import argparse
from functools import partial
from time import perf_counter

import numpy as np
from harness import fastest, show, show_machine

import sdrank

BUDGET, TOP = 100, 25


def measure(scenario: str, seed: int) -> dict[str, object]:
    """Both solvers complete the paper's 200 × 30 panels after 100 random answers."""
    full = sdrank.simulate(scenario, seed=seed).ratings.to_frame()
    scores = full.set_index(["item", "judge"])["score"].to_dict()
    panels = sdrank.simulate(scenario, seed=seed, panels=5).ratings
    spend = partial(sdrank.rank_with_budget, panels, lambda *pair: scores[pair], BUDGET, TOP)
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    seeds = range(parser.parse_args().seeds)
    show_machine()
    # The import of cvxpy is no part of its time.
    sdrank.complete_with_cvxpy([[1.0, np.nan], [2.0, 3.0]])
    rows = [measure(scenario, seed) for scenario in ("synthetic1", "synthetic2") for seed in seeds]
    show("Targets: a speed-up of 50, a norm within 1e-4, and BFLP / SCS below 1", rows)


if __name__ == "__main__":
    main()
