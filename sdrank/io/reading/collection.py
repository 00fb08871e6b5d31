"""The tables of one or more files, sheets or folders become one set of ratings."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sdrank.data.errors import InputError, some
from sdrank.data.notices import Use
from sdrank.data.ratings import Ratings
from sdrank.io.reading.assembly import assemble
from sdrank.io.reading.exports import as_exported, export_of
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.orders import Pairs, from_pairs, holds_comparisons, read_pairs
from sdrank.io.reading.proposal import names_column, propose
from sdrank.io.reading.reading import Offer, Reading, UnclearError, unclear
from sdrank.io.reading.reviews import Reviews, apply, joined
from sdrank.io.reading.rounds import names_a_round
from sdrank.io.reading.score_sheets import rubric_of, with_rubric
from sdrank.io.reading.structure import first_headed
from sdrank.io.reading.tidying import one_score_a_row, without_strays
from sdrank.io.tables.headings import Role
from sdrank.io.tables.sources import TableSource, files_in, open_tables
from sdrank.io.tables.table import Labels, NoScoresError, Table, folded, name_key


@dataclass(frozen=True, eq=False)
class Part:
    """One table, as it was read."""

    table: Table
    found: Reviews | Pairs
    options: ReadOptions
    """The user's, and what the table's export settles."""
    left_out: list[str]
    settings: Mapping[str, Any]
    """What a score sheet says of the scale."""


class Collected(NamedTuple):
    """Ratings whose rounds and ranks are not yet settled, and the tables that they came from."""

    ratings: Ratings
    parts: list[Part]
    left_out: list[str]


def expanded(sources: Sequence[TableSource]) -> list[TableSource]:
    """The sources, with each folder's files in its place."""
    return [one for s in sources for one in (files_in(Path(s)) if _is_folder(s) else [s])]  # type: ignore[arg-type]


def _is_folder(source: object) -> bool:
    return (
        isinstance(source, str | os.PathLike) and bool(os.fspath(source)) and Path(source).is_dir()
    )


def collect(sources: Sequence[TableSource], options: ReadOptions) -> Collected:
    """Read every table of scores, and join them."""
    unwanted = set(map(folded, options.ignore))
    files, parts, left_out = expanded(sources), [], []
    among = "file" if len(files) > 1 or any(map(_is_folder, sources)) else ""
    stems = [Path(file).stem if isinstance(file, str | os.PathLike) else "" for file in files]
    for file, stem in zip(files, stems, strict=True):
        if among and (named := {folded(stem), folded(Path(str(file)).name)} & unwanted):
            left_out.append(f"file {next(n for n in options.ignore if folded(n) in named)!r}")
            continue
        tables = open_tables(file, options.encoding, options.sheet)
        try:
            parts += _parts(tables, _by_round(options, among, stems), among, left_out)
        except NoScoresError as error:
            if not among:
                raise
            remedy = *error.notice.remedy, " To leave the file out, add ", Use(ignore=stem), "."
            raise InputError(
                error.notice.text, *remedy, code=error.notice.code, place=str(file)
            ) from None
    name = some([str(s) if isinstance(s, str | os.PathLike) else "a DataFrame" for s in sources], 3)
    if not parts:
        problem, cure = f"{name or 'The list'} has no score file.", "Name a CSV file or a workbook."
        raise NoScoresError(problem, cure, code="no-scores", place=name)
    name = name if among else parts[0].table.source
    left_out += [text for part in parts for text in part.left_out]
    pairs = [part.found for part in parts if isinstance(part.found, Pairs)]
    reviews = [part.found for part in parts if isinstance(part.found, Reviews)]
    if pairs and reviews:
        remedy = "Give the comparisons with ", Use(comparisons=...), "."
        raise InputError(f"{name} has both scores and comparisons.", *remedy, code="mixed-tables")
    if pairs:
        sides = [side for one in pairs for side in (one.better, one.judge)]
        left_out += [
            repr(n)
            for n in options.ignore
            if any(_named(s, n).any() or n in s.texts for s in sides)
        ]
        ratings = from_pairs(pairs, name, options)
    else:
        ratings = assemble(
            _without_ignored(joined(reviews, name), options, left_out), parts[0].options
        )
    for wanted in options.ignore:
        if not any(folded(text).endswith(folded(repr(wanted))) for text in left_out):
            problem = f"{name} has no column, item or judge {wanted!r} to ignore."
            raise InputError(problem, "Check the spelling.", code="unknown-name", place=name)
    return Collected(
        replace(ratings, summary=_described(parts)), parts, list(dict.fromkeys(left_out))
    )


