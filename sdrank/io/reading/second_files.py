"""Groups, conflicts, rankings and comparisons that come beside the scores."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sdrank.data.arrays import Ints, Mask, Names
from sdrank.data.errors import InputError, counted, some
from sdrank.data.notices import Notice, Use
from sdrank.data.ratings import Comparisons, Ratings
from sdrank.io.reading.collection import collect
from sdrank.io.reading.identity import entrants_of
from sdrank.io.reading.names import Roster, one_each, positions, roster
from sdrank.io.reading.options import GROUPS, Layout, ReadOptions
from sdrank.io.reading.orders import beside_scores, in_order, pairs_of
from sdrank.io.reading.roles import roles_of
from sdrank.io.tables.columns import Column
from sdrank.io.tables.headings import WEAK, Side, words
from sdrank.io.tables.sources import TableSource, open_tables
from sdrank.io.tables.table import Table


def with_groups(ratings: Ratings, options: ReadOptions) -> Ratings:
    """The ratings with the groups, categories and other columns of the options' tables."""
    sources: Any = options.groups
    for table in (t for source in sources for t in open_tables(source, options.encoding, ())):
        ratings = _with_groups(ratings, table, options)
    for role in GROUPS:
        if getattr(options, role) is not None and getattr(ratings, role) is None:
            problem = f"No table has the column {getattr(options, role)!r}."
            cure = "Check the spelling of ", Use(**{role: ...}), "."
            raise InputError(problem, *cure, code="unknown-column")
    return ratings


def with_statements(ratings: Ratings, options: ReadOptions) -> Ratings:
    """The ratings with the options' rankings and comparisons, and without their conflicts."""
    if options.rankings is not None:
        ratings = _with_orders(ratings, options.rankings, "rankings", options)
    if options.comparisons is not None:
        ratings = _with_orders(ratings, options.comparisons, "comparisons", options)
    if options.conflicts is not None:
        for table in open_tables(options.conflicts, options.encoding, ()):
            ratings = _without_conflicts(ratings, table, options)
    return ratings


def _with_orders(
    ratings: Ratings, source: TableSource, layout: Layout, options: ReadOptions
) -> Ratings:
    shared = ("duplicates", "exact_names", "decimal", "encoding", "self_reviews")
    own = ReadOptions(layout=layout, **{name: getattr(options, name) for name in shared})
    other, spelt = collect([source], own)[0], []
    notices = [*ratings.notices, *other.notices]
    sides = {"Items": (ratings.items, other.items), "Judges": (ratings.judges, other.judges)}
    for kind, (known, names) in sides.items():
        # The other file takes the scores' spellings.
        at = positions(known, names.tolist(), options.exact_names)
        spelt.append(np.where(at < 0, names, np.append(known, "")[at]))
        if kind == "Items" and (at < 0).all():
            problem = f"{other.source} names no item of {ratings.source}."
            raise InputError(problem, "Check them.", code="no-shared-names", place=other.source)
        if list(names[at < 0]) not in ([], ["all"]):
            text = f"{kind} in {other.source} but not in {ratings.source}: {some(names[at < 0])}."
            notices.append(Notice(text, code="new-names", place=other.source))
    ratings = ratings.with_names(*spelt)
    item, judge = ratings.items.searchsorted(spelt[0]), ratings.judges.searchsorted(spelt[1])
    said, listed = other.comparisons, pairs_of(other, other.outstanding)
    if len(other):
        lists = ratings.with_reviews(item[other.item], judge[other.judge], other.score)
        said = beside_scores(lists, item[listed[0]], judge[listed[1]], ratings, options.unlisted)
    else:
        said = Comparisons(item[said.better], item[said.worse], judge[said.judge], said.margin)
    return replace(ratings, comparisons=in_order(ratings.comparisons, said), notices=tuple(notices))


def _naming(table: Table, side: Side, names: Names, options: ReadOptions) -> Column | None:
    """The column that names items or judges: as headed, or with the most of the scores' names."""

    def matches(column: Column) -> int:
        return int((positions(names, column.texts, options.exact_names) >= 0).sum())

    usual = (*map(table.get, getattr(options, side)), table.first(side), table.first("name"))
    # Numbers match ids by chance, and a judge may have an entrant's name.
    others = [c for c in table.headed("judge" if side == "item" else "item") if c.doubt < WEAK]
    rest = [c for c in table.columns if c.kind != "numbers" and c not in others]
    rest = [c for c in rest if 2 * matches(c) >= max(min(c.distinct, len(names)), 1)]
    return next((c for c in usual if c and matches(c)), max(rest, key=matches, default=None))


def _owners(column: Column, names: Names, options: ReadOptions) -> Roster:
    return Roster(names, positions(names, column.texts, options.exact_names)[column.codes])


