"""Propose the reading of a sheet with items down one side and judges along the other."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError, some
from sdrank.data.notices import Use
from sdrank.io.reading.long_tables import roles_of, times_of
from sdrank.io.reading.margins import label_kinds, margins
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Offer, Reading, Slot, as_score
from sdrank.io.reading.split_headings import Split, short_names, split_headings
from sdrank.io.reading.structure import examples, is_row_numbers, keys, levels_of
from sdrank.io.tables.header import LEVELS
from sdrank.io.tables.headings import (
    bracketed,
    is_comment,
    is_detail,
    is_summary,
    mentions_summary,
    names_a_judge,
)
from sdrank.io.tables.table import Column, NoScoresError, Table, folded

_TOTAL = re.compile(r"total|overall|final", re.IGNORECASE)
_RANK = re.compile(r"\b(rank(ing)?|rang|platz)\b", re.IGNORECASE)
_ONE_EACH = "Put each table on a sheet of its own and add ", Use(sheet="all"), ", or join them."
_LARGEST = 1e100


def wide_reading(
    table: Table, side: Sequence[Column], items_in_rows: bool, options: ReadOptions
) -> Reading:
    """The reading of a sheet whose rows are named in the columns `side`, or else are anonymous."""
    roles = roles_of(table, options, side)
    roles = {n: c for n, c in roles.items() if n != "confidence" or options.confidence is not None}
    taken = [*side, *roles.values()]
    columns, split = _scored_columns(table, taken, items_in_rows, options)
    skipped, doubts = _rows(table, side, columns, items_in_rows, options)
    if not (split or options.criteria):
        columns, more = _plain_columns(table, side, columns, ~skipped, items_in_rows)
        doubts = more | doubts
    if not any(column.numeric_share > 0 for column in columns):
        raise _no_scores(table, taken)
    slots = _split_slots(columns, split) if split else _slots(table, columns)
    rows, layout = ("item", "items-in-rows") if items_in_rows else ("judge", "judges-in-rows")
    are_ranks = options.layout == "rankings" or all(_RANK.search(c.heading) for c in columns)
    stated: dict[str, Any] = {rows: keys(side), "anonymous": not side}
    stated |= {"layout": "rankings" if options.layout == "rankings" else layout}
    stated |= {name: column.key for name, column in roles.items()}
    stated |= {"score": [as_score(*pair) for pair in (split.chosen if split else options.criteria)]}
    return Reading(
        stated["layout"],
        keys(side) if items_in_rows else (),
        () if items_in_rows else keys(side),
        tuple(slots),
        split.chosen if split else (("score", 1.0),),
        across="judge" if items_in_rows else "item",
        roles={name: column.key for name, column in roles.items()},
        time=times_of(table, taken),
        are_ranks=are_ranks,
        skipped=tuple(np.flatnonzero(skipped).tolist()),
        doubts=doubts,
        options=stated,
    )


def wide_offers(table: Table, reading: Reading, options: ReadOptions) -> list[Offer]:
    """The reading without what is in doubt, with all of it, and with each part of it."""
    doubts = reading.doubts
    side = [table[key] for key in (*reading.item, *reading.judge)]
    across = some((slot.name for slot in reading.slots if slot.name not in doubts), 3)
    down = examples(side) if side else "anonymous judges"
    rows = "Ranks {}, judged by {}".format(*((down, across) if reading.item else (across, down)))
    choices = [list(doubts), []] + [[d for d in doubts if d != kept] for kept in doubts]
    return [
        Offer(
            rows + f". Leaves out {', '.join(map(repr, ignored))}" * bool(ignored),
            {**reading.options, "ignore": [*options.ignore, *ignored]},
        )
        for ignored in choices[: 1 + bool(doubts) + len(doubts) * (1 < len(doubts) < 4)]
    ]


def _numbers(columns: Sequence[Column], rows: Mask | slice = slice(None)) -> Floats:
    """The numbers, with a gap for an unreadable cell too."""
    cells = np.column_stack([column.numbers[rows] for column in columns])
    return np.where(np.abs(cells) < _LARGEST, cells, np.nan)


def _no_scores(table: Table, taken: Sequence[Column]) -> InputError:
    graded = [c for c in table.columns if c not in taken and levels_of([c])]
    if len(graded) > 1 and (levels := levels_of(graded)):
        remedy = "If these are the scores, worst first, add ", Use(levels=levels), "."
        problem = f"{table.name} has words in place of numbers."
        return InputError(problem, *remedy, code="unreadable-cell", place=table.name)
    return NoScoresError(
        f"{table.name} has no column of scores. {table.listing()}",
        *("Name the columns with ", Use(item=..., judge=..., score=...), "."),
        code="no-scores",
        place=table.name,
    )


def _scored_columns(
    table: Table, taken: Sequence[Column], items_in_rows: bool, options: ReadOptions
) -> tuple[list[Column], Split | None]:
    """The columns that may hold scores, and how their headings divide if they do."""
    named = [table.get(heading) for heading, _ in options.criteria]
    if named and all(named):
        if any(weight != 1 for _, weight in options.criteria):
            raise InputError(
                f"{table.name} has no judge column, so its columns are judges and take no weights.",
                *("If they are criteria, add ", Use(judge=...), " or ", Use(anonymous=True), "."),
                code="weighted-judges",
                place=table.name,
            )
        return [column for column in named if column], None
    found = [c for c in table.columns if c not in taken and _may_hold_scores(c)]
    inner = bracketed([c.heading for c in found if not is_summary(c.heading.partition("(")[2])])
    inner = {key: name for key, name in inner.items() if not key.lower().startswith("total (")}
    labels = [inner.get(column.heading, column.heading) for column in found]
    wanted = [folded(name) for name, _ in options.criteria]
    columns = [
        column
        for column, kind in zip(found, label_kinds(labels, items_in_rows, True), strict=True)
        if (kind != "margin" and not _is_stacked_summary(column.heading))
        or (any(name in folded(column.heading) for name in wanted) and not is_summary(column.key))
    ]
    if not any(column.numeric_share > 0 for column in columns):
        # Each judge may have only a total, as in 'Kim total'.
        columns = [c for c in found if not is_summary(c.heading) and _TOTAL.search(c.heading)]
        if len(columns) < 2:
            raise _no_scores(table, taken)
    split = split_headings(table.name, [column.heading for column in columns], options)
    for heading, _ in options.criteria if not split else ():
        table.find(heading, "score")
    return columns, split


def _is_stacked_summary(heading: str) -> bool:
    return LEVELS in heading and any(map(is_summary, heading.split(LEVELS)))


def _may_hold_scores(column: Column) -> bool:
    """Not words, times, an empty edge, or the rows' numbers under no heading."""
    if column.holds_times or (column.numeric_share <= 0.2 and not names_a_judge(column.heading)):
        return False
    return bool(column.heading) or (column.numeric_share > 0 and not is_row_numbers(column))


