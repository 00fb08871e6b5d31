"""Fit one block: a set of categories that judges link, or the whole table if it has none.

The fit weighs seeded heats against a random draw. It then alternates between the effects and
their variances on one side, and the judges' weights and the heats' own scales on the other.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints
from sdrank.data.ratings import Ratings
from sdrank.inference.design import LOG_RATIO_LIMIT, MERIT, Design, Factor, Role
from sdrank.inference.equations import Equations
from sdrank.inference.estimate import Estimate
from sdrank.inference.favouritism import group_factors
from sdrank.inference.heats import find_heats
from sdrank.inference.moments import match_moments
from sdrank.inference.priors import SEEDED_ODDS
from sdrank.inference.reml import maximise_likelihood
from sdrank.inference.shrinkage import own_scale
from sdrank.inference.weights import Screening, screen_judges
from sdrank.model.fitted import Calibration

_MOST_ROUNDS = 6
_SETTLED = 0.01


@dataclass(frozen=True, eq=False)
class Scales:
    """For each item, the multiples of the model's equations that belong to its category or heat."""

    noise: Floats
    spread: Floats
    unit: Floats
    """The part of `noise` that is the category's. It also multiplies the judges' effects."""
    category_spread: Floats
    """The part of `spread` that is the category's. It also multiplies the heats' levels."""


@dataclass(frozen=True, eq=False)
class Block:
    """The fitted model of ratings in which every item and judge has a score.

    The `estimates` are on scores less `centre` and over `unit`. They are rival accounts of the
    heats, with their `chances`.
    """

    ratings: Ratings
    category: Ints
    heat: Ints
    centre: float
    unit: float
    estimates: tuple[Estimate, ...]
    screening: Screening
    scales: Scales

    @cached_property
    def chances(self) -> Floats:
        evidence = np.array([each.evidence for each in self.estimates])
        odds = np.exp(evidence - evidence.max())
        if Role.HEAT in self.estimates[0].design.merit:
            odds[1:] *= SEEDED_ODDS
        return odds / odds.sum()

    @property
    def likeliest(self) -> Estimate:
        return self.estimates[int(self.chances.argmax())]

    def effects(self, role: Role) -> Floats:
        """A factor's effects, in score points."""
        return self.unit * self.chances @ np.array([each[role] for each in self.estimates])

    @cached_property
    def offsets(self) -> Floats:
        """The points that each judge gives above the mean judge, in a typical category."""
        offsets = self.chances @ np.array([each.offsets for each in self.estimates])
        if Role.HEAT in (design := self.estimates[-1].design).random and Role.HEAT in design.merit:
            offsets = self._keeping_heats_apart(offsets)
        return self.unit * (offsets - offsets.mean())

    def _keeping_heats_apart(self, offsets: Floats) -> Floats:
        """Offsets under which the scores set the heats as far apart as the posterior does.

        The posterior shrinks the gaps within a seeded heat, and scores do not. To keep its order
        they need wider gaps between heats, but they never get wider ones than the judges gave.
        """
        seeded = self.estimates[-1]
        design = seeded.design
        item, judge = design[Role.ITEM], design[Role.JUDGE]
        free = np.array([role is Role.HEAT for role in design.random])
        removed = offsets - seeded.at(np.where(free, LOG_RATIO_LIMIT, seeded.log_ratios)).offsets
        room = item.totals(design.weight * judge.value * removed[judge.level])
        room /= item.totals(design.weight)
        trust = self.chances @ np.array([each.trust for each in self.estimates])
        wanted = self.by_item(Role.HEAT) / self.unit * (1 - seeded.trust) / trust
        return offsets - removed * np.clip(wanted @ room / (room @ room + 1e-300), 0, 1)

    @cached_property
    def item_noise(self) -> Floats:
        """`scales.noise`, and how much noisier the reviews of each item's group are.

        The second part counts in intervals and in the worth of a review, and never in a score.
        """
        if self.ratings.item_group is None:
            return self.scales.noise
        group = pd.factorize(self.ratings.item_group)[0]
        ratio = own_scale(group, *_misfit(self))
        return self.scales.noise * ratio / np.sqrt(np.mean(ratio**2))

    def variance(self, role: Role | None) -> float:
        """A factor's variance, or the noise's, in squared score points. It is 0 if left out."""
        values = [
            each.noise if role is None else each.variance(role) if role in each.design.random else 0
            for each in self.estimates
        ]
        return float(self.unit**2 * self.chances @ np.array(values))

    def by_item(self, *roles: Role) -> Floats:
        """What these parts of its merit add to each item, in score points."""
        parts = [
            each.design.part(each.effects, *set(roles).intersection(each.design.merit))
            for each in self.estimates
        ]
        return self.unit * self.likeliest.design[Role.ITEM].by_level(self.chances @ np.array(parts))


