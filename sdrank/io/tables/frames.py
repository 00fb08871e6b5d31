"""DataFrames."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sdrank.data.limits import REVIEWS
from sdrank.io.tables.columns import TEXT, Column, cell_text
from sdrank.io.tables.header import LEVELS
from sdrank.io.tables.headings import WEAK, meaning
from sdrank.io.tables.table import Table, keyed


def frame_table(frame: pd.DataFrame, source: str) -> Table:
    """The frame's columns, after its index if that holds names."""
    REVIEWS.check(len(frame), f"Split {source} into smaller competitions.")
    labels, index = frame.columns, frame.index
    # `pivot` puts the name of the values above every judge.
    levels = [labels.get_level_values(at) for at in range(labels.nlevels)]
    levels = [level for level in levels if level.nunique() > 1] or levels[-1:]
    texts = zip(*(map(cell_text, level) for level in levels), strict=True)
    headings = [LEVELS.join(filter(None, parts)) for parts in texts]
    columns = list(map(_column, (series for _, series in frame.items()), headings))
    names = list(map(cell_text, index.names))
    if names != [""]:
        used = {at: name for at, name in enumerate(names) if name not in headings}
    else:
        is_named = any(c.role in ("item", "judge") and c.doubt < WEAK for c in columns)
        is_named = is_named or (index.dtype.kind in "iu" and "words" in (c.kind for c in columns))
        across = meaning(cell_text(labels.names[-1]))[0]
        used = {} if is_named else {0: "judge" if across == "item" else ""}
    side = [replace(_column(index.get_level_values(at), used[at]), is_index=True) for at in used]
    rows = np.asarray(index) if index.dtype == np.int64 else np.arange(len(frame))
    return Table(source, keyed(side + columns), rows, "row", typed=False)


def _column(values: "pd.Series[Any] | pd.Index[Any]", heading: str) -> Column:
    # Arrow would take True among other objects for the number 1.
    if values.dtype != object or pd.api.types.infer_dtype(values) == "string":
        with suppress(pa.ArrowException, TypeError):
            cells = pa.array(values, from_pandas=True)
            return Column(cells if values.dtype.kind in "fiu" else cells.cast(TEXT), heading)
    return Column.of(pd.Series(values, dtype=object).map(cell_text, "ignore").fillna(""), heading)
