"""The methods of Phule et al. on the authors' own matrices and panels, as NDCG@25.

    python benchmarks/budget_paper.py DATA_FOLDER [--trials N]

The folder holds synthetic_phule_1.csv, synthetic_phule_2.csv and mit_interview.csv, as long
tables made from the authors' repository. The MIT interviews are by Naim, Tanveer, Gildea and Hoque.
"""

import argparse
from pathlib import Path

import numpy as np
from harness import show

import sdrank
from sdrank.experiments.comparison.dealing import split
from sdrank.experiments.comparison.methods import find_players
from sdrank.experiments.comparison.playing import play
from sdrank.experiments.paired import mean_interval
from sdrank.experiments.phule.experiment import MIT_ITEMS, MIT_JUDGES, PANELS, TOP
from sdrank.metrics import ndcg
from sdrank.ranking.settings import Settings
from sdrank.simulation.masks import block_panels, ordered_panels

METHODS = ("mean", "random+nuclear", "oplp", "bflp")
# For each method: the paper's plots, read by eye, and ten runs of a separate, plain prototype.
EXPECTED = {
    "synthetic_phule_1": ((None, 0.62), (0.88, 0.93), (0.92, 0.95), (0.96, 0.97)),
    "synthetic_phule_2": ((None, 0.76), (0.83, 0.97), (0.85, 0.98), (0.93, 0.99)),
    "mit_interview": ((None, 0.56), (0.67, 0.69), (0.68, 0.70), (0.78, 0.69)),
}


def measure(path: Path, trials: int) -> list[dict[str, object]]:
    ratings = sdrank.read_ratings(path)
    if path.stem == "mit_interview":
        panels, budget = block_panels(MIT_ITEMS, MIT_JUDGES), 70
    else:
        panels, budget = ordered_panels(ratings.matrix().shape, PANELS), 100
    seen = panels[ratings.item, ratings.judge]
    deal, players = split(ratings, seen, ~seen), find_players(METHODS, Settings())
    seeds = np.random.SeedSequence(0).spawn(trials)
    by_method = zip(*(play(deal, players, [budget], TOP, seed) for seed in seeds), strict=True)
    rows = []
    for outcomes, (paper, prototype) in zip(by_method, EXPECTED[path.stem], strict=True):
        ours = mean_interval([ndcg(outcome.merit, ratings.means, TOP) for outcome in outcomes])
        rows.append(
            {
                "method": outcomes[0].method,
                "paper": paper,
                "prototype": prototype,
                "ours": f"{ours.mean:.3f} ± {ours.high - ours.mean:.3f}",
                "seconds": np.median([outcome.seconds for outcome in outcomes]),
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=40)
    arguments = parser.parse_args()
    for name in EXPECTED:
        show(name, measure(arguments.data / f"{name}.csv", arguments.trials))


if __name__ == "__main__":
    main()
