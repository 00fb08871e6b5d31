"""Estimate an SD model's weights and offsets from the ratings."""

from sdrank.calibration.favouritism import Favouritism
from sdrank.calibration.fit import PANELS, Fit, calibrate

__all__ = ["PANELS", "Favouritism", "Fit", "calibrate"]
