"""Wide sheets with a column for each judge and criterion, such as 'Kim - Originality'."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sdrank.data.errors import some
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Offer, as_score, unclear
from sdrank.io.tables.header import LEVELS
from sdrank.io.tables.headings import (
    BEFORE_CRITERION,
    Role,
    bracketed,
    is_criterion,
    meaning,
    names_a_judge,
    names_an_item,
)
from sdrank.io.tables.table import folded

_BREAKS = [
    re.escape(LEVELS),
    r"\s*[\[(]",
    r"\s[-–—]\s|\s*[:/|\n]\s*",
    r"[_.-]",
    r"\s",
    BEFORE_CRITERION,
    "(?<=[a-z0-9])(?=[A-Z])",
]
_SHARED_END = re.compile(rf"(.+?)({re.escape(LEVELS)}.+|(?:'s)?[ _-]+(?i:score|rating|total))")


class Split(NamedTuple):
    """Each column's judge (or item) and criterion, and the criteria to use, with weights."""

    names: list[str]
    criteria: list[str]
    chosen: tuple[tuple[str, float], ...]


def split_headings(source: str, headings: Sequence[str], options: ReadOptions) -> Split | None:
    """The two parts of each heading, if the headings are every name with every criterion."""
    wanted = {folded(name) for name, _ in options.criteria}
    for left, right, marked in products(headings):
        for names, criteria in ((left, right), (right, left)):
            if wanted and wanted <= set(map(folded, criteria)):
                return Split(names, criteria, options.criteria)
        lean = _like_names(left) - _like_names(right)
        if wanted or (not lean and (options.layout or not marked)):
            continue
        if not lean:
            sides = [list(dict.fromkeys(side)) for side in (right, left)]
            raise unclear(
                f"{source}: each heading has two parts, and either may be the criterion.",
                [
                    *(
                        Offer(f"The criteria are {some(side)}", {"score": [*map(as_score, side)]})
                        for side in sides
                    ),
                    Offer("Each column is a different judge", {"layout": "items-in-rows"}),
                ],
                code="unclear-scores",
                place=source,
            )
        names, criteria = (left, right) if lean > 0 else (right, left)
        distinct = list(dict.fromkeys(criteria))
        overall = [name for name in distinct if meaning(name).role is Role.SCORE]
        return Split(names, criteria, tuple((name, 1.0) for name in overall[:1] or distinct))
    return None


def _like_names(parts: list[str]) -> int:
    """Above zero if these look like judges or items, below if like criteria."""
    distinct = set(parts)
    if any(is_criterion(part) or meaning(part).role is Role.SCORE for part in distinct):
        return -1
    return int(
        all(names_a_judge(part) or (names_an_item(part) and " " in part) for part in distinct)
    )


def products(headings: Sequence[str]) -> Iterator[tuple[list[str], list[str], bool]]:
    """Each way to cut the headings into a full grid, and whether the cut is clearly marked."""
    if len(headings) < 4:
        return
    for kind, pattern in enumerate(_BREAKS):
        if not all(re.search(pattern, heading) for heading in headings):
            continue
        breaks = [list(re.finditer(pattern, heading)) for heading in headings]
        most = min(3, *map(len, breaks))
        for at in (*range(most), *range(-most, 0)):
            cuts = [found[at] for found in breaks]
            left = [cut.string[: cut.start()].strip(" -–:") for cut in cuts]
            right = [cut.string[cut.end() :].strip(" -–:])") for cut in cuts]
            sizes = len(set(left)), len(set(right))
            pairs = len(set(zip(left, right, strict=True)))
            cells = sizes[0] * sizes[1]
            # Not every judge need have every criterion.
            if min(sizes) > 1 and pairs == len(headings) and (kind == 0 or pairs > 0.7 * cells):
                is_marked = kind < 3 or not any(len(part) < 3 for part in left + right)
                yield left, right, kind == 0 or (is_marked and pairs == cells)


def short_names(headings: Sequence[str]) -> list[str]:
    """The headings without what they all share, as in 'Rate [Otter]' and 'Kim score'."""
    inner = bracketed(headings)
    if len(set(inner.values())) == len(headings):
        return [inner[heading] for heading in headings]
    found = [_SHARED_END.fullmatch(heading) for heading in headings]
    if all(found) and len({match[2] for match in found if match}) == 1:
        return [match[1] for match in found if match]
    return list(headings)
