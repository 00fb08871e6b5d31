"""What a table's cells say about its columns, whatever the headings are."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from sdrank.data.arrays import Ints
from sdrank.io.tables.columns import Column, folded
from sdrank.io.tables.numbers import is_number

Naming = tuple[Column, ...]
"""The columns that name the items, or the judges, together."""
OFTEN = 0.24
"""The share of repeats from which names repeat as in a long table, and not just here and there."""

# Verdicts, worst first. They only order the levels in a command that a refusal offers.
_VERDICTS = [
    "F,E,D-,D,D+,C-,C,C+,B-,B,B+,A-,A,A+",
    "strong reject,reject,weak reject,borderline,weak accept,accept,strong accept",
    "very poor,poor,bad,fair,average,ok,good,very good,great,excellent,outstanding",
    "strongly disagree,disagree,neutral,agree,strongly agree",
    "no,maybe,yes",
    "low,medium,high",
]


def combined(*codes: Ints) -> Ints:
    """A number from 0 for each row, which is the same where all the codes are."""
    both = codes[0]
    for more in codes[1:]:
        both = pd.factorize(both * (more.max(initial=0) + 2) + more)[0]
    return both


def kinds(*columns: Column) -> int:
    """How many different rows these columns have."""
    return int(combined(*(column.codes for column in columns)).max(initial=-1)) + 1


def correspond(names: Naming, column: Column) -> bool:
    """Whether each name has one value in the column, and each value one name."""
    return kinds(*names, column) == kinds(*names) == kinds(column)


def repeats(column: Column, share: float = 0) -> bool:
    """Whether more than this share of the cells repeat an earlier one."""
    return column.filled - column.distinct > share * column.filled


def has_one_each(owner: Ints, value: Ints) -> bool:
    """Whether the rows of each owner all have one value."""
    found = np.empty(owner.max(initial=0) + 2, dtype=np.int64)
    found[owner] = value
    return bool((found[owner] == value).all())


def follows(column: Column, names: Naming) -> bool:
    """Whether the column has one value for each name, where names repeat."""
    return bool(names) and kinds(*names, column) == kinds(*names) < len(column.cells)


def is_row_numbers(column: Column) -> bool:
    """Whether the column counts the rows. A few scores may rise so by chance."""
    steps = np.diff(column.numbers[np.isfinite(column.numbers)])
    return len(steps) > (2 if column.heading else 0) and bool((steps == 1).all())


def holds_places(column: Column) -> bool:
    """Whether the cells are written as places: 1st, 2nd, 3rd."""
    texts = list(filter(is_number, column.glance.texts)) if column.plain_numbers is None else []
    return bool(texts) and all(re.fullmatch(r"(?i)\d+(st|nd|rd|th)", text) for text in texts)


def levels_of(*columns: Column) -> str:
    """The columns' words in order, worst first, if they are letter grades or usual verdicts."""
    texts = (text for c in columns for text in c.take(np.flatnonzero(np.isinf(c.numbers))).texts)
    used = {folded(text): text for text in texts}
    for scale in (list(map(folded, words.split(","))) for words in _VERDICTS):
        if len(used) > 1 and used.keys() <= set(scale):
            return ",".join(used[word] for word in scale if word in used)
    return ""


def keys(columns: Iterable[Column]) -> tuple[str, ...]:
    return tuple(column.key for column in columns)
