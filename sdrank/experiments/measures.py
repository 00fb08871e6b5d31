"""How good, and how fair, one method's outcome in one trial is."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from sdrank import fairness, metrics
from sdrank.data.arrays import Floats, Mask
from sdrank.data.ratings import Ratings

# A judge's pairs grow with the square of their reviews, so each review meets only the next few.
PARTNERS = 50


class Measure(NamedTuple):
    """A function, the facts of a trial that it takes in order, and its title on a plot."""

    function: Callable[..., float]
    takes: str
    title: str


def rmse(scores: Floats, truth: Floats) -> Any:
    return np.sqrt(mean_inside((scores - truth) ** 2))


def percent_error(scores: Floats, truth: Floats) -> Any:
    return mean_inside(np.abs(metrics.percentage_error(scores, truth)))


def spearman(merit: Floats, truth: Floats) -> float:
    """The correlation of the ranks; 0 if either side ties all items."""
    one, other = (metrics.mean_ranks(each) - (len(merit) + 1) / 2 for each in (merit, truth))
    return float(one @ other / (np.sqrt((one @ one) * (other @ other)) or 1))


def rank_error(merit: Floats, truth: Floats) -> float:
    return np.abs(metrics.mean_ranks(merit) - metrics.mean_ranks(truth)).mean()


def concordance(merit: Floats, reviews: Ratings) -> float:
    """The share of pairs, scored differently by one judge, that `merit` puts in the same order.

    A judge's severity cancels within a pair. A tie in `merit` earns a half, as chance does.
    """
    place, judge, score = metrics.mean_ranks(merit)[reviews.item], reviews.judge, reviews.score
    pairs, net = 0, 0.0
    for apart in range(1, min(PARTNERS + 1, reviews.load.max())):
        said = np.sign(score[apart:] - score[:-apart]) * (judge[apart:] == judge[:-apart])
        pairs += int(np.count_nonzero(said))
        net += said @ np.sign(place[:-apart] - place[apart:])
    return (1 + net / pairs) / 2 if pairs else np.nan


def _merit(merit: Floats, truth: Floats, top: int, sign: int) -> float:
    return sign * metrics.top_merit(merit, truth, top)


# A measure applies if the trial has each fact that it takes, but those marked "?".
MEASURES = {
    "quality": Measure(metrics.quality, "merit truth top", "Quality@{}"),
    "ndcg": Measure(metrics.ndcg, "merit truth top", "NDCG@{}"),
    "tau": Measure(metrics.kendall_tau, "merit truth", "Kendall's tau"),
    "spearman": Measure(spearman, "merit truth", "rank correlation with the truth"),
    "rank_error": Measure(rank_error, "merit truth", "places from the true rank"),
    "merit": Measure(_merit, "merit truth top sign", "mean true score of the top {}"),
    "merit_share": Measure(metrics.merit_share, "merit truth top", "share of the best merit"),
    "rmse": Measure(rmse, "scores truth", "RMSE over all items"),
    "percent_error": Measure(percent_error, "scores truth", "percentage error"),
    "held_out": Measure(concordance, "merit held_out", "held-out pairs in the right order"),
    "gap": Measure(fairness.gap, "scores protected truth?", "mean error, less the others'"),
    "selection_ratio": Measure(fairness.selection_ratio, "merit protected top", "selection ratio"),
    "top_share": Measure(fairness.top_share, "merit protected top", "share of the top {}"),
    "opportunity_gap": Measure(
        fairness.opportunity_gap, "merit protected truth top", "opportunity gap"
    ),
    "exposure_ratio": Measure(fairness.exposure_ratio, "merit protected", "exposure ratio"),
    "ndkl": Measure(fairness.ndkl, "merit protected", "NDKL"),
}
FAIRNESS = [name for name, measure in MEASURES.items() if "protected" in measure.takes]


def measure(names: Iterable[str], **facts: object) -> dict[str, float]:
    """Those of the named measures that apply."""
    found = {}
    for name in names:
        function, takes, _ = MEASURES[name]
        if all(facts[fact] is not None for fact in takes.split() if not fact.endswith("?")):
            found[name] = function(*(facts[fact.rstrip("?")] for fact in takes.split()))
    return found


def mean_inside(values: Floats, inside: Mask | bool = True) -> Floats:
    """The mean of the finite values along the last axis, or NaN if there are none."""
    inside = inside & np.isfinite(values)
    count = inside.sum(axis=-1)
    return np.where(inside, values, 0).sum(axis=-1) / np.where(count, count, np.nan)
