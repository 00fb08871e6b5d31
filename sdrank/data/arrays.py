"""The kinds of array that the package passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Names = NDArray[np.object_]


def sum_by(codes: Ints, values: Floats | Mask, size: int = 0) -> Floats:
    """The sum of the values for each code, as floats even where there are none."""
    return np.bincount(codes, values, size).astype(np.float64, copy=False)


def among(values: Ints, ordered: Ints) -> Mask:
    """Which values are in a sorted array."""
    if not len(ordered):
        return np.zeros(np.shape(values), dtype=bool)
    return ordered.take(np.searchsorted(ordered, values), mode="clip") == values
