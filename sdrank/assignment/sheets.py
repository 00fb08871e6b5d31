"""Score sheets: a workbook for each judge, added to a folder in which nothing is ever changed.

The folder is the record of what was asked. A repair takes a review back with a row marked
"cancelled" on a further sheet, so a copy that a judge already holds stays valid.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from io import BytesIO
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdrank.assignment.competition import Competition
from sdrank.assignment.pairs import PAIR, natural, pair_table
from sdrank.assignment.progress import has_scores, read_sheets
from sdrank.data.errors import InputError, some
from sdrank.data.limits import Limit
from sdrank.data.notices import Use
from sdrank.data.ratings import Ratings
from sdrank.io.output import check_unused, make_folder, replacing
from sdrank.io.reading import ReadOptions, name_key
from sdrank.io.reading.score_sheets import FORMAT, SIGNATURE
from sdrank.io.tables.numbers import CANCELLED
from sdrank.ranking.settings import Settings

_WIDTH = 40
_MARK = "\0mark"
SHEETS = Limit("score sheets", 20_000)
# What some file system forbids, and the starts that would hide a file from the reader.
_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f<>:"/\\|?*]|^[.~\s]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))', re.I
)


@dataclass(frozen=True)
class Criterion:
    """A column of marks. A bound is None if the competition states none."""

    name: str
    weight: float
    lowest: float | None
    highest: float | None

    def request(self) -> str:
        bounds = {"from": self.lowest, "up to" if self.lowest is None else "to": self.highest}
        return "A number" + "".join(
            f" {word} {at:g}" for word, at in bounds.items() if at is not None
        )


def write_sheets(
    competition: Competition,
    wanted: pd.DataFrame,
    folder: str | PathLike[str] | None,
    *,
    whole_plan: bool,
    **rubric: Any,
) -> list[Path]:
    """Ask for the wanted pairs that the folder lacks. A `whole_plan` cancels all other blanks."""
    if (folder := folder or competition.settings.sheets) is None:
        raise InputError(
            "Name a folder for the sheets, with", Use(sheets=...), ".", code="needs-sheets"
        )
    folder = Path(folder)
    earlier = [read_sheets(folder)] if folder.is_dir() and has_scores(folder) else []
    blank = pair_table([pair for one in earlier for pair in one.outstanding], "sheets")
    criteria, lower_is_better = _rubric(competition, earlier, rubric)

    done = competition.table(competition.finished)
    rows = _without(_without(wanted[PAIR], blank), done).assign(**{_MARK: ""})
    if whole_plan:
        rows = pd.concat([rows, _without(blank, wanted).assign(**{_MARK: CANCELLED})])
    _check_distinct(competition)
    SHEETS.check(rows["judge"].nunique(), "Save the plan as one table instead.")
    shown = competition.shown
    _check_headings(["item", *shown.columns, *(one.name for one in criteria), "comments", "judge"])
    taken = {path.stem.casefold() for path in folder.glob("*")}
    books = {
        folder / _file_name(str(judge), taken): _workbook(
            own, list(shown.columns), criteria, lower_is_better
        )
        # The order of a batch would tell a judge which items are closest to the cut line.
        for judge, own in rows.sort_values([_MARK, "item"], key=natural)
        .join(shown, on="item")
        .groupby("judge")
    }
    make_folder(folder)
    for path, book in books.items():
        check_unused(path)
        with replacing(path) as draft:
            draft.write_bytes(book)
    return list(books)


def _without(table: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    rows, known = (pd.MultiIndex.from_frame(one[PAIR].map(name_key)) for one in (table, others))
    return table[~rows.isin(known)]


def _rubric(
    competition: Competition, in_folder: list[Ratings], given: dict[str, Any]
) -> tuple[list[Criterion], bool]:
    """The criteria, and whether low is best: as given, or as in the file or the scores so far."""
    before = next(iter(in_folder + competition.sources), None)
    weights, maxima = ({}, {}) if before is None else (dict(before.weights), dict(before.maxima))
    files = competition.file, None if before is None else before.competition
    marks = {key: given.pop(key) for key in given.keys() & {"score", "maximum"}}
    reading = ReadOptions.of(files[0], **marks)
    settings = Settings.of(files[1], **(files[0].options(Settings) if files[0] else {}) | given)
    stated = dict(reading.criteria) or dict.fromkeys(reading.maxima, 1.0)
    if in_folder and stated and stated.keys() != (weights or {"score": 1}).keys():
        raise InputError(
            f"The sheets in the folder ask for {some(weights or ['score'])}, and these would ask "
            f"for {some(stated)}.",
            "To start afresh, name another folder with ",
            Use(sheets=...),
            ".",
            code="changed-rubric",
        )
    scale = settings.scale or (None, None)
    maxima = reading.maxima or ({} if set(maxima.values()) == {scale[1]} else maxima)
    criteria = [
        Criterion(name, weight, *((0, maxima[name]) if name in maxima else scale))
        for name, weight in (stated or weights or {"score": 1.0}).items()
    ]
    return criteria, settings.lower_is_better


def _check_distinct(competition: Competition) -> None:
    for people in (competition.items, competition.judges):
        alike = pd.Index(map(name_key, people.names)).duplicated(keep=False)
        if alike.any():
            raise InputError(
                f"These {people.kind}s differ only in case or spacing, so their scores would be "
                f"read as one's: {some(people.names[alike])}.",
                "Tell them apart in the list.",
                code="repeated-name",
            )


def _check_headings(headings: list[str]) -> None:
    if (twice := pd.Index(map(name_key, headings)).duplicated()).any():
        raise InputError(
            f"The sheets would have two columns {headings[twice.argmax()]!r}.",
            "Rename the criterion, or the column of the items.",
            code="repeated-heading",
        )


def _file_name(judge: str, taken: set[str]) -> str:
    """A name that is not `taken`, even where file names ignore case. It is then added to those."""
    stem = _UNSAFE.sub("_", judge)[:60]
    names = (f"{stem} ({number})" if number > 1 else stem for number in count(1))
    name = next(one for one in names if one.casefold() not in taken)
    taken.add(name.casefold())
    return f"{name}.xlsx"


def _workbook(
    rows: pd.DataFrame, shown: list[str], criteria: list[Criterion], lower_is_better: bool
) -> bytes:
    from xlsxwriter import Workbook

    stream = BytesIO()
    # Names stay text, whatever they look like.
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(stream, options) as book:
        _add_scores(book, rows.fillna(""), shown, criteria, lower_is_better)
        _add_rubric(book, criteria, lower_is_better)
    return stream.getvalue()


def _add_scores(
    book: Any,
    rows: pd.DataFrame,
    shown: list[str],
    criteria: list[Criterion],
    lower_is_better: bool,
) -> None:
    sheet = book.add_worksheet("Scores")
    cell = {"valign": "top", "text_wrap": True, "border": 1, "border_color": "#BBBBBB"}
    text = book.add_format(cell | {"num_format": "@"})
    entry = book.add_format(cell | {"bg_color": "#FFF9DB"})
    comment = book.add_format(cell | {"bg_color": "#FFF9DB", "num_format": "@"})
    void = book.add_format(cell | {"font_color": "#777777", "italic": True, "num_format": "@"})
    bold = book.add_format(cell | {"bold": True, "bg_color": "#E4E4E4"})

    columns = {name: rows[name] for name in ["item", *shown]}
    columns |= {one.name: rows[_MARK] for one in criteria}
    columns |= {"comments": pd.Series("", rows.index), "judge": rows["judge"]}
    styles = [text] * (1 + len(shown)) + [entry] * len(criteria) + [comment, text]
    for place, ((heading, values), style) in enumerate(zip(columns.items(), styles, strict=True)):
        sheet.write_string(0, place, heading, bold)
        for row, (value, mark) in enumerate(zip(values, rows[_MARK], strict=True), 1):
            write = sheet.write_string if value else sheet.write_blank
            write(row, place, value, void if mark else style)
        longest = max(map(len, [heading, *values]))
        sheet.set_column(place, place, 50 if heading == "comments" else min(longest, _WIDTH) + 3)

    # Spreadsheets do not all fit a row to its wrapped text, and two lines leave room to write.
    for row, texts in enumerate(rows[["item", *shown]].to_numpy(), 1):
        sheet.set_row(row, 15 * int(np.clip(max(map(len, texts)) // (_WIDTH - 4) + 1, 2, 20)))

    best = "Lower is better." if lower_is_better else "Higher is better."
    for place, one in enumerate(criteria, 1 + len(shown)):
        rule = {
            "validate": "decimal",
            "criteria": "between",
            "minimum": -1e9 if one.lowest is None else one.lowest,
            "maximum": 1e9 if one.highest is None else one.highest,
            "input_message": f"{one.request()}. {best}",
            "error_message": f"{one.request()}, or leave the cell blank.",
        }
        sheet.data_validation(1, place, len(rows), place, rule)
    sheet.freeze_panes(1, 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)


def _add_rubric(book: Any, criteria: list[Criterion], lower_is_better: bool) -> None:
    """The tab by which the reader knows a sheet, its criteria and their weights."""
    sheet, bold = book.add_worksheet("Rubric"), book.add_format({"bold": True})
    sheet.set_column(1, 4, 10, book.add_format({"align": "left"}))
    sheet.write_row(0, 0, [SIGNATURE, FORMAT])
    sheet.write_row(1, 0, ["criterion", "weight", "lowest", "highest", "best"], bold)
    best = "lowest" if lower_is_better else "highest"
    for row, one in enumerate(criteria, 2):
        sheet.write_string(row, 0, one.name)
        sheet.write_row(row, 1, [one.weight, one.lowest, one.highest, best])
    advice = [
        "Fill in the yellow cells of the tab Scores, and send this file back.",
        "Leave a cell blank until you have a score for it: 0 is a score.",
        "If you have a conflict of interest, leave the row blank and tell the chair.",
        f"A row marked {CANCELLED} was on an earlier sheet of yours, and is no longer needed.",
    ]
    sheet.write_column(len(criteria) + 3, 0, advice)
    sheet.set_column(0, 0, 30)
    sheet.set_landscape()
