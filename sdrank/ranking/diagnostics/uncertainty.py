"""How sure each score and rank is, under any model.

The mixed model behind calibration says how far the judges' corrected mean is from the truth.
A model's own departure from that mean is a further error, and widens its intervals.
"""

from __future__ import annotations

from dataclasses import fields

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sdrank.data.arrays import Floats, Ints
from sdrank.inference.favouritism import COVERAGE
from sdrank.inference.posterior import Posterior, fit_posterior
from sdrank.inference.scenarios import Scenario, draw_scenarios
from sdrank.model.fitted import Calibration
from sdrank.ranking.diagnostics.uncertainty_comparisons import comparison_errors
from sdrank.ranking.ranking import Ranking

_DRAWN_CELLS = 8e6
_DRAWS = 200, 4000
"""The least and most rankings drawn; between them, as many as make up `_DRAWN_CELLS`."""


def intervals(ranking: Ranking) -> pd.DataFrame:
    """90% intervals for each item's true score and rank, and its chance of being in the top k.

    The rows follow `ranking.ratings.items`, with NaN where an item is unrated. Ranks and `p_top`
    are within each category, and `p_top` is NaN if the settings name no `top`.
    """
    ratings, settings = ranking.ratings, ranking.settings
    rated, rng = ratings.rated, np.random.default_rng(settings.seed)
    scores, ranks = ranking.scores[rated], ranking.ranks[rated]
    scenarios = _scenarios(ranking, rng)
    chances = np.array([each.chance for each in scenarios])
    departures = scores - np.array([each.fair for each in scenarios])
    # A model may put the whole scale at another level, which is no error in any one item.
    departures -= np.mean(chances @ departures)
    reach = _reach(departures, np.array([each.error for each in scenarios]), chances)
    low, high = np.clip([scores - reach, scores + reach], *(settings.scale or (-np.inf, np.inf)))
    labels = np.zeros(len(scores)) if ratings.category is None else ratings.category[rated]
    category = pd.factorize(labels)[0]
    sign = -1 if settings.lower_is_better else 1
    drawn = _draw_ranks(scenarios, chances @ departures, sign, category, rng)
    drawn.sort(axis=0)
    tail = int(len(drawn) * (1 - COVERAGE) / 2)
    found = pd.DataFrame({"rank_low": drawn[tail], "rank_high": drawn[-1 - tail]}, dtype=float)
    found["p_top"] = np.nan if settings.top is None else (drawn <= settings.top).mean(axis=0)
    # Items with equal reviews differ only by the luck of the draws.
    twins = found.groupby([category, ranks, reach.astype(np.float32)], sort=False).transform("mean")
    table = np.full((len(rated), 5), np.nan)
    best, worst = twins["rank_low"].round(), twins["rank_high"].round()
    columns = low, high, np.minimum(best, ranks), np.maximum(worst, ranks), twins["p_top"]
    table[rated] = np.column_stack(columns)
    return pd.DataFrame(table, columns=["low", "high", "rank_low", "rank_high", "p_top"])


def _posterior(ranking: Ranking) -> Posterior:
    if ranking.fit is not None and ranking.fit.posterior is not None:
        return ranking.fit.posterior
    adjustments = ranking.model.adjustments
    favouritism = "own-group" if adjustments is not None and adjustments.effects else "none"
    return fit_posterior(ranking.ratings, Calibration(favouritism), ranking.settings.panels)


def _scenarios(ranking: Ranking, rng: np.random.Generator) -> list[Scenario]:
    """Scenarios for every rated item: from its scores if it has any, else from its comparisons."""
    ratings = ranking.ratings
    scored = ratings.reviews[ratings.rated] > 0
    if scored.all():
        return draw_scenarios(_posterior(ranking), rng)
    scores, error = ranking.scores[ratings.rated], comparison_errors(ranking)[ratings.rated]
    compared = Scenario(1.0, scores, error, scores[None], error, np.ones(len(scores)))
    if not scored.any():
        return [compared]

    def merged(scenario: Scenario, name: str) -> Floats:
        values = getattr(scenario, name)
        whole = np.broadcast_to(getattr(compared, name), (*values.shape[:-1], len(scored))).copy()
        whole[..., scored] = values
        return whole

    arrays = [field.name for field in fields(Scenario)[1:]]
    return [
        Scenario(each.chance, *(merged(each, name) for name in arrays))
        for each in draw_scenarios(_posterior(ranking), rng)
    ]


def _reach(bias: Floats, error: Floats, chances: Floats) -> Floats:
    """The half-width that holds 90% of each item's mixture of normal errors, by bisection."""
    from scipy.special import ndtr

    step = (np.abs(bias) + 2 * error).max(axis=0) / 2
    reach = step.copy()
    for _ in range(16):
        held = chances @ (ndtr((reach - bias) / error) - ndtr((-reach - bias) / error))
        step /= 2
        reach += np.where(held < COVERAGE, step, -step)
    return reach


def _draw_ranks(
    scenarios: list[Scenario],
    departure: Floats,
    sign: int,
    category: Ints,
    rng: np.random.Generator,
) -> NDArray[np.int32]:
    """Draws × items: the ranks of plausible true scores, within each category."""
    size = len(category)
    count = int(np.clip(_DRAWN_CELLS / size, *_DRAWS))
    ends = np.round(np.cumsum([each.chance for each in scenarios]) * count).astype(int)
    places = np.arange(size) + 1 - np.searchsorted(np.sort(category), np.sort(category))
    ranks = np.empty((count, size), dtype=np.int32)
    for scenario, rows in zip(scenarios, np.split(np.arange(count), ends[:-1]), strict=True):
        for batch in np.array_split(rows, len(rows) * size // 1_000_000 + 1):
            merit = scenario.merit[batch % len(scenario.merit)]
            merit += scenario.spread * rng.standard_normal(merit.shape)
            # The draws centre on the model's own view, in doubt by as much as it departs.
            merit += rng.normal(1, 1, (len(batch), 1)) * (scenario.trust * departure)
            order = np.argsort(-sign * merit, axis=1)
            if category.any():
                within = np.argsort(category[order], axis=1, kind="stable")
                order = np.take_along_axis(order, within, axis=1)
            ranks[batch[:, None], order] = places
    return ranks
