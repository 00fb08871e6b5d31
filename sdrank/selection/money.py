"""Costs: read from a roster, added exactly, and shown."""

import re

import numpy as np

from sdrank.data.arrays import Floats, Names
from sdrank.data.errors import InputError, some

_CURRENCY = r"[A-Z]{0,2}[$€£¥₹]|[A-Z]{3}|"
_COST = re.compile(rf"({_CURRENCY})([\d.,]+(?:e\+?\d+)?)({_CURRENCY})")
_WITH_POINT = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d+)?(?:e\+?\d+)?")
_WITH_COMMA = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d\d?)?")


def read_costs(texts: Names, items: Names) -> Floats:
    """Sums such as 1200, $1,200.50 or 1.200,50 €, all written one way and in one currency."""
    found = [_COST.fullmatch(re.sub(r"[\s'’]", "", text)) for text in texts]
    digits = [one[2] if one else "" for one in found]
    point, comma = (
        np.array([bool(way.fullmatch(text)) for text in digits])
        for way in (_WITH_POINT, _WITH_COMMA)
    )
    if not point.all() and not comma.all():
        bad = ~max(point, comma, key=np.sum)
        raise InputError(
            f"The cost of {some(items[bad])} is not a sum of money like the others: "
            f"{texts[bad][0]!r}.",
            "Correct it, or exclude the item.",
            code="bad-cost",
            place=items[bad][0],
        )
    if len(currencies := {one[1] + one[3] for one in found if one} - {""}) > 1:
        raise InputError(
            f"The costs are in {some(sorted(currencies))}.", "Use one currency.", code="bad-cost"
        )
    if not point.all():
        return np.array([text.replace(".", "").replace(",", ".") for text in digits], float)
    if comma.all() and (dotted := [text for text in digits if "." in text]):
        raise InputError(
            f"In the cost {dotted[0]}, the point may be decimal or may group thousands.",
            "Write the costs as whole numbers with no point.",
            code="bad-cost",
        )
    return np.array([text.replace(",", "") for text in digits], float)


def whole_units(costs: Floats, funds: float) -> tuple[Floats, float]:
    """Costs and funds in the largest unit that divides every cost, so that sums are exact."""
    exact = (digits for digits in range(7) if np.allclose(costs.round(digits), costs, 1e-14, 0))
    scale = 10.0 ** next(exact, 6)
    whole = np.rint(costs * scale)
    unit = max(np.gcd.reduce(whole.astype(np.int64)), 1)
    return whole / unit, np.floor(round(funds * scale, 3) / unit)


def amount(money: float) -> str:
    return f"{money:,.6f}".rstrip("0").removesuffix(".")
