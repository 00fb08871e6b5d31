"""A model, or any part of one, as the tables of a TOML file."""

from dataclasses import fields, is_dataclass
from typing import Any

import msgspec

from sdrank.data.errors import InputError
from sdrank.model.constraints import Constraint, Linear, Order, Parity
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
from sdrank.model.rows import Rows

FORMAT = 2
"""Format 2 only adds keys, so a file of format 1 is read in the same way."""

PENALTIES: dict[str, type[Penalty]] = {
    "quadratic": Quadratic,
    "absolute": Absolute,
    "huber": Huber,
    "exponential": Exponential,
    "asymmetric-linear": AsymmetricLinear,
    "piecewise-linear": PiecewiseLinear,
}
CONSTRAINTS: dict[str, type[Constraint]] = {"order": Order, "parity": Parity, "linear": Linear}
_KINDS: dict[type, str] = {kind: name for name, kind in (*PENALTIES.items(), *CONSTRAINTS.items())}


def to_toml(value: Any) -> Any:
    if isinstance(value, Adjustments | Calibration):
        return value.to_toml()
    if isinstance(value, Sum):
        return to_toml(value.parts)
    if isinstance(value, tuple):
        return [to_toml(entry) for entry in value]
    table = {}
    if isinstance(value, Penalty | Constraint | Rows):
        if type(value) not in _KINDS:
            part = "penalty" if isinstance(value, Penalty) else "constraint"
            raise InputError(
                f"A model with a {part} written in Python cannot go into a file.", code="not-data"
            )
        table["kind"] = _KINDS[type(value)]
    if not is_dataclass(value):
        return msgspec.to_builtins(value, enc_hook=lambda number: number.item())
    entries = ((field.name, to_toml(getattr(value, field.name))) for field in fields(value))
    return table | {key: entry for key, entry in entries if entry not in (None, [])}
