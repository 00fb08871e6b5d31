"""Columns under their headings, and the refusals that name a place among them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
import pyarrow as pa

from sdrank.data.arrays import Ints, Mask
from sdrank.data.errors import InputError, some
from sdrank.data.notices import Use
from sdrank.io.tables.columns import TEXT, Column, cell_text, folded
from sdrank.io.tables.headings import Role, bracketed


def keyed(columns: Sequence[Column]) -> list[Column]:
    """The columns, each with a key of its own."""
    uses = Counter(column.heading for column in columns)
    return [
        replace(c, key=c.heading if c.heading and uses[c.heading] == 1 else f"#{at}")
        for at, c in enumerate(columns, 1)
    ]


@dataclass(frozen=True, eq=False)
class Table:
    """Columns, and the line or row of the source that each of their rows came from."""

    source: str
    columns: list[Column]
    lines: Ints
    unit: str = "line"
    sheet: str = ""
    separator: str = ""
    typed: bool = True
    """Whether people may have laid it out by hand, which a DataFrame is not."""
    remarks: tuple[str, ...] = ()
    """What the summary should say about how the file was opened."""
    title: tuple[str, ...] = ()
    """The first row, if it stands above the headings."""
    constants: dict[str, str] = field(default_factory=dict)
    """Its `file` and `sheet`, and the `round` that those name, which can stand for columns."""

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, key: str) -> Column:
        if key not in self._by_key:
            cells = pa.repeat(pa.scalar(self.constants[key], TEXT), len(self))
            self._by_key[key] = Column(cells, key, key)
        return self._by_key[key]

    @cached_property
    def _by_key(self) -> dict[str, Column]:
        return {column.key: column for column in self.columns}

    @property
    def name(self) -> str:
        """The file, and the sheet if it has several."""
        return f"{self.source}, sheet {self.sheet!r}" if self.sheet else self.source

    def error(self, problem: str, *remedy: str | Use, code: str) -> InputError:
        return InputError(f"{self.name} {problem}", *remedy, code=code, place=self.name)

    def lacking(self, what: str, *remedy: str | Use, code: str) -> InputError:
        """The refusal of a table without some column, which lists those that it has."""
        titles = some((column.title for column in self.columns), 20)
        return self.error(f"has no {what}. Its columns are {titles}.", *remedy, code=code)

    def refuse(self, row: int, column: Column, text: str, *cure: str | Use, code: str) -> NoReturn:
        """Refuse the table for one of its cells."""
        place = f"{self.name}, {self.unit} {self.lines[row]}, column {column.title}"
        raise InputError(f"{place}: {text}", *cure, code=code, place=place)

    def take(self, rows: Ints) -> Table:
        return replace(self, columns=[c.take(rows) for c in self.columns], lines=self.lines[rows])

    def without(self, rows: Mask) -> Table:
        return self.take(np.flatnonzero(~rows)) if rows.any() else self

    def get(self, name: object) -> Column | None:
        """The column that an option names."""
        text = cell_text(name)
        found = [c for c in self.columns if text in (c.key, c.heading)]
        found = found or [c for c in self.columns if folded(c.heading) == folded(text)]
        if len(found) > 1:
            cure = f"Rename one, or name it by its number: {some(repr(c.key) for c in found)}."
            raise self.error(f"has several columns named {text!r}.", cure, code="repeated-heading")
        return found[0] if found else self[folded(text)] if folded(text) in self.constants else None

    def find(self, name: object, option: str) -> Column:
        """The column that an option names, which must be there."""
        if column := self.get(name):
            return column
        remedy = "Give one of them to ", Use(**{option: ...}), "."
        raise self.lacking(f"column {name!r}", *remedy, code="unknown-column")

    def headed(self, role: Role, taken: Collection[Column] = ()) -> list[Column]:
        """The columns whose headings suggest the role, likeliest first."""
        found = [column for column in self.columns if column.role == role and column not in taken]
        # "Score (Kim)" and "Score (Lee)" are named by what is in the brackets.
        siblings = bracketed([column.heading for column in found])
        return sorted((c for c in found if c.heading not in siblings), key=lambda c: c.doubt)

    def first(self, *roles: Role) -> Column | None:
        """The likeliest column for the first of these roles that has one."""
        return next((column for role in roles for column in self.headed(role)), None)
