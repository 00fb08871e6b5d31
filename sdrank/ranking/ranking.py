"""Ratings and settings in, scores and ranks out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError, counted, some
from sdrank.data.notices import Notice, Use
from sdrank.data.ratings import Ratings
from sdrank.inference import Fit, Posterior, fit_posterior
from sdrank.model import Calibration, Model, load_model
from sdrank.model.building import build_problem, check_anchored, default_step, needs_scale
from sdrank.model.matching import Matcher
from sdrank.model.problem import Grid, Problem
from sdrank.model.rows import Rows, as_constraints, constrain, make_rows
from sdrank.model.terms import ReviewTerms
from sdrank.ranking.settings import Settings
from sdrank.solvers import Solution, solve_problem
from sdrank.solvers.prices import Prices


@dataclass(frozen=True, eq=False)
class Instance:
    """Ratings under a model whose weights are fixed, ready for any solver."""

    ratings: Ratings
    settings: Settings
    model: Model
    fit: Fit | None
    review_terms: ReviewTerms
    problem: Problem
    rows: Rows | None
    """The constraints, of which the problem holds the orders and bounds."""

    @property
    def constrained(self) -> bool:
        return self.rows is not None

    @property
    def side(self) -> Rows | None:
        """The constraints, if any is more than an order or a bound."""
        return None if self.rows is None or self.rows.only_differences else self.rows


@dataclass(frozen=True, eq=False)
class Ranking(Instance):
    """A solved instance. `scores` and `ranks` follow `ratings.items`, with NaN if unrated.

    `merit` is what the ranks follow: higher is better, in any category.
    """

    solution: Solution
    scores: Floats
    merit: Floats
    ranks: Floats
    notices: tuple[Notice, ...]

    @cached_property
    def posterior(self) -> Posterior:
        """The statistical model of the judges. It is fitted here if the SD model needed none."""
        if self.fit is not None:
            return self.fit.posterior
        adjustments = self.model.adjustments
        favouritism = "own-group" if adjustments and adjustments.corrects_groups else "none"
        return fit_posterior(self.ratings, Calibration(favouritism), self.settings.panels)

    @property
    def step(self) -> float:
        return self.problem.grid.step

    @property
    def objective(self) -> float:
        return self.solution.objective

    @property
    def optimal(self) -> bool:
        return self.solution.optimal

    @property
    def solver(self) -> str:
        return self.solution.solver

    @cached_property
    def pricing(self) -> Prices | None:
        return None if self.rows is None else Prices(self.problem, self.rows, self.solution)

    def holding(self, item: int) -> list[str]:
        """The binding constraints that one of `ratings.items` is in."""
        if self.pricing is None or not self.ratings.rated[item]:
            return []
        return self.pricing.holding(int(self.review_terms.position[item]))

    def review_penalties(self) -> Floats:
        """Each review's share of the objective."""
        return self.review_terms.by_review(self.solution.scores)


def rank_items(ratings: Ratings, settings: Settings) -> Ranking:
    instance = make_instance(ratings, settings)
    return make_ranking(instance, solve_instance(instance))


def solve_instance(instance: Instance) -> Solution:
    settings, ratings = instance.settings, instance.ratings
    return solve_problem(
        instance.problem,
        settings.solver,
        settings.time_limit,
        start=settings.start,
        pruning=settings.pruning,
        gap=settings.gap,
        rows=instance.rows,
        labels=ratings.items[ratings.rated],
    )


def make_instance(ratings: Ratings, settings: Settings) -> Instance:
    if not ratings.rated.any():
        raise InputError(f"There is no score in {ratings.source}.", code="no-scores")
    model, fit = load_model(settings.model), None
    if settings.constraints:
        own = set(model.constraints)
        added = (one for one in as_constraints(settings.constraints) if one not in own)
        model = replace(model, constraints=(*model.constraints, *added))
    rows = make_rows(model.constraints, ratings, settings.sign)
    if model.calibration is not None:
        fit = Fit.of(ratings, model.calibration, settings.panels, settings.sign)
        model = replace(model, calibration=None, adjustments=fit.adjustments)
    elif model.adjustments is not None and model.adjustments.findings is not None:
        fit = Fit(ratings, model.adjustments, settings.sign)
    review_terms = ReviewTerms(Matcher(ratings, model, settings.protect), settings.sign)
    scale = settings.scale
    if scale is not None and settings.lower_is_better:
        scale = -scale[1], -scale[0]
    problem = build_problem(review_terms, settings.step or default_step(ratings, scale), scale)
    check_anchored(problem, review_terms, settings.allow_unanchored)
    return Instance(ratings, settings, model, fit, review_terms, constrain(problem, rows), rows)


