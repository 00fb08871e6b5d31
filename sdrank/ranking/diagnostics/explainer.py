"""Builds explanations. The sums for all items are done at once, because a report needs them all."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import counted, require_known, some
from sdrank.ranking.diagnostics.explanation import (
    Explanation,
    Review,
    Step,
    joined,
    ordinal,
    quoted,
)
from sdrank.ranking.diagnostics.review_weights import ReviewWeights, averages_by
from sdrank.ranking.ranking import Ranking


class _Cause(NamedTuple):
    """A step of the sum, and the reason that it gives for a move up or down."""

    what: str
    up: str
    down: str = ""


_SEVERITY = _Cause(
    "Allowing for the judges' severity",
    "its judges were harsher than theirs",
    "its judges were more generous than theirs",
)
_GROUPS = _Cause("Correcting for favouritism", "of favouritism among the judges")
_WEIGHTS = _Cause("Weighting the reviews", "some reviews count for more than others")
_ROUNDING = _Cause("Rounding", "scores are rounded")
_BOUND = _Cause("Keeping within the scale", "scores are kept within the scale")
_COMPARISONS = _Cause("Following the judges' comparisons", "of the judges' direct comparisons")
_CONSTRAINT = _Cause("Meeting the constraints", "of a constraint on the scores")
_ADDED = _Cause("What was added to the model", "of what was added to the model")
_UNFINISHED = _Cause("The solver stopping short", "the solver stopped short of the best scores")
_COMPROMISE = _Cause("The model's compromise", "of the model's compromise among the judges")


class Explainer:
    """Explains any item of one ranking."""

    def __init__(self, weighed: ReviewWeights) -> None:
        self.weighed, self._ranking = weighed, weighed.ranking
        self._ratings = ratings = weighed.ranking.ratings
        size, said = len(ratings.items), ratings.comparisons
        self._by_item = np.argsort(ratings.item, kind="stable")
        self._ends = np.cumsum(ratings.reviews)
        self._wins = np.bincount(said.better, minlength=size)
        self._losses = np.bincount(said.worse, minlength=size)
        self._favouritism = bool(weighed.group_shift.any())
        self._held = _held(weighed.ranking)
        changes = _changes(weighed, self._held)
        self._causes, self._changes = list(changes), np.column_stack(list(changes.values()))
        totals = np.column_stack([ratings.means, self._changes]).cumsum(axis=1)
        # Sentences quote the changes of the rounded totals, which are those that a reader sees.
        self._totals = totals.round(weighed.decimals) + 0.0
        self._written = np.diff(self._totals).round(weighed.decimals) + 0.0

    def position(self, item: object) -> int:
        """Where the item of that name is in `ratings.items`."""
        found = np.flatnonzero(self._ratings.items == str(item))
        if not len(found):
            require_known("item", str(item), self._ratings.items.tolist())
        return int(found[0])

    def explain(self, item: object) -> Explanation:
        """The explanation of the item with that name."""
        return self.explain_at(self.position(item))

    def explain_at(self, item: int) -> Explanation:
        """The explanation of the item at that position in `ratings.items`."""
        rank, mean_rank = (
            None if np.isnan(ranks[item]) else int(ranks[item])
            for ranks in (self._ranking.ranks, self.weighed.mean_ranks)
        )
        sentences, cited = [self._standing(item, rank, mean_rank)], None
        if rank and mean_rank and rank != mean_rank:
            reasons, cited = self._reasons(item, rank < mean_rank)
            sentences += reasons
        if self._held[item]:
            holding = self._ranking.holding(item)
            holds = "A constraint holds" if len(holding) == 1 else "Constraints hold"
            sentences.append(f"{holds} it: {some(holding, 3)}.")
        if compared := self._wins[item] + self._losses[item]:
            ahead = f"{self._wins[item]:,} of {counted(compared, 'comparison')}"
            sentences.append(f"Judges put it ahead in {ahead}.")
        return Explanation(
            item=self._ratings.items[item],
            score=float(self._ranking.scores[item]),
            rank=rank,
            mean=float(self._ratings.means[item]),
            mean_rank=mean_rank,
            lines=self._reviews(item),
            steps=self._steps(item),
            written=self._written_steps(item, cited),
            summary=" ".join(sentences),
            cause=cited.what if cited else "",
            decimals=self.weighed.decimals,
        )

    def _reviews(self, item: int) -> tuple[Review, ...]:
        weighed, ratings = self.weighed, self._ratings
        rows = self._by_item[self._ends[item] - ratings.reviews[item] : self._ends[item]]
        judge, score = ratings.judge[rows], ratings.score[rows]
        adjusted = weight = for_severity = for_favouritism = np.full(len(rows), np.nan)
        if weighed.averages:
            adjusted, weight = weighed.adjusted[rows], weighed.weight[rows]
            weight = weight / (weight.sum() or np.nan)
            for_severity = weighed.judge_shift[rows]
            if self._favouritism:
                for_favouritism = weighed.group_shift[rows]
        columns = (
            *(ratings.judges[judge], score, weighed.severity[judge]),
            *(for_severity, for_favouritism, adjusted - score, adjusted, weight),
        )
        return tuple(map(Review, *(column.tolist() for column in columns)))

    def _steps(self, item: int) -> tuple[Step, ...]:
        if not self._ratings.reviews[item]:
            return ()
        steps = [Step("Plain mean", 0.0, float(self._ratings.means[item]))]
        for cause, change in zip(self._causes, self._changes[item].tolist(), strict=True):
            if abs(change) > 1e-9 * self._ranking.step:
                steps.append(Step(cause.what, change, steps[-1].total + change))
        return tuple(steps)

    def _written_steps(self, item: int, cited: _Cause | None) -> tuple[Step, ...]:
        """The adjustments to reviews, the steps that show once rounded, and the one cited."""
        if not self._ratings.reviews[item]:
            return ()
        mean, *totals = self._totals[item].tolist()
        steps = zip(self._causes, self._written[item].tolist(), totals, strict=True)
        named = cited, _SEVERITY, _GROUPS if self._favouritism else None
        return (
            Step("Plain mean", 0.0, mean),
            *(Step(one.what, by, total) for one, by, total in steps if abs(by) > 0 or one in named),
        )

    def _standing(self, item: int, rank: int | None, mean_rank: int | None) -> str:
        ratings = self._ratings
        if not ratings.rated[item]:
            return "Nobody reviewed it, so it has no score and no rank."
        if ratings.withdrawn is not None and ratings.withdrawn[item]:
            return "It was withdrawn, so it has no rank. Its reviews still tell about its judges."
        if rank is None:
            return "None of its reviews can be used, so it has no rank."
        standing = f"It ranks {ordinal(rank, self.weighed.ties[item] > 0)}"
        if ratings.category is not None and ratings.category[item]:
            standing += f" in {ratings.category[item]}"
        if mean_rank is None:
            return f"{standing}, on comparisons alone."
        if mean_rank == rank:
            return f"{standing}, as it does by the plain mean."
        by_mean = ordinal(mean_rank, self.weighed.mean_ties[item] > 0)
        return f"{standing}; by the plain mean it would be {by_mean}."

    def _reasons(self, item: int, rose: bool) -> tuple[list[str], _Cause | None]:
        """With whom the item changed places and why, and the step that is cited."""
        ranks, mean_ranks = self._ranking.ranks, self.weighed.mean_ranks
        ahead, was_ahead = ranks < ranks[item], mean_ranks < mean_ranks[item]
        rivals = np.flatnonzero(was_ahead & ~ahead if rose else ahead & ~was_ahead)
        rivals = rivals[self.weighed.category[rivals] == self.weighed.category[item]]
        if not len(rivals):
            return [], None
        move = f"It is {'no longer' if rose else 'now'} behind {self._nearest(rivals, item)}"
        rivals = rivals[(self._ratings.reviews[rivals] > 0) & ~np.isnan(ranks[rivals])]
        if not len(rivals):
            return [f"{move}, for which there is no mean or no rank to compare."], None
        own, theirs = self._written[item], self._written[rivals].mean(axis=0)
        gain = (1 if rose else -1) * self.weighed.direction * (own - theirs)
        step = int(np.argmax(gain))
        if gain[step] <= 0:
            return [f"{move}: their plain means differ by less than the scores show."], None
        cause = self._causes[step]
        return [
            f"{move}, mainly because {cause.up if rose else cause.down or cause.up}.",
            f"{cause.what} {self._effect(own[step], 'its score')}, and "
            f"{self._effect(theirs[step], 'theirs')}{' on average' * (len(rivals) > 1)}.",
        ], cause

    def _effect(self, change: float, whose: str) -> str:
        """A change in words that hold whichever end of the scale is best."""
        if not round(change, self.weighed.decimals):
            return f"left {whose} unchanged"
        verb = "improved" if self.weighed.direction * change > 0 else "worsened"
        return f"{verb} {whose} by {abs(change):.{self.weighed.decimals}f}"

    def _nearest(self, others: Ints, item: int, most: int = 3) -> str:
        """Name the items whose rank is nearest, and count the rest."""
        ranks = self._ranking.ranks
        named = others[np.argsort(np.abs(ranks[others] - ranks[item]), kind="stable")[:most]]
        rest = [counted(len(others) - most, "other")] if len(others) > most else []
        return joined([*map(quoted, self._ratings.items[named]), *rest])


def _held(ranking: Ranking) -> Mask:
    """Which items are in a constraint that binds."""
    held, pricing = np.zeros(len(ranking.scores), dtype=bool), ranking.pricing
    if pricing is not None:
        involved = pricing.binding @ abs(pricing.rows.matrix)
        held[ranking.ratings.rated] = involved[: pricing.rows.count] > 0
    return held


def _changes(weighed: ReviewWeights, held: Mask) -> dict[_Cause, Floats]:
    """Each step's change to every item, in order from the plain mean to the score."""
    ranking, ratings = weighed.ranking, weighed.ranking.ratings
    size, said = len(ratings.items), ratings.comparisons
    rest = ranking.scores - ratings.means
    if not weighed.averages:
        return {_COMPROMISE: rest}
    severity = averages_by(ratings.item, weighed.judge_shift, size)
    groups = averages_by(ratings.item, weighed.group_shift, size)
    weights = np.nan_to_num(weighed.consensus - ratings.means - severity - groups)
    rest = rest - severity - groups - weights
    rounded = np.abs(rest) <= 0.501 * ranking.step
    ends = np.array(ranking.settings.scale or ())
    # What is left beyond the weighted average has the first of these causes that applies.
    last = {
        _COMPROMISE: np.isnan(weighed.consensus),
        _CONSTRAINT: held & ~rounded,
        _COMPARISONS: np.isin(np.arange(size), np.append(said.better, said.worse)),
        _ROUNDING: rounded,
        _BOUND: (np.abs(ranking.scores[:, None] - ends) < ranking.step).any(axis=1),
        _ADDED: np.full(size, ranking.constrained and not ranking.solution.timed_out),
        _UNFINISHED: np.ones(size, dtype=bool),
    }
    first = np.argmax(list(last.values()), axis=0)
    changes = {_SEVERITY: severity, _GROUPS: groups, _WEIGHTS: weights}
    return changes | {cause: np.where(first == n, rest, 0) for n, cause in enumerate(last)}
