"""How much judges favour their own group, and what the ratings cannot say about it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdrank.data.errors import counted
from sdrank.inference.design import Role
from sdrank.inference.groups import Pairs
from sdrank.inference.posterior import Posterior
from sdrank.model.fitted import Calibration

COVERAGE = 0.9
"""The stated rate of every interval."""


@dataclass(frozen=True)
class Favouritism:
    """The points that a judge adds for an item of the judge's own group, with a 90% interval."""

    estimate: float
    low: float
    high: float


def own_group_effect(posterior: Posterior) -> Favouritism | None:
    """The estimate, or None where the ratings cannot show one."""
    from scipy.special import stdtrit

    fitted = posterior.likeliest
    if Role.OWN_GROUP not in fitted.design.span:
        return None
    unit_vector = np.zeros(len(fitted.effects))
    unit_vector[fitted.design.span[Role.OWN_GROUP]] = 1
    variance = fitted.noise * unit_vector @ fitted.system.solve(unit_vector, tolerance=1e-6)
    # The effect is measured within items, so each item costs a degree of freedom.
    freedom = max(fitted.design.freedom - len(posterior.items), 2)
    reach = float(posterior.unit * np.sqrt(variance) * stdtrit(freedom, (1 + COVERAGE) / 2))
    estimate = float(posterior.effects(Role.OWN_GROUP)[0])
    return Favouritism(estimate, estimate - reach, estimate + reach)


def effect_table(posterior: Posterior, pairs: Pairs, level: str) -> pd.DataFrame:
    """A row for each pair of groups: its reviews, and the points taken off each of them."""
    span, effect = posterior.likeliest.design.span, np.zeros(len(pairs.names))
    if Role.OWN_GROUP in span:
        effect += posterior.effects(Role.OWN_GROUP) * pairs.ownness
    if Role.GROUP_PAIR in span:
        effect += posterior.effects(Role.GROUP_PAIR)
    kept = pairs.own if _keeps_own(pairs, level) else pairs.known & ~pairs.own
    effect -= np.average(effect, weights=pairs.reviews * (kept if kept.any() else 1))
    table = pd.DataFrame(pairs.names, columns=["item_group", "judge_group"])
    return table.assign(reviews=pairs.reviews, effect=effect)


def favouritism_notices(
    found: Favouritism | None, pairs: Pairs, calibration: Calibration
) -> list[str]:
    """What was corrected, and what cannot be."""
    notices = []
    if found is not None:
        kept = "own-group" if _keeps_own(pairs, calibration.level) else "other-group"
        doubt = " That interval includes no favouritism." if found.low <= 0 <= found.high else ""
        notices.append(
            f"Judges score their own group {abs(found.estimate):.3g} points "
            f"{'lower' if found.estimate < 0 else 'higher'} (90% interval {found.low:+.3g} to "
            f"{found.high:+.3g}).{doubt} Scores are corrected to the level of {kept} reviews, "
            "taking every group to favour its own equally."
        )
    elif calibration.favouritism == "own-group" or pairs.own.any():
        reason = (
            "these ratings cannot tell it from a real difference between groups. That takes two "
            "groups of judges who both score the same two groups of items"
            if pairs.own.any()
            else "no judge scored an item of the judge's own group. Check that items and judges "
            "use the same group names"
        )
        notices.append(f"Own-group favouritism is not estimated or corrected: {reason}.")
    if unknown := int(pairs.reviews[~pairs.known].sum()):
        notices.append(
            f"The item's or the judge's group is missing for {counted(unknown, 'review')}; "
            "the average own-group correction is used there."
        )
    notices.append(
        "A bias that every judge shares looks like a real difference between groups: "
        "ratings cannot reveal it, and it is not corrected."
    )
    return notices


def _keeps_own(pairs: Pairs, level: str) -> bool:
    return pairs.own_share > 0.5 if level == "common" else level == "own"
