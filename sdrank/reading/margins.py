"""Which rows and columns of a wide sheet are not items or judges."""

from collections.abc import Sequence

import numpy as np

from sdrank.arrays import Floats, Mask
from sdrank.errors import InputError
from sdrank.reading.headings import (
    Role,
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
_EITHER = {"max": np.max, "min": np.min, "n": np.size, "range": np.ptp, "sd": None, "mode": None}
_ROWS_FOR_PROOF = 5


def margins_by_label(labels: Sequence[str], of_judges: bool) -> Mask:
    """The labels that name a statistic or a detail. An item's title may mention one freely."""
    short = sum(len(label) <= 3 and label.isupper() for label in labels)
    are_codes = short > max(2, len(labels) / 2)

    def is_margin(label: str) -> bool:
        if are_codes and len(label) <= 2 and label.isalpha():
            return False
        if is_summary(label) or is_detail(label):
            return True
        if not of_judges:
            return False
        role = meaning(label).role
        if role is not None and role is not Role.SCORE:
            return True
        return mentions_summary(label) or mentions_detail(label) or role is Role.SCORE

    return np.array([is_margin(label) for label in labels], dtype=bool)


def margins_by_value(source: str, labels: Sequence[str], cells: Floats, summarised: bool) -> Mask:
    """Which columns of `cells` are statistics of the others, though their labels do not say so.

    `summarised` says that the sheet has other statistics, which makes one more likelier.
    """
    found = np.zeros(len(labels), dtype=bool)
    doubtful = [at for at, label in enumerate(labels) if label.lower() in _EITHER]
    rest = np.delete(cells, doubtful, axis=1)
    numbered = sum(map(_is_numbered, labels)) == len(labels) - len(doubtful) > 1
    for at in doubtful:
        if numbered and len(labels[at]) > 1:
            found[at] = True
        elif rest.shape[1] > 1 and _is_statistic(labels[at].lower(), cells[:, at], rest):
            found[at] = True
            if not summarised and len(doubtful) == 1 and len(cells) < _ROWS_FOR_PROOF:
                raise InputError(
                    f"{source}: {labels[at]!r} could be a name, or a statistic of the scores. Add "
                    f"--ignore {labels[at]} if it is a statistic, or else give it a longer name."
                )
    kept = np.flatnonzero(~found)
    for count in (len(kept) - 2, len(kept) - 1):
        if count >= 2:
            rest = cells[:, kept[:count]]
            derived = [
                not _is_numbered(labels[at]) and _is_sum_or_mean(labels[at], cells[:, at], rest)
                for at in kept[count:]
            ]
            if derived[0]:
                found[kept[count:]] = derived
                break
    return found


def _is_numbered(label: str) -> bool:
    return names_a_judge(label) or names_an_item(label) or words(label).isdigit()


def _is_statistic(name: str, line: Floats, rest: Floats) -> bool:
    rows = [
        (value, others[~np.isnan(others)])
        for value, others in zip(line[:200].tolist(), rest, strict=False)
        if not np.isnan(value) and not np.isnan(others).all()
    ]
    if name == "sd":
        tests = [lambda x: np.std(x), lambda x: np.std(x, ddof=min(1, len(x) - 1))]
    elif name == "mode":
        return bool(rows) and all(value in others for value, others in rows)
    else:
        tests = [_EITHER[name]]  # type: ignore[list-item]
    return bool(rows) and any(
        all(abs(value - test(others)) < 0.051 for value, others in rows) for test in tests
    )


def _is_sum_or_mean(label: str, line: Floats, rest: Floats) -> bool:
    """Whether the line is the others' sum or mean in too many places for chance."""
    counts = np.count_nonzero(~np.isnan(rest), axis=1)
    rows = (counts > 0) & ~np.isnan(line)
    line, rest, counts = line[rows], rest[rows], counts[rows]
    if len(line) < 2 or np.abs(rest[~np.isnan(rest)]).max() > 1e100:
        return False
    sums, highest = np.nansum(rest, axis=1), np.nanmax(rest, axis=1)
    if np.allclose(line, sums, rtol=1e-9):
        beyond = np.count_nonzero(line > highest.max())
        return bool(not label or beyond or np.count_nonzero(line != highest) >= _ROWS_FOR_PROOF)
    spread = highest - np.nanmin(rest, axis=1)
    allowed = np.minimum(0.0501, spread / 15) + 1e-9
    if not (np.abs(line - sums / counts) <= allowed).all():
        return False
    finer = (line % 1 != 0).any() and not (rest % 1 > 0).any()
    return bool(not label or finer or np.count_nonzero(spread) >= _ROWS_FOR_PROOF)


def out_of_range(cells: Floats) -> int | None:
    """A column whose numbers are all far from the others', as years or ids would be."""
    filled = np.flatnonzero(np.count_nonzero(~np.isnan(cells), axis=0) == len(cells))
    if cells.shape[1] < 3 or len(cells) < 3 or not len(filled):
        return None
    at = int(filled[cells[:, filled].min(axis=0).argmax()])
    rest = np.delete(cells, at, axis=1)
    rest = rest[~np.isnan(rest)]
    if len(rest) < 4:
        return None
    top = float(np.abs(rest).max())
    return at if cells[:, at].min() > max(10, 1.5 * top) else None
