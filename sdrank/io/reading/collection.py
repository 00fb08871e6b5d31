"""The tables of one or more files, sheets or folders become one set of ratings."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from sdrank.data.errors import InputError, some
from sdrank.data.notices import Notice, Use
from sdrank.data.ratings import Ratings
from sdrank.io.reading.assembly import assemble
from sdrank.io.reading.exports import as_exported, export_of
from sdrank.io.reading.ignoring import Ignored
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.orders import compared
from sdrank.io.reading.proposal import propose
from sdrank.io.reading.reading import Offer, Reading, UnclearError, unclear
from sdrank.io.reading.reviews import Reviews, apply, joined
from sdrank.io.reading.score_sheets import rubric_of, with_rubric
from sdrank.io.reading.tidying import one_score_a_row, without_strays
from sdrank.io.tables.headings import round_in
from sdrank.io.tables.sources import TableSource, files_in, open_tables
from sdrank.io.tables.table import Table

_NO_SCORES = {"no-scores", "no-names", "no-headings", "no-reviews", "unknown-column"}
"""The codes of the errors which say that a table holds no reviews, as a sheet of notes does not."""


@dataclass(frozen=True, eq=False)
class Part:
    """One table, as it was read."""

    table: Table
    reviews: Reviews
    options: ReadOptions
    """The user's, and what the table's export settles."""
    unused: dict[str, bool]
    """The columns and rows that were left out, and whether each could have been scores."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What a score sheet says of the scale."""


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and source not in ("", "-")


def expanded(sources: Sequence[Any]) -> list[TableSource]:
    """The sources, with each folder's files in its place."""
    each = (files_in(Path(s)) if is_path(s) and Path(s).is_dir() else [s] for s in sources)
    return [file for files in each for file in files]


def _path(source: Any) -> Path:
    return Path(source if is_path(source) else "a DataFrame")


def collect(
    sources: Sequence[TableSource], options: ReadOptions
) -> tuple[Ratings, list[Part], list[str]]:
    """Ratings whose rounds and ranks are not yet settled; their tables; and what was left out."""
    files, parts, ignored = expanded(sources), [], Ignored(options.ignore)
    among = "" if len(files) == 1 and files[0] is sources[0] else "file"
    files = [f for f in files if not (among and ignored.has("file", _path(f).stem, _path(f).name))]
    paths = list(map(_path, files))
    options = _by_round(options, [path.stem for path in paths])
    for file, path in zip(files, paths, strict=True):
        try:
            tables = open_tables(file, options.encoding, options.sheet)
            parts += _parts(tables, options, among, ignored)
        except InputError as error:
            if not (among and error.notice.code in _NO_SCORES):
                raise
            said = error.notice
            cure = *said.remedy, " To leave the file out, add ", Use(ignore=path.stem), "."
            raise InputError(said.text, *cure, code=said.code, place=str(path)) from None
    name = some(map(_path, sources), 3) if among else parts[0].table.source
    if not parts:
        problem = f"{name or 'The list'} has no score file."
        raise InputError(problem, "Name a CSV file or a workbook.", code="no-scores", place=name)
    _require_no_copies(parts)
    reviews = joined([part.reviews for part in parts], name)
    unused = {text: is_numeric for part in parts for text, is_numeric in part.unused.items()}
    notices = [notice for part in parts for notice in _notices(part.reviews.reading, part.options)]
    if numeric := [text for text in unused if unused[text]]:
        notices.insert(0, Notice(f"Not counted as scores: {some(numeric, 20)}.", code="left-out"))
    build = compared if reviews.reading.layout == "comparisons" else assemble
    ratings = build(ignored.removed_from(reviews), parts[0].options, notices)
    distinct = tuple({notice.text: notice for notice in notices}.values())
    ratings = replace(ratings, summary=_described(parts), notices=distinct)
    return ratings, parts, [*ignored.described(name), *unused]


def _by_round(options: ReadOptions, names: Sequence[str]) -> ReadOptions:
    """Files or sheets with names such as 'Round 1' and 'Kim final' say what their rounds are."""
    is_named = len(set(map(round_in, names))) > 1
    return replace(options, round="round") if is_named and options.round is None else options


def _require_no_copies(parts: Sequence[Part]) -> None:
    """A file that names its judge, and was saved twice, would count as two judges."""
    files = [Path(p.table.source) for p in parts if p.reviews.reading.judge == ("file",)]
    for path in files:
        first = re.sub(r"(?i)( ?\(\d+\)|( -)? copy( \d+)?)$", "", path.stem) + path.suffix
        if first != path.name and path.parent / first in files:
            problem = f"{path} seems to be a copy of {first}."
            cure = "Rename it, or leave one out with ", Use(ignore=path.stem), "."
            raise InputError(problem, *cure, code="copied-file", place=str(path))


