"""Columns become scores, or a refusal that names the cell."""

from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.data.notices import Use
from sdrank.io.tables.numbers import (
    UNCALCULATED,
    decimal_mark,
    denominator,
    digits,
    doubtful_mark,
)
from sdrank.io.tables.table import Column, Table


def numbers_in(
    table: Table, columns: Sequence[Column], decimal: str | None, what: str = "score"
) -> Floats:
    """The columns, which share one scale, as rows × columns with NaN for a gap."""
    numbers = np.array([column.numbers for column in columns]).T
    if np.isinf(numbers).any():
        row, at = np.argwhere(np.isinf(numbers))[0]
        _refuse_cell(table, row, columns[at], what)
    dots_are_decimal = decimal == "." or (decimal is None and table.separator != ";")
    if all(
        column.is_numeric or (dots_are_decimal and column.plain_numbers is not None)
        for column in columns
    ):
        return numbers
    texts = {text for column in columns for text in column.labels.texts}
    _require_one_denominator(table, columns, texts, numbers)
    _scale_percentages(columns, texts, numbers)
    for mark in {doubtful_mark(text) for text in texts}:
        if mark and mark != (decimal or _decimal(table, columns, texts, mark)):
            for at, column in enumerate(columns):
                has_mark = np.array([doubtful_mark(text) == mark for text in column.labels.texts])
                grouped = has_mark[column.labels.codes]
                numbers[grouped, at] = np.round(numbers[grouped, at] * 1000)
    return numbers


def _refuse_cell(table: Table, row: int, column: Column, what: str) -> NoReturn:
    text = column.labels[row][:60]
    remedy: list[str | Use] = ["Correct it."]
    if text == UNCALCULATED:
        problem = "this formula was saved without its result."
        cure = "Open the workbook in a spreadsheet program, and save it again."
        table.refuse(row, column, problem, cure, code="uncalculated-formula")
    if what == "score" and column.numeric_share < 0.5:
        remedy = ["If the scores are words, list them from the worst with ", Use(levels=...), "."]
    elif what == "score":
        remedy = ["Correct it, or add ", Use(missing=text), " if it means 'no score'."]
    table.refuse(row, column, f"{text!r} is not a {what}.", *remedy, code="unreadable-cell")


def _scale_percentages(columns: Sequence[Column], texts: set[str], numbers: Floats) -> None:
    """A spreadsheet keeps 40% as 0.4, so a typed '30%' among such fractions is 0.3."""
    if any(text.endswith("%") for text in texts):
        typed = np.column_stack([c.labels.where(lambda t: t.endswith("%")) for c in columns])
        others = numbers[~typed & ~np.isnan(numbers)]
        if len(others) and 0 < others.max() <= 1:
            numbers[typed] /= 100


def _decimal(table: Table, columns: Sequence[Column], texts: set[str], mark: str) -> str:
    """The decimal mark, in a table where `mark` stands before three digits."""
    other = "," if mark == "." else "."
    proven = {decimal_mark(text) for text in texts}
    clear = [written for text in texts if (written := digits(text)) and not doubtful_mark(text)]
    hundreds = any(len(text.lstrip("+-").replace(",", ".").split(".")[0]) > 2 for text in clear)
    usual = "," if table.separator == ";" else "."
    if mark in proven:
        return mark
    if hundreds and other in proven:
        return other
    if mark == usual == "." or (not hundreds and (clear or mark in (usual, "."))):
        return mark
    _refuse_first(
        table,
        columns,
        lambda text: doubtful_mark(text) == mark,
        "may have a decimal mark or a thousands separator.",
        *("Add ", Use(decimal=mark), " for the first, or ", Use(decimal=other), " for the second."),
        code="ambiguous-number",
    )


def _require_one_denominator(
    table: Table, columns: Sequence[Column], texts: set[str], numbers: Floats
) -> None:
    """7/10 is 7 only if the other scores are out of 10 too: 3/4 may be a date, or a doubt."""
    stated = {denominator(text) for text in texts} - {None}
    least = min((most for most in stated if most is not None), default=None)
    if least is not None and (len(stated) > 1 or (numbers > least).any()):
        _refuse_first(
            table,
            columns,
            lambda text: denominator(text) == least,
            "is not out of the same number as the other scores.",
            "Write them all on one scale.",
            code="mixed-scales",
        )


def _refuse_first(
    table: Table,
    columns: Sequence[Column],
    test: Callable[[str], bool],
    problem: str,
    *remedy: str | Use,
    code: str,
) -> NoReturn:
    row, at = np.argwhere(np.column_stack([column.labels.where(test) for column in columns]))[0]
    table.refuse(row, columns[at], f"{columns[at].labels[row]!r} {problem}", *remedy, code=code)
