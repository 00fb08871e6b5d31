"""Fills the templates. Everything that they print is escaped, and no page has a script."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from functools import cache, partial
from typing import NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from sdrank.data.errors import counted
from sdrank.data.notices import Use
from sdrank.io.output import plain
from sdrank.ranking.diagnostics.explanation import ordinal
from sdrank.selection.money import amount
from sdrank.selection.verdicts import Verdict

_NO_VALUE = "–"


def fill(template: str, decimals: int, **values: object) -> str:
    """A page in which `points` and `shift` write scores with so many decimals."""
    page = _environment().get_template(template)
    points, shift = (partial(number, decimals=decimals, sign=sign) for sign in ("", "+"))
    # The templates' own indentation and blank lines would be much of a long page.
    return re.sub(r"\n\s+", "\n", page.render(points=points, shift=shift, **values))


def number(value: float, decimals: int = 0, sign: str = "") -> str:
    """A number as it is printed: with a true minus, and with no sign on zero."""
    if pd.isna(value):
        return _NO_VALUE
    if not round(value, decimals):
        return f"{0:.{decimals}f}"
    return f"{value:{sign},.{decimals}f}".replace("-", "−")


def percent(share: float) -> str:
    """A share, which is never rounded to none or to all."""
    if math.isnan(share):
        return _NO_VALUE
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def chance(share: float) -> str:
    """A chance that was found by sampling, and so is never certain."""
    return percent(share if math.isnan(share) else min(max(share, 0.001), 0.999))


class Axis(NamedTuple):
    """The span of a column of bars. Bars are HTML, so their labels keep their size on a phone."""

    low: float
    high: float

    @classmethod
    def over(cls, *columns: Iterable[float]) -> Axis:
        values = [value for column in columns for value in column if not math.isnan(value)]
        return cls(min(values, default=0), max(values, default=0))

    def at(self, value: float) -> float:
        """Where a value lies, in percent of the bar."""
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(100 * min(max(share, 0), 1), 1)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sdrank.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        # Folding constants takes longer than it saves on one page.
        optimized=False,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    helpers = amount, chance, counted, number, ordinal, percent, Axis, Use, Verdict
    environment.globals.update({helper.__name__: helper for helper in helpers})
    return environment
