"""A reading says, as plain data, where a table has its reviews. It names columns by their keys."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.io.reading.options import Layout

_MOST_OFFERS = 8


@dataclass(frozen=True)
class Slot:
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
    slots: tuple[Slot, ...]
    criteria: tuple[tuple[str, float], ...]
    """The name and weight of each of a slot's marks."""
    across: Literal["item", "judge"] | None = None
    """What the slots name."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """The columns of confidence, criterion, round, category, item_group and judge_group."""
    time: tuple[str, ...] = ()
    """The column of times, or those of the date and the time of day."""
    parts: tuple[str, ...] = ()
    """The criteria that the one column of scores sums up."""
    prorated: bool = False
    """Whether that total is scaled up where a part is blank."""
    are_ranks: bool = False
    filled_down: tuple[str, ...] = ()
    """The columns in which a blank stands for the name above it."""
    skipped: tuple[int, ...] = ()
    """The positions of rows that hold statistics or notes."""
    doubts: Mapping[str, str] = field(default_factory=dict)
    """The rows and columns of a wide sheet that it counts, though they may be no item or judge."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The options that state this reading."""

    def keys(self) -> set[str]:
        """The columns that have a role."""
        slots = (key for slot in self.slots for key in (*slot.marks, slot.named_by, slot.comment))
        named = (*self.item, *self.judge, *self.roles.values(), *self.time, *self.parts)
        return {*named, *filter(None, slots)}

    def described(self) -> str:
        """The reading in words."""
        weighted = [f"{name!r} × {weight:g}" for name, weight in self.criteria if self.criteria[1:]]
        rows = "judges" if self.across == "item" else "items"
        if self.across and self.slots[0].named_by:
            return f"{'ballots' if self.are_ranks else 'pairs of columns'} with {rows} in rows"
        if self.across:
            criteria = f" ({', '.join(weighted)})" * bool(weighted)
            return f"a wide sheet with {rows} in rows and {self.across}s in columns{criteria}"
        roles = {"item": " + ".join(self.item), "judge": " + ".join(self.judge)}
        roles |= {} if weighted else {"rank" if self.are_ranks else "score": self.criteria[0][0]}
        named = [
            role if key.lower() == role else f"{role} {key!r}" if key else "anonymous judges"
            for role, key in (roles | dict(self.roles)).items()
        ]
        return f"{'rankings' if self.are_ranks else 'a long table'} ({', '.join(named + weighted)})"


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
    shown = [Offer(about, shortest(given)) for about, given in distinct.values()][:_MOST_OFFERS]
    lines = [part for about, given in shown for part in (f"\n  {about}:\n    ", Use(**given))]
    remedy = ("Say which is meant.", *lines, "\n" * bool(otherwise)) if shown else ()
    error = UnclearError(problem, *remedy, *otherwise, code=code, place=place)
    error.offers, error.otherwise = shown, otherwise
    return error


def shortest(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as a person would write them: no empty lists, and none of one value."""
    lists = {
        name: list(value) if isinstance(value, tuple) else value for name, value in options.items()
    }
    return {
        name: value[0] if isinstance(value, list) and len(value) == 1 else value
        for name, value in lists.items()
        if value
    }


def as_score(name: str, weight: float = 1) -> str:
    """A criterion as the option `score` takes it."""
    return name if weight == 1 and "=" not in name else f"{name}={weight:g}"
