"""Apply a reading: take the reviews from the cells that it names, and guess nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import InputError
from sdrank.data.limits import REVIEWS
from sdrank.data.notices import Use
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Reading
from sdrank.io.reading.roles import is_full_name
from sdrank.io.tables.columns import Column, folded, stacked, together
from sdrank.io.tables.headings import SIDES
from sdrank.io.tables.numbers import CANCELLED, CONFLICTS, UNCALCULATED, is_error
from sdrank.io.tables.scores import numbers_in, refuse_cell
from sdrank.io.tables.table import Table
from sdrank.io.tables.times import read_times

OUTSTANDING, UNASSIGNED, CONFLICT, TAKEN_BACK = range(4)
"""What a review's cell means if it has no score."""
_KINDS = ("roles", "marks", "parts", "others")


@dataclass(frozen=True, eq=False)
class Reviews:
    """A row for each review, scored or not, before names are unified and repeats are settled."""

    source: str
    reading: Reading
    """That of the first table."""
    roles: dict[str, Column]
    """The reading's roles, the names and the time; and each review's gap, line and place."""
    marks: dict[str, Column] = field(default_factory=dict)
    """Each criterion's marks, or else the one `score`."""
    parts: dict[str, Column] = field(default_factory=dict)
    others: dict[str, Column] = field(default_factory=dict)
    """The columns that the reading gives no role."""

    def __len__(self) -> int:
        return len(self.roles["line"].cells)

    def take(self, rows: Ints) -> Reviews:
        kinds = ({name: c.take(rows) for name, c in getattr(self, k).items()} for k in _KINDS)
        return Reviews(self.source, self.reading, *kinds)

    def place(self, row: int) -> str:
        return self.roles["place"][row].replace("{line}", self.roles["line"][row], 1)

    def refusal(self, row: int, problem: str, *remedy: str | Use, code: str) -> InputError:
        place = f"{self.source}, {self.place(row)}"
        return InputError(f"{place}: {problem}", *remedy, code=code, place=place)


def apply(table: Table, reading: Reading, options: ReadOptions, among: str) -> Reviews:
    """The table's reviews. `among` is 'file' or 'sheet' if it is one of several of those."""
    if reading.skipped:
        table = table.take(np.delete(np.arange(len(table)), reading.skipped))
    marks = [_marks(table, reading, at, options) for at in range(len(reading.criteria))]
    scored, gaps = np.any([~np.isnan(one) for one in marks], axis=0), _gaps(table, reading)
    reviews = _by_row(table, reading, options, among)
    slots, at = reading.slots, np.zeros(len(table), dtype=np.intp)
    if reading.across:
        # The first row and the first slot are kept whole, so that a name without a score is too.
        kept = scored | (gaps != UNASSIGNED)
        kept[:1] = kept[:, 0] = True
        REVIEWS.check(int(kept.sum()), f"Split {table.source} into smaller competitions.")
        rows, at = np.nonzero(kept)
        reviews = _by_slot(reviews, table, rows, at)
        scored, gaps, marks = scored[kept], gaps[kept], [one[kept] for one in marks]
    if reading.is_anonymous or (options.anonymous and reading.across):
        each = rows if reading.across == "item" else np.arange(len(at))
        reviews.roles["judge"] = _anonymous(each, scored.ravel(), table.name if among else "")
    line = f"{table.source}, " * (among == "file") + f"sheet {table.sheet!r}, " * bool(table.sheet)
    named = [reading.roles[role] for role in ("first", "second", "winner") if role in reading.roles]
    titles = ([table[key].title for key in (*named, s.named_by, *s.marks) if key] for s in slots)
    places = [f"{line}{table.unit} {{line}}, column {', '.join(some)}" for some in titles]
    reviews.roles["place"] = Column(pa.DictionaryArray.from_arrays(at, places, safe=False))
    reviews.roles["gap"] = Column(pa.array(gaps.ravel()))
    for (name, _), numbers in zip(reading.criteria, marks, strict=True):
        reviews.marks[name if marks[1:] else "score"] = Column(pa.array(numbers.ravel()))
    return reviews


def _by_row(table: Table, reading: Reading, options: ReadOptions, among: str) -> Reviews:
    """What all the reviews in a row share."""
    roles = {role: table[key] for role, key in reading.roles.items()}
    for side in SIDES:
        if columns := [_names(table, key, reading) for key in getattr(reading, side)]:
            roles[side] = together(columns, " " if is_full_name(columns) else " / ")
    if column := roles.get("confidence"):
        weights = numbers_in(table, [replace(column, levels=())], options.decimal, "weight")[:, 0]
        roles["confidence"] = Column(pa.array(weights))
        for row in np.flatnonzero(weights < 0)[:1].tolist():
            cure = "Correct it, or add ", Use(ignore=column.key), "."
            table.refuse(row, column, f"{column[row]} is negative.", *cure, code="negative-weight")
    if reading.time:
        times = read_times(together([table[key] for key in reading.time], " ").text)
        roles |= {} if times is None else {"time": Column(pa.array(times))}
    roles["line"] = Column(pa.array(table.lines))
    marks = (numbers_in(table, [table[key]], options.decimal)[:, 0] for key in reading.parts)
    parts = {key: Column(pa.array(one)) for key, one in zip(reading.parts, marks, strict=True)}
    used = reading.used()
    columns = [c for c in table.columns if c.heading] + ([table[among]] if among else [])
    others = {column.key: column for column in columns if column.key not in used}
    return Reviews(table.source, reading, roles, parts=parts, others=others)


