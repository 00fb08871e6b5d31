"""How many reviews an item needs for its mean to be near its true score (Goel, §4.7)."""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import Literal

import pandas as pd

from sdrank.data.errors import InputError
from sdrank.data.notices import Use


def reviews_needed(
    noise: float,
    *,
    within: float = 1.0,
    confidence: float = 0.95,
    bound: float | Literal["paper"] | None = None,
    items: int | None = None,
    judges: int | None = None,
) -> pd.DataFrame:
    """The fewest reviews that put an item's mean `within` its true score with `confidence`.

    `noise` is the standard deviation of one review. The row `hoeffding` holds for any unbiased
    sub-Gaussian errors with variance bound `bound`: noise² by default, and with "paper" the 99th
    percentile of the errors, rounded up. The row `gaussian` is exact for normal errors. With
    `items` and `judges`, `load` is the busiest judge's share, and `feasible` says whether there
    are as many judges as an item needs.
    """
    for name, value in {"noise": noise, "within": within}.items():
        _require_positive(name, value)
    if not 0 < confidence < 1:
        remedy = "Give one between 0 and 1, such as ", Use(confidence=0.95), "."
        raise InputError(f"The confidence is {confidence}.", *remedy, code="bad-value")
    variance = _variance_bound(noise, bound)
    z = -NormalDist().inv_cdf((1 - confidence) / 2)
    exact = {
        "hoeffding": 2 * variance * math.log(2 / (1 - confidence)) / within**2,
        "gaussian": (z * noise / within) ** 2,
    }
    reviews = [max(1, math.ceil(count)) for count in exact.values()]
    table = pd.DataFrame(
        {"method": list(exact), "variance": [variance, noise**2], "reviews": reviews}
    )
    if items is None and judges is None:
        return table
    if items is None or judges is None or min(items, judges) < 1:
        raise InputError(
            "A judge's load needs both items and judges, each at least 1.", code="bad-value"
        )
    return table.assign(
        load=[-(-count * items // judges) for count in reviews],
        feasible=[count <= judges for count in reviews],
    )


def _variance_bound(noise: float, bound: float | Literal["paper"] | None) -> float:
    if bound is None:
        return noise**2
    if bound == "paper":
        return float(math.ceil(NormalDist(sigma=noise).inv_cdf(0.99)))
    _require_positive("bound", bound)
    return bound


def _require_positive(name: str, value: float) -> None:
    if not 1e-6 <= value <= 1e6:
        raise InputError(
            f"The value of {name} is {value}.",
            "Give a number from 1e-06 to 1e+06.",
            code="bad-value",
        )
