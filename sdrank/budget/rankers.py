"""The built-in rankers, and ranks from any ranker."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdrank.budget.completion import check_size, complete
from sdrank.budget.protocols import Ranker
from sdrank.data.arrays import Floats, Ints, Names
from sdrank.data.errors import InputError, counted
from sdrank.data.notices import Use
from sdrank.data.ratings import Ratings
from sdrank.fairness import Reranker, Shift, protected_items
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


@dataclass(frozen=True)
class FairRanker:
    """A fair re-ranker on top of another ranker. Each category is re-ranked on its own."""

    rule: Reranker
    base: Ranker
    settings: Settings

    def __call__(self, ratings: Ratings) -> Floats:
        return -self.rank(ratings).ranks

    def rank(self, ratings: Ratings) -> Ranked:
        """A shift changes the scores. The other rules change only the ranks."""
        group, shifts = self.groups(ratings), isinstance(self.rule, Shift)
        scores, ranks = rank_by(self.base, ratings)
        merit = np.where(np.isnan(ranks), np.nan, scores) if shifts else -ranks
        categories = np.zeros(len(merit)) if ratings.category is None else ratings.category
        for members in pd.Series(merit).groupby(categories).indices.values():
            merit[members] = self.rule.rerank(
                merit[members], group[members], self.settings.top or 1, seed=self.settings.seed
            )
        if shifts:
            scores = np.where(np.isnan(ranks), scores, _rounded(merit))
        return Ranked(scores, ratings.ranks(scores if shifts else merit))

    def groups(self, ratings: Ratings) -> Ints:
        """The number of each item's protected group, from 1, or else 0."""
        if self.settings.top is None and not isinstance(self.rule, Shift):
            raise InputError(
                f"{type(self.rule).__name__} chooses the top k.",
                "Say how many, with ",
                Use(top=...),
                ".",
                code="needs-top",
            )
        protected = protected_items(ratings, self.settings.protect)
        return protected * (np.unique(np.asarray(ratings.item_group), return_inverse=True)[1] + 1)


def lift(scores: Floats) -> float:
    """What to add to every score so that none is negative; 0 if none is.

    The methods of Phule et al. assume that. Scores that were negated because low is best come back
    mirrored within their own range.
    """
    known = scores[~np.isnan(scores)]
    if not len(known) or known.min() >= 0:
        return 0.0
    low, high = float(known.min()), float(known.max())
    return -low - high if high < 0 else -low + (high - low) / 10


def oriented(ratings: Ratings, settings: Settings) -> Ratings:
    """The ratings with their scores negated if low is best. Doing it twice undoes it."""
    return replace(ratings, score=0.0 - ratings.score) if settings.lower_is_better else ratings


def rank_by(ranker: Ranker, ratings: Ratings) -> Ranked:
    """Run any ranker, and check what it returns."""
    if isinstance(ranker, ModelRanker):
        # Its own ranks also order the items that a bound holds at one score.
        ranking = ranker.solve(ratings)
        return Ranked(ranker.settings.sign * ranking.scores, ranking.ranks)
    if isinstance(ranker, FairRanker):
        return ranker.rank(ratings)
    scores = _rounded(_checked(ranker(ratings), ratings.items))
    return Ranked(scores, ratings.ranks(scores))


def check_ranker(ranker: Ranker, ratings: Ratings) -> None:
    """Refuse now what would otherwise be refused only after the budget is spent."""
    if isinstance(ranker, FairRanker):
        ranker.groups(ratings)
        check_ranker(ranker.base, ratings)
    elif isinstance(ranker, NuclearRanker):
        check_size(len(ratings.items) * len(ratings.judges))
    elif isinstance(ranker, ModelRanker) and ratings.rated.any():
        make_instance(oriented(ratings, ranker.settings), ranker.settings)


def _rounded(scores: Floats) -> Floats:
    largest = np.abs(np.nan_to_num(scores)).max()
    return scores.round(DIGITS - int(np.log10(largest))) if largest else scores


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
        "one for each of `ratings.items`, as an array in that order or a Series by item.",
        code="bad-ranker",
    )
