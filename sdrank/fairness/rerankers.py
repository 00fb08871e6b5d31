"""The field's baselines, which change a finished ranking in favour of a protected group."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import InputError, require_number, require_whole
from sdrank.fairness.measures import gap
from sdrank.metrics import aligned, tie_levels

# A product such as 0.28 × 25 must count as the whole number that it stands for.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Reranker(ABC):
    """A rule that is applied to the result of the ranker `base`: by default, the strategy's own."""

    base: Any = field(default=None, kw_only=True)

    @abstractmethod
    def rerank(self, merit: ArrayLike, protected: ArrayLike, top: int, *, seed: int = 0) -> Floats:
        """Each item's new merit. High is best, and an item with NaN keeps it.

        `protected` is true for each item of the group. Where several groups are protected, it may
        number them from 1, with 0 for the other items. `seed` breaks ties.
        """


@dataclass(frozen=True)
class Shift(Reranker):
    """Add `by` points in favour of each protected item: by default, what equates the two means."""

    by: float | None = None

    def __post_init__(self) -> None:
        if self.by is not None:
            require_number("The shift", self.by)

    def rerank(
        self, merit: ArrayLike, protected: ArrayLike, top: int = 1, *, seed: int = 0
    ) -> Floats:
        scores, group = aligned(merit, protected)
        by = np.nan_to_num(-gap(scores, group)) if self.by is None else self.by
        return scores + by * (group != 0)


@dataclass(frozen=True)
class _Reordering(Reranker):
    """Chooses the top k and their order. The other items follow in the order that they had."""

    share: float | None = None
    """The protected items' due share of the places: by default, their share of all the items."""

    def __post_init__(self) -> None:
        if self.share is not None:
            _require_share("The share", self.share)

    def rerank(self, merit: ArrayLike, protected: ArrayLike, top: int, *, seed: int = 0) -> Floats:
        require_whole("top", top, least=1)
        scores, group = aligned(merit, protected)
        # Names or the order of rows may follow the groups, so only a draw breaks a tie fairly.
        draw = np.random.default_rng(seed).random(len(scores))
        order = np.lexsort((draw, tie_levels(scores)))[: np.count_nonzero(~np.isnan(scores))]
        reranked = np.full(len(scores), np.nan)
        if len(order):
            chosen = self._choose(group[order].astype(np.int64), min(top, len(order)))
            order = np.concatenate([order[chosen], np.delete(order, chosen)])
            reranked[order] = -np.arange(1.0, len(order) + 1)
        return reranked

    @abstractmethod
    def _choose(self, group: Ints, top: int) -> Ints:
        """The positions of the new top k, given each item's group from the best item down."""

    def _share(self, group: Ints) -> float:
        return float(np.mean(group != 0)) if self.share is None else self.share


@dataclass(frozen=True)
class Quota(_Reordering):
    """Reserve `places` of the top k for the best protected items, or else their `share` of it.

    One place is the Rooney rule (Kleinberg and Raghavan, 2018), and the default is parity, to the
    nearest place. The group may win more than is reserved.
    """

    places: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.places is not None:
            require_whole("The number of places", self.places, least=0)
            if self.share is not None:
                raise InputError("Give a quota a share or places, not both.", code="bad-value")

    def _choose(self, group: Ints, top: int) -> Ints:
        nearest = int(self._share(group) * top + 0.5 + ROUNDING)
        reserved = np.flatnonzero(group)[
            : min(top, nearest if self.places is None else self.places)
        ]
        rest = np.delete(np.arange(len(group)), reserved)[: top - len(reserved)]
        return np.union1d(reserved, rest)


@dataclass(frozen=True)
class FaIr(_Reordering):
    """FA*IR (Zehlike et al., 2017): no top i has significantly too few protected items.

    A ranking that filled each place from the group with chance `share` would fail that test, at
    some i up to k, with a chance as near to `alpha` as whole numbers allow. Without `adjust`,
    `alpha` is instead the level of each of the k tests.
    """

    alpha: float = 0.1
    adjust: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_share("alpha", self.alpha)

    def _choose(self, group: Ints, top: int) -> Ints:
        table = adjusted_minima if self.adjust else binomial_minima
        return _meet_minima(group != 0, table(top, self._share(group), self.alpha))


