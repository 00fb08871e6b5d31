"""Which items were judged together, and so may have been seeded together."""

import numpy as np
import pandas as pd

from sdrank.arrays import Ints
from sdrank.ratings import Ratings

_LEAST_ROOM = 3


def find_heats(ratings: Ratings) -> Ints:
    """Each review's heat, from 0.

    A heat is a panel that shares no judge with another. A roving chair or a stray review links
    panels without making them comparable, so a panel that falls into a few rooms, each with one
    set of judges, counts as those rooms.
    """
    scored = ratings.reviews > 0
    panel = ratings.panel
    # Sums of random 64-bit marks tell sets of judges apart; which marks are drawn changes nothing.
    marks = np.random.default_rng(0).integers(2**63, size=len(ratings.judges), dtype=np.uint64)
    signature = np.zeros(len(ratings.items), dtype=np.uint64)
    np.add.at(signature, ratings.item, marks[ratings.judge])
    room = pd.factorize(signature)[0]

    def distinct(code: Ints, owner: Ints) -> Ints:
        panel_of = np.full(code.max() + 1, -1)
        panel_of[code] = owner
        return np.bincount(panel_of[panel_of >= 0], minlength=panel.max() + 1)

    rooms = distinct(room[scored], panel[scored])
    judges = distinct(ratings.judge, panel[ratings.item])
    items = np.bincount(panel[scored], minlength=len(rooms))
    split = (rooms < judges) & (rooms * _LEAST_ROOM <= items)
    heat = np.where(split[panel], room + len(rooms), panel)
    return pd.factorize(heat[ratings.item])[0]