def fit_block(ratings: Ratings, category: Ints, calibration: Calibration, panels: str) -> Block:
    """Fit ratings whose items' categories are numbered from 0."""
    centre = float(ratings.score.mean())
    unit = float(ratings.score.std()) if np.ptp(ratings.score) > 0 else 1.0
    confidence = ratings.confidence / ratings.confidence.mean()
    factors = (
        Factor(Role.ITEM, ratings.item, len(ratings.items)),
        Factor(Role.JUDGE, ratings.judge, len(ratings.judges)),
        Factor(Role.CATEGORY, category[ratings.item], category.max() + 1, flat=True),
        *group_factors(ratings, calibration.favouritism),
    )
    design = Design((ratings.score - centre) / unit, confidence, len(ratings), factors)
    heat = find_heats(ratings, category)
    designs = _accounts_of_heats(design, ratings, heat, panels, calibration.priors)
    estimates = tuple(_fit(each, None, calibration.priors) for each in designs)
    screening, scales = Screening.trusting(len(ratings.judges)), Scales(*np.ones((4, len(heat))))
    first = Block(ratings, category, heat, centre, unit, estimates, screening, scales)
    block = _reweighted(replace(first, estimates=(first.likeliest,)), calibration)
    if block.likeliest is not first.likeliest:
        estimates = tuple(
            block.likeliest
            if each is first.likeliest
            else _fit(
                _weighted(each.design, block.screening, block.scales), each, calibration.priors
            )
            for each in estimates
        )
    return replace(block, estimates=estimates)


def _reweighted(block: Block, calibration: Calibration) -> Block:
    """The block once its weights and scales have settled."""
    design, screening, scales = block.likeliest.design, block.screening, block.scales
    for _ in range(_MOST_ROUNDS):
        if calibration.priors and block.heat.any():
            scales = _own_scales(block)
        moved = np.abs(np.log(scales.noise / block.scales.noise)).mean()
        moved += np.abs(np.log(scales.spread / block.scales.spread)).mean()
        # A judge must not be tested against noise that belongs to another event.
        if calibration.discount and moved < 0.2:
            screening = screen_judges(block.likeliest, design.weight, block.scales.noise)
        change = np.abs(screening.weight - block.screening.weight)
        if moved / 4 + change[block.ratings.judge].mean() < _SETTLED:
            # Too little has changed to move the effects, but a judge's own weight must hold.
            return replace(block, screening=screening)
        fitted = _fit(_weighted(design, screening, scales), block.likeliest, calibration.priors)
        block = replace(block, estimates=(fitted,), screening=screening, scales=scales)
    return block


def _accounts_of_heats(
    design: Design, ratings: Ratings, heat: Ints, panels: str, priors: bool
) -> list[Design]:
    """The designs to weigh against each other: without a heat effect, with one, or both."""
    if panels == "random":
        # After a random draw, whatever chance cannot explain is put down to a panel's judges.
        heat = ratings.panel * priors
        design = replace(design, merit=tuple(role for role in MERIT if role is not Role.HEAT))
    if heat.max() < (1 if panels == "random" else design[Role.CATEGORY].size):
        return [design]
    flat = panels == "as-scored"
    seeded = design.adding(Factor(Role.HEAT, heat[ratings.item], heat.max() + 1, flat))
    # In a large table the heats' variance is measured well enough to need no test against zero.
    return [design, seeded] if seeded.small and not flat else [seeded]


def _weighted(design: Design, screening: Screening, scales: Scales) -> Design:
    item, judge = design[Role.ITEM].level, design[Role.JUDGE].level
    weight, count = design.weight * screening.weight[judge], float(screening.trust[judge].sum())
    noise, unit = scales.noise[item], scales.unit[item]
    multiples = {Role.ITEM: scales.spread[item], Role.HEAT: scales.category_spread[item]}
    factors = tuple(
        replace(f, value=f.value * (multiples.get(f.role, 1) if f.role in design.merit else unit))
        for f in design.factors
    )
    return replace(design, weight=weight / noise**2, count=count, factors=factors)


def _fit(design: Design, start: Estimate | None, priors: bool) -> Estimate:
    equations = Equations(design)
    log_ratios = design.typical if start is None else start.log_ratios
    if design.small:
        return maximise_likelihood(equations, log_ratios, priors)
    return match_moments(equations, log_ratios, None if start is None else start.effects)


def _misfit(block: Block) -> tuple[Floats, Floats]:
    """Each item's weighted squared residuals, and their degrees of freedom."""
    estimate = block.likeliest
    design, item = estimate.design, estimate.design[Role.ITEM]
    # A review's freedom is what its item's and its judge's effects leave of it.
    freedom = block.screening.trust[block.ratings.judge]
    for role in (Role.ITEM, Role.JUDGE):
        factor, precision = design[role], estimate.information(role) + estimate.ridge(role)
        freedom = freedom * (1 - design.weight * factor.value**2 / precision[factor.level])
    return item.totals(design.weight * estimate.residual**2), item.totals(freedom)


def _own_scales(block: Block) -> Scales:
    """Each category's noise and spread, and then each heat's within its category."""
    estimate, scales = block.likeliest, block.scales

    def nested(squares: Floats, freedom: Floats) -> tuple[Floats, Floats]:
        outer = own_scale(block.category, squares, freedom)
        return outer * own_scale(block.heat, squares / outer**2, freedom), outer

    squares, freedom = _misfit(block)
    noise, unit = (
        each / each[block.ratings.item].mean()
        for each in nested(squares * scales.noise**2, freedom)
    )
    # The spread is drawn toward the noise, since a wider scale widens both.
    quality, size = estimate[Role.ITEM] * scales.spread / noise, np.bincount(block.heat)
    quality -= (np.bincount(block.heat, quality) / size)[block.heat]
    spread, outer = nested(quality**2, estimate.trust * (1 - 1 / size)[block.heat])
    return Scales(noise, noise * spread, unit, unit * outer)
