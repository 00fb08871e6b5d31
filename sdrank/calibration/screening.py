"""Whether each judge follows the other judges' consensus, ignores it or reverses it."""

from __future__ import annotations

import numpy as np

from sdrank.arrays import Floats
from sdrank.calibration.design import MERIT, Role
from sdrank.calibration.estimate import Estimate

KINDS = ("follows", "ignores", "reverses")
_PRIOR = np.array([0.98, 0.01, 0.01])
_PRIOR_JUDGES = 20
"""The prior shares count for this many judges, so a table with many bad ones raises them."""
_NOISINESS = {0.5: 0.25, 1.0: 0.5, 2.0: 0.2, 4.0: 0.05}
"""Honest judges differ in noise: multiples of the typical variance, and how common each is."""
BROAD = 1.0


def kind_chances(estimate: Estimate, confidence: Floats, previous: Floats) -> Floats:
    """Kinds × judges: the posterior chance of each kind, given the chances so far."""
    design = estimate.design
    judge = design[Role.JUDGE]
    consensus, doubt = _others_view(estimate)
    merit = design.part(estimate.effects, *MERIT)
    centre = np.average(merit, weights=design.weight)
    total = max(estimate.variance(Role.ITEM), float(np.var(merit))) + estimate.noise
    groups = design.part(estimate.effects, Role.JUDGE_GROUP, Role.OWN_GROUP, Role.GROUP_PAIR)
    score = design.score - groups
    noise, severity = estimate.noise / confidence, estimate.variance(Role.JUDGE)

    def likelihood(residual: Floats, variance: Floats, offset: float) -> Floats:
        """Each judge's log likelihood, with an offset of the given variance integrated out."""
        scaled = residual / variance
        pooled = 1 + offset * judge.totals(1 / variance)
        misfit = judge.totals(residual * scaled + np.log(variance))
        return (offset * judge.totals(scaled) ** 2 / pooled - misfit - np.log(pooled)) / 2

    wide = severity + BROAD * total
    follows = [
        np.log(share) + likelihood(score - consensus, doubt + multiple * noise, severity)
        for multiple, share in _NOISINESS.items()
    ]
    ignores = likelihood(score - centre, np.full(len(score), total), wide)
    reverses = likelihood(score + consensus - 2 * centre, doubt + noise, wide)
    evidence = np.array([np.logaddexp.reduce(follows), ignores, reverses])
    shares = previous.sum(axis=1) + _PRIOR_JUDGES * _PRIOR
    chances = np.exp(evidence - evidence.max(axis=0)) * shares[:, None]
    return chances / chances.sum(axis=0)


def _others_view(estimate: Estimate) -> tuple[Floats, Floats]:
    """For each review, the mean and variance of the item's merit given its other reviews."""
    design = estimate.design
    item, weight = design[Role.ITEM], design.weight
    own = estimate[Role.ITEM][item.level]
    residual = design.score - design.matrix @ estimate.effects
    others = np.maximum(item.totals(weight)[item.level] - weight, 0)
    precision = others + estimate.noise / estimate.variance(Role.ITEM)
    merit = design.part(estimate.effects, *MERIT)
    del own
    return merit - weight * residual / precision, estimate.noise / precision
