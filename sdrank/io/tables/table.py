"""A table of any origin. Each column is examined only when used, one distinct cell at a time."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import InputError, some
from sdrank.data.notices import Use
from sdrank.io.tables.numbers import is_error, is_number, read_number, read_numbers
from sdrank.io.tables.times import is_time

_INVISIBLE = " \u00a0\u200b\u200e\u200f\ufeff"
_COMMON_GAPS = ["", "NA", "N/A", "n/a", "-"]
_ESCAPED = re.compile(r"'\s*[=@+-]")
_STRAY_STOP = re.compile(r"[.。](?!\d)|(?<!\d)[.。]|[,;](?=\0|$)")
_DATED = re.compile("(?i)time|date|[ _]at$")
_GLANCE = 200
"""How many rows tell what kind of cell a column holds."""


class NoScoresError(InputError):
    """The table holds no scores at all, as a workbook's sheet of instructions does not."""


def cell_text(value: object) -> str:
    """A cell as its user sees it: the id 7.0 is '7', and there is no space around it."""
    if isinstance(value, float | np.floating):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    text = "" if value is None else str(value).strip()
    if text[:1] == "'" and _ESCAPED.match(text):
        text = text[1:].strip()  # The apostrophe only keeps a spreadsheet from running the cell.
    return text if text.isascii() else unicodedata.normalize("NFC", text.strip(_INVISIBLE))


def folded(text: str) -> str:
    """The text without regard to letter case, spacing and the width of letters."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    return "".join(text.casefold().split())


def name_key(name: str) -> str:
    """What two spellings of one name share: they differ in case, spacing, width or full stops."""
    key = folded(name)
    return (_STRAY_STOP.sub("", key) if any(stop in key for stop in ".。,;") else key) or name


@dataclass(frozen=True, eq=False)
class Labels:
    """Text for each row, as a position in `texts`, which are distinct. A blank is ''."""

    codes: Ints
    texts: list[str]

    @staticmethod
    def of(codes: Ints, texts: Sequence[str]) -> Labels:
        """Labels from texts that may repeat."""
        first = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        if len(first) < len(texts):
            codes = np.array([first[text] for text in texts]).take(codes)
        return Labels(codes, list(first))

    @staticmethod
    def same(text: str, count: int) -> Labels:
        """One text in every row."""
        return Labels(np.zeros(count, dtype=np.int64), [text])

    @staticmethod
    def joined(parts: Sequence[Labels]) -> Labels:
        """The rows of each part in turn."""
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *(len(part.texts) for part in parts)])
        codes = [part.codes + start for part, start in zip(parts, starts, strict=False)]
        return Labels.of(np.concatenate(codes), [text for part in parts for text in part.texts])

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
        return self.codes == self.texts.index("")

    def take(self, rows: Ints | Mask) -> Labels:
        """The given rows, with only the texts that they use."""
        codes, used = pd.factorize(self.codes[rows])
        return Labels(codes, [self.texts[code] for code in used.tolist()])

    def beside(self, other: Labels, between: str) -> Labels:
        """Each row's two texts as one."""
        codes, used = pd.factorize(self.codes * len(other.texts) + other.codes)
        pairs = (divmod(code, len(other.texts)) for code in used.tolist())
        return Labels.of(
            codes, [between.join(filter(None, (self.texts[a], other.texts[b]))) for a, b in pairs]
        )


