"""The methods of Phule et al. on the authors' own matrices and panels, as NDCG@25.

    python benchmarks/budget_paper.py DATA_FOLDER [--trials N]

The folder holds synthetic_phule_1.csv, synthetic_phule_2.csv and mit_interview.csv, as long
tables made from the authors' repository. The MIT interviews are by Naim, Tanveer, Gildea and Hoque.
"""

import argparse
from pathlib import Path

from harness import show

import sdrank
from sdrank.experiments.datasets import Dataset
from sdrank.experiments.paired import mean_interval
from sdrank.experiments.papers.phule import MIT_ITEMS, MIT_JUDGES, PANELS, TOP
from sdrank.simulation.masks import block_panels

METHODS = ("mean", "random+nuclear", "oplp", "bflp", "bflp-paper", "bflp-authors")


def measure(path: Path, trials: int) -> list[dict[str, object]]:
    if path.stem == "mit_interview":
        dataset, budget = Dataset(path, mask=block_panels(MIT_ITEMS, MIT_JUDGES)), 70
    else:
        dataset, budget = Dataset(path, mask="ordered-panels", panel_count=PANELS), 100
    runs = sdrank.compare(dataset, budget, TOP, methods=METHODS, trials=trials, workers=1).trials
    rows = []
    for method, own in runs.groupby("method", sort=False):
        ndcg = mean_interval(own["ndcg"])
        shown = f"{ndcg.mean:.3f} ± {ndcg.high - ndcg.mean:.3f}"
        rows.append({"method": method, "NDCG@25": shown, "seconds": own["seconds"].median()})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=40)
    arguments = parser.parse_args()
    for name in ("synthetic_phule_1", "synthetic_phule_2", "mit_interview"):
        show(name, measure(arguments.data / f"{name}.csv", arguments.trials))


if __name__ == "__main__":
    main()
