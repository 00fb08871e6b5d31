"""A table of any origin. Each column is examined only when used, one distinct cell at a time."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import InputError, some
from sdrank.io.reading.numbers import is_number, read_number, read_numbers

_INVISIBLE = " \u00a0\u200b\u200e\u200f\ufeff"
_COMMON_GAPS = ["", "NA", "N/A", "n/a", "-"]


class NoScoresError(InputError):
    """The table holds no scores at all, as a workbook's sheet of instructions does not."""


def cell_text(value: object) -> str:
    """A cell as its user sees it: the id 7.0 is '7', and there is no space around it."""
    if isinstance(value, float | np.floating):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    text = "" if value is None else str(value).strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text.strip(_INVISIBLE))


def folded(text: str) -> str:
    """The text without regard to letter case and spacing."""
    return "".join(text.casefold().split())


@dataclass(frozen=True, eq=False)
class Labels:
    """Text for each row, as a position in `texts`. A blank is ''."""

    codes: Ints
    texts: list[str]
    are_distinct: bool = False

    def __getitem__(self, row: int) -> str:
        return self.texts[self.codes[row]]

    def where(self, test: Callable[[str], object]) -> Mask:
        """Which rows' text passes the test."""
        return np.array([bool(test(text)) for text in self.texts], dtype=bool)[self.codes]

    @cached_property
    def has_blanks(self) -> bool:
        """Whether any row has no text."""
        return not all(self.texts)

    @cached_property
    def blank(self) -> Mask:
        """Which rows have no text."""
        if not self.has_blanks:
            return np.zeros(len(self.codes), dtype=bool)
        return self.where(lambda text: not text)

    def take(self, rows: Ints | Mask) -> Labels:
        """The given rows, with only the texts that they use."""
        codes, used = pd.factorize(self.codes[rows])
        return Labels(codes, [self.texts[code] for code in used.tolist()])

    @staticmethod
    def joined(parts: Sequence[Labels]) -> Labels:
        """The rows of each part in turn."""
        texts: list[str] = []
        codes = []
        for part in parts:
            codes.append(part.codes + len(texts))
            texts += part.texts
        return Labels(np.concatenate(codes), texts)


@dataclass(frozen=True, eq=False)
class Column:
    """A heading and its cells: Arrow text, or a NumPy or pandas array of anything."""

    heading: str
    cells: Any
    position: int = 0
    is_index: bool = False
    missing: tuple[str, ...] = ()
    """The user's own marks for no score."""

    @property
    def title(self) -> str:
        """What messages call the column."""
        return repr(self.heading) if self.heading else f"no. {self.position + 1}"

    @cached_property
    def labels(self) -> Labels:
        """The cells as text."""
        if isinstance(self.cells, pa.ChunkedArray):
            codes, values = _factorize_arrow(self.cells)
        else:
            codes, values = _factorize(self.cells)
        try:
            together = "".join(values)
            clean = together.isascii() and together.isprintable() and " " not in together
        except TypeError:
            clean = False
        return Labels(
            codes, values if clean else list(map(cell_text, values)), clean and all(values)
        )

    @cached_property
    def plain_numbers(self) -> Floats | None:
        """The cells, if they are numbers already or text that needs no interpreting."""
        if isinstance(self.cells, pa.ChunkedArray):
            gaps = pc.is_in(self.cells, pa.array(_COMMON_GAPS, self.cells.type))
            cells = pc.if_else(gaps, None, self.cells) if pc.any(gaps).as_py() else self.cells
            try:
                return cells.cast(pa.float64()).to_numpy()
            except pa.ArrowInvalid:
                return None
        return np.asarray(self.cells, dtype=float) if self.is_numeric else None

    @property
    def is_numeric(self) -> bool:
        """Whether the source holds numbers here, and not text."""
        return isinstance(self.cells, np.ndarray) and self.cells.dtype.kind in "fiu"

    @cached_property
    def numbers(self) -> Floats:
        """The cells as numbers: NaN for a gap, infinite where unreadable."""
        if not self.missing and self.plain_numbers is not None:
            return self.plain_numbers
        marks = {folded(mark) for mark in self.missing}
        texts = ["" if folded(text) in marks else text for text in self.labels.texts]
        numbers = np.array(read_numbers(texts), dtype=float)
        numbers[np.isin(numbers, list(map(read_number, filter(is_number, marks))))] = np.nan
        return numbers[self.labels.codes]

    @cached_property
    def numeric_share(self) -> float:
        """The share of numbers among the cells that are not gaps; NaN if all are gaps."""
        filled = np.count_nonzero(~np.isnan(self.numbers))
        return float(np.count_nonzero(np.isfinite(self.numbers)) / filled) if filled else np.nan

    @cached_property
    def distinct(self) -> int:
        """How many different texts the column has."""
        return len(set(self.labels.texts) - {""})

    @property
    def filled(self) -> int:
        """How many cells are not blank."""
        return int(np.count_nonzero(~self.labels.blank))

    def take(self, rows: Ints) -> Column:
        """The given rows."""
        return replace(self, cells=self.cells.take(rows))


