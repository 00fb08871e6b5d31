"""Which column of a table has which role."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from sdrank.data.errors import InputError, some
from sdrank.io.reading.headings import (
    WEAK,
    Role,
    bracketed,
    is_detail,
    is_split_name,
    is_summary,
    meaning,
    mentions_detail,
    words,
)
from sdrank.io.reading.options import Options
from sdrank.io.reading.reviews import Trait
from sdrank.io.reading.table import Column, Labels, NoScoresError, Table, folded


def headed(table: Table, role: Role, taken: Iterable[Column | None] = ()) -> list[Column]:
    """The columns whose headings suggest the role, likeliest first."""
    found = [c for c in table.columns if meaning(c.heading).role is role and c not in taken]
    if len(found) < 2:
        return found
    # "Score (Kim)" and "Score (Lee)" are named by what is in the brackets.
    siblings = bracketed([column.heading for column in found])
    return sorted((column for column in found if column.heading not in siblings), key=doubt)


def first_headed(table: Table, role: Role) -> Column | None:
    """The likeliest column for the role."""
    return next(iter(headed(table, role)), None)


def doubt(column: Column) -> int:
    """How unsure the heading leaves its role."""
    return meaning(column.heading).doubt


def names_column(table: Table, role: Role, taken: Iterable[Column | None] = ()) -> Column | None:
    """The column that names the items, or the judges."""
    found = headed(table, role, taken)
    if len(found) < 2 or doubt(found[0]) == 0:
        return found[0] if found else None
    # EasyChair has columns for a subreviewer, which most reviews leave blank.
    fullest = max(column.filled for column in found)
    if role is Role.JUDGE or not found[0].filled:
        found = [column for column in found if column.filled == fullest]
    best = found[0]
    rivals = [c for c in found[1:] if doubt(c) < WEAK and c.filled and not _alike(best, c)]
    for rival in rivals:
        if words(rival.heading)[:4] != words(best.heading)[:4]:
            raise InputError(
                f"{table.name}: the {role.value}s could be in column {best.title} or "
                f"{rival.title}. Choose with --{role.value} COL."
            )
    # Two reviewers may share a name and two items a title, but not an id.
    if role is Role.ITEM:
        ids = [c for c in found[1:] if repeats(c) and c.filled == best.filled]
        rivals = [c for c in ids if best.distinct < c.distinct <= 1.5 * best.distinct]
    return next((c for c in rivals if _pairs(best, c) == c.distinct), best)


def require_one_numbering(table: Table, item: Column, judge: Column) -> None:
    """Refuse items that each category, with judges of its own, numbers afresh."""
    for column in table.columns:
        if (
            words(column.heading) in ("category", "class", "division", "track")
            and item.numeric_share == 1
            and _pairs(item, column) > item.distinct
            and _pairs(judge, column) <= judge.distinct
        ):
            raise InputError(
                f"{table.name}: the same number in column {item.title} stands under more than one "
                f"{column.title}. Give each item a number of its own, or add --ignore "
                f"{column.title} if they are the same item."
            )


def _pairs(one: Column, other: Column) -> int:
    both = ~(one.labels.blank | other.labels.blank)
    return len(np.unique((one.labels.codes * len(other.labels.texts) + other.labels.codes)[both]))


def _alike(one: Column, other: Column) -> bool:
    """Whether the columns tell the same rows apart, as an id and a title do."""
    return _pairs(one, other) <= min(one.distinct, other.distinct)


def with_full_names(table: Table, options: Options) -> Table:
    """The table with a first and a last name in one column, unless an option names either."""
    named = {folded(str(heading)) for heading in (options.item, options.judge)}
    for at, (first, last) in enumerate(pairwise(table.columns)):
        if is_split_name(first.heading, last.heading) and named.isdisjoint(
            (folded(first.heading), folded(last.heading))
        ):
            names = [f"{first.labels[row]} {last.labels[row]}" for row in range(len(table))]
            heading = f"{first.heading} + {last.heading}"
            full = Column(heading, np.array(names, dtype=object), first.position)
            return replace(table, columns=[*table.columns[:at], full, *table.columns[at + 2 :]])
    return table


def repeats(column: Column) -> bool:
    """Whether a name stands in more than one row."""
    return column.distinct < column.filled


def numeric_columns(table: Table, taken: Iterable[Column | None]) -> list[Column]:
    """The other columns of numbers that are not, by their headings, ids or details.

    A "Grade" that holds numbers may be a mark, and so may a French or German "Note".
    """
    return [
        column
        for column in table.columns
        if column not in taken
        and column.heading
        and meaning(column.heading).role in (None, Role.SCORE)
        and (words(column.heading) in ("note", "grade") or not _describes(column.heading))
        and column.numeric_share >= 0.5
    ]


def _describes(heading: str) -> bool:
    return is_detail(heading) or mentions_detail(heading)


def is_per_item(column: Column, item: Column) -> bool:
    """Whether the column repeats one value for each item, as its total or its final rank does."""
    return repeats(item) and _pairs(item, column) <= item.distinct


def score_column(table: Table, item: Column, taken: Sequence[Column | None]) -> Column | None:
    """The one column of scores in a long table; None if there is no candidate."""
    named = headed(table, Role.SCORE, taken)
    totals = [c for c in named if doubt(c) and is_summary(c.heading) and is_per_item(c, item)]
    if totals and numeric_columns(table, [*taken, *totals]):
        return score_column(table, item, [*taken, *totals])
    # A form that was set up as a quiz adds an empty "Score" of its own.
    named = [c for c in named if c.plain_numbers is not None or c.labels.texts != ["0 / 0"]]
    if len(named) > 1:
        named = [column for column in named if column.numeric_share >= 0.5] or named[:1]
        named = [column for column in named if doubt(column) == doubt(named[0])]
    found = named or numeric_columns(table, taken)
    if len(found) > 1:
        each = " ".join(f"--score {shlex.quote(column.heading)}" for column in found[:12])
        raise InputError(
            f"{table.name} has several columns that could be the score: "
            f"{some((column.title for column in found), 12)}. Choose one with --score COL, or take "
            f"their mean with {each} (COL=2 doubles a weight). If each is a judge, add "
            "--layout items-in-rows."
        )
    return found[0] if found else None


def no_column(table: Table, role: Role) -> NoScoresError:
    """The refusal of a table that lacks a column."""
    return NoScoresError(
        f"{table.name} has no {role.value} column that sdrank recognises. {table.listing()} "
        f"Name it with --{role.value} COL, or head the columns item, judge and score."
    )


def traits_of(
    table: Table, options: Options, item: Labels | None, judge: Labels | None
) -> list[Trait]:
    """The columns of groups and categories. One that an option names may be in a second file."""
    traits = []
    for field, role, owners, heading in (
        ("item_group", Role.ITEM_GROUP, item, options.item_group),
        ("judge_group", Role.JUDGE_GROUP, judge, options.judge_group),
        ("category", None, item, options.category),
    ):
        if heading is None:
            column = first_headed(table, role) if role else None
        elif options.groups:
            column = table.get(heading)
        else:
            column = table.find(heading, "--" + field.replace("_", "-"))
        if column and owners:
            traits.append(Trait(field, owners, table, column))
    return traits


def unused(table: Table, used: Iterable[Column | None]) -> list[str]:
    """The other columns, without the empty ones at a sheet's edges."""
    return [c.title for c in table.columns if c not in used and (c.heading or c.filled)]
