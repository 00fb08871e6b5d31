"""Propose the readings of a sheet with items down one side and judges along the other."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Mask
from sdrank.data.notices import Use
from sdrank.io.reading.margins import Margins
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Reading, Slot, as_scores
from sdrank.io.reading.roles import outline
from sdrank.io.reading.split_headings import short_names, split_readings
from sdrank.io.reading.structure import Naming, holds_places, is_row_numbers, levels_of
from sdrank.io.tables import headings
from sdrank.io.tables.columns import Column, name_key
from sdrank.io.tables.headings import bracketed, is_comment, is_detail, is_summary, meaning
from sdrank.io.tables.scores import LARGEST
from sdrank.io.tables.table import Table

_AVERAGE = "(?i)(average|avg|mean).?( score| rating)?"
_RANK = re.compile(r"(?i)\b(rank(ing)?|rang|platz)\b")
_ONE_EACH = "Put each table on a sheet of its own and add ", Use(sheet="all"), ", or join them."


def wide_readings(table: Table, item: Naming, judge: Naming, options: ReadOptions) -> list[Reading]:
    """The readings of a sheet whose rows are the items if it has those, and else the judges."""
    base = outline(table, options, "items-in-rows" if item else "judges-in-rows", item, judge)
    roles = {r: key for r, key in base.roles.items() if r != "confidence" or options.confidence}
    scoring = {"score": as_scores(options.criteria)}
    base = replace(base, across="judge" if item else "item", roles=roles, scoring=scoring)
    used = base.used()
    others = [column for column in table.columns if column.key not in used]
    stated = [column for name, _ in options.criteria if (column := table.get(name))]
    if stated and any(weight != 1 for _, weight in options.criteria):
        problem = "has no judge column, so its columns are judges and take no weights."
        cure = "If they are criteria, add ", Use(judge=...), " or ", Use(anonymous=True), "."
        raise table.error(problem, *cure, code="weighted-judges")
    names = _names([column.heading for column in others])
    scored = (c for c in others if _may_hold_scores(c, names[c.heading], bool(item), options))
    columns = stated or list(scored)
    if {headings.words(c.key) for c in columns if c.numeric_share > 0} <= {"min", "max"}:
        graded = [c for c in stated or others if c.kind == "words" and levels_of(c)]
        if len(graded) < 2 or not (levels := levels_of(*graded)):
            return []
        return [replace(base, slots=_slots(table, graded), scoring={"levels": levels})]
    # A pivot table's margins have one name, in any language, for the last row and the last column.
    side, margin = item or judge, columns[-1].heading
    if side and side[0][len(table) - 1] == margin and set(side[0].texts) & set(names) == {margin}:
        names[margin] = "Total"
    skipped, doubts = _rows(table, side, columns, names, bool(judge), options)
    base = replace(base, skipped=tuple(np.flatnonzero(skipped).tolist()), doubts=doubts)
    labels = [column.heading for column in columns]
    if options.layout == "rankings" or all(_RANK.search(c.key) or holds_places(c) for c in columns):
        base = replace(base, layout="rankings")
    if len(split := [] if stated else split_readings(base, columns, options)) == 1:
        return split
    for name, _ in options.criteria if "criterion" not in roles else ():
        table.find(name, "score")
    if not (stated or split or skipped.all()) and short_names(labels) == labels:
        cells, apart = _numbers(columns)[~skipped], _apart(table, side, columns)
        found = Margins([names[text] for text in labels], cells, bool(item), apart)
        doubts = {columns[at].key: why for at, why in found.doubts.items()} | doubts
        base, columns = replace(base, doubts=doubts), list(compress(columns, ~found.out))
    for column in (column for column in columns if not column.heading):
        problem = f"has no heading for its column {column.key}."
        raise table.error(problem, "Give it one, or delete it.", code="no-heading")
    if not columns or (not options.layout and _has_other_average(others, columns)):
        return []
    reading, cells = replace(base, slots=_slots(table, columns)), _numbers(columns)[~skipped]
    if not options.layout and base.layout != "rankings" and _are_lists(cells.T if item else cells):
        return [replace(reading, layout=layout, doubts={}) for layout in ("rankings", base.layout)]
    return [*split, reading]


def _are_lists(by_judge: Floats) -> bool:
    """Whether each judge has each of the numbers from 1 once, in too many cells for chance."""
    places = np.arange(by_judge.shape[1]) + 1
    return (
        len(places) > 2 and by_judge.size > 11 and bool((np.sort(by_judge, axis=1) == places).all())
    )


def _has_other_average(others: Sequence[Column], columns: Sequence[Column]) -> bool:
    """Whether an average lies outside the columns' numbers, which are then counts or the like."""
    found = [c for c in others if re.fullmatch(_AVERAGE, c.heading) and c.kind == "numbers"]
    if not found or found[0] in columns or headings.names_a_judge(columns[0].heading):
        return False
    cells, average = _numbers(columns).T, found[0].numbers
    is_outside = (average < np.fmin.reduce(cells) - 0.5) | (average > np.fmax.reduce(cells) + 0.5)
    if is_outside.mean() <= 0.5:
        return False
    # An average on another scale, such as a percentage, still rises with the scores.
    both = pd.DataFrame({"own": pd.DataFrame(cells).mean(), "stated": average})
    return not both.corr().to_numpy()[0, 1] > 0.7


