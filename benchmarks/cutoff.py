"""The cutoff strategy against OPLP, BFLP and the plain mean, in true top items missed.

    python benchmarks/cutoff.py DATA_FOLDER [--trials N] [--part NAME]... [--workers N]

The folder holds the fully rated tables named below, as long CSV files. They were collected by
Naim, Tanveer, Gildea and Hoque (MIT interviews), Netflix, VQEG, Goldberg, Roeder, Gupta and
Perkins (Jester) and BuzzFeed News (skating); the synthetic ones are those of Phule et al.
"""

import argparse
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from harness import show

import sdrank
from sdrank.data.arrays import Floats, Mask
from sdrank.experiments.paired import mean_interval
from sdrank.experiments.papers.phule import MIT_ITEMS, MIT_JUDGES
from sdrank.experiments.parallel import run_jobs
from sdrank.metrics import quality
from sdrank.simulation import lowrank, masks


class Table(NamedTuple):
    """A table and how it is played. Each trial may draw `judges` of its judges."""

    file: str
    budget: int
    top: int
    panels: int
    judges: int | None = None
    trial_share: float = 1.0

    @property
    def name(self) -> str:
        return self.file if self.judges is None else f"{self.file}, {self.judges} judges"


# Past the MIT data, the budget is half the items and the top a fifth of them, much as it is there.
MIT = Table("mit_interview", 70, 25, 4)
REAL = (
    MIT,
    Table("nflx_public", 40, 16, 4),
    Table("vqeg_frtv_525_high", 45, 18, 4),
    Table("skating_2018_men_short", 15, 6, 4),
    Table("jester_dense", 50, 20, 4, judges=20),
    Table("jester_dense", 50, 20, 4, trial_share=0.1),
)
MODELS = {"model 1": lowrank.gaussian_weights, "model 2": lowrank.base_factors}
SYNTHETIC = [Table(name, 100, 25, 5, None, 0.5) for name in MODELS] + [
    Table(f"synthetic_phule_{number}", 100, 25, 5, None, 0.5) for number in (1, 2)
]
MASKS = ("random", "in order", "seeded", "3 reviews")


@cache
def read(path: Path) -> Floats:
    return sdrank.read_ratings(path).matrix()


def draw_mask(table: Table, scores: Floats, mask: str, rng: np.random.Generator) -> Mask:
    if mask == "seeded":
        return masks.seeded_panels(scores.mean(axis=1), scores.shape[1], table.panels, rng)
    if mask == "3 reviews":
        return masks.random_reviews(scores.shape, 3, rng)
    panels = masks.ordered_panels(scores.shape, table.panels)
    if table == MIT:
        panels = masks.block_panels(MIT_ITEMS, MIT_JUDGES)
    return rng.permutation(panels, axis=1) if mask == "in order" else masks.shuffled(panels, rng)


def played(
    data: Path, table: Table, mask: str, plan: list[tuple[str, int]], trial: int
) -> dict[str, float]:
    """The items missed by each strategy at its budget, all from the same first reviews."""
    rng = np.random.default_rng(trial)
    scores = MODELS[table.file](rng) if table.file in MODELS else read(data / f"{table.file}.csv")
    if table.judges:
        scores = scores[:, rng.choice(scores.shape[1], table.judges, replace=False)]
    item, judge = np.indices(scores.shape).reshape(2, -1) + np.array([[10_000], [20_000]])
    full = sdrank.read_ratings(
        pd.DataFrame({"item": item, "judge": judge, "score": scores.ravel()})
    )
    seen = full.select(draw_mask(table, scores, mask, rng)[full.item, full.judge])

    def ask(item: str, judge: str) -> float:
        return scores[int(item) - 10_000, int(judge) - 20_000]

    found = {}
    for strategy, budget in plan:
        merit = seen.means
        if strategy != "mean":
            run = sdrank.rank_with_budget(
                seen, ask, budget, table.top, strategy=strategy, seed=trial
            )
            merit = run.table.sort_values("item")["score"].to_numpy()
        found[strategy] = table.top * (1 - quality(merit, scores.mean(axis=1), table.top))
    return found


def repeat(job: Callable[[int], dict], table: Table, given: argparse.Namespace) -> pd.DataFrame:
    trials = range(max(2, round(given.trials * table.trial_share)))
    done = dict(run_jobs(job, trials, workers=given.workers, progress=table.name))
    return pd.DataFrame([pd.Series(done[trial]) for trial in trials])


def with_error(values: pd.Series, sign: str = "") -> str:
    mean, _, high = mean_interval(values)
    return f"{mean:{sign}.2f} ± {high - mean:.2f}"


def rivals(given: argparse.Namespace) -> None:
    rows = []
    for table in REAL:
        plan = [(name, table.budget) for name in ("mean", "oplp", "bflp", "cutoff")]
        missed = repeat(partial(played, given.data, table, "random", plan), table, given)
        ratio = missed["cutoff"].mean() / missed[["oplp", "bflp"]].mean().min()
        row = {"table": table.name, "budget": table.budget, "k": table.top, "trials": len(missed)}
        rows.append(row | missed.apply(with_error).to_dict() | {"ratio": round(ratio, 2)})
    show("Missed on shuffled panels; the ratio is to the better of OPLP and BFLP", rows)


def synthetic(given: argparse.Namespace) -> None:
    rows, plan = [], [("oplp", 100), ("bflp", 100), ("cutoff", 50)]
    for table in SYNTHETIC:
        missed = repeat(partial(played, given.data, table, "random", plan), table, given)
        rows.append({"table": table.name} | missed.apply(with_error).to_dict())
    show("Missed on noiseless tables: OPLP and BFLP with 100 requests, and cutoff with 50", rows)


def against_mean(given: argparse.Namespace) -> None:
    rows, plan = [], [("mean", 0), ("cutoff", 0)]
    for table in REAL[:-1]:
        row = {"table": table.name}
        for mask in MASKS:
            missed = repeat(partial(played, given.data, table, mask, plan), table, given)
            row[mask] = with_error(missed["cutoff"] - missed["mean"], "+")
        rows.append(row)
    show("Missed by the cutoff ranker less missed by the mean, with no extra review", rows)


def main() -> None:
    parts = {part.__name__: part for part in (rivals, synthetic, against_mean)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--part", action="append", choices=parts)
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    for name in given.part or parts:
        parts[name](given)


if __name__ == "__main__":
    main()
