"""Reviews sent in stages by `suggest`, against the plain mean of a fixed number of reviews.

    python benchmarks/stages.py DATA_FOLDER [--trials N] [--table NAME]... [--design NAME]...

Each trial draws up to 100 items of a fully rated table, whose mean over all its judges (at most
40, drawn too) is the truth. The measure is how many of the true top fifth a design misses; a tie
at either cut line counts as its share. The tables were collected by Naim, Tanveer, Gildea and Hoque
(MIT interviews), Netflix, VQEG, Goldberg, Roeder, Gupta and Perkins (Jester), Rao et al. (AVT) and
the authors of WordSim-353.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from harness import show
from scipy.stats import rankdata, sem

import sdrank

TABLES = (
    "mit_interview",
    "nflx_public",
    "vqeg_frtv_525_high",
    "jester_dense",
    "avt_uhd1_test1",
    "wordsim353_set1",
)
MEANS = (3, 4, 5, 6, 7)
# The first stage's reviews an item, the further reviews an item on average, and their batches.
DESIGNS = {
    "3+0": (3, 0, 0),
    "2+1 in 1": (2, 1, 1),
    "2+1 in 3": (2, 1, 3),
    "2+1 in 6": (2, 1, 6),
    "2+3 in 3": (2, 3, 3),
    "3+2 in 3": (3, 2, 3),
    "4+1 in 3": (4, 1, 3),
}
HEADLINE = ("3+0", "2+1 in 1", "2+1 in 3")


@cache
def read(path: Path) -> np.ndarray:
    return sdrank.read_ratings(path).matrix()


def chosen(merit: np.ndarray, top: int) -> np.ndarray:
    """Each item's chance of a place if ties are broken by lot."""
    first, last = (rankdata(-merit, method) for method in ("min", "max"))
    return np.clip((top - first + 1) / (last - first + 1), 0, 1)


def missed(merit: np.ndarray, truth: np.ndarray, top: int) -> float:
    """A winner is wrong only if it lies below the true cut line, or is one tied item too many."""
    ours, line = chosen(merit, top), np.sort(truth)[-top]
    tied = min(ours[truth == line].sum(), top - (truth > line).sum())
    return float(top - ours[truth > line].sum() - tied)


def staged(scores: np.ndarray, top: int, design: str, seed: int) -> dict[str, float]:
    """What the design misses, and the gain that its later stages promised and delivered."""
    items, (first, further, batches) = len(scores), DESIGNS[design]
    names = [
        [f"{number:03}{kind}" for number in range(size)]
        for kind, size in zip("ij", scores.shape, strict=True)
    ]

    def answered(pairs: pd.DataFrame) -> pd.DataFrame:
        item, judge = (pairs[kind].str[:3].astype(int) for kind in ("item", "judge"))
        return pairs[["item", "judge"]].assign(score=scores[item, judge])

    def wrong(reviews: pd.DataFrame) -> float:
        ranks = sdrank.solve(reviews).table.set_index("item")["rank"].reindex(names[0])
        return missed(-ranks.astype(float).fillna(items).to_numpy(), scores.mean(axis=1), top)

    reviews, promised = answered(sdrank.assign(*names, first, seed=seed).table), 0.0
    before = wrong(reviews)
    if not batches:
        return {design: before}
    for part in np.array_split(np.arange(further * items), batches):
        stage = sdrank.next_stage(reviews, len(part), top)
        reviews, promised = pd.concat([reviews, answered(stage.table)]), promised + stage.gain
    after = wrong(reviews)
    return {design: after, f"{design}: promised": promised, f"{design}: gained": before - after}


def trial(table: np.ndarray, designs: list[str], seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    scores = rng.permutation(rng.permutation(table)[:100], axis=1)[:, :40]
    truth, top = scores.mean(axis=1), round(len(scores) / 5)
    found = {}
    for count in MEANS:
        draws = (rng.permuted(scores, axis=1)[:, :count].mean(axis=1) for _ in range(20))
        found[f"mean of {count}"] = np.mean([missed(one, truth, top) for one in draws])
    for design in designs:
        found |= staged(scores, top, design, seed)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0, help="The first trial's seed.")
    parser.add_argument("--table", action="append")
    parser.add_argument("--design", action="append", choices=DESIGNS)
    given = parser.parse_args()
    seeds, designs = range(given.seed, given.seed + given.trials), given.design or list(HEADLINE)
    results = {
        name: pd.DataFrame(trial(read(given.data / f"{name}.csv"), designs, seed) for seed in seeds)
        for name in given.table or TABLES
    }
    results["all"] = sum(results.values()) / len(results)
    rows = [
        {"table": name}
        | {
            column: f"{values.mean():.2f}" + f" ± {1.96 * sem(values):.2f}" * (column in DESIGNS)
            for column, values in trials.items()
        }
        for name, trials in results.items()
    ]
    table = pd.DataFrame(rows).set_index("table")
    gains = table.columns.str.contains(":")
    title = f"Missed of the true top fifth, over {given.trials} trials, with 95% intervals"
    show(title, table.loc[:, ~gains].reset_index().to_dict("records"))
    show("Wrong winners put right", table.loc[:, gains].reset_index().to_dict("records"))


if __name__ == "__main__":
    main()
