"""What is done to any table before its layout matters."""

import re
from dataclasses import replace

import numpy as np

from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.structure import headed
from sdrank.io.tables.headings import Role
from sdrank.io.tables.table import Column, Table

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
            out[rows] |= column.take(rows).labels.where(_DECORATION.fullmatch)
    return table.without(out)


def one_score_a_row(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """A cell such as '[8, 6, 7]' becomes a row for each of an item's anonymous reviews."""
    stated = [table.get(name) for name, _ in options.criteria]
    column = next(iter(stated or headed(table, Role.SCORE)), None)
    if not column or len(stated) > 1 or options.judge or column.plain_numbers is not None:
        return table, options
    texts = list(filter(None, column.glance.labels.texts))
    is_listed = [bool(_LIST.fullmatch(text)) for text in texts]
    if not texts or 2 * sum(is_listed) < len(texts) or column.numeric_share == 1:
        return table, options

    def split(column: Column) -> list[list[str]]:
        each = [re.split(r" *[,;|] *| +", text.strip("[]() ")) for text in column.labels.texts]
        return [each[code] for code in column.labels.codes.tolist()]

    sizes = list(map(len, split(column)))
    rows = np.repeat(np.arange(len(table)), sizes)
    columns = [
        replace(other, cells=np.array([cell for cells in split(other) for cell in cells], object))
        if other is column or (_holds_lists(other) and list(map(len, split(other))) == sizes)
        else other.take(rows)
        for other in table.columns
    ]
    table = replace(table, columns=columns, lines=table.lines[rows])
    return table, replace(options, anonymous=True, layout=options.layout or "long")


def _holds_lists(column: Column) -> bool:
    return any(map(_LIST.fullmatch, column.glance.labels.texts))
