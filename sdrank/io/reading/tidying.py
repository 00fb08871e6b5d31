"""What is done to any table before its layout matters."""

import re
from dataclasses import replace
from itertools import chain

import numpy as np

from sdrank.io.reading.options import ReadOptions
from sdrank.io.tables.columns import Column
from sdrank.io.tables.table import Table

_NUMBER = r"[+-]?\d+(?:\.\d+)?"
# A bare comma may be a decimal mark, so it parts scores only in brackets or among three or more.
_LIST = re.compile(
    rf"[\[(] *(?:{_NUMBER} *(?:[,;] *)?)*[\])]|{_NUMBER}(?:(?:, | ?[;|] ?){_NUMBER})+"
    rf"|{_NUMBER}(?:,{_NUMBER}){{2,}}"
)
_DECORATION = re.compile(r"[#*] .*|(?i:notes?): .*|[-=_*`~#]+")


def without_strays(table: Table) -> Table:
    """The table without blank rows, comments, footnotes and repeats of its header."""
    if not table.typed or not len(table):
        return table
    blanks = [column.holds("") for column in table.columns]
    named = [column for column in table.columns if column.heading]
    out = named[0].holds(named[0].heading) if len(named) > 1 else np.zeros(len(table), dtype=bool)
    for column in named[1:] if out.any() else ():
        out &= column.holds(column.heading) | column.holds("")
    if any(blank.any() for blank in blanks):
        filled = len(blanks) - np.sum(blanks, axis=0)
        # A line of text after the last full row, with a blank row before it, is a footnote.
        tail = np.logical_and.accumulate(filled[::-1] < 2)[::-1]
        out = (out & (filled > 1)) | (filled == 0) | np.logical_or.accumulate(tail & (filled == 0))
        for column, blank in zip(table.columns[:2], blanks, strict=False):
            rows = np.flatnonzero((filled == 1) & ~blank)
            out[rows] |= column.take(rows).where(_DECORATION.fullmatch)
    return table.without(out)


def one_score_a_row(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """A cell such as '[8, 6, 7]' becomes a row for each of an item's anonymous reviews."""
    stated = [table.get(name) for name, _ in options.criteria]
    column = next(iter(stated or table.headed("score")), None)
    if not column or len(stated) > 1 or options.judge or column.plain_numbers is not None:
        return table, options
    if not _holds_lists(column) or column.numeric_share == 1:
        return table, options

    def split(column: Column) -> list[list[str]]:
        return column.each(lambda text: re.split(r" *[,;|] *| +", text.strip("[]() "))).tolist()

    sizes = list(map(len, split(column)))
    long = table.take(np.repeat(np.arange(len(table)), sizes))
    for at, other in enumerate(table.columns):
        if _holds_lists(other) and list(map(len, split(other))) == sizes:
            cells = Column.of(chain.from_iterable(split(other))).cells
            long.columns[at] = replace(other, cells=cells)
    return long, replace(options, anonymous=True, layout=options.layout or "long")


def _holds_lists(column: Column) -> bool:
    texts = list(filter(None, column.glance.texts))
    return 2 * sum(bool(_LIST.fullmatch(text)) for text in texts) >= len(texts) > 0
