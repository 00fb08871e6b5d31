"""A column becomes text, one distinct value at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from sdrank.data.arrays import Ints


def is_numeric(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind in "fiu"


def distinct(column: "pd.Series[Any]") -> tuple[Ints, list[Any]]:
    """Each row's position among the distinct values, or -1 if missing, and those values."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # cells that hold lists
        codes, values = pd.factorize(column.map(str))
    return codes, values.tolist()


def spread(codes: Ints, texts: list[str], missing: str) -> list[str]:
    """The text of each row, given that of each distinct value."""
    return np.array([*texts, missing], dtype=object)[codes].tolist()


def written(column: "pd.Series[Any]", write: Callable[[Any], str]) -> list[str]:
    """Each row as `write` puts it, and empty where the value is missing."""
    codes, values = distinct(column)
    return spread(codes, list(map(write, values)), "")