def _with_groups(ratings: Ratings, table: Table, options: ReadOptions) -> Ratings:
    item = _naming(table, "item", ratings.items, options)
    judge = _naming(table, "judge", ratings.judges, options)
    sides = {role: side for role, side in zip(GROUPS, (item, judge, item), strict=True) if side}
    if not sides:
        problem = f"names no item or judge of {ratings.source}."
        cure = "It needs the columns item and group, or judge and group, with the scores' names."
        raise table.error(problem, cure, code="no-shared-names")
    stated: dict[str, Any] = {role: getattr(options, role) for role in GROUPS}
    roles = roles_of(table, ReadOptions(groups=options.groups, **stated))
    columns = {role: roles[role] for role in sides if role in roles}
    rest = [c for c in table.columns if c.heading and c not in (item, judge, *columns.values())]
    groups = [c for c in rest if words(c.heading) == "group"] or ([] if columns else rest)
    if len(groups) == 1 and len(set(sides.values())) == 1:
        unstated = [role for role in GROUPS[:2] if stated[role] is None]
        meant = ["category"] if words(groups[0].heading) == "category" else unstated
        columns |= {role: groups[0] for role in meant if role in sides}
    if not columns and not (item and rest):
        name = "Name it with ", Use(judge_group=...), "."
        raise table.lacking("column of groups", *name, code="unknown-column")
    if not columns:
        remedy = "Name one with ", Use(item_group=...), " or ", Use(category=...), "."
        text = f"{table.name} only describes the items: no column is taken for their groups."
        notice = Notice(text, *remedy, code="no-groups", place=table.name)
        ratings = replace(ratings, notices=(*ratings.notices, notice))
    for role, column in columns.items():
        ratings = _with_group(ratings, role, table, sides[role], column, options)
    each = {c.key: one_each(_owners(item, ratings.items, options), c) for c in rest} if item else {}
    if described := {key: texts for key, (texts, clashes) in each.items() if not len(clashes)}:
        old: Any = {} if ratings.item_columns is None else ratings.item_columns
        ratings = replace(ratings, item_columns=pd.DataFrame({**described, **old}, dtype=object))
    return ratings


def _with_group(
    ratings: Ratings, role: str, table: Table, side: Column, column: Column, options: ReadOptions
) -> Ratings:
    owners = _owners(side, ratings.judges if role == "judge_group" else ratings.items, options)
    notices = list(ratings.notices)
    values = roster(column, "group", options.exact_names, notices)
    found, clashes = one_each(owners, Column.of(values.each()))
    if (earlier := getattr(ratings, role)) is not None:
        differs = np.append((earlier != found) & (earlier != "") & (found != ""), False)
        clashes = np.append(clashes, np.flatnonzero(differs[owners.codes] & ~column.blank))
        found = np.where(differs[:-1] | (found == ""), earlier, found)
    for row in clashes[:1].tolist():
        problem = f"{side[row]!r} has {column[row]!r}, and elsewhere {found[owners.codes[row]]!r}."
        table.refuse(row, column, problem, "Make them agree.", code="two-groups")
    if len(lacking := owners.names[found == ""]):
        text = f"{table.name} has no {column.title} for {some(lacking)}."
        notices.append(Notice(text, code="no-group", place=table.name))
    changes: dict[str, Any] = {role: found, "notices": tuple(notices)}
    return replace(ratings, **changes)


def _without_conflicts(ratings: Ratings, table: Table, options: ReadOptions) -> Ratings:
    if marks := table.get("conflict"):
        table = table.without(marks.where(lambda text: text.lower() in ("no", "false", "0")))
    item = _naming(table, "item", ratings.items, options) or table.first("item")
    judge = _naming(table, "judge", ratings.judges, options) or table.first("judge")
    # Without headings, the first conflict would be taken for those.
    if item is None or judge is None or item is judge or judge.heading in ratings.judges:
        cure = "Give it those headings, and a row for each conflict."
        raise table.lacking("columns item and judge", cure, code="no-names")
    # An entrant who is in several categories has a conflict in each.
    entries = pd.DataFrame({"entrant": entrants_of(ratings), "item": ratings.items})
    entrants = _owners(item, entries["entrant"].to_numpy(), options)
    judges = _owners(judge, ratings.judges, options)
    listed = pd.DataFrame({"entrant": entrants.each(), "judge": judges.each()}).merge(entries)
    known = frozenset(filter(all, zip(listed["item"], listed["judge"], strict=True)))
    barred = pairs_of(ratings, known)

    def stands(item: Ints, judge: Ints) -> Mask:
        return ~np.isin(judge * len(entries) + item, barred[1] * len(entries) + barred[0])

    said, keep, notices = ratings.comparisons, stands(ratings.item, ratings.judge), []
    said = said.select(stands(said.better, said.judge) & stands(said.worse, said.judge))
    unknown = dict.fromkeys([*item.each()[entrants.codes < 0], *judge.each()[judges.codes < 0]])
    if any(unknown):
        text = f"{table.name} has names that the scores lack: {some(filter(None, unknown))}."
        notices.append(Notice(text, code="new-names", place=table.name))
    by = ratings.items[ratings.item[~keep]] + " by " + ratings.judges[ratings.judge[~keep]]
    if lost := len(by) + len(ratings.comparisons) - len(said):
        text = f"Left out {counted(lost, 'review')} for a conflict{': ' * len(by[:1])}{some(by)}."
        notices.append(Notice(text, code="conflicts", place=table.name))
    # A judge or an item with no review yet may be asked for one later.
    new = ((entrants.codes < 0) | (judges.codes < 0)) & ~(item.blank | judge.blank)
    conflicts = known | set(zip(item.each()[new], judge.each()[new], strict=True))
    return replace(
        ratings.select(keep),
        comparisons=said,
        conflicts=ratings.conflicts | conflicts,
        outstanding=ratings.outstanding - conflicts,
        notices=(*ratings.notices, *notices),
    )
