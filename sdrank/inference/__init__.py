"""Estimate an SD model's weights and offsets from the ratings."""

from sdrank.inference.favouritism import Favouritism
from sdrank.inference.fit import PANELS, Fit, calibrate

__all__ = ["PANELS", "Favouritism", "Fit", "calibrate"]
