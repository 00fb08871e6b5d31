"""The columns, items, judges, files and sheets that the user wants left out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from sdrank.data.errors import InputError
from sdrank.io.reading.reviews import Reviews
from sdrank.io.tables.columns import Column, name_key
from sdrank.io.tables.headings import is_summary


class Ignored:
    """The names, and what each of them turned out to be."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = {name_key(name): name for name in names}
        self.kinds: dict[str, dict[str, None]] = {key: {} for key in self.names}

    def has(self, kind: str, *spellings: str) -> bool:
        """Whether this is one of them. A column, of kind '', hides a name that is no total's."""
        key = next((key for key in map(name_key, spellings) if key in self.names), None)
        if key is None or (kind and "" in self.kinds[key] and not is_summary(spellings[0])):
            return False
        self.kinds[key][kind] = None
        return True

    def removed_from(self, reviews: Reviews) -> Reviews:
        """The reviews without these items, judges, criteria, rounds and categories."""
        if not self.names:
            return reviews
        kinds = {"first": "item", "second": "item"}
        kinds |= {role: role for role in ("item", "judge", "round", "criterion", "category")}
        found = ((role, column) for role, column in reviews.roles.items() if role in kinds)
        out = {role: column.where(partial(self.has, kinds[role])) for role, column in found}
        if "item" in out:
            # A judge's rows stay, without a name or a score, so that their items are listed.
            is_out = out.pop("judge")
            judge = Column.of(np.where(is_out, "", reviews.roles["judge"].each()))
            marks = {name: np.where(is_out, np.nan, c.numbers) for name, c in reviews.marks.items()}
            columns = {name: Column(pa.array(numbers)) for name, numbers in marks.items()}
            reviews = replace(reviews, roles=reviews.roles | {"judge": judge}, marks=columns)
        return reviews.take(np.flatnonzero(~np.any(list(out.values()), axis=0)))

    def described(self, source: str) -> Iterator[str]:
        """What was left out. A misspelt name would leave in what the user meant to leave out."""
        for key, name in self.names.items():
            if not self.kinds[key]:
                problem = f"{source} has no column, item or judge {name!r} to ignore."
                raise InputError(problem, "Check the spelling.", code="unknown-name", place=source)
            yield from (f"{kind} {name!r}".strip() for kind in self.kinds[key])
