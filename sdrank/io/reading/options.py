"""What a user can say about how a file is to be read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.data.options import Options, option, several
from sdrank.io.tables.columns import folded
from sdrank.io.tables.headings import Role
from sdrank.io.tables.sources import TableSource

Layout = Literal["long", "items-in-rows", "judges-in-rows", "rankings", "comparisons"]
ROLES: dict[str, Role | None] = {
    "confidence": "weight",
    "criterion": "criterion",
    "round": "round",
    "item_group": "item_group",
    "judge_group": "judge_group",
    "category": None,
}
"""The options that name one column, and the heading that makes each needless."""
GROUPS = ("item_group", "judge_group", "category")


def _column(what: str) -> Any:
    return option(None, f"The column of {what}.", metavar="COL")


@dataclass(frozen=True, eq=False, kw_only=True)
class ReadOptions(Options):
    """The options of `read_ratings`. Those that take several values hold them as tuples."""

    TABLE = "read"

    layout: Layout | None = option(None, "How the table is laid out.", metavar="NAME")
    item: str | Sequence[str] = option((), "A column that names the items.", metavar="COL")
    judge: str | Sequence[str] = option((), "A column that names the judges.", metavar="COL")
    anonymous: bool = option(False, "No column names the judges: each review has its own.")
    score: str | Sequence[str] | Mapping[str, float] = option(
        (), "A column of scores, or a criterion of a weighted mean.", metavar="COL[=WEIGHT]"
    )
    part: str | Sequence[str] = option(
        (), "A criterion that the column of scores is the total of.", metavar="COL"
    )
    maximum: str | Sequence[str] | Mapping[str, float] = option(
        (), "The greatest mark of a criterion.", metavar="NAME=MAX"
    )
    levels: str | Sequence[str] = option(
        (), "The words that stand for scores, worst first.", metavar="D,C,B,A"
    )
    criterion: str | None = _column("the criteria's names, where each has its own row")
    confidence: str | None = _column("each review's weight")
    item_group: str | None = _column("the items' groups")
    judge_group: str | None = _column("the judges' groups")
    category: str | None = _column("the categories to rank within")
    round: str | None = _column("the rounds")
    rounds: Literal["knockout", "pooled"] | None = option(
        None, "Whether a later round outranks an earlier one, or only adds reviews."
    )
    ignore: str | Sequence[str] = option(
        (), "A column, an item, a judge, a file or a sheet to leave out.", metavar="NAME"
    )
    sheet: str | Sequence[str] = option((), "A sheet to read, or 'all'.", metavar="NAME")
    duplicates: Literal["refuse", "last", "mean"] = option(
        "refuse", "What to do if a judge scored an item twice."
    )
    self_reviews: Literal["drop", "keep"] | None = option(
        None, "Whether judges' scores of themselves count. By default they do not."
    )
    unlisted: Literal["below", "unseen"] | None = option(
        None, "What a ballot says of the items that it leaves off."
    )
    exact_names: bool = option(False, "Keep apart names that are spelt almost alike.")
    missing: str | Sequence[str] = option((), "A mark for 'no score', such as 0.", metavar="MARK")
    decimal: Literal[".", ","] | None = option(None, "The decimal mark.")
    encoding: str | None = option(None, "The text's encoding, such as cp1250.", metavar="NAME")
    groups: TableSource | Sequence[TableSource] = option(
        (), "A table of items' or judges' groups and other columns.", metavar="FILE", path=True
    )
    conflicts: TableSource | None = option(
        None, "A table of item and judge pairs that must not count.", metavar="FILE", path=True
    )
    rankings: TableSource | None = option(
        None, "Judges' ordered lists, used beside the scores.", metavar="FILE", path=True
    )
    comparisons: TableSource | None = option(
        None, "A table of judge, better, worse and perhaps margin.", metavar="FILE", path=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("item", "judge", "part", "levels", "ignore", "sheet", "missing"):
            vars(self)[name] = tuple(map(str, several(getattr(self, name))))
        if len(self.levels) == 1:
            vars(self)["levels"] = tuple(word.strip() for word in self.levels[0].split(","))
        vars(self).update(groups=several(self.groups), duplicates=self.duplicates or "refuse")
        if len(set(map(folded, self.levels))) < len(self.levels) or not all(self.levels):
            raise InputError("The levels must be different words.", code="bad-value")
        if self.anonymous and self.judge:
            remedy = "Give ", Use(anonymous=True), " or ", Use(judge=...), "."
            raise InputError("Anonymous reviews have no judge column.", *remedy, code="bad-value")
        if set(map(folded, self.item)) & set(map(folded, self.judge)):
            raise InputError("One column cannot name both items and judges.", code="bad-value")
        _ = self.criteria, self.maxima

    @cached_property
    def criteria(self) -> tuple[tuple[str, float], ...]:
        """The stated columns or criteria, each with its weight."""
        return _numbered("score", self.score)

    @cached_property
    def maxima(self) -> dict[str, float]:
        """The stated maximum of each criterion."""
        return dict(_numbered("maximum", self.maximum))

    @property
    def second_files(self) -> list[TableSource]:
        """The tables that come beside the scores."""
        files = (*several(self.groups), self.conflicts, self.rankings, self.comparisons)
        return [file for file in files if file is not None]


def _numbered(keyword: str, value: object) -> tuple[tuple[str, float], ...]:
    """Names with numbers, from a mapping or from texts such as 'Design=2'."""
    if isinstance(value, Mapping):
        return tuple((str(name), _number(keyword, name, number)) for name, number in value.items())
    pairs = []
    for text in map(str, several(value)):
        name, sign, number = text.rpartition("=")
        # A form's heading may hold the sign itself, as in "Score (1=poor, 5=good)".
        if not sign or name.count("(") > name.count(")"):
            name, number = text, "1" if keyword == "score" else ""
        pairs.append((name, _number(keyword, name, number)))
    return tuple(pairs)


def _number(keyword: str, name: object, written: object) -> float:
    try:
        number = float(str(written).removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        what = "weight" if keyword == "score" else keyword
        raise InputError(
            f"The {what} of {name!r} is {written!r}.",
            "Give a number above zero, as in ",
            Use(**{keyword: "Originality=2"}),
            ".",
            code="bad-value",
        )
    return number
