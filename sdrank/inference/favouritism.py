"""The effects by which a judge's group and an item's group act together."""

from __future__ import annotations

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, sum_by
from sdrank.data.ratings import Ratings
from sdrank.inference.design import Design, Factor, Role
from sdrank.inference.equations import Equations
from sdrank.model.fitted import GroupPairs


def group_factors(ratings: Ratings, favouritism: str) -> list[Factor]:
    """The factors for a kind of favouritism.

    Each group has an effect of its own, so that neither a stronger group of items nor a harsher
    group of judges is taken for favouritism.
    """
    if favouritism == "none":
        return []
    pairs = GroupPairs.of(ratings)
    factors = []
    for which, role in enumerate((Role.ITEM_GROUP, Role.JUDGE_GROUP)):
        if (level := _side(pairs, which)).any():
            factors.append(Factor(role, level[pairs.cell], level.max() + 1, flat=which == 0))
    shows = _own_effect_shows(pairs)
    # In a 2 × 2 table, the own-group effect is the only interaction that there is.
    unexplained = len(pairs.names) - sum(factor.size - 1 for factor in factors) - 1 - shows
    if favouritism == "table" and unexplained > 0:
        factors.append(Factor(Role.GROUP_PAIR, pairs.cell, len(pairs.names)))
    if shows:
        own = pairs.ownness[pairs.cell]
        everyone = np.zeros_like(pairs.cell)
        factors.append(Factor(Role.OWN_GROUP, everyone, 1, True, own - pairs.own_share))
        # Centred for each judge, so that it takes nothing from the judge's offset.
        within = (own - judges_own_share(ratings, pairs)[ratings.judge]) * pairs.known[pairs.cell]
        factors.append(Factor(Role.FAVOURITISM, ratings.judge, len(ratings.judges), value=within))
    return factors


def judges_own_share(ratings: Ratings, pairs: GroupPairs) -> Floats:
    """How many of each judge's reviews with known groups are of the judge's own group."""
    own, known = (
        sum_by(ratings.judge, each[pairs.cell], len(ratings.judges))
        for each in (pairs.own, pairs.known)
    )
    return own / np.maximum(known, 1)


def _side(pairs: GroupPairs, which: int) -> Ints:
    """Each pair's item group (0) or judge group (1), as a number."""
    return pd.factorize(np.array([pair[which] for pair in pairs.names], dtype=object))[0]


def _own_effect_shows(pairs: GroupPairs) -> bool:
    """Whether sharing a group is more than an item group's merit plus a judge group's bias."""
    if not 0 < pairs.own_share < 1:
        return False
    factors = []
    for which, role in enumerate((Role.ITEM_GROUP, Role.JUDGE_GROUP)):
        level = pd.factorize(_side(pairs, which)[pairs.known])[0]
        factors.append(Factor(role, level, level.max() + 1, flat=True))
    own = pairs.ownness[pairs.known]
    design = Design(own, np.ones(len(own)), len(own), tuple(factors))
    equations = Equations(design)
    explained = design.matrix @ equations.at(np.empty(0)).solve(equations.totals)
    return bool(np.abs(own - explained).max() > 1e-3)
