"""Which items were judged together, and so may have been seeded together."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from sdrank.data.arrays import Floats, Ints, Mask, sum_by
from sdrank.data.ratings import Ratings
from sdrank.inference.priors import FULL_HEAT


def find_heats(ratings: Ratings, category: Ints) -> Ints:
    """Each item's heat, from 0. Every item and judge has a score, and no heat spans categories.

    A heat is a panel that shares no judge with another. A roving chair or an extra review links
    panels without making them comparable, so a panel that mostly falls into a few rooms, each
    with its own set of judges, counts as those rooms.
    """
    panel, room = ratings.panel, _rooms(ratings)
    count, size = panel.max() + 1, np.bincount(room)[room]
    full = size >= FULL_HEAT

    def by_panel(values: Floats | Mask) -> Floats:
        return sum_by(panel, values, count)

    planned = 2 * by_panel(full) >= np.bincount(panel)
    if planned.any():
        judges = sum_by(panel[ratings.item], 1 / ratings.load[ratings.judge], count).round()
        planned &= by_panel(full / size).round() <= judges
        own = np.zeros(room.max() + 1, dtype=np.int64)
        own[room] = ratings.reviews
        room = _first_rooms(ratings, room, full, own)
        # A room with nearly all the judges is the panel itself, and the other rooms are absences.
        planned &= by_panel(full & (own[room] > 0.75 * judges[panel])) == 0
    heat = np.where(planned[panel], room + count, panel)
    return pd.factorize(heat * (category.max() + 1) + category)[0]


def _rooms(ratings: Ratings) -> Ints:
    """A number for each set of judges. Sums of random 64-bit marks tell the sets apart."""
    marks = np.random.default_rng(0).integers(2**63, size=len(ratings.judges), dtype=np.uint64)
    signature = np.zeros(len(ratings.items), dtype=np.uint64)
    np.add.at(signature, ratings.item, marks[ratings.judge])
    return pd.factorize(signature)[0]


def _first_rooms(ratings: Ratings, room: Ints, full: Mask, judges: Ints) -> Ints:
    """The rooms, with each item that had an extra review or missed one put back among its fellows.

    `judges` is how many each room has. Each votes for the room in which they scored most.
    """
    item, judge, rooms = ratings.item, ratings.judge, room.max() + 1
    scored = csr_array((full[item] * 1.0, (judge, room[item])), (len(ratings.judges), rooms))
    home, votes = _likeliest(scored), (scored.sum(axis=1) > 0)[judge] * 1.0
    ballots = csr_array((votes, (item, home[judge])), (len(room), rooms))
    voted = _likeliest(ballots)
    present = sum_by(item, scored[judge, voted[item]] > 0)
    covers = present >= judges[voted]
    return np.where((present > 0) & (~full | covers), voted, room)


def _likeliest(counts: csr_array) -> Ints:
    """The column of each row's largest entry. SciPy's `argmax` loops over the rows in Python."""
    row = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    return counts.indices[np.lexsort((-counts.data, row))[counts.indptr[:-1]]].astype(np.int64)