@dataclass(frozen=True, eq=False)
class Column:
    """A heading and its cells: Arrow text, or a NumPy or pandas array of anything."""

    heading: str
    cells: Any
    is_index: bool = False
    missing: tuple[str, ...] = ()
    """The user's own marks for no score."""
    levels: tuple[str, ...] = ()
    """The user's words for the scores 1, 2, 3 and so on."""
    key: str = ""
    """What options call the column: its heading, or '#3' if that is blank or is not its alone."""

    @property
    def title(self) -> str:
        """What messages call the column."""
        return repr(self.heading or self.key)

    @cached_property
    def labels(self) -> Labels:
        """The cells as text."""
        return self.as_labels()

    def as_labels(self) -> Labels:
        """Work out `labels`, without keeping them."""
        if isinstance(self.cells, pa.ChunkedArray):
            codes, values = _factorize_text(self.cells)

        else:
            codes, values = _factorize(self.cells)
        # One string shows far faster than many that no cell needs cleaning.
        with suppress(TypeError):
            together = f"|{'|'.join(values)}|"
            edges = ("| ", " |") * (" " in together) + ("|'",) * ("'" in together)
            is_clean = not any(edge in together for edge in edges)
            if is_clean and together.isascii() and together.isprintable() and values.count("") < 2:
                return Labels(codes, values)
        return Labels.of(codes, list(map(cell_text, values)))

    @cached_property
    def text(self) -> pa.ChunkedArray:
        """The cells as Arrow text, which costs nothing for a long file's unused columns."""
        if isinstance(self.cells, pa.ChunkedArray):
            return self.cells.fill_null("") if self.cells.null_count else self.cells
        return pa.chunked_array([pa.array(self.labels.texts, pa.string()).take(self.labels.codes)])

    def holds(self, text: str) -> Mask:
        """Which cells are this text."""
        if isinstance(self.cells, pa.ChunkedArray):
            return pc.equal(self.text, text).to_numpy()
        return self.labels.where(text.__eq__)

    @cached_property
    def plain_numbers(self) -> Floats | None:
        """The cells, if they are numbers already or text that needs no interpreting."""
        if not isinstance(self.cells, pa.ChunkedArray):
            return np.asarray(self.cells, dtype=float) if self.is_numeric else None
        gaps = pc.is_in(self.cells, pa.array(_COMMON_GAPS, self.cells.type))
        cells = pc.if_else(gaps, None, self.cells) if pc.any(gaps).as_py() else self.cells
        try:
            return cells.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return None

    @property
    def is_numeric(self) -> bool:
        """Whether the source holds numbers here, and not text."""
        return isinstance(self.cells, np.ndarray) and self.cells.dtype.kind in "fiu"

    @cached_property
    def numbers(self) -> Floats:
        """The cells as numbers: NaN for a gap, infinite where unreadable."""
        if not (self.missing or self.levels) and self.plain_numbers is not None:
            return self.plain_numbers
        meant = {folded(word): str(at) for at, word in enumerate(self.levels, 1)}
        meant |= dict.fromkeys(map(folded, self.missing), "")
        texts = self.labels.texts
        numbers = np.array(read_numbers([meant.get(folded(t), t) for t in texts]), dtype=float)
        numbers[np.isin(numbers, list(map(read_number, filter(is_number, self.missing))))] = np.nan
        return numbers[self.labels.codes]

    @cached_property
    def glance(self) -> Column:
        """Rows from all through a long column, which show its kind at little cost."""
        step = len(self.cells) // (5 * _GLANCE)
        return self.take(np.arange(0, len(self.cells), step)) if step > 1 else self

    @cached_property
    def numeric_share(self) -> float:
        """The share of numbers and failed formulas among the cells; NaN if all are gaps."""
        for column in (self.glance, self):
            if filled := np.count_nonzero(~np.isnan(column.numbers)):
                words = np.isinf(column.numbers)
                if words.any():
                    words &= ~column.labels.where(is_error)
                return 1 - np.count_nonzero(words) / filled
        return np.nan

    @cached_property
    def holds_times(self) -> bool:
        """Whether the cells are dates or times of day."""
        if _DATED.search(self.heading) and self.numeric_share == 1:
            return bool(np.nanmin(self.glance.numbers) > 30_000)  # days from 1900, or seconds
        texts = [] if self.is_numeric else list(filter(None, self.glance.labels.texts[:_GLANCE]))
        return 2 * sum(map(is_time, texts)) > len(texts)

    @property
    def distinct(self) -> int:
        """How many different texts the column has."""
        return len(self.labels.texts) - self.labels.has_blanks

    @cached_property
    def filled(self) -> int:
        """How many cells are not blank."""
        return int(np.count_nonzero(~self.labels.blank))

    def take(self, rows: Ints) -> Column:
        """The given rows."""
        return replace(self, cells=self.cells.take(rows))


