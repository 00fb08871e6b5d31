"""The terms of the SD objective, review by review, before they are merged into a Problem."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.data.limits import PAIR_TERMS
from sdrank.data.notices import Use
from sdrank.data.ratings import Ratings
from sdrank.model.matching import Matcher, Matches
from sdrank.model.penalties import Penalty, Quadratic, Shortfall
from sdrank.model.problem import Cliques, Terms

PAIRS_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False)
class PairTerms:
    """weight · penalty of the first entry's residual less the second's."""

    penalty: Penalty
    first: Ints
    second: Ints
    weight: Floats


class ReviewTerms:
    """The terms of each review. Scores are turned by `sign` so that higher is better."""

    def __init__(self, matcher: Matcher, sign: int) -> None:
        ratings, model = matcher.ratings, matcher.model
        self.matcher, self.ratings, self.model = matcher, ratings, model
        self.position: Ints = np.cumsum(ratings.rated) - 1
        self.count = int(self.position[-1]) + 1
        self.item: Ints = self.position[ratings.item]
        self.target: Floats = sign * ratings.score
        self.separation_weight = self.deviation_weight = np.ones(len(ratings.judges))
        if model.adjustments is not None:
            self.target = sign * (ratings.score - model.adjustments.offsets(ratings))
            self.separation_weight, self.deviation_weight = model.adjustments.weights(ratings)
        if model.normalise:
            others = items_seen(ratings) - 1
            self.separation_weight = self.separation_weight / np.maximum(others, 1)

    def deviation(self) -> Iterator[Terms]:
        """Terms whose slot is a review."""
        matches = self.matcher.deviation()
        weight = matches.weight * self.ratings.confidence
        weight *= self.deviation_weight[self.ratings.judge]
        for penalty, review in matches.groups():
            yield Terms(penalty, review, self.target[review], weight[review])

    @cached_property
    def _mass(self) -> Floats:
        """A pair of one judge's reviews weighs the product of their masses."""
        ratings = self.ratings
        total = sum_by(ratings.judge, ratings.confidence, len(ratings.judges))
        per_judge = self.separation_weight * ratings.load / np.where(total > 0, total, 1)
        return ratings.confidence * np.sqrt(per_judge)[ratings.judge]

    @cached_property
    def _square_weight(self) -> Floats:
        """For each judge whose pairs all have one quadratic penalty, its weight; else NaN."""
        judges = np.arange(len(self.ratings.judges))
        if any(rule.depends_on_items for rule in self.model.rules_for("separation")):
            return np.full(len(judges), np.nan)
        any_item = np.zeros_like(judges)
        matches = self.matcher.separation(judges, any_item, any_item)
        weights = [f.weight if isinstance(f, Quadratic) else np.nan for f in matches.penalties]
        return np.array(weights)[matches.choice] * matches.weight

    def cliques(self) -> tuple[Cliques | None, Ints]:
        """The separation terms that need no list of pairs, and the reviews in them."""
        judge = self.ratings.judge
        both_orders = np.where(self.ratings.load > 1, 2 * self._square_weight, 0)
        mass = self._mass * np.sqrt(both_orders)[judge]
        review = np.flatnonzero(mass > 0)
        if not len(review):
            return None, review
        clique = np.cumsum(np.bincount(judge[review]) > 0)[judge[review]] - 1
        members = self.item[review], self.target[review], mass[review]
        return Cliques(self.count, clique, *members), review

    def pairs(self) -> Iterator[PairTerms]:
        """The other separation terms, between reviews whose first item is the lower."""
        listed = np.isnan(self._square_weight)
        if listed.any():
            for first, second in _pairs_of_reviews(self.ratings, listed):
                yield from self._pair_terms(first, second)

    def _pair_terms(self, first: Ints, second: Ints) -> Iterator[PairTerms]:
        judge, one, other = (
            self.ratings.judge[first],
            self.ratings.item[first],
            self.ratings.item[second],
        )
        weight = self._mass[first] * self._mass[second]
        orders = [self.matcher.separation(judge, one, other)]
        if any(f.mirrored() is not f for f in orders[0].penalties):
            back = self.matcher.separation(judge, other, one)
            orders.append(Matches([f.mirrored() for f in back.penalties], back.choice, back.weight))
        for matches in orders:
            np.multiply(matches.weight, weight * (2 / len(orders)), out=matches.weight)
            for penalty, pair in matches.groups():
                yield PairTerms(penalty, first[pair], second[pair], matches.weight[pair])

    @cached_property
    def margins(self) -> Floats:
        """The gap that each comparison asks for."""
        usual = self.model.comparison_margin
        if usual is None:
            # Beside scores an order should settle near-ties, not stretch the scale.
            usual = float(self.target.std()) / 4 if len(self.target) else 0.0
        return np.nan_to_num(self.ratings.comparisons.margin, nan=usual or 1.0)

    def comparisons(self) -> Iterator[Terms]:
        """Terms whose slot is a comparison, on the better item's lead."""
        said = self.ratings.comparisons
        if not len(said):
            return
        matches = self.matcher.separation(said.judge, said.better, said.worse)
        weight = 2 * self.model.comparison_weight * self.separation_weight[said.judge]
        np.multiply(matches.weight, weight, out=matches.weight)
        for penalty, chosen in matches.groups():
            terms = Terms(penalty, chosen, self.margins[chosen], matches.weight[chosen])
            order_only = np.isnan(said.margin[chosen])
            yield terms.select(~order_only)
            terms = terms.select(order_only)
            yield Terms(_falling_short(penalty), terms.slot, terms.target, terms.weight)

    def by_review(self, scores: Floats) -> Floats:
        """Each review's deviation term, and half of each separation term that it is in."""
        residual = scores[self.item] - self.target
        share = np.zeros(len(residual))
        for terms in self.deviation():
            share[terms.slot] += terms.weight * terms.penalty(residual[terms.slot])
        cliques, review = self.cliques()
        if cliques:
            squares = cliques.centred(residual[review]) ** 2
            share[review] += cliques.weight * (squares - cliques.centred(squares) / 2)
        for pairs in self.pairs():
            half = pairs.weight * pairs.penalty(residual[pairs.first] - residual[pairs.second]) / 2
            for end in (pairs.first, pairs.second):
                share += sum_by(end, half, len(share))
        return share