def _plain_columns(
    table: Table, side: Sequence[Column], columns: list[Column], rows: Mask, items_in_rows: bool
) -> tuple[list[Column], dict[str, str]]:
    """The columns that are each one judge or item, and the doubts about them."""
    headings = [column.heading for column in columns]
    labels = short_names(headings)
    inner = bracketed(headings)
    if labels != headings or not rows.any():
        return columns, {}
    # A form's grid asks about each item in turn, and its other questions are about none.
    labels = [f"item {at}" if text in inner else text for at, text in enumerate(headings)]
    found = margins(labels, _numbers(columns, rows), items_in_rows, _apart(table, side, columns))
    kept = list(compress(columns, ~found.out))
    for column in kept:
        if not column.heading:
            row = int((np.isfinite(column.numbers) & rows).argmax())
            problem, cure = "this column has no heading.", "Give it one, or delete it."
            table.refuse(row, column, problem, cure, code="no-heading")
    return kept, {columns[at].key: reason for at, reason in sorted(found.doubts.items())}


def _apart(table: Table, side: Sequence[Column], columns: Sequence[Column]) -> Mask:
    """Which columns stand outside the longest run of scores, if that has most of them."""
    place = {c: at for at, c in enumerate(c for c in table.columns if not is_comment(c.heading))}
    places = np.array([place.get(column, -2) for column in columns])
    run = np.cumsum(np.diff(places, prepend=places[0]) > 1)
    sizes = np.bincount(run)
    is_before = places < max((place.get(column, -2) for column in side), default=-2)
    is_before &= not is_before.all()
    return is_before | ((run != sizes.argmax()) & (sizes[run] < sizes.max()) & (sizes.max() > 1))


