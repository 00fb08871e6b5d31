"""Scores that cannot be right: outside the stated scale, or mistyped."""

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import InputError, counted
from sdrank.data.notices import Use
from sdrank.data.ratings import Ratings

_LARGEST = 1e15
_TIMES = 3
"""A slip is more than this many times the range of the other scores away from them."""


def check_scores(ratings: Ratings, scale: tuple[float, float] | None) -> None:
    """Refuse a score outside the scale or, without a scale, one that looks mistyped."""
    # The parts of a total, and criteria with maxima of their own, are not on the score's scale.
    is_shared = ratings.weights and len(set(ratings.maxima.values())) < 2
    criteria = (
        ratings.criteria.items()
        if ratings.criteria is not None and (is_shared or not scale)
        else ()
    )
    for criterion, scores in (*((str(n), m.to_numpy()) for n, m in criteria), ("", ratings.score)):
        stated = scores[~np.isnan(scores)] if criterion else scores
        if not len(stated):
            continue
        least, most = float(stated.min()), float(stated.max())
        if max(-least, most) > _LARGEST:
            low, high = -_LARGEST, _LARGEST
            problem, code = "is too large to compute with", "score-too-large"
            cure: tuple[str | Use, ...] = ("Correct it, or use a larger unit.",)
        elif scale is not None:
            low, high = scale
            problem = f"is outside the scale {low:g} to {high:g}"
            code, cure = "outside-scale", ("Correct it, or widen ", Use(scale=...), ".")
        else:
            ordered = np.sort(stated)
            low, high = _credible(ordered)
            if high == np.inf:
                low, high = _without_other_scale(ordered, scores, ratings.judge)
            problem = f"looks mistyped, since the other scores run from {low:g} to {high:g}"
            code = "mistyped-score"
            cure = "Correct it or, if it is right, state the range with ", Use(scale=...), "."
        if least < low or most > high:
            wrong = (scores < low) | (scores > high)
            place, found = _described(ratings, criterion, scores, wrong, problem)
            raise InputError(f"{place}: {found}", *cure, code=code, place=place)


def _described(
    ratings: Ratings, criterion: str, scores: Floats, wrong: Mask, problem: str
) -> tuple[str, str]:
    """The place of the first wrong score, and what is wrong."""

    def described(at: int) -> tuple[str, str]:
        item, judge = ratings.items[ratings.item[at]], ratings.judges[ratings.judge[at]]
        place = f", {ratings.locate(item, judge)}" if ratings.locate else ""
        what = f"{criterion} score" if criterion else "score"
        return place, f"the {what} {scores[at]:.12g} that {judge!r} gave {item!r}"

    first, *others = np.flatnonzero(wrong).tolist()
    place, score = described(first)
    more = ""
    if others:
        second_place, second = described(others[0])
        more = f" The same holds for {counted(len(others), 'other score')}: {second}{second_place}"
        more += ", and more." if len(others) > 1 else "."
    return ratings.source + place, f"{score} {problem}.{more}"


def _credible(ordered: Floats) -> tuple[float, float]:
    """The range of the sorted scores without the few, at either end, that are slips."""
    count = len(ordered)
    most = min(max(3, count // 20), count // 3)
    # No set of honest scores is narrower than those that no choice of slips would remove.
    least_gap = _TIMES * (ordered[-most - 1] - ordered[most])
    if ordered[-1] - ordered[0] <= least_gap:
        return -np.inf, np.inf
    lows = _cuts(np.diff(ordered[: most + 1]), least_gap)
    highs = _cuts(np.diff(ordered[-most - 1 :])[::-1], least_gap)
    for below, above in sorted(((b, a) for b in lows for a in highs), key=sum, reverse=True):
        if 0 < below + above <= most:
            rest = ordered[below : count - above]
            far = _far(rest)
            # A zero is a score, whatever the others are.
            low_slips = not below or (
                rest[0] - ordered[below - 1] > far and ordered[below - 1] != 0
            )
            if low_slips and (not above or ordered[count - above] - rest[-1] > far):
                return float(rest[0]), float(rest[-1])
    return -np.inf, np.inf


def _without_other_scale(ordered: Floats, scores: Floats, judge: Ints) -> tuple[float, float]:
    """The range of the others' scores, if one judge marked out of 100 and they out of 10."""
    middle = ordered[len(ordered) // 3]
    if ordered[-1] - middle > _TIMES * (middle - ordered[0]):
        own, given = judge == judge[np.nanargmax(scores)], ~np.isnan(scores)
        rest = np.sort(scores[given & ~own])
        if len(rest) > 3 and np.median(scores[given & own]) - rest[-1] > _far(rest):
            return float(rest[0]), float(rest[-1])
    return -np.inf, np.inf


def _cuts(gaps: Floats, least: float) -> list[int]:
    """How many scores lie beyond each of the widest gaps; and none."""
    wide = np.flatnonzero(gaps > least)
    return [0, *(wide[np.argsort(gaps[wide])[-4:]] + 1).tolist()] if len(wide) else [0]


def _far(rest: Floats) -> float:
    """How far from these sorted scores a score must be to count as a slip."""
    values = np.unique(rest)
    size, spread = max(-values[0], values[-1]), values[-1] - values[0]
    if not size:
        return np.inf
    # Few or close scores say little of the scale: a 1 among 5s, or a 10 among 1s, is honest.
    varied = len(values) >= 4
    far = _TIMES * max(spread, size / 4 if varied else size)
    if varied:
        # Where the scores already trail off, one more far out is only the tail.
        far = max(far, spread * (spread / np.ptp(np.quantile(values, [0.25, 0.75]))))
    return float(far if varied and size <= 1 else max(far, 10))
