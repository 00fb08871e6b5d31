"""What a strategy and a ranker are, and the desk through which a strategy asks.

Strategies and rankers always see scores where high is best: where low is best, the scores are
negated on the way in and the results on the way out.
"""

from collections.abc import Callable
from math import isinf, isnan, nan
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError
from sdrank.data.ratings import Ratings

Ask = Callable[[Any, Any], float | None]
"""Takes the ids of an item and a judge; returns the score, or None or NaN to decline."""


class Query(NamedTuple):
    """One request, by position in the lists of items and judges. NaN means declined."""

    item: int
    judge: int
    score: float


class Desk:
    """A strategy's only way to a hidden score: never twice, past the budget or across a conflict.

    `scores` (items × judges, NaN where unknown) and `open` (the cells that may be asked for) are
    read-only views that stay up to date. A declined request closes its cell and costs as much as
    an answered one.
    """

    def __init__(
        self, ratings: Ratings, ask: Ask, budget: int, top: int, askable: Mask | None = None
    ) -> None:
        self.top = top
        self.queries: list[Query] = []
        self._start = ratings
        self._ask = ask
        self._scores = ratings.matrix()
        self._open = np.isnan(self._scores) & ~conflict_mask(ratings)
        if askable is not None:
            self._open &= askable
        self._budget = min(budget, int(self._open.sum()))
        self.scores: Floats = self._scores.view()
        self.open: Mask = self._open.view()
        self.scores.flags.writeable = self.open.flags.writeable = False

    @property
    def remaining(self) -> int:
        """How many more requests can be made; never more than the open cells."""
        return self._budget - len(self.queries)

    @property
    def ratings(self) -> Ratings:
        """The first reviews and every answer so far. Built afresh on each use."""
        return with_answers(self._start, self.queries)

    def ask(self, item: int, judge: int) -> float:
        """The score in an open cell, given by position; NaN if the judge declines."""
        names = self._start.items[item], self._start.judges[judge]
        request = f"The strategy asked judge {names[1]!r} about item {names[0]!r}"
        if not self.remaining:
            raise InputError(
                f"{request} with no budget left.",
                "Stop when `desk.remaining` is 0.",
                code="past-budget",
            )
        if not self._open[item, judge]:
            raise InputError(
                f"{request}, but that pair is rated, in conflict or already asked.",
                "Choose among the cells of `desk.open`.",
                code="closed-cell",
            )
        score = as_score(self._ask(*names), *names)
        self._open[item, judge] = False
        self._scores[item, judge] = score
        rows, columns = self._open.shape
        self.queries.append(Query(int(item) % rows, int(judge) % columns, score))
        return score


class Ranker(Protocol):
    """Scores the items from their reviews."""

    def __call__(self, ratings: Ratings, /) -> Floats:
        """One score for each of `ratings.items`, high is best; NaN where it has no opinion."""


class Strategy(Protocol):
    """Chooses who is asked. A plain function will do.

    Two attributes are optional. `ranker`, a Ranker or its name, ranks the result unless the
    caller names another; without it the mean does. `anytime = True` promises that a smaller
    budget gives the first requests of a larger one, so one run can serve a whole budget curve.
    """

    def __call__(self, desk: Desk, rng: np.random.Generator, /) -> None:
        """Call `desk.ask` at most `desk.remaining` times."""


def as_score(
    answer: Any, item: object, judge: object, scale: tuple[float, float] | None = None
) -> float:
    """What `ask` returned, as a finite number on the scale, or NaN for a decline."""
    if answer is None or answer is pd.NA:
        return nan
    try:
        score = float(answer)
    except (TypeError, ValueError):
        score = np.inf
    low, high = scale or (-np.inf, np.inf)
    if isinf(score) or score < low or score > high:
        wanted = f"a number from {low:g} to {high:g}" if scale else "a finite number"
        raise InputError(
            f"ask({item!r}, {judge!r}) returned {answer!r}.",
            f"Return {wanted}, or None to decline.",
            code="bad-answer",
            place=f"item {item}, judge {judge}",
        )
    return score


def with_answers(ratings: Ratings, queries: list[Query]) -> Ratings:
    """The ratings with the answered queries added, each at confidence 1."""
    answered = [query for query in queries if not isnan(query.score)]
    if not answered:
        return ratings
    item, judge, score = zip(*answered, strict=True)
    return ratings.with_reviews(
        np.append(ratings.item, item),
        np.append(ratings.judge, judge),
        np.append(ratings.score, score),
        np.append(ratings.confidence, np.ones(len(answered))),
    )


def conflict_mask(ratings: Ratings) -> Mask:
    """The cells, as items × judges, that must never be asked for."""
    mask = np.zeros((len(ratings.items), len(ratings.judges)), dtype=bool)
    if ratings.conflicts:
        items, judges = zip(*ratings.conflicts, strict=True)
        item = pd.Index(ratings.items).get_indexer(pd.Index(items))
        judge = pd.Index(ratings.judges).get_indexer(pd.Index(judges))
        listed = (item >= 0) & (judge >= 0)
        mask[item[listed], judge[listed]] = True
    return mask
