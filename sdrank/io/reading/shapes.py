"""Every layout and choice of name columns that a table's structure allows, likeliest first."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from sdrank.io.reading.long_tables import roles_of, score_candidates
from sdrank.io.reading.options import Layout, ReadOptions
from sdrank.io.reading.split_headings import products
from sdrank.io.reading.structure import (
    could_name,
    doubt,
    headed,
    is_numbers,
    is_row_numbers,
    is_text,
    kinds,
    mostly_repeats,
    repeats,
    with_surname,
)
from sdrank.io.tables.headings import (
    WEAK,
    Role,
    bracketed,
    is_comment,
    is_confidence,
    is_criterion,
    is_detail,
    is_id,
    is_summary,
    meaning,
    mentions_total,
    names_a_judge,
    names_an_item,
    words,
)
from sdrank.io.tables.table import Column, Table

Names = Sequence[Column]
"""The columns that name the items, or the judges, together."""

_MOST_COLUMNS = 12
"""How many columns are tried in pairs."""


class Shape(NamedTuple):
    """A layout, and the columns of names. A wide sheet has one side, and anonymous rows none."""

    layout: Layout
    item: Names
    judge: Names
    is_backed: bool = False
    """Whether the headings say so too."""

    def is_worded(self) -> bool:
        """Whether it has items and judges whose names repeat, and cannot be mistaken for scores."""
        sides = (self.item, self.judge)
        return all(side and _is_worded(side) and repeats(side[0]) for side in sides)


class Survey:
    """A table, with the columns that are known to name its items and its judges, if any are."""

    def __init__(self, table: Table, item: Names, judge: Names, options: ReadOptions) -> None:
        self.table, self.item, self.judge, self.options = table, item, judge, options
        self.roles = list(roles_of(table, options, [*item, *judge]).values())
        taken = [*item, *judge, *self.roles]
        self.scores = [*headed(table, Role.SCORE), *headed(table, Role.RANK)]
        self.scores += filter(None, map(table.get, dict(options.criteria)))
        numbers = score_candidates(table, taken)
        self.marks = [c for c in numbers if not (is_summary(c.heading) or meaning(c.heading).role)]
        """The columns that could each be one judge's scores, or one item's."""
        self.free = [
            column
            for column in table.columns
            if column not in (*taken, *self.scores, *self.marks[: len(numbers) == 1])
            and (is_text(column) or column not in self.marks[_MOST_COLUMNS:])
            and not (is_comment(column.heading) or is_confidence(column.heading))
            and could_name(column)
            and 2 * column.filled > len(table)
            and (column.distinct > 1 or len(table) == 1)
        ]
        """The other columns that could hold names."""

    def is_key(self, *columns: Column) -> bool:
        """Whether these tell the rows apart, but for a few that were sent again."""
        return kinds(*columns, *self.roles) >= 0.8 * len(self.table)

    def are_criteria(self) -> bool:
        """Whether the columns of numbers are headed as criteria are."""
        headings = [name for name, _ in self.options.criteria if self.table.get(name)]
        headings = headings or [column.heading for column in self.marks]
        found = [text for text in headings if is_criterion(text) and not names_a_judge(text)]
        return 2 * len(found) >= len(headings) > 0 and not any(products(headings))

    def has_one_score(self) -> bool:
        """Whether a row holds one review, so that no heading names a judge or an item."""
        if len(self.marks) == 1 and not self.scores:
            (heading,) = (column.heading for column in self.marks)
            is_idle = any(column.heading and not column.filled for column in self.table.columns)
            return self.table.typed and not (_lean([heading], []) or is_idle)
        return (len(self.marks) < 2 and bool(self.scores)) or self.are_criteria()


def _hint(names: Names, role: Role) -> int:
    """How far the heading speaks for this role: 2 or 1 for, 0 if it is unknown, and -1 against."""
    heading = names[0].heading
    suggested = meaning(re.split(r"[\\/|↓]", heading)[0]).role  # In 'Judge \ Entry', rows first.
    if is_detail(heading) and not _is_worded(names):
        return -1
    if suggested is role:
        return 2 if doubt(names[0]) <= WEAK - (role is Role.JUDGE) else 1
    if suggested is Role.NAME or len(names) > 1:
        return 1
    return -1 if suggested or is_detail(heading) else 0


def _best_first(survey: Survey, role: Role) -> list[Names]:
    """The free columns: words before numbers, then by their headings, then the most distinct."""

    def order(names: Names) -> tuple[bool, bool, int, bool]:
        first, hint = names[0], _hint(names, role)
        is_number = is_numbers(first) and not (is_id(first.heading) and repeats(first))
        return is_number, hint < 0, -hint * first.distinct, "mail" in words(first.heading)

    found = dict.fromkeys(tuple(with_surname(survey.table, column)) for column in survey.free)
    return [*sorted(found, key=order)[:_MOST_COLUMNS]]


def _has_twin(survey: Survey, names: Names, role: Role) -> bool:
    """Whether a mere title or name goes with a column of unknown words, which may be the name."""
    twins = [c for c in survey.free if is_text(c) and _hint([c], role) == 0]
    alike = (kinds(*names, other) == kinds(*names) == kinds(other) for other in twins)
    return _hint(names, role) == 1 and any(alike)


def _is_worded(names: Names) -> bool:
    """Whether the names cannot be mistaken for scores."""
    return all(is_text(column) or is_id(column.heading) for column in names)


def long_shapes(survey: Survey) -> list[Shape]:
    """The pairs of columns that give each row a review of its own."""
    item, judge, options = survey.item, survey.judge, survey.options
    is_stated = options.layout == "long"
    # Beside a column with a name for each row, numbers that happen to repeat are scores.
    by_words = len(survey.marks) > 2 and any(is_text(c) and not repeats(c) for c in survey.free)

    def choices(role: Role) -> Iterator[Names]:
        for names in _best_first(survey, role):
            is_name = is_text(names[0]) or (
                is_id(names[0].heading) and not is_row_numbers(names[0])
            )
            is_hinted = is_name and _hint(names, role) > 0
            if is_hinted or (repeats(names[0]) and (is_name or not by_words)):
                yield names

    items = [item] if item else list(choices(Role.ITEM))
    judges = [judge] if judge or options.anonymous else list(choices(Role.JUDGE))
    pairs = [
        (one, other)
        for one, other in product(items, judges)
        if one != other and (not other or (item and judge) or survey.is_key(*one, *other))
    ]
    # If both columns have a name for each row, or only one has, the sheet may as well be wide.
    again = [pair for pair in pairs if all(repeats(names[0]) for names in pair if names)]
    pairs = again or [
        (one, other)
        for one, other in pairs
        if is_stated or survey.has_one_score() or mostly_repeats((item or judge or one)[0])
    ]
    pairs.sort(key=lambda pair: sum(is_numbers(names[0]) for names in pair if names))

    def is_backed(one: Names, other: Names) -> bool:
        sides = ((one, Role.ITEM, item), (other, Role.JUDGE, judge or options.anonymous))
        hints = [2 if known else _hint(names, role) for names, role, known in sides]
        if any(not known and _has_twin(survey, names, role) for names, role, known in sides):
            return False
        if min(hints) > 0:
            return max(hints) > 1
        unknown, role, _ = sides[hints[1] < hints[0]]
        rivals = [
            p for p in pairs if one in p or other in p if p not in ((one, other), (other, one))
        ]
        rivals = [p for p in rivals if kinds(*p[role is Role.JUDGE], *unknown) > kinds(*unknown)]
        is_named = is_text(unknown[0]) and mostly_repeats(unknown[0]) and bool(unknown[0].heading)
        return sorted(hints) == [0, 2] and is_named and not rivals and bool(again)

    shapes = [Shape("long", one, other, is_backed(one, other)) for one, other in pairs]
    known = [*item, *judge]
    if known and not (shapes or options.anonymous) and repeats(known[0]):
        repeating = combinations(filter(mostly_repeats, survey.free[:_MOST_COLUMNS]), 2)
        both = [two for two in repeating if any(map(is_text, two)) and survey.is_key(*known, *two)]
        shapes = [Shape("long", item or pair, judge or pair) for pair in both]
    worded = [
        s for s in shapes if not any(is_numbers(c) for c in (*s.item, *s.judge) if c not in known)
    ]
    if not (judge or options.anonymous or worded):
        alone = [one for one in items if survey.has_one_score() or mostly_repeats(one[0])]
        shapes[:0] = [Shape("long", one, ()) for one in alone if item or _is_worded(one)]
    return shapes


def wide_shapes(survey: Survey, is_form: bool, is_long: bool) -> Iterator[Shape]:
    """Each column that could name a wide sheet's rows, as items and as judges.

    `is_long` says that two columns of words would do for a long table.
    """
    table, options = survey.table, survey.options
    across = [column.heading for column in survey.marks]
    is_grid = len(bracketed(across)) > 1
    ways = [(Role.ITEM, survey.item, options.judge), (Role.JUDGE, survey.judge, options.item)]
    if (survey.judge and not survey.item) or (is_form and not survey.item):
        ways.reverse()
    for role, known, other_is_stated in ways:
        sides = [known] if known else sides_of(survey, role, is_form)
        for at, side in enumerate([] if other_is_stated else sides[:3]):
            is_unique = not side or survey.is_key(*side) or options.duplicates != "refuse"
            if not is_unique and (at or is_long or survey.has_one_score()):
                continue
            down = [t for t in side[0].labels.texts[:50] if not is_summary(t)] if side else []
            sign = 1 if role is Role.ITEM else -1
            lean, hint = (
                sign * _lean(across, down),
                2 if known else _hint(side, role) if side else 1,
            )
            if hint == 2:
                # A corner cell stands, unless the other side is named as judges or items are.
                is_backed = lean >= 0 or not _most(down if sign > 0 else across, names_a_judge)
            elif side and side[0].is_index:
                is_backed = lean > 0 or (lean == 0 and role is Role.ITEM)
            elif role is Role.JUDGE:
                is_backed = lean > 0 or (is_form and (is_grid or hint > 0))
            else:
                is_title = meaning(side[0].heading).role is role and not is_form
                is_backed = lean > 0 or (lean == 0 and (is_title or _is_ranked(table, side[0])))
            if role is Role.JUDGE and not (is_grid or lean > 0 or options.judge):
                # Each judge may have scored one item, named in a column, on several criteria.
                others = [c for c in survey.free if is_text(c) and repeats(c) and c not in side]
                is_backed &= all(_hint([column], Role.ITEM) < 0 for column in others)
            is_backed &= at == 0 and not (side and not known and _has_twin(survey, side, role))
            is_backed &= not (survey.judge if role is Role.ITEM else survey.item)
            # Someone may fill in a form again.
            is_backed &= not survey.has_one_score() and (is_unique or (is_form and sign < 0))
            if role is Role.ITEM:
                yield Shape("items-in-rows", side, (), is_backed)
            else:
                yield Shape("judges-in-rows", (), side, is_backed)


def sides_of(survey: Survey, role: Role, is_form: bool) -> list[Names]:
    """The columns that could name a wide sheet's rows. A form's rows may have no names."""
    first = next((c for c in survey.table.columns if c.filled and not c.holds_times), None)
    if role is Role.JUDGE and survey.options.anonymous:
        return [()]
    if first and first.is_index:
        return [[first]]
    found = [side for side in _best_first(survey, role) if is_text(side[0])]
    found.sort(key=lambda side: mostly_repeats(side[0]) or side[0].filled < 0.8 * len(survey.table))
    other = survey.judge if role is Role.ITEM else survey.item
    found += [other] if other else []
    if role is Role.JUDGE and is_form and not any(_hint(side, role) >= 0 for side in found):
        return [(), *found]
    # Ids are whole and differ. Anything else may be the first judge's scores.
    is_ids = first in survey.free and first and not (repeats(first) or names_a_judge(first.heading))
    if (
        first
        and is_ids
        and (is_id(first.heading) or is_row_numbers(first) or first.numbers.min() > 100)
    ):
        found.insert(sum(not mostly_repeats(side[0]) for side in found), [first])
    return found


def _most(labels: Sequence[str], test: Callable[[str], bool]) -> bool:
    return 2 * sum(map(test, labels[:50])) > len(labels[:50])


def _lean(across: Sequence[str], down: Sequence[str]) -> int:
    """1 if names such as 'Judge 1' or 'Team A' put the items in rows, -1 if in columns, else 0."""
    lean = _most(across, names_a_judge) - _most(down, names_a_judge)
    return lean or _most(down, names_an_item) - _most(across, names_an_item)


def _is_ranked(table: Table, side: Column) -> bool:
    """Whether the rows have totals or ranks and the columns none, which only items would."""
    found = [c.heading for c in table.columns if is_numbers(c) and is_summary(c.heading)]
    ranked = any(re.search("total|rank|place|sum", text.lower()) for text in found)
    return ranked and not any(map(mentions_total, side.labels.texts[-5:]))
