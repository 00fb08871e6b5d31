"""Wide sheets with a column for each judge and criterion, such as 'Kim - Originality'."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Reading, Slot, as_scores
from sdrank.io.tables.columns import Column, folded
from sdrank.io.tables.header import LEVELS
from sdrank.io.tables.headings import bracketed, is_criterion, is_summary, meaning, names_a_judge

_MARKED = [re.escape(LEVELS), r"\s*[\[(]", r"\s[-–—]\s|\s*[:/|\n]\s*"]
_BREAKS = [*_MARKED, r"[_.-]", r"\s", "(?<=[a-z0-9])(?=[A-Z])"]
_SHARED_END = re.compile(rf"(.+?)({re.escape(LEVELS)}.+|(?:'s)?[ _-]+(?i:score|rating|total))")


def split_readings(base: Reading, columns: Sequence[Column], options: ReadOptions) -> list[Reading]:
    """The reading by criteria; two if either part of the headings may be those; or none."""

    def reading(names: list[str], criteria: list[str]) -> Reading:
        distinct = list(dict.fromkeys(criteria))
        distinct = [name for name in distinct if not is_summary(name)] or distinct
        overall = [name for name in distinct if meaning(name)[0] == "score"]
        chosen = options.criteria or tuple((name, 1.0) for name in overall[:1] or distinct)
        key = {(n, folded(c)): one.key for n, c, one in zip(names, criteria, columns, strict=True)}
        kept = (name for name in dict.fromkeys(names) if not is_summary(name))
        slots = tuple(Slot(tuple(key.get((n, folded(c))) for c, _ in chosen), n) for n in kept)
        return replace(base, slots=slots, criteria=chosen, scoring={"score": as_scores(chosen)})

    wanted = {folded(name) for name, _ in options.criteria}
    for left, right, is_marked in products([column.heading for column in columns]):
        ways = [way for way in ((left, right), (right, left)) if wanted <= set(map(folded, way[1]))]
        likely = [way for way in ways if wanted or _like_names(way[0]) > _like_names(way[1])]
        if likely or (ways and is_marked and not options.layout):
            return [reading(*way) for way in likely[:1] or ways]
    return []


def _like_names(parts: list[str]) -> int:
    """Above zero if these look like judges, and below if like criteria."""
    if any(is_criterion(part) or meaning(part)[0] == "score" for part in parts):
        return -1
    return all(map(names_a_judge, parts))


def products(headings: Sequence[str]) -> Iterator[tuple[list[str], list[str], bool]]:
    """Each way to cut the headings into a grid, and whether the cut is clearly marked."""
    for pattern in _BREAKS if len(headings) > 3 else ():
        breaks = [list(re.finditer(pattern, heading)) for heading in headings]
        most, is_stacked = min(3, *map(len, breaks)), pattern == _BREAKS[0]
        for at in (*range(most), *range(-most, 0)):
            left = [cuts[at].string[: cuts[at].start()].strip(" -–:") for cuts in breaks]
            right = [cuts[at].string[cuts[at].end() :].strip(" -–:])") for cuts in breaks]
            sizes = len(set(left)), len(set(right))
            pairs = len(set(zip(left, right, strict=True)))
            # Not every judge need have every criterion.
            share = 1 if is_stacked else pairs / (sizes[0] * sizes[1])
            if min(sizes) > 1 and pairs == len(headings) and share > 0.7:
                is_marked = pattern in _MARKED or min(map(len, left + right)) > 2
                yield left, right, is_marked and share == 1


def short_names(headings: Sequence[str]) -> list[str]:
    """The headings without what they all share, as in 'Rate [Otter]' and 'Kim score'."""
    inner = bracketed(headings)
    if len(set(inner.values())) == len(headings):
        return [inner[heading] for heading in headings]
    found = list(filter(None, map(_SHARED_END.fullmatch, headings)))
    is_shared = len(found) == len(headings) and len({match[2] for match in found}) == 1
    return [match[1] for match in found] if is_shared else list(headings)
