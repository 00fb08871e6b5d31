"""A reading says, as plain data, where a table has its reviews. It names columns by their keys."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.io.reading.options import ROLES, Layout
from sdrank.io.tables.headings import Side


class Slot(NamedTuple):
    """The place of one review in every row. A long table has one, and a wide sheet many."""

    marks: tuple[str | None, ...]
    """The column of each criterion."""
    name: str = ""
    """The judge or item that the heading names."""
    named_by: str | None = None
    """The column that names the judge or item, if the heading does not."""
    rank: int | None = None
    """The rank that a ballot's column stands for, in place of marks."""
    comment: str | None = None


@dataclass(frozen=True)
class Reading:
    """A table's layout, and the role of each column."""

    layout: Layout
    item: tuple[str, ...]
    judge: tuple[str, ...]
    """With no column for the judges, and no slot that names them, each row has its own judge."""
    roles: Mapping[str, str]
    """The columns of the options in `ROLES`; and a comparison's first, second and winner."""
    time: tuple[str, ...]
    """The column of times, or those of the date and the time of day."""
    slots: tuple[Slot, ...] = ()
    across: Side | None = None
    """What the slots name."""
    criteria: tuple[tuple[str, float], ...] = (("score", 1),)
    """The name and weight of each of a slot's marks."""
    parts: tuple[str, ...] = ()
    """The criteria that the one column of scores sums up."""
    filled_down: tuple[str, ...] = ()
    """The columns in which a blank stands for the name above it."""
    skipped: tuple[int, ...] = ()
    """The positions of rows that hold statistics or notes."""
    doubts: Mapping[str, str] = field(default_factory=dict)
    """The rows and columns of a wide sheet that it counts, though they may be no item or judge."""
    scoring: Mapping[str, Any] = field(default_factory=dict)
    """The options that state its scores: `score`, `part` and `levels`."""

    @property
    def is_anonymous(self) -> bool:
        return not (self.judge or self.across == "judge" or self.layout == "comparisons")

    @property
    def options(self) -> dict[str, Any]:
        """The options that state this reading."""
        names = {"item": self.item, "judge": self.judge, "anonymous": self.is_anonymous}
        roles = {role: key for role, key in self.roles.items() if role in ROLES}
        return shortest({**names, "layout": self.layout, **roles, **self.scoring})

    def used(self) -> set[str]:
        """The columns that have a role."""
        slots = (key for slot in self.slots for key in (*slot.marks, slot.named_by, slot.comment))
        named = (*self.item, *self.judge, *self.roles.values(), *self.time, *self.parts)
        return {*named, *filter(None, slots)}

    def described(self) -> str:
        """The reading in words."""
        weighted = [f"{name!r} × {weight:g}" for name, weight in self.criteria if self.criteria[1:]]
        rows = "judges" if self.across == "item" else "items"
        if self.across and self.slots[0].named_by:
            return f"{'ballots' if self.slots[0].rank else 'pairs of columns'} with {rows} in rows"
        if self.across:
            criteria = f" ({', '.join(weighted)})" * bool(weighted)
            return f"a wide sheet with {rows} in rows and {self.across}s in columns{criteria}"
        mark = {"rankings": "rank", "comparisons": "margin"}.get(self.layout, "score")
        roles = {"item": " + ".join(self.item), "judge": " + ".join(self.judge)}
        roles |= {mark: "" if weighted else self.slots[0].marks[0] or "", **self.roles}
        named = [r if key.lower() == r else f"{r} {key!r}" for r, key in roles.items() if key]
        named += weighted + ["anonymous judges"] * self.is_anonymous
        return f"{self.layout.replace('long', 'a long table')} ({', '.join(named)})"


class Offer(NamedTuple):
    """A likely reading: what it means, and the options that state it."""

    about: str
    options: Mapping[str, Any]


class UnclearError(InputError):
    """The table can be read in several ways. Its `offers` are the likely ones."""

    offers: Sequence[Offer] = ()
    otherwise: Sequence[str | Use] = ()
    """What to do if none of them is right."""


def unclear(
    problem: str, offers: Iterable[Offer], *otherwise: str | Use, code: str, place: str
) -> UnclearError:
    """The refusal of a table, with its likely readings."""
    distinct = {repr(offer.options): offer for offer in offers}
    shown = [Offer(about, shortest(given)) for about, given in distinct.values()][:8]
    lines = [part for about, given in shown for part in (f"\n  {about}:\n    ", Use(**given))]
    remedy = ("Say which is meant.", *lines, "\n" * bool(otherwise)) if shown else ()
    error = UnclearError(problem, *remedy, *otherwise, code=code, place=place)
    error.offers, error.otherwise = shown, otherwise
    return error


def shortest(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as a person would write them: no empty lists, and none of one value."""
    given = {name: list(v) if isinstance(v, tuple) else v for name, v in options.items() if v}
    return {name: v[0] if isinstance(v, list) and len(v) == 1 else v for name, v in given.items()}


def as_scores(criteria: Iterable[tuple[str, float]]) -> list[str]:
    """Criteria and their weights, as the option `score` takes them."""
    return [name if w == 1 and "=" not in name else f"{name}={w:g}" for name, w in criteria]
