"""Which lines of a wide sheet, its rows or its columns, are no item or judge.

A line's name, its numbers and its place can each be a sign of that. With two signs it is left
out. One alone is a doubt, which only the user can settle.
"""

import re
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from sdrank.data.arrays import Floats, Mask
from sdrank.io.tables import headings
from sdrank.io.tables.headings import is_numbered, may_be_person, mentions_total, words

_ENOUGH = 5
"""With fewer scores in a line, arithmetic that fits may be chance."""


class Margins:
    """The lines, which are the columns of `cells`, that are `out`; and the `doubts` about others.

    For the sheet's own columns, `apart` says which stand away from the block of scores.
    """

    def __init__(
        self, labels: Sequence[str], cells: Floats, of_judges: bool, apart: Mask | None = None
    ) -> None:
        self.labels, self.cells, self.of_judges, self.apart = labels, cells, of_judges, apart
        # "Team 1" answers for every numbered team.
        self.stems = re.sub(r"\d+", "1", "\0".join(labels)).split("\0")[: len(labels)]
        self.sure = np.fromiter(map(cache(self._is_sure), self.stems), bool)
        self.suspect = self.sure | np.fromiter(map(cache(_is_suspect), self.stems), bool)
        self.out, self.doubts = np.zeros(len(labels), dtype=bool), dict[int, str]()
        plain = np.flatnonzero(~self.suspect).tolist()
        # A line with a plain name is examined in a narrow sheet's columns, or else at the end.
        ends = plain if apart is not None and len(plain) <= 40 else plain[-3:]
        ends = [
            at
            for at in ends
            if not (is_numbered(labels[at]) or headings.mentions_judge(labels[at]))
        ]
        for at in sorted([*np.flatnonzero(self.suspect).tolist(), *ends], reverse=True):
            self._examine(at)

    @cached_property
    def _numbered(self) -> int:
        return sum(is_numbered(stem) and stem != "1" for stem in self.stems)

    @cached_property
    def _full_names(self) -> int:
        return sum(" " in stem and stem.istitle() for stem in self.stems)

    def _is_sure(self, label: str) -> bool:
        """Whether the whole label names a statistic or a detail. An item's row may be 'Room'."""
        is_detail = (self.of_judges or self.apart is not None) and headings.is_detail(label)
        is_known = is_detail or headings.is_summary(label) or words(label) == "weight"
        return not label or (is_known and not may_be_person(label))

    def _examine(self, at: int) -> None:
        label, line, is_column = self.labels[at], self.cells[:, at], self.apart is not None
        rest, *bases = self._others(at)
        is_odd = is_column and self._numbered >= max(2, 0.6 * rest.shape[1])
        if np.isnan(line).all():
            self.out[at] = is_odd or (self.suspect[at] and not may_be_person(label))
            return
        is_derived = any(_is_derived(line, base) for base in (rest, *bases))
        fits = any(_is_statistic(label, self.sure[at], line, base) for base in (rest, *bases))
        unlike = _unlike(line, rest) if is_column or self.sure[at] else ""
        # Max is a judge, and Mia Round one among full names, unless their numbers say otherwise.
        is_likely = is_derived or self.sure.any() or (self.of_judges and len(line) >= _ENOUGH)
        is_shown = unlike or (fits and is_likely)
        is_among = not (self.suspect[:at].all() or (self.sure | self.out)[at + 1 :].all())
        is_detail = is_column and headings.is_detail(label) and not headings.is_id(label)
        is_shown = is_shown or (is_detail and not is_among)
        is_named = self.sure[at] or (self.suspect[at] and (is_shown or self._is_lone_phrase(label)))
        signs = {
            "its name may be that of a statistic or a detail": is_named,
            "its numbers can be worked out from the others": is_derived or fits,
            unlike: unlike,
            "it stands apart from the scores": self.apart is not None and self.apart[at],
            "the other columns are named alike": is_odd,
        }
        shown = [sign for sign, holds in signs.items() if holds]
        # Among the items or the judges, it takes more than a fit that may be chance.
        self.out[at] = len(shown) > 1 and bool(is_derived or unlike or not is_among)
        if shown and not self.out[at]:
            self.doubts = {at: shown[0], **self.doubts}

    def _others(self, at: int) -> list[Floats]:
        """The other lines; and for a suspect, the fewer that it may be a statistic of."""
        places = np.arange(len(self.labels))
        others = ~(self.sure | self.out) & (places != at)
        if not self.suspect[at]:
            return [self.cells[:, others if self.apart is not None else others & (places < at)]]
        sets = [others, others & ~self.suspect]
        if mentions_total(self.labels[at]):
            # A subtotal sums up only the run of plain lines before it.
            start = np.flatnonzero(self.suspect[:at]).max(initial=-1)
            sets.append((start < places) & (places < at))
        return [self.cells[:, lines] for lines in sets]

    def _is_lone_phrase(self, label: str) -> bool:
        """Whether the label has several words, as 'Sale price' has, and is not among full names."""
        is_phrase = self.of_judges and " " in label and not headings.mentions_judge(label)
        return is_phrase and 2 * self._full_names <= np.sum(~self.sure) - 2 * label.istitle()


