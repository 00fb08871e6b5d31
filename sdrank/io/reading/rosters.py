"""Lists of items, judges or pairs, as plain text."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from sdrank.data.errors import InputError
from sdrank.io.reading.proposal import names_column
from sdrank.io.reading.structure import first_headed, with_surname
from sdrank.io.tables.headings import Role, meaning
from sdrank.io.tables.sources import TableSource, open_tables
from sdrank.io.tables.table import Column, Labels, Table, keyed


def read_table(source: TableSource, *names: Literal["item", "judge"]) -> pd.DataFrame:
    """Any table as text, with "" for a blank, indexed by the line or row that it came from.

    Each of `names` must have a column, under that heading or a usual one such as Paper or
    Reviewer, and that column is given the name. Other headings stay as they are written. With
    one name, a single column needs no heading.
    """
    table = open_tables(source, None, ())[0]
    if len(names) == 1 and len(table.columns) == 1:
        table = _with_heading(table, names[0])
    labels: dict[str, Labels] = {}
    taken: list[Column] = []
    for name in names:
        first, *last = _naming(table, Role(name), taken)
        labels[name] = first.labels.beside(last[0].labels, " ") if last else first.labels
        taken += [first, *last]
    labels |= {
        c.key: c.labels
        for c in table.columns
        if c.heading and c not in taken and c.key not in labels
    }
    cells = {name: np.array(one.texts, dtype=object)[one.codes] for name, one in labels.items()}
    frame = pd.DataFrame(cells, index=table.lines, dtype=object)
    return frame[~np.all([one.blank for one in labels.values()], axis=0)] if labels else frame


def _with_heading(table: Table, name: str) -> Table:
    """A list whose first line is a name, and no heading, with that line among the rest."""
    (column,) = table.columns
    if not table.typed or meaning(column.heading).role:
        return replace(table, columns=keyed([replace(column, heading=name)]))
    cells = np.array([column.heading, *column.text.to_pylist()], dtype=object)
    lines = np.append(table.lines[0] - 1 if len(table) else 1, table.lines)
    return replace(table, columns=keyed([Column(name, cells)]), lines=lines)


def _naming(table: Table, role: Role, taken: list[Column]) -> list[Column]:
    weak = [first_headed(table, Role.NAME), first_headed(table, role)]
    weak += [c for c in table.columns if len(with_surname(table, c)) == 2]
    found = names_column(table, role, taken) or [c for c in weak if c and c not in taken][:1]
    if not found:
        problem = f"{table.name} has no {role.value} column. {table.listing()}"
        raise InputError(problem, f"Head one {role.value}.", code="no-names", place=table.name)
    return with_surname(table, found[0])
