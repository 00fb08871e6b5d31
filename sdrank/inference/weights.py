"""Each judge's weight, from a regression of their scores on the other judges' consensus.

The regression has the judge's own slope, so a wide or narrow use of the scale is not noise. It
leaves out the judge's farthest review, so one slip costs nothing on the judge's other reviews.
"""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.inference import priors
from sdrank.inference.design import Role
from sdrank.inference.estimate import Estimate
from sdrank.inference.shrinkage import shrunk

KINDS = ("follows", "ignores", "reverses")
_SLOPES = 2.0 ** np.arange(-2, 2.5, 0.5)[:, None]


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
        """1 for a judge who more likely than not follows the consensus, and then quickly less."""
        return np.clip((2 * self.chances[0]) ** 2, priors.WEIGHTS[0], 1)

    @property
    def weight(self) -> Floats:
        return np.maximum(self.trust * self.precision, priors.WEIGHTS[0])

    @property
    def kind(self) -> Ints:
        """A place in `KINDS`. A judge follows unless trusted by less than a half."""
        return np.where(self.trust < 0.5, 1 + self.chances[1:].argmax(axis=0), 0)


@dataclass(frozen=True, eq=False)
class _Regressions:
    """Each judge's centred sums, of x (the consensus) and y (the score), in units of the noise."""

    count: Floats
    mean_x: Floats
    mean_y: Floats
    xx: Floats
    xy: Floats
    yy: Floats
    variance: Floats
    """The mean variance of the consensus."""
    witnessed: Floats
    """How many of the reviews have two others beside them."""

    @cached_property
    def noise(self) -> Floats:
        """The variance about the judge's own line, over that which the pooled noise would give."""
        misfit = (self.yy - self.xy**2 / (self.xx + 1e-12)) / np.maximum(self.count - 2, 1)
        return np.maximum(misfit / (1 + self.variance), 1e-6)

    def select(self, keep: Mask) -> _Regressions:
        return _Regressions(*(getattr(self, field.name)[keep] for field in fields(self)))

    def evidence(self, slope: Floats | float, variance: Floats, prior: Floats | float) -> Floats:
        """The log likelihood of a mixture of lines, each with a noise variance near the given."""
        misfit = np.maximum(self.yy - 2 * slope * self.xy + slope**2 * self.xx, 0)
        freedom, weight = self.count - 1, priors.PRIOR_WEIGHT
        tail = (freedom + weight) * np.log1p(misfit / (weight * variance))
        each = np.log(prior) - (tail + freedom * np.log(variance)) / 2
        best = each.max(axis=0)
        return best + np.log(np.exp(each - best).sum(axis=0))


def screen_judges(estimate: Estimate, confidence: Floats, noise: Floats) -> Screening:
    """Screen the judges against a fit, which may itself rest on an earlier screening.

    `noise` is the standard deviation of each item's reviews, over the typical one.
    """
    judge = estimate.design[Role.JUDGE]
    sums = _regress(estimate, confidence, noise)
    chances = _chances(sums, 1 / estimate.ridge(Role.JUDGE))
    load = np.bincount(judge.level)
    if 2 * load @ (chances[0] < 0.5) >= load.sum():
        # Without a majority there is no consensus to depart from.
        return Screening.trusting(judge.size)
    return Screening(chances, _precision(sums, chances[0] >= 0.5))


def _regress(estimate: Estimate, confidence: Floats, noise: Floats) -> _Regressions:
    design = estimate.design
    item, judge = design[Role.ITEM], design[Role.JUDGE]
    # The others' view of an item is its posterior with this review's own pull taken out.
    own = item.times(item.times(design.weight))
    precision = (estimate.information(Role.ITEM) + estimate.ridge(Role.ITEM))[item.level] - own
    np.maximum(precision, estimate.ridge(Role.ITEM), out=precision)
    pull = own * estimate.residual / precision
    x = design.part(estimate.effects, *set(design.merit) - {Role.CATEGORY}) - pull
    miss = estimate.residual + pull + judge.at(estimate[Role.JUDGE])
    unit = (noise * np.sqrt(estimate.noise))[item.level]
    x /= unit
    miss /= unit
    variance = (item.by_level(item.value) ** 2 / noise**2)[item.level] / precision

    reviews = np.bincount(item.level)
    used, witnessed = (reviews > 1)[item.level], (reviews > 2)[item.level]
    centred = miss - (judge.totals(miss * used) / np.maximum(judge.totals(used), 1))[judge.level]
    used[_farthest(judge.level, used * confidence * centred**2 / (1 + variance))] = False
    weight, y = used * confidence, x + miss
    count, total = judge.totals(used), np.maximum(judge.totals(weight), 1e-300)
    weighted_x, weighted_y = weight * x, weight * y
    sum_x, sum_y = judge.totals(weighted_x), judge.totals(weighted_y)
    return _Regressions(
        count,
        sum_x / total,
        sum_y / total,
        np.maximum(judge.totals(weighted_x * x) - sum_x**2 / total, 0),
        judge.totals(weighted_x * y) - sum_x * sum_y / total,
        np.maximum(judge.totals(weighted_y * y) - sum_y**2 / total, 0),
        judge.totals(weight * variance) / np.maximum(count, 1),
        judge.totals(used & witnessed),
    )


