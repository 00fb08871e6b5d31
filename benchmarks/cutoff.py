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
from time import perf_counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from harness import competition, fastest, show, show_machine

import sdrank
from sdrank.budget.protocols import Query, with_answers
from sdrank.data.arrays import Floats, Mask
from sdrank.experiments.comparison.dealing import Deal, split
from sdrank.experiments.comparison.methods import find_players
from sdrank.experiments.comparison.playing import play
from sdrank.experiments.paired import mean_interval
from sdrank.experiments.parallel import run_jobs
from sdrank.experiments.phule.experiment import MIT_ITEMS, MIT_JUDGES
from sdrank.metrics import ndcg, quality
from sdrank.ranking.settings import Settings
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


def draw(data: Path, table: Table, mask: str, trial: int) -> tuple[Deal, Floats]:
    """One trial's deal, and the full table."""
    rng = np.random.default_rng(trial)
    scores = MODELS[table.file](rng) if table.file in MODELS else read(data / f"{table.file}.csv")
    if table.judges:
        scores = scores[:, rng.choice(scores.shape[1], table.judges, replace=False)]
    item, judge = np.indices(scores.shape).reshape(2, -1) + 10_000
    frame = pd.DataFrame({"item": item, "judge": judge, "score": scores.ravel()})
    ratings = sdrank.read_ratings(frame)
    seen = draw_mask(table, scores, mask, rng)[ratings.item, ratings.judge]
    return split(ratings, seen, ~seen), scores


def missed(merit: Floats, scores: Floats, top: int) -> float:
    return top * (1 - quality(merit, scores.mean(axis=1), top))


def played(
    data: Path, table: Table, mask: str, plan: dict[str, list[int]], trial: int
) -> dict[tuple[str, str, int], float]:
    """Items missed and NDCG, for each group of methods in the plan at each of its budgets."""
    deal, scores = draw(data, table, mask, trial)
    found = {}
    for methods, budgets in plan.items():
        players = find_players(methods.split(), Settings())
        for one in play(deal, players, budgets, table.top, np.random.SeedSequence(trial)):
            found["missed", one.method, one.budget] = missed(one.merit, scores, table.top)
            found["ndcg", one.method, one.budget] = ndcg(one.merit, scores.mean(axis=1), table.top)
    return found


def in_batches(data: Path, table: Table, trial: int) -> dict[str, float]:
    """Items missed when `suggest` spends the budget in one batch, or in five."""
    deal, scores = draw(data, table, "random", trial)
    found = {}
    for name, rounds in (("one batch", 1), ("five batches", 5)):
        ratings = deal.seen
        for _ in range(rounds):
            batch = sdrank.suggest(ratings, table.budget // rounds, table.top)
            item = np.searchsorted(ratings.items, batch["item"])
            judge = np.searchsorted(ratings.judges, batch["judge"])
            answers = list(map(Query, item, judge, scores[item, judge]))
            ratings = with_answers(ratings, answers)
        for ranker in ("cutoff", "calibrated"):
            (player,) = find_players(f"none+{ranker}", Settings())
            found[f"{name}+{ranker}"] = missed(player.ranker(ratings), scores, table.top)
    plan = {"none+calibrated random+calibrated": [table.budget]}
    others = played(data, table, "random", plan, trial)
    return found | {key[1]: value for key, value in others.items() if key[0] == "missed"}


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
        methods = ["mean", "random", "oplp", "bflp", "cutoff"]
        plan = {" ".join(methods): [table.budget]}
        trials = repeat(partial(played, given.data, table, "random", plan), table, given)
        lost = {method: trials["missed", method, table.budget] for method in methods}
        best = min(lost["oplp"].mean(), lost["bflp"].mean())
        rows.append(
            {"table": table.name, "B": table.budget, "k": table.top, "trials": len(trials)}
            | {method: with_error(values) for method, values in lost.items()}
            | {"ratio": round(lost["cutoff"].mean() / best, 2)}
            | {"ndcg": round(trials["ndcg", "cutoff", table.budget].mean(), 3)}
        )
    show("Missed on shuffled panels; ratio to the better of OPLP and BFLP (0.6 MIT, 0.75)", rows)


def against_mean(given: argparse.Namespace) -> None:
    rows = []
    for table in REAL:
        budgets = [0, table.budget // 4, table.budget]
        for mask in MASKS:
            plan = {"cutoff cutoff+mean random": budgets}
            lost = repeat(partial(played, given.data, table, mask, plan), table, given)["missed"]
            row = {"table": table.name, "mask": mask, "mean misses": lost["random", 0].mean()}
            for label, budget in zip(("0", "B/4", "B"), budgets, strict=True):
                row[label] = with_error(lost["cutoff", budget] - lost["random", budget], "+")
            gap = lost["cutoff", table.budget] - lost["cutoff+mean", table.budget]
            rows.append(row | {"B, same reviews": with_error(gap, "+")})
    show("Missed by cutoff less missed by the mean with random requests (at most 0)", rows)


def synthetic(given: argparse.Namespace) -> None:
    rows = []
    for table in SYNTHETIC:
        plan = {"oplp bflp": [100], "cutoff": [25, 50, 100]}
        trials = repeat(partial(played, given.data, table, "random", plan), table, given)
        for measure, form in (("missed", with_error), ("ndcg", lambda v: f"{v.mean():.4f}")):
            cells = {f"{m} {b}": form(values) for (m, b), values in trials[measure].items()}
            rows.append({"table": table.name, "measure": measure} | cells)
    show("Synthetic models: cutoff at budget 50 should match OPLP and BFLP at 100", rows)


def batches(given: argparse.Namespace) -> None:
    trials = repeat(partial(in_batches, given.data, MIT), MIT, given)
    rows = [{"method": method, "missed": with_error(values)} for method, values in trials.items()]
    show("Missed on the MIT data with suggest, by the ranker after the plus", rows)


def speed(given: argparse.Namespace) -> None:
    deal, _ = draw(given.data, SYNTHETIC[0], "random", 0)
    players, seed = find_players("cutoff", Settings()), np.random.SeedSequence(0)
    seconds = {"cutoff, 200 × 30, B = 100": fastest(lambda: play(deal, players, [100], 25, seed))}
    large = sdrank.read_ratings(competition(2000, 9000, 30, seed=0))
    for budget in (20, 100):
        run = partial(sdrank.suggest, large, budget, 100)
        seconds[f"suggest {budget}, 2,000 × 300"] = fastest(run)
    for name in ("insteval", "nih_grants"):
        ratings, began = sdrank.read_ratings(given.data / f"{name}.csv"), perf_counter()
        sdrank.suggest(ratings, 20, 100, lower_is_better=name == "nih_grants")
        seconds[f"suggest 20, {name}"] = perf_counter() - began
    show_machine()
    show("Speed", [{"run": run, "seconds": round(took, 2)} for run, took in seconds.items()])


def main() -> None:
    parts = {part.__name__: part for part in (rivals, against_mean, synthetic, batches, speed)}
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
