"""The order in which items are offered a place: by merit, and then by each tie-break in turn."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, Mask, Names, sum_by
from sdrank.data.errors import InputError, require_known
from sdrank.data.ratings import Ratings
from sdrank.ranking.ranking import Ranking

DRAW = "draw"
_WORDED = {"median": "on the median", "head-to-head": "head to head", DRAW: "in a draw"}


def tickets(seed: int, names: Iterable[str]) -> Floats:
    """A number in [0, 1) for each name: the first 48 bits of the SHA-256 of 'SEED:NAME'.

    It depends on no other name and on no library's generator, so anyone can repeat a draw.
    """
    hashes = (sha256(f"{seed}:{name}".encode(errors="replace")).hexdigest() for name in names)
    return np.array([int(text[:12], 16) for text in hashes]) / 16**12


@dataclass(frozen=True, eq=False)
class Priority:
    """`places[0]` orders the items by merit, and each later row after one more of `tie_breaks`.

    Low is best, and equal numbers are still tied.
    """

    tie_breaks: tuple[str, ...]
    places: Ints

    def settled_by(self, one: int, other: int) -> str | None:
        """The tie-break that parts two items, or None if their merit does."""
        row = int(np.argmax(self.places[:, one] != self.places[:, other]))
        return self.tie_breaks[row - 1] if row else None

    def share_won(self, items: Ints, won: Mask) -> Floats:
        """For each item, the share that won of those that only the draw parts from it."""
        tie = self.places[-2][items]
        return np.bincount(tie, won)[tie] / np.bincount(tie)[tie]


def worded(tie_break: str) -> str:
    return _WORDED.get(tie_break, f"on {tie_break}")


def prioritise(ranking: Ranking, pool: Names, tie_breaks: Sequence[str], seed: int) -> Priority:
    """Items are tied if they have equal merit and compete in the same pool."""
    ratings = ranking.ratings
    criteria = [] if ratings.criteria is None else list(ratings.criteria.columns)
    for name in tie_breaks:
        require_known("tie-break", name, [*criteria, *_WORDED])
    if DRAW in tie_breaks[:-1]:
        raise InputError(
            "A draw leaves no tie, so it must be the last tie-break.", code="bad-value"
        )
    names = tuple(dict.fromkeys([*tie_breaks, DRAW]))
    merit = np.nan_to_num(ranking.merit, nan=-np.inf)
    places = [_refined(np.unique(pool, return_inverse=True)[1], merit)]
    for name in names:
        if name == DRAW:
            value = -tickets(seed, ratings.items)
        else:
            value = ranking.settings.sign * _measure(name, ratings, places[-1]).round(9)
        # A tie-break that one of the tied items lacks must neither help nor hurt it.
        lacking = np.isin(places[-1], places[-1][np.isnan(value)])
        places.append(_refined(places[-1], np.where(lacking, 0, value)))
    return Priority(names, np.array(places))


def _refined(tie: Ints, value: Floats) -> Ints:
    """Split each tie by the value, highest first."""
    within = np.unique(-value, return_inverse=True)[1]
    return np.unique(tie * len(tie) + within, return_inverse=True)[1]


def _measure(name: str, ratings: Ratings, tie: Ints) -> Floats:
    if name == "head-to-head":
        return _net_wins(ratings, tie)
    if name == "median":
        values = pd.Series(ratings.score).groupby(ratings.item).median()
    else:
        assert ratings.criteria is not None
        values = ratings.criteria[name].groupby(ratings.item).mean()
    return np.asarray(values.reindex(range(len(tie))), float)


def _net_wins(ratings: Ratings, tie: Ints) -> Floats:
    """How often a judge of two tied items scored this one higher, less how often lower."""
    scores = pd.Series(ratings.score).groupby([tie[ratings.item], ratings.judge])
    net = (2 * scores.rank() - 1 - scores.transform("size")).to_numpy()
    return sum_by(ratings.item, net, len(tie))
