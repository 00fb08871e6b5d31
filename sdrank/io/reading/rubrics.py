"""Criteria become one score. A blank criterion neither helps nor hurts."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sdrank.data.arrays import Floats, Ints
from sdrank.data.errors import InputError, counted, require_known, some
from sdrank.data.notices import Notice, Use
from sdrank.io.reading.reviews import Places
from sdrank.io.tables.headings import maximum_in
from sdrank.io.tables.table import folded


class Rubric(NamedTuple):
    """Marks as reviews × criteria, with NaN for a blank; and where each review stands."""

    names: list[str]
    marks: Floats
    maxima: dict[str, float]
    """Empty unless every criterion has one."""
    places: Places
    rows: Ints

    def place(self, review: int) -> str:
        return self.places[self.rows[review]]


def rubric(
    marks: Mapping[str, Floats], stated: Mapping[str, float], places: Places, rows: Ints
) -> Rubric:
    """The criteria with their maxima, as stated or as their headings have them."""
    known = {folded(name): name for name in marks}
    stated = {known.get(folded(name), name): most for name, most in stated.items()}
    for name in stated:
        require_known("criterion with a maximum", name, marks)
    # Where most marks are above the number in a heading, it is a weight or a numbering.
    maxima = {
        name: most
        for name, given in marks.items()
        if (most := maximum_in(name)) and np.sum(given > most) <= np.sum(given <= most) / 2
    }
    maxima = (maxima if len(maxima | stated) == len(marks) else {}) | stated
    if maxima and (lacking := [name for name in marks if name not in maxima]):
        remedy = "Give each its own with ", Use(maximum=f"{lacking[0]}=10"), " and so on."
        raise InputError(f"No maximum is stated for {some(lacking)}.", *remedy, code="no-maximum")
    found = Rubric(list(marks), np.column_stack(list(marks.values())), maxima, places, rows)
    for name, most in maxima.items():
        if (above := marks[name] > most).any():
            place = found.place(int(above.argmax()))
            raise InputError(
                f"{place}: {marks[name][above][0]:g} is above the {most:g} that {name!r} allows.",
                *("Correct it, or state another with ", Use(maximum=...), "."),
                code="above-maximum",
                place=place,
            )
    return found


def _sizes(rubric: Rubric) -> tuple[Floats, str]:
    """How large each criterion's marks run, and how that is known."""
    if rubric.maxima:
        return np.array([rubric.maxima[name] for name in rubric.names]), "the maxima"
    marks = rubric.marks
    is_marked = ~np.isnan(marks).all(axis=0)
    if is_marked.all() and np.nanmin(marks) >= 0 and np.nanmean(marks, axis=0).all():
        # One criterion's usual mark is beyond another's best, so they are on different scales.
        differ = np.nanmedian(marks, axis=0).max() > np.nanmax(marks, axis=0).min()
        if differ and (len(marks) > 5 or np.nanmax(marks) > 10):
            return np.nanmean(marks, axis=0), "the criteria's mean marks, as no maxima are stated"
    return np.ones(len(rubric.names)), "the weights"


def weighted_mean(rubric: Rubric, weights: Floats, notices: list[Notice]) -> Floats:
    """Each review's score. A blank counts as the share of its maximum that the others reached."""
    filled = ~np.isnan(rubric.marks)
    partial = np.flatnonzero(filled.any(axis=1) & ~filled.all(axis=1))
    possible = filled @ weights
    if len(partial):
        sizes, basis = _sizes(rubric)
        notices.append(_blank_notice(rubric, partial, f"The others count for it, by {basis}."))
        possible[partial] = filled[partial] @ (weights * sizes) / np.average(sizes, weights=weights)
    with np.errstate(over="ignore", invalid="ignore"):
        return np.nan_to_num(rubric.marks) @ weights / possible


def prorated(totals: Floats, parts: Rubric, restate: bool, notices: list[Notice]) -> Floats:
    """The totals, made up for blank parts where they are the sum or the mean of the others."""
    counts, sums = (~np.isnan(parts.marks)).sum(axis=1), np.nansum(parts.marks, axis=1)
    is_partial = (counts > 0) & (counts < len(parts.names))
    is_sum = is_partial & np.isclose(totals, sums) & (sums != 0)
    is_mean = is_partial & np.isclose(totals * counts, sums, atol=0.06 * counts)
    if np.isclose(totals, sums)[counts > 1].sum() >= (counts > 1).sum() / 2:
        is_mean[:] = False
    else:
        is_sum[:] = False
    if not restate and is_sum.any():
        remedy = "It lowers the total. To make up for it, add ", Use(part=parts.names), "."
        notices.append(_blank_notice(parts, np.flatnonzero(is_sum), *remedy))
    if not restate or not is_partial.any():
        return totals
    means = weighted_mean(
        parts, np.ones(len(parts.names)), notices if (is_sum | is_mean).any() else []
    )
    if (others := is_partial & ~is_sum & ~is_mean & ~np.isnan(totals) & (sums != 0)).any():
        remedy = "Its total stands as it is. To weigh the criteria anew, use ", Use(score=...), "."
        notices.append(_blank_notice(parts, np.flatnonzero(others), *remedy))
    return np.where(is_sum, means * len(parts.names), np.where(is_mean, means, totals))


def _blank_notice(rubric: Rubric, reviews: Ints, *remedy: str | Use) -> Notice:
    place = rubric.place(int(reviews[0]))
    text = f"A criterion is blank in {counted(len(reviews), 'review')}, first at {place}."
    return Notice(text, *remedy, code="blank-criterion", place=place)
