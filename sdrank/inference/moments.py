"""Variances for tables too large for the likelihood, in time linear in the reviews.

For fitted effects û and any linear summary t = T·scores, E[û·t] = variance × trace(T·Z), which
needs no inverse (the "tilde-hat" method of VanRaden and Jung 1988). Nothing is drawn at random.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, sum_by
from sdrank.inference.design import LOG_RATIO_LIMIT, Factor, Role
from sdrank.inference.equations import Equations
from sdrank.inference.estimate import Estimate
from sdrank.inference.priors import PRIOR_WEIGHT

_LEAST_LOG_RATIO = -7.0


def match_moments(equations: Equations, log_ratios: Floats, effects: Floats | None) -> Estimate:
    """Variances at which the fitted effects are as large as expected."""
    design = equations.design
    fixed = [factor.role for factor in design.factors if factor.flat]
    step, stride = np.zeros(len(log_ratios)), np.ones(len(log_ratios))
    for _ in range(30):
        system = equations.at(log_ratios)
        effects = system.solve(equations.totals, effects, tolerance=1e-4)
        estimate = Estimate.of(system, log_ratios, effects)
        score = design.score - design.part(effects, *fixed)
        variances = [_variance(estimate, role, score) for role in design.random]
        ratios = np.maximum(np.array(variances) / estimate.noise, np.exp(_LEAST_LOG_RATIO))
        step, last = np.log(ratios) - log_ratios, step
        # A poorly measured variance creeps toward its value, so steps that repeat are lengthened.
        stride = np.where(step * last > 0.5 * last**2, np.minimum(3 * stride, 9), 1)
        log_ratios = np.clip(log_ratios + stride * step, _LEAST_LOG_RATIO, LOG_RATIO_LIMIT)
        # A variance far below the noise's hardly matters, and would be the slowest to settle.
        settled = np.abs(step) * np.minimum(5 * ratios, 1) < 0.02
        if (settled | (log_ratios == LOG_RATIO_LIMIT)).all():
            break
    system = equations.at(log_ratios)
    return Estimate.of(system, log_ratios, system.solve(equations.totals, effects))


def _variance(estimate: Estimate, role: Role, score: Floats) -> float:
    design = estimate.design
    if role is Role.HEAT:
        return _between_heats(estimate, score)
    factor, other = design[role], design[Role.JUDGE if role is Role.ITEM else Role.ITEM]
    # The summary is each level's shrunk mean, after a shrunk mean of the other factor is removed.
    # Heats are the items' doing, so only full removal keeps them out of it.
    ridge = 0 if Role.HEAT in design else estimate.ridge(other.role)
    precision = estimate.information(other.role) + ridge
    weight, across = factor.times(design.weight), other.times(design.weight)
    left = score - other.at(other.totals(across * score) / precision)
    both = other.times(weight)
    overlap = both / precision[other.level]
    if role not in (Role.ITEM, Role.JUDGE, Role.FAVOURITISM):
        overlap = _shared(overlap, factor, other)
    trace = estimate.information(role) - factor.totals(both * overlap)
    shrink = 1 / (trace + estimate.ridge(role))
    seen = max(float(estimate[role] @ (shrink * factor.totals(weight * left))), 0)
    # The prior counts as one well-measured effect, but must not keep a variance from zero.
    typical = estimate.noise * np.exp(design.typical[design.random.index(role)])
    typical = min(typical, PRIOR_WEIGHT * estimate.variance(role))
    return (seen + typical) / (float(trace @ shrink) + 1)


def _between_heats(estimate: Estimate, score: Floats) -> float:
    """How much more the heats' means differ than their items, judges and noise explain."""
    design = estimate.design
    heat, total = design[Role.HEAT], estimate.information(Role.HEAT)
    share = design.weight * heat.value / total[heat.level]
    chance = estimate.noise / total
    for role in (Role.ITEM, Role.JUDGE):
        part = share * design[role].value
        chance += estimate.variance(role) * heat.totals(part * _shared(part, heat, design[role]))
    means = heat.totals(share * score)
    precision = 1 / (chance + estimate.variance(Role.HEAT))
    freedom = max(heat.size - design[Role.CATEGORY].size, 1)
    spread = (means - np.average(means, weights=precision)) ** 2 * heat.size / freedom
    return float(np.average(spread - chance, weights=precision**2))


def _shared(values: Floats, one: Factor, other: Factor) -> Floats:
    """For each review, the sum over the reviews that have the same level of both factors."""
    pair: Ints = pd.factorize(one.level * other.size + other.level)[0]
    return sum_by(pair, values, len(pair))[pair]
