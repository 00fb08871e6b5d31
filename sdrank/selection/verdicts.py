"""Who is clearly in, who is clearly out, and who is too close to call."""

from __future__ import annotations

from enum import StrEnum

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Mask, Names
from sdrank.ranking.diagnostics.audit import shares_of_top
from sdrank.ranking.result import Result

CLEAR = 0.9
"""The chance from which being in, or out, is called clear."""


class Verdict(StrEnum):
    """An item's side of the cut line, and whether the reviews leave that in doubt."""

    IN = "clearly in"
    CLOSE_IN = "in, but close"
    TIED = "tied at the cut line"
    CLOSE_OUT = "out, but close"
    OUT = "clearly out"


TOO_CLOSE = (Verdict.CLOSE_IN, Verdict.TIED, Verdict.CLOSE_OUT)


def verdicts(result: Result) -> pd.Series[str]:
    """The verdict of each row of a result's table. It is "" with no rank, or with no `top`."""
    table, top = result.table, result.ranking.settings.top
    if top is None:
        return pd.Series("", index=table.index, name="verdict")
    found = verdicts_from(
        table["rank"].to_numpy(float, na_value=np.nan),
        table["p_top"].to_numpy(),
        top,
        table["category"].to_numpy() if "category" in table else None,
        doubted=depends_on_panels(table, top).to_numpy(),
    )
    return pd.Series(found, index=table.index, name="verdict")


def verdicts_from(
    ranks: Floats,
    p_top: Floats,
    top: int,
    category: Names | None = None,
    *,
    doubted: Mask | bool = False,
) -> Names:
    """Each item's verdict, or "" if its rank is NaN. A `doubted` item is never clear."""
    within = pd.Series("" if category is None else category, index=range(len(ranks)))
    share = shares_of_top(pd.Series(ranks), within, top).to_numpy()
    # A reader sees whole percents, so an item shown at 90% must be called clear.
    percent, clear = np.round(100 * p_top), round(100 * CLEAR)
    cases = {
        "": np.isnan(ranks),
        Verdict.TIED: (share > 0) & (share < 1),
        Verdict.CLOSE_IN: (share == 1) & ((percent < clear) | doubted),
        Verdict.IN: share == 1,
        Verdict.CLOSE_OUT: (percent > 100 - clear) | doubted,
    }
    return np.select(list(cases.values()), list(cases), Verdict.OUT).astype(object)


def other_ranks(table: pd.DataFrame) -> list[str]:
    """The columns that hold the ranks under another way to compare panels."""
    return [name for name in table.columns if name in ("rank_random", "rank_as_scored")]


def depends_on_panels(table: pd.DataFrame, top: int) -> pd.Series[bool]:
    """Which items change sides under another way to compare panels."""
    inside = table[["rank", *other_ranks(table)]].astype(float) <= top
    return inside.any(axis=1) & ~inside.all(axis=1)
