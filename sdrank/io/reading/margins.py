"""Which rows and columns of a wide sheet are not items or judges."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError
from sdrank.io.reading.headings import (
    WEAK,
    Role,
    bracketed,
    is_detail,
    is_summary,
    meaning,
    mentions_detail,
    mentions_summary,
    names_a_judge,
    names_an_item,
    words,
)

# Also people's names and initials, so the numbers decide.
_EITHER: dict[str, list[Callable[[Floats], Any]]] = {
    "max": [np.max],
    "min": [np.min],
    "n": [np.size],
    "sd": [np.std, lambda scores: np.std(scores, ddof=min(1, len(scores) - 1))],
}
_AN_ID = re.compile(r"[A-Za-z]{0,2}[_-]?\d+")
_DIGITS = re.compile(r"\d+")
_ROWS_FOR_PROOF = 5


def margins_by_label(labels: Sequence[str], of_judges: bool) -> Mask:
    """The labels that name a statistic or a detail. An item's title may mention one freely."""
    short = sum(len(label) <= 3 and label.isupper() for label in labels)
    are_codes = short > max(2, len(labels) / 2)

    inner = {
        label: name
        for label, name in bracketed(labels).items()
        if not (is_summary(label) or is_detail(label) or mentions_detail(label))
    }

    @cache
    def is_margin(label: str) -> bool:
        if _AN_ID.fullmatch(label) or (are_codes and len(label) <= 2 and label.isalpha()):
            return False
        if is_summary(label) or is_detail(label):
            return True
        if not of_judges or words(label) == "mark":
            return False
        role, doubt = meaning(label)
        counts_judges = role is Role.JUDGE and words(label).endswith("s")
        described = role not in (None, Role.JUDGE) and doubt != WEAK
        return counts_judges or described or mentions_summary(label) or mentions_detail(label)

    # "Team 1" answers for every numbered team.
    patterns = (_DIGITS.sub("1", inner.get(label, label)) for label in labels)
    return np.fromiter(map(is_margin, patterns), bool, len(labels))


def continues_summaries(label: str) -> bool:
    """Whether the label is a statistic if it follows one, as "Kim's average" and "Max" are."""
    return (len(label) > 1 and label.lower() in _EITHER) or mentions_summary(label)


def margins_by_value(
    source: str, labels: Sequence[str], cells: Floats, summarised: bool, stated: bool
) -> Mask:
    """Which columns of `cells` are statistics of the others, though their labels do not say so.

    In a small sheet that may be chance: then it is refused, or if the layout is `stated`, kept.
    `summarised` says that the sheet has other statistics, which makes one more likelier.
    """
    found = np.zeros(len(labels), dtype=bool)

    def settle(at: int, proven: bool) -> None:
        if not proven and not stated:
            raise InputError(
                f"{source}: {labels[at]!r} could be a name, or a statistic of the other scores. "
                f"Add --ignore {labels[at]!r} if it is a statistic, or else state the layout with "
                "--layout items-in-rows or --layout judges-in-rows."
            )
        found[at] = proven

    doubtful = [at for at, label in enumerate(labels) if label.lower() in _EITHER]
    if doubtful:
        rest = np.delete(cells, doubtful, axis=1)
        numbered = sum(map(_is_numbered, labels[:50])) >= len(labels[:50]) - len(doubtful)
        likely = numbered or summarised or len(doubtful) > 1 or len(cells) >= _ROWS_FOR_PROOF
        for at in doubtful:
            if rest.shape[1] > 1 and _is_statistic(labels[at].lower(), cells[:, at], rest):
                settle(at, likely)
    kept = np.flatnonzero(~found)
    for count in range(max(2, len(kept) - 2), len(kept)):
        rest = cells[:, kept[:count]]
        for at in kept[count:]:
            places = 0 if _is_numbered(labels[at]) else _sum_or_mean(cells[:, at], rest)
            if not places:
                break
            settle(at, places >= _ROWS_FOR_PROOF or not labels[at])
        if found[kept[count]]:
            break
    kept = np.flatnonzero(~found)
    for at in (kept[0], kept[-1]) if len(kept) > 2 else ():
        if not _is_numbered(labels[at]) and _is_rank(cells[:, at], cells[:, kept[kept != at]]):
            settle(at, len(cells) >= _ROWS_FOR_PROOF)
    return found


def _is_rank(line: Floats, rest: Floats) -> bool:
    """Whether the line numbers the rows from 1, starting at the others' highest mean."""
    if len(line) < 4 or not np.array_equal(np.sort(line), np.arange(len(line)) + 1):
        return False
    counts = np.maximum(np.count_nonzero(~np.isnan(rest), axis=1), 1)
    means = (np.nansum(rest, axis=1) / counts)[np.argsort(line)]
    return bool((means[1:] <= means[:-1]).all() and means[0] > means[-1])


def _is_numbered(label: str) -> bool:
    return names_a_judge(label) or names_an_item(label) or words(label).isdigit()


def _is_statistic(name: str, line: Floats, rest: Floats) -> bool:
    rows = [
        (value, others[~np.isnan(others)])
        for value, others in zip(line[:200].tolist(), rest, strict=False)
        if not np.isnan(value) and not np.isnan(others).all()
    ]
    values = {value for value, _ in rows}
    if name == "max" and len(values) == 1 < len(rows) and max(values) >= np.nanmax(rest):
        return True  # the most that could be given
    return bool(rows) and any(
        all(abs(value - statistic(others)) < 0.051 for value, others in rows)
        for statistic in _EITHER[name]
    )


def _sum_or_mean(line: Floats, rest: Floats) -> int:
    """How much evidence there is that the line is the others' sum or mean; 0 if it is not."""
    counts = np.count_nonzero(~np.isnan(rest), axis=1)
    rows = (counts > 0) & ~np.isnan(line)
    line, rest, counts = line[rows], rest[rows], counts[rows]
    if len(line) < 2 or np.nanmax(np.abs(rest)) > 1e100:
        return 0
    sums, highest = np.nansum(rest, axis=1), np.nanmax(rest, axis=1)
    if np.allclose(line, sums, rtol=1e-9):
        beyond = np.count_nonzero(line > highest.max())
        return int(beyond and beyond + np.count_nonzero(line != highest) + counts.max() - 2)
    spread = highest - np.nanmin(rest, axis=1)
    if not (np.abs(line - sums / counts) <= np.minimum(0.05, spread / 15) + 1e-9).all():
        return 0
    # A middling judge often lands on the mean of two others, but not on a finer number.
    finer = (line % 1 != 0).any() and not (rest % 1 > 0).any()
    places = int(np.count_nonzero(spread))
    return places + 3 if finer else places * (places >= _ROWS_FOR_PROOF)
