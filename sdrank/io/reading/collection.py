"""The tables of one or more files, sheets or folders become one set of ratings."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sdrank.data.errors import InputError, some
from sdrank.data.notices import Notice, Use
from sdrank.data.ratings import Ratings
from sdrank.io.reading.assembly import assemble
from sdrank.io.reading.exports import as_exported, export_of
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.orders import Pairs, from_pairs, holds_comparisons, read_pairs
from sdrank.io.reading.proposal import names_column, propose
from sdrank.io.reading.reading import Offer, UnclearError, unclear
from sdrank.io.reading.reviews import Reviews, apply, joined
from sdrank.io.reading.rounds import names_a_round
from sdrank.io.reading.score_sheets import rubric_of, with_rubric
from sdrank.io.reading.structure import first_headed, is_numbers
from sdrank.io.reading.tidying import one_score_a_row, without_strays
from sdrank.io.tables.headings import Role
from sdrank.io.tables.sources import TableSource, files_in, open_tables
from sdrank.io.tables.table import Labels, NoScoresError, Table, name_key


@dataclass(frozen=True, eq=False)
class Part:
    """One table, as it was read."""

    table: Table
    found: Reviews | Pairs
    options: ReadOptions
    """The user's, and what the table's export settles."""
    unused: dict[str, bool]
    """The columns and rows that were left out, and whether each could have been scores."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What a score sheet says of the scale."""


class Collected(NamedTuple):
    """Ratings whose rounds and ranks are not yet settled, and the tables that they came from."""

    ratings: Ratings
    parts: list[Part]
    left_out: list[str]


class Ignored:
    """The names that the user wants left out, and what each of them turned out to be."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = {name_key(name): name for name in names}
        self.found: dict[str, dict[str, None]] = {key: {} for key in self.names}

    def has(self, kind: str, *spellings: str) -> bool:
        """Whether this is one of them. A column's name hides an item's or a judge's."""
        key = next((key for key in map(name_key, spellings) if key in self.names), None)
        if key is None or (kind and "" in self.found[key]):
            return False
        self.found[key][kind] = None
        return True

    def described(self, source: str) -> list[str]:
        """What was left out. A misspelt name would leave in what the user meant to leave out."""
        for key, name in self.names.items():
            if not self.found[key]:
                problem = f"{source} has no column, item or judge {name!r} to ignore."
                raise InputError(problem, "Check the spelling.", code="unknown-name", place=source)
        return [
            f"{k} {self.names[key]!r}".strip() for key, kinds in self.found.items() for k in kinds
        ]


def expanded(sources: Sequence[Any]) -> list[TableSource]:
    """The sources, with each folder's files in its place."""
    return [one for s in sources for one in (files_in(Path(s)) if _is_folder(s) else [s])]