def _is_suspect(label: str) -> bool:
    """Whether any word of the label may be a statistic's or a detail's."""
    tests = (may_be_person, headings.mentions_summary, headings.mentions_detail)
    return any(test(label) for test in tests)


def _beside(line: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """The first places at which both the line and any of the others have a number."""
    rows = np.flatnonzero(~np.isnan(line) & ~np.isnan(rest).all(axis=1))[:200]
    return line[rows], rest[rows]


def _fits(line: Floats, rest: Floats, *statistics: Floats) -> bool:
    """Whether the line is one of these, as far as one decimal place shows."""
    slack = min(0.05, np.nanmax(np.abs(rest)) / 40) + 1e-9
    return bool((np.abs(np.array(statistics) - line) <= slack).all(axis=1).any())


def _ranks(totals: Floats) -> Floats:
    return 1 + (totals[:, None] < totals).sum(axis=1)


def _is_statistic(label: str, is_sure: bool, line: Floats, rest: Floats) -> bool:
    """Whether the line is the statistic of the others that its label names."""
    is_whole = is_sure or words(label) in ("min", "max", "n", "sd")
    if not (is_whole or mentions_total(label)):
        return False
    line, rest = _beside(line, rest)
    if not len(line) or rest.shape[1] < 2 - is_sure:
        return False
    sums, counts = np.nansum(rest, axis=1), np.isfinite(rest).sum(axis=1)
    low, high, spread = np.nanmin(rest, axis=1), np.nanmax(rest, axis=1), np.nanvar(rest, axis=1)
    variances = np.array([spread, spread * counts / np.maximum(counts - 1, 1)])
    totals = [sums, sums / counts, np.nanmedian(rest, axis=1)]
    named = {
        "rank|plac|pos(ition)?$|rang$|platz|standing": list(map(_ranks, totals)),
        r"count|^(n|no|num|number|#)\b|^judges|reviews|votes": [counts],
        r"min\b|minimum|lowest": [low],
        # A row may also say what each score is out of.
        "max|highest|out of|possible": [high, np.full(len(line), max(line[0], high.max()))],
        "sd|std|dev|var|range|spread|diff": [*variances, *np.sqrt(variances), high - low],
        "^weight$": [line],
    }
    found = (one for pattern, one in named.items() if is_whole and re.search(pattern, words(label)))
    return _fits(line, rest, *next(found, totals))


def _is_derived(line: Floats, rest: Floats) -> bool:
    """Whether the line is a sum or an average of the others, beyond chance."""
    line, rest = _beside(line, rest)
    if len(line) < 2 or rest.shape[1] < 2:
        return False
    sums, means, high = np.nansum(rest, axis=1), np.nanmean(rest, axis=1), np.nanmax(rest, axis=1)
    spread, medians = high - np.nanmin(rest, axis=1), np.nanmedian(rest, axis=1)
    found = [means] if np.count_nonzero(spread) >= _ENOUGH else []
    found += [_ranks(means)] if len(line) >= _ENOUGH else []
    # A middling judge fits by chance where the others agree, but not with numbers that none gave.
    if line.max() > high.max() or ((line % 1).any() and not (rest % 1 > 0).any()):
        found += [sums, means, medians]
    if np.count_nonzero(spread >= 2) > max(_ENOUGH, rest.shape[1]):
        found += [medians, np.floor(means + 0.5), means.round()]
    if len(line) >= rest.shape[1] + 4 and not np.isnan(rest).any() and spread.any():
        weights = np.linalg.lstsq(rest, line)[0]
        found += [rest @ weights] * bool(weights.min() > 0.02)
    return bool(found and np.ptp(line)) and _fits(line, rest, *found)


def _unlike(line: Floats, rest: Floats) -> str:
    """How the line differs from anyone's scores on the others' scale, if it does."""
    if np.isnan(line).mean() > 0.5 or np.count_nonzero(np.abs(rest) > 0) < 4:
        return ""
    given, tops = line[~np.isnan(line)], np.fmax.reduce(np.abs(rest))
    # The lower median, because another of the lines may be no judge either.
    top = np.quantile(tops[tops > 0], 0.5, method="lower")
    ceiling = 10 if top <= 10 else 2 * top if top <= 25 else max(100, 1.5 * top)
    if np.median(given) > ceiling or (given.max() <= 10 and np.nanquantile(rest, 0.1) > 30):
        return "its numbers are far from the others"
    if _counts(line) and not _counts(rest[:, 0]):
        return "its numbers look like a numbering"
    if set(given.tolist()) == {0, 1} and np.nanmedian(rest) > 2:
        return "it holds only 0 and 1"
    is_alone = len(given) == len(line) > 9 and np.isnan(rest).mean(axis=0).min() > 0.3
    return "it alone has no gaps" if is_alone else ""


def _counts(line: Floats) -> bool:
    """Whether the line numbers every row, in any order, or groups of rows in turn."""
    steps = np.diff(line)
    if line[0] in (0, 1) and np.isin(steps, (0, 1)).all():
        return bool(steps.any()) and len(line) > (2 if steps.all() else _ENOUGH)
    return len(line) > _ENOUGH and np.array_equal(np.sort(line), np.arange(len(line)) + 1)
