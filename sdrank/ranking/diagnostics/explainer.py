"""Builds explanations. The sums for all items are done at once, because a report needs them all."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sdrank.data.arrays import Floats, Ints
from sdrank.data.errors import counted, require_known
from sdrank.ranking.diagnostics.explanation import Explanation, Review, Step, ordinal
from sdrank.ranking.diagnostics.review_weights import ReviewWeights, averages_by


class _Cause(NamedTuple):
    """A step of the sum, and the reason it gives for a move up or down."""

    what: str
    up: str
    down: str = ""


_SEVERITY = _Cause(
    "Allowing for the judges' severity",
    "its judges were harsher than those of the items it overtook",
    "its judges were more generous than those of the items that overtook it",
)
_GROUPS = _Cause("Correcting for favouritism", "of the correction for favouritism")
_WEIGHTS = _Cause("Weighting the reviews", "some reviews count for more than others")
_ROUNDING = _Cause("Rounding", "scores are rounded")
_BOUND = _Cause("Keeping within the scale", "scores are kept within the scale")
_COMPARISONS = _Cause("The judges' rankings and comparisons", "of the judges' direct comparisons")
_UNFINISHED = _Cause("The solver stopping short", "the solver stopped short of the best scores")
_COMPROMISE = _Cause("The model's compromise", "of the model's compromise among the judges")


class Explainer:
    """Explains any item of one ranking."""

    def __init__(self, weighed: ReviewWeights) -> None:
        self._ledger, self._ranking = weighed, weighed.ranking
        self._ratings = ratings = weighed.ranking.ratings
        size, said = len(ratings.items), ratings.comparisons
        self._by_item = np.argsort(ratings.item, kind="stable")
        self._ends = np.cumsum(ratings.reviews)
        self._wins = np.bincount(said.better, minlength=size)
        self._losses = np.bincount(said.worse, minlength=size)
        self._severity = averages_by(ratings.item, weighed.severity[ratings.judge], size)
        self._causes, self._changes = _changes(weighed)

    def explain(self, item: object) -> Explanation:
        """The explanation of the item with that name."""
        found = np.flatnonzero(self._ratings.items == str(item))
        if not len(found):
            require_known("item", str(item), self._ratings.items.tolist())
        return self.explain_at(int(found[0]))

    def explain_at(self, place: int) -> Explanation:
        """The explanation of the item at that place in `ratings.items`."""
        rank, mean_rank = (
            None if np.isnan(ranks[place]) else int(ranks[place])
            for ranks in (self._ranking.ranks, self._ledger.mean_ranks)
        )
        return Explanation(
            item=self._ratings.items[place],
            score=float(self._ranking.scores[place]),
            rank=rank,
            mean=float(self._ratings.means[place]),
            mean_rank=mean_rank,
            lines=self._reviews(place),
            steps=self._steps(place) if mean_rank else (),
            summary=" ".join(self._sentences(place, rank, mean_rank)),
            decimals=self._ledger.decimals,
        )

    def _reviews(self, place: int) -> tuple[Review, ...]:
        weighed, ratings = self._ledger, self._ratings
        rows = self._by_item[self._ends[place] - ratings.reviews[place] : self._ends[place]]
        judge, score = ratings.judge[rows], ratings.score[rows]
        adjusted = weight = np.full(len(rows), np.nan)
        if weighed.averages:
            adjusted, weight = weighed.adjusted[rows], weighed.weight[rows]
            weight = weight / (weight.sum() or np.nan)
        severity = weighed.severity[judge]
        columns = ratings.judges[judge], score, severity, adjusted - score, adjusted, weight
        return tuple(map(Review, *(column.tolist() for column in columns)))

    def _steps(self, place: int) -> tuple[Step, ...]:
        steps = [Step("Plain mean", 0.0, float(self._ratings.means[place]))]
        causes = [*self._causes, self._last_cause(place)]
        for cause, change in zip(causes, self._changes[place].tolist(), strict=True):
            if abs(change) > 1e-9 * self._ranking.step:
                steps.append(Step(cause.what, change, steps[-1].total + change))
        return tuple(steps)

    def _last_cause(self, place: int) -> _Cause:
        """What accounts for the gap between the weighted average and the score."""
        ranking = self._ranking
        if not self._ledger.averages or np.isnan(self._ledger.consensus[place]):
            return _COMPROMISE
        if self._wins[place] or self._losses[place]:
            return _COMPARISONS
        if abs(self._changes[place, -1]) <= 0.501 * ranking.step:
            return _ROUNDING
        ends = ranking.settings.scale or ()
        held = any(abs(ranking.scores[place] - end) < ranking.step for end in ends)
        return _BOUND if held else _UNFINISHED

    def _sentences(self, place: int, rank: int | None, mean_rank: int | None) -> list[str]:
        if rank is None:
            return ["Nobody reviewed it, so it has no score and no rank."]
        category = None if self._ratings.category is None else self._ratings.category[place]
        standing = f"It ranks {'joint ' if self._ledger.ties[place] else ''}{ordinal(rank)}"
        standing += f" in {category}" if category else ""
        if mean_rank is None:
            sentences = [f"{standing}, on comparisons alone."]
        elif mean_rank == rank:
            sentences = [f"{standing}, as it does by the plain mean."]
        else:
            ties = self._ledger.mean_ties[place]
            would = f"tie with {counted(ties, 'other')} for" if ties else "be"
            sentences = [f"{standing}; by the plain mean it would {would} {ordinal(mean_rank)}."]
            sentences += self._reasons(place, rank < mean_rank)
        if self._wins[place] or self._losses[place]:
            wins, total = self._wins[place], self._wins[place] + self._losses[place]
            sentences.append(f"Judges put it ahead in {wins:,} of {counted(total, 'comparison')}.")
        return sentences

    def _reasons(self, place: int, rose: bool) -> list[str]:
        ranks, mean_ranks = self._ranking.ranks, self._ledger.mean_ranks
        ahead, was_ahead = ranks < ranks[place], mean_ranks < mean_ranks[place]
        crossed = np.flatnonzero(ahead != was_ahead)
        crossed = crossed[self._ledger.category[crossed] == self._ledger.category[place]]
        passed, passed_by = crossed[was_ahead[crossed]], crossed[ahead[crossed]]
        sentences = [self._why(place, passed if rose else passed_by, rose)]
        for words, others in ("no longer", passed), ("now", passed_by):
            if len(others):
                sentences.append(f"It is {words} behind {self._nearest(others, place)}.")
        return sentences

    def _why(self, place: int, rivals: Ints, rose: bool) -> str:
        """Why the item changed places with its rivals."""
        scored = rivals[self._ratings.reviews[rivals] > 0]
        if len(scored) and not self._ledger.averages:
            # No cause can be singled out, so give the figures that a reader would ask for.
            moves, severities = (
                [
                    f"{value:+.{self._ledger.decimals}f}"
                    for value in (own[place], own[scored].mean())
                ]
                for own in (self._changes[:, -1], self._severity)
            )
            return (
                f"The model moved its score by {moves[0]}, against {moves[1]} for the items "
                f"{'it overtook' if rose else 'that overtook it'}. Its judges' average severity "
                f"is {severities[0]}, against {severities[1]} for theirs."
            )
        cause = self._main_cause(place, scored, rose) if len(scored) else _COMPARISONS
        reason = cause.up if rose else cause.down or cause.up
        return f"It {'rose' if rose else 'fell'} mainly because {reason}."

    def _main_cause(self, place: int, scored: Ints, rose: bool) -> _Cause:
        """The step in which the item gained or lost most against those others."""
        gain = self._ledger.direction * (self._changes[place] - self._changes[scored].mean(axis=0))
        step = int(np.argmax(gain if rose else -gain))
        if step < len(self._causes):
            return self._causes[step]
        # The last step may be a rival's: it is their comparisons or bound that moved them.
        both = np.append(scored, place)
        return self._last_cause(int(both[np.argmax(np.abs(self._changes[both, -1]))]))

    def _nearest(self, others: Ints, place: int, most: int = 3) -> str:
        """Name the items whose rank is nearest, and count the rest."""
        ranks = self._ranking.ranks
        named = others[np.argsort(np.abs(ranks[others] - ranks[place]), kind="stable")[:most]]
        names = [f"“{name}”" if " " in name else name for name in self._ratings.items[named]]
        if len(others) > most:
            names.append(counted(len(others) - most, "other"))
        return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _changes(weighed: ReviewWeights) -> tuple[list[_Cause], Floats]:
    """Items × steps, from the plain mean to the score. The last step has no single cause."""
    ratings, scores = weighed.ranking.ratings, weighed.ranking.scores
    if not weighed.averages:
        return [], (scores - ratings.means)[:, None]
    shifts = weighed.judge_shift, weighed.group_shift
    severity, groups = (averages_by(ratings.item, shift, len(scores)) for shift in shifts)
    weights = np.nan_to_num(weighed.consensus - ratings.means - severity - groups)
    rest = scores - ratings.means - severity - groups - weights
    return [_SEVERITY, _GROUPS, _WEIGHTS], np.column_stack([severity, groups, weights, rest])
