"""Reviews as a table has them, before names are unified and repeats are settled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask, Names
from sdrank.data.errors import InputError
from sdrank.io.reading.table import Column, Labels, Table


@dataclass(frozen=True, eq=False)
class Places:
    """Where each review stands: its line, and which of the `spots` tells the rest."""

    lines: Ints
    spot: Ints
    spots: list[tuple[str, str]]
    """The text before and after the line's number."""

    def __getitem__(self, row: int) -> str:
        before, after = self.spots[self.spot[row]]
        return f"{before} {self.lines[row]}, {after}"

    def take(self, rows: Ints | Mask) -> Places:
        """The places of the given reviews."""
        return Places(self.lines[rows], self.spot[rows], self.spots)


def spot_of(table: Table, columns: Sequence[Column]) -> tuple[str, str]:
    """How to name the columns of one review."""
    sheet = f"sheet {table.sheet!r}, " if table.sheet else ""
    titles = ", ".join(column.title for column in columns)
    return sheet + table.unit, f"column{'s' * (len(columns) > 1)} {titles}"


@dataclass(frozen=True, eq=False)
class Locator:
    """Finds the place of a review by its names. A class, because Ratings are pickled."""

    items: Names
    judges: Names
    cells: Ints
    rows: Ints
    places: Places

    def __call__(self, item: str, judge: str) -> str:
        at = np.flatnonzero(self.judges == judge)[:1] * len(self.items)
        found = np.flatnonzero(np.isin(self.cells, at + np.flatnonzero(self.items == item)[:1]))
        return self.places[self.rows[found[0]]] if len(found) else "a later review"


class Trait(NamedTuple):
    """A column of groups or categories: the field of Ratings that it fills, and whose they are."""

    field: str
    owners: Labels
    table: Table
    column: Column


@dataclass(frozen=True, eq=False)
class Reviews:
    """One row for each review. The labels may also hold names that have none."""

    source: str
    item: Labels
    judge: Labels
    marks: Floats
    """A column for each criterion, with NaN for a gap."""
    criteria: tuple[tuple[str, float], ...]
    places: Places
    layout: str
    """How the table was read, in words."""
    confidence: Floats | None = None
    are_ranks: bool = False
    traits: list[Trait] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    conflicts: list[tuple[str, str]] = field(default_factory=list)


def joined(parts: Sequence[Reviews]) -> Reviews:
    """The reviews of several sheets, or of several sets of columns."""
    first = parts[0]
    if len(parts) == 1:
        return first
    if len({(tuple(w for _, w in part.criteria), part.are_ranks) for part in parts}) > 1:
        raise InputError(
            f"The sheets of {first.source} hold different kinds of score. Choose with --sheet."
        )
    spots = Labels.joined([Labels(p.places.spot, [""] * len(p.places.spots)) for p in parts])
    weights = [np.ones(len(p.marks)) if p.confidence is None else p.confidence for p in parts]
    return replace(
        first,
        item=Labels.joined([part.item for part in parts]),
        judge=Labels.joined([part.judge for part in parts]),
        marks=np.concatenate([part.marks for part in parts]),
        places=Places(
            np.concatenate([part.places.lines for part in parts]),
            spots.codes,
            [spot for part in parts for spot in part.places.spots],
        ),
        layout=" and ".join(dict.fromkeys(part.layout for part in parts)),
        confidence=np.concatenate(weights),
        conflicts=[pair for part in parts for pair in part.conflicts],
        traits=[trait for part in parts for trait in part.traits],
        left_out=list(dict.fromkeys(name for part in parts for name in part.left_out)),
        notices=list(dict.fromkeys(notice for part in parts for notice in part.notices)),
    )