def _parts(tables: list[Table], options: ReadOptions, among: str, ignored: Ignored) -> list[Part]:
    """The sheets of one file that were named, or else the only one that could hold scores."""
    if rubric := rubric_of(tables):
        part = _part(*with_rubric(tables[0], rubric, options), among, ignored)
        return [replace(part, unused={}, settings=rubric.settings)]
    tables = [table for table in tables if not ignored.has("sheet", table.sheet)] or tables
    # The other sheets of sdrank's own workbook have scores too, and those are no reviews.
    if len(tables) == 1 or (export_of(tables[0]).refusal and not options.sheet):
        return [_part(tables[0], options, among, ignored)]
    if options.sheet:
        options = _by_round(options, [table.sheet for table in tables])
        return [_part(table, options, among or "sheet", ignored) for table in tables]
    outcomes: dict[Table, Part | InputError] = {}
    for table in tables:
        try:
            part = _part(table, options, among, ignored)
            marks = [column.numbers for column in part.reviews.marks.values()]
            if among or part.reviews.reading.layout == "comparisons" or not np.isnan(marks).all():
                outcomes[table] = part
        except InputError as error:
            if error.notice.code not in _NO_SCORES:
                outcomes[table] = error
    if len(outcomes) != 1:
        raise _which_sheet(tables, outcomes)
    ((chosen, outcome),) = outcomes.items()
    if isinstance(outcome, InputError):
        raise outcome
    others = {f"sheet {table.sheet!r}": not among for table in tables if table is not chosen}
    return [replace(outcome, unused=outcome.unused | others)]


def _which_sheet(tables: list[Table], outcomes: dict[Table, Part | InputError]) -> InputError:
    offers, long = [], []
    for table, outcome in outcomes.items():
        ways = outcome.offers[:2] if isinstance(outcome, UnclearError) else [Offer("", {})]
        for about, given in ways:
            about = f"Sheet {table.sheet!r}. {about}".strip(". ")
            offers.append(Offer(about, {"sheet": table.sheet, **given}))
            stated = outcome.reviews.reading.options if isinstance(outcome, Part) else given
            long += offers[-1:] if {"item", "judge"} <= stated.keys() else []
    # Beside a table of reviews, a sheet with a row an item is a summary or a list of details.
    offers, place = long or offers, tables[0].source
    sheets = {table.sheet: tuple(c.heading for c in table.columns) for table in outcomes or tables}
    if len(set(sheets.values())) == 1:
        every = list(sheets) if len(sheets) < len(tables) else "all"
        offers.insert(0, Offer("The sheets are parts of one table", {"sheet": every}))
    found = "several sheets that may hold scores" if outcomes else "no sheet that is a whole table"
    problem = f"{place} has {found}: {some(map(repr, sheets), 12)}."
    cure = " can be repeated, or be 'all'. A sheet without judges is one judge's, by its name."
    return unclear(problem, offers, Use(sheet=...), cure, code="unclear-sheet", place=place)


def _part(table: Table, options: ReadOptions, among: str, ignored: Ignored) -> Part:
    if options.ignore or options.missing or options.levels:
        kept = (c for c in table.columns if not ignored.has("", c.key, c.heading))
        columns = [replace(c, missing=options.missing, levels=options.levels) for c in kept]
        table = replace(table, columns=columns)
    if among in table.constants:
        stage = round_in(table.sheet if options.sheet else "") or round_in(table.constants[among])
        table = replace(table, constants=table.constants | {"round": stage})
    export = export_of(table)
    table, options = as_exported(without_strays(table), export, options)
    if not len(table) or not table.columns:
        raise table.error("has no scores below its headings.", "Add some.", code="no-scores")
    table, options = one_score_a_row(table, options)
    among *= among in table.constants
    if among and options.rounds == "knockout" and not table.first("round"):
        options = replace(options, round=options.round or among)
    owner = "" if among in (options.round, options.category) else among
    reading = propose(table, options, export, owner)
    used, names = reading.used(), table[(*reading.item, *reading.judge, table.columns[0].key)[0]]
    others = (c for c in table.columns if c.key not in used and (c.heading or c.filled))
    rows = (f"{table.unit} {table.lines[row]} {names[row][:40]!r}" for row in reading.skipped)
    unused = {column.title: column.kind == "numbers" for column in others}
    unused |= {row.removesuffix(" ''"): True for row in rows}
    return Part(table, apply(table, reading, options, among), options, unused)


def _notices(reading: Reading, options: ReadOptions) -> Iterator[Notice]:
    for key in reading.filled_down:
        text = f"A blank in column {key!r} was read as the name above it."
        yield Notice(text, code="filled-down")
    if reading.is_anonymous or options.anonymous:
        text = "The judges are anonymous, so none can be recognised from one row to the next."
        yield Notice(text, "If a column names them, use ", Use(judge=...), ".", code="anonymous")
    for name, reason in reading.doubts.items():
        text, cure = f"{name!r} counts, though {reason}.", Use(ignore=name)
        yield Notice(text, cure, " leaves it out.", code="doubtful-line", place=name)


def _described(parts: Sequence[Part]) -> str:
    """How the tables were read, in words."""
    layouts = dict.fromkeys(part.reviews.reading.described() for part in parts)
    files = {part.table.source for part in parts}
    sheets = some(repr(part.table.sheet) for part in parts if part.table.sheet)
    where = f"{len(files)} files" if len(files) > 1 else sheets and f"sheet {sheets}"
    remarks = dict.fromkeys(remark for part in parts for remark in part.table.remarks)
    return ", ".join(filter(None, [" and ".join(list(layouts)[:3]), where, *remarks]))