def items_seen(ratings: Ratings) -> Ints:
    said, count = ratings.comparisons, len(ratings.items)
    if not len(said):
        return ratings.load
    judge = np.concatenate([ratings.judge, said.judge, said.judge])
    cells = np.unique(judge * count + np.concatenate([ratings.item, said.better, said.worse]))
    return np.bincount(cells // count, minlength=len(ratings.judges))


def _pairs_of_reviews(ratings: Ratings, judges: Mask) -> Iterator[tuple[Ints, Ints]]:
    """A part at a time, since the memory for whole arrays costs more than the arithmetic."""
    review = np.arange(len(ratings))
    later = (np.cumsum(ratings.load)[ratings.judge] - review - 1) * judges[ratings.judge]
    PAIR_TERMS.check(
        int(later.sum()),
        "The calibrated and quadratic models need none: try ",
        Use(model="calibrated"),
        ".",
    )
    parts = np.flatnonzero(np.diff(np.cumsum(later) // PAIRS_AT_ONCE)) + 1
    for own, count in zip(np.split(review, parts), np.split(later, parts), strict=True):
        begin = np.repeat(own + 1 - np.cumsum(count) + count, count)
        yield np.repeat(own, count), begin + np.arange(len(begin))


def _falling_short(penalty: Penalty) -> Penalty:
    """The side of a penalty that penalises too small a lead."""
    falls_to_zero = penalty.rise(np.zeros(1), -1e-6)[0] >= 0
    return Shortfall(penalty if falls_to_zero else penalty.mirrored())
