"""The one statistical model of the judges. `priors` states it, and `Posterior` is its fit."""

from sdrank.inference.fit import Fit
from sdrank.inference.posterior import PANELS, Posterior, fit_posterior
from sdrank.model.fitted import Favouritism

__all__ = ["PANELS", "Favouritism", "Fit", "Posterior", "fit_posterior"]


def calibrate(source, calibration=None, panels="auto"):  # type: ignore[no-untyped-def]
    """Until its callers have moved to `ranking.calibration`."""
    from sdrank.io.reading import read_ratings
    from sdrank.model import Calibration

    return Fit.of(read_ratings(source), calibration or Calibration(), panels, 1)