def _by_slot(by_row: Reviews, table: Table, rows: Ints, at: Ints) -> Reviews:
    """A review for each of these rows and slots, with the slot's name and comment."""
    reviews, slots, cells = by_row.take(rows), by_row.reading.slots, at * len(table) + rows
    if slots[0].named_by:
        names = stacked([table[str(slot.named_by)] for slot in slots]).take(cells)
    else:
        names = Column.of(slot.name for slot in slots).take(at)
    reviews.roles[str(reviews.reading.across)] = names
    if any(slot.comment for slot in slots):
        none = Column.of([""] * len(table))
        notes = stacked([table[slot.comment] if slot.comment else none for slot in slots])
        reviews.others["comments"] = notes.take(cells)
    return reviews


def _marks(table: Table, reading: Reading, criterion: int, options: ReadOptions) -> Floats:
    """One criterion's marks, as rows × slots."""
    keys = {at: key for at, slot in enumerate(reading.slots) if (key := slot.marks[criterion])}
    if len(keys) == len(reading.slots) and not reading.parts:
        return numbers_in(table, [table[key] for key in keys.values()], options.decimal)
    marks = np.full((len(table), len(reading.slots)), np.nan)
    for at, slot in enumerate(reading.slots):
        if slot.rank:
            marks[~table[str(slot.named_by)].blank, at] = slot.rank
    if reading.parts:
        # A formula over blank criteria gives zero or an error, and neither is a review.
        total = table[keys[0]]
        is_void = (total.numbers == 0) | total.where(is_error)
        is_void &= np.isnan([table[key].numbers for key in reading.parts]).all(axis=0)
        table = table.without(is_void)
        marks[~is_void] = numbers_in(table, [table[total.key]], options.decimal)
    elif keys:
        marks[:, list(keys)] = numbers_in(table, [table[k] for k in keys.values()], options.decimal)
    return marks


def _gaps(table: Table, reading: Reading) -> NDArray[np.int8]:
    """What each cell, in rows × slots, means if it has no score."""
    blank = UNASSIGNED if reading.across else OUTSTANDING
    gaps = np.full((len(table), len(reading.slots)), blank, dtype=np.int8)
    for at, slot in enumerate(reading.slots):
        if slot.named_by:
            gaps[~table[slot.named_by].blank, at] = OUTSTANDING
        for column in (table[key] for key in (*slot.marks, *reading.parts) if key):
            if column.plain_numbers is None:
                gaps[column.where(lambda text: text.casefold() == CANCELLED), at] = TAKEN_BACK
                gaps[column.where(lambda text: text.casefold() in CONFLICTS), at] = CONFLICT
    return gaps


def _names(table: Table, key: str, reading: Reading) -> Column:
    column = table[key]
    if UNCALCULATED in column.texts:
        refuse_cell(table, int(column.holds(UNCALCULATED).argmax()), column, "name")
    if key in reading.filled_down:
        return column.take(np.maximum.accumulate(np.where(column.blank, 0, np.arange(len(table)))))
    return column


def _anonymous(numbers: Ints, scored: Mask, table: str) -> Column:
    """A judge for each number that has a score."""
    used, codes = np.unique(np.where(scored, numbers + 1, 0), return_inverse=True)
    width, where = len(str(used.max(initial=0))), f" in {table}" * bool(table)
    return Column.of(f"anonymous {n:0{width}}{where}" * (n > 0) for n in used.tolist()).take(codes)


def joined(tables: Sequence[Reviews], source: str) -> Reviews:
    """The reviews of several sheets or files, with blanks where one lacks a column."""
    if len(tables) == 1:
        return replace(tables[0], source=source)
    kinds = {(len(t.marks) > 1, t.reading.layout == "rankings", "first" in t.roles) for t in tables}
    if len(kinds) > 1:
        problem = f"The tables of {source} hold different kinds of score."
        choose = "Choose among them with ", Use(sheet=...), " or ", Use(ignore=...)
        name = ", or name the criteria with ", Use(score=...), "."
        raise InputError(problem, *choose, *name, code="mixed-tables", place=source)
    whole = Reviews(source, tables[0].reading, {})
    for kind in _KINDS:
        each = [{folded(name): c for name, c in getattr(t, kind).items()} for t in tables]
        firsts = {folded(n): (n, c) for t in tables[::-1] for n, c in getattr(t, kind).items()}
        for key in dict.fromkeys(key for columns in each for key in columns):
            name, like = firsts[key]
            blanks = (replace(like, cells=pa.nulls(len(t), like.cells.type)) for t in tables)
            columns = [own.get(key, blank) for own, blank in zip(each, blanks, strict=True)]
            getattr(whole, kind)[name] = stacked(columns)
    return whole
