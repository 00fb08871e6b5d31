"""A model and ratings make a Problem."""

import math
from dataclasses import replace

import numpy as np

from sdrank.data.arrays import Floats, Mask, sum_by
from sdrank.data.errors import InputError, some
from sdrank.data.limits import GRID_POINTS
from sdrank.data.notices import Use
from sdrank.data.ratings import Ratings
from sdrank.model.convexity import check_convex
from sdrank.model.penalties import Quadratic
from sdrank.model.problem import Grid, Links, Problem, Terms, TermSums
from sdrank.model.terms import ReviewTerms

SIZES = 1e-30, 1e30
"""The steps whose squares, times any weight in use, stay far inside a double's range."""

ANCHOR = 1e-3
"""How firmly an item that is compared but never scored is held at the middle score."""


def default_step(ratings: Ratings, scale: tuple[float, float] | None) -> float:
    """0.01, or the first smaller power of ten that gives the scale 200 steps."""
    if scale is not None:
        width = scale[1] - scale[0]
    elif len(ratings):
        width = float(np.ptp(ratings.score)) or abs(float(ratings.score[0]))
    else:
        width = float(np.nan_to_num(ratings.comparisons.margin, nan=2).max())
    return float(f"1e{min(-2, math.floor(math.log10((width or 2) / 200) + 1e-9))}")


def build_problem(
    review_terms: ReviewTerms, step: float, scale: tuple[float, float] | None
) -> Problem:
    """Merge the terms by item and by pair of items. The scale is in their direction."""
    target, count = review_terms.target, review_terms.count
    scored = np.bincount(review_terms.item, minlength=count)
    middle = float(target.mean()) if len(target) else sum(scale or (0, 0)) / 2
    span = (float(target.min()), float(target.max())) if len(target) else (middle, middle)
    chain = 0.0
    if len(review_terms.ratings.comparisons):
        widest = float(np.abs(review_terms.margins).max())
        span = min(span[0], middle - widest), max(span[1], middle + widest)
        chain = count * widest
    GRID_POINTS.check(
        max(map(abs, span + (scale or ()))) / step, "Give a larger ", Use(step=...), "."
    )
    if not SIZES[0] < step < SIZES[1]:
        raise InputError(
            f"A step of {step:g} is outside {SIZES[0]:g} to {SIZES[1]:g}.",
            "Use other units.",
            code="step-out-of-range",
        )
    width = max(span[1] - span[0], 100 * step)
    check_convex(review_terms.model, max(width, scale[1] - scale[0]) if scale else width)
    grid = Grid.within(step, scale) if scale else Grid.around(step, span, 100 * width + chain)

    singles = [
        replace(terms, slot=review_terms.item[terms.slot]) for terms in review_terms.deviation()
    ]
    guess = sum_by(review_terms.item, target, count) / np.maximum(scored, 1)
    if not scored.all():
        unscored = np.flatnonzero(scored == 0)
        guess[unscored] = middle
        firmness = np.full(len(unscored), ANCHOR * float(np.median(review_terms.separation_weight)))
        singles.append(Terms(Quadratic(), unscored, guess[unscored], firmness))
    sums = TermSums.merged(count, singles)
    return Problem(grid, sums, _links(review_terms), review_terms.cliques()[0], guess, span)


def _links(review_terms: ReviewTerms) -> Links:
    item, target, count = review_terms.item, review_terms.target, review_terms.count
    listed = []
    for pairs in review_terms.pairs():
        gap: Floats = target[pairs.first] - target[pairs.second]
        slot = item[pairs.first] * count + item[pairs.second]
        listed.append(Terms(pairs.penalty, slot, gap, pairs.weight))
    said = review_terms.ratings.comparisons
    for terms in review_terms.comparisons():
        better = review_terms.position[said.better[terms.slot]]
        worse = review_terms.position[said.worse[terms.slot]]
        turned = Terms(
            terms.penalty.mirrored(), worse * count + better, -terms.target, terms.weight
        )
        listed.append(replace(terms, slot=better * count + worse).select(better < worse))
        listed.append(turned.select(better > worse))
    return Links.merged(count, [terms for terms in listed if len(terms.slot)])


def check_anchored(problem: Problem, review_terms: ReviewTerms, allow_unanchored: bool) -> None:
    """Refuse a model that leaves the level of some items to the bounds, unless it is asked for."""
    loose: Mask = problem.loose[0] | problem.loose[1]
    if not loose.any():
        return
    name = review_terms.model.name
    if not loose.all() and not allow_unanchored:
        items = review_terms.ratings.items[review_terms.ratings.rated][loose]
        raise InputError(
            f"Nothing in the model {name!r} holds the level of {some(items)}: no judge links "
            "them to an item whose penalty has a minimum, so they would go to the end of the "
            "scale whatever their scores.",
            "Have a judge score them beside the other items, use ",
            Use(model="favouritism"),
            ", or accept this with ",
            Use(allow_unanchored=True),
            ".",
            code="unanchored",
        )
    if not problem.grid.bounded:
        raise needs_scale(name)


def needs_scale(name: str) -> InputError:
    return InputError(
        f"The model {name!r} has no finite best scores without bounds.",
        "Give the ends of the scale, such as ",
        Use(scale=(1, 10)),
        ".",
        code="needs-scale",
    )
