"""Test each judge against the other judges' consensus.

A judge follows it, ignores it or reverses it, and those who follow it may differ in noise.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.inference.design import MERIT, Factor, Role
from sdrank.inference.estimate import Estimate

KINDS = ("follows", "ignores", "reverses")
LEAST_RELIABILITY = 1e-3
_KIND_SHARES = np.array([0.98, 0.01, 0.01])
_PRIOR_JUDGES = 20
"""The prior shares count for this many judges, so a table with many bad ones raises them."""
_BENEFIT_OF_DOUBT = 0.5
"""A judge who is at least this likely to follow the consensus is not discounted at all."""

_NOISE = 2.0 ** np.array([-1, -0.5, 0, 0.5, 1, 2, 4])
"""A follower's noise variance, as a multiple of the typical one."""
_MILDLY_UNEQUAL = np.array([0.01, 0.21, 0.56, 0.21, 0.01, 1e-4, 1e-6])
"""How common each multiple is, for weighting. Wider priors lost accuracy on real tables."""
_WIDELY_UNEQUAL = np.array([0.15, 0.15, 0.3, 0.15, 0.15, 0.07, 0.03])
"""The same for the test, which must not take a noisy judge for a careless one."""
_SCATTER = 1, 3
"""A careless judge's variance over that of other scores: it may fill the whole scale."""
_OWN_SCALE = 0.003
"""The share of judges who keep or reverse the order but use far less of the scale, or far more."""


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
        return np.clip((self.chances[0] / _BENEFIT_OF_DOUBT) ** 2, LEAST_RELIABILITY, 1)

    @property
    def reliability(self) -> Floats:
        return np.maximum(self.trust * self.precision, LEAST_RELIABILITY)


def screen_judges(estimate: Estimate, confidence: Floats, previous: Screening) -> Screening:
    """Screen again, from a fit that used the previous screening's weights."""
    design = estimate.design
    judge, item = design[Role.JUDGE], design[Role.ITEM]
    evidence, by_noise = _evidence(estimate, confidence)
    shares = previous.chances.sum(axis=1) + _PRIOR_JUDGES * _KIND_SHARES
    chances = np.exp(evidence - evidence.max(axis=0)) * shares[:, None]
    chances /= chances.sum(axis=0)
    load = np.bincount(judge.level)
    if 2 * load @ (chances[0] < _BENEFIT_OF_DOUBT) >= load.sum():
        # Without a majority there is no consensus to depart from.
        return Screening.trusting(judge.size)
    # Of two judges who disagree, nothing but a third can say which is the noisier.
    witnessed = judge.totals((np.bincount(item.level) > 2)[item.level]) / load
    return Screening(chances, _precision(by_noise, chances[0], witnessed))


def _evidence(estimate: Estimate, confidence: Floats) -> tuple[Floats, Floats]:
    """Judges' log likelihoods under each kind, and relative likelihoods under each noise."""
    design = estimate.design
    judge = design[Role.JUDGE]
    merit = design.part(estimate.effects, *MERIT)
    consensus, doubt = _others_view(estimate, merit)
    centre = np.average(merit, weights=design.weight)
    spread = max(estimate.variance(Role.ITEM), float(np.var(merit))) + estimate.noise
    groups = design.part(estimate.effects, Role.JUDGE_GROUP, Role.OWN_GROUP, Role.GROUP_PAIR)
    score = design.score - groups
    noise, severity = estimate.noise / confidence, estimate.variance(Role.JUDGE)
    miss = score - consensus
    by_noise = np.array([_likelihood(judge, miss, doubt + k * noise, severity) for k in _NOISE])
    best = by_noise.max(axis=0)
    by_noise = np.maximum(np.exp(by_noise - best), 1e-100)
    follows = best + np.log(_WIDELY_UNEQUAL @ by_noise)
    # A judge who ignores or reverses the scale need not centre on the others' mean.
    anywhere = severity + spread
    flat = np.full(len(score), spread)
    scattered = [_likelihood(judge, score - centre, k * flat, anywhere) for k in _SCATTER]
    ignores = np.logaddexp.reduce(scattered) - np.log(len(_SCATTER))
    reverses = _likelihood(judge, score + consensus - 2 * centre, doubt + noise, anywhere)
    on_own_scale = ignores + np.log(_OWN_SCALE) + _correlation_evidence(judge, score, consensus)
    follows, reverses = np.logaddexp([follows, reverses], on_own_scale)
    return np.array([follows, ignores, reverses]), by_noise


def _likelihood(judge: Factor, residual: Floats, variance: Floats, offset: float) -> Floats:
    """Each judge's log likelihood, with an offset of the given variance integrated out."""
    scaled = residual / variance
    pooled = 1 + offset * judge.totals(1 / variance)
    misfit = judge.totals(residual * scaled + np.log(variance))
    return (offset * judge.totals(scaled) ** 2 / pooled - misfit - np.log(pooled)) / 2


def _correlation_evidence(judge: Factor, score: Floats, consensus: Floats) -> Floats:
    """Log Bayes factors, by Schwarz's rule, for a positive and for a negative correlation."""
    count = np.bincount(judge.level)
    own, theirs = (each - (judge.totals(each) / count)[judge.level] for each in (score, consensus))
    scale = np.sqrt(judge.totals(own**2) * judge.totals(theirs**2)) + 1e-12
    correlation = np.clip(np.outer([1, -1], judge.totals(own * theirs) / scale), 0, 0.95)
    return -(np.maximum(count - 2, 0) * np.log1p(-(correlation**2)) + np.log(4 * count)) / 2


def _precision(by_noise: Floats, follows: Floats, witnessed: Floats) -> Floats:
    """Followers' relative precisions: all exactly 1 unless the table shows that they differ."""
    unequal = _MILDLY_UNEQUAL @ by_noise
    log_odds = (follows * witnessed) @ np.log(unequal / by_noise[_NOISE == 1][0])
    belief = max(np.tanh(log_odds / 2), 0) * witnessed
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
