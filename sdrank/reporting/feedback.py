"""`feedback`: a page for each entrant, which names no judge and no rival."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdrank.data.errors import InputError
from sdrank.data.notices import Notice
from sdrank.data.options import Options, option, takes
from sdrank.data.ratings import Ratings
from sdrank.io.output import check_unused, make_folder
from sdrank.ranking.diagnostics.explanation import ordinal
from sdrank.ranking.result import Result
from sdrank.reporting import provenance
from sdrank.reporting.comments import Comments
from sdrank.reporting.rendering import Axis, fill, percent
from sdrank.reporting.standings import item_facts, unpacked
from sdrank.selection.decision import Decision

_FEWEST_FOR_MEDIAN = 5
"""The median of fewer items would give away a rival's marks."""
_REASONS = {
    ("tie-break", True): "It was tied with others, and the published tie-breaks settled that.",
    ("tie-break", False): "It was tied with others, and the published tie-breaks settled that.",
    ("override", True): "The committee decided this directly, and has recorded its reason.",
    ("override", False): "The committee decided this directly, and has recorded its reason.",
    ("cap", False): "A published limit on entries of its kind had been reached.",
    ("minimum", True): "A published minimum kept a place for an entry of its kind.",
    ("minimum", False): "The remaining places were kept for a published minimum.",
    ("funds", False): "The funds that remained did not cover it.",
    ("merit", False): "Another set of entries had more merit in total under the rules.",
    ("reviews", False): "It had fewer reviews than the rules require.",
}
"""The record's own reasons may name a rival's school or repeat what the committee wrote."""


@dataclass(frozen=True)
class FeedbackOptions(Options):
    """The options of `feedback`."""

    folder: str | PathLike[str]
    _: KW_ONLY
    title: str | None = option(None, "The competition's name, for each page.", metavar="TEXT")
    comments: str | Sequence[str] | None = option(
        None,
        "A column of comments to send. By default, those whose headings say that they are "
        "comments or feedback, and not that they are for someone else.",
        metavar="COL",
    )
    hide_rank: bool = option(False, "Leave out each entry's rank, and the typical entry's marks.")


@dataclass(frozen=True, eq=False)
class Feedback:
    """What was written: a row for each `item` with its `file`, and what to check before sending."""

    table: pd.DataFrame
    notices: list[Notice]


class _Criterion(NamedTuple):
    name: str
    average: float
    typical: float | None
    maximum: float | None
    axis: Axis


class _Review(NamedTuple):
    score: float
    marks: list[tuple[str, float]]
    comments: list[tuple[str, str]]


@takes(FeedbackOptions)
def feedback(result: Result | Decision, **options: Any) -> Feedback:
    """Write a page for each entrant into a folder, with its own marks, comments and standing.

    `result` is what `solve` or `select` returned. No file that exists is replaced.
    """
    stated = FeedbackOptions(**options)
    ranked, decision = unpacked(result)
    ratings, settings = ranked.ranking.ratings, ranked.ranking.settings
    items = item_facts(ranked, decision).sort_index()
    items["rivals"] = items.groupby("category")["rank"].transform("count")
    folder = Path(stated.folder)
    files = [folder / name for name in _file_names(items["item"].tolist())]
    check_unused(*files)
    comments = Comments(ratings, stated.comments)
    criteria = _criteria(ratings, items["category"], compare=not stated.hide_rank)
    reviews = _reviews(ratings, comments, settings.sign)
    shared = {
        "title": stated.title and comments.without_judges(stated.title),
        "lower_is_better": settings.lower_is_better,
        "scale": settings.scale,
        "digest": provenance.digest(result),
    }

    def page(entry: Any) -> str:
        standing = [] if decision is None else _outcome(entry)
        standing += _standing(entry, ratings, None if decision else settings.top, stated.hide_rank)
        return fill(
            "feedback.html",
            ranked.weighed.decimals,
            entry=entry,
            constrained=bool(ranked.ranking.holding(entry.Index)),
            standing=standing or ["Thank you for your entry."],
            criteria=criteria[entry.Index],
            reviews=reviews[entry.Index],
            **shared,
        )

    _write(folder, zip(files, map(page, items.itertuples()), strict=True))
    table = pd.DataFrame({"item": items["item"], "file": list(map(str, files))})
    return Feedback(table, comments.notices())