def _farthest(judge: Ints, distance: Floats) -> Ints:
    """Each judge's review of greatest distance. The reviews are in the order of their judges."""
    greatest = np.maximum.reduceat(distance, np.flatnonzero(np.diff(judge, prepend=-1)))
    found = np.flatnonzero(distance == greatest[judge])
    return found[np.diff(judge[found], prepend=-1) > 0]


def _chances(sums: _Regressions, severity: float) -> Floats:
    """Kinds × judges: the slope is positive, zero or negative, whatever the width of the scores."""
    chances = Screening.trusting(len(sums.count)).chances
    tested = sums.count + 1 >= priors.FEWEST_TO_DISCOUNT
    if not tested.any():
        return chances
    sums = sums.select(tested)
    # The pooled noise includes that of the bad judges, and the median judge's does not.
    typical = min(float(np.median(sums.noise)), 1)
    # Where many judges are reversed the consensus is faint, and slopes on it pass the grid's.
    slopes = np.repeat(_SLOPES, len(sums.count), axis=1)
    slopes[-1] = np.maximum(slopes[-1], np.abs(sums.xy) / (sums.xx + 1e-12))
    # A wider use of the scale may or may not widen the noise, so it is taken to go half way.
    about_line = (_SLOPES**2 * sums.variance + _SLOPES) * typical
    signal = sums.xx / (sums.count - 1)
    scatter = about_line + slopes**2 * signal
    width = np.exp(_student(np.log(_SLOPES), priors.SLOPE_SD**2))
    width /= width.sum()
    # A judge who ignores or reverses the scale need not centre on the others' mean.
    near = severity + typical * (1 + sums.variance) / sums.count
    anywhere = _student(sums.mean_y, 2 * (near + 1 + np.median(signal))) + np.log(priors.BAD_JUDGES)
    follows = sums.evidence(slopes, about_line, width) + _student(sums.mean_y - sums.mean_x, near)
    ignores = sums.evidence(0.0, scatter, 1 / len(_SLOPES)) + anywhere
    reverses = sums.evidence(-slopes, about_line, width) + anywhere
    evidence = np.array([follows, ignores, reverses])
    odds = np.exp(evidence - evidence.max(axis=0))
    chances[:, tested] = odds / odds.sum(axis=0)
    return chances


def _student(value: Floats, variance: Floats | float) -> Floats:
    """The log density of Student's t, less a constant."""
    tail = (priors.FREEDOM + 1) * np.log1p(value**2 / (priors.FREEDOM * variance))
    return -(tail + np.log(variance)) / 2


def _precision(sums: _Regressions, follows: Mask) -> Floats:
    """Followers' relative precisions.

    The weight of least error is slope / noise variance, which would mark down a judge for merely
    stretching the scale. Slope² / noise variance would not, but it overrates such a judge's
    steadiness. A weight moves from 1 only as far as the two agree.
    """
    # Of two judges who disagree, nothing but a third can say which is the noisier.
    many = np.clip((sums.witnessed + 1) / priors.MANY_REVIEWS - 1, 0, 1) * follows
    if np.count_nonzero(many) < 3:
        return np.ones(len(many))
    # Where the items hardly differ a slope is mostly error, so it is also tried drawn toward 1.
    prior = np.array([0 * many + 1e-12, (1 + sums.variance) / priors.SLOPE_SD**2])
    slopes = np.maximum((sums.xy + prior) / (sums.xx + prior), 1e-3)
    measures = np.log(sums.noise / np.concatenate([slopes, slopes**2]))
    measures -= np.median(measures[:, many > 0], axis=1, keepdims=True)
    low, high = measures.min(axis=0), measures.max(axis=0)
    freedom = np.where(many > 0, sums.count - 2, 0)
    noise = shrunk(np.clip(0, low, high), freedom, most=priors.MOST_UNEQUAL)
    return np.minimum(np.exp(many * (np.median(noise[many > 0]) - noise)), priors.WEIGHTS[1])
