"""The rules of a selection, as a committee publishes them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sdrank.data.errors import InputError, require_number, require_whole
from sdrank.data.notices import Use
from sdrank.data.options import Options, option
from sdrank.io.reading import TableSource
from sdrank.model.model import as_names

_PERCENTAGE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*%\s*")


class CountRule(NamedTuple):
    """A cap or a minimum on one `value` of a column or, if that is None, on each value."""

    column: str
    value: str | None
    number: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Rules(Options):
    """The options of `select`, checked."""

    TABLE = "select"

    top: str | int | None = option(
        None,
        "How many places there are, in each category if there are any: a number or a percentage.",
        metavar="K|P%",
    )
    funds: float | None = option(None, "The most that the chosen items may cost.", metavar="SUM")
    cost: str = option("cost", "The column of each item's cost.", metavar="COL")
    overall: int = option(
        0, "Prizes across all categories. They go first, and no item wins twice.", metavar="N"
    )
    items: TableSource | None = option(
        None, "A roster with a row an item, for costs and other columns.", metavar="FILE", path=True
    )
    at_most: Mapping[Any, int] | str | Sequence[str] = option(
        (),
        "A cap on each value of a column (school=2) or on one value (region:north=3).",
        metavar="COL[:VALUE]=N",
    )
    at_least: Mapping[Any, int] | str | Sequence[str] = option(
        (), "A minimum, written as a cap is.", metavar="COL[:VALUE]=N"
    )
    fill: Literal["all", "some"] | None = option(
        None,
        "Whether all places must be filled, or some may stay empty. The default is all, but some "
        "where there are funds.",
    )
    min_reviews: int = option(0, "The fewest reviews with which an item is chosen.", metavar="N")
    tie_break: str | Sequence[str] = option(
        (),
        "What orders equal scores, in turn: a criterion's name, median, head-to-head or draw. "
        "A draw settles what is left.",
        metavar="RULE",
    )
    include: Mapping[str, str] | str | Sequence[str] = option(
        (), "An item that the committee chooses whatever its rank.", metavar="ITEM=REASON"
    )
    exclude: Mapping[str, str] | str | Sequence[str] = option(
        (), "An item that the committee leaves out.", metavar="ITEM=REASON"
    )
    prefer: Literal["rank", "merit"] = option(
        "rank", "Of the sets that meet the rules, the best ranked or that with most total merit."
    )
    lottery: Literal["line", "maximin"] | None = option(
        None, "Draw lots among the items that the reviews cannot tell apart."
    )
    seed: int = option(0, "Seeds the lottery, and any draw among tied items.", metavar="N")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("overall", "min_reviews", "seed"):
            require_whole(name, getattr(self, name), least=0)
        if self.funds is not None:
            require_number("The funds", self.funds, least=0)
        # Each option takes one form, so that equal rules are recorded alike.
        vars(self).update(
            top=_checked_top(self.top),
            funds=None if self.funds is None else float(self.funds),
            tie_break=as_names("tie_break", self.tie_break or ()),
            at_most=_counts("at_most", self.at_most),
            at_least=_counts("at_least", self.at_least),
            include=_overrides("include", self.include),
            exclude=_overrides("exclude", self.exclude),
        )
        self._check_pairs()

    def places(self, items: int) -> int | None:
        """The places among so many items. A percentage is rounded to the nearest, but not to 0."""
        if isinstance(self.top, str):
            return max(1, int(float(self.top.removesuffix("%")) * items / 100 + 0.5))
        return self.top

    @property
    def fills_all(self) -> bool:
        return self.fill == "all" or (self.fill is None and self.funds is None)

    def quotas(self, kind: Literal["at_most", "at_least"]) -> list[CountRule]:
        parts = ((*key.partition(":"), number) for key, number in getattr(self, kind).items())
        return [CountRule(column, value or None, number) for column, _, value, number in parts]

    def overrides(self, kind: Literal["include", "exclude"]) -> dict[str, str]:
        """The committee's reason for each item."""
        return getattr(self, kind)

    def _check_pairs(self) -> None:
        if both := self.overrides("include").keys() & self.overrides("exclude").keys():
            item = min(both)
            raise InputError(
                f"{item!r} is both included and excluded.", code="rules-conflict", place=item
            )
        stated = {
            name: value
            for name in ("funds", "at_most", "at_least", "overall", "tie_break")
            if (value := getattr(self, name)) or (name == "funds" and value is not None)
        } | ({"prefer": "merit"} if self.prefer == "merit" else {})
        if self.lottery and stated:
            raise InputError(
                "A lottery gives each item a chance that depends on its reviews alone, so it "
                "cannot honour this rule as well.",
                "Leave out ",
                Use(lottery=self.lottery),
                " or ",
                Use(**{next(iter(stated)): ...}),
                ".",
                code="lottery-with-rule",
            )
        if self.overall and self.prefer == "merit":
            raise InputError(
                "Total merit does not say who has an overall prize.",
                "Leave out ",
                Use(overall=...),
                " or ",
                Use(prefer="merit"),
                ".",
                code="rules-conflict",
            )


def _checked_top(top: str | int | None) -> str | int | None:
    if isinstance(top, str) and (found := _PERCENTAGE.fullmatch(top)):
        if not 0 < float(found[1]) <= 100:
            raise InputError(
                f"A percentage of places is above 0 and at most 100, not {top}.", code="bad-value"
            )
        return f"{float(found[1]):g}%"
    if top is None:
        return None
    return _whole("top, unless it is a percentage such as 20%,", top, least=1)


def _whole(name: str, value: Any, least: int) -> int:
    if isinstance(value, str) and value.strip().isdecimal():
        value = int(value)
    require_whole(name, value, least)
    return int(value)


def _pairs(name: str, stated: Any, example: str) -> list[tuple[Any, Any]]:
    """A mapping's entries, or the two sides of each KEY=VALUE."""
    if isinstance(stated, Mapping):
        return list(stated.items())
    pairs = []
    for text in as_names(name, stated or ()):
        key, sign, value = text.partition("=")
        if not sign:
            raise InputError(
                f"{text!r} has no equals sign.",
                "Write it like ",
                Use(**{name: example}),
                ".",
                code="bad-value",
            )
        pairs.append((key.strip(), value.strip()))
    return pairs


def _counts(name: str, stated: Any) -> dict[str, int]:
    counts = {}
    for key, number in _pairs(name, stated, "school=2"):
        key = ":".join(map(str, key)) if isinstance(key, tuple) else str(key)
        counts[key] = _whole(f"The number for {key!r}", number, least=0)
    return dict(sorted(counts.items()))


def _overrides(name: str, stated: Any) -> dict[str, str]:
    reasons = {str(item): reason for item, reason in _pairs(name, stated, "P07=the reason")}
    for item, reason in reasons.items():
        if not isinstance(reason, str) or not reason.strip():
            raise InputError(
                f"The committee gives no reason to {name} {item!r}.",
                "State one: it goes into the record.",
                code="override-without-reason",
                place=item,
            )
    return dict(sorted(reasons.items()))
