"""The optimum without the grid, by Newton's method: where the exact solvers start."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.data.threads import one_thread
from sdrank.model.problem import Problem
from sdrank.solvers.cuts.newton import LocalModel

NEWTON_STEPS = 60


@dataclass(frozen=True, eq=False)
class Start:
    """Scores near the optimum, and about how many grid steps they may be off."""

    scores: Floats
    stride: int = 1
    unbounded: Floats | None = None
    """The continuous optimum without the bounds, where it came for nothing."""


@one_thread()
def continuous_start(problem: Problem, check_time: Callable[[], object] = lambda: None) -> Start:
    """Scores near the optimum. They only save time: nothing is proven from them."""
    problem = problem.coarsened or problem
    scores = problem.projected(problem.guess)
    if problem.quadratic:
        model = LocalModel(problem, scores, problem.spread, np.inf, check_time)
        free = model.unbounded_step()
        best = model.rounded(scores, scores + model.bounded_step(free, 1e-4), problem.grid)
        return Start(best, unbounded=None if problem.restricted else scores + free)
    if problem.drift.any():
        scores = problem.grid.scores(problem.nearest(scores))
    if any(group.penalty.straight for group in problem.links.sums.terms):
        return _start_on_kinks(problem, scores, check_time)
    return _start_on_curves(problem, scores, check_time)


def _start_on_kinks(problem: Problem, scores: Floats, check_time: Callable[[], object]) -> Start:
    """Slopes are measured over a width, which rounds off the kinks.

    Between kinks nothing limits a step, so the steps shrink with the width. The more terms an
    item has, the nearer its next kink is, and the less its steps need holding back.
    """
    step, stride = problem.grid.step, problem.least_stride
    value, width = problem.objective(scores), problem.spread / 8
    terms = sum(len(group.slot) for group in problem.links.sums.terms) / problem.count
    for _ in range(NEWTON_STEPS):
        reach = min(max(20, terms) * width, 4 * problem.spread)
        moved, value = _newton_step(problem, scores, value, width, reach, check_time)
        scores, distance = moved, float(np.abs(moved - scores).max())
        width = min(width / 1.5, max(distance, width / 4))
        if width < step * max(1.5, stride / 2):
            break
    # Items on nearly flat ground may still be far off, and long strides fetch them.
    return Start(scores, stride * max(1, int(min(distance, problem.spread / 50) / (stride * step))))


def _start_on_curves(problem: Problem, scores: Floats, check_time: Callable[[], object]) -> Start:
    """Unless every penalty is smooth, slopes are measured over a width that follows the steps."""
    shortest = problem.least_stride * problem.grid.step
    smooth = all(g.penalty.smooth for g in problem.singles.terms + problem.links.sums.terms)
    width = shortest / 2 if smooth else problem.spread / 8
    value, distance = problem.objective(scores), np.inf
    for done in range(1, NEWTON_STEPS):
        moved, lower = _newton_step(problem, scores, value, width, 4 * problem.spread, check_time)
        distance, before = float(np.abs(moved - scores).max()), distance
        # On an exponential's steep side the steps are short, though there is far to go.
        level = value - lower <= 1e-2 * abs(lower)
        to_go = distance**2 / before if distance < before < np.inf else distance
        scores, value = moved, lower
        sharp = width <= shortest or (done >= 3 and 4 * distance < before)
        if level and sharp and 2 * to_go <= shortest:
            return Start(scores, problem.least_stride)
        if level and done >= 5 and distance > before / 2:
            # Newton's method crawls, and cuts at a few strides do the rest sooner.
            break
        width = max(shortest / 2, min(width / 1.5, max(distance, width / 8)))
    return Start(scores, problem.least_stride * 2 ** max(0, round(math.log2(width / shortest))))


def _newton_step(
    problem: Problem,
    scores: Floats,
    value: float,
    width: float,
    reach: float,
    check_time: Callable[[], object],
) -> tuple[Floats, float]:
    """Better scores and their objective. `reach` is the furthest that a straight term pulls."""
    model = LocalModel(problem, scores, width, reach, check_time)
    step = model.bounded_step(0 * scores, 2e-2)
    return _line_search(problem, scores, value, step, -float(model.gradient @ step) / 2)


def _line_search(
    problem: Problem, scores: Floats, value: float, step: Floats, promised: float
) -> tuple[Floats, float]:
    """Double a step while that helps, as on an exponential's steep side, or else halve it."""
    best, lowest = scores, value
    for factors in ((1, 2, 4, 8, 16, 32, 64), (1 / 2, 1 / 4, 1 / 16, 1 / 64)):
        for factor in factors:
            trial = problem.projected(scores + factor * step)
            trial_value = problem.objective(trial)
            if trial_value < lowest:
                best, lowest = trial, trial_value
                if abs(value - lowest - promised) < 0.1 * promised:
                    break
            elif factor >= 1 or best is not scores:
                break
        if best is not scores:
            break
    return best, lowest
