"""What a user can say about how a file is to be read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Literal, TypedDict, get_args

import pandas as pd

from sdrank.data.errors import InputError, require_known

TableSource = pd.DataFrame | str | PathLike[str]
Layout = Literal["long", "items-in-rows", "judges-in-rows", "rankings", "comparisons"]
Duplicates = Literal["refuse", "last", "mean"]


class Keywords(TypedDict, total=False):
    """The keywords of `read_ratings`, as a caller may give them."""

    item: str | None
    judge: str | None
    score: str | Sequence[str] | Mapping[str, float] | None
    confidence: str | None
    item_group: str | None
    judge_group: str | None
    category: str | None
    layout: Layout | None
    ignore: str | Sequence[str] | None
    sheet: str | Sequence[str] | None
    duplicates: Duplicates | None
    exact_names: bool
    missing: str | Sequence[str] | None
    decimal: Literal[".", ","] | None
    encoding: str | None
    groups: TableSource | Sequence[TableSource] | None
    conflicts: TableSource | None
    rankings: TableSource | None
    comparisons: TableSource | None


@dataclass(frozen=True, eq=False)
class Options:
    """The keywords, checked and in one form each."""

    item: str | None = None
    judge: str | None = None
    score: tuple[tuple[str, float], ...] = ()
    confidence: str | None = None
    item_group: str | None = None
    judge_group: str | None = None
    category: str | None = None
    layout: Layout | None = None
    ignore: tuple[str, ...] = ()
    sheet: tuple[str, ...] = ()
    duplicates: Duplicates = "refuse"
    exact_names: bool = False
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    encoding: str | None = None
    groups: tuple[TableSource, ...] = ()
    conflicts: TableSource | None = None
    rankings: TableSource | None = None
    comparisons: TableSource | None = None

    def for_second_file(self) -> "Options":
        """The options that describe how text is written, and none that name a column."""
        return Options(
            duplicates=self.duplicates,
            exact_names=self.exact_names,
            decimal=self.decimal,
            encoding=self.encoding,
        )


_CHOICES = {"layout": get_args(Layout), "duplicates": get_args(Duplicates), "decimal": (".", ",")}


def checked(keywords: Keywords) -> Options:
    """Refuse an unknown keyword or choice."""
    given = {name: value for name, value in keywords.items() if value is not None}
    for name, value in given.items():
        require_known("reading option", name, Keywords.__annotations__)
        if name in _CHOICES:
            require_known(name, value, _CHOICES[name])
        elif name in ("ignore", "sheet", "missing"):
            given[name] = tuple(map(str, _several(value)))
        elif name == "groups":
            given[name] = _several(value)
        elif name == "score":
            given[name] = _criteria(value)
    return Options(**given)  # type: ignore[arg-type]


def _several(value: object) -> tuple[object, ...]:
    return tuple(value) if isinstance(value, list | tuple | set | pd.Index) else (value,)


def _criteria(score: object) -> tuple[tuple[str, float], ...]:
    if isinstance(score, Mapping):
        return tuple((str(name), _weight(name, weight)) for name, weight in score.items())
    return tuple(_criterion(str(text)) for text in _several(score))


def _criterion(text: str) -> tuple[str, float]:
    name, sign, weight = text.rpartition("=")
    # A form's heading may hold the sign itself, as in "Score (1=poor, 5=good)".
    if not sign or name.count("(") > name.count(")"):
        return text, 1.0
    return name, _weight(name, weight)


def _weight(name: object, weight: object) -> float:
    try:
        number = float(str(weight).removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise InputError(
            f"--score gives {name!r} the weight {weight!r}. A weight is a number above zero, "
            "as in --score Originality=2."
        )
    return number
