"""From the fitted mixed model to the weights and offsets of an SD model."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Names
from sdrank.data.errors import require_known, some
from sdrank.data.ratings import Ratings
from sdrank.inference.design import Role
from sdrank.inference.favouritism import (
    Favouritism,
    effect_table,
    favouritism_notices,
    own_group_effect,
)
from sdrank.inference.groups import Pairs
from sdrank.inference.posterior import Posterior, fit_posterior
from sdrank.inference.screening import KINDS
from sdrank.io.reading import Source, read_ratings
from sdrank.model.fitted import Adjustments, Calibration
from sdrank.model.terms import items_seen

PANELS = ("auto", "random", "as-scored")
_SEPARATION_SHARE = 0.05
"""Separation's share of a review's weight. The offsets have already removed the severities, and
a larger share fits them a second time to the same noise."""
_SHARE_WITH_COMPARISONS = 0.5
"""A judge's comparisons act through separation alone, so they need more."""
_NOTABLE_SEEDING = 0.25


@dataclass(frozen=True, eq=False)
class Fit:
    """What calibration learned, in the file's own units and direction.

    `judges` has each judge's `offset` (points above a typical judge), `reliability` (1 is
    typical) and `kind`. With favouritism, `effects` has a row for each `item_group` and
    `judge_group`, with its `reviews` and the `effect` taken off each. The variances are NaN, and
    `posterior` is None, where there is no score.
    """

    adjustments: Adjustments = field(repr=False)
    judges: pd.DataFrame = field(repr=False)
    notices: tuple[str, ...] = ()
    favouritism: Favouritism | None = None
    effects: pd.DataFrame | None = field(default=None, repr=False)
    item_variance: float = np.nan
    judge_variance: float = np.nan
    noise_variance: float = np.nan
    posterior: Posterior | None = field(default=None, repr=False)


def calibrate(source: Source, calibration: Calibration | None = None, panels: str = "auto") -> Fit:
    """Estimate each judge's severity and reliability, and any favouritism."""
    require_known("way to compare panels", panels, PANELS)
    ratings, calibration = read_ratings(source), calibration or Calibration()
    index = pd.Index(ratings.judges, dtype=object, name="judge")
    offset, reliability = np.zeros(len(index)), np.ones(len(index))
    kind = np.full(len(index), KINDS[0], dtype=object)
    posterior = fit_posterior(ratings, calibration, panels) if len(ratings) else None
    if posterior is not None:
        offset[posterior.judges] = _tidy(posterior.offsets, posterior.unit)
        reliability[posterior.judges] = _tidy(posterior.screening.reliability, 1)
        kind[posterior.judges] = np.take(KINDS, posterior.screening.chances.argmax(axis=0))
    judges = pd.DataFrame({"offset": offset, "reliability": reliability, "kind": kind}, index)
    weights = _weights(ratings, reliability) | {"offset": offset}
    fit = Fit(Adjustments(pd.DataFrame(weights, index)), judges)
    if posterior is None:
        return fit
    fit = replace(
        fit,
        notices=(*_seeding_notices(posterior), *_discount_notices(ratings, kind)),
        item_variance=posterior.variance(Role.ITEM),
        judge_variance=posterior.variance(Role.JUDGE),
        noise_variance=posterior.variance(None),
        posterior=posterior,
    )
    if calibration.favouritism == "none":
        return fit
    pairs, found = Pairs.of(ratings), own_group_effect(posterior)
    table = effect_table(posterior, pairs, calibration.level)
    table["effect"] = _tidy(table["effect"].to_numpy(), posterior.unit)
    effects = dict(zip(pairs.names, table["effect"].tolist(), strict=True))
    return replace(
        fit,
        adjustments=replace(fit.adjustments, effects=effects),
        notices=(*fit.notices, *favouritism_notices(found, pairs, calibration)),
        favouritism=found,
        effects=table,
    )


def _tidy(values: Floats, unit: float) -> Floats:
    """Round away the digits that depend on the order of summation, and so on the names."""
    return np.round(values, 6 - int(np.floor(np.log10(unit) + 0.01))) + 0.0


def _weights(ratings: Ratings, reliability: Floats) -> dict[str, Floats]:
    """Weights under which each review counts for its judge's reliability, whatever the load."""
    compares = np.bincount(ratings.comparisons.judge, minlength=len(reliability)) > 0
    share = np.where(compares, _SHARE_WITH_COMPARISONS, _SEPARATION_SHARE)
    pairs = 2 * np.maximum(items_seen(ratings), 1)
    return {"separation": reliability * share / pairs, "deviation": reliability * (1 - share)}


def _seeding_notices(posterior: Posterior) -> tuple[str, ...]:
    fitted = posterior.likeliest
    if Role.HEAT not in fitted.design.random or Role.HEAT not in fitted.design.merit:
        return ()
    if fitted.design.part(fitted.effects, Role.HEAT).var() < _NOTABLE_SEEDING * fitted.variance(
        Role.ITEM
    ):
        return ()
    return (
        "The panels' scores differ by more than their judges' severity explains, as seeded heats "
        "do, so stronger panels are left stronger. If the draw was random, use --panels random.",
    )


def _discount_notices(ratings: Ratings, kind: Names) -> tuple[str, ...]:
    findings = {
        "ignores": "show no relation to the other judges'",
        "reverses": "run opposite to the other judges' (was the scale read backwards?)",
    }
    return tuple(
        f"The scores of {some(ratings.judges[kind == name])} {finding}, so they are discounted."
        for name, finding in findings.items()
        if (kind == name).any()
    )
