"""Criteria become one score. A blank criterion neither helps nor hurts."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import InputError, counted, require_known, some
from sdrank.data.limits import DENSE_CELLS
from sdrank.data.notices import Notice, Use
from sdrank.io.reading.names import Roster
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reviews import OUTSTANDING, Reviews
from sdrank.io.tables.columns import Column, folded
from sdrank.io.tables.headings import maximum_in, words

_MAXIMUM = "max(imum)?( score| points| marks?)?|out of|points possible"


class Rubric:
    """The reviews' criteria, which are their columns of marks or the parts of their totals."""

    def __init__(self, reviews: Reviews, options: ReadOptions) -> None:
        self.reviews, self.options = reviews, options
        self.marks = {name: c.numbers for name, c in (reviews.parts or reviews.marks).items()}
        weights = dict(reviews.reading.criteria)
        self.weights = {n: weights.get(n, 1) for n in reviews.marks if len(reviews.marks) > 1}
        self.maxima = self._maxima() if len(self.marks) > 1 else {}
        """Empty unless every criterion has one."""

    def _maxima(self) -> dict[str, float]:
        known = {folded(name): name for name in self.marks}
        stated = {known.get(folded(name), name): most for name, most in self.options.maxima.items()}
        for name in stated:
            require_known("criterion with a maximum", name, self.marks)
        # Where most marks are above the number in a heading, it is a weight or a numbering.
        maxima = {
            name: most
            for name, given in self.marks.items()
            if (most := maximum_in(name)) and np.sum(given > most) <= np.sum(given <= most) / 2
        }
        maxima = (maxima if len(maxima | stated) == len(self.marks) else {}) | stated
        if maxima and (lacking := [name for name in self.marks if name not in maxima]):
            cure = "Give each its own, as in ", Use(maximum=f"{lacking[0]}=10"), "."
            raise InputError(f"No maximum is stated for {some(lacking)}.", *cure, code="no-maximum")
        for name, most in maxima.items():
            for row in np.flatnonzero(self.marks[name] > most)[:1].tolist():
                problem = f"{self.marks[name][row]:g} is above the {most:g} that {name!r} allows."
                cure = "Correct it, or state another with ", Use(maximum=...), "."
                raise self.reviews.refusal(row, problem, *cure, code="above-maximum")
        return maxima

    def scores(self, notices: list[Notice]) -> Floats:
        """Each row's score: its one mark, the weighted mean of its marks, or its total."""
        if len(self.marks) == 1 and not self.reviews.parts:
            return next(iter(self.marks.values()))
        marks = np.column_stack(list(self.marks.values()))
        filled, weights = ~np.isnan(marks), np.array([self.weights.get(n, 1) for n in self.marks])
        is_partial = np.asarray(filled.any(axis=1) & ~filled.all(axis=1))
        sizes, basis = self._sizes(marks) if is_partial.any() else (weights, "")
        # A blank counts as the share of its maximum that the others reached.
        reached = filled @ (weights * sizes) / np.average(sizes, weights=weights)
        with np.errstate(over="ignore", invalid="ignore"):
            means = np.nan_to_num(marks) @ weights / np.where(is_partial, reached, filled @ weights)
        made_up = f"The others count for it, by {basis}."
        if self.reviews.parts:
            return self._totals(marks, means, is_partial, made_up, notices)
        notices += self._blanks(is_partial, made_up)
        return means

    def _totals(
        self, marks: Floats, means: Floats, is_partial: Mask, made_up: str, notices: list[Notice]
    ) -> Floats:
        """The totals, made up for blank parts where they are the sum or the mean of the others."""
        totals, counts = self.reviews.marks["score"].numbers, np.isfinite(marks).sum(axis=1)
        sums = np.nansum(marks, axis=1)
        is_sum, is_partial = np.isclose(totals, sums), is_partial & (sums != 0) & ~np.isnan(totals)
        is_full = (counts > 1) & ~np.isnan(totals)
        are_sums = 2 * is_sum[is_full].sum() >= is_full.sum()
        is_mean = np.abs(totals * counts - sums) <= 0.06 * counts
        fits = is_partial & (is_sum if are_sums else is_mean)
        if self.options.criteria and not self.options.part:
            lower = "It lowers the total. To make up for it, add ", Use(part=[*self.marks]), "."
            notices += self._blanks(fits & are_sums, *lower)
            return totals
        is_blank = np.isnan(totals) & (counts == len(self.marks))
        is_blank &= self.reviews.roles["gap"].numbers == OUTSTANDING
        if is_blank.any() and not (are_sums or is_mean[is_full].all()):
            row, problem = int(is_blank.argmax()), "this total is blank, and its criteria are not."
            cure = "Fill it in, or name its column with ", Use(score=...), " to leave it out."
            raise self.reviews.refusal(row, problem, *cure, code="blank-total")
        stands = "Its total stands as it is. To weigh the criteria anew, use ", Use(score=...), "."
        notices += self._blanks(fits, made_up) + self._blanks(is_partial & ~fits, *stands)
        return np.where(fits | is_blank, means * (len(self.marks) if are_sums else 1), totals)

    def criteria(self, rows: Ints) -> pd.DataFrame | None:
        """These rows' marks, if there are several."""
        is_rubric = len(self.marks) > 1 or self.reviews.parts
        return (
            pd.DataFrame({n: marks[rows] for n, marks in self.marks.items()}) if is_rubric else None
        )

    def _sizes(self, marks: Floats) -> tuple[Floats, str]:
        """How large each criterion's marks run, and how that is known."""
        if self.maxima:
            return np.array([self.maxima[name] for name in self.marks]), "the maxima"
        if not np.isnan(marks).all(axis=0).any() and np.nanmin(marks) >= 0:
            # One criterion's usual mark is beyond another's best, so they are on different scales.
            differ = np.nanmedian(marks, axis=0).max() > np.nanmax(marks, axis=0).min() > 0
            if differ and (len(marks) > 5 or np.nanmax(marks) > 10):
                return np.nanmean(marks, axis=0), "their mean marks, as no maxima are stated"
        return np.ones(len(self.marks)), "the weights"

    def _blanks(self, rows: Mask, *remedy: str | Use) -> list[Notice]:
        if not rows.any():
            return []
        place = self.reviews.place(int(rows.argmax()))
        text = f"A criterion is blank in {counted(int(rows.sum()), 'review')}, first at {place}."
        return [Notice(text, *remedy, code="blank-criterion", place=place)]


