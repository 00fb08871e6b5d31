"""Files and DataFrames become Ratings: a reading is proposed for each table, and then applied."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sdrank.data.errors import InputError, counted, some
from sdrank.data.notices import Notice, Use
from sdrank.data.options import SettingsFile, takes
from sdrank.data.ratings import Origin, Ratings
from sdrank.io.competition import competition_of, score_files
from sdrank.io.reading.checks import check_scores
from sdrank.io.reading.collection import Part, collect, expanded, is_path
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.orders import as_comparisons
from sdrank.io.reading.rosters import read_table
from sdrank.io.reading.rounds import with_rounds
from sdrank.io.reading.second_files import with_groups, with_statements
from sdrank.io.tables.columns import name_key
from sdrank.io.tables.sources import TableSource

__all__ = [
    "ReadOptions",
    "Source",
    "TableSource",
    "check_scores",
    "files_of",
    "name_key",
    "read_ratings",
    "read_so_far",
    "read_table",
    "read_tables",
]

Source = Ratings | TableSource | Sequence[TableSource]
_OF_SECOND_FILES = {"groups", "conflicts", "rankings", "comparisons", "unlisted", "item", "judge"}
_OF_SECOND_FILES |= {"item_group", "judge_group", "category", "duplicates", "exact_names"}
_OF_SECOND_FILES |= {"decimal", "encoding"}


@takes(ReadOptions)
def read_ratings(source: Source, **given: Any) -> Ratings:
    """Read a long or wide table of scores, rankings or comparisons.

    `source` is a DataFrame; a CSV, Excel, OpenDocument or Parquet file; a folder or a list of
    those; a competition file; the name of an instance; or "-" for standard input. Ratings are
    returned as they are. The result's `summary` says what was read. A table with two plausible
    readings raises an InputError that shows the options for each.
    """
    ratings = read_so_far(source, **given)
    if not (isinstance(source, Ratings) or len(ratings) or len(ratings.comparisons)):
        problem = f"{ratings.source} has no scores."
        raise InputError(problem, "Add some.", code="no-scores", place=ratings.source)
    return ratings


def read_so_far(source: Source, **given: Any) -> Ratings:
    """As `read_ratings`, for a competition in which no score may have come in yet."""
    given = {name: value for name, value in given.items() if value is not None}
    if not isinstance(source, Ratings):
        return read_tables(source, given)[0]
    if not given:
        return source
    options = ReadOptions.of(None, **given)
    if unusable := {name: ... for name in given.keys() - _OF_SECOND_FILES if given[name]}:
        remedy = "Leave out ", Use(**unusable), "."
        raise InputError("These ratings are read already.", *remedy, code="bad-value")
    return replace(with_statements(with_groups(source, options), options), origin=None)


def read_tables(
    source: TableSource | Sequence[TableSource], given: Mapping[str, Any]
) -> tuple[Ratings, list[Part]]:
    """The ratings, and how each of their tables was read."""
    named, competition, sources = _resolved(source)
    options = ReadOptions.of(competition, **given)
    ratings, parts, left_out = collect(sources, options)
    reading, rounds = parts[0].reviews.reading, parts[0].options.rounds
    ratings = with_groups(ratings, options)
    if reading.layout == "rankings":
        # A ballot asks for the best few of all the items.
        unlisted = options.unlisted or ("below" if reading.slots[0].rank else None)
        ratings = with_statements(as_comparisons(with_rounds(ratings, rounds), unlisted), options)
    else:
        ratings = with_rounds(with_statements(ratings, options), rounds)

    return replace(
        ratings,
        summary=_summary(ratings, left_out),
        notices=(*ratings.notices, *_shortfalls(ratings)),
        competition=_with_defaults(competition, parts[0]),
        files=tuple(_files(competition, sources, options)),
        origin=_origin(named, given, options),
    ), parts


def files_of(source: TableSource | Sequence[TableSource]) -> list[str]:
    """The files that reading this would open: a folder's, or all that a competition file names."""
    competition = competition_of(source)
    sources = [*score_files(competition)] if competition else _resolved(source)[2]
    return _files(competition, sources, ReadOptions.of(competition))


