"""DataFrames."""

from typing import Any

import numpy as np
import pandas as pd

from sdrank.data.limits import REVIEWS
from sdrank.io.tables.header import LEVELS
from sdrank.io.tables.headings import WEAK, Role, meaning
from sdrank.io.tables.table import Column, Table, cell_text, keyed


def frame_table(frame: pd.DataFrame, source: str) -> Table:
    """The frame's columns, after its index if that holds names."""
    REVIEWS.check(len(frame), f"Split {source} into smaller competitions.")
    columns = [
        Column(heading, _cells(series))
        for heading, (_, series) in zip(_headings(frame.columns), frame.items(), strict=True)
    ]
    index = frame.index
    rows = np.asarray(index, dtype=np.int64) if index.dtype == np.int64 else np.arange(len(frame))
    return Table(source, keyed(_index_columns(frame, columns) + columns), rows, "row", typed=False)


def _headings(labels: "pd.Index[Any]") -> list[str]:
    if not isinstance(labels, pd.MultiIndex):
        return list(map(cell_text, labels.tolist()))
    # `pivot` puts the name of the values above every judge.
    varied = [at for at in range(labels.nlevels) if len(labels.unique(at)) > 1] or [-1]
    return [LEVELS.join(filter(None, (cell_text(label[at]) for at in varied))) for label in labels]


def _cells(values: "pd.Series[Any] | pd.Index[Any]") -> Any:
    dtype = values.dtype
    if isinstance(dtype, np.dtype):
        return values.values if dtype.kind in "fiuO" else values.array
    if isinstance(dtype, pd.StringDtype) and dtype.storage.startswith("pyarrow"):
        cells = values.array.__arrow_array__()
        return cells if len(cells) else np.empty(0, dtype=object)
    if dtype.kind == "f":
        return values.to_numpy(dtype=float, na_value=np.nan)
    return values.array


def _index_columns(frame: pd.DataFrame, columns: list[Column]) -> list[Column]:
    index = frame.index
    if index.nlevels > 1 or index.name is not None:
        headings = {column.heading for column in columns}
        return [
            Column(cell_text(name), _cells(index.get_level_values(at)), is_index=True)
            for at, name in enumerate(index.names)
            if cell_text(name) not in headings
        ]
    for role, doubt in (meaning(column.heading) for column in columns):
        if role in (Role.ITEM, Role.JUDGE) and doubt < WEAK:
            return []
    if index.dtype.kind in "iu" and any(column.numeric_share < 0.5 for column in columns[:3]):
        return []  # The rows are only numbered, and a column has the names.
    across = meaning(cell_text(frame.columns.names[-1])).role
    heading = "judge" if across is Role.ITEM else ""
    return [Column(heading, _cells(index), is_index=True)]
