"""Apply a reading: take the reviews from the cells that it names, and guess nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import InputError
from sdrank.data.limits import REVIEWS
from sdrank.data.notices import Use
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Reading
from sdrank.io.tables.headings import is_split_name
from sdrank.io.tables.numbers import CANCELLED, CONFLICTS, UNCALCULATED, is_error
from sdrank.io.tables.scores import numbers_in
from sdrank.io.tables.table import Column, Labels, Table, folded, same_text
from sdrank.io.tables.times import Times, read_times

_ARRAYS = ("item", "judge", "gap", "confidence", "time")
_MAPPINGS = ("marks", "parts", "labels", "others")


class Gap(IntEnum):
    """What a review's cell means if it has no score."""

    OUTSTANDING = 0
    UNASSIGNED = 1
    CONFLICT = 2
    CANCELLED = 3


@dataclass(frozen=True, eq=False)
class Places:
    """Where each review stands: its line, and which of the `spots` tells the rest."""

    lines: Ints
    spot: Ints
    spots: list[tuple[str, str]]
    """The text before and after the line's number."""

    @staticmethod
    def of(table: Table, *columns: Column) -> Places:
        """The places of a table's rows."""
        return Places(table.lines, np.broadcast_to(0, len(table)), [_spot(table, columns, False)])

    def __getitem__(self, row: int) -> str:
        before, after = self.spots[self.spot[row]]
        return f"{before} {self.lines[row]}, {after}"


def _spot(table: Table, columns: Sequence[Column], with_file: bool) -> tuple[str, str]:
    before = f"{table.source}, " * with_file + f"sheet {table.sheet!r}, " * bool(table.sheet)
    titles = ", ".join(column.title for column in columns)
    return before + table.unit, f"column{'s' * (len(columns) > 1)} {titles}"


@dataclass(frozen=True, eq=False)
class Reviews:
    """A row for each review, scored or not, before names are unified and repeats are settled."""

    source: str
    reading: Reading
    """That of the first table."""
    item: Labels
    judge: Labels
    marks: Mapping[str, Floats]
    """Each criterion's marks, or the one column of scores, with NaN for a gap."""
    weights: Mapping[str, float]
    gap: NDArray[np.int8]
    places: Places
    parts: Mapping[str, Floats] = field(default_factory=dict)
    confidence: Floats | None = None
    time: Times | None = None
    labels: Mapping[str, Labels] = field(default_factory=dict)
    """The criterion, round, category and groups, as far as there are columns of them."""
    others: Mapping[str, pa.ChunkedArray] = field(default_factory=dict)
    """The columns that the reading gives no role."""

    def __len__(self) -> int:
        return len(self.gap)

    def take(self, rows: Ints) -> Reviews:
        """The given rows."""
        places = Places(self.places.lines[rows], self.places.spot[rows], self.places.spots)
        changes: dict[str, Any] = {"places": places}
        for name in _ARRAYS:
            changes[name] = None if (old := getattr(self, name)) is None else old.take(rows)
        for name in _MAPPINGS:
            changes[name] = {key: old.take(rows) for key, old in getattr(self, name).items()}
        return replace(self, **changes)


