"""Rows of cells, from a text file or a sheet, become a table."""

from collections.abc import Sequence
from itertools import islice, zip_longest

import numpy as np

from sdrank.data.errors import InputError
from sdrank.data.limits import DENSE_CELLS
from sdrank.io.reading.header import SAMPLE, find_header
from sdrank.io.reading.table import Column, NoScoresError, Table, cell_text

Grid = Sequence[Sequence[object]]


def header_of(source: str, rows: Grid) -> tuple[int, list[str]]:
    """The position of the header's last row, and the headings."""
    texts = ((at, list(map(cell_text, row))) for at, row in enumerate(rows))
    sample = list(islice(((at, row) for at, row in texts if any(row)), SAMPLE))
    if not sample:
        raise NoScoresError(f"{source} is empty. It needs a row of headings, then the scores.")
    width = max(len(row) for _, row in sample)
    padded = [row + [""] * (width - len(row)) for _, row in sample]
    margin = min(next(at for at, cell in enumerate(row) if cell) for row in padded)
    last, headings = find_header([row[margin:] for row in padded])
    return sample[last][0], [""] * margin + headings


def grid_table(source: str, unit: str, lines: Sequence[int], rows: Grid) -> Table:
    """The table below the header. `lines` numbers the rows as the user's editor does."""
    width = max(map(len, rows), default=0)
    DENSE_CELLS.check(width * len(rows), f"Save {source} as a long table: item, judge, score.")
    last, headings = header_of(source, rows)
    body, lines, headed = rows[last + 1 :], lines[last + 1 :], len(rows[last])
    if width > headed:
        named = max((at + 1 for at, heading in enumerate(headings) if heading), default=0)
        _refuse_long_rows(source, lines, body, max(headed, named))
    cells = list(zip_longest(*body, fillvalue=""))
    cells += [("",) * len(body)] * (len(headings) - len(cells))
    columns = [
        Column(heading, np.array(column, dtype=object), at)
        for at, (column, heading) in enumerate(zip_longest(cells, headings, fillvalue=""))
    ]
    return Table(source, columns, np.array(lines, dtype=np.int64), unit)


def _refuse_long_rows(source: str, lines: Sequence[int], rows: Grid, width: int) -> None:
    """A separator inside a cell, as in 7,5, shifts or cuts the row's scores."""
    for line, row in zip(lines, rows, strict=True):
        if len(row) > width and any(map(cell_text, row[width:])):
            raise InputError(
                f"{source}, line {line}: there are {len(row)} cells under {width} headings. "
                'Put quotes around a cell that holds the separator, as in "7,5", or add a heading.'
            )
