"""Sheets with items down one side and judges along the other."""

import re
from itertools import compress

import numpy as np

from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError, some
from sdrank.io.reading.columns import traits_of, unused
from sdrank.io.reading.header import LEVELS
from sdrank.io.reading.headings import (
    bracketed,
    is_criterion,
    is_summary,
    may_be_person,
    mentions_total,
    names_a_judge,
)
from sdrank.io.reading.margins import (
    continues_summaries,
    margins_by_label,
    margins_by_value,
)
from sdrank.io.reading.options import Options
from sdrank.io.reading.reviews import Places, Reviews, spot_of
from sdrank.io.reading.scores import numbers_in, recusals
from sdrank.io.reading.split_headings import Split, short_names, split_headings
from sdrank.io.reading.strangers import scores_like_the_rest, strangers
from sdrank.io.reading.table import Column, Labels, NoScoresError, Table, folded
from sdrank.io.reading.wide_rows import named_rows, no_scores, stacked

_TOTAL = re.compile(r"total|overall|final", re.IGNORECASE)
_RANK = re.compile(r"\brank(ing)?\b", re.IGNORECASE)


def read_wide(table: Table, side: Column, items_in_rows: bool, options: Options) -> Reviews:
    """The reviews of a sheet whose rows are named in the column `side`."""
    if options.confidence is not None:
        raise InputError(f"{table.name} is a wide sheet, and --confidence needs a long table.")
    rows, dropped = named_rows(table, side, items_in_rows, options)
    if not rows.all():
        at = table.columns.index(side)
        table = table.take(np.flatnonzero(rows))
        side = table.columns[at]
    owners = (side.labels, None) if items_in_rows else (None, side.labels)
    traits = traits_of(table, options, *owners)
    described = [side, *(trait.column for trait in traits)]
    columns, split = _columns(table, described, items_in_rows, options)
    marks, across, spots = _marks(table, columns, split, options)
    row, place = np.nonzero(~np.isnan(marks).all(axis=2))
    down = Labels(side.labels.codes[row], side.labels.texts)
    along = Labels(place, across)
    used = [column for spot in spots for column in spot]
    recused = [
        (side.labels[row], name)
        for name, spot in zip(across, spots, strict=True)
        for column in spot
        for row in recusals(column)
    ]
    kinds = ("items", "judges") if items_in_rows else ("judges", "items")
    layout = f"a wide sheet with {kinds[0]} in rows and {kinds[1]} in columns"
    notices = []
    if split and len(split.chosen) > 1:
        layout += f" ({', '.join(f'{name!r} × {weight:g}' for name, weight in split.chosen)})"
        if not options.score:
            notices.append(
                f"The criteria {some(name for name, _ in split.chosen)} count equally. "
                "--score NAME=WEIGHT chooses and weighs them."
            )
    return Reviews(
        table.source,
        *((down, along) if items_in_rows else (along, down)),
        marks[row, place],
        split.chosen if split else (("score", 1.0),),
        Places(table.lines[row], place, [spot_of(table, spot) for spot in spots]),
        layout,
        are_ranks=options.layout == "rankings" or all(_RANK.search(c.heading) for c in used),
        traits=traits,
        left_out=unused(table, {*described, *used}) + dropped,
        notices=notices,
        conflicts=recused if items_in_rows else [(item, judge) for judge, item in recused],
    )


def _columns(
    table: Table, described: list[Column], items_in_rows: bool, options: Options
) -> tuple[list[Column], Split | None]:
    """The columns of scores, and how their headings divide if they do."""
    named = [table.get(heading) for heading, _ in options.score]
    if named and all(named):
        if any(weight != 1 for _, weight in options.score):
            raise InputError(
                f"{table.name} has no judge column, so --score picks the judges' columns, which "
                "take no weights. If these are criteria, name the judge column with --judge."
            )
        return [column for column in named if column], None
    columns = [c for c in table.columns if c not in described and _may_hold_scores(c, described[0])]
    margins = margins_by_label([column.heading for column in columns], items_in_rows)
    for at, column in enumerate(columns):
        margins[at] |= LEVELS in column.heading and any(
            map(is_summary, column.heading.split(LEVELS))
        )
        if any(folded(name) in folded(column.heading) for name, _ in options.score):
            margins[at] = is_summary(column.heading) and LEVELS not in column.heading
    margins &= ~_namesakes(columns, margins, items_in_rows)
    kept = list(compress(columns, ~margins))
    columns = kept if any(c.numeric_share > 0 for c in kept) else _own_totals(table, columns)
    split = split_headings(table.name, [column.heading for column in columns], options)
    if split:
        return columns, split
    for heading, _ in options.score:
        table.find(heading, "--score")
    return _plain_columns(table, columns, bool(margins.any()), items_in_rows, options), None