def _slots(table: Table, columns: Sequence[Column]) -> list[Slot]:
    names = short_names([column.heading for column in columns])
    notes = [column for column in table.columns if is_comment(column.heading)]
    return [
        Slot((column.key,), name, comment=next((c.key for c in notes if _is_of(name, c)), None))
        for column, name in zip(columns, names, strict=True)
    ]


def _is_of(name: str, column: Column) -> bool:
    return bool(re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", column.heading))


def _split_slots(columns: Sequence[Column], split: Split) -> list[Slot]:
    cells = zip(split.names, split.criteria, columns, strict=True)
    key = {(name, folded(criterion)): column.key for name, criterion, column in cells}
    return [
        Slot(tuple(key.get((name, folded(criterion))) for criterion, _ in split.chosen), name)
        for name in dict.fromkeys(split.names)
    ]


def _rows(
    table: Table,
    side: Sequence[Column],
    columns: Sequence[Column],
    items_in_rows: bool,
    options: ReadOptions,
) -> tuple[Mask, dict[str, str]]:
    """The rows that hold statistics or notes, and the doubts about others."""
    if not side:
        return np.zeros(len(table), dtype=bool), {}
    names, cells = side[0].labels, _numbers(columns)
    unscored = np.asarray(np.isnan(cells).all(axis=1))
    words = np.count_nonzero([np.isinf(column.numbers) for column in columns], axis=0)
    _require_one_table(
        table, side[0], columns, (names.blank & unscored) | side[0].holds(side[0].heading)
    )
    out = names.blank & unscored
    if unscored.any():
        out |= unscored & names.where(lambda name: is_summary(name) or is_detail(name))
    for column in table.columns[: table.columns.index(side[0])] if names.has_blanks else ():
        out |= names.blank & column.labels.where(is_summary)
    if not items_in_rows:
        # Rows of words between the items' names and the first score describe the items.
        out |= np.logical_and.accumulate(unscored) & (words == len(columns)) & (words > 1)
    unwanted = set(map(folded, options.ignore))
    ignored = names.where(lambda name: unwanted and folded(name) in unwanted)
    rows = np.flatnonzero(~(out | unscored | ignored))
    labels = [names.texts[code] for code in names.codes[rows].tolist()]
    found = margins(labels, cells[rows].T, not items_in_rows) if len(rows) else None
    doubts = {}
    if found:
        out[rows] = found.out
        # Whatever follows the first of the closing statistics is one too, or a note.
        closing = ~np.logical_or.accumulate(
            ~(out | unscored | _tails(names.texts)[names.codes])[::-1]
        )[::-1]
        out |= np.logical_or.accumulate(closing & out & ~unscored)
        doubts = {labels[at]: why for at, why in found.doubts.items() if not out[rows[at]]}
    return out & ~ignored, {name: why for name, why in doubts.items() if name}


def _tails(labels: Sequence[str]) -> Mask:
    found = np.zeros(len(labels), dtype=bool)
    found[-20:] = [
        mentions_summary(t) or t.lower() in ("max", "min", "n", "sd") for t in labels[-20:]
    ]
    return found


def _require_one_table(
    table: Table, side: Column, columns: Sequence[Column], headers: Mask
) -> None:
    """A second table's scores would go to the first one's items or judges."""
    if side.heading and side.key != side.heading:
        problem = f"{table.name} has two columns headed {side.title}."
        raise InputError(problem, *_ONE_EACH, code="two-tables", place=table.name)
    for row in np.flatnonzero(headers[1:-1]).tolist():
        cells = [column for column in columns if np.isinf(column.numbers[row + 1])]
        if len(cells) > 1:
            problem = f"{cells[0].labels[row + 1]!r} heads another table."
            table.refuse(row + 1, cells[0], problem, *_ONE_EACH, code="two-tables")
