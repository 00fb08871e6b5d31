"""Test each judge against the other judges' consensus.

A judge follows it, ignores it or reverses it, and those who follow it may differ in noise.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sdrank.arrays import Floats
from sdrank.calibration.design import MERIT, Role
from sdrank.calibration.estimate import Estimate

KINDS = ("follows", "ignores", "reverses")
LEAST_RELIABILITY = 1e-3
_KIND_SHARES = np.array([0.98, 0.01, 0.01])
_PRIOR_JUDGES = 20
"""The prior shares count for this many judges, so a table with many bad ones raises them."""
_BENEFIT_OF_DOUBT = 0.5
"""A judge who is at least this likely to follow the consensus is not discounted at all."""

_NOISE = 2.0 ** np.array([-1, -0.5, 0, 0.5, 1, 2, 4])
"""A follower's noise variance, as a multiple of the typical one."""
_MILDLY_UNEQUAL = np.array([0.01, 0.21, 0.56, 0.21, 0.01, 0, 0])
"""How common each multiple is, for weighting. Wider priors lost accuracy on real tables."""
_WIDELY_UNEQUAL = np.array([0.15, 0.15, 0.3, 0.15, 0.15, 0.07, 0.03])
"""The same for the test, which must not take a noisy judge for a careless one."""


@dataclass(frozen=True, eq=False)
class Screening:
    """Each judge's chance of being of each kind (kinds × judges), and precision if following."""

    chances: Floats
    precision: Floats

    @classmethod
    def trusting(cls, judges: int) -> Screening:
        return cls(np.outer([1.0, 0.0, 0.0], np.ones(judges)), np.ones(judges))

    @property
    def trust(self) -> Floats:
        """1 for a judge who plausibly follows the consensus, and nearly 0 for one who does not."""
        return np.clip(self.chances[0] / _BENEFIT_OF_DOUBT, LEAST_RELIABILITY, 1)

    @property
    def reliability(self) -> Floats:
        return np.maximum(self.trust * self.precision, LEAST_RELIABILITY)


def screen_judges(estimate: Estimate, confidence: Floats, previous: Screening) -> Screening:
    """Screen again, from a fit that used the previous screening's weights."""
    design = estimate.design
    judge = design[Role.JUDGE]

    def likelihood(residual: Floats, variance: Floats, offset: float) -> Floats:
        """Each judge's log likelihood, with an offset of the given variance integrated out."""
        scaled = residual / variance
        pooled = 1 + offset * judge.totals(1 / variance)
        misfit = judge.totals(residual * scaled + np.log(variance))
        return (offset * judge.totals(scaled) ** 2 / pooled - misfit - np.log(pooled)) / 2

    merit = design.part(estimate.effects, *MERIT)
    consensus, doubt = _others_view(estimate, merit)
    centre = np.average(merit, weights=design.weight)
    spread = max(estimate.variance(Role.ITEM), float(np.var(merit))) + estimate.noise
    groups = design.part(estimate.effects, Role.JUDGE_GROUP, Role.OWN_GROUP, Role.GROUP_PAIR)
    score = design.score - groups
    noise, severity = estimate.noise / confidence, estimate.variance(Role.JUDGE)
    miss = score - consensus
    by_noise = np.array([likelihood(miss, doubt + each * noise, severity) for each in _NOISE])
    best = by_noise.max(axis=0)
    by_noise = np.maximum(np.exp(by_noise - best), 1e-100)
    # A judge who ignores or reverses the scale need not centre on the others' mean.
    anywhere = severity + spread
    evidence = np.array(
        [
            best + np.log(_WIDELY_UNEQUAL @ by_noise),
            likelihood(score - centre, np.full(len(score), spread), anywhere),
            likelihood(score + consensus - 2 * centre, doubt + noise, anywhere),
        ]
    )
    shares = previous.chances.sum(axis=1) + _PRIOR_JUDGES * _KIND_SHARES
    chances = np.exp(evidence - evidence.max(axis=0)) * shares[:, None]
    chances /= chances.sum(axis=0)
    return Screening(chances, _precision(by_noise, chances[0]))


def _precision(by_noise: Floats, follows: Floats) -> Floats:
    """Followers' relative precisions: all exactly 1 unless the table shows that they differ."""
    unequal = _MILDLY_UNEQUAL @ by_noise
    log_odds = follows @ np.log(unequal / by_noise[_NOISE == 1][0])
    belief = max(np.tanh(log_odds / 2), 0)
    log_precision = -belief * np.log((_MILDLY_UNEQUAL * _NOISE) @ by_noise / unequal)
    return np.exp(log_precision - np.median(log_precision))


def _others_view(estimate: Estimate, merit: Floats) -> tuple[Floats, Floats]:
    """For each review, the mean and variance of the item's merit given its other reviews."""
    design = estimate.design
    item, weight = design[Role.ITEM], design.weight
    residual = design.score - design.matrix @ estimate.effects
    others = np.maximum(item.totals(weight)[item.level] - weight, 0)
    precision = others + estimate.noise / estimate.variance(Role.ITEM)
    return merit - weight * residual / precision, estimate.noise / precision
