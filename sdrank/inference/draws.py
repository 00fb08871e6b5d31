"""How far the items' true merits may lie from their estimates: what intervals are made from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sdrank.data.arrays import Floats
from sdrank.data.threads import one_thread
from sdrank.inference.block import Block
from sdrank.inference.clipping import unclipped
from sdrank.inference.comparisons import comparison_precision
from sdrank.inference.design import LOG_RATIO_LIMIT, Role
from sdrank.inference.estimate import Estimate
from sdrank.inference.posterior import Posterior

_SETTINGS = 24
"""How many settings of the variances stand for their posterior."""
_WORK = 1.6e7
"""The joint draws of all effects, times the reviews."""


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """For each item, in score points. Every entry is NaN where the item is unrated."""

    fair: Floats
    """The mean of its corrected scores."""
    clipped: Floats
    """What the ends of the scale took off that."""
    error: Floats
    """The standard deviation by which their sum misses the truth."""
    expected: Floats
    """Its posterior mean."""
    trust: Floats
    """The share of its departure from its category that would recur with other reviews."""
    draws: NDArray[np.float32]
    """Draws × items, from the joint posterior less its mean."""


@one_thread()
def uncertainty(
    posterior: Posterior,
    scores: Floats,
    sign: int,
    scale: tuple[float, float] | None,
    count: int,
    seed: int,
) -> Uncertainty:
    """Make `count` draws. Comparisons are not linear in the merits, and are read at `scores`."""
    ratings = posterior.ratings
    fair, clipped, error, expected, trust = np.full((5, len(scores)), np.nan)
    draws = np.full((count, len(scores)), np.nan, dtype=np.float32)
    for block, items, _ in posterior.blocks:
        # Each block starts from the seed, so that another category changes nothing in it.
        rng = np.random.default_rng(seed)
        settings = list(_settings(block, rng))
        chances = np.array([each.chance for each in settings])
        fair[items] = chances @ [each.fair for each in settings]
        variance = chances @ [each.variance + (each.fair - fair[items]) ** 2 for each in settings]
        clipped[items], wider = unclipped(block, scale)
        noisier = block.item_noise / block.scales.noise
        error[items] = np.sqrt(variance) * wider * noisier
        expected[items] = centre = chances @ [each.merit.mean(axis=0) for each in settings]
        trust[items] = _trust(block)
        ends = np.round(np.cumsum(chances) * count).astype(int)
        for each, rows in zip(settings, np.split(np.arange(count), ends[:-1]), strict=True):
            for part in np.array_split(rows, len(rows) * len(items) // 1_000_000 + 1):
                drawn = (
                    noisier * each.spread * rng.standard_normal((len(part), len(items)), np.float32)
                )
                drawn += each.merit[part % len(each.merit)] - centre
                draws[np.ix_(part, items)] = drawn
    if len(ratings.comparisons):
        spread = float(np.nanstd(scores)) or 1.0
        alone = ratings.rated & (ratings.reviews == 0)
        fair[alone] = expected[alone] = scores[alone]
        clipped[alone], error[alone], trust[alone] = 0, spread, 1
        draws[:, alone] = np.random.default_rng(seed + 1).normal(0, spread, (count, alone.sum()))
        narrower = 1 / np.sqrt(1 + error**2 * comparison_precision(ratings, sign * scores, spread))
        error *= narrower
        draws *= narrower
    return Uncertainty(fair, clipped, error, expected, trust, draws)


def _trust(block: Block) -> Floats:
    scales, design = block.scales, block.likeliest.design
    merit = block.variance(Role.ITEM) * scales.spread**2
    if Role.HEAT in design.merit:
        merit = merit + np.var(block.by_item(Role.HEAT))
    noise = block.variance(None) * (block.item_noise / scales.noise) ** 2
    return merit / (merit + noise / design[Role.ITEM].totals(design.weight))


@dataclass(frozen=True, eq=False)
class _Setting:
    """A block's items under one setting of the variances.

    `fair` misses the truth with this `variance`. Each row of `merit` is the expected merits
    under one draw of the other effects. Given that row, the merits are independent, with
    standard deviations `spread`.
    """

    chance: float
    fair: Floats
    variance: Floats
    merit: Floats
    spread: Floats


def _settings(block: Block, rng: np.random.Generator) -> Iterator[_Setting]:
    """Settings whose chances add up to 1."""
    for estimate, chance in zip(block.estimates, block.chances, strict=True):
        sums = _ItemSums(estimate)
        doubtful = estimate.covariance is not None and len(block.heat) <= 5000
        count = int(np.ceil(chance * _SETTINGS)) if doubtful else 1
        draws = int(np.clip(_WORK / len(block.ratings), 16, 128))
        for varied, noise in _vary(estimate, count, rng):
            errors = np.sqrt(noise) * varied.system.errors(draws, rng)
            yield sums.setting(block, chance / count, varied, noise, errors)


def _vary(
    estimate: Estimate, count: int, rng: np.random.Generator
) -> Iterator[tuple[Estimate, float]]:
    """Refits at variance ratios drawn from their posterior, each with a noise variance."""
    from scipy.special import chdtri, ndtri

    if count <= 1 or estimate.covariance is None:
        yield from [(estimate, estimate.noise)] * count
        return
    # A Latin hypercube: a few dozen plain draws would leave the widths visibly seed-dependent.
    # SciPy's own is in scipy.stats, whose import takes longer than a whole small solve.
    size = len(estimate.log_ratios)
    quantiles = rng.permuted(np.tile((np.arange(count) + 0.5) / count, (size + 1, 1)), axis=1)
    steps = np.linalg.cholesky(estimate.covariance) @ ndtri(quantiles[1:])
    freedom = estimate.design.freedom
    for step, chi_square in zip(steps.T, chdtri(freedom, quantiles[0]), strict=True):
        varied = estimate.at(np.clip(estimate.log_ratios + step, -LOG_RATIO_LIMIT, LOG_RATIO_LIMIT))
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

    def setting(
        self, block: Block, chance: float, fitted: Estimate, noise: float, errors: Floats
    ) -> _Setting:
        design, trust = fitted.design, fitted.trust
        fair, level = self.mean - self.bias @ fitted.effects, self.level @ fitted.effects
        bias_error, level_error = (self.bias @ errors).T, (self.level @ errors).T
        if Role.JUDGE_GROUP in design:
            # The scale is that of these groups of judges, not of some wider population of groups.
            groups = fitted.information(Role.JUDGE_GROUP)
            shift = (groups / groups.sum()) @ errors[design.span[Role.JUDGE_GROUP]]
            shift = shift[:, None] * block.scales.unit
            bias_error, level_error = bias_error - shift, level_error + shift
        merit_error = (1 - trust) * level_error - trust * bias_error
        # An item whose only judges are discounted is as uncertain as an item can be, and no more.
        most = block.scales.noise**2 + block.scales.spread**2 / fitted.ridge(Role.ITEM)
        own = noise * np.minimum(1 / self.weight, 4 * most)
        # The offsets were fitted to the same noise, which cancels part of their error.
        shared = -np.mean(bias_error * (bias_error + 2 * merit_error), axis=0)
        expected = level + trust * (fair - level)
        return _Setting(
            chance,
            block.centre + block.unit * fair,
            block.unit**2 * np.maximum(own + shared, own / 2),
            block.centre + block.unit * (expected + np.vstack([merit_error, -merit_error])),
            block.unit * np.sqrt(noise * trust / self.weight),
        )
