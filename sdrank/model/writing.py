"""A model, or any part of one, as the tables of a TOML file."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from sdrank.data.errors import InputError
from sdrank.model.fitted import Adjustments, Calibration
from sdrank.model.penalties import (
    Absolute,
    AsymmetricLinear,
    Exponential,
    Huber,
    Penalty,
    PiecewiseLinear,
    Quadratic,
    Sum,
)

FORMAT = 1
PENALTIES: dict[str, type[Penalty]] = {
    "quadratic": Quadratic,
    "absolute": Absolute,
    "huber": Huber,
    "exponential": Exponential,
    "asymmetric-linear": AsymmetricLinear,
    "piecewise-linear": PiecewiseLinear,
}


def to_toml(value: Any) -> Any:
    if isinstance(value, Adjustments | Calibration):
        return value.to_toml()
    if isinstance(value, Sum):
        return to_toml(value.parts)
    if isinstance(value, tuple):
        return [to_toml(entry) for entry in value]
    table = {}
    if isinstance(value, Penalty):
        kinds = {kind: name for name, kind in PENALTIES.items()}
        if type(value) not in kinds:
            raise InputError("A model with a penalty written in Python cannot go into a file.")
        table["kind"] = kinds[type(value)]
    if not is_dataclass(value):
        return value.item() if isinstance(value, np.generic) else value
    entries = ((field.name, to_toml(getattr(value, field.name))) for field in fields(value))
    return table | {key: entry for key, entry in entries if entry not in (None, [])}
