"""Cells that hold a date or a time of day."""

import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

Times = NDArray[np.datetime64]

_DATE = (
    r"\d{4}[-/.] ?\d\d?[-/.] ?\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)"
    r"|\d\d?[ -][a-z]{3,9}[ -]\d{4}|[a-z]{3,9} \d\d?, \d{4}"
)
_TIME = rf"(?i)(?:{_DATE})\.?(?:[ T,].{{0,8}}?\d\d?[:.]\d\d.*)?|\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?"
# One export has one zone, and fractions of a second order no reviews.
_ZONE = r"(:\d\d)(?:\.\d+)?( ?[AaPp][Mm])?(?: ?(?:Z|[A-Z]{3,4})?(?:[+-][\d:]+)?)$"


def is_time(text: str) -> bool:
    """Whether the cell holds a date, a time of day or both."""
    return bool(re.fullmatch(_TIME, text))


def read_times(cells: pa.Array) -> Times | None:
    """The times, with NaT for any other cell; None if 01/02 or 02/01 would change their order."""
    with suppress(pa.ArrowInvalid):
        return np.asarray(cells.cast(pa.timestamp("s")))
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    first = next(iter(cells.drop_null()[:1].to_pylist()), "")
    if first.replace(".", "", 1).isdigit():
        # A spreadsheet counts days from 1900, and a database seconds from 1970.
        numbers = pd.to_numeric(cells.to_pandas(), errors="coerce")
        seconds = numbers.where(numbers > 1e6, (numbers - 25_569) * 86_400)
        return pd.to_datetime(seconds, unit="s", errors="coerce").to_numpy("datetime64[s]")
    if re.match(r"\d\d?:", first):
        day = pa.scalar("1970-01-01 ", cells.type)
        return read_times(pc.binary_join_element_wise(day, cells, pa.scalar("", cells.type)))
    if (plain := re.sub(_ZONE, r"\1\2", first)) != first:
        cells = pc.replace_substring_regex(cells, _ZONE, r"\1\2")
    if not re.match(r"\d\d?[-/]\d\d?[-/]", first):
        return _parsed(cells, plain, day_first=not first[:4].isdigit())
    either = [
        _parsed(cells, plain, day_first)
        for day_first, month in ((False, r"^"), (True, r"^\d\d?[-/]"))
        if not pc.any(pc.match_substring_regex(cells, month + r"(1[3-9]|[23]\d)[-/]")).as_py()
    ]
    if len(either) == 2 and not np.array_equal(either[0].argsort(), either[1].argsort()):
        return None
    # Either way the order is the same, and judging takes days rather than months.
    return min(either, key=lambda times: pd.DatetimeIndex(times).std(), default=None)


def _parsed(cells: pa.Array, first: str, day_first: bool) -> Times:
    """Arrow reads the cells that are written like the first, and pandas any others."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        form = guess_datetime_format(first, day_first) or "%Y-%m-%d"
        times = np.asarray(pc.strptime(cells, form, "s", error_is_null=True)).copy()
        others = np.isnat(times) & np.asarray(cells.is_valid())
        texts = cells.filter(others).to_pandas()
        found = pd.to_datetime(texts, "coerce", day_first, utc=True, format="mixed")
        times[others] = found.to_numpy("datetime64[s]")
    return times
