"""Which items were judged together, and so may have been seeded together."""

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.data.ratings import Ratings

_FULL_ROOM = 3
"""The fewest items with one set of judges that suggest a plan, and not chance."""


def find_heats(ratings: Ratings) -> Ints:
    """Each review's heat, from 0.

    A heat is a panel that shares no judge with another. A roving chair or a stray review links
    panels without making them comparable, so a panel that mostly falls into a few rooms, each
    with its own set of judges, counts as those rooms.
    """
    scored = ratings.reviews > 0
    panel, room = ratings.panel[scored], _rooms(ratings, scored)
    count, size = panel.max() + 1, np.bincount(room)[room]
    full = size >= _FULL_ROOM

    def by_panel(values: Floats | Mask) -> Floats:
        return sum_by(panel, values, count)

    judges = sum_by(ratings.panel[ratings.item], 1 / ratings.load[ratings.judge], count).round()
    planned = (2 * by_panel(full) >= np.bincount(panel)) & (by_panel(full / size).round() <= judges)
    # A room with nearly all the judges is the panel itself, and the other rooms are absences.
    whole = by_panel(full & (ratings.reviews[scored] > 0.75 * judges[panel])) > 0
    heat = np.zeros(len(scored), dtype=np.int64)
    heat[scored] = np.where((planned & ~whole)[panel], room + count, panel)
    return pd.factorize(heat[ratings.item])[0]


def _rooms(ratings: Ratings, scored: Mask) -> Ints:
    """A number for each set of judges. Sums of random 64-bit marks tell the sets apart."""
    marks = np.random.default_rng(0).integers(2**63, size=len(ratings.judges), dtype=np.uint64)
    signature = np.zeros(len(ratings.items), dtype=np.uint64)
    np.add.at(signature, ratings.item, marks[ratings.judge])
    return pd.factorize(signature[scored])[0]
