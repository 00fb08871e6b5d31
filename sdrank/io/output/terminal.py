"""Text and tables for a terminal."""

import re
from typing import Any

import numpy as np
import pandas as pd
from rich.cells import cell_len

from sdrank.data.arrays import Ints
from sdrank.io.output.cells import distinct, is_numeric, spread

# Control characters drive a terminal, and direction overrides reorder the rest of the line.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MISSING = "-"
_WIDEST = 100
_ROWS_IN_REPR = 20


def plain(text: object) -> str:
    """One line of text with its control characters spelt out."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def terminal_table(frame: pd.DataFrame) -> str:
    """The table in aligned columns, with numbers to the right and no index."""
    columns = [_column(plain(name), column) for name, column in frame.items()]
    return "\n".join(map(str.rstrip, map("  ".join, zip(*columns, strict=True))))


def preview(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows of a result's table that its repr shows, and a line on any that it leaves out."""
    hidden = len(table) - _ROWS_IN_REPR
    return table.head(_ROWS_IN_REPR), [f"... and {hidden:,} more in .table"] * (hidden > 0)


def shown(column: "pd.Series[Any]") -> tuple[Ints, list[str]]:
    """Each row's position among the distinct values, and those values as a person reads them."""
    codes, values = distinct(column)
    if column.dtype.kind == "f":
        return codes, list(map(_number_format(values).__mod__, values))
    return codes, [f"{value:.4g}" if isinstance(value, float) else str(value) for value in values]


def _column(name: str, column: "pd.Series[Any]") -> list[str]:
    codes, texts = shown(column)
    texts = [name, _MISSING, *texts]
    if not "".join(texts).isprintable():
        texts = list(map(plain, texts))
    sizes = list(map(len if "".join(texts).isascii() else cell_len, texts))
    # One very long name must not pad every other row.
    width = min(max(sizes), _WIDEST)
    pad = str.rjust if is_numeric(column) else str.ljust
    name, missing, *texts = (
        pad(text, width + len(text) - size) for text, size in zip(texts, sizes, strict=True)
    )
    return [name, "─" * width, *spread(codes, texts, missing)]


def _number_format(values: list[float]) -> str:
    """The decimals that show every value exactly if four do, or else about four digits."""
    sizes = np.abs(np.array(values))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if not len(sizes):
        return "%.0f"
    if sizes.max() >= 1e12 or sizes.max() < 1e-4:
        return "%.4g"
    digits = int(np.floor(np.log10(sizes.max()))) + 1
    for decimals in range(5 - min(digits, 0)):
        if np.allclose(sizes.round(decimals), sizes, rtol=1e-12, atol=0):
            return f"%.{decimals}f"
    return f"%.{max(2, 3 - digits)}f"
