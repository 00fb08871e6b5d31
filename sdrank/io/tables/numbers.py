"""What the text of one cell says as a number."""

import math
import re
from functools import lru_cache

UNREADABLE = math.inf
"""Stands for a cell that is neither a number nor a gap. A gap is NaN."""

UNCALCULATED = "#FORMULA!"
"""Stands for a formula that was saved without its result."""
CANCELLED = "cancelled"
"""Takes back a review that an earlier sheet asked for."""
CONFLICTS = frozenset(
    ["coi", "conflict", "conflict of interest", "recused", "recusal", "abstain", "abstained"]
)
_GAPS = """-,--,---,–,—,−,.,/,?,n/a,n.a.,n.a,na,<na>,#n/a,nan,null,none,missing,absent,abs,tbd,
pending,no score,not scored,not rated,not applicable,no show,withdrawn,0 / 0,dns,nr,n/r,ns,n/s"""
GAPS = CONFLICTS | {"", CANCELLED, *map(str.strip, _GAPS.split(","))}

_NUMBER = r"[+-]?(?:\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+)(?:e[+-]?\d+)?"
_WORD = r"[^\W\d]"
_SCORE = re.compile(
    rf"'?(?P<number>{_NUMBER})\s*"
    r"(?:%|pts?\.?|points?|stars?|marks?|st|nd|rd|th"
    r"|(?:/|out of)\s*(?P<most>\d+)"
    rf"|[:=)(–—-]\s*\(?{_WORD}.*|(?<=\.) {_WORD}.*)?",
    re.IGNORECASE | re.DOTALL,
)
_LABEL_FIRST = re.compile(rf"{_WORD}\D*\((?P<number>{_NUMBER})\)")
_BARE_LABEL = re.compile(rf"(?P<number>{_NUMBER}) {_WORD}\D*")
# What a spreadsheet makes of a typed "7.5" or "3/4".
_DATE = re.compile(
    r"\d+[-. ]+(jan|feb|f[eé]v|m[aä]r|mrz|a[pbv]r|ma[iy]|jun|jul|jui|aug|sep|o[ck]t|nov|de[cz])"
    r"(uary|ruary|ch|il|[eyit]|ust|tember|ober|ember)?\b",
    re.IGNORECASE,
)
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@lru_cache(maxsize=4096)
def digits(text: str) -> str | None:
    """The number in '7', '7,5', '7/10', '7: Good paper' or 'Good (7)', as it is written."""
    text = re.sub(r"^[−–]", "-", " ".join(text.translate(_FULL_WIDTH).split()))
    found = _SCORE.fullmatch(text) or _LABEL_FIRST.fullmatch(text)
    if not found or _DATE.match(text):
        return None
    return re.sub("[ '’]", "", found["number"])


def read_number(text: str) -> float:
    """The cell's number, NaN for a gap, or UNREADABLE. In 1,234 the mark counts as decimal."""
    if text.casefold() in GAPS:
        return math.nan
    if text[:1].isalpha() and not text.endswith(")"):
        return UNREADABLE
    written = digits(text)
    if written is None:
        return UNREADABLE
    grouped = _GROUPED.fullmatch(written)
    if grouped and not _EITHER.fullmatch(written):
        written = written.replace(grouped[1], "")
    try:
        return float(written.replace(",", "."))
    except ValueError:
        return UNREADABLE


def read_numbers(texts: list[str]) -> list[float]:
    """The numbers of a column's distinct cells. '5 Excellent' counts if all are written so."""
    numbers = list(map(read_number, texts))
    if UNREADABLE not in numbers or any(map(math.isfinite, numbers)):
        return numbers
    found = [_BARE_LABEL.fullmatch(text) for text in texts]
    return [
        read_number(label["number"]) if label and not _DATE.match(label[0]) else number
        for label, number in zip(found, numbers, strict=True)
    ]


def is_number(text: str) -> bool:
    """Whether the cell holds a number."""
    return math.isfinite(read_number(text))


def is_error(text: str) -> bool:
    """Whether the cell holds a formula that failed, such as #DIV/0!."""
    return text[:1] == "#" and text[-1] in "!?"


def doubtful_mark(text: str) -> str | None:
    """The mark in 1,234 or 1.234, which may be decimal or may group thousands."""
    written = digits(text) or ""
    return written[-4] if _EITHER.fullmatch(written) else None


def decimal_mark(text: str) -> str | None:
    """The decimal mark that the cell proves, as 7,5 and 1,234.5 do."""
    found = re.search(r"([.,])\d+$", digits(text) or "")
    return found[1] if found and not doubtful_mark(text) and text.count(found[1]) == 1 else None


def denominator(text: str) -> int | None:
    """The 10 of '7/10'."""
    found = _SCORE.fullmatch(text)
    return int(found["most"][:18]) if found and found["most"] else None