@dataclass(frozen=True)
class DetConstSort(_Reordering):
    """DetConstSort (Geyik, Ambler and Kenthapadi, 2019): each top i has ⌊share·i⌋ of each group.

    Each protected group counts on its own, and the other items as one more. The paper's pseudocode
    counts places from 0 and deadlines from 1, so an item may come one place later than the paper's
    guarantee allows. `slack=1` does the same.
    """

    slack: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("The slack", self.slack, least=0)

    def _choose(self, group: Ints, top: int) -> Ints:
        deadline = self._deadlines(group)
        queue = np.argsort(deadline, kind="stable")
        # The algorithm stops after the deadline at which it has more than k items.
        queue = queue[deadline[queue] <= deadline[queue[min(top, len(queue) - 1)]]]
        latest = (deadline + self.slack).tolist()
        ranked: list[int] = []
        for item in queue.tolist():
            place = len(ranked)
            while place and ranked[place - 1] > item and latest[ranked[place - 1]] > place:
                place -= 1
            ranked.insert(place, item)
        return np.array(ranked[:top])

    def _deadlines(self, group: Ints) -> Floats:
        """The last place, from 1, at which each item keeps its group at its minimum."""
        deadline, share = np.full(len(group), np.inf), self._share(group)
        for code in np.unique(group):
            members = np.flatnonzero(group == code)
            due = share * len(members) / np.count_nonzero(group) if code else 1 - share
            if due:
                deadline[members] = np.ceil(np.arange(1, len(members) + 1) / due - ROUNDING)
        return deadline


RERANKERS: dict[str, type[Reranker]] = {
    "shift": Shift,
    "quota": Quota,
    "fa-ir": FaIr,
    "detconstsort": DetConstSort,
}


@lru_cache(maxsize=256)
def binomial_minima(top: int, share: float, alpha: float) -> tuple[int, ...]:
    """For each i up to k, the least m with P(Binomial(i, share) ≤ m) ≥ alpha."""
    from scipy.stats import binom

    minima = np.maximum(binom.ppf(alpha, np.arange(1, top + 1), share), 0)
    return tuple(minima.astype(int).tolist())


@lru_cache(maxsize=256)
def adjusted_minima(top: int, share: float, alpha: float) -> tuple[int, ...]:
    """The binomial minima whose chance of failing at any place is nearest to `alpha`."""
    from scipy.optimize import bisect

    excess: dict[tuple[int, ...], float] = {}

    def excess_at(level: float) -> float:
        minima = binomial_minima.__wrapped__(top, share, level)
        if minima not in excess:
            excess[minima] = failure_chance(minima, share) - alpha
        return excess[minima]

    # The chance rises in steps, and bisection visits the tables on both sides of the crossing.
    if excess_at(alpha) > 0:
        bisect(excess_at, 0, alpha, xtol=alpha * 1e-6)
    return min(excess, key=lambda minima: abs(excess[minima]))


def failure_chance(minima: tuple[int, ...], share: float) -> float:
    """The chance that places filled from the group with chance `share` fall below some minimum."""
    passing, floor = np.ones(1), 0
    for least in minima:
        passing, floor = np.convolve(passing, [1 - share, share])[least - floor :], least
    return float(1 - passing.sum())


def _meet_minima(protected: Mask, minima: tuple[int, ...]) -> Ints:
    """Give each place the best item left, or the best protected one if the minimum needs it."""
    own, others = (np.flatnonzero(side)[: len(minima)].tolist() for side in (protected, ~protected))
    chosen, taken = [], 0
    for place, least in enumerate(minima):
        rival = others[place - taken] if place - taken < len(others) else np.inf
        if taken < len(own) and (taken < least or own[taken] < rival):
            chosen.append(own[taken])
            taken += 1
        else:
            chosen.append(rival)
    return np.array(chosen)


def _require_share(name: str, value: float) -> None:
    require_number(name, value)
    if not 0 <= value <= 1:
        raise InputError(f"{name} must be from 0 to 1, not {value}.", code="bad-value")