def _factorize_arrow(cells: pa.ChunkedArray) -> tuple[Ints, list[Any]]:
    encoded = (cells.fill_null("") if cells.null_count else cells).dictionary_encode()
    encoded = encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()
    return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.to_pylist()


def _factorize(cells: Any) -> tuple[Ints, list[Any]]:
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # cells that hold lists
        codes, distinct = pd.factorize(np.array([str(cell) for cell in cells], dtype=object))
    values = distinct.tolist()
    if distinct.dtype.kind in "iu":
        values = list(map(str, values))
    if len(codes) and codes.min() < 0:
        return np.where(codes < 0, len(values), codes), [*values, ""]
    return codes, values


@dataclass(frozen=True, eq=False)
class Table:
    """Columns, and the line or row of the source that each of their rows came from."""

    source: str
    columns: list[Column]
    lines: Ints
    unit: str = "line"
    sheet: str = ""
    separator: str = ""
    typed: bool = True
    """Whether people may have laid it out by hand, which a DataFrame is not."""
    remarks: tuple[str, ...] = ()
    """What the summary should say about how the file was opened."""

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def name(self) -> str:
        """The file, and the sheet if it has several."""
        return f"{self.source}, sheet {self.sheet!r}" if self.sheet else self.source

    def refuse(self, row: int, column: Column, problem: str) -> NoReturn:
        """Refuse the table for one of its cells."""
        raise InputError(
            f"{self.name}, {self.unit} {self.lines[row]}, column {column.title}: {problem}"
        )

    def take(self, rows: Ints) -> Table:
        """The given rows."""
        columns = [column.take(rows) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows])

    def adjusted(self, ignore: Sequence[str], missing: tuple[str, ...]) -> Table:
        """The table without the columns to ignore, and with the user's marks for no score."""
        unwanted = {folded(name) for name in ignore}
        columns = [
            replace(column, missing=missing)
            for column in self.columns
            if folded(column.heading) not in unwanted
        ]
        return replace(self, columns=columns)

    def get(self, heading: object) -> Column | None:
        """The column that an option names. `sheet` stands for the name of the sheet."""
        text = cell_text(heading)
        found = [column for column in self.columns if column.heading == text] or [
            column for column in self.columns if folded(column.heading) == folded(text)
        ]
        if len(found) > 1:
            raise InputError(f"{self.name} has {len(found)} columns named {text!r}. Rename one.")
        if not found and self.sheet and folded(text) == "sheet":
            return Column("sheet", np.full(len(self), self.sheet, dtype=object), -1)
        return found[0] if found else None

    def find(self, heading: object, option: str) -> Column:
        """The column that an option names, which must be there."""
        column = self.get(heading)
        if column is None:
            raise NoScoresError(
                f"{self.name} has no column {heading!r} for {option}. {self.listing()}"
            )
        return column

    def listing(self) -> str:
        """A sentence that names the columns."""
        return f"Its columns are {some((column.title for column in self.columns), 20)}."