def apply(table: Table, reading: Reading, options: ReadOptions, among: str = "") -> Reviews:
    """The table's reviews. `among` is 'file' or 'sheet' if it is one of several of those."""
    table = (
        table.without(np.isin(np.arange(len(table)), reading.skipped)) if reading.skipped else table
    )
    slots, count = reading.slots, len(table)
    parts = {table[key].heading: _numbers(table, [key], options)[:, 0] for key in reading.parts}
    marks = [_marks(table, reading, at, parts, options) for at in range(len(reading.criteria))]
    scored: Any = reduce(np.logical_or, (~np.isnan(cells) for cells in marks))
    gaps = _gaps(table, reading)
    row: Ints | slice = slice(None)
    slot: Any = 0
    if reading.across:
        # The first row and the first slot are kept whole, so that a name without a score is too.
        kept = scored | (gaps != Gap.UNASSIGNED)
        kept[:1] = kept[:, 0] = True
        REVIEWS.check(int(kept.sum()), f"Split {table.source} into smaller competitions.")
        row, slot = np.nonzero(kept)

    def spread(labels: Labels) -> Labels:
        return labels if isinstance(row, slice) else Labels(labels.codes[row], labels.texts)

    names: dict[str, Labels] = {}
    for role, named_by in (("item", reading.item), ("judge", reading.judge)):
        if role == reading.across:
            names[role] = _slot_names(table, reading, scored, row, slot)
        elif named_by:
            names[role] = spread(_names(table, named_by, scored.any(axis=1), reading.filled_down))
    if "judge" not in names or (options.anonymous and reading.across == "judge"):
        each = np.arange(count)[row] if "judge" not in names else np.arange(len(slot))
        names["judge"] = _anonymous(each, scored[row, slot], table.name if among else "")
    used = reading.keys()
    others = [c for c in table.columns if c.key not in used and c.heading]
    others += [table[among]] if among and among not in used else []
    texts = {c.key: c.text if isinstance(row, slice) else c.text.take(row) for c in others}
    if any(one.comment for one in slots):
        notes = [table[one.comment].text if one.comment else same_text("", count) for one in slots]
        texts["comments"] = _concatenated(notes).take(slot * count + row)
    roles = {name: table[key] for name, key in reading.roles.items()}
    weights, times = roles.pop("confidence", None), _times(table, reading)
    spots = [[table[key] for key in (*s.marks, s.named_by) if key][: len(marks)] for s in slots]
    lines = table.lines[row]
    return Reviews(
        table.source,
        reading,
        names["item"],
        names["judge"],
        {name: cells[row, slot] for (name, _), cells in zip(reading.criteria, marks, strict=True)},
        dict(reading.criteria),
        gaps[row, slot],
        Places(
            lines,
            np.broadcast_to(slot, len(lines)),
            [_spot(table, columns, among == "file") for columns in spots],
        ),
        parts,
        _weights(table, weights, options)[row] if weights else None,
        None if times is None else times[row],
        {name: spread(column.labels) for name, column in roles.items()},
        texts,
    )


def _numbers(table: Table, keys: Sequence[str], options: ReadOptions) -> Floats:
    return numbers_in(table, [table[key] for key in keys], options.decimal)


def _marks(
    table: Table,
    reading: Reading,
    criterion: int,
    parts: Mapping[str, Floats],
    options: ReadOptions,
) -> Floats:
    """One criterion's marks, as rows × slots."""
    slots = reading.slots
    if slots[0].rank is not None:
        blank = np.column_stack([table[str(slot.named_by)].labels.blank for slot in slots])
        return np.where(blank, np.nan, np.array([slot.rank for slot in slots], dtype=float))
    keys = {at: key for at, slot in enumerate(slots) if (key := slot.marks[criterion])}
    if parts:
        # A formula over blank criteria gives zero or an error, and neither is a review.
        column = table[keys[0]]
        is_void = (column.numbers == 0) | column.labels.where(is_error)
        is_void &= np.isnan(list(parts.values())).all(axis=0)
        marks = np.full((len(table), 1), np.nan)
        marks[~is_void] = _numbers(table.without(is_void), [keys[0]], options)
        return marks
    found = _numbers(table, list(keys.values()), options)
    if len(keys) == len(slots):
        return found
    marks = np.full((len(table), len(slots)), np.nan)
    marks[:, list(keys)] = found
    return marks


def _gaps(table: Table, reading: Reading) -> NDArray[np.int8]:
    """What each cell, in rows × slots, means if it has no score."""
    gaps = np.zeros((len(table), len(reading.slots)), dtype=np.int8)
    for at, slot in enumerate(reading.slots):
        if reading.across:
            is_named = ~table[slot.named_by].labels.blank if slot.named_by else False
            gaps[:, at] = np.where(is_named, Gap.OUTSTANDING, Gap.UNASSIGNED)
        for column in (table[key] for key in (*slot.marks, *reading.parts) if key):
            if column.plain_numbers is None:
                said = {text.casefold() for text in column.labels.texts}
                for gap, marks in ((Gap.CANCELLED, {CANCELLED}), (Gap.CONFLICT, CONFLICTS)):
                    if not said.isdisjoint(marks):
                        lowered = np.array([text.casefold() for text in column.labels.texts])
                        gaps[np.isin(lowered, list(marks))[column.labels.codes], at] = gap
    return gaps


def _names(table: Table, keys: Sequence[str], scored: Mask, filled_down: Sequence[str]) -> Labels:
    """The names in one column, or in several together. Every row with a score must have one."""
    columns = [table[key] for key in keys]
    each = []
    for column in columns:
        labels = column.labels
        if UNCALCULATED in labels.texts:
            numbers_in(table.without(~column.holds(UNCALCULATED)), [column], None)
        if column.key in filled_down:
            above = np.maximum.accumulate(np.where(labels.blank, 0, np.arange(len(table))))
            labels = labels.take(above)
        each.append(labels)
    is_person = len(columns) == 2 and is_split_name(columns[0].heading, columns[1].heading)
    names = reduce(lambda one, other: one.beside(other, " " if is_person else " / "), each)
    if names.has_blanks and (nameless := names.blank & scored).any():
        problem, cure = "this score has no name.", "Fill the name in, or delete the row."
        table.refuse(int(nameless.argmax()), columns[0], problem, cure, code="no-name")
    return names


