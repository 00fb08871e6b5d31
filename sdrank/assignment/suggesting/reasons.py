"""Why each review is asked for, in a chair's words."""

import numpy as np
import pandas as pd

from sdrank.assignment.suggesting.batch import Batch
from sdrank.data.arrays import Floats, Names
from sdrank.data.errors import counted
from sdrank.data.ranks import competition_ranks
from sdrank.data.ratings import Ratings
from sdrank.inference.cutoff.beliefs import Beliefs
from sdrank.inference.cutoff.questions import Contest

# Standard deviations from the cutoff within which a place is open, and beyond which it is settled.
_CLOSE, _SETTLED = 0.5, 2.5


def standings(ratings: Ratings, beliefs: Beliefs, contest: Contest) -> tuple[Floats, Names]:
    """Each item's expected place (NaN if it has no score), and a phrase on how safe that is."""
    merit = np.where(ratings.reviews > 0, beliefs.scores(), np.nan)
    places = competition_ranks(merit, ratings.category)
    distance = contest.margins(beliefs.expected) / np.sqrt(np.maximum(beliefs.variance(), 1e-12))
    top = "first place" if contest.top == 1 else f"the top {contest.top}"
    if ratings.category is not None:
        top += " of its category"
    inside, close = places <= contest.top, distance < _SETTLED
    phrases = {
        "Has no score yet": ratings.reviews == 0,
        f"Has no rival for {top}": ~contest.contested,
        f"Too close to call for {top}": distance < _CLOSE,
        f"Could lose {top}" if contest.top == 1 else f"Could drop out of {top}": inside & close,
        f"Could still reach {top}": close,
        f"Looks safe in {top}": inside,
    }
    standing = np.select(list(phrases.values()), list(phrases), f"Unlikely to reach {top}")
    evidence = [f", on {counted(count, 'review')}" if count else "" for count in ratings.reviews]
    return places, standing.astype(object) + np.array(evidence, dtype=object)


def reasons(ratings: Ratings, standing: Names, batch: Batch) -> Names:
    """The item's standing, and what else the review would do."""
    first_of_judge = ~pd.Series(batch.judge).duplicated().to_numpy()
    notes = np.array(
        ["", "; links panels that share no judge", "; this judge's first score"], object
    )
    note = np.select([batch.bridges, first_of_judge & (ratings.load[batch.judge] == 0)], [1, 2])
    return standing[batch.item] + notes[note]
