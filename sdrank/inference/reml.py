"""Variances by restricted maximum likelihood with weak priors.

Newton's method on the average information (Gilmour, Thompson and Cullis 1995), with the noise
variance profiled out.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.inference.design import LOG_RATIO_LIMIT, Role
from sdrank.inference.equations import DirectSystem, Equations
from sdrank.inference.estimate import Estimate

TYPICAL = {
    Role.ITEM: 0.5,
    Role.JUDGE: -1.5,
    Role.HEAT: 0.5,
    Role.JUDGE_GROUP: -1.0,
    Role.GROUP_PAIR: -2.0,
}
"""The prior mean of each log(variance / noise variance)."""
_SPREAD = 1.5
"""The prior standard deviation: a factor of 20 either way is still plausible."""
_WITHIN_HEATS = -1.5, 1.0
"""The prior mean and standard deviation of log(item variance / heat variance) under seeding."""


@dataclass(frozen=True)
class _Prior:
    mean: Floats
    precision: Floats

    @classmethod
    def on(cls, roles: list[Role]) -> _Prior:
        mean = np.array([TYPICAL[role] for role in roles])
        contrasts = np.eye(len(roles)) / _SPREAD
        if Role.HEAT in roles:
            # Seeding moves most of the items' variance to the heats, and leaves the total alone.
            item, heat = roles.index(Role.ITEM), roles.index(Role.HEAT)
            mean[item] = mean[heat] + _WITHIN_HEATS[0]
            contrasts[item, [item, heat]] = np.array([1, -1]) / _WITHIN_HEATS[1]
        return cls(mean, contrasts.T @ contrasts)


@dataclass(frozen=True)
class _Point:
    """Minus twice the log posterior, with its gradient and curvature."""

    estimate: Estimate
    value: float
    gradient: Floats
    curvature: Floats


def maximise_likelihood(equations: Equations, start: Floats, priors: bool) -> Estimate:
    """The most probable variances, and how sure they are."""
    proper = _Prior.on(equations.design.random)
    prior = proper if priors else replace(proper, precision=proper.precision * 1e-9)
    point = _evaluate(equations, start, prior)
    for _ in range(60):
        here = point.estimate.log_ratios
        free = (np.abs(here) < LOG_RATIO_LIMIT) | (here * point.gradient > 0)
        step = np.zeros(len(here))
        step[free] = -np.linalg.solve(point.curvature[np.ix_(free, free)], point.gradient[free])
        if -step @ point.gradient < (1e-3 if priors else 1e-8):
            break
        step /= max(1.0, np.abs(step).max() / 3)
        for fraction in 0.5 ** np.arange(6):
            there = np.clip(here + fraction * step, -LOG_RATIO_LIMIT, LOG_RATIO_LIMIT)
            if (trial := _evaluate(equations, there, prior)).value < point.value:
                point = trial
                break
        else:
            break
    # Even plain REML needs the prior here: a variance near zero has an unbounded logarithm.
    precision = point.curvature / 2 + proper.precision - prior.precision
    covariance = np.linalg.inv(precision).astype(float)
    evidence = (np.linalg.slogdet(covariance @ proper.precision)[1] - point.value) / 2
    return replace(point.estimate, covariance=covariance, evidence=float(evidence))


def _evaluate(equations: Equations, log_ratios: Floats, prior: _Prior) -> _Point:
    design, system = equations.design, equations.at(log_ratios)
    assert isinstance(system, DirectSystem)
    estimate = Estimate.of(system, log_ratios, system.solve(equations.totals))
    member = np.zeros((len(system.ridge), len(log_ratios)))
    for place, role in enumerate(design.random):
        member[design.span[role], place] = 1
    pull = member * (system.ridge * estimate.effects)[:, None]
    squares = estimate.effects @ pull / estimate.noise
    spent = (1 - system.ridge * system.variances) @ member
    information = np.diag(squares) - pull.T @ system.solve(pull) / estimate.noise
    information -= np.outer(squares, squares) / design.freedom
    # Toward a variance of zero the average information vanishes, and the gradient is the curvature.
    information += np.diag(np.maximum(spent - squares, 0))
    values, vectors = np.linalg.eigh(information)
    information = vectors * np.maximum(values, 1e-9) @ vectors.T
    away = log_ratios - prior.mean
    value = design.freedom * np.log(estimate.noise) + system.log_determinant
    value += member.sum(axis=0) @ log_ratios + away @ prior.precision @ away
    gradient = spent - squares + 2 * prior.precision @ away
    return _Point(estimate, value, gradient, information + 2 * prior.precision)
