"""The one statistical model of the judges. `priors` states it, and `Posterior` is its fit."""

from sdrank.inference.fit import Fit
from sdrank.inference.posterior import PANELS, Posterior, fit_posterior
from sdrank.model.fitted import Favouritism

__all__ = ["PANELS", "Favouritism", "Fit", "Posterior", "fit_posterior"]
