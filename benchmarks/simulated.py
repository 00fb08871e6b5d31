"""Favouritism and the coverage of intervals, on simulated competitions with a known truth.

python benchmarks/simulated.py [DATA_FOLDER]
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from harness import show

from sdrank import calibrate, solve
from sdrank.data.ranks import competition_ranks
from sdrank.io.reading import read_ratings
from sdrank.model import Calibration
from sdrank.ranking.diagnostics.uncertainty import intervals
from sdrank.ranking.ranking import rank_items
from sdrank.ranking.settings import Settings
from sdrank.simulation.draw import simulate

OWN_GROUP = Calibration(favouritism="own-group")
MODELS = ["calibrated", "quadratic", "absolute"]
COMPETITIONS: dict[str, tuple[str, dict[str, Any], list[str]]] = {
    "58 items, 63 judges of 4": ("competition", {}, MODELS),
    "12 items, 6 judges of 6": ("competition", {"items": 12, "judges": 6, "load": 6}, MODELS[:1]),
    "12 separate panels": ("scenario1", {"severity": 1.0}, MODELS[:1]),
    "3 separate panels": ("scenario1", {"severity": 1.0, "judges": 9, "load": 20}, MODELS[:1]),
    "3 seeded heats": (
        "scenario1",
        {"severity": 1.0, "judges": 9, "load": 20, "assignment": "seeded"},
        MODELS[:1],
    ),
    "Goel's scenario 2, f = 20": (
        "scenario2",
        {"load": 20, "assignment": "random"},
        ["favouritism"],
    ),
}


def group_errors(trials: int) -> None:
    squares = []
    for seed in range(trials):
        ratings, truth = simulate("scenario2", seed=seed, load=20, assignment="random")
        scores = {"mean": ratings.means}
        for name in ("quadratic", "calibrated", "favouritism"):
            scores[name] = rank_items(ratings, Settings(model=name, scale=(1, 10))).scores
        squares.append(pd.DataFrame(scores, ratings.item_group).sub(truth.to_numpy(), axis=0) ** 2)
    rmse = pd.concat(squares).groupby(level=0).mean().pow(0.5).round(3)
    rows = rmse.rename_axis("group").reset_index().to_dict("records")
    show("RMSE in Goel's scenario 2, f = 20, random assignment", rows)


def effect_coverage(trials: int) -> None:
    rows = []
    for load in (5, 20):
        for effect in (0.0, 2.0):
            options = {"load": load, "outgroup": -effect, "severity": 1.0, "clip": False}
            drawn = [
                simulate("scenario2", seed=seed, assignment="random", **options).ratings
                for seed in range(trials)
            ]
            found = [each for r in drawn if (each := calibrate(r, OWN_GROUP).favouritism)]
            held = [each.low <= effect <= each.high for each in found]
            rows.append(
                {
                    "f": load,
                    "true effect": effect,
                    "mean estimate": f"{np.mean([each.estimate for each in found]):.2f}",
                    "covered": f"{np.mean(held):.1%}",
                }
            )
    show("The 90% interval of the own-group effect, without clipping", rows)


def judge_coverage(trials: int) -> None:
    """Each judge has a severity and a favouritism of their own, which the intervals should hold."""
    held = []
    for seed in range(trials):
        options = {"items": 60, "judges": 20, "load": 30, "outgroup": 0, "clip": False}
        ratings = simulate("scenario2", seed=seed, assignment="random", **options).ratings
        severity, favouritism = np.random.default_rng([seed, 1]).normal([[0], [1]], 0.8, (2, 20))
        own = ratings.item_group[ratings.item] == ratings.judge_group[ratings.judge]
        # A judge's severity is on the judge's own mix of reviews.
        mix = own - (np.bincount(ratings.judge, own) / ratings.load)[ratings.judge]
        added = favouritism[ratings.judge] * mix + (own - mix) - severity[ratings.judge]
        judges = solve(replace(ratings, score=ratings.score + added), "favouritism").judges
        truths = {"severity": severity - severity.mean(), "favouritism": favouritism}
        held.append(
            {
                name: ((judges[f"{name}_low"] <= true) & (true <= judges[f"{name}_high"])).mean()
                for name, true in truths.items()
            }
        )
    show(
        "The judges' own 90% intervals", [pd.DataFrame(held).mean().map("{:.1%}".format).to_dict()]
    )


def covered(scenario: str, changes: dict[str, Any], model: str, clip: bool, seed: int) -> list[Any]:
    """The shares of true scores and of true ranks inside their intervals."""
    ratings, truth = simulate(scenario, seed=seed, clip=clip, **changes)
    settings = Settings(model=model, scale=(1, 10) if clip else None, top=5, seed=seed)
    found = intervals(rank_items(ratings, settings))[ratings.rated]
    true = truth.to_numpy()[ratings.rated]
    rank = competition_ranks(true)
    return [
        np.mean((found["low"] <= true) & (true <= found["high"])),
        np.mean((found["rank_low"] <= rank) & (rank <= found["rank_high"])),
    ]


def interval_coverage(trials: int) -> None:
    rows = []
    for label, (scenario, changes, models) in COMPETITIONS.items():
        for model in models:
            row = {"competition": label, "model": model}
            for clip, suffix in ((False, ""), (True, ", clipped")):
                shares = [covered(scenario, changes, model, clip, seed) for seed in range(trials)]
                for name, share in zip(("score", "rank"), np.mean(shares, axis=0), strict=True):
                    row[name + suffix] = f"{share:.1%}"
            rows.append(row)
    show("How often the 90% intervals hold the truth", rows)


@click.command(help=__doc__)
@click.argument("data", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--trials", default=100, show_default=True, help="Competitions for each figure.")
def main(data: Path | None, trials: int) -> None:
    interval_coverage(trials)
    judge_coverage(trials)
    group_errors(trials)
    effect_coverage(4 * trials)
    if data:
        found = calibrate(read_ratings(data / "skating_2016_17.csv"), OWN_GROUP).favouritism
        print(f"\nCompatriots in figure skating, 2016–17: {found}")


if __name__ == "__main__":
    main()