def _by_round(options: ReadOptions, among: str, names: Sequence[str]) -> ReadOptions:
    """Files or sheets with names such as 'Round 1' and 'Final' are the rounds."""
    is_named = len(names) > 1 and all(map(names_a_round, names))
    return replace(options, round=among) if is_named and options.round is None else options


def _parts(
    tables: list[Table], options: ReadOptions, among: str, left_out: list[str]
) -> list[Part]:
    """The sheets of one file that were named, or else the only one that could hold scores."""
    if rubric := rubric_of(tables):
        table, options = with_rubric(tables[0], rubric, options)
        return [replace(_part(table, options, among), settings=rubric.settings)]
    unwanted = set(map(folded, options.ignore))
    left_out += [f"sheet {table.sheet!r}" for table in tables if folded(table.sheet) in unwanted]
    tables = [table for table in tables if folded(table.sheet) not in unwanted] or tables
    if len(tables) == 1:
        return [_part(tables[0], options, among)]
    if options.sheet:
        options = _by_round(options, "sheet", [table.sheet for table in tables])
        return [_part(table, options, among or "sheet") for table in tables]
    outcomes: dict[str, Part | InputError] = {}
    for table in tables:
        try:
            outcomes[table.sheet] = _part(table, options, among)
        except NoScoresError:
            continue
        except InputError as error:
            outcomes[table.sheet] = error
    outcomes = {name: found for name, found in outcomes.items() if _has_scores(found)} or outcomes
    if len(outcomes) != 1:
        raise _which_sheet(tables, outcomes)
    ((sheet, outcome),) = outcomes.items()
    if isinstance(outcome, InputError):
        raise outcome
    left_out += [f"sheet {table.sheet!r}" for table in tables if table.sheet != sheet and not among]
    return [outcome]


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


def _part(table: Table, options: ReadOptions, among: str) -> Part:
    unwanted = set(map(folded, options.ignore))
    ignored = [c for c in table.columns if unwanted & {folded(c.heading), folded(c.key)}]
    left_out = [repr(c.key if folded(c.key) in unwanted else c.heading) for c in ignored]
    if ignored or options.missing or options.levels:
        columns = (column for column in table.columns if column not in ignored)
        adjusted = [
            replace(c, missing=tuple(options.missing), levels=tuple(options.levels))
            for c in columns
        ]
        table = replace(table, columns=adjusted)
    export = export_of(table)
    table, options = as_exported(without_strays(table), export, options)
    if not len(table) or not table.columns:
        problem = f"{table.name} has no scores below its headings."
        raise NoScoresError(problem, "Add some.", code="no-scores", place=table.name)
    found: Reviews | Pairs
    if options.layout == "comparisons" or (
        not (options.layout or options.criteria) and holds_comparisons(table)
    ):
        judge = [table.find(name, "judge") for name in options.judge]
        found = read_pairs(table, judge or names_column(table, Role.JUDGE), options)
        used: set[str | None] = {column.key for column in found.columns}
    else:
        table, options = one_score_a_row(table, options)
        if (
            among
            and options.rounds == "knockout"
            and not (options.round or first_headed(table, Role.ROUND))
        ):
            options = replace(options, round=among)
        is_owner = among in table.constants and among not in (options.round, options.category)
        owner = (
            ("sheet" if table.sheet and options.sheet and among == "sheet" else among)
            if is_owner
            else None
        )
        reading = propose(table, options, export, owner)
        reading = (
            replace(reading, time=(export.time,)) if table.get(export.time or "\0") else reading
        )
        found = apply(table, reading, options, among * (among in table.constants))
        used = {*reading.item, *reading.judge, *reading.roles.values()}
        used |= {key for slot in reading.slots for key in (*slot.marks, slot.named_by)}
        side = table[(*reading.item, *reading.judge, table.columns[0].key)[0]].labels
        left_out += [
            f"{table.unit} {table.lines[row]} {side[row][:40]!r}".removesuffix(" ''")
            for row in reading.skipped
        ]
    unused = [c.title for c in table.columns if c.key not in used and (c.heading or c.filled)]
    return Part(
        table, found, options, [*left_out[: len(ignored)], *unused, *left_out[len(ignored) :]], {}
    )


