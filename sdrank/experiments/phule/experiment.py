"""Section 6 of the paper: ten methods on two synthetic models and the MIT interviews."""

from math import ceil
from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdrank.data.errors import InputError
from sdrank.data.ratings import Ratings
from sdrank.experiments.comparison.dealing import split
from sdrank.experiments.comparison.measuring import measure, rank_table
from sdrank.experiments.comparison.methods import find_players
from sdrank.experiments.comparison.playing import play
from sdrank.experiments.parallel import run_jobs
from sdrank.io.reading import read_ratings
from sdrank.metrics import mean_ranks, ndcg, quality
from sdrank.ranking.settings import Settings
from sdrank.simulation.draw import simulate
from sdrank.simulation.masks import block_panels, ordered_panels

TOP = 25
OTHER_TOPS = (20, 50)
PANELS = 5
MIT_ITEMS, MIT_JUDGES = (34, 34, 35, 35), (2, 3, 2, 2)

MEAN, RANDOM, OPLP, BFLP = "Blk-SA", "Blk-rand-Bgt", "OPLP", "BFLP"
COMPLETED = " + NNC"
_PLAIN = {
    MEAN: "none",
    RANDOM: "random",
    "Blk-Lc-Bgt": "coherence",
    "Blk-rand-Lc-Bgt": "random-coherence",
}
BASELINES = _PLAIN | {name + COMPLETED: f"{text}+nuclear" for name, text in _PLAIN.items()}
METHODS = BASELINES | {OPLP: "oplp", BFLP: "bflp"}

SYNTHETIC = ("synthetic 1", "synthetic 2")
LARGE = ("synthetic 1, 500 items", "synthetic 2, 500 items")
MIT = "MIT"


class Dataset(NamedTuple):
    """A fully rated table, or the name of the scenario that draws one for each trial."""

    name: str
    table: Ratings | str
    items: int
    budgets: tuple[int, ...]


class Experiment(NamedTuple):
    """What every trial measured."""

    curves: pd.DataFrame
    """A row a file, trial, method and budget, with quality and ndcg at `TOP`."""
    finals: pd.DataFrame
    """At the full budget, a row a file, trial, method and top: quality, ndcg and rank_error."""
    ranks: pd.DataFrame
    """At the full budget: each item's rank in the first trial, and the true top ten's in all."""


def choose_datasets(mit: str | PathLike[str] | None) -> list[Dataset]:
    """The paper's datasets, with the MIT interviews if their path is given."""
    scenarios = ("synthetic1", "synthetic2")
    budgets = (0, 25, 50, 75, 100)
    datasets = [Dataset(*pair, 200, budgets) for pair in zip(SYNTHETIC, scenarios, strict=True)]
    if mit is not None:
        datasets.append(Dataset(MIT, _read_mit(mit), sum(MIT_ITEMS), (0, 10, 30, 50, 70)))
    return datasets + [Dataset(*pair, 500, (100,)) for pair in zip(LARGE, scenarios, strict=True)]


def run_experiment(
    datasets: list[Dataset], trials: int, seed: int, workers: int | None
) -> Experiment:
    """Run each method `trials` times, or a quarter as often on 500 items (the paper is silent)."""
    jobs = [
        (dataset, trial, seed)
        for dataset in datasets
        for trial in range(ceil(trials / 4) if dataset.name in LARGE else trials)
    ]
    done = dict(run_jobs(_run, jobs, workers=workers, progress="Phule et al."))
    tables = zip(*(done[job] for job in jobs), strict=True)
    return Experiment(*(pd.concat(parts, ignore_index=True) for parts in tables))


def _read_mit(path: str | PathLike[str]) -> Ratings:
    ratings = read_ratings(path)
    items, judges = sum(MIT_ITEMS), sum(MIT_JUDGES)
    if (len(ratings.items), len(ratings.judges), len(ratings)) != (items, judges, items * judges):
        raise InputError(
            f"{path} has {len(ratings):,} scores of {len(ratings.items):,} items. The MIT data "
            f"has {items} interviews, each scored by the same {judges} judges. Give that table."
        )
    return ratings


def _run(job: tuple[Dataset, int, int]) -> Experiment:
    dataset, trial, seed = job
    for_table, for_strategies = np.random.SeedSequence([seed, trial]).spawn(2)
    if isinstance(dataset.table, Ratings):
        ratings, panels = dataset.table, block_panels(MIT_ITEMS, MIT_JUDGES)
    else:
        drawn = int(for_table.generate_state(1)[0])
        ratings = simulate(dataset.table, seed=drawn, items=dataset.items, panels=1).ratings
        panels = ordered_panels((dataset.items, len(ratings.judges)), PANELS)
    seen, truth = panels[ratings.item, ratings.judge], ratings.means
    deal = split(ratings, seen, ~seen)
    outcomes = play(deal, find_players(METHODS, Settings()), dataset.budgets, TOP, for_strategies)

    # No method of the paper depends on k, so one ranking serves each of them.
    last = [outcome for outcome in outcomes if outcome.budget == dataset.budgets[-1]]
    finals = pd.DataFrame(
        {
            "method": outcome.method,
            "top": top,
            "quality": quality(outcome.merit, truth, top),
            "ndcg": ndcg(outcome.merit, truth, top),
            "rank_error": np.abs(mean_ranks(outcome.merit) - mean_ranks(truth)).mean(),
        }
        for outcome in last
        for top in (TOP, *OTHER_TOPS)
    )
    ranks = rank_table(last, truth, ratings)
    tables = (
        measure(outcomes, truth, deal.held_out, TOP).drop(columns="seconds"),
        finals,
        ranks if trial == 0 else ranks[ranks["true_rank"] <= 10],
    )
    return Experiment(*(table.assign(file=dataset.name, trial=trial) for table in tables))
