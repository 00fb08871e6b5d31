"""Do the default model and `suggest` put a noisier or less reviewed group at a disadvantage?

    python benchmarks/fairness_defaults.py [--trials N]

Both groups have the same true scores, and no judge is biased.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from harness import show

import sdrank
from sdrank.experiments.datasets import Dataset

ITEMS, JUDGES, MINORITY, BUDGET = 100, 30, 30, 60
PROTECTED = np.arange(ITEMS) < MINORITY
MEASURES = ("merit_share", "selection_ratio", "opportunity_gap")


def full_table(seed, noise):
    rng = np.random.default_rng(seed)
    truth, severity = rng.normal(5, 1, ITEMS), rng.normal(0, 0.5, JUDGES)
    scores = rng.normal(truth[:, None] - severity, np.where(PROTECTED, noise, 1)[:, None])
    item, judge = np.indices(scores.shape).reshape(2, -1)
    names = pd.Series(item).map("P{:03}".format)
    groups = np.where(PROTECTED, "minority", "majority")[item]
    frame = pd.DataFrame({"item": names, "judge": judge, "score": scores.ravel()})
    return sdrank.read_ratings(frame.assign(item_group=groups)), pd.Series(truth, names.unique())


def dataset(noise, reviews, top):
    """`reviews` are those of an item of the minority, and of any other."""
    order = np.random.default_rng(0).random((ITEMS, JUDGES)).argsort(axis=1)
    seen = order < np.where(PROTECTED, *reviews)[:, None]
    return Dataset(partial(full_table, noise=noise), mask=seen, top=top)


def suggested(desk, rng):
    """Ask for one batch, as a chair would."""
    ratings = desk.ratings
    batch = sdrank.suggest(ratings, desk.remaining, desk.top)
    for item, judge in zip(batch["item"], batch["judge"], strict=True):
        desk.ask(ratings.items.searchsorted(item), ratings.judges.searchsorted(judge))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    study = sdrank.Study(
        generators={
            "noisier": lambda top: dataset(2.5, (4, 4), top),
            "less reviewed": lambda top: dataset(1, (2, 5), top),
        },
        models={
            "mean": "mean",
            "calibrated": "calibrated",
            "cutoff ranker": sdrank.Method(ranker="cutoff"),
            "random reviews": sdrank.Method("random", "calibrated", BUDGET),
            "suggest": sdrank.Method(suggested, "calibrated", BUDGET),
        },
        grid={"top": [20, 75]},
        trials=parser.parse_args().trials,
        protect="minority",
        measures=MEASURES,
    )
    compact = sdrank.run_study(study, workers=1).compact
    show("Each mean, and its difference from the plain mean's", compact.to_dict("records"))


if __name__ == "__main__":
    main()