def make_ranking(instance: Instance, solution: Solution) -> Ranking:
    """Put labels on a solution."""
    ratings, problem = instance.ratings, instance.problem
    notices = [
        *(instance.fit.notices if instance.fit else ()),
        *_solver_notices(problem, solution),
    ]
    merit = solution.scores
    # Where side constraints shaped the scores, those without the bounds would say nothing.
    if problem.grid.bounded and (instance.side is None or solution.solver == "cut"):
        merit, held = _past_the_bounds(problem, solution)
        notices += _bound_notices(instance, held)
    elif not problem.grid.bounded and _at_an_end(problem.grid, merit).any():
        raise needs_scale(instance.model.name)
    scores, order = np.full((2, len(ratings.items)), np.nan)
    scores[ratings.rated] = instance.settings.sign * solution.scores + 0.0
    order[ratings.rated] = merit
    if instance.fit is not None:
        order[instance.fit.unusable] = np.nan
    ranks = ratings.ranks(order)
    return Ranking(
        **vars(instance),
        solution=solution,
        scores=scores,
        merit=ratings.standing(order),
        ranks=ranks,
        notices=tuple(notices),
    )


def _at_an_end(grid: Grid, scores: Floats) -> Mask:
    points = grid.nearest(scores)
    return (points == grid.low) | (points == grid.high)


def _past_the_bounds(problem: Problem, solution: Solution) -> tuple[Floats, Mask]:
    """Scores in which the items at a bound lie where they would without it, and which those are."""
    grid, scores = problem.grid, solution.scores
    at_end = _at_an_end(grid, scores)
    if not at_end.any() or solution.timed_out:
        return scores, np.zeros_like(at_end)
    if (problem.loose[0] | problem.loose[1]).any():
        return scores, at_end
    wide = Grid.around(grid.step, problem.span, 100 * problem.spread)
    unbounded = solution.unbounded
    if unbounded is None:
        # The other items keep their scores, which spares a second solve of the whole problem.
        unbounded = scores.copy()
        unbounded[at_end] = solve_problem(replace(problem.among(at_end, scores), grid=wide)).scores
    unbounded = wide.scores(wide.nearest(unbounded))
    upper = grid.nearest(scores) == grid.high
    beyond = at_end & np.where(upper, unbounded > scores, unbounded < scores)
    return np.where(beyond, unbounded, scores), beyond


def _bound_notices(instance: Instance, held: Mask) -> Iterator[Notice]:
    if not held.any():
        return
    names = some(instance.ratings.items[instance.ratings.rated][held])
    if instance.problem.drift.any():
        yield Notice(
            "The bound of the scale decides the level of the scores: this model has no minimum, "
            f"so each such panel moves until an item meets the bound ({names}).",
            code="bound-decides",
        )
    else:
        yield Notice(
            f"The bounds of the scale hold back {counted(int(held.sum()), 'item')} ({names}). "
            "Items held at one score are ranked by the scores that they would have without bounds.",
            code="held-at-bound",
        )


def _solver_notices(problem: Problem, solution: Solution) -> Iterator[Notice]:
    if solution.timed_out:
        yield Notice(
            "The time limit was reached. These are the best scores found, not proven optimal.",
            code="time-limit",
        )
    elif not solution.optimal and np.isfinite(solution.bound):
        text = f"The constraints are met, at a relative gap of {solution.gap:.2g} from the bound."
        yield Notice(text, "For a proof, which may take long, give ", Use(gap=0), ".", code="gap")
    elif not solution.optimal:
        text = f"The {solution.solver} solver does not give the proven optimum on the grid."
        yield Notice(text, code="not-proven")
    elif solution.found is not solution.scores:
        excess = problem.objective(solution.found) - solution.objective
        if excess > 1e-9 * abs(solution.objective) + problem.tolerance.sum():
            yield Notice(
                f"The {solution.solver} solver stopped {excess:.3g} above the optimum. "
                "Minimum cuts went the rest of the way.",
                code="solver-stopped-short",
            )
