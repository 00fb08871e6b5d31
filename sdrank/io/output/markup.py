"""Tables for a paper: Markdown and LaTeX, with numbers as the terminal shows them."""

import re
from collections.abc import Callable

import pandas as pd

from sdrank.io.output.cells import is_numeric, spread
from sdrank.io.output.terminal import plain, shown

# An underscore inside a word is no emphasis, and column names are full of those.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "λ": r"$\lambda$",
        "−": "$-$",
    }
)


def markdown_table(frame: pd.DataFrame) -> str:
    heading, *rows = _rows(frame, lambda text: _MARKDOWN.sub(r"\\\g<0>", text))
    rule = ["---:" if is_numeric(column) else "---" for _, column in frame.items()]
    return "".join(f"| {' | '.join(row)} |\n" for row in [heading, rule, *rows])


def latex_table(frame: pd.DataFrame) -> str:
    """A `tabular` with the rules of the booktabs package."""
    heading, *rows = (
        " & ".join(row) + r" \\" for row in _rows(frame, lambda text: text.translate(_LATEX))
    )
    sides = "".join("r" if is_numeric(column) else "l" for _, column in frame.items())
    opening = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", heading, r"\midrule"]
    return "\n".join([*opening, *rows, r"\bottomrule", r"\end{tabular}", ""])


def _rows(frame: pd.DataFrame, escape: Callable[[str], str]) -> list[tuple[str, ...]]:
    columns = []
    for name, column in frame.items():
        codes, texts = shown(column)
        heading, *texts = (escape(plain(text)) for text in [name, *texts])
        columns.append([heading, *spread(codes, texts, "")])
    return list(zip(*columns, strict=True))
