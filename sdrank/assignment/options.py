"""Everything that decides who reviews what."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Any, Literal, Self

import pandas as pd

from sdrank.data.errors import require_number, require_whole
from sdrank.data.options import Options, SettingsFile, option
from sdrank.model.model import as_names

Roster = str | PathLike[str] | int | pd.DataFrame | Iterable[str]
"""A file, a count, a table, or names."""
Pairs = str | PathLike[str] | pd.DataFrame | Iterable[tuple[str, str]]
"""A file or a table with the columns item and judge, or such pairs."""


@dataclass(frozen=True, eq=False)
class PlanSettings(Options):
    """The options of `assign`, checked. `suggest` and `status` obey the same ones."""

    TABLE = "plan"

    judges: Roster | None = option(
        None,
        "A count, a .txt file with a name a line, or a table with the column judge and, if you "
        "like, capacity, expertise and school.",
        metavar="N|FILE",
        path=True,
    )
    reviews: int | None = option(None, "How many judges each item gets.", metavar="R")
    _: KW_ONLY
    items: Roster | None = option(
        None,
        "A count, a .txt file with a name a line, or a table with the column item and, if you "
        "like, title, category, authors and school.",
        metavar="N|FILE",
        path=True,
    )
    budget: int | None = option(
        None, "How many reviews there will be in all, to be spent in stages.", metavar="B"
    )
    conflicts: Pairs | None = option(
        None, "A table of item and judge pairs to avoid.", metavar="FILE", path=True
    )
    force: Pairs | None = option(
        None, "A table of item and judge pairs that must be made.", metavar="FILE", path=True
    )
    affinity: str | PathLike[str] | pd.DataFrame | None = option(
        None,
        "A table of item, judge and affinity (or bid), whose total is maximised.",
        metavar="FILE",
        path=True,
    )
    keep: Pairs | None = option(
        None,
        "An earlier plan to repair: a table of item and judge, or a folder of sheets. Rows with "
        "a score stay, and as few others move as possible.",
        metavar="FILE",
        path=True,
    )
    capacity: int | None = option(
        None, "The most reviews in all for a judge whose row states no capacity.", metavar="N"
    )
    unavailable: str | Sequence[str] = option(
        (), "A judge who can take no more, and will not finish what is still out.", metavar="JUDGE"
    )
    apart: str | Sequence[str] | None = option(
        None,
        "A column of both rosters in which an item and its judge must differ, or 'none'. The "
        "default is school, institution and affiliation.",
        metavar="COL",
    )
    self_reviews: Literal["drop", "keep"] | None = option(
        None, "Whether a judge may get the item of the same name. The default is drop."
    )
    tolerance: float = option(
        0.01,
        "The share of the greatest total affinity that may go on even loads, overlap and the "
        "worst-served item.",
        metavar="SHARE",
    )
    sheets: str | PathLike[str] | None = option(
        None,
        "The folder of score sheets. What is on them is kept, and files are only ever added.",
        metavar="DIR",
    )
    show: str | Sequence[str] = option(
        (),
        "A column of the items to print on the sheets, besides title and category.",
        metavar="COL",
    )
    seed: int = option(0, "Another seed, another assignment.", metavar="N")

    @classmethod
    def of(cls, file: SettingsFile | None, /, **given: Any) -> Self:
        # The folder lies beside the file even before it exists.
        if file and (folder := file.options(cls).get("sheets")):
            given = {"sheets": file.path.parent / folder} | given
        return super().of(file, **given)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, least in (("reviews", 1), ("budget", 1), ("capacity", 0), ("seed", 0)):
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), least)
        require_number("tolerance", self.tolerance, least=0)
        for name in ("unavailable", "apart", "show"):
            given = getattr(self, name)
            if isinstance(given, Iterable) and not isinstance(given, str):
                given = [str(one) for one in given]
            if given is not None:
                object.__setattr__(self, name, as_names(name, given))


@dataclass(frozen=True)
class StageSettings(Options):
    """The size of one later batch. These change from run to run, so no file holds them."""

    budget: int | None = option(
        None,
        "How many reviews to ask for. The default is the next stage of the plan's budget.",
        metavar="B",
    )
    max_extra: int | None = option(None, "The most reviews to ask of one judge.", metavar="N")

    def __post_init__(self) -> None:
        if self.budget is not None:
            require_whole("The budget", self.budget, least=0)
        if self.max_extra is not None:
            require_whole("The cap on a judge's extra reviews", self.max_extra, least=0)
