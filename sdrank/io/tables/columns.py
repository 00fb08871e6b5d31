"""A column of any origin. It is examined only when used, one distinct cell at a time."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sdrank.data.arrays import Floats, Ints, Mask, Names
from sdrank.io.tables.headings import Role, meaning
from sdrank.io.tables.numbers import is_error, read_number, read_numbers
from sdrank.io.tables.times import is_time

TEXT = pa.large_string()
_FLOAT = float | np.floating
_INVISIBLE = " \u00a0\u200b\u200e\u200f\ufeff"
_COMMON_GAPS = pa.array(["", "NA", "N/A", "n/a", "-"], TEXT)
_STRAY_STOP = re.compile(r"[.。](?!\d)|(?<!\d)[.。]|[,;](?=\0|$)")
_GLANCE = 500
"""How many rows tell what kind of cell a column holds."""


def cell_text(value: object) -> str:
    """A cell as its user sees it: the id 7.0 is '7', and there is no space around it."""
    if isinstance(value, _FLOAT):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    text = "" if value is None else str(value).strip()
    if text[:1] == "'" and re.match(r"'\s*[=@+-]", text):
        text = text[1:].strip()  # The apostrophe only keeps a spreadsheet from running the cell.
    return text if text.isascii() else unicodedata.normalize("NFC", text.strip(_INVISIBLE))


def folded(text: str) -> str:
    """The text without regard to letter case, spacing and the width of letters."""
    return "".join(unicodedata.normalize("NFKC", text).replace("’", "'").casefold().split())


def name_key(name: str) -> str:
    """What two spellings of one name share: they differ in case, spacing, width or full stops."""
    key = folded(name)
    return (_STRAY_STOP.sub("", key) if any(stop in key for stop in ".。,;") else key) or name


@dataclass(frozen=True, eq=False)
class Column:
    """Cells, as an Arrow array of text or of numbers, under a heading."""

    cells: Any
    heading: str = ""
    key: str = ""
    """What options call the column: its heading, or '#3' if that is blank or is not its alone."""
    is_index: bool = False
    missing: Sequence[str] = ()
    """The user's own marks for no score."""
    levels: Sequence[str] = ()
    """The user's words for the scores 1, 2, 3 and so on."""

    @staticmethod
    def of(cells: Iterable[object], heading: str = "") -> Column:
        """A column of text, from cells of any type."""
        return Column(pa.array(list(map(cell_text, cells)), TEXT), heading, heading)

    def __getitem__(self, row: int) -> str:
        return cell_text(self.cells[row].as_py())

    def take(self, rows: Ints) -> Column:
        return replace(self, cells=self.cells.take(rows))

    @property
    def title(self) -> str:
        """What messages call the column."""
        return repr(self.heading or self.key)

    @property
    def role(self) -> Role | None:
        """What the heading suggests that the column holds."""
        return meaning(self.heading)[0]

    @property
    def doubt(self) -> int:
        """How unsure the heading leaves that role."""
        return meaning(self.heading)[1]

    @cached_property
    def encoded(self) -> tuple[Ints, pa.Array]:
        """The `codes`, and the `texts` in Arrow."""
        return self._encode()

    def _encode(self) -> tuple[Ints, pa.Array]:
        if not len(self.cells):
            return np.arange(0), pa.array([], TEXT)
        encoded = pa.chunked_array(self.cells).dictionary_encode("encode").combine_chunks()
        codes, found = encoded.indices.to_numpy().astype(np.int64), encoded.dictionary
        if not (pa.types.is_floating(found.type) or found.null_count):
            # Arrow shows far faster than Python that no cell needs cleaning.
            found = found.cast(TEXT)
            is_ascii = pc.all(pc.string_is_ascii(found)).as_py()
            if is_ascii and pc.ascii_trim(found, "' \t\r\n").equals(found):
                return codes, found
        clean = Column.of(found.to_pylist()).cells.dictionary_encode()
        return clean.indices.to_numpy().astype(np.int64)[codes], clean.dictionary

    @property
    def codes(self) -> Ints:
        """Each cell's position in `texts`."""
        return self.encoded[0]

    @cached_property
    def texts(self) -> list[str]:
        """The different cells as text, in the order in which they first stand. A blank is ''."""
        return self.encoded[1].to_numpy(zero_copy_only=False).tolist()

    @cached_property
    def name_keys(self) -> str:
        """Each text's `name_key` after a null, since one string is searched faster than many."""
        return name_key("\0".join(["", *self.texts]))

    def each(self, change: Callable[[str], object] = str) -> Names:
        """What the function makes of each cell's text."""
        return np.fromiter(map(change, self.texts), object, len(self.texts))[self.codes]

    def where(self, test: Callable[[str], object]) -> Mask:
        """Which cells' text passes the test."""
        return np.array([bool(test(text)) for text in self.texts], dtype=bool)[self.codes]

    @cached_property
    def text(self) -> Any:
        """The cells as Arrow text, which costs nothing for a long file's unused columns."""
        if self.cells.type == TEXT and not self.cells.null_count:
            return self.cells
        return self.encoded[1].take(self.codes)

    def holds(self, text: str) -> Mask:
        """Which cells are this text."""
        return np.asarray(pc.equal(self.text, pa.scalar(text, TEXT)))

    @cached_property
    def blank(self) -> Mask:
        return self.codes == (-1 if all(self.texts) else self.texts.index(""))

    @cached_property
    def filled(self) -> int:
        """How many cells are not blank."""
        return int(np.count_nonzero(~self.blank))

    @property
    def distinct(self) -> int:
        """How many different texts the filled cells have."""
        return len(self.texts) - (self.filled < len(self.cells))

    @cached_property
    def plain_numbers(self) -> Floats | None:
        """The cells, if they are numbers already or text that needs no interpreting."""
        if self.cells.type != TEXT:
            return np.asarray(self.cells, dtype=float)
        gaps = pc.is_in(self.cells, _COMMON_GAPS)
        cells = pc.if_else(gaps, None, self.cells) if pc.any(gaps).as_py() else self.cells
        try:
            return np.asarray(cells.cast(pa.float64()))
        except pa.ArrowInvalid:
            return None

    @cached_property
    def numbers(self) -> Floats:
        """The cells as numbers: NaN for a gap, infinite where unreadable."""
        if not (self.missing or self.levels) and self.plain_numbers is not None:
            return self.plain_numbers
        meant = {folded(word): str(at) for at, word in enumerate(self.levels, 1)}
        meant |= dict.fromkeys(map(folded, self.missing), "")
        texts = [meant.get(folded(text), text) for text in self.texts] if meant else self.texts
        numbers = np.array(read_numbers(texts))
        is_missing = np.isfinite(numbers) & np.isin(numbers, list(map(read_number, self.missing)))
        return np.where(is_missing, np.nan, numbers)[self.codes]

    @cached_property
    def glance(self) -> Column:
        """Rows from all through a long column, which show its kind at little cost."""
        if len(self.cells) <= 2 * _GLANCE:
            return self
        starts = range(0, len(self.cells), len(self.cells) // 10)
        return stacked([replace(self, cells=self.cells[at : at + _GLANCE // 10]) for at in starts])

    @cached_property
    def numeric_share(self) -> float:
        """The share of numbers and failed formulas among the cells; NaN if all are gaps."""
        for column in (self.glance, self):
            if filled := np.count_nonzero(~np.isnan(column.numbers)):
                words = np.isinf(column.numbers)
                return 1 - (words.any() and np.sum(words & ~column.where(is_error))) / filled
        return np.nan

    @cached_property
    def kind(self) -> Literal["gaps", "numbers", "times", "words"]:
        """What most of the cells are."""
        if np.isnan(self.numeric_share):
            return "gaps"
        if self.numeric_share == 1:
            # A spreadsheet counts days from 1900, and a database counts seconds.
            is_dated = re.search("(?i)time|date|[ _]at$", self.heading)
            return "times" if is_dated and not (self.glance.numbers < 30_000).any() else "numbers"
        texts = list(filter(None, self.glance.texts[:200]))
        if 2 * sum(map(is_time, texts)) > len(texts):
            return "times"
        return "numbers" if self.numeric_share >= 0.5 else "words"


def examine_at_once(columns: Sequence[Column]) -> None:
    """Find long columns' texts or numbers side by side, since Arrow lets other threads run."""

    def examine(column: Column) -> None:
        if column.kind == "numbers":
            _ = column.plain_numbers
        elif "encoded" not in vars(column):
            # Python 3.11 has one lock for all the instances of a cached property.
            vars(column)["encoded"] = column._encode()

    with ThreadPoolExecutor() as pool:
        list(pool.map(examine, columns))


def together(columns: Sequence[Column], between: str) -> Column:
    """Each row's texts as one."""
    if len(columns) == 1:
        return columns[0]
    rows = zip(*(column.each().tolist() for column in columns), strict=True)
    return Column.of((between.join(filter(None, row)) for row in rows), columns[0].heading)


def stacked(columns: Sequence[Column]) -> Column:
    """The rows of each column in turn."""
    is_alike = len({column.cells.type for column in columns}) == 1
    arrays = [pa.chunked_array(column.cells if is_alike else column.text) for column in columns]
    chunks = [chunk for array in arrays for chunk in array.chunks]
    return replace(columns[0], cells=pa.chunked_array(chunks, arrays[0].type))
