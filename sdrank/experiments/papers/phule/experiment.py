"""Section 6 of the paper: ten methods on two synthetic models and the MIT interviews."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from os import PathLike
from typing import Any, NamedTuple

import pandas as pd

from sdrank.budget import STRATEGIES
from sdrank.data.errors import InputError
from sdrank.experiments.datasets import Dataset
from sdrank.experiments.methods import Method, as_method
from sdrank.experiments.results import StudyResult
from sdrank.experiments.study import Study
from sdrank.io.reading import read_ratings
from sdrank.simulation.draw import load_scenario
from sdrank.simulation.masks import block_panels

TRIALS, QUICK_TRIALS = 100, 2
TOP, OTHER_TOPS = 25, (20, 50)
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
METHODS = BASELINES | {OPLP: "oplp", BFLP: "bflp-paper"}

# The authors' code differs from the paper in two ways. Each is also tried without the other.
AUTHORS, AUTHORS_RANDOM = "BFLP, authors' code", f"{RANDOM} + penalised NNC"
_CODE: Any = STRATEGIES["bflp-authors"]
VARIANTS = {
    "BFLP, quick": "bflp",
    AUTHORS: "bflp-authors",
    "BFLP, only zero-filled": Method(replace(_CODE, penalty=0.0)),
    "BFLP, only penalised": Method(replace(_CODE, zero_fill=False)),
    "OPLP + penalised NNC": "oplp+nuclear-authors",
    AUTHORS_RANDOM: "random+nuclear-authors",
}

SYNTHETIC = ("synthetic 1", "synthetic 2")
LARGE = ("synthetic 1, 500 items", "synthetic 2, 500 items")
MIT = "MIT"


class Experiment(NamedTuple):
    """What every trial measured."""

    curves: pd.DataFrame
    """A row a file, trial, method and budget, with quality and ndcg at `TOP`."""
    finals: pd.DataFrame
    """At the full budget, a row a file, trial, method and top: quality, ndcg and rank_error."""
    ranks: pd.DataFrame
    """At the full budget: each item's rank in the first trial, and the true top ten's in all."""

    @classmethod
    def of(cls, results: Sequence[StudyResult]) -> Experiment:
        # No method of the paper depends on k, so one ranking serves each of them.
        tops = TOP, *OTHER_TOPS
        finals = _tidy(_final(one.at_top(k)).assign(top=k) for one in results for k in tops)
        ranks = _tidy(_final(one.scores).query("trial == 0 or true_rank <= 10") for one in results)
        ranks = ranks.drop(columns=["group", "truth", "score"])
        return cls(_tidy(one.measures for one in results), finals, ranks)


def studies(quick: bool, seed: int, mit: str | PathLike[str] | None) -> list[Study]:
    """With 500 items there are a quarter as many trials; the paper does not say."""
    trials = QUICK_TRIALS if quick else TRIALS
    study = partial(_study, seed=seed << 32)
    planned = [study(_synthetic(SYNTHETIC, 200), METHODS, [0, 25, 50, 75, 100], trials)]
    if mit is not None:
        planned.append(study({MIT: _mit(mit)}, METHODS | VARIANTS, [0, 10, 30, 50, 70], trials))
    return [*planned, study(_synthetic(LARGE, 500), METHODS, [100], ceil(trials / 4))]


def _study(
    files: Mapping[str, Dataset],
    methods: Mapping[str, Any],
    budgets: list[int],
    trials: int,
    seed: int,
) -> Study:
    models = {name: as_method(method).within for name, method in methods.items()}
    measures = "quality", "ndcg", "rank_error"
    return Study(files, models, {"budget": budgets}, trials, seed, top=TOP, measures=measures)


def _synthetic(names: Sequence[str], items: int) -> dict[str, Dataset]:
    scenarios = (load_scenario(f"synthetic{model}", items=items) for model in (1, 2))
    return {
        name: Dataset(scenario, mask="ordered-panels", panel_count=PANELS)
        for name, scenario in zip(names, scenarios, strict=True)
    }


def _mit(path: str | PathLike[str]) -> Dataset:
    ratings = read_ratings(path)
    items, judges = sum(MIT_ITEMS), sum(MIT_JUDGES)
    if (len(ratings.items), len(ratings.judges), len(ratings)) != (items, judges, items * judges):
        raise InputError(
            f"{path} has {len(ratings):,} scores of {len(ratings.items):,} items. The MIT data "
            f"has {items} interviews, each scored by the same {judges} judges.",
            "Give that table.",
            code="not-mit",
            place=str(path),
        )
    return Dataset(ratings, mask=block_panels(MIT_ITEMS, MIT_JUDGES))


def _final(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["budget"] == table["budget"].max()]


def _tidy(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, ignore_index=True)
    table = table.assign(method=table["model"]).rename(columns={"case": "file"})
    return table.drop(columns=["generator", "model"])
