"""Fit the mixed model: with and without seeded heats, and discounting judges until it settles."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints
from sdrank.data.ratings import Ratings
from sdrank.data.threads import one_thread
from sdrank.inference.design import MERIT, Design, Factor, Role
from sdrank.inference.equations import Equations
from sdrank.inference.estimate import Estimate
from sdrank.inference.groups import group_factors
from sdrank.inference.heats import find_heats
from sdrank.inference.moments import match_moments
from sdrank.inference.reml import TYPICAL, maximise_likelihood
from sdrank.inference.screening import Screening, screen_judges
from sdrank.model.fitted import Calibration

_HEAT_ODDS = 0.5
"""The prior odds that heats differ by more than chance."""
_MOST_ROUNDS = 8
_SETTLED = 0.005


@dataclass(frozen=True, eq=False)
class Posterior:
    """The fitted mixed model, on scores less `centre` and over `unit`.

    `estimates` are rival accounts of the heats, with their `chances`. The model's items and
    judges are those with a score; `items` and `judges` are their places in the ratings.
    """

    estimates: tuple[Estimate, ...]
    chances: Floats
    screening: Screening
    items: Ints
    judges: Ints
    centre: float
    unit: float

    @property
    def likeliest(self) -> Estimate:
        return self.estimates[int(self.chances.argmax())]

    def effects(self, role: Role) -> Floats:
        """A factor's effects, in score points."""
        return self.unit * self.chances @ np.array([each[role] for each in self.estimates])

    @property
    def offsets(self) -> Floats:
        """The points that each judge gives above the mean judge."""
        offsets = self.unit * self.chances @ np.array([each.offsets for each in self.estimates])
        return offsets - offsets.mean()

    def variance(self, role: Role | None) -> float:
        """A factor's variance, or the noise's, in squared score points."""
        values = [each.variance(role) if role else each.noise for each in self.estimates]
        return float(self.unit**2 * self.chances @ np.array(values))


@one_thread()
def fit_posterior(ratings: Ratings, calibration: Calibration, panels: str) -> Posterior:
    """Fit ratings that hold at least one score."""
    centre = float(ratings.score.mean())
    unit = float(ratings.score.std()) if np.ptp(ratings.score) > 0 else 1.0
    items, judges = np.flatnonzero(ratings.reviews), np.flatnonzero(ratings.load)
    item = (np.cumsum(ratings.reviews > 0) - 1)[ratings.item]
    judge = (np.cumsum(ratings.load > 0) - 1)[ratings.judge]
    factors = (
        Factor(Role.ITEM, item, len(items)),
        Factor(Role.JUDGE, judge, len(judges)),
        Factor(Role.MEAN, np.zeros_like(item), 1, flat=True),
        *group_factors(ratings, calibration.favouritism),
    )
    confidence = ratings.confidence / ratings.confidence.mean()
    design = Design((ratings.score - centre) / unit, confidence, len(ratings), factors)
    designs = _accounts_of_heats(design, ratings, panels, calibration.priors)
    estimates = tuple(_fit(each, None, calibration.priors) for each in designs)
    screening = Screening.trusting(len(judges))
    for _ in range(_MOST_ROUNDS if calibration.discount else 0):
        likeliest = estimates[int(_chances(estimates).argmax())]
        previous, screening = screening, screen_judges(likeliest, confidence, screening)
        if np.abs(screening.reliability - previous.reliability)[judge].mean() < _SETTLED:
            break
        weight = confidence * screening.reliability[judge]
        count = float(screening.trust[judge].sum())
        estimates = tuple(
            _fit(replace(each.design, weight=weight, count=count), each, calibration.priors)
            for each in estimates
        )
    return Posterior(estimates, _chances(estimates), screening, items, judges, centre, unit)


def _accounts_of_heats(design: Design, ratings: Ratings, panels: str, priors: bool) -> list[Design]:
    """The designs to weigh against each other: without a heat effect, with one, or both."""
    if panels != "random":
        heat = find_heats(ratings)
    elif priors:
        # After a random draw, whatever chance cannot explain is put down to a panel's judges.
        heat = pd.factorize(ratings.panel[ratings.item])[0]
        design = replace(design, merit=tuple(role for role in MERIT if role is not Role.HEAT))
    else:
        return [design]
    if not heat.any():
        return [design]
    seeded = design.adding(Factor(Role.HEAT, heat, heat.max() + 1, flat=panels == "as-scored"))
    # In a large table the heats' variance is measured well enough to need no test against zero.
    return [design, seeded] if panels != "as-scored" and seeded.small else [seeded]


def _fit(design: Design, start: Estimate | None, priors: bool) -> Estimate:
    equations = Equations(design)
    typical = np.array([TYPICAL[role] for role in design.random])
    log_ratios = typical if start is None else start.log_ratios
    if design.small:
        return maximise_likelihood(equations, log_ratios, priors)
    return match_moments(equations, log_ratios, None if start is None else start.effects)


def _chances(estimates: tuple[Estimate, ...]) -> Floats:
    evidence = np.array([each.evidence for each in estimates])
    odds = np.exp(evidence - evidence.max()) * np.array([1, _HEAT_ODDS])[: len(estimates)]
    return odds / odds.sum()
