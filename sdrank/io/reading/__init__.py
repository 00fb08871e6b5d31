"""Files and DataFrames become Ratings."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from sdrank.data.errors import InputError, counted, some
from sdrank.data.notices import Notice
from sdrank.data.ratings import Ratings
from sdrank.io.competition import competition_of, score_files
from sdrank.io.reading.checks import check_scores
from sdrank.io.reading.main_table import read_source
from sdrank.io.reading.options import Keywords, TableSource, checked
from sdrank.io.reading.orders import from_lists
from sdrank.io.reading.rosters import read_table
from sdrank.io.reading.second_files import with_second_files

__all__ = ["Source", "check_scores", "read_ratings", "read_table"]

Source = Ratings | TableSource
_OF_A_TABLE = ("score", "confidence", "layout", "ignore", "sheet", "missing")


def read_ratings(source: Source, **keywords: Unpack[Keywords]) -> Ratings:
    """Read a long or wide table of scores, rankings or comparisons.

    `source` is a DataFrame, a CSV, Excel, OpenDocument or Parquet file, the name of an instance,
    or "-" for standard input. Ratings are returned as they are. The result's `summary` says what
    was read. A table with two plausible readings raises an InputError that names the keyword that
    settles it. Each keyword is the command-line option of the same name:

    item, judge: the columns of names.
    score: a column, several, or {column: weight} for a weighted mean of criteria.
    confidence: the column of each review's weight; by default, one named `weight`.
    item_group, judge_group, category: columns, here or in `groups`. Ranks are within categories.
    layout: "long", "items-in-rows", "judges-in-rows", "rankings" or "comparisons".
    ignore: columns, or rows of a wide sheet, to leave out.
    sheet: the sheets to read, or "all".
    duplicates: "refuse", "last" or "mean", where a judge scored an item twice.
    exact_names: keep apart names that differ only in case or spacing.
    missing: more marks for "no score".
    decimal, encoding: how the text is written, where that cannot be told.
    groups, conflicts, rankings, comparisons: further files or DataFrames.
    """
    if competition := competition_of(source):
        stated: Any = {**competition.tables.get("read", {}), **keywords}
        ratings = read_ratings(score_files(competition)[0], **stated)
        return replace(ratings, competition=competition)
    options = checked(keywords)
    if isinstance(source, Ratings):
        if unusable := [name for name in _OF_A_TABLE if getattr(options, name)]:
            raise InputError(f"These ratings are read already. Leave out {some(unusable)}.")
        if not keywords:
            return source
        source = with_second_files(source, options)
        return replace(source, notices=_objects(source.notices))
    ratings, are_ranks, left_out = read_source(source, options)
    if are_ranks:
        unscored = ratings.select(np.zeros(len(ratings), dtype=bool))
        ratings = replace(unscored, comparisons=from_lists(ratings))
    ratings = with_second_files(ratings, options)
    if not len(ratings) and not len(ratings.comparisons):
        raise InputError(f"{ratings.source}, read as {ratings.summary}, has no scores. Add some.")
    notices = [*ratings.notices, *_absences(ratings)]
    if left_out:
        notices.insert(0, f"Not counted as scores: {some(left_out, 20)}.")
    return replace(ratings, summary=_summary(ratings, left_out), notices=_objects(notices))


def _objects(notices: Iterable[object]) -> tuple[Notice, ...]:
    return tuple(n if isinstance(n, Notice) else Notice(str(n), code="reading") for n in notices)


def _absences(ratings: Ratings) -> list[str]:
    active = np.zeros(len(ratings.judges), dtype=bool)
    active[ratings.judge] = active[ratings.comparisons.judge] = True
    notices = []
    if not ratings.rated.all():
        notices.append(f"Unrated, and so not ranked: {some(ratings.items[~ratings.rated], 10)}.")
    if not active.all():
        notices.append(f"Judges who gave no score: {some(ratings.judges[~active], 10)}.")
    if ratings.category is not None and (lacking := ratings.category == "").any():
        notices.append(f"Ranked together for lack of a category: {some(ratings.items[lacking])}.")
    return notices


def _summary(ratings: Ratings, left_out: list[str]) -> str:
    sizes = [(len(ratings), "score"), (len(ratings.comparisons), "comparison")]
    parts = [
        f"Read {ratings.source} as {ratings.summary}: "
        f"{' and '.join(counted(*size) for size in sizes if size[0])} "
        f"of {counted(len(ratings.items), 'item')} by {counted(len(ratings.judges), 'judge')}"
    ]
    if len(ratings):
        parts.append(f", from {ratings.score.min():g} to {ratings.score.max():g}")
    if left_out:
        parts.append(f"; left out {some(left_out, 8)}")
    return "".join(parts) + "."