def label_together(columns: Sequence[Column]) -> None:
    """Find long columns' labels at once, since Arrow lets other threads run meanwhile."""
    waiting = [c for c in columns if "labels" not in vars(c) and len(c.cells) > 100_000]
    if len(waiting) > 1:
        with ThreadPoolExecutor() as pool:
            # Python 3.11 has one lock for all the instances of a cached property.
            for column, labels in zip(waiting, pool.map(Column.as_labels, waiting), strict=True):
                vars(column)["labels"] = labels


def same_text(text: str, count: int) -> pa.ChunkedArray:
    """Cells that all hold this text."""
    return pa.chunked_array([pa.repeat(text, count)])


def _factorize_text(cells: pa.ChunkedArray) -> tuple[Ints, list[Any]]:
    """Each cell's position among the distinct texts, and those texts."""
    encoded = (cells.fill_null("") if cells.null_count else cells).dictionary_encode()
    encoded = encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()
    return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.to_pylist()


def _factorize(cells: Any) -> tuple[Ints, list[Any]]:
    if type(cells) is pd.arrays.NumpyExtensionArray:
        cells = cells.to_numpy()
    if cells.dtype == object and pd.api.types.infer_dtype(cells).startswith("mixed"):
        # A list cannot be hashed, and True would be taken for the number 1.
        cells = np.array(
            [str(c) if isinstance(c, bool | list | dict) else c for c in cells], object
        )
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:
        codes, distinct = pd.factorize(np.array([str(cell) for cell in cells], dtype=object))
    values = distinct.tolist()
    if distinct.dtype.kind in "iu":
        values = list(map(str, values))
    if len(codes) and codes.min() < 0:
        return np.where(codes < 0, len(values), codes), [*values, ""]
    return codes, values


def keyed(columns: Sequence[Column]) -> list[Column]:
    """The columns, each with a key of its own."""
    uses = Counter(column.heading for column in columns)
    return [
        replace(c, key=c.heading if c.heading and uses[c.heading] == 1 else f"#{at}")
        for at, c in enumerate(columns, 1)
    ]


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
    title: tuple[str, ...] = ()
    """The first row, if it stands above the headings."""
    constants: dict[str, str] = field(default_factory=dict)
    """The names of its `file` and `sheet`, which options can use as columns."""

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, key: str) -> Column:
        if key not in self._by_key:
            self._by_key[key] = Column(key, same_text(self.constants[key], len(self)), key=key)
        return self._by_key[key]

    @cached_property
    def _by_key(self) -> dict[str, Column]:
        return {column.key: column for column in self.columns}

    @property
    def name(self) -> str:
        """The file, and the sheet if it has several."""
        return f"{self.source}, sheet {self.sheet!r}" if self.sheet else self.source

    def refuse(
        self, row: int, column: Column, problem: str, *remedy: str | Use, code: str
    ) -> NoReturn:
        """Refuse the table for one of its cells."""
        place = f"{self.name}, {self.unit} {self.lines[row]}, column {column.title}"
        raise InputError(f"{place}: {problem}", *remedy, code=code, place=place)

    def take(self, rows: Ints) -> Table:
        """The given rows."""
        columns = [column.take(rows) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows])

    def without(self, rows: Mask) -> Table:
        """The other rows."""
        return self.take(np.flatnonzero(~rows)) if rows.any() else self

    def get(self, name: object) -> Column | None:
        """The column that an option names."""
        text = cell_text(name)
        found = [c for c in self.columns if text in (c.key, c.heading)] or [
            c for c in self.columns if folded(c.heading) == folded(text)
        ]
        if len(found) > 1:
            raise InputError(
                f"{self.name} has {len(found)} columns named {text!r}.",
                f"Rename one, or name it by its number: {some(repr(c.key) for c in found)}.",
                code="repeated-heading",
                place=self.name,
            )
        return found[0] if found else self[folded(text)] if folded(text) in self.constants else None

    def find(self, name: object, option: str) -> Column:
        """The column that an option names, which must be there."""
        column = self.get(name)
        if column is None:
            raise NoScoresError(
                f"{self.name} has no column {name!r}. {self.listing()}",
                "Give one of them to ",
                Use(**{option: ...}),
                ".",
                code="unknown-column",
                place=self.name,
            )
        return column

    def listing(self) -> str:
        """A sentence that names the columns."""
        return f"Its columns are {some((column.title for column in self.columns), 20)}."