def _is_folder(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and source != "" and Path(source).is_dir()


def _path(source: object) -> Path:
    return Path(source if isinstance(source, str | os.PathLike) else "a DataFrame")


def collect(sources: Sequence[TableSource], options: ReadOptions) -> Collected:
    """Read every table of scores, and join them."""
    files, parts, ignored = expanded(sources), [], Ignored(options.ignore)
    among = "file" if len(files) > 1 or any(map(_is_folder, sources)) else ""
    options = _by_round(options, among, [_path(file).stem for file in files])
    for file, path in zip(files, map(_path, files), strict=True):
        try:
            if not (among and ignored.has("file", path.stem, path.name)):
                tables = open_tables(file, options.encoding, options.sheet)
                parts += _parts(tables, options, among, ignored)
        except NoScoresError as error:
            if not among:
                raise
            notice, cure = (
                error.notice,
                (" To leave the file out, add ", Use(ignore=path.stem), "."),
            )
            raise InputError(
                notice.text, *notice.remedy, *cure, code=notice.code, place=str(path)
            ) from None
    name = some(map(_path, sources), 3) if among or not parts else parts[0].table.source
    pairs = [part.found for part in parts if isinstance(part.found, Pairs)]
    reviews = [part.found for part in parts if isinstance(part.found, Reviews)]
    if not parts:
        problem = f"{name or 'The list'} has no score file."
        raise NoScoresError(problem, "Name a CSV file or a workbook.", code="no-scores", place=name)
    if pairs and reviews:
        remedy = "Give the comparisons with ", Use(comparisons=...), "."
        raise InputError(f"{name} has both scores and comparisons.", *remedy, code="mixed-tables")
    if pairs:
        ratings = from_pairs(pairs, name, ignored.has, options)
    else:
        ratings = assemble(_without(ignored, joined(reviews, name)), parts[0].options)
    unused = {text: is_numeric for part in parts for text, is_numeric in part.unused.items()}
    notices = ratings.notices
    if numeric := [text for text in unused if unused[text]]:
        notices = Notice(f"Not counted as scores: {some(numeric, 20)}.", code="left-out"), *notices
    ratings = replace(ratings, summary=_described(parts), notices=notices)
    return Collected(ratings, parts, [*ignored.described(name), *unused])


def _by_round(options: ReadOptions, among: str, names: Sequence[str]) -> ReadOptions:
    """Files or sheets with names such as 'Round 1' and 'Final' are the rounds."""
    is_named = len(names) > 1 and all(map(names_a_round, names))
    return replace(options, round=among) if is_named and options.round is None else options


def _parts(tables: list[Table], options: ReadOptions, among: str, ignored: Ignored) -> list[Part]:
    """The sheets of one file that were named, or else the only one that could hold scores."""
    if rubric := rubric_of(tables):
        part = _part(*with_rubric(tables[0], rubric, options), among, ignored)
        return [replace(part, unused={}, settings=rubric.settings)]
    tables = [table for table in tables if not ignored.has("sheet", table.sheet)] or tables
    if len(tables) == 1:
        return [_part(tables[0], options, among, ignored)]
    if options.sheet:
        options = _by_round(options, "sheet", [table.sheet for table in tables])
        return [_part(table, options, among or "sheet", ignored) for table in tables]
    outcomes: dict[str, Part | InputError] = {}
    for table in tables:
        try:
            outcomes[table.sheet] = _part(table, options, among, ignored)
        except NoScoresError:
            # The other sheets of sdrank's own workbook have scores too, and those are no reviews.
            if table is tables[0] and export_of(table).refusal:
                raise
        except InputError as error:
            outcomes[table.sheet] = error
    outcomes = {name: found for name, found in outcomes.items() if _has_scores(found)} or outcomes
    if len(outcomes) != 1:
        raise _which_sheet(tables, outcomes)
    ((sheet, outcome),) = outcomes.items()
    if isinstance(outcome, InputError):
        raise outcome
    others = {f"sheet {table.sheet!r}": not among for table in tables if table.sheet != sheet}
    return [replace(outcome, unused=outcome.unused | others)]


def _has_scores(outcome: Part | InputError) -> bool:
    found = outcome.found if isinstance(outcome, Part) else None
    return not isinstance(found, Reviews) or not np.isnan(list(found.marks.values())).all()


def _is_long(outcome: Part | InputError) -> bool:
    if isinstance(outcome, Part):
        return isinstance(outcome.found, Reviews) and not outcome.found.reading.across
    offers = outcome.offers if isinstance(outcome, UnclearError) else ()
    return any({"item", "judge"} <= offer.options.keys() for offer in offers[:1])


def _which_sheet(tables: Sequence[Table], outcomes: Mapping[str, Part | InputError]) -> InputError:
    names = some(map(repr, outcomes or (table.sheet for table in tables)), 12)
    found = "several sheets that may hold scores" if outcomes else "no sheet that is a whole table"
    offers = []
    if (
        len(
            {
                tuple(c.heading for c in t.columns)
                for t in tables
                if t.sheet in outcomes or not outcomes
            }
        )
        == 1
    ):
        every = list(outcomes) if 0 < len(outcomes) < len(tables) else "all"
        offers.append(Offer("The sheets are parts of one table", {"sheet": every}))
    # Beside a table of reviews, a sheet with a row an item is a summary or a list of details.
    long = {sheet: outcome for sheet, outcome in outcomes.items() if _is_long(outcome)}
    for sheet, outcome in (long or outcomes).items():
        ways = outcome.offers[:2] if isinstance(outcome, UnclearError) else [Offer("", {})]
        offers += [
            Offer(f"Sheet {sheet!r}. {a}".strip(". "), {"sheet": sheet, **o}) for a, o in ways
        ]
    return unclear(
        f"{tables[0].source} has {found}: {names}.",
        offers,
        *(Use(sheet=...), " can be repeated, or be 'all'. "),
        "A sheet without judges counts as the judge that it is named after.",
        code="unclear-sheet",
        place=tables[0].source,
    )


def _part(table: Table, options: ReadOptions, among: str, ignored: Ignored) -> Part:
    if options.ignore or options.missing or options.levels:
        marks: dict[str, Any] = {"missing": options.missing, "levels": options.levels}
        kept = [replace(c, **marks) for c in table.columns if not ignored.has("", c.key, c.heading)]
        table = replace(table, columns=kept)
    export = export_of(table)
    table, options = as_exported(without_strays(table), export, options)
    if not len(table) or not table.columns:
        problem = f"{table.name} has no scores below its headings."
        raise NoScoresError(problem, "Add some.", code="no-scores", place=table.name)
    is_open = not (options.layout or options.criteria)
    if options.layout == "comparisons" or (is_open and holds_comparisons(table)):
        judge = [table.find(name, "judge") for name in options.judge]
        pairs = read_pairs(table, judge or names_column(table, Role.JUDGE), options)
        return Part(table, pairs, options, _unused(table, [c.key for c in pairs.columns]))
    table, options = one_score_a_row(table, options)
    among *= among in table.constants
    if among and options.rounds == "knockout" and not first_headed(table, Role.ROUND):
        options = replace(options, round=options.round or among)
    reading = propose(
        table, options, export, among * (among not in (options.round, options.category))
    )

    names = table[(*reading.item, *reading.judge, table.columns[0].key)[0]].labels
    rows = (f"{table.unit} {table.lines[row]} {names[row][:40]!r}" for row in reading.skipped)
    unused = _unused(table, reading.keys()) | {row.removesuffix(" ''"): True for row in rows}
    return Part(table, apply(table, reading, options, among), options, unused)


def _unused(table: Table, used: Collection[str]) -> dict[str, bool]:
    others = [column for column in table.columns if column.key not in used]
    return {c.title: is_numbers(c) for c in others if c.heading or c.filled}


def _without(ignored: Ignored, reviews: Reviews) -> Reviews:
    """The reviews without the items, judges, criteria, rounds and categories to ignore."""
    if not ignored.names:
        return reviews
    sides = {"item": reviews.item, **{k: v for k, v in reviews.labels.items() if "group" not in k}}
    out = np.any([labels.where(partial(ignored.has, kind)) for kind, labels in sides.items()], 0)
    # An ignored judge's rows stay, without a name or a score, so that their items are listed.
    names = [text * (not ignored.has("judge", text)) for text in reviews.judge.texts]
    judge = Labels.of(reviews.judge.codes, names)
    marks = {key: np.where(judge.blank, np.nan, given) for key, given in reviews.marks.items()}
    return replace(reviews, judge=judge, marks=marks).take(np.flatnonzero(~out))


def _described(parts: Sequence[Part]) -> str:
    """How the tables were read, in words."""
    layouts = dict.fromkeys(
        f"comparisons ({part.found.columns[0].title} against {part.found.columns[1].title})"
        if isinstance(part.found, Pairs)
        else part.found.reading.described()
        for part in parts
    )
    files = {part.table.source for part in parts}
    sheets = some(repr(part.table.sheet) for part in parts if part.table.sheet)
    where = f"{len(files)} files" if len(files) > 1 else sheets and f"sheet {sheets}"
    remarks = dict.fromkeys(remark for part in parts for remark in part.table.remarks)
    return ", ".join(filter(None, [" and ".join(list(layouts)[:3]), where, *remarks]))
