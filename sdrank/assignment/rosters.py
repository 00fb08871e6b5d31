"""The lists of items and of judges, and the rules that their columns state."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from sdrank.assignment.options import PlanSettings, Roster
from sdrank.assignment.rules import NO_PAIRS, UNLIMITED, Compatibility, Rules, union
from sdrank.data.arrays import Ints, Mask, Names
from sdrank.data.errors import InputError, require_known, some
from sdrank.data.limits import DENSE_CELLS, NAMES
from sdrank.data.notices import Notice, Use
from sdrank.io.reading import name_key, read_table
from sdrank.io.reading.names import positions
from sdrank.io.tables.headings import Side
from sdrank.simulation.draw import numbered

HEADINGS = {
    "category": ("category", "track", "field"),
    "authors": ("authors", "author", "entrants", "entrant", "students", "student"),
    "expertise": ("expertise", "categories", "category", "tracks", "track", "fields", "field"),
    "capacity": ("capacity", "limit", "quota", "max", "max reviews", "max load"),
}
APART = ("school", "institution", "affiliation")
_EVERY_CATEGORY = {"any", "all"}


@dataclass(eq=False)
class People:
    """One roster, sorted by name. It notes which of its columns are used."""

    kind: Side
    names: Names
    columns: pd.DataFrame
    """Text, a row a name."""
    used: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, kind: Side, table: pd.DataFrame) -> People:
        names = pd.Index(table[kind].to_numpy(object), dtype=object)
        if (names == "").any():
            lines = some(table.index[names == ""])
            raise InputError(
                f"The list of {kind}s has no name in row {lines}.",
                "Add the name, or delete the row.",
                code="blank-name",
            )
        if names.has_duplicates:
            repeated = names[names.duplicated()].unique()
            raise InputError(
                f"The list of {kind}s repeats {some(repeated)}.",
                f"List each {kind} once.",
                code="repeated-name",
                place=repeated[0],
            )
        order = names.argsort()
        columns = table.drop(columns=kind).iloc[order].reset_index(drop=True).astype(object)
        return cls(kind, names.to_numpy()[order], columns)

    @property
    def headings(self) -> list[str]:
        return list(self.columns.columns)

    def including(self, names: Iterable[str]) -> People:
        """The same with further names, whose columns are blank."""
        extra = pd.DataFrame({self.kind: list(names)})
        both = pd.concat([self.columns.assign(**{self.kind: self.names}), extra])
        return People.of(self.kind, both.fillna("")) if len(extra) else self

    def heading(self, *wanted: str) -> str | None:
        """The first of these headings that there is, as it is written."""
        known = {name_key(one.replace("_", "")): one for one in self.headings}
        keys = (name_key(name.replace("_", "")) for name in wanted)
        return next((known[key] for key in keys if key in known), None)

    def column(self, *wanted: str) -> Names:
        """The first of these columns that there is, or blanks."""
        if (heading := self.heading(*wanted)) is None:
            return np.full(len(self.names), "", dtype=object)
        self.used.add(heading)
        return self.columns[heading].to_numpy(object)

    def find(self, names: pd.Series[str] | Names) -> Ints:
        """Each name's position, or -1. Case and spacing count only where a name fits exactly."""
        codes, distinct = pd.factorize(names)
        found = positions(self.names, [str(name) for name in distinct.tolist()], exact=False)
        return np.append(found, -1)[codes]


def read_rosters(items: Roster, judges: Roster) -> tuple[People, People]:
    """Both lists. One table, such as a class list, may stand for the two."""
    paths = isinstance(items, str | PathLike) and isinstance(judges, str | PathLike)
    same = str(items) == str(judges) if paths else items is judges
    return read_roster("item", items, same), read_roster("judge", judges, same)


def read_roster(kind: Side, roster: Roster, both: bool = False) -> People:
    if isinstance(roster, str) and roster.removeprefix("-").isdecimal():
        roster = int(roster)
    if isinstance(roster, Integral):
        NAMES.check(int(roster), "Plan each track on its own.")
        roster = numbered("P" if kind == "item" else "J", int(roster))
    elif isinstance(roster, str | PathLike) and Path(roster).suffix.lower() == ".txt":
        roster = _lines(Path(roster))
    if isinstance(roster, str | PathLike | pd.DataFrame):
        table = _table(kind, roster, both)
    else:
        assert isinstance(roster, Iterable)
        table = pd.DataFrame({kind: [str(name) for name in roster]}, dtype=object)
    if table.empty:
        raise InputError(f"An assignment needs at least one {kind}.", code="empty-roster")
    return People.of(kind, table)


def _lines(path: Path) -> list[str]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {path} ({error}).",
            "Give a list in UTF-8.",
            code="unreadable-file",
            place=str(path),
        ) from None
    return [line.strip() for line in lines if line.strip()]


def _table(kind: Side, source: str | PathLike[str] | pd.DataFrame, both: bool) -> pd.DataFrame:
    try:
        return read_table(source, kind)
    except InputError:
        if not both:
            raise
    table = read_table(source)
    return table.rename(columns={table.columns[0]: kind})


def roster_rules(
    items: People, judges: People, settings: PlanSettings
) -> tuple[Rules, list[Notice]]:
    """What the rosters' own columns say of who may review what."""
    category = items.column(*HEADINGS["category"])
    expertise, notices = _expertise(category, judges)
    headings = _apart_columns(items, judges, settings)
    apart = tuple(_apart(items, judges, heading) for heading in headings)
    own = NO_PAIRS if settings.self_reviews == "keep" else _own_items(items, judges)
    capacity = _capacity(judges, UNLIMITED if settings.capacity is None else settings.capacity)
    for name, judge in zip(
        settings.unavailable, judges.find(np.array(settings.unavailable, object)), strict=True
    ):
        if judge < 0:
            require_known("judge", name, judges.names)
        capacity[judge] = 0
    implied = ("their own entry",) * bool(len(own)) + tuple(f"their own {one}" for one in headings)
    rules = Rules(items.names, judges.names, category, expertise, apart, own, capacity, implied)
    return rules, notices


