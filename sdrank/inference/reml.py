"""Variances by restricted maximum likelihood with weak priors.

Newton's method on the average information (Gilmour, Thompson and Cullis 1995), with the noise
variance profiled out.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.inference.design import LOG_RATIO_LIMIT, Design, Role
from sdrank.inference.equations import DirectSystem, Equations
from sdrank.inference.estimate import Estimate
from sdrank.inference.priors import LOG_RATIO_SD, WITHIN_SEEDED_HEATS


@dataclass(frozen=True)
class _Prior:
    mean: Floats
    precision: Floats

    @classmethod
    def on(cls, design: Design) -> _Prior:
        roles, mean = design.random, design.typical
        contrasts = np.eye(len(roles)) / LOG_RATIO_SD
        if Role.HEAT in roles:
            # Seeding moves most of the items' variance to the heats, and leaves the total alone.
            item, heat = roles.index(Role.ITEM), roles.index(Role.HEAT)
            mean[item] = mean[heat] + WITHIN_SEEDED_HEATS[0]
            contrasts[item, [item, heat]] = np.array([1, -1]) / WITHIN_SEEDED_HEATS[1]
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
    proper = _Prior.on(equations.design)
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
