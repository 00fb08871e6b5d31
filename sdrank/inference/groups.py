"""The factors that let a judge's group and an item's group act together."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.ratings import Ratings
from sdrank.inference.design import Design, Factor, Role
from sdrank.inference.equations import Equations
from sdrank.model.fitted import group_pairs


@dataclass(frozen=True, eq=False)
class Pairs:
    """The (item group, judge group) pairs that occur; `cell` is each review's."""

    cell: Ints
    names: list[tuple[str, str]]
    reviews: Ints
    known: Mask
    own: Mask

    @classmethod
    def of(cls, ratings: Ratings) -> Pairs:
        cell, names = group_pairs(ratings)
        known = np.array([all(pair) for pair in names], dtype=bool)
        same = np.array([first == second for first, second in names], dtype=bool)
        return cls(cell, names, np.bincount(cell), known, known & same)

    @property
    def own_share(self) -> float:
        """How many of the reviews with known groups are of the judge's own group."""
        return float(self.reviews[self.own].sum() / max(self.reviews[self.known].sum(), 1))

    @property
    def ownness(self) -> Floats:
        """1 within a group and 0 across; an unknown group gets the average, and so no advantage."""
        return np.where(self.known, self.own, self.own_share)

    def side(self, which: int) -> Ints:
        """Each pair's item group (0) or judge group (1), as a number."""
        return pd.factorize(np.array([pair[which] for pair in self.names], dtype=object))[0]

    def own_effect_shows(self) -> bool:
        """Whether sharing a group is more than an item group's merit plus a judge group's bias."""
        if not 0 < self.own_share < 1:
            return False
        factors = []
        for which, role in enumerate((Role.ITEM_GROUP, Role.JUDGE_GROUP)):
            level = pd.factorize(self.side(which)[self.known])[0]
            factors.append(Factor(role, level, level.max() + 1, flat=True))
        own = self.ownness[self.known]
        design = Design(own, np.ones(len(own)), len(own), tuple(factors))
        equations = Equations(design)
        explained = design.matrix @ equations.at(np.empty(0)).solve(equations.totals)
        return bool(np.abs(own - explained).max() > 1e-3)


def group_factors(ratings: Ratings, favouritism: str) -> list[Factor]:
    """The factors for a kind of favouritism.

    Each group has an effect of its own, so that neither a stronger group of items nor a harsher
    group of judges is taken for favouritism.
    """
    if favouritism == "none":
        return []
    pairs = Pairs.of(ratings)
    factors = []
    for which, role in enumerate((Role.ITEM_GROUP, Role.JUDGE_GROUP)):
        if (level := pairs.side(which)).any():
            factors.append(Factor(role, level[pairs.cell], level.max() + 1, flat=which == 0))
    shows = pairs.own_effect_shows()
    # In a 2 × 2 table, the own-group effect is the only interaction that there is.
    unexplained = len(pairs.names) - sum(factor.size - 1 for factor in factors) - 1 - shows
    if favouritism == "table" and unexplained > 0:
        factors.append(Factor(Role.GROUP_PAIR, pairs.cell, len(pairs.names)))
    if shows:
        value = (pairs.ownness - pairs.own_share)[pairs.cell]
        factors.append(Factor(Role.OWN_GROUP, np.zeros_like(pairs.cell), 1, True, value))
    return factors
