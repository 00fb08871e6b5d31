"""Groups, conflicts, rankings and comparisons that come beside the scores."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sdrank.data.arrays import Ints, Mask, Names
from sdrank.data.errors import InputError, counted, some
from sdrank.data.notices import Notice, Use
from sdrank.data.ratings import Comparisons, Ratings
from sdrank.io.reading.assembly import by_owner
from sdrank.io.reading.collection import collect
from sdrank.io.reading.long_tables import roles_of
from sdrank.io.reading.names import Roster, positions, roster
from sdrank.io.reading.options import Layout, ReadOptions
from sdrank.io.reading.orders import beside_scores, in_order, pairs_of
from sdrank.io.reading.reviews import Places
from sdrank.io.reading.structure import doubt, first_headed, is_numbers
from sdrank.io.tables.headings import WEAK, Role, words
from sdrank.io.tables.sources import TableSource, open_tables
from sdrank.io.tables.table import Column, Table

_GROUPS = ("item_group", "judge_group", "category")


def with_groups(ratings: Ratings, options: ReadOptions) -> Ratings:
    """The ratings with the groups, categories and other columns of the options' tables."""
    sources: Any = options.groups
    for source in sources:
        for table in open_tables(source, options.encoding, ()):
            ratings = _with_groups(ratings, table, options)
    for field in _GROUPS:
        if getattr(options, field) is not None and getattr(ratings, field) is None:
            raise InputError(
                f"No table has the column {getattr(options, field)!r}.",
                *("Check the spelling of ", Use(**{field: ...}), "."),
                code="unknown-column",
            )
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


def _noting(ratings: Ratings, *notices: Notice) -> Ratings:
    return replace(ratings, notices=(*ratings.notices, *notices))


def _with_orders(
    ratings: Ratings, source: TableSource, layout: Layout, options: ReadOptions
) -> Ratings:
    shared = ("duplicates", "exact_names", "decimal", "encoding", "self_reviews")
    own = ReadOptions(layout=layout, **{name: getattr(options, name) for name in shared})
    other, _, _ = collect([source], own)
    notices = list(other.notices)

    item = positions(ratings.items, other.items.tolist(), options.exact_names)
    judge = positions(ratings.judges, other.judges.tolist(), options.exact_names)
    if not (item >= 0).any():
        problem = f"{other.source} names no item of {ratings.source}."
        raise InputError(problem, "Use the same names.", code="no-shared-names", place=other.source)
    for kind, new in (("Items", other.items[item < 0]), ("Judges", other.judges[judge < 0])):
        if len(new) and list(new) != ["all"]:
            text = f"{kind} in {other.source} but not in {ratings.source}: {some(new)}."
            notices.append(Notice(text, code="new-names", place=other.source))
    # The other file takes the scores' spellings, in their order.
    items = np.where(item < 0, other.items, np.append(ratings.items, "")[item])
    judges = np.where(judge < 0, other.judges, np.append(ratings.judges, "")[judge])
    ratings = ratings.with_names(items, judges)
    item, judge = ratings.items.searchsorted(items), ratings.judges.searchsorted(judges)
    said, listed = other.comparisons, pairs_of(other, other.outstanding)
    if len(other):
        lists = ratings.with_reviews(item[other.item], judge[other.judge], other.score)
        said = beside_scores(lists, item[listed[0]], judge[listed[1]], ratings, options.unlisted)
    else:
        said = Comparisons(item[said.better], item[said.worse], judge[said.judge], said.margin)
    return _noting(replace(ratings, comparisons=in_order(ratings.comparisons, said)), *notices)


def _naming(table: Table, role: Role, names: Names, options: ReadOptions) -> Column | None:
    """The column that names items or judges: the one with the most names that the scores have."""

    def matches(column: Column) -> int:
        return int((positions(names, column.labels.texts, options.exact_names) >= 0).sum())

    named = options.item if role is Role.ITEM else options.judge
    for usual in (
        *map(table.get, named),
        first_headed(table, role),
        first_headed(table, Role.NAME),
    ):
        if usual and matches(usual):
            return usual
    other = first_headed(table, Role.JUDGE if role is Role.ITEM else Role.ITEM)
    # Numbers match ids by chance.
    rest = [c for c in table.columns if not is_numbers(c) and (c is not other or doubt(c) >= WEAK)]
    best = max(rest, key=matches, default=None)
    return best if best and 2 * matches(best) >= max(min(best.distinct, len(names)), 1) else None


def _owners(column: Column, names: Names, options: ReadOptions) -> Roster:
    found = positions(names, column.labels.texts, options.exact_names)
    return Roster(names, found[column.labels.codes], [])


