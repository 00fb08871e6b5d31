"""From the posterior to an SD model's weights and offsets, with the findings that go with them."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, sum_by
from sdrank.data.ratings import Ratings
from sdrank.inference.block import Block
from sdrank.inference.design import Role
from sdrank.inference.favouritism import judges_own_share
from sdrank.inference.posterior import Posterior
from sdrank.inference.priors import COVERAGE
from sdrank.inference.weights import KINDS
from sdrank.model.fitted import GROUP_COLUMNS, Adjustments, Favouritism, Findings, GroupPairs
from sdrank.model.terms import items_seen

_SEPARATION_SHARE = 0.05
"""Separation's share of a review's weight. The offsets have already removed the severities, and
a larger share fits them a second time to the same noise."""
_SHARE_WITH_COMPARISONS = 0.5
"""A judge's comparisons act through separation alone, so they need more."""
_NOTABLE_SEEDING = 0.25
"""The heats are said to look seeded if they have this much of the variance of the items in them."""


def adjustments_of(posterior: Posterior) -> Adjustments:
    """Weights under which each review counts for its judge's reliability, whatever the load."""
    ratings = posterior.ratings
    reliability = posterior.of_judges(lambda block: _tidy(block.screening.weight, 1), 1.0)
    compares = np.bincount(ratings.comparisons.judge, minlength=len(reliability)) > 0
    share = np.where(compares, _SHARE_WITH_COMPARISONS, _SEPARATION_SHARE)
    columns = {
        "separation": reliability * share / (2 * np.maximum(items_seen(ratings), 1)),
        "deviation": reliability * (1 - share),
        "offset": posterior.of_judges(lambda block: _tidy(block.offsets, block.unit), 0.0),
    }
    margins = {"severity_margin": posterior.of_judges(_severity_margins)}
    effects: dict[tuple[str, str], float] = {}
    if posterior.calibration.favouritism != "none":
        corrections = np.zeros((len(GROUP_COLUMNS), len(reliability)))
        for block, _, judges in posterior.blocks:
            corrections[:, judges] = _group_corrections(block, posterior.calibration.level)
            effects |= _pair_effects(block, posterior.calibration.level)
        columns |= dict(zip(GROUP_COLUMNS, corrections, strict=True))
        margins["favouritism_margin"] = posterior.of_judges(_favouritism_margins)
    table = pd.DataFrame(
        {
            **columns,
            "reliability": reliability,
            "kind": pd.Categorical.from_codes(posterior.kind, pd.Index(KINDS)),
            **margins,
            "checksum": checksums(ratings),
        },
        pd.Index(ratings.judges, dtype=object, name="judge"),
    )
    scale = posterior.of_items(lambda block: _tidy(block.scales.unit, 1), 1.0)
    scales = dict(zip(ratings.items[scale != 1], scale[scale != 1].tolist(), strict=True))
    return Adjustments(table, effects, scales, _findings(posterior))


def group_corrections(posterior: Posterior) -> Floats | float:
    """The points taken off each review for the item's and the judge's groups."""
    if posterior.calibration.favouritism == "none":
        return 0.0
    return adjustments_of(posterior).group_offsets(posterior.ratings)


def checksums(ratings: Ratings) -> Ints:
    """A number for each judge, which changes with any of the judge's scores; 0 with none."""
    names = pd.util.hash_array(ratings.items, categorize=False)[ratings.item]
    marks = names ^ (ratings.score + 0.0).view(np.uint64)
    marks += ratings.confidence.view(np.uint64) >> np.uint64(1)
    totals = np.zeros(len(ratings.judges), dtype=np.uint64)
    np.add.at(totals, ratings.judge, pd.util.hash_array(marks))
    return (totals >> np.uint64(24)).astype(np.int64)


def _tidy(values: Floats, unit: float) -> Floats:
    """Round away the digits that depend on the order of summation, and so on the names."""
    return np.round(values, 6 - int(np.floor(np.log10(unit) + 0.01))) + 0.0


def _margin(block: Block, variance: Floats) -> Floats:
    """The half-width of an interval, in points, from a variance in units of the noise's."""
    estimate = block.likeliest
    # Judges are compared within items, so each item costs a degree of freedom.
    freedom = max(estimate.design.freedom - len(block.heat), 3)
    # At 90%, Student's t is as wide as the normal of the same variance. That spares every solve
    # the import of scipy.special.
    error = np.sqrt(estimate.noise * np.maximum(variance, 0) * freedom / (freedom - 2))
    return _tidy(block.unit * error * NormalDist().inv_cdf((1 + COVERAGE) / 2), block.unit)


