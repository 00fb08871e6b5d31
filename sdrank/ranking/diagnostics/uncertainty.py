"""How sure each score and rank is, under any model.

The posterior says how far the judges' corrected mean is from the truth. A model's own departure
from that mean is a further error, and widens its intervals.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sdrank.data.arrays import Floats, Ints
from sdrank.inference.draws import Uncertainty, uncertainty
from sdrank.inference.posterior import categories, stages
from sdrank.inference.priors import COVERAGE
from sdrank.ranking.diagnostics.review_weights import averages_by
from sdrank.ranking.ranking import Ranking

_DRAWN_CELLS = 8e6
_DRAWS = 200, 4000
"""The least and most rankings drawn; between them, as many as make up `_DRAWN_CELLS`."""


def intervals(ranking: Ranking) -> pd.DataFrame:
    """90% intervals for each item's true score and rank, and its chance of being in the top k.

    The rows follow `ranking.ratings.items`, with NaN where an item is unrated. Ranks and `p_top`
    are within each category, and NaN for an item that has no place. `p_top` is also NaN if the
    settings name no `top`.
    """
    ratings, settings, scores = ranking.ratings, ranking.settings, ranking.scores
    count = int(np.clip(_DRAWN_CELLS / len(scores), *_DRAWS))
    found = uncertainty(
        ranking.posterior, scores, settings.sign, settings.scale, count, settings.seed
    )
    # A model may put the whole scale at another level, which is no error in any one item.
    departure = _centred(ranking, scores - found.fair)
    reach, centre = _reach(departure, found.error), scores + found.clipped
    table = np.full((5, len(scores)), np.nan)
    bounds = np.minimum(centre - reach, scores), np.maximum(centre + reach, scores)
    table[:2] = np.clip(bounds, *(settings.scale or (-np.inf, np.inf)))

    placed = np.flatnonzero(~np.isnan(ranking.ranks))
    if len(placed):
        ranks, category = ranking.ranks[placed], categories(ratings)[placed]
        drawn = _draw_ranks(ranking, found, placed)
        drawn.sort(axis=0)
        tail = int(count * (1 - COVERAGE) / 2)
        ends = pd.DataFrame(drawn[[tail, -1 - tail]].T)
        # Items with equal reviews differ only by the luck of the draws.
        twins = [category, ranks, reach[placed].astype(np.float32)]
        best, worst = ends.groupby(twins, sort=False).transform("mean").round().to_numpy().T
        table[2:4, placed] = np.minimum(best, ranks), np.maximum(worst, ranks)
        if settings.top is not None:
            alike = category * (len(ratings.judges) + 1) + ratings.reviews[placed]
            table[4, placed] = _following((drawn <= settings.top).mean(axis=0), ranks, alike)
    return pd.DataFrame(table.T, columns=["low", "high", "rank_low", "rank_high", "p_top"])


def _centred(ranking: Ranking, values: Floats) -> Floats:
    """Less the mean of each category's rated items."""
    rated, stage = ranking.ratings.rated, stages(ranking.ratings)
    return values - averages_by(stage[rated], values[rated], stage.max() + 1)[stage]


def _reach(bias: Floats, error: Floats) -> Floats:
    """The half-width that holds 90% of a normal error with this bias."""
    from scipy.special import chndtrix

    biases = np.linspace(0, 4, 41)
    beyond_bias = np.sqrt(chndtrix(COVERAGE, 1, biases**2)) - biases
    return np.abs(bias) + error * np.interp(np.abs(bias) / error, biases, beyond_bias)


def _draw_ranks(ranking: Ranking, found: Uncertainty, placed: Ints) -> NDArray[np.int32]:
    """Draws × placed items: the ranks of plausible true scores, within each category."""
    ratings, rng = ranking.ratings, np.random.default_rng([ranking.settings.seed, 1])
    # The draws centre on the scores that are ranked, in doubt by as much as the posterior differs.
    centre = found.trust * _centred(ranking, ranking.scores)
    doubt = centre - _centred(ranking, found.expected)
    category = categories(ratings)[placed]
    ordered = np.sort(category)
    places = np.arange(len(placed)) + 1 - np.searchsorted(ordered, ordered)
    count = len(found.draws)
    ranks, luck = np.empty((count, len(placed)), dtype=np.int32), rng.standard_normal((count, 1))
    for rows in np.array_split(np.arange(count), found.draws.size // 1_000_000 + 1):
        merit = ranking.settings.sign * (centre + luck[rows] * doubt + found.draws[rows])
        order = np.argsort(-ratings.standing(merit)[:, placed], axis=1)
        if category.any():
            within = np.argsort(category[order], axis=1, kind="stable")
            order = np.take_along_axis(order, within, axis=1)
        ranks[rows[:, None], order] = places
    return ranks


def _following(chance: Floats, ranks: Floats, alike: Ints) -> Floats:
    """The nearest chances with the same total that, among alike items, never rise with the rank."""
    tie, keys = pd.factorize(alike * (len(ranks) + 1) + ranks.astype(np.int64), sort=True)
    group, weight = keys // (len(ranks) + 1), np.bincount(tie)
    fitted = averages_by(tie, chance, len(keys))
    for rising in np.unique(group[1:][(np.diff(fitted) > 0) & (np.diff(group) == 0)]):
        members = slice(*np.searchsorted(group, [rising, rising + 1]))
        fitted[members] = _falling(fitted[members], weight[members])
    return fitted[tie]


def _falling(values: Floats, weight: Ints) -> Floats:
    """Isotonic regression by pooling adjacent violators, since scipy.optimize is slow to import."""
    pools: list[tuple[float, float, int]] = []
    for total, mass in zip((values * weight).tolist(), weight.tolist(), strict=True):
        size = 1
        while pools and total * pools[-1][1] > pools[-1][0] * mass:
            before = pools.pop()
            total, mass, size = total + before[0], mass + before[1], size + before[2]
        pools.append((total, mass, size))
    totals, masses, sizes = np.array(pools).T
    return np.repeat(totals / masses, sizes.astype(int))