def _named(labels: Labels, name: str) -> np.ndarray:
    return labels.where(lambda text: name_key(text) == name_key(name))


def _without_ignored(reviews: Reviews, options: ReadOptions, left_out: list[str]) -> Reviews:
    """The reviews without the items, judges, criteria, rounds and categories to ignore."""
    for name in options.ignore:
        if any(
            folded(text) in (folded(f"{kind}{name!r}") for kind in ("", "file", "sheet"))
            for text in left_out
        ):
            continue
        sides = {"item": reviews.item, "judge": reviews.judge, **reviews.labels}
        found = {
            kind: _named(labels, name) for kind, labels in sides.items() if "group" not in kind
        }
        left_out += [f"{kind} {name!r}" for kind, rows in found.items() if rows.any()]
        # An ignored judge's rows stay, without a name or a score, so that their items are listed.
        own = found.pop("judge")
        judge = Labels.of(
            reviews.judge.codes, [t * (name_key(t) != name_key(name)) for t in reviews.judge.texts]
        )
        marks = {key: np.where(own, np.nan, given) for key, given in reviews.marks.items()}
        reviews = replace(reviews, judge=judge, marks=marks)
        reviews = reviews.take(np.flatnonzero(~reduce(np.logical_or, found.values())))
    return reviews


def _described(parts: Sequence[Part]) -> str:
    """How the tables were read, in words."""
    layouts = dict.fromkeys(
        f"comparisons ({part.found.columns[0].title} against {part.found.columns[1].title})"
        if isinstance(part.found, Pairs)
        else _layout(part.found.reading)
        for part in parts
    )
    files = {part.table.source for part in parts}
    sheets = [part.table.sheet for part in parts if part.table.sheet and len(files) == 1]
    where = [f"sheet {some(map(repr, sheets))}"] * bool(sheets) + [f"{len(files)} files"] * (
        len(files) > 1
    )
    remarks = dict.fromkeys(remark for part in parts for remark in part.table.remarks)
    return ", ".join([" and ".join(list(layouts)[:3]), *where, *remarks])


def _layout(reading: Reading) -> str:
    weighted = [f"{name!r} × {weight:g}" for name, weight in reading.criteria]
    if reading.across and reading.slots[0].named_by:
        kind = "ballots" if reading.are_ranks else f"pairs of {reading.across} and score columns"
        return f"{kind}, with a row for each {'judge' if reading.across == 'item' else 'item'}"
    if reading.across:
        rows = "judges" if reading.across == "item" else "items"
        criteria = f" ({', '.join(weighted)})" * (len(weighted) > 1)
        return f"a wide sheet with {rows} in rows and {reading.across}s in columns{criteria}"
    marks = [("rank" if reading.are_ranks else "score", name) for name, _ in reading.criteria]
    roles = [("item", " + ".join(reading.item)), ("judge", " + ".join(reading.judge))]
    roles += [*marks[: len(marks) == 1], *reading.roles.items()]
    named = [
        role
        if re.fullmatch(f"(?i){role}", key)
        else f"{role} {key!r}"
        if key
        else "anonymous judges"
        for role, key in roles
    ]
    named[2:2] = weighted if len(weighted) > 1 else []
    return f"{'rankings' if reading.are_ranks else 'a long table'} ({', '.join(named)})"