def _resolved(source: Any) -> tuple[list[TableSource], SettingsFile | None, list[TableSource]]:
    """The sources as they were named, the competition file among them, and the scores' sources."""
    named = list(source) if isinstance(source, list | tuple) else [source]
    competition = next(filter(None, map(competition_of, named)), None)
    if competition is None:
        return named, None, named
    if len(named) > 1:
        problem = f"{competition.path} names its own files."
        raise InputError(problem, "Give it alone.", code="bad-value", place=str(competition.path))
    if not (files := score_files(competition)):
        problem, cure = f"{competition.path} names no scores.", 'Add a line: files = ["scores.csv"]'
        raise InputError(problem, cure, code="no-scores", place=str(competition.path))
    return named, competition, [*files]


def _files(
    competition: SettingsFile | None, sources: Sequence[TableSource], options: ReadOptions
) -> list[str]:
    own = [competition.path] if competition else []
    return [str(one) for one in (*own, *expanded(sources), *options.second_files) if is_path(one)]


def _origin(
    named: list[TableSource], given: Mapping[str, Any], options: ReadOptions
) -> Origin | None:
    if not all(map(is_path, (*named, *options.second_files))):
        return None

    def plain(value: Any) -> Any:
        if isinstance(value, list | tuple | set):
            return list(map(plain, value))
        return str(value) if isinstance(value, os.PathLike) else value

    return Origin(tuple(map(str, named)), {name: plain(value) for name, value in given.items()})


def _with_defaults(competition: SettingsFile | None, part: Part) -> SettingsFile | None:
    """The competition file's settings, with a score sheet's where it has none."""
    if not part.settings:
        return competition
    file = competition or SettingsFile(Path(part.table.source), {})
    solve = {**part.settings, **file.tables.get("solve", {})}
    return replace(file, tables={**file.tables, "solve": solve})


def _shortfalls(ratings: Ratings) -> Iterator[Notice]:
    active = np.zeros(len(ratings.judges), dtype=bool)
    active[ratings.judge] = active[ratings.comparisons.judge] = True
    if not ratings.rated.all():
        names = some(ratings.items[~ratings.rated], 10)
        yield Notice(f"Unrated, and so not ranked: {names}.", code="unrated")
    if not active.all():
        names = some(ratings.judges[~active], 10)
        yield Notice(f"Judges who gave no score: {names}.", code="idle-judges")
    if ratings.category is not None and (lacking := ratings.category == "").any():
        names = some(ratings.items[lacking])
        yield Notice(f"Ranked together for lack of a category: {names}.", code="no-category")
    for heading, cells in () if ratings.item_columns is None else ratings.item_columns.items():
        if (
            ratings.category is None
            and name_key(str(heading)) == "category"
            and cells.nunique() > 1
        ):
            remedy = "To rank within each, add ", Use(category=heading), "."
            yield Notice("The ranks are across all categories.", *remedy, code="all-categories")
    counts = ratings.reviews
    usual = np.median(counts[counts > 0]) if len(ratings) and ratings.reached is None else 0
    if len(few := np.flatnonzero((counts > 0) & (2 * counts <= min(usual, 4)) & (usual > 2))):
        # Those with the most extreme means are named, since they take places from others.
        few = few[np.argsort(-np.abs(ratings.means[few] - ratings.score.mean()), kind="stable")]
        named = (f"{ratings.items[at]} ({counts[at]})" for at in few)
        text = (
            f"Most items have {usual:.0f} reviews, and these rest on far fewer: {some(named, 10)}."
        )
        yield Notice(text, "Get more before they win or lose a place.", code="few-reviews")


def _summary(ratings: Ratings, left_out: list[str]) -> str:
    sizes = [(len(ratings), "score"), (len(ratings.comparisons), "comparison")]
    parts = [
        f"Read {ratings.source} as {ratings.summary}: "
        f"{' and '.join(counted(*size) for size in sizes if size[0]) or 'no scores'} "
        f"of {counted(len(ratings.items), 'item')} by {counted(len(ratings.judges), 'judge')}"
    ]
    if len(ratings):
        parts.append(f", from {ratings.score.min():g} to {ratings.score.max():g}")
    if left_out:
        parts.append(f"; left out {some(left_out, 8)}")
    return "".join(parts) + "."
