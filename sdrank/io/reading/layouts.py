"""Tell how a table is laid out, and read it so."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from sdrank.data.errors import InputError
from sdrank.io.reading.columns import (
    doubt,
    first_headed,
    headed,
    names_column,
    no_column,
    numeric_columns,
    repeats,
    with_full_names,
)
from sdrank.io.reading.headings import (
    WEAK,
    Role,
    is_detail,
    is_summary,
    meaning,
    names_a_judge,
    names_an_item,
    words,
)
from sdrank.io.reading.long import read_long, read_slots, review_slots
from sdrank.io.reading.numbers import is_number
from sdrank.io.reading.options import Options
from sdrank.io.reading.orders import choice_columns, read_choices
from sdrank.io.reading.reviews import Reviews
from sdrank.io.reading.table import Column, NoScoresError, Table
from sdrank.io.reading.wide import read_wide

_EITHER_WAY = "Add --layout items-in-rows or --layout judges-in-rows."


def read_reviews(table: Table, options: Options) -> Reviews:
    """The scores or ranks in a table of any layout."""
    if not len(table) or not table.columns:
        raise NoScoresError(f"{table.name} has no scores below its headings. Add some.")
    table = with_full_names(table, options)
    item = None if options.item is None else table.find(options.item, "--item")
    judge = None if options.judge is None else table.find(options.judge, "--judge")
    if item and item is judge:
        raise InputError(f"--item and --judge both name column {item.title}. Name two columns.")
    if options.layout in ("items-in-rows", "judges-in-rows"):
        across = options.layout == "items-in-rows"
        role = Role.ITEM if across else Role.JUDGE
        side = (item if across else judge) or names_column(table, role) or _first_text(table)
        return read_wide(table, side, across, options)
    item = item or names_column(table, Role.ITEM, [judge])
    if item and not judge and not options.score and (slots := review_slots(table)):
        return read_slots(table, item, slots, options)
    judge = judge or names_column(table, Role.JUDGE, [item])
    if judge and options.judge is None and judge.labels.texts == ["anonymous"] and doubt(judge):
        judge = None  # a form that collects no addresses writes "anonymous" in every row
    if choices := choice_columns(table):
        return read_choices(table, judge or _first_text(table), choices)
    pair = _long_columns(table, item, judge, options)
    if pair:
        return read_long(table, *pair, options)
    if options.layout == "long":
        raise no_column(table, Role.JUDGE if item else Role.ITEM)
    return read_wide(table, *_side(table, item, judge, options), options)


def _long_columns(
    table: Table, item: Column | None, judge: Column | None, options: Options
) -> tuple[Column, Column] | None:
    """The item and judge columns, if the table has one row for each review."""
    sure_item = item is not None and (options.item is not None or doubt(item) < WEAK)
    sure_judge = judge is not None and (options.judge is not None or doubt(judge) < WEAK)
    if item and judge and sure_item and sure_judge:
        return item, judge
    numeric = numeric_columns(table, [item, judge])
    has_score = bool(headed(table, Role.SCORE))
    one_score = len(numeric) <= 1 and (has_score or bool(headed(table, Role.RANK)))
    stated = options.layout == "long"
    known = judge if sure_judge or not item else item
    again = known is not None and (repeats(known) or _heads_blocks(known, numeric))
    if item and judge:
        both_repeat = repeats(item) and repeats(judge) and not _same_rows(item, judge)
        is_long = one_score or both_repeat or stated
        is_long |= again and (has_score or bool(options.score) or _mostly_repeats(known))
        return (item, judge) if is_long else None
    if not known and len(numeric) == 1 and _mostly_repeats(_first_text(table)):
        _require_headings(table, _first_text(table), [numeric[0].heading])
        raise no_column(table, Role.ITEM)
    if not (one_score or stated or (again and (has_score or _mostly_repeats(known)))):
        return None
    if not known:
        if table.typed or not table.columns[0].is_index:
            raise no_column(table, Role.ITEM)
        return None
    # A judge's own sheet has no judge column, and the caller may still supply one.
    others = [column for column in table.columns if _could_name(column, known)]
    lacking = Role.JUDGE if item else Role.ITEM
    # Beside a "student", the other column may as well be what the student rated.
    if len(others) != 1 or not again or (item and not sure_item):
        if one_score or others or len(numeric) < 2 or (item and options.duplicates == "refuse"):
            raise no_column(table, lacking)
        return None
    return (known, others[0]) if item else (others[0], known)


def _heads_blocks(column: Column, numeric: Sequence[Column]) -> bool:
    return bool(numeric) and int((column.labels.blank & np.isfinite(numeric[0].numbers)).sum()) > 1


def _mostly_repeats(column: Column | None) -> bool:
    return column is not None and 3 * column.distinct <= 2 * column.filled


def _same_rows(one: Column, other: Column) -> bool:
    return bool(np.array_equal(one.labels.codes, other.labels.codes))


def _could_name(column: Column, known: Column) -> bool:
    """Whether an unrecognised column of text tells apart the rows that share a name."""
    if column is known or not column.heading or column.numeric_share >= 0.5:
        return False
    if is_detail(column.heading) and meaning(column.heading).role is not Role.ITEM:
        return False
    return repeats(column) and not _same_rows(column, known)


def _first_text(table: Table) -> Column:
    """The first column of names: one of text if it comes before the scores, or else the first."""
    filled = [column for column in table.columns[:4] if column.filled] or table.columns
    named = [c for c in filled[:2] if c.numeric_share < 0.5]
    named = [c for c in named if not is_detail(c.heading) or meaning(c.heading).role] or named
    return named[0] if named and not filled[0].is_index else filled[0]


def _side(
    table: Table, item: Column | None, judge: Column | None, options: Options
) -> tuple[Column, bool]:
    """The column that names a wide sheet's rows, and whether those are items."""
    if options.item is not None and item:
        return item, True
    if options.judge is not None and judge:
        return judge, False
    found = sorted((c for c in (item, judge) if c), key=lambda c: (doubt(c) >= WEAK, c.position))
    first = _first_text(table)
    side = found[0] if found else first
    if found and doubt(side) >= WEAK:
        # A late "Title" only describes the rows, and names say more than the numbers in "No."
        is_late = side.position > first.position + 1
        is_id = words(side.heading) != "name" and side.numeric_share >= 0.5 > first.numeric_share
        side = first if (is_late or is_id) and not is_detail(first.heading) else side
    across = [c.heading for c in table.columns if c is not side and c.numeric_share >= 0.5]
    across = [text for text in across if not (is_summary(text) or is_detail(text))]
    _require_headings(table, side, across)
    if side.heading and not (side.is_index or found or is_detail(side.heading)):
        # Ids rise or are long; anything else may be the first judge's scores.
        ids = side.numbers[np.isfinite(side.numbers)]
        like_ids = not (ids % 1).any() and ((np.diff(ids) == 1).all() or (ids > 100).all())
        if side.numeric_share == 1 and (names_a_judge(side.heading) or not like_ids):
            raise no_column(table, Role.ITEM)
    return side, _rows_are_items(table, side, across)