def _names(texts: Sequence[str]) -> dict[str, str]:
    """What each heading stands for. A form's grid numbers its items, and other questions none."""
    grid = bracketed([text for text in texts if not text.lower().startswith("total (")])
    asked = (text for text, name in grid.items() if not (is_summary(name) or is_comment(text)))
    return {text: grid.get(text, text) for text in texts} | dict.fromkeys(asked, "item 1")


def _may_hold_scores(column: Column, name: str, of_judges: bool, options: ReadOptions) -> bool:
    """Not words, times or the rows' numbers, and not surely named as a total or a detail."""
    if column.kind == "times" or (column.numeric_share <= 0.2 and not headings.names_a_judge(name)):
        return False
    if not name:
        return column.numeric_share > 0 and not is_row_numbers(column)
    if is_comment(name) and (column.numeric_share != 1 or is_detail(name)):
        return False
    if of_judges:
        return not _is_no_judge(name)
    # An item may have any name, so the user is asked unless the numbers or the layout settle it.
    is_settled = options.layout or column.kind == "gaps"
    return not (is_settled and _is_no_judge(name) and not is_summary(name))


def _is_no_judge(name: str) -> bool:
    """Whether the whole name is that of a total or a detail, and of no person."""
    if headings.may_be_person(name) or headings.words(name) in ("rank", "place"):
        return False
    return is_summary(name) or is_detail(name) or meaning(name)[0] == "score"


def _numbers(columns: Sequence[Column]) -> Floats:
    """The numbers, with a gap for an unreadable cell too."""
    cells = np.array([column.numbers for column in columns]).T
    return np.where(np.abs(cells) <= LARGEST, cells, np.nan)


def _apart(table: Table, side: Naming, columns: Sequence[Column]) -> Mask:
    """Which columns stand before the names, or outside the longest run of scores."""
    scored = set(columns)
    order = [c for c in table.columns if c in scored or not is_comment(c.heading)]
    places = np.flatnonzero([column in scored for column in order])
    run = np.cumsum(np.diff(places, prepend=places[0]) > 1)
    sizes = np.bincount(run, [not headings.may_be_person(column.heading) for column in columns])
    is_before = places < max((order.index(c) for c in side if c in order), default=0)
    return (is_before & ~is_before.all()) | (sizes[run] < sizes.max())


def _slots(table: Table, columns: Sequence[Column]) -> tuple[Slot, ...]:
    """A slot for each column, with the column of comments whose heading has its name."""
    notes, slots = [c.key for c in table.columns if is_comment(c.key) and c not in columns], []
    for column, name in zip(columns, short_names([c.heading for c in columns]), strict=True):
        own = (key for key in notes if re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", key))
        slots.append(Slot((column.key,), name, comment=next(own, None)))
    return tuple(slots)


def _rows(
    table: Table,
    side: Naming,
    columns: Sequence[Column],
    meant: dict[str, str],
    of_judges: bool,
    options: ReadOptions,
) -> tuple[Mask, dict[str, str]]:
    """The rows that hold statistics or notes, and the doubts about others."""
    if not side:
        return np.zeros(len(table), dtype=bool), {}
    names, cells = side[0], _numbers(columns)
    unscored = np.asarray(np.isnan(cells).all(axis=1))
    worded = np.count_nonzero([np.isinf(column.numbers) for column in columns], axis=0)
    out = names.blank & unscored
    # A second table's scores would go to the first one's items or judges.
    if names.heading and names.key != names.heading:
        raise table.error(f"has two columns headed {names.title}.", *_ONE_EACH, code="two-tables")
    is_header = (out | names.holds(names.heading)) & (worded > 1)
    for row in (np.flatnonzero(is_header[1:-1]) + 1).tolist():
        column = next(column for column in columns if np.isinf(column.numbers[row]))
        problem = f"{column[row]!r} heads another table."
        table.refuse(row, column, problem, *_ONE_EACH, code="two-tables")
    unwanted = set(map(name_key, options.ignore))
    ignored = names.where(lambda name: unwanted and name_key(name) in unwanted)
    for row in np.flatnonzero(unscored).tolist():
        out[row] |= is_summary(names[row]) or is_detail(names[row])
    for column in table.columns[: table.columns.index(names)] if names.blank.any() else ():
        out |= names.blank & column.where(is_summary)
    if of_judges:
        out |= names.where(lambda name: not name[-1:].isdigit() and _is_no_judge(name))
        # Rows of words between the items' names and the first score describe the items.
        out |= np.logical_and.accumulate(unscored) & (worded == len(columns)) & (worded > 1)
    lines = np.flatnonzero(~(out | unscored | ignored))
    labels = names.each()[lines].tolist()
    last = [meant.get(label, label) for label in labels[-1:]]
    found = Margins(labels[:-1] + last, cells[lines].T, of_judges)
    out[lines] = found.out
    # What follows the closing statistics without a score is a note.
    closing = np.logical_and.accumulate((out | unscored)[::-1])[::-1]
    out |= np.logical_or.accumulate(closing & out & ~unscored)
    return out & ~ignored, {labels[at]: why for at, why in found.doubts.items() if labels[at]}
