"""Lists of items, judges or pairs, as plain text."""

from typing import Literal

import numpy as np
import pandas as pd

from sdrank.io.reading.columns import names_column
from sdrank.io.reading.headings import Role
from sdrank.io.reading.options import TableSource
from sdrank.io.reading.sources import open_tables


def read_table(source: TableSource, *names: Literal["item", "judge"]) -> pd.DataFrame:
    """Any table as text, with "" for a blank, indexed by the line or row that it came from.

    Each of `names` must have a column, under that heading or a usual one such as Paper or
    Reviewer, and that column is given the name. Other headings stay as they are written.
    """
    table = open_tables(source, None, ())[0]
    named = {names_column(table, Role(name)) or table.find(name, name): name for name in names}
    cells = {
        named.get(column, column.heading): np.array(column.labels.texts, object)[
            column.labels.codes
        ]
        for column in table.columns
        if column.heading or column in named
    }
    frame = pd.DataFrame(cells, index=table.lines)
    return frame[(frame != "").any(axis=1)]
