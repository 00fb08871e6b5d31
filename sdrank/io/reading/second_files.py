"""Groups, conflicts, rankings and comparisons that come beside the scores."""

from dataclasses import replace

import numpy as np

from sdrank.data.arrays import Ints, Names
from sdrank.data.errors import InputError, counted, some
from sdrank.data.ratings import Comparisons, Ratings
from sdrank.io.reading.assembly import with_traits
from sdrank.io.reading.columns import doubt, names_column, traits_of
from sdrank.io.reading.headings import WEAK, Role, words
from sdrank.io.reading.main_table import read_source
from sdrank.io.reading.names import positions
from sdrank.io.reading.options import Layout, Options, TableSource
from sdrank.io.reading.orders import from_lists, in_order
from sdrank.io.reading.reviews import Trait
from sdrank.io.reading.sources import open_tables
from sdrank.io.reading.table import Column, Table


def with_second_files(ratings: Ratings, options: Options) -> Ratings:
    """The ratings with whatever the options' other files add."""
    if options.rankings is not None:
        ratings = _with_orders(ratings, options.rankings, "rankings", options)
    if options.comparisons is not None:
        ratings = _with_orders(ratings, options.comparisons, "comparisons", options)
    for source in options.groups:
        for table in open_tables(source, options.encoding, ()):
            ratings = _with_groups(ratings, table, options)
    for field in ("item_group", "judge_group", "category"):
        if getattr(options, field) is not None and getattr(ratings, field) is None:
            raise InputError(
                f"Neither {ratings.source} nor the --groups file has the column "
                f"{getattr(options, field)!r} for --{field.replace('_', '-')}. Check the spelling."
            )
    if options.conflicts is not None:
        for table in open_tables(options.conflicts, options.encoding, ()):
            ratings = _without_conflicts(ratings, table, options)
    return ratings


def _noting(ratings: Ratings, *notices: str) -> Ratings:
    return replace(ratings, notices=(*ratings.notices, *notices))


def _with_orders(
    ratings: Ratings, source: TableSource, layout: Layout, options: Options
) -> Ratings:
    other, _, left_out = read_source(source, replace(options.for_second_file(), layout=layout))
    notices = list(other.notices)
    if left_out:
        notices.append(f"Left out of {other.source}: {some(left_out, 12)}.")
    item = positions(ratings.items, other.items.tolist(), options.exact_names)
    judge = positions(ratings.judges, other.judges.tolist(), options.exact_names)
    if not (item >= 0).any():
        raise InputError(f"{other.source} names no item of {ratings.source}. Use the same names.")
    for kind, new in (("Items", other.items[item < 0]), ("Judges", other.judges[judge < 0])):
        if len(new) and list(new) != ["all"]:
            notices.append(f"{kind} in {other.source} but not in {ratings.source}: {some(new)}.")
    items, judges = (
        np.union1d(ratings.items, other.items[item < 0]),
        np.union1d(ratings.judges, other.judges[judge < 0]),
    )
    other = replace(
        other,
        items=np.where(item < 0, other.items, ratings.items[item]),
        judges=np.where(judge < 0, other.judges, ratings.judges[judge]),
    )
    ratings, other = _renumbered(ratings, items, judges), _renumbered(other, items, judges)
    added = from_lists(other, ratings) if layout == "rankings" else other.comparisons
    return _noting(replace(ratings, comparisons=in_order(ratings.comparisons, added)), *notices)


def _renumbered(ratings: Ratings, items: Names, judges: Names) -> Ratings:
    """The same ratings within longer lists of names."""
    item, judge = np.searchsorted(items, ratings.items), np.searchsorted(judges, ratings.judges)

    def widened(values: Names | None, places: Ints, count: int) -> Names | None:
        if values is None:
            return None
        wider = np.full(count, "", dtype=object)
        wider[places] = values
        return wider

    said = ratings.comparisons
    return replace(
        ratings,
        items=items,
        judges=judges,
        item=item[ratings.item],
        judge=judge[ratings.judge],
        item_group=widened(ratings.item_group, item, len(items)),
        judge_group=widened(ratings.judge_group, judge, len(judges)),
        category=widened(ratings.category, item, len(items)),
        comparisons=Comparisons(
            item[said.better], item[said.worse], judge[said.judge], said.margin
        ),
    )