def in_columns(
    reviews: Reviews,
    criteria: Roster,
    review: Ints,
    rows: Ints,
    given: Floats,
    options: ReadOptions,
) -> tuple[Reviews, ReadOptions]:
    """A row for each `review` and a column for each criterion, from the marks `given` in `rows`."""
    known = {folded(name): name for name in criteria.names}
    stated = {known.get(folded(name), name): weight for name, weight in options.criteria}
    stated = {
        n: w for n, w in stated.items() if folded(n) != folded(reviews.reading.criteria[0][0])
    }
    for name in stated:
        require_known("criterion", name, criteria.names.tolist())
    listed = _of_each(criteria, reviews.roles.get("confidence"))
    # A row of totals is no criterion of its own.
    names = [name for name in criteria.names if words(name) not in ("total", "average", "sum")]
    weights = stated or {name: listed.get(name, 1) for name in names or criteria.names}
    _, first, review = np.unique(review, return_index=True, return_inverse=True)
    DENSE_CELLS.check(len(first) * len(known), "Choose fewer criteria.")
    cells = np.full((len(known), len(first)), np.nan)
    cells[criteria.codes[rows], review[rows]] = given
    marks = dict(zip(criteria.names, cells, strict=True))
    most = (c for key, c in reviews.others.items() if re.fullmatch(_MAXIMUM, words(key)))
    maxima = {n: m for n, m in _of_each(criteria, next(most, None)).items() if n in weights}
    whole = reviews.take(first)
    spent = {"criterion", "confidence"} if listed else {"criterion"}
    whole = replace(
        whole,
        reading=replace(reviews.reading, criteria=tuple(weights.items())),
        roles={role: column for role, column in whole.roles.items() if role not in spent},
        marks={name: Column(pa.array(marks[name])) for name in weights},
        parts={},
    )
    return whole, replace(options, maximum=maxima | options.maxima)


def _of_each(criteria: Roster, column: Column | None) -> dict[str, float]:
    """Each criterion's number, if the column has one above zero for each."""
    if column is None:
        return {}
    found = pd.Series(column.numbers).groupby(criteria.codes).agg(["min", "max"]).loc[0:]
    is_fixed = ((found["min"] == found["max"]) & (found["min"] > 0)).all()
    return dict(zip(criteria.names, found["min"], strict=True)) if is_fixed else {}
