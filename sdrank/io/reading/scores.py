"""Columns become scores, or a refusal that names the cell."""

from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.io.reading.numbers import CONFLICTS, decimal_mark, denominator, digits, doubtful_mark
from sdrank.io.reading.table import Column, Table

_NOT_A_SCORE = "is not a score. Correct it, or add --missing {text!r} if it means 'no score'."


def numbers_in(
    table: Table, columns: Sequence[Column], decimal: str | None, problem: str = _NOT_A_SCORE
) -> Floats:
    """The columns, which share one scale, as rows × columns with NaN for a gap."""
    numbers = np.array([column.numbers for column in columns]).T
    if np.isinf(numbers).any():
        row, at = np.argwhere(np.isinf(numbers))[0]
        text = columns[at].labels[row][:60]
        table.refuse(row, columns[at], f"{text!r} {problem.format(text=text)}")
    dots_are_decimal = decimal == "." or (decimal is None and table.separator != ";")
    if all(
        column.is_numeric or (dots_are_decimal and column.plain_numbers is not None)
        for column in columns
    ):
        return numbers
    texts = {text for column in columns for text in column.labels.texts}
    _require_one_denominator(table, columns, texts, numbers)
    for mark in {doubtful_mark(text) for text in texts}:
        if mark and mark != (decimal or _decimal(table, columns, texts, mark)):
            for at, column in enumerate(columns):
                grouped = column.labels.where(lambda text, mark=mark: doubtful_mark(text) == mark)  # type: ignore[misc]
                numbers[grouped, at] = np.round(numbers[grouped, at] * 1000)
    return numbers


def recusals(column: Column) -> list[int]:
    """The rows where the judge declared a conflict of interest in place of a score."""
    if column.plain_numbers is not None:
        return []
    return np.flatnonzero(column.labels.where(lambda text: text.casefold() in CONFLICTS)).tolist()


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
        f"may have a decimal mark or a thousands separator. Add --decimal {mark!r} for the "
        f"first, or --decimal {other!r} for the second.",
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
            "is not out of the same number as the other scores. Write them all on one scale.",
        )


def _refuse_first(
    table: Table, columns: Sequence[Column], test: Callable[[str], bool], problem: str
) -> NoReturn:
    row, at = np.argwhere(np.column_stack([column.labels.where(test) for column in columns]))[0]
    table.refuse(row, columns[at], f"{columns[at].labels[row]!r} {problem}")