def _with_groups(ratings: Ratings, table: Table, options: ReadOptions) -> Ratings:
    item = _naming(table, Role.ITEM, ratings.items, options)
    judge = _naming(table, Role.JUDGE, ratings.judges, options)
    if item is None and judge is None:
        raise InputError(
            f"{table.name} names no item or judge of {ratings.source}.",
            "It needs the columns item and group, or judge and group, with the scores' names.",
            code="no-shared-names",
            place=table.name,
        )
    stated: dict[str, Any] = {field: getattr(options, field) for field in _GROUPS}
    roles = roles_of(table, ReadOptions(groups=options.groups, **stated))
    sides = {"item_group": item, "judge_group": judge, "category": item}
    columns = {field: roles[field] for field, side in sides.items() if side and field in roles}
    rest = [c for c in table.columns if c.heading and c not in (item, judge, *columns.values())]
    groups = [column for column in rest if words(column.heading) == "group"]
    groups = groups or ([] if columns else rest)
    if len(groups) == 1 and (item is None or judge is None or item is judge):
        is_category = words(groups[0].heading) == "category"
        if item and (is_category or options.item_group is None):
            columns["category" if is_category else "item_group"] = groups[0]
        if judge and not is_category and options.judge_group is None:
            columns["judge_group"] = groups[0]
    if not columns and not (item and rest):
        raise InputError(
            f"{table.name} does not say which column has the groups. {table.listing()}",
            *("Name it with ", Use(judge_group=...), "."),
            code="unknown-column",
            place=table.name,
        )
    if not columns:
        remedy = "Name one with ", Use(item_group=...), " or ", Use(category=...), "."
        text = f"{table.name} only describes the items: no column is taken for their groups."
        ratings = _noting(ratings, Notice(text, *remedy, code="no-groups", place=table.name))
    for field, column in columns.items():
        side = sides[field]
        assert side is not None
        names = ratings.judges if field == "judge_group" else ratings.items
        ratings = _with_group(ratings, field, _owners(side, names, options), table, column, options)
    return _with_columns(ratings, _owners(item, ratings.items, options), rest) if item else ratings


def _with_group(
    ratings: Ratings, field: str, owners: Roster, table: Table, column: Column, options: ReadOptions
) -> Ratings:
    values = roster(column.labels, options.exact_names)
    found = by_owner(owners, values, table.name, Places.of(table, column), field)
    if (earlier := getattr(ratings, field)) is not None:
        if (clash := (earlier != found) & (earlier != "") & (found != "")).any():
            place = f"{table.name}, column {column.title}"
            problem = f"{place}: another table says otherwise of {some(owners.names[clash])}."
            raise InputError(problem, "Make them agree.", code="two-groups", place=place)
        found = np.where(found == "", earlier, found)
    notices = list(values.notices("group"))
    if len(lacking := owners.names[found == ""]):
        text = f"{table.name} has no {column.title} for {some(lacking)}."
        notices.append(Notice(text, code="no-group", place=table.name))
    changes: dict[str, Any] = {field: found}
    return _noting(replace(ratings, **changes), *notices)


def _with_columns(ratings: Ratings, owners: Roster, columns: list[Column]) -> Ratings:
    """The ratings with those of a table's columns that have one value for each item."""
    cells = {c.key: np.array(c.labels.texts, dtype=object)[c.labels.codes] for c in columns}
    by_item = pd.DataFrame(cells, owners.codes, dtype=object).groupby(level=0)
    found = by_item.first().loc[:, by_item.nunique().loc[0:].le(1).all()]
    found = found.reindex(range(len(ratings.items)), fill_value="")
    if ratings.item_columns is not None:
        found = found.assign(**{str(name): old for name, old in ratings.item_columns.items()})
    return replace(ratings, item_columns=found) if found.shape[1] else ratings


def _without_conflicts(ratings: Ratings, table: Table, options: ReadOptions) -> Ratings:
    item = _naming(table, Role.ITEM, ratings.items, options) or first_headed(table, Role.ITEM)
    judge = _naming(table, Role.JUDGE, ratings.judges, options) or first_headed(table, Role.JUDGE)
    if item is None or judge is None or item is judge:
        problem = f"{table.name} needs the columns item and judge, with a row for each conflict."
        raise InputError(problem, table.listing(), code="no-names", place=table.name)
    # An entrant who is in several categories has a conflict in each.
    entrants = ratings.items.copy()
    if ratings.category is not None:
        entrants[:] = [
            n.removesuffix(f" ({c})") for n, c in zip(entrants, ratings.category, strict=True)
        ]
    names, entrant = np.unique(entrants, return_inverse=True)
    items, judges = (
        _owners(item, names, options).codes,
        _owners(judge, ratings.judges, options).codes,
    )
    unknown = [*item.labels.take(items < 0).texts, *judge.labels.take(judges < 0).texts]
    is_new = ((items < 0) | (judges < 0)) & ~(item.labels.blank | judge.labels.blank)
    listed = pd.DataFrame({"entrant": items, "judge": judges})[judges >= 0]
    pairs = listed.merge(pd.DataFrame({"entrant": entrant, "item": np.arange(len(entrant))}))
    items, judges = pairs["item"].to_numpy(), pairs["judge"].to_numpy()

    def barred(item: Ints, judge: Ints) -> Mask:
        count = len(ratings.items)
        return np.isin(judge * count + item, judges * count + items)

    said = ratings.comparisons
    keep = ~barred(ratings.item, ratings.judge)
    stands = ~(barred(said.better, said.judge) | barred(said.worse, said.judge))
    notices = []
    if any(unknown):
        text = f"{table.name} has names that the scores lack: {some(filter(None, unknown))}."
        notices.append(Notice(text, code="new-names", place=table.name))
    if not keep.all():
        by = ratings.items[ratings.item[~keep]] + " by " + ratings.judges[ratings.judge[~keep]]
        text = f"Left out {counted(len(by), 'review')} for a conflict: {some(by)}."
        notices.append(Notice(text, code="conflicts", place=table.name))
    if not stands.all():
        text = f"Left out {counted(int((~stands).sum()), 'comparison')} for a conflict."
        notices.append(Notice(text, code="conflicts", place=table.name))
    conflicts = set(zip(ratings.items[items], ratings.judges[judges], strict=True))
    # A judge or an item with no review yet may be asked for one later.
    conflicts |= {(item.labels[row], judge.labels[row]) for row in np.flatnonzero(is_new).tolist()}
    cleared = replace(
        ratings.select(keep),
        comparisons=said.select(stands),
        conflicts=ratings.conflicts | conflicts,
        outstanding=ratings.outstanding - conflicts,
    )
    return _noting(cleared, *notices)