def unused_columns(items: People, judges: People) -> list[Notice]:
    """Name every column that has no effect, since its author probably meant it to have one."""
    if items.columns.equals(judges.columns):
        items.used |= judges.used
        judges.used.update(judges.headings)
    read = {"item": "title, category and authors", "judge": "capacity and expertise"}
    return [
        Notice(
            f"Not used from the list of {people.kind}s: {some(unused, 20)}.",
            f"The columns that count are {read[people.kind]}, and those in both lists that ",
            Use(apart=...),
            " names.",
            code="unused-column",
            place=unused[0],
        )
        for people in (items, judges)
        if (unused := [one for one in people.headings if one not in people.used])
    ]


def _parts(text: str, known: Collection[str] = ()) -> dict[str, str]:
    """The entries of a list, by their keys. A comma inside a `known` key does not split it."""
    parts = []
    for piece in text.replace("\n", ";").split(";"):
        words = piece.split(",")
        while words:
            whole = (n for n in range(len(words), 1, -1) if name_key(",".join(words[:n])) in known)
            taken = next(whole, 1)
            parts.append(",".join(words[:taken]).strip())
            words = words[taken:]
    return {name_key(part): part for part in parts if part}


def _sharing(of_items: Sequence[Iterable[str]], of_judges: Sequence[Iterable[str]]) -> Mask:
    """Which of the first lists have an entry in common with which of the second."""
    DENSE_CELLS.check(len(of_items) * len(of_judges), "List the conflicts as pairs.")
    holders = defaultdict(list)
    for column, entries in enumerate(of_judges):
        for entry in entries:
            holders[entry].append(column)
    table = np.zeros((len(of_items), len(of_judges)), dtype=bool)
    for row, entries in enumerate(of_items):
        for entry in entries:
            table[row, holders.get(entry, [])] = True
    return table


def _expertise(category: Names, judges: People) -> tuple[Compatibility, list[Notice]]:
    """An item with no category suits any judge, and a judge with no expertise any item."""
    of_item, categories = pd.factorize(category)
    stated = judges.column(*HEADINGS["expertise"] if any(categories) else ())
    of_judge, lists = pd.factorize(stated)
    fields = [_parts(text, set(map(name_key, categories))) for text in lists]
    named = {key: written for entries in fields for key, written in entries.items()}
    topics = [_parts(text, named) for text in categories]
    table = _sharing(topics, fields)
    table[[not entries for entries in topics]] = True
    table[:, [not entries or bool(_EVERY_CATEGORY & set(entries)) for entries in fields]] = True
    unknown = sorted(named[key] for key in named.keys() - _EVERY_CATEGORY.union(*topics))
    notice = Notice(
        f"No item's category matches the expertise {some(map(repr, unknown), 10)}.",
        f"The categories are {some(sorted(filter(None, categories)), 20)}.",
        code="unknown-expertise",
    )
    return Compatibility(of_item, of_judge, table), [notice] if unknown else []


def _apart_columns(items: People, judges: People, settings: PlanSettings) -> list[str]:
    if settings.apart is None:
        return [name for name in APART if items.heading(name) and judges.heading(name)]
    names = [name for name in settings.apart if name != "none"]
    for people in (items, judges):
        for name in names:
            if not people.heading(name):
                require_known(f"column of the {people.kind}s:", name, people.headings)
    return names


def _apart(items: People, judges: People, heading: str) -> Compatibility:
    (of_item, theirs), (of_judge, others) = (
        pd.factorize(one.column(heading)) for one in (items, judges)
    )
    # A school's name may hold a comma, so only a semicolon separates two.
    lists = (
        [[name_key(part) for part in text.split(";") if part.strip()] for text in texts]
        for texts in (theirs, others)
    )
    return Compatibility(of_item, of_judge, ~_sharing(*lists))


def _own_items(items: People, judges: People) -> Ints:
    """Pairs in which the judge has the item's name, or is one of its authors."""
    place = {name_key(name): judge for judge, name in enumerate(judges.names)}
    serial = len(items.names) != len(judges.names) and _serial(items) and _serial(judges)
    owners = [] if serial else [[name_key(name)] for name in items.names]
    authors = [
        _parts(text, place) if text else [] for text in items.column("judge", *HEADINGS["authors"])
    ]
    pairs = [
        item * len(judges.names) + place[name]
        for lists in (owners, authors)
        for item, names in enumerate(lists)
        for name in names
        if name in place
    ]
    return union(np.array(pairs, dtype=np.int64))


def _serial(people: People) -> bool:
    """Whether the names just count the rows. Item 7 and judge 7 are then not one person."""
    if not all(name.isdecimal() for name in people.names):
        return False
    numbers = list(map(int, people.names))
    return min(numbers) <= 1 and max(numbers) - min(numbers) + 1 == len(numbers)


def _capacity(judges: People, default: int) -> Ints:
    stated = judges.column(*HEADINGS["capacity"])
    numbers = pd.to_numeric(pd.Series(np.where(stated == "", default, stated)), errors="coerce")
    if (wrong := ~((numbers >= 0) & (numbers % 1 == 0)).to_numpy()).any():
        name = judges.names[wrong][0]
        raise InputError(
            f"The capacity of {name} is {stated[wrong][0]!r}.",
            "Give a whole number of reviews, or leave the cell blank.",
            code="bad-capacity",
            place=name,
        )
    return np.array(numbers.clip(upper=UNLIMITED), dtype=np.int64)