def _write(folder: Path, pages: Iterable[tuple[Path, str]]) -> None:
    make_folder(folder)
    try:
        for file, page in pages:
            with file.open("x", encoding="utf-8") as stream:
                stream.write(page)
    except OSError as error:
        raise InputError(
            f"Cannot write into the folder {folder}: {error.strerror}.",
            "Choose another place.",
            code="unwritable",
            place=str(folder),
        ) from error


def _file_names(names: list[str]) -> list[str]:
    """A file for each name that any system accepts. None differs from another only in case."""
    used: Counter[str] = Counter()
    files = []
    for name in names:
        # Combining marks are kept, since many scripts write their vowels with them.
        letters = (one if unicodedata.category(one)[0] in "LMN" else " " for one in name)
        stem = "-".join("".join(letters).split()).encode()[:120].decode(errors="ignore") or "entry"
        if re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", stem, re.IGNORECASE):
            stem += "-entry"
        key = unicodedata.normalize("NFC", stem).casefold()
        used[key] += 1
        files.append(f"{stem}.html" if used[key] == 1 else f"{stem}_{used[key]}.html")
    return files


def _outcome(entry: Any) -> list[str]:
    if entry.basis == "withdrawn":
        return []
    won = "won an overall prize" if entry.prize == "overall" else "was selected"
    sentences = [f"Your entry {won if entry.selected else 'was not selected'}."]
    if 0 < entry.chance < 1:
        drawn = "drawn" if entry.selected else "not drawn"
        sentences.append(
            "The reviews could not tell it from some others, so lots were drawn. "
            f"Its chance was {percent(entry.chance)}, and it was {drawn}."
        )
    elif reason := _REASONS.get((entry.basis, entry.selected)):
        sentences.append(reason)
    return sentences


def _standing(entry: Any, ratings: Ratings, top: int | None, hide_rank: bool) -> list[str]:
    if ratings.withdrawn is not None and ratings.withdrawn[entry.Index]:
        return ["Your entry was withdrawn, so it was not ranked."]
    if np.isnan(entry.rank):
        return ["Your entry had no review that could be used, so it was not ranked."]
    sentences = []
    if not hide_rank:
        within = f" in {entry.category}" if entry.category else ""
        rank = ordinal(int(entry.rank), entry.shared)
        sentences.append(f"Your entry ranked {rank} of {entry.rivals:,}{within}.")
    if ratings.reached is not None:
        sentences.append(
            "Entries rank by the round that they reached, and then by their score in it."
        )
    if top and top < entry.rivals:
        side = {1: "is within", 0: "is outside"}.get(entry.won, "is tied for")
        places = "first place" if top == 1 else f"the top {top:,}"
        sentences.append(f"By the scores, it {side} {places}.")
    if entry.rank_low < entry.rank_high and not hide_rank:
        low, high = ordinal(int(entry.rank_low)), ordinal(int(entry.rank_high))
        sentences.append(f"Judges differ, so other judges might have put it from {low} to {high}.")
    return sentences


def _criteria(ratings: Ratings, category: pd.Series[str], compare: bool) -> list[list[_Criterion]]:
    """Each item's average mark for each criterion, beside the median of its category."""
    criteria: list[list[_Criterion]] = [[] for _ in ratings.items]
    for heading, marks in () if ratings.criteria is None else ratings.criteria.items():
        name = str(heading)
        averages = pd.Series(marks.to_numpy(float)).groupby(ratings.item).mean().dropna()
        within = averages.groupby(category)
        enough = compare & (within.transform("size") >= _FEWEST_FOR_MEDIAN)
        maximum = ratings.maxima.get(name)
        axis = Axis(min(marks.min(), 0), maximum or marks.max())
        rows = zip(averages.index, averages, within.transform("median"), enough, strict=True)
        for item, average, median, shown in rows:
            criteria[item].append(
                _Criterion(name, average, median if shown else None, maximum, axis)
            )
    return criteria


def _reviews(ratings: Ratings, comments: Comments, sign: int) -> list[list[_Review]]:
    """Each item's reviews, in an order that owes nothing to who gave them."""
    reviews: list[list[_Review]] = [[] for _ in ratings.items]
    marks = [{}] * len(ratings) if ratings.criteria is None else ratings.criteria.to_dict("records")
    for row, (item, score) in enumerate(zip(ratings.item, ratings.score.tolist(), strict=True)):
        given = [(str(name), mark) for name, mark in marks[row].items() if not np.isnan(mark)]
        reviews[item].append(_Review(score, given, comments.of_review(row)))
    return [sorted(own, reverse=sign > 0) for own in reviews]