def _naming(table: Table, role: Role, names: Names, options: Options) -> Column | None:
    """The column that names items or judges: the one with the most names that the scores have."""

    def matches(column: Column) -> int:
        return int((positions(names, column.labels.texts, options.exact_names) >= 0).sum())

    named = options.item if role is Role.ITEM else options.judge
    usual = (table.get(named) if named is not None else None) or names_column(table, role)
    if usual and matches(usual):
        return usual
    other = names_column(table, Role.JUDGE if role is Role.ITEM else Role.ITEM)
    # Numbers match ids by chance.
    rest = [c for c in table.columns if not c.numeric_share >= 0.5]
    rest = [c for c in rest if c is not other or doubt(c) >= WEAK]
    best = max(rest, key=matches, default=None)
    return best if best and 2 * matches(best) >= max(min(best.distinct, len(names)), 1) else None


def _with_groups(ratings: Ratings, table: Table, options: Options) -> Ratings:
    item = _naming(table, Role.ITEM, ratings.items, options)
    judge = _naming(table, Role.JUDGE, ratings.judges, options)
    if item is None and judge is None:
        raise InputError(
            f"{table.name} names no item or judge of {ratings.source}. It needs the columns item "
            "and group, or judge and group, with the same names as the scores."
        )
    traits = traits_of(
        table, options, item.labels if item else None, judge.labels if judge else None
    )
    rest = [c for c in table.columns if c not in (item, judge, *(t.column for t in traits))]
    rest = [column for column in rest if column.heading]
    groups = [column for column in rest if words(column.heading) == "group"]
    if not traits:
        groups = groups or rest
    if len(groups) == 1 and (item is None or judge is None or item is judge):
        is_category = words(groups[0].heading) == "category"
        if item and (is_category or options.item_group is None):
            traits.append(
                Trait("category" if is_category else "item_group", item.labels, table, groups[0])
            )
        if judge and not is_category and options.judge_group is None:
            traits.append(Trait("judge_group", judge.labels, table, groups[0]))
    if not traits:
        raise InputError(
            f"{table.name} does not say which column has the groups. {table.listing()} "
            "Name it with --item-group, --judge-group or --category."
        )
    ratings = with_traits(ratings, traits, options, {})
    for trait in traits:
        names = ratings.judges if trait.field == "judge_group" else ratings.items
        lacking = names[getattr(ratings, trait.field) == ""]
        if len(lacking):
            ratings = _noting(
                ratings, f"{table.name} has no {trait.column.title} for {some(lacking)}."
            )
    return ratings


def _without_conflicts(ratings: Ratings, table: Table, options: Options) -> Ratings:
    item = _naming(table, Role.ITEM, ratings.items, options) or names_column(table, Role.ITEM)
    judge = _naming(table, Role.JUDGE, ratings.judges, options) or names_column(table, Role.JUDGE)
    if item is None or judge is None or item is judge:
        raise InputError(
            f"{table.name} needs the columns item and judge, with a row for each conflict. "
            + table.listing()
        )
    codes, unknown = [], []
    for column, names in ((item, ratings.items), (judge, ratings.judges)):
        found = positions(names, column.labels.texts, options.exact_names)
        codes.append(found[column.labels.codes])
        unknown += [text for text, at in zip(column.labels.texts, found, strict=True) if at < 0]
    known = (codes[0] >= 0) & (codes[1] >= 0)
    items, judges = codes[0][known], codes[1][known]

    def barred(item: Ints, judge: Ints) -> np.ndarray:
        count = len(ratings.items)
        return np.isin(judge * count + item, judges * count + items)

    said = ratings.comparisons
    keep = ~barred(ratings.item, ratings.judge)
    stands = ~(barred(said.better, said.judge) | barred(said.worse, said.judge))
    notices = []
    if any(unknown):
        notices.append(
            f"{table.name} has names that the scores lack: {some(filter(None, unknown))}."
        )
    if not keep.all():
        pairs = zip(ratings.item[~keep], ratings.judge[~keep], strict=True)
        listed = some(f"{ratings.items[i]} by {ratings.judges[j]}" for i, j in pairs)
        notices.append(
            f"Left out {counted(int((~keep).sum()), 'review')} for a conflict: {listed}."
        )
    if not stands.all():
        notices.append(f"Left out {counted(int((~stands).sum()), 'comparison')} for a conflict.")
    conflicts = frozenset(zip(ratings.items[items], ratings.judges[judges], strict=True))
    cleared = replace(
        ratings.select(keep),
        comparisons=said.select(stands),
        conflicts=ratings.conflicts | conflicts,
    )
    return _noting(cleared, *notices)