def _require_headings(table: Table, side: Column, across: list[str]) -> None:
    """Refuse a first row that looks like the rows below it."""
    if not table.typed or not side.heading or meaning(side.heading).role or not across:
        return
    if not all(map(is_number, across)) or _corner(side.heading):
        return
    if across != [str(number + 1) for number in range(len(across))] or len(across) < 2:
        raise NoScoresError(
            f"{table.name} seems to have no row of headings. Add one, such as item, judge, score. "
            f"If the first row does name the columns: {_EITHER_WAY}"
        )


def _corner(heading: str) -> Role | None:
    """What the corner cell says the rows are. In 'Judge \\ Entry' the rows come first."""
    role, doubted = meaning(re.split(r"[\\/|↓]", heading)[0])
    is_noun = doubted <= WEAK or words(heading) == "title"
    return role if role in (Role.ITEM, Role.JUDGE) and is_noun else None


def _most(labels: Sequence[str], test: Callable[[str], bool]) -> bool:
    return 2 * sum(map(test, labels[:50])) > len(labels[:50])


def _rows_are_items(table: Table, side: Column, across: list[str]) -> bool:
    down = [text for text in side.labels.texts[:50] if text and not is_summary(text)]
    corner = _corner(side.heading)
    if corner:
        judges, items = (across, down) if corner is Role.ITEM else (down, across)
        swapped = _most(items, lambda text: names_a_judge(text, spelt_out=True))
        if corner is Role.JUDGE and _most(items, names_a_judge) and _most(judges, names_an_item):
            swapped = True
        if swapped and not _most(judges, names_a_judge):
            raise InputError(
                f"{table.name}: the corner cell {side.title} says that the rows are "
                f"{corner.value}s, and the names say otherwise. {_EITHER_WAY}"
            )
        return corner is Role.ITEM
    for test, sign in ((names_a_judge, 1), (names_an_item, -1)):
        lean = sign * (_most(across, test) - _most(down, test))
        if lean:
            return lean > 0
    if any(words(column.heading) == "timestamp" for column in table.columns):
        return False  # a form has a row for each person who filled it in
    summarised = any(is_summary(column.heading) for column in table.columns)
    if side.heading or side.is_index or not across or first_headed(table, Role.ITEM):
        return True
    if summarised and not any(map(is_summary, side.labels.texts)):
        return True
    raise InputError(
        f"{table.name}: nothing says whether the rows are items or judges. {_EITHER_WAY} "
        "Writing Item or Judge in the corner cell also settles it."
    )
