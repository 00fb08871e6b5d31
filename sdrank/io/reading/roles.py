"""The roles that columns have in any layout: as the options state them, or as they are headed."""

import re
from collections.abc import Collection, Sequence
from itertools import islice, pairwise

from sdrank.io.reading.options import GROUPS, ROLES, Layout, ReadOptions
from sdrank.io.reading.reading import Reading
from sdrank.io.reading.structure import Naming, keys, kinds
from sdrank.io.tables import headings
from sdrank.io.tables.columns import Column
from sdrank.io.tables.headings import WEAK, Side, round_in, words
from sdrank.io.tables.table import Table


def roles_of(table: Table, options: ReadOptions, taken: Sequence[Column] = ()) -> dict[str, Column]:
    """The columns of weights, criteria, rounds, groups and categories."""
    found = {}
    for name in ROLES:
        # Groups and categories may be in a second file.
        is_here = not (name in GROUPS and options.second_files)
        stated = getattr(options, name)
        if stated and (column := table.find(stated, name) if is_here else table.get(stated)):
            found[name] = column
    taken = [*taken, *found.values(), *filter(None, map(table.get, dict(options.criteria)))]
    for name, role in ROLES.items():
        if role and not getattr(options, name):
            found.update((name, c) for c in table.headed(role, taken)[:1] if c.filled)
    if "round" not in found:
        # Under any heading, a column of cells such as 'Heat' and 'Final' holds the rounds.
        worded = (c for c in table.columns if c not in taken and c.kind == "words")
        stages = (c for c in worded if all(round_in(text) == text for text in c.glance.texts))
        found.update(("round", column) for column in islice(stages, 1) if column.distinct > 1)
    return found


def outline(
    table: Table, options: ReadOptions, layout: Layout, item: Naming, judge: Naming
) -> Reading:
    """A reading that has all but its scores. Its time is the last full column of times."""
    roles = {name: c.key for name, c in roles_of(table, options, [*item, *judge]).items()}
    found = [c for c in table.columns if c not in (*item, *judge) and c.kind == "times"]
    found = [column for column in found if not column.holds("").any()] or found
    clocks = [column for column in found if re.match(r"\d\d?:", max(column.glance.texts))]
    dates = [column for column in found if column not in clocks]
    whole = [column for column in dates if ":" in max(column.glance.texts)]
    time = whole[-1:] or dates[-1:] + clocks[:1]
    return Reading(layout, keys(item), keys(judge), roles, keys(time))


def names_column(table: Table, side: Side, taken: Sequence[Column] = ()) -> Naming:
    """The column whose heading surely names the items, or the judges, if no other could."""
    found = table.headed(side, taken)
    if found and not found[0].doubt:
        return (found[0],)
    found = [column for column in found if column.doubt < WEAK and column.kind != "times"]
    # A heading such as 'Idea' or 'Poster' may stand over a criterion's marks.
    texts = [column for column in table.columns if column.kind == "words"]
    has_rubric = any(headings.is_criterion(column.heading) for column in table.columns)
    if set(texts) & set(found) or (has_rubric and texts[1:]):
        found = [c for c in found if c.kind != "numbers" or headings.is_id(c.heading)]
    if found[1:]:
        found = [column for column in found if 2 * column.filled >= max(c.filled for c in found)]
    is_one = len({words(c.heading)[:4] for c in found}) == 1 or len(set(map(kinds, found))) == 1
    return finest([with_surname(table, column) for column in found]) if is_one else ()


def finest(choices: list[Naming]) -> Naming:
    """The names that tell apart all that the others do, as an id does two items with one title."""
    if len(choices) < 2:
        return choices[0] if choices else ()
    best = max(choices, key=lambda names: (names[0].filled, kinds(*names)))
    return best if all(kinds(*best, *other) == kinds(*best) for other in choices) else ()


def with_surname(table: Table, column: Column) -> Naming:
    """The column, with its neighbour if the two hold first and last names."""
    pairs = (pair for pair in pairwise(table.columns) if column in pair)
    return next(filter(is_full_name, pairs), (column,))


def is_full_name(columns: Sequence[Column]) -> bool:
    both = " + ".join(words(column.heading) for column in columns)
    return bool(re.fullmatch(r"(.*)(?:first|given) ?name \+ \1(?:last|family|sur) ?name", both))


def score_candidates(table: Table, taken: Collection[str]) -> list[Column]:
    """The other columns of numbers or of gaps that are not, by their headings, ids or details."""
    return [
        c
        for c in table.columns
        if c.heading and c.key not in taken and c.role in (None, "score", "item")
        if not (headings.is_id(c.heading) or headings.is_confidence(c.heading))
        # A "Grade" that holds numbers may be a mark, and so may a French or German "Note".
        if words(c.heading) in ("note", "grade", "level") or not headings.is_detail(c.heading)
        if c.kind in ("numbers", "gaps")
    ]
