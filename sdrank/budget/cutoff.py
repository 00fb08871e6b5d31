"""The `cutoff` strategy and its ranker."""

from math import isnan

import numpy as np

from sdrank.budget.protocols import Desk
from sdrank.data.arrays import Floats
from sdrank.data.ratings import Ratings
from sdrank.data.threads import one_thread
from sdrank.inference import fit_posterior
from sdrank.inference.batch import Chooser
from sdrank.inference.factors import forecast
from sdrank.inference.forecast import Additive

_OUTGROWN = 1.5
"""Once the reviews have grown by this factor, everything is fitted afresh."""
_OFFSETS_OUTGROWN = 1.03
"""The same for the judges' offsets, which a forecast without factors does not keep up."""


def full_panel_means(ratings: Ratings) -> Floats:
    """Each item's expected mean had every judge scored it; NaN where it has no score."""
    expected = forecast(fit_posterior(ratings)).expected
    # Rounding drops the digits that would split a true tie.
    unit = float(np.ptp(expected)) or 1.0
    return np.where(ratings.reviews > 0, (expected / unit).round(9) * unit, np.nan)


class Cutoff:
    """Ask where an answer is most likely to change who is in the top k. It draws nothing."""

    anytime = True
    ranker = staticmethod(full_panel_means)

    @one_thread()
    def __call__(self, desk: Desk, rng: np.random.Generator, /) -> None:
        while desk.remaining:
            ratings = desk.ratings
            posterior, reviews = fit_posterior(ratings), len(ratings)
            beliefs = forecast(posterior)
            growth = _OFFSETS_OUTGROWN if isinstance(beliefs, Additive) else _OUTGROWN
            chooser = Chooser(posterior, desk.top, lambda item, judge: desk.open[item, judge], None)
            pending = np.zeros(len(ratings.items))
            while desk.remaining and reviews <= growth * len(ratings):
                margin = chooser.contest.margins(beliefs.expected, beliefs.variance())[0]
                item, judge, _ = chooser.best(beliefs, margin, pending, 1)
                if not len(item):
                    return
                score = desk.ask(item[0], judge[0])
                if not isnan(score):
                    beliefs.learn(item[0], judge[0], score)
                    chooser.record(item, judge)
                    reviews += 1
