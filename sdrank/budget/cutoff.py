"""The `cutoff` strategy and its ranker."""

from math import isnan

import numpy as np

from sdrank.budget.protocols import Desk
from sdrank.data.arrays import Floats
from sdrank.data.ratings import Ratings
from sdrank.inference.cutoff.beliefs import Beliefs
from sdrank.inference.cutoff.questions import Contest

# Once the reviews have grown by this factor, the units and first values are out of date.
_OUTGROWN = 1.5


def full_panel_means(ratings: Ratings) -> Floats:
    """Each item's expected mean had every judge scored it; NaN where it has no score."""
    return np.where(ratings.reviews > 0, Beliefs(ratings).scores(), np.nan)


class Cutoff:
    """Ask where an answer is most likely to change who is in the top k. It draws nothing."""

    anytime = True
    ranker = staticmethod(full_panel_means)

    def __call__(self, desk: Desk, rng: np.random.Generator, /) -> None:
        while desk.remaining:
            ratings = desk.ratings
            beliefs, contest = Beliefs(ratings), Contest(ratings, desk.top)
            while desk.remaining and beliefs.table.load.sum() <= _OUTGROWN * len(ratings):
                item, judge, _ = contest.best_question(beliefs, desk.open)
                score = desk.ask(item, judge)
                if not isnan(score):
                    beliefs.learn(item, judge, score)
                    contest.panels.join(item, judge)
