"""What a table's cells say about its columns, whatever the headings are."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from sdrank.data.arrays import Ints
from sdrank.io.tables.headings import Role, bracketed, is_split_name, meaning
from sdrank.io.tables.table import Column, Table, folded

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
    return int(combined(*(column.labels.codes for column in columns)).max(initial=-1)) + 1


def repeats(column: Column) -> bool:
    """Whether a name stands in more than one row."""
    return column.distinct < column.filled


def mostly_repeats(column: Column) -> bool:
    """Whether names repeat as they do in a long table, and not just here and there."""
    return 0 < 4 * column.distinct <= 3 * column.filled


def follows(column: Column, names: Sequence[Column]) -> bool:
    """Whether the column has one value for each name, where names repeat."""
    owner = combined(*(name.labels.codes for name in names)) if names else np.arange(1)
    return owner.max() + 1 < len(owner) and has_one_each(owner, column.labels.codes)


def has_one_each(owner: Ints, value: Ints) -> bool:
    """Whether the rows of each owner all have one value."""
    found = np.empty(owner.max(initial=0) + 1, dtype=np.int64)
    found[owner] = value
    return bool((found.take(owner) == value).all())


def crosses(one: Column, other: Column) -> bool:
    """Whether each column tells apart rows that the other does not."""
    return kinds(one, other) > max(kinds(one), kinds(other))


def is_text(column: Column) -> bool:
    """Whether the column holds words."""
    return column.numeric_share < 0.5 and not column.holds_times


def is_numbers(column: Column) -> bool:
    """Whether the column holds numbers."""
    return column.numeric_share >= 0.5 and not column.holds_times


def is_row_numbers(column: Column) -> bool:
    """Whether the column counts the rows. A few scores may rise so by chance."""
    steps = np.diff(column.numbers[np.isfinite(column.numbers)])
    return len(steps) > (2 if column.heading else 0) and bool((steps == 1).all())


def could_name(column: Column) -> bool:
    """Whether the cells could be names or ids: not times, fractions or a single value."""
    if column.holds_times or not column.filled:
        return False
    numbers = column.glance.numbers
    return not is_numbers(column) or not (numbers[np.isfinite(numbers)] % 1).any()


def levels_of(columns: Iterable[Column]) -> str:
    """The columns' words in order, worst first, if they are letter grades or usual verdicts."""
    used = {
        folded(column.labels[row]): column.labels[row]
        for column in columns
        for row in np.unique(column.labels.codes, return_index=True)[1][:50]
        if np.isinf(column.numbers[row])
    }
    for scale in (list(map(folded, words.split(","))) for words in _VERDICTS):
        if len(used) > 1 and used.keys() <= set(scale):
            return ",".join(used[word] for word in scale if word in used)
    return ""


def headed(table: Table, role: Role, taken: Iterable[Column | None] = ()) -> list[Column]:
    """The columns whose headings suggest the role, likeliest first."""
    found = [c for c in table.columns if meaning(c.heading).role is role and c not in taken]
    if len(found) < 2:
        return found
    # "Score (Kim)" and "Score (Lee)" are named by what is in the brackets.
    siblings = bracketed([column.heading for column in found])
    return sorted((column for column in found if column.heading not in siblings), key=doubt)


def first_headed(table: Table, role: Role) -> Column | None:
    """The likeliest column for the role."""
    return next(iter(headed(table, role)), None)


def doubt(column: Column) -> int:
    """How unsure the heading leaves its role."""
    return meaning(column.heading).doubt


def with_surname(table: Table, column: Column) -> list[Column]:
    """The column, and the one of last names that follows if it holds first names."""
    pairs = [pair for pair in pairwise(table.columns) if column in pair]
    return next((list(p) for p in pairs if is_split_name(p[0].heading, p[1].heading)), [column])


def keys(columns: Iterable[Column]) -> tuple[str, ...]:
    return tuple(column.key for column in columns)


def titles(columns: Iterable[Column]) -> str:
    return ", ".join(column.title for column in columns)


def examples(columns: Sequence[Column]) -> str:
    """The columns, with the first few of their names."""
    names = [" ".join(text.split())[:20] for text in columns[0].labels.texts[:4] if text]
    return f"{titles(columns)} ({', '.join(names[:3])}{', ...' * (len(names) > 3)})"