def _slot_names(table: Table, reading: Reading, scored: Mask, row: Any, slot: Ints) -> Labels:
    if reading.slots[0].named_by is None:
        return Labels.of(slot, [one.name for one in reading.slots])
    each = [
        _names(table, [str(one.named_by)], scored[:, at], ())
        for at, one in enumerate(reading.slots)
    ]
    return Labels.joined(each).take(slot * len(table) + row)


def _anonymous(numbers: Ints, scored: Mask, table: str) -> Labels:
    """A judge for each number that has a score."""
    used, codes = np.unique(np.where(scored, numbers, -1), return_inverse=True)
    width, where = len(str(used.max(initial=0) + 1)), f" in {table}" * bool(table)
    return Labels(codes, [f"anonymous {n + 1:0{width}}{where}" * (n >= 0) for n in used.tolist()])


def _times(table: Table, reading: Reading) -> Times | None:
    if len(reading.time) < 2:
        return read_times(table[reading.time[0]].text) if reading.time else None
    date, clock = (table[key].labels for key in reading.time)
    both = date.beside(clock, " ")
    times = read_times(pa.chunked_array([both.texts], pa.string()))
    return None if times is None else times[both.codes]


def _weights(table: Table, column: Column, options: ReadOptions) -> Floats:
    weights = numbers_in(table, [replace(column, levels=())], options.decimal, "weight")[:, 0]
    if (weights < 0).any():
        row = int((weights < 0).argmax())
        cure = "A weight is a number from 0 up. Correct it, or add ", Use(ignore=column.key), "."
        table.refuse(row, column, f"{weights[row]:g} is negative.", *cure, code="negative-weight")
    return weights


def joined(tables: Sequence[Reviews], source: str) -> Reviews:
    """The reviews of several sheets or files."""
    first = tables[0]
    if len(tables) == 1:
        return replace(first, source=source)
    if len({(len(one.marks) > 1, one.reading.are_ranks) for one in tables}) > 1:
        raise InputError(
            f"The tables of {source} hold different kinds of score.",
            *("Choose among them with ", Use(sheet=...), " or ", Use(ignore=...)),
            *(", or name the criteria with ", Use(score=...), "."),
            code="mixed-tables",
            place=source,
        )

    if len(first.marks) == 1:
        tables = [
            replace(t, marks=dict(zip(first.marks, t.marks.values(), strict=True))) for t in tables
        ]

    spots = np.cumsum([0, *(len(one.places.spots) for one in tables)])

    changes: dict[str, Any] = {
        name: _joined([getattr(one, name) for one in tables], tables) for name in _ARRAYS
    }
    for name in _MAPPINGS:
        each = [{folded(key): cells for key, cells in getattr(t, name).items()} for t in tables]
        keys = {folded(key): key for one in tables for key in getattr(one, name)}
        changes[name] = {
            key: _joined([e.get(at) for e in each], tables) for at, key in keys.items()
        }
    places = Places(
        np.concatenate([one.places.lines for one in tables]),
        np.concatenate([one.places.spot + at for one, at in zip(tables, spots, strict=False)]),
        [spot for one in tables for spot in one.places.spots],
    )
    weights = {name: weight for one in tables for name, weight in one.weights.items()}
    return replace(first, source=source, places=places, weights=weights, **changes)


def _joined(columns: Sequence[Any], tables: Sequence[Reviews]) -> Any:
    """One column from each table, with blanks where a table has none."""
    like = next((column for column in columns if column is not None), None)
    sizes = list(zip(columns, map(len, tables), strict=True))
    if isinstance(like, Labels):
        return Labels.joined([one or Labels.same("", size) for one, size in sizes])
    if isinstance(like, pa.ChunkedArray):
        return _concatenated([same_text("", size) if one is None else one for one, size in sizes])
    if like is None:
        return None
    blank = np.array(
        "NaT" if like.dtype.kind == "M" else np.nan if like.dtype.kind == "f" else 0, like.dtype
    )
    return np.concatenate([np.full(size, blank) if one is None else one for one, size in sizes])


def _concatenated(columns: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    chunks = [chunk.cast(pa.string()) for column in columns for chunk in column.chunks]
    return pa.chunked_array(chunks, pa.string())
