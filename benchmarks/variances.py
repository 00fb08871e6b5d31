"""The variance components with the priors off, against statsmodels' crossed mixed model.

python benchmarks/variances.py DATA_FOLDER
"""

import warnings
from functools import partial
from pathlib import Path

import click
import numpy as np
from harness import fastest, show, show_machine
from rivals import PLAIN_REML
from statsmodels.regression.mixed_linear_model import MixedLM, MixedLMResults, VCSpec

from sdrank import calibrate
from sdrank.data.ratings import Ratings
from sdrank.io.reading import read_ratings
from sdrank.simulation.draw import simulate


def ours(ratings: Ratings) -> list[float]:
    fit = calibrate(ratings, PLAIN_REML, panels="random")
    return [fit.item_variance, fit.judge_variance, fit.noise_variance]


def theirs(ratings: Ratings, method: str) -> MixedLMResults:
    """Matrices spare statsmodels its formula parser."""
    blocks = [np.eye(codes.max() + 1)[codes] for codes in (ratings.item, ratings.judge)]
    names = [[list(range(block.shape[1]))] for block in blocks]
    crossed = VCSpec(["item", "judge"], names, [[block] for block in blocks])
    ones = np.ones(len(ratings))
    with warnings.catch_warnings(action="ignore"):
        return MixedLM(ratings.score, ones, groups=ones, exog_vc=crossed).fit(method=method)


def their_best(ratings: Ratings) -> tuple[list[float], float]:
    """The likeliest variances of any optimiser, and the time of the fastest that comes close."""
    fits = {method: theirs(ratings, method) for method in ("bfgs", "lbfgs", "powell")}
    best = max(fits.values(), key=lambda fit: fit.llf)
    close = [method for method, fit in fits.items() if fit.llf > best.llf - 0.01]
    seconds = min(fastest(partial(theirs, ratings, method)) for method in close)
    return [*best.vcomp, best.scale], seconds


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    show_machine()
    tables = {"simulated competition": simulate("competition").ratings}
    for name in ("conference_reviews", "aibs_grants", "aibs_panel", "mit_interview", "nflx_public"):
        tables[name] = read_ratings(data / f"{name}.csv")
    rows = []
    for name, ratings in tables.items():
        (expected, slow), quick = their_best(ratings), fastest(partial(ours, ratings))
        found = np.array(ours(ratings))
        gap = np.abs(found - expected).max() / found.sum()
        rows.append(
            {
                "table": name,
                "item, judge, noise": ", ".join(f"{each:.4g}" for each in found),
                "largest gap / total": f"{gap:.3%}",
                "statsmodels ms": f"{1000 * slow:.0f}",
                "sdrank ms": f"{1000 * quick:.1f}",
                "times as fast": f"{slow / quick:.0f}",
            }
        )
    show("Variance components by REML", rows)


if __name__ == "__main__":
    main()