def _variances(block: Block, role: Role, other: Role, times: float) -> tuple[Floats, float]:
    """The variance of each effect plus `times` the sum of `other`'s, and that of this addition."""
    system, span = block.likeliest.system, block.likeliest.design.span
    added = np.zeros(len(system.ridge))
    added[span[other]] = times
    covariance = system.solve(added, tolerance=1e-4)
    common = float(added @ covariance)
    return system.variances[span[role]] + 2 * covariance[span[role]] + common, common


def _severity_margins(block: Block) -> Floats:
    estimate, ratings = block.likeliest, block.ratings
    if estimate.design.small:
        variance = _variances(block, Role.JUDGE, Role.JUDGE, -1 / len(ratings.judges))[0]
    else:
        # The rough variances miss that a panel's judges and its items can move together.
        panel = estimate.design[Role.JUDGE].by_level(ratings.panel[ratings.item]).astype(np.int64)
        items = block.variance(Role.ITEM) / np.bincount(ratings.panel) + block.variance(Role.HEAT)
        together = 1 / (np.bincount(panel) / block.variance(Role.JUDGE) + 1 / items)
        variance = estimate.system.variances[estimate.design.span[Role.JUDGE]]
        variance = variance + together[panel] / block.variance(None) * panel.any()
        variance = np.minimum(variance, 1 / estimate.ridge(Role.JUDGE))
    scale = sum_by(ratings.judge, block.scales.unit[ratings.item]) / ratings.load
    return _margin(block, variance * scale**2)


def _favouritism_margins(block: Block) -> Floats | float:
    if Role.OWN_GROUP not in block.likeliest.design:
        return np.nan
    return _margin(block, _variances(block, Role.FAVOURITISM, Role.OWN_GROUP, 1)[0])


def _group_corrections(block: Block, level: str) -> Floats | float:
    """For each of `GROUP_COLUMNS`, the points taken off each judge's reviews."""
    if Role.OWN_GROUP not in block.likeliest.design:
        return 0.0
    pairs = GroupPairs.of(block.ratings)
    common = np.array([[1], [0], [pairs.own_share]]) - pairs.keeps_own(level)
    share = judges_own_share(block.ratings, pairs)
    own = np.array([1 - share, -share, 0 * share]) * block.effects(Role.FAVOURITISM)
    return _tidy(common * block.effects(Role.OWN_GROUP) + own, block.unit)


def _pair_effects(block: Block, level: str) -> dict[tuple[str, str], float]:
    if Role.GROUP_PAIR not in block.likeliest.design:
        return {}
    pairs, effect = GroupPairs.of(block.ratings), block.effects(Role.GROUP_PAIR)
    kept = pairs.own if pairs.keeps_own(level) else pairs.known & ~pairs.own
    effect -= np.average(effect, weights=pairs.reviews * (kept if kept.any() else 1))
    return dict(zip(pairs.names, _tidy(effect, block.unit).tolist(), strict=True))


def _findings(posterior: Posterior) -> Findings:
    blocks = [placed.block for placed in posterior.blocks]
    if not blocks:
        return Findings(posterior.calibration, posterior.panels)
    sizes = [len(block.ratings) for block in blocks]
    variances = [
        [block.variance(role) for role in (Role.ITEM, Role.JUDGE, None)] for block in blocks
    ]
    item, judge, noise = np.average(variances, axis=0, weights=sizes).tolist()
    seeded = posterior.panels == "auto" and any(map(_looks_seeded, blocks))
    return Findings(
        posterior.calibration, posterior.panels, item, judge, noise, seeded, _favouritism(blocks)
    )


def _looks_seeded(block: Block) -> bool:
    fitted = block.likeliest
    if Role.HEAT not in fitted.design:
        return False
    between = fitted.design.part(fitted.effects, Role.HEAT).var()
    return bool(between >= _NOTABLE_SEEDING * fitted.variance(Role.ITEM))


def _favouritism(blocks: list[Block]) -> Favouritism | None:
    """The common figure: an average of the blocks', by their reviews."""
    blocks = [block for block in blocks if Role.OWN_GROUP in block.likeliest.design]
    if not blocks:
        return None
    share = np.array([len(block.ratings) for block in blocks])
    share = share / share.sum()
    estimate = float(share @ [block.effects(Role.OWN_GROUP)[0] for block in blocks])
    margins = [
        _margin(block, np.array(_variances(block, Role.OWN_GROUP, Role.OWN_GROUP, 1)[1]))
        for block in blocks
    ]
    margin = float(np.linalg.norm(share * margins))
    return Favouritism(estimate, estimate - margin, estimate + margin)
