"""Columns become scores, or a refusal that names the cell."""

from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from sdrank.data.arrays import Floats, Mask
from sdrank.data.notices import Use
from sdrank.io.tables.columns import TEXT, Column
from sdrank.io.tables.numbers import UNCALCULATED, decimal_mark, denominator, digits, doubtful_mark
from sdrank.io.tables.table import Table

LARGEST = 1e100
"""Beyond this, even adding scores up can overflow."""


def numbers_in(
    table: Table, columns: Sequence[Column], decimal: str | None, what: str = "score"
) -> Floats:
    """The columns, which share one scale, as rows × columns with NaN for a gap."""

    def where(test: Callable[[str], object]) -> Mask:
        return np.column_stack([column.where(test) for column in columns])

    def refuse(cells: Mask, problem: str, *remedy: str | Use, code: str) -> NoReturn:
        row, at = np.argwhere(cells)[0]
        table.refuse(row, columns[at], f"{columns[at][row][:60]!r} {problem}", *remedy, code=code)

    numbers = np.array([column.numbers for column in columns]).T
    if (unreadable := (numbers > LARGEST) | (numbers < -LARGEST)).any():
        row, at = np.argwhere(unreadable)[0]
        refuse_cell(table, row, columns[at], what)
    is_dotted = decimal == "." or (decimal is None and table.separator != ";")
    if all(c.cells.type != TEXT or (is_dotted and c.plain_numbers is not None) for c in columns):
        return numbers
    texts = {text for column in columns for text in column.texts}
    # 7/10 is 7 only if the other scores are out of 10 too: 3/4 may be a date, or a doubt.
    out_of = sorted({most for most in map(denominator, texts) if most is not None})
    if out_of[1:] or (out_of and (numbers > out_of[0]).any()):
        odd, cure = where(lambda text: denominator(text) == out_of[0]), "Use one scale."
        refuse(odd, "is not out of the same number as the others.", cure, code="mixed-scales")
    # A spreadsheet keeps 40% as 0.4, so a typed '30%' among such fractions is 0.3.
    typed = where(lambda text: text.endswith("%"))
    if 0 < np.nanmax(numbers[~typed], initial=0) <= 1:
        numbers[typed] /= 100
    for mark in filter(None, set(map(doubtful_mark, texts))):
        marked = where({text for text in texts if doubtful_mark(text) == mark}.__contains__)
        if not (meant := decimal or _decimal(texts, mark, table.separator)):
            other = Use(decimal=",."[mark == ","])
            remedy = "Add ", Use(decimal=mark), " for the first, or ", other, " for the second."
            problem = "may have a decimal mark or a thousands separator."
            refuse(marked, problem, *remedy, code="ambiguous-number")
        if meant != mark:
            numbers[marked] = np.round(numbers[marked] * 1000)
    return numbers


def refuse_cell(table: Table, row: int, column: Column, what: str) -> NoReturn:
    """Refuse a cell that is no score, weight or name."""
    text = column[row][:60]
    remedy: list[str | Use] = ["Correct it."]
    if text == UNCALCULATED:
        problem = "this formula was saved without its result."
        cure = "Open the workbook in a spreadsheet program, and save it again."
        table.refuse(row, column, problem, cure, code="uncalculated-formula")
    if what == "score" and column.kind == "words":
        remedy = ["If the scores are words, list them from the worst with ", Use(levels=...), "."]
    elif what == "score":
        remedy = ["Correct it, or add ", Use(missing=text), " if it means 'no score'."]
    table.refuse(row, column, f"{text!r} is not a {what}.", *remedy, code="unreadable-cell")


def _decimal(texts: set[str], mark: str, separator: str) -> str | None:
    """The decimal mark, if the cells show it, in a table where `mark` stands before 3 digits."""
    other, usual = ",."[mark == ","], ".,"[separator == ";"]
    proven = set(map(decimal_mark, texts))
    clear = [written for text in texts if (written := digits(text)) and not doubtful_mark(text)]
    hundreds = any(len(text.lstrip("+-").replace(",", ".").split(".")[0]) > 2 for text in clear)
    if hundreds and other in proven and mark not in proven:
        return other
    is_likely = mark == usual == "." or (not hundreds and (clear or mark in (usual, ".")))
    return mark if mark in proven or is_likely else None