def _namesakes(columns: list[Column], margins: Mask, items_in_rows: bool) -> Mask:
    """The margins that are a judge called Price, or an item called Seed in among the items."""
    kept = [c for c in compress(columns, ~margins) if c.heading]
    kept = [column for column in kept if not continues_summaries(column.heading)]
    headings = [column.heading for column in columns]

    def is_namesake(column: Column) -> bool:
        if items_in_rows:
            return may_be_person(column.heading) and scores_like_the_rest(
                stacked([column])[:, 0], stacked(kept)
            )
        is_between = kept[0].position < column.position < kept[-1].position
        is_word = column.heading.isalpha() and not mentions_total(column.heading)
        return is_between and is_word and headings.count(column.heading) == 1

    found = np.zeros_like(margins)
    if kept:
        found[margins] = [is_namesake(column) for column in compress(columns, margins)]
    return found


def _own_totals(table: Table, columns: list[Column]) -> list[Column]:
    """The columns such as 'Kim total' or 'Rank [Otter]', in a sheet that has no other scores."""
    inner = bracketed([column.heading for column in columns])
    found = [c for c in columns if c.heading in inner]
    found = found or [c for c in columns if not is_summary(c.heading) and _TOTAL.search(c.heading)]
    if not any(column.numeric_share > 0 for column in found):
        raise no_scores(table)
    return found


def _may_hold_scores(column: Column, side: Column) -> bool:
    """Not a column of text, an empty edge, or the rows' numbers."""
    if column.numeric_share <= 0.2 and not names_a_judge(column.heading):
        return False
    if column.position < side.position and not names_a_judge(column.heading):
        counts = column.numbers[1:] == column.numbers[:-1] + 1
        if not column.heading or (len(counts) > 1 and counts.all()):
            return False
    return bool(column.heading) or column.numeric_share > 0


def _plain_columns(
    table: Table, columns: list[Column], summarised: bool, items_in_rows: bool, options: Options
) -> list[Column]:
    """The columns that are each one judge or item, going by their numbers."""
    headings = [column.heading for column in columns]
    derived = margins_by_value(
        table.name, headings, stacked(columns), summarised, bool(options.layout)
    )
    columns = list(compress(columns, ~derived))
    for column in columns:
        if not column.heading:
            row = int(np.isfinite(column.numbers).argmax())
            table.refuse(row, column, "this column has no heading. Give it one, or delete it.")
    if not items_in_rows:
        return columns
    if not options.layout and 2 * sum(is_criterion(c.heading) for c in columns) > len(columns):
        raise NoScoresError(
            f"{table.name}: {some(column.title for column in columns)} look like criteria, and no "
            "column names the judge. Name it with --judge COL, or add --layout items-in-rows to "
            "count each column as a judge."
        )
    odd = strangers(table, columns, stacked(columns), bool(options.layout))
    return list(compress(columns, ~odd))


def _marks(
    table: Table, columns: list[Column], split: Split | None, options: Options
) -> tuple[Floats, list[str], list[list[Column]]]:
    """The scores as rows × names × criteria; those names; and each one's columns."""
    if split is None:
        names = short_names([column.heading for column in columns])
        marks = numbers_in(table, columns, options.decimal)[:, :, None]
        return marks, names, [[column] for column in columns]
    place = {name: at for at, name in enumerate(dict.fromkeys(split.names))}
    marks = np.full((len(table), len(place), len(split.chosen)), np.nan)
    spots: list[list[Column]] = [[] for _ in place]
    for depth, (criterion, _) in enumerate(split.chosen):
        found = [at for at, name in enumerate(split.criteria) if folded(name) == folded(criterion)]
        owners = [place[split.names[at]] for at in found]
        marks[:, owners, depth] = numbers_in(table, [columns[at] for at in found], options.decimal)
        for at, owner in zip(found, owners, strict=True):
            spots[owner].append(columns[at])
    return marks, list(place), spots
