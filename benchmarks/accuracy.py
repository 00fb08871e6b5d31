"""How well each method recovers a full panel's mean from a few of its reviews.

python benchmarks/accuracy.py DATA_FOLDER [--held-out]

The priors were chosen on the tables in TUNED_ON and WITH_TRUTH, and not on those in HELD_OUT.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
import rivals
from harness import show
from numpy.random import Generator

from sdrank.data.arrays import Floats
from sdrank.data.ratings import Ratings
from sdrank.io.reading import read_ratings
from sdrank.ranking.ranking import rank_items
from sdrank.ranking.settings import Settings
from sdrank.simulation import masks

TUNED_ON = (
    "mit_interview",
    "nflx_public",
    "vqeg_frtv_525_high",
    "jester_dense",
    "skating_2018_men_short",
    "aibs_panel",
    "eurovision_2019_jurors",
)
HELD_OUT = ("wordsim353_set1", "avt_uhd1_test1", "chopin_2025_all")
WITH_TRUTH = ("class_peer_exp1", "movie_reviews_amt", "snow_valence")
DESIGNS = {
    "random": "three random reviews an item",
    "panels": "disjoint panels of three judges, drawn at random",
    "seeded": "disjoint panels of three judges, seeded by strength",
    "reversed": "five reviews an item, one judge in ten in reverse",
    "careless": "five reviews an item, one judge in ten at random",
}
PEERS = {
    "mean": rivals.mean,
    "median": rivals.median,
    "z-scores": rivals.z_scores,
    "mixed model": rivals.mixed_model,
    "sureal": rivals.sureal,
    "sureal, screened": rivals.sureal_screened,
}


def sd_model(name: str, ratings: Ratings) -> Floats:
    return rank_items(ratings, Settings(model=name)).scores


METHODS: dict[str, Callable[[Ratings], Floats]] = PEERS | {
    name: partial(sd_model, name) for name in ("quadratic", "absolute", "huber", "calibrated")
}


def draw(full: Floats, design: str, judges: int, rng: Generator) -> Floats:
    """The table as a committee of at most `judges` would have filled it in."""
    table = full[:, rng.permutation(full.shape[1])[:judges]]
    if design in ("panels", "seeded"):
        panels = min(table.shape[1] // 3, len(table) // 5, rng.integers(3, 9))
        table = table[:, : 3 * panels]
        if design == "panels":
            seen = masks.random_panels(table.shape, panels, rng)
        else:
            seen = masks.seeded_panels(np.nanmean(full, axis=1), 3 * panels, panels, rng)
    else:
        seen = masks.random_reviews(table.shape, 3 if design == "random" else 5, rng)
    bad = table[:, : max(round(table.shape[1] / 10), 1)]
    low, high = np.nanmin(full), np.nanmax(full)
    if design == "reversed":
        bad[:] = low + high - bad
    elif design == "careless":
        bad[:] = rng.uniform(low, high, bad.shape)
    return np.where(seen, table, np.nan)


def errors(full: Floats, table: Floats, methods: list[str]) -> list[float]:
    """Each method's 1 − r² against the full panel's mean."""
    item, judge = np.nonzero(~np.isnan(table))
    frame = pd.DataFrame({"item": item, "judge": judge, "score": table[item, judge]})
    ratings = read_ratings(frame)
    truth = np.nanmean(full, axis=1)[ratings.items.astype(int)]
    found = [METHODS[name](ratings) for name in methods]
    return [error_of(each, truth) for each in found]


def error_of(scores: Floats, truth: Floats) -> float:
    return 1 - np.corrcoef(scores, truth)[0, 1] ** 2 if np.ptp(scores) else 1.0


def read(path: Path) -> Ratings:
    return read_ratings(pd.read_csv(path, keep_default_na=False)[["item", "judge", "score"]])


def against_outside_truth(data: Path, methods: list[str]) -> None:
    ratios = {}
    for name in WITH_TRUTH:
        ratings = read(data / f"{name}.csv")
        truth = pd.read_csv(data / f"{name}.csv").groupby("item")["truth"].first()[ratings.items]
        known = truth.notna().to_numpy()
        found = {each: error_of(METHODS[each](ratings)[known], truth[known]) for each in methods}
        ratios[name] = pd.Series(found) / found["mean"]
    rows = pd.DataFrame(ratios).map("{:.3f}".format).reset_index(names="method").to_dict("records")
    show("Error over the plain mean's, against a truth from outside the table", rows)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--trials", default=30, show_default=True, help="Masks of each table.")
@click.option("--judges", default=20, show_default=True, help="The most judges drawn for a mask.")
@click.option("--design", "designs", multiple=True, type=click.Choice(list(DESIGNS)))
@click.option("--method", "chosen", multiple=True, type=click.Choice(list(METHODS)))
@click.option("--seed", default=0, show_default=True)
@click.option("--held-out", is_flag=True, help="Use the tables on which no prior was chosen.")
def main(
    data: Path,
    trials: int,
    judges: int,
    designs: list[str],
    chosen: list[str],
    seed: int,
    held_out: bool,
) -> None:
    methods = list(dict.fromkeys(["mean", *(chosen or METHODS)]))
    names = HELD_OUT if held_out else TUNED_ON
    tables = {name.split("_")[0]: read(data / f"{name}.csv").matrix() for name in names}
    for design in designs or DESIGNS:
        error = pd.DataFrame(index=pd.Index(methods, name="method"))
        for name, full in tables.items():
            rng = np.random.default_rng(seed)
            drawn = [errors(full, draw(full, design, judges, rng), methods) for _ in range(trials)]
            error[name] = np.mean(drawn, axis=0)
        ratio = error / error.loc["mean"]
        ratio.loc["each table's best peer"] = ratio[ratio.index.isin(PEERS)].min()
        ratio["geometric mean"] = np.exp(np.log(ratio).mean(axis=1))
        rows = ratio.map("{:.3f}".format).reset_index().to_dict("records")
        show(f"Error over the plain mean's: {DESIGNS[design]}", rows)
    if not held_out and not designs:
        against_outside_truth(data, methods)


if __name__ == "__main__":
    main()
