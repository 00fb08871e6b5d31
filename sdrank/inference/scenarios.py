"""Plausible states of the world, given the scores: what intervals are made from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from sdrank.data.arrays import Floats
from sdrank.data.threads import one_thread
from sdrank.inference.design import LOG_RATIO_LIMIT, Role
from sdrank.inference.estimate import Estimate
from sdrank.inference.posterior import Posterior

_SETTINGS = 32
_WORK = 2e7


@dataclass(frozen=True, eq=False)
class Scenario:
    """The scored items under one setting of the variances, in score points.

    `fair` is each item's mean corrected score, which misses the truth by `error` (a standard
    deviation). Each row of `merit` is the items' expected true scores under one draw of the
    judges' offsets; given that row they are independent, with standard deviations `spread`.
    `trust` is how much of a change in an item's scores its expected true score follows.
    """

    chance: float
    fair: Floats
    error: Floats
    merit: Floats
    spread: Floats
    trust: Floats


@one_thread()
def draw_scenarios(posterior: Posterior, rng: np.random.Generator) -> list[Scenario]:
    """Scenarios whose chances add up to 1. They allow for doubt about the variances."""
    scenarios = []
    for estimate, chance in zip(posterior.estimates, posterior.chances, strict=True):
        items = _ItemSums(estimate)
        doubtful = estimate.covariance is not None and len(posterior.items) <= 5000
        count = 2 * int(np.ceil(chance * _SETTINGS / 2)) if doubtful else 1
        draws = int(np.clip(_WORK / len(estimate.design.score), 16, 128))
        for varied, noise in _vary(estimate, count, rng):
            errors = np.sqrt(noise) * varied.system.errors(draws, rng)
            scenarios.append(items.scenario(posterior, chance / count, varied, noise, errors))
    return scenarios


def _vary(
    estimate: Estimate, count: int, rng: np.random.Generator
) -> Iterator[tuple[Estimate, float]]:
    """Refits at variance ratios drawn from their posterior, each with a noise variance."""
    from scipy.special import chdtri, ndtri

    if count == 1 or estimate.covariance is None:
        yield estimate, estimate.noise
        return
    # A Latin hypercube: a few dozen plain draws would leave the widths visibly seed-dependent.
    size, equations = len(estimate.log_ratios), estimate.system.equations
    quantiles = rng.permuted(np.tile((np.arange(count) + 0.5) / count, (size + 1, 1)), axis=1)
    steps = np.linalg.cholesky(estimate.covariance) @ ndtri(quantiles[1:])
    freedom = estimate.design.freedom
    for step, chi_square in zip(steps.T, chdtri(freedom, quantiles[0]), strict=True):
        log_ratios = np.clip(estimate.log_ratios + step, -LOG_RATIO_LIMIT, LOG_RATIO_LIMIT)
        system = equations.at(log_ratios)
        varied = Estimate.of(system, log_ratios, system.solve(equations.totals))
        yield varied, varied.noise * freedom / chi_square


class _ItemSums:
    """Each item's mean score, and the maps from effects to its expected level and its bias."""

    def __init__(self, estimate: Estimate) -> None:
        design = estimate.design
        item, count = design[Role.ITEM], len(design.score)
        self.weight = item.totals(design.weight)
        shares = design.weight / self.weight[item.level]
        averaging = csr_array((shares, (item.level, np.arange(count))), shape=(item.size, count))
        self.mean = averaging @ design.score
        means = averaging @ design.matrix
        sizes = [factor.size for factor in design.factors]
        merit = np.repeat([factor.role in design.merit for factor in design.factors], sizes)
        self.bias = csr_array(means.multiply(~merit))
        merit[design.span[Role.ITEM]] = False
        self.level = csr_array(means.multiply(merit))
        self.bias.eliminate_zeros()
        self.level.eliminate_zeros()

    def scenario(
        self, posterior: Posterior, chance: float, fitted: Estimate, noise: float, errors: Floats
    ) -> Scenario:
        ratio = fitted.variance(Role.ITEM) / fitted.noise
        trust = self.weight / (self.weight + 1 / ratio)
        fair, level = self.mean - self.bias @ fitted.effects, self.level @ fitted.effects
        bias_error, level_error = (self.bias @ errors).T, (self.level @ errors).T
        if Role.JUDGE_GROUP in fitted.design.span:
            # The scale is that of these groups of judges, not of some wider population of groups.
            groups = fitted.design[Role.JUDGE_GROUP].totals(fitted.design.weight)
            shift = (groups / groups.sum()) @ errors[fitted.design.span[Role.JUDGE_GROUP]]
            bias_error, level_error = bias_error - shift[:, None], level_error + shift[:, None]
        merit_error = (1 - trust) * level_error - trust * bias_error
        # An item whose only judges are discounted is as uncertain as an item can be, and no more.
        own = noise * np.minimum(1 / self.weight, 4 * (1 + ratio))
        # The offsets were fitted to the same noise, which cancels part of their error.
        shared = -np.mean(bias_error * (bias_error + 2 * merit_error), axis=0)
        expected = level + trust * (fair - level)
        return Scenario(
            chance,
            posterior.centre + posterior.unit * fair,
            posterior.unit * np.sqrt(np.maximum(own + shared, own / 2)),
            posterior.centre + posterior.unit * (expected + np.vstack([merit_error, -merit_error])),
            posterior.unit * np.sqrt(noise * trust / self.weight),
            trust,
        )
