"""The built-in rankers, and ranks from any ranker."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdrank.budget.completion import complete
from sdrank.budget.completion.problem import check_size
from sdrank.budget.positive import lift
from sdrank.budget.protocols import Ranker
from sdrank.data.arrays import Floats, Names
from sdrank.data.errors import InputError, counted
from sdrank.data.ranks import competition_ranks
from sdrank.data.ratings import Ratings
from sdrank.ranking.ranking import Ranking, make_instance, rank_items
from sdrank.ranking.settings import Settings

# Items with equal reviews must tie, whatever rounding did to their scores' last bits.
DIGITS = 11


def mean_ranker(ratings: Ratings) -> Floats:
    """Each item's plain mean."""
    return ratings.means


@dataclass(frozen=True)
class NuclearRanker:
    """The row means of the nuclear-norm completion, over the judges who gave any score.

    A `penalty` of 0 is the equality form. If `relative`, the penalty is a share of the largest
    singular value of the known scores, so that it suits any scale.
    """

    penalty: float = 0.0
    centred: bool = False
    relative: bool = False

    def __call__(self, ratings: Ratings) -> Floats:
        means, rated = np.full(len(ratings.items), np.nan), ratings.reviews > 0
        if rated.any():
            shift = lift(ratings.score)
            known = ratings.matrix()[rated][:, ratings.load > 0] + shift
            completion = complete(known, penalty=self._penalty(known), centred=self.centred)
            means[rated] = completion.matrix.mean(axis=1) - shift
        return means

    def _penalty(self, known: Floats) -> float:
        if not self.relative:
            return self.penalty
        centre = np.nanmean(known) if self.centred else 0.0
        return self.penalty * float(np.linalg.norm(np.nan_to_num(known - centre), 2))


@dataclass(frozen=True)
class ModelRanker:
    """The optimum of a Separation-Deviation model."""

    settings: Settings

    def __call__(self, ratings: Ratings) -> Floats:
        return self.settings.sign * self.solve(ratings).scores

    def solve(self, ratings: Ratings) -> Ranking:
        """A model's scale and offsets are in the file's own direction, so turn the scores back."""
        return rank_items(oriented(ratings, self.settings), self.settings)


class Ranked(NamedTuple):
    """Scores where high is best, and ranks from 1. Both follow `ratings.items`."""

    scores: Floats
    ranks: Floats


def oriented(ratings: Ratings, settings: Settings) -> Ratings:
    """The ratings with their scores negated if low is best. Doing it twice undoes it."""
    return replace(ratings, score=0.0 - ratings.score) if settings.lower_is_better else ratings


def rank_by(ranker: Ranker, ratings: Ratings) -> Ranked:
    """Run any ranker, and check what it returns."""
    if isinstance(ranker, ModelRanker):
        # Its own ranks also order the items that a bound holds at one score.
        ranking = ranker.solve(ratings)
        return Ranked(ranker.settings.sign * ranking.scores, ranking.ranks)
    scores = _checked(ranker(ratings), ratings.items)
    if largest := np.abs(np.nan_to_num(scores)).max():
        scores = scores.round(DIGITS - int(np.log10(largest)))
    return Ranked(scores, competition_ranks(scores, ratings.category))


def check_ranker(ranker: Ranker, ratings: Ratings) -> None:
    """Refuse now what would otherwise be refused only after the budget is spent."""
    if isinstance(ranker, NuclearRanker):
        check_size(len(ratings.items) * len(ratings.judges))
    elif isinstance(ranker, ModelRanker) and ratings.rated.any():
        make_instance(oriented(ratings, ranker.settings), ranker.settings)


def _checked(returned: object, items: Names) -> Floats:
    count = len(items)
    try:
        if isinstance(returned, pd.Series):
            named = returned.rename(str)
            # Labels that only partly meet the items, such as 0, 1, 2 for 1, 2, 3, are a mistake.
            nested = set(named.index) <= set(items) or set(items) <= set(named.index)
            returned = named.reindex(items) if nested else None
        scores = np.array(returned, dtype=float)
        if scores.shape == (count,) and not np.isinf(scores).any():
            return scores
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"A ranker must return {counted(count, 'number')}, finite or NaN: "
        "one for each of `ratings.items`, as an array in that order or a Series by item."
    )
