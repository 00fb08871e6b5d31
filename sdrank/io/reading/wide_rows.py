"""Which rows of a wide sheet belong to an item or a judge."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError
from sdrank.io.reading.header import LEVELS
from sdrank.io.reading.headings import is_summary, mentions_total
from sdrank.io.reading.long import footnotes, is_decoration
from sdrank.io.reading.margins import continues_summaries, margins_by_label, margins_by_value
from sdrank.io.reading.options import Options
from sdrank.io.reading.table import Column, Labels, NoScoresError, Table, folded

_OF_JUDGES = {"weight", "weights", "confidence", "expertise", "group", "id", "year", "age"}
_LONGEST_SECTION = 1000
_ONE_EACH = "Put each table on a sheet of its own and add --sheet all, or make them one table."


def stacked(columns: Sequence[Column]) -> Floats:
    """The numbers, with a gap for an unreadable cell too."""
    cells = np.column_stack([column.numbers for column in columns])
    return np.where(np.isinf(cells), np.nan, cells)


def no_scores(table: Table) -> NoScoresError:
    """The refusal of a sheet without numbers."""
    return NoScoresError(
        f"{table.name} has no column of scores. {table.listing()} Name the columns with --item, "
        "--judge and --score."
    )


def named_rows(
    table: Table, side: Column, items_in_rows: bool, options: Options
) -> tuple[Mask, list[str]]:
    """Which rows to read, and the names of those that were left out."""
    names = side.labels
    others = [column for column in table.columns if column is not side]
    margins = margins_by_label([column.heading for column in others], items_in_rows)
    numeric = [column for column in others if column.numeric_share > 0.2]
    body = [c for c in compress(others, ~margins) if c.numeric_share > 0.2] or numeric
    if not body:
        raise no_scores(table)
    cells = stacked(body)
    unscored = np.asarray(np.isnan(cells).all(axis=1))
    out = _summaries(names, unscored, items_in_rows) | _subtotals(names, cells)
    for column in others[: table.columns.index(side)] if names.blank.any() else ():
        out |= names.blank & column.labels.where(is_summary)
    summarised = bool((out & ~unscored).any())
    headers = names.where(side.heading.__eq__) & ~names.blank | names.blank & unscored
    _require_one_table(table, side, body, headers, ~(out | unscored))
    unwanted = set(map(folded, options.ignore))
    out |= headers | names.where(lambda name: unwanted and folded(name) in unwanted)
    out |= footnotes(table, names.blank, unscored) | (unscored & names.where(is_decoration))
    if not items_in_rows:
        # Rows of text between the items' names and the first score describe the items.
        texts = np.count_nonzero([np.isinf(column.numbers) for column in body], axis=0)
        out |= np.logical_and.accumulate(unscored | out) & (texts == len(body)) & (texts > 1)
    rows = np.flatnonzero(~out)
    labels = [names.texts[code] for code in names.codes[rows].tolist()]
    out[rows] = margins_by_value(
        table.name, labels, cells[rows].T, summarised, bool(options.layout)
    )
    if (names.blank & ~out).any():
        row = int((names.blank & ~out).argmax())
        table.refuse(row, side, "this row has scores and no name. Fill the name in, or delete it.")
    shown = np.flatnonzero(out & ~(names.blank & unscored)).tolist()
    return ~out, [f"{table.unit} {table.lines[row]} {names[row][:40]!r}" for row in shown]


def _summaries(names: Labels, unscored: Mask, items_in_rows: bool) -> Mask:
    """The rows of statistics and details, and the notes below the last of them."""
    out = margins_by_label(names.texts, not items_in_rows)[names.codes] & ~names.blank
    if items_in_rows and out.any():
        # A film may be called "Room" or "Heat", or in among the others even "Spread".
        out &= unscored | names.where(lambda name: is_summary(name) or folded(name) in _OF_JUDGES)
        for row in (np.flatnonzero((out & ~unscored)[1:-1]) + 1).tolist():
            beside = (row - 1, row + 1)
            out[row] = mentions_total(names[row]) or any(
                out[at] or unscored[at] or continues_summaries(names[at]) for at in beside
            )
    last = len(out)
    while last and (out[last - 1] or unscored[last - 1] or continues_summaries(names[last - 1])):
        last -= 1
    out[last:] |= np.logical_or.accumulate((out & ~unscored)[last:])
    return out


def _subtotals(names: Labels, cells: Floats) -> Mask:
    """The rows such as 'Junior average' that hold the sum or the mean of those just above."""
    found = np.zeros(len(cells), dtype=bool)
    for row in np.flatnonzero(names.where(mentions_total)).tolist():
        above, given = cells[max(row - _LONGEST_SECTION, 0) : row][::-1], ~np.isnan(cells[row])
        sums, counts = np.nancumsum(above[:, given], 0), np.cumsum(~np.isnan(above[:, given]), 0)
        found[row] = given.any() and any(
            (np.abs(statistic[1:] - cells[row, given]) < 0.051).all(axis=1).any()
            for statistic in (sums, sums / np.maximum(counts, 1))
        )
    return found


def _require_one_table(
    table: Table, side: Column, body: list[Column], headers: Mask, scored: Mask
) -> None:
    """A second table's scores would go to the first one's items or judges."""
    if side.heading and any(c.heading == side.heading for c in table.columns if c is not side):
        raise InputError(f"{table.name} has two columns headed {side.title}. {_ONE_EACH}")
    inside = np.logical_or.accumulate(scored) & np.logical_or.accumulate(scored[::-1])[::-1]
    for row in np.flatnonzero(headers & inside).tolist():
        cells = [(c, c.labels[row]) for c in body if not np.isnan(c.numbers[row])]
        for column, text in cells if len(cells) > 1 else ():
            if folded(text) not in map(folded, [column.heading, *column.heading.split(LEVELS)]):
                table.refuse(row, column, f"{text!r} heads another table. {_ONE_EACH}")
