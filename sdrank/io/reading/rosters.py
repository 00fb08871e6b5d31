"""Lists of items, judges or pairs, as plain text."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sdrank.io.reading.roles import names_column, with_surname
from sdrank.io.tables.columns import Column, together
from sdrank.io.tables.headings import Side
from sdrank.io.tables.sources import TableSource, open_tables


def read_table(source: TableSource, *names: Side) -> pd.DataFrame:
    """Any table as text, with "" for a blank, indexed by the line or row that it came from.

    Each of `names` must have a column, under that heading or a usual one such as Paper or
    Reviewer, and that column is given the name. Other headings stay as they are written. With
    one name, a single column needs no heading.
    """
    table = open_tables(source, None, ())[0]
    if len(names) == 1 and len(table.columns) == 1:
        cells, lines = table.columns[0].each().tolist(), table.lines
        if table.typed and not table.columns[0].role:
            cells.insert(0, table.columns[0].heading)
            lines = np.append(lines[0] - 1 if len(lines) else 1, lines)
        table = replace(table, columns=[Column.of(cells, names[0])], lines=lines)
    columns: dict[str, Column] = {}
    taken: list[Column] = []
    for name in names:
        found = [
            *names_column(table, name, taken),
            *table.headed("name", taken),
            *table.headed(name, taken),
        ]
        if not found:
            raise table.lacking(f"{name} column", f"Head one {name}.", code="no-names")
        columns[name] = together(with_surname(table, found[0]), " ")
        taken += with_surname(table, found[0])
    columns |= {
        c.key: c for c in table.columns if c.heading and c not in taken and c.key not in columns
    }
    frame = pd.DataFrame({name: c.each() for name, c in columns.items()}, table.lines, dtype=object)
    return (
        frame[~np.all([column.blank for column in columns.values()], axis=0)] if columns else frame
    )
