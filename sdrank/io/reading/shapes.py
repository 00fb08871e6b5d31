"""Every layout and choice of name columns that a table's structure allows.

Two columns whose names repeat, and together tell the rows apart, make a long table. A column
with a name for each row may be the side of a wide sheet. Headings can only back one of these.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import combinations, islice, product, zip_longest
from typing import NamedTuple

import numpy as np

from sdrank.io.reading.long_tables import long_readings
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Reading
from sdrank.io.reading.roles import finest, roles_of, score_candidates, with_surname
from sdrank.io.reading.split_headings import products
from sdrank.io.reading.structure import (
    OFTEN,
    Naming,
    correspond,
    is_row_numbers,
    keys,
    kinds,
    repeats,
)
from sdrank.io.reading.wide_sheets import wide_readings
from sdrank.io.tables import headings
from sdrank.io.tables.columns import Column
from sdrank.io.tables.headings import SIDES, WEAK, Side, is_id, names_a_judge, names_an_item
from sdrank.io.tables.table import Table

_MOST_COLUMNS = 12
"""How many columns are tried in pairs."""


class Shape(NamedTuple):
    """The columns of names. A wide sheet has one side, and anonymous judges have no column."""

    item: Naming
    judge: Naming
    is_wide: bool = False


class Survey:
    """A table, with the columns that are known to name its items and its judges, if any are."""

    def __init__(self, table: Table, known: Shape, options: ReadOptions, is_form: bool) -> None:
        self.table, self.known, self.options, self.is_form = table, known, options, is_form
        names = [*known.item, *known.judge]
        self.roles = list(roles_of(table, options, names).values())
        stated = list(filter(None, map(table.get, dict(options.criteria))))
        scores = [*table.headed("score"), *table.headed("rank"), *stated]
        numbers = score_candidates(table, keys([*names, *self.roles]))
        self.across = [c.heading for c in numbers if not (headings.is_summary(c.heading) or c.role)]
        """The headings that could each be one judge's, or one item's."""
        surely_marks = numbers if len(numbers) == 1 else numbers[_MOST_COLUMNS:]
        self._taken = {*names, *self.roles, *scores, *surely_marks}
        marks = [column.heading for column in stated] or self.across
        is_rubric = 2 * sum(map(headings.is_criterion, marks)) >= len(marks) > 0
        is_lone = table.typed and (marks or len(numbers) == 1)
        is_single = len(self.across) < 2 and bool(scores or is_lone)
        are_names = _most(marks, names_a_judge) or _most(marks, names_an_item)
        self.has_one_review = (is_single or is_rubric) and not (are_names or any(products(marks)))
        """Whether a row seems to hold one review, so that no heading names a judge or an item."""

    @cached_property
    def free(self) -> list[Column]:
        """The other columns that could hold names."""
        return [c for c in self.table.columns if c not in self._taken and _could_name(c)]

    def is_key(self, *columns: Column) -> bool:
        """Whether these tell the rows apart, but for a few that were sent again."""
        return not columns or kinds(*columns, *self.roles) >= 0.8 * len(self.table)

    def _may_repeat(self, item: Naming) -> bool:
        """Whether a wide sheet may name a row twice, as a form does when a judge sends it again."""
        return self.options.duplicates != "refuse" or (self.is_form and not item)

    @property
    def is_long(self) -> bool:
        """Whether the table is no wide sheet, since a row is one review or its name repeats."""
        item, judge, _ = self.known
        is_unique = self._may_repeat(item) or self.is_key(*item or judge)
        return self.has_one_review or not is_unique or self.options.layout == "long"

    @property
    def has_several_items(self) -> bool:
        """Whether columns such as 'clip1' and 'clip2' draw on one set of names."""
        worded = [column for column in self.free[:40] if column.kind == "words"]
        stems = {c: re.sub(r"\d+|[ _.][a-z]$", "", c.heading) for c in worded}
        pairs = ((a, b) for a, b in combinations(worded, 2) if stems[a] == stems[b])
        is_shared = any(set(a.glance.texts) & set(b.glance.texts) - {""} for a, b in pairs)
        numbered = [text for text in self.across if re.search(r"\d|[ _.][a-z]$", text)]
        return is_shared and len(numbered) > 1 and not _most(self.across, names_a_judge)

    def _choices(self, side: Side) -> list[Naming]:
        """The free columns: words before numbers, and then by their headings."""
        found = dict.fromkeys(with_surname(self.table, column) for column in self.free)
        ordered = sorted(found, key=lambda names: (not _is_worded(names), -_hint(names, side)))
        return ordered[:_MOST_COLUMNS]

    def long_shapes(self) -> list[Shape]:
        """The pairs of columns whose names repeat, or are headed as names, likeliest first."""
        item, judge, _ = self.known
        items, judges = (
            [n for n in self._choices(side) if repeats(n[0]) or _is_headed(n, side)]
            for side in SIDES
        )
        items = [item] if item else items
        judges = [judge] if judge or self.options.anonymous else judges
        pairs = [Shape(one, other) for one, other in product(items, judges) if one != other]
        # Two columns may name one side together, as a diver and a dive do.
        twos = (one + other for one, other in combinations(judges if item else items, 2))
        joint = (Shape(item or two, judge or two) for two in twos if item or judge)
        found = [shape for shape in pairs if self.is_key(*shape.item, *shape.judge)]
        found = found or [shape for shape in joint if self.is_key(*shape.item, *shape.judge)]
        found = (found or pairs) + [Shape(names, ()) for names in items[:1] if not judge]
        return sorted(found, key=lambda s: sum(not _is_worded(n) for n in (s.item, s.judge) if n))

    def sides(self, rows: Side) -> list[Shape]:
        """The wide sheets with these in their rows, likeliest first. A form may have no names."""
        known = getattr(self.known, rows)
        found = [names for names in self._choices(rows) if names[0].kind == "words"]
        firsts = list(islice((c for c in self.table.columns if c.filled and c.kind != "times"), 2))
        # Ids are whole and differ. Any other numbers may be the first judge's scores.
        ids = [(c,) for c in firsts if c in self.free and _is_ids(c, c is firsts[0])]
        found = [(c,) for c in firsts[:1] if c.is_index] + found + ids[::-1]
        found.sort(key=lambda names: not self.is_key(*names))
        found += filter(None, (self.known.item, self.known.judge))
        if known or (rows == "judge" and self.options.anonymous):
            found = [known]
        elif rows == "judge" and self.is_form:
            found.insert(any(_hint(names, rows) >= 0 for names in found), ())
        return [Shape(n, (), True) if rows == "item" else Shape((), n, True) for n in found[:3]]

    def wide_shapes(self) -> list[Shape]:
        """The sides as items and as judges, as far as the options allow."""
        items = [] if self.options.judge else self.sides("item")
        judges = [] if self.options.item else self.sides("judge")
        by_judge = (self.known.judge or self.is_form) and not self.known.item
        pairs = zip_longest(judges, items) if by_judge else zip_longest(items, judges)
        return [shape for pair in pairs for shape in pair if shape]

    def shapes(self, owner: str) -> list[Shape]:
        """Every shape, likeliest first. The file or sheet, `owner`, may be a judge or an item."""
        wide = [] if self.options.layout == "long" else self.wide_shapes()
        keyed = [shape for shape in wide if self.is_key(*shape.item, *shape.judge)]
        found = self.long_shapes() + keyed if self.is_long else keyed + self.long_shapes()
        if owner and keyed and (names := keyed[0].item or keyed[0].judge):
            ways = [] if self.known.judge else [Shape(names, (self.table[owner],))]
            ways += [] if self.known.item else [Shape((self.table[owner],), names)]
            found = ways + found if self.has_one_review else found[:1] + ways + found[1:]
        return found if keyed or self.has_one_review else found + wide[:1]

    def readings(self, shape: Shape) -> list[Reading]:
        """The shape with each choice of scores."""
        readings = wide_readings if shape.is_wide else long_readings
        return readings(self.table, shape.item, shape.judge, self.options)

    def backed(self) -> Shape | None:
        """The one shape that the headings or the names bear out, if there is one."""
        shape = self._backed_long() if self.is_long else self._backed_wide()
        for side in SIDES:
            names = getattr(shape, side, ())
            # A mere title or name may go with a column of unknown words, which is the true name.
            if names and names[0].doubt > WEAK and names != getattr(self.known, side):
                others = (c for c in self.free if c.kind == "words" and not _hint((c,), side))
                if any(correspond(names, c) for c in others):
                    return None
        return shape

    def _backed_long(self) -> Shape | None:
        """One side is known. The other is headed as such, or is the only column that fits."""
        item, judge, _ = self.known
        if bool(item) == bool(judge or self.options.anonymous):
            return Shape(item, judge) if item else None
        side: Side = "judge" if item else "item"
        shapes = (s for s in self.long_shapes() if not s.judge or self.is_key(*s.item, *s.judge))
        found = list(dict.fromkeys(names for shape in shapes if (names := getattr(shape, side))))
        headed = [names for names in found if _is_headed(names, side)]
        best = finest([names for names in headed if repeats(names[0])] or headed)
        worded = [names for names in found if names[0].kind == "words"]
        if len(worded) == 1 and not (headed or _hint(worded[0], side)) and self.has_one_review:
            column, *more = worded[0]
            is_named = column.heading and not more and repeats(column, OFTEN)
            best = worded[0] if is_named and finest(worded + found) == worded[0] else ()
        is_rivalled = sum(names[0].doubt < WEAK for names in headed) > 1
        shape = Shape(item, best) if item else Shape(best, judge)
        return shape if best and not is_rivalled else None

    def _backed_wide(self) -> Shape | None:
        """The likeliest side, if the table says what its rows are, and each has its own name."""
        firsts = {bool(shape.item): shape for shape in reversed(self.wide_shapes())}
        found = [s for s in firsts.values() if self._rows(s) == (bool(s.item), not s.item)]
        if len(found) != 1 or self.has_several_items:
            return None
        item, judge, _ = shape = found[0]
        # Each judge may have scored one item, named in a column, on several criteria.
        others = (c for c in self.free if c.kind == "words" and c not in judge and repeats(c))
        may_be_long = any(_hint((column,), "item") >= 0 for column in others)
        if not (item or self.options.judge or self._are_items_across) and may_be_long:
            return None
        return shape if self._may_repeat(item) or self.is_key(*item, *judge) else None

    @property
    def _are_items_across(self) -> bool:
        return len(headings.bracketed(self.across)) > 1 or _most(self.across, names_an_item)

    def _rows(self, shape: Shape) -> tuple[bool, ...]:
        """Whether the firmest evidence says that the rows are items, and that they are judges."""
        side, across, (item, judge, _) = shape.item or shape.judge, self.across, self.known
        down = side[0].texts if side else []
        is_response = not side or _hint(side, "judge") > 0 or self._are_items_across
        is_ranked = any(headings.is_standing(column.heading) for column in self.table.columns)
        are_judges = _most(across, names_a_judge)
        # A form's column of teams may be about those who filled it in.
        is_asked = item and self.is_form and not are_judges
        evidence = [
            (item or are_judges, judge or is_asked or _most(down, names_a_judge)),
            (False, self.is_form and is_response),
            (_most(down, names_an_item), _most(across, names_an_item)),
            (side and (side[0].is_index or side[0].role == "item"), False),
            (is_ranked, any(map(headings.is_standing, down[-5:]))),
        ]
        return tuple(map(bool, next(filter(any, evidence), ())))


def _could_name(column: Column) -> bool:
    """Whether the cells could be names or ids: not times, fractions or a single value."""
    if headings.is_comment(column.heading) or headings.is_confidence(column.heading):
        return False
    is_whole = column.kind == "numbers" and not (np.modf(column.glance.numbers)[0] > 0).any()
    is_full = (is_whole or column.kind == "words") and 2 * column.filled > len(column.cells)
    return is_full and (column.distinct > 1 or len(column.cells) == 1)


def _is_ids(column: Column, is_first: bool) -> bool:
    if column.kind != "numbers" or repeats(column):
        return False
    is_large = (is_first or not column.heading) and bool(np.nanmin(column.numbers) > 100)
    return column.role in ("item", "name") or is_large or (is_first and is_row_numbers(column))


def _is_worded(names: Naming) -> bool:
    """Whether the names cannot be mistaken for scores."""
    return names[0].kind == "words" or (is_id(names[0].heading) and repeats(names[0]))


def _is_headed(names: Naming, side: Side) -> bool:
    """A bare 'ID' beside the items is not enough to name the judges."""
    is_bare = is_id(names[0].heading) and " " not in headings.words(names[0].heading)
    return _is_worded(names) and _hint(names, side) > 0 and not (is_bare and side == "judge")


def _hint(names: Naming, side: Side) -> int:
    """How far the heading speaks for this side: above 0 for it, 0 if unknown, and -1 against."""
    if names[0].role in (side, "name"):
        return 6 - names[0].doubt
    return -1 if names[0].role or headings.is_detail(names[0].heading) else 0


def _most(labels: Sequence[str], test: Callable[[str], bool]) -> bool:
    named = [label for label in labels[:50] if not headings.is_summary(label)]
    return 2 * sum(map(test, named)) > len(named)
