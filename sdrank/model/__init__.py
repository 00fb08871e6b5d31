"""Models, their files, and how a model turns ratings into a problem."""

from sdrank.model.constraints import Linear, Order, Parity
from sdrank.model.files import PRESETS, ModelSource, load_model, model_from_toml
from sdrank.model.fitted import Adjustments, Calibration
from sdrank.model.model import PROTECTED, Model, Rule, model_to_toml
from sdrank.model.penalties import (
    Absolute,
    AsymmetricLinear,
    Custom,
    Exponential,
    Huber,
    Penalty,
    PiecewiseLinear,
    Quadratic,
)

__all__ = [
    "PRESETS",
    "PROTECTED",
    "Absolute",
    "Adjustments",
    "AsymmetricLinear",
    "Calibration",
    "Custom",
    "Exponential",
    "Huber",
    "Linear",
    "Model",
    "ModelSource",
    "Order",
    "Parity",
    "Penalty",
    "PiecewiseLinear",
    "Quadratic",
    "Rule",
    "load_model",
    "model_from_toml",
    "model_to_toml",
]
