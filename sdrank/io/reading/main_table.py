"""The reviews of a source, from the sheet or sheets that hold them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sdrank.data.errors import InputError, some
from sdrank.data.ratings import Ratings
from sdrank.io.reading.assembly import assemble
from sdrank.io.reading.columns import headed
from sdrank.io.reading.headings import Role, is_summary, names_a_judge
from sdrank.io.reading.layouts import read_reviews
from sdrank.io.reading.options import Options, TableSource
from sdrank.io.reading.orders import holds_comparisons, read_comparisons
from sdrank.io.reading.reviews import Reviews, joined
from sdrank.io.reading.sources import open_tables
from sdrank.io.reading.table import NoScoresError, Table, folded


def read_source(source: TableSource, options: Options) -> tuple[Ratings, bool, list[str]]:
    """The ratings; whether their scores are ranks; and what was left out."""
    tables = open_tables(source, options.encoding, options.sheet)
    left_out = _ignored_columns(tables, options)
    if options.ignore or options.missing:
        tables = [table.adjusted(options.ignore, options.missing) for table in tables]
    first = tables[0]
    if options.layout == "comparisons" or (
        options.layout is None and not options.score and holds_comparisons(first)
    ):
        ratings, unused = read_comparisons(first, options)
        others = [f"sheet {table.sheet!r}" for table in tables[1:]]
        return ratings, False, left_out + unused + others
    if options.sheet:
        reviews = joined([_own_sheet(table, options, len(tables) > 1) for table in tables])
        sheets = [table.sheet for table in tables if table.sheet]
    elif len(tables) == 1:
        reviews, sheets = read_reviews(first, options), [first.sheet] if first.sheet else []
    else:
        reviews, sheet = _only_sheet(tables, options)
        sheets = [sheet]
        left_out += [f"sheet {table.sheet!r}" for table in tables if table.sheet != sheet]
    remarks = [f"sheet {some(map(repr, sheets))}"] * bool(sheets) + list(first.remarks)
    ratings = assemble(replace(reviews, layout=", ".join([reviews.layout, *remarks])), options)
    left_out += reviews.left_out
    _require_ignored(ratings, left_out, options)
    return ratings, reviews.are_ranks, left_out


def _ignored_columns(tables: Sequence[Table], options: Options) -> list[str]:
    unwanted = set(map(folded, options.ignore))
    if not unwanted:
        return []
    titles = (c.title for table in tables for c in table.columns if folded(c.heading) in unwanted)
    return list(dict.fromkeys(titles))


def _require_ignored(ratings: Ratings, left_out: list[str], options: Options) -> None:
    """A misspelt name would leave in what the user meant to leave out."""
    for name in options.ignore:
        if not any(folded(text).endswith(folded(repr(name))) for text in left_out):
            raise InputError(
                f"{ratings.source} has no column or row {name!r} for --ignore. Check the spelling."
            )


def _own_sheet(table: Table, options: Options, one_of_several: bool) -> Reviews:
    """The sheet's reviews. One that names no judge is the work of the judge it is named after."""
    may_be_judge = one_of_several and options.judge is None and not is_summary(table.sheet)
    as_judge = replace(options, judge="sheet", layout=options.layout or "long")
    criteria = options.score and not any(names_a_judge(name) for name, _ in options.score)
    if may_be_judge and criteria and not headed(table, Role.JUDGE):
        return read_reviews(table, as_judge)
    try:
        return read_reviews(table, options)
    except NoScoresError:
        if not may_be_judge:
            raise
        return read_reviews(table, as_judge)


def _only_sheet(tables: Sequence[Table], options: Options) -> tuple[Reviews, str]:
    """The reviews of the one sheet that has any. A sheet with a bad cell still counts as one."""
    outcomes: dict[str, Reviews | InputError] = {}
    for table in tables:
        try:
            reviews = read_reviews(table, options)
            if not np.isnan(reviews.marks).all():
                outcomes[table.sheet] = reviews
        except NoScoresError:
            continue
        except InputError as error:
            outcomes[table.sheet] = error
    if len(outcomes) != 1:
        names = some(map(repr, outcomes or (table.sheet for table in tables)), 12)
        found = (
            "scores on several sheets" if outcomes else "no sheet that is a whole table of scores"
        )
        raise InputError(
            f"{tables[0].source} has {found}: {names}. Choose with --sheet NAME, which can be "
            "repeated, or add --sheet all. A sheet without judges counts as the judge it is named "
            "after."
        )
    ((sheet, outcome),) = outcomes.items()
    if isinstance(outcome, InputError):
        raise outcome
    return outcome, sheet
