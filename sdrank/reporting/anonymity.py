"""A result in which no judge is named.

The judges are renamed and the ranking is made again, so every table and warning is written with
the new names from the start. Only what was written before that, by the reader, is edited.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from sdrank.model import Model, load_model
from sdrank.ranking.ranking import rank_items
from sdrank.ranking.result import Result

HIDDEN = "[hidden]"


def redactor(names: Iterable[str]) -> Callable[[str], str]:
    """A function that takes the names out of a text: in any case, as Python quotes them, and
    with their words joined as in a file's name."""
    spellings = {spelt for name in names if name for spelt in (name, repr(name)[1:-1])}
    parts = [spelt.lower().split() for spelt in sorted(spellings, key=len, reverse=True)]

    def redact(text: str) -> str:
        lowered = text.lower()
        found = [words for words in parts if words and words[0] in lowered]
        if not found:
            return text
        either = "|".join(r"[\s_.-]*".join(map(re.escape, words)) for words in found)
        return re.sub(f"(?<![a-z0-9])(?:{either})(?![a-z0-9])", HIDDEN, text, flags=re.IGNORECASE)

    return redact


def without_names(result: Result, redact: Callable[[str], str]) -> Result:
    """The same result with the judges numbered from the harshest to the most generous."""
    ranking, ratings = result.ranking, result.ranking.ratings
    aliases = _aliases(result)
    renamed = replace(
        ratings,
        judges=np.array([aliases[name] for name in ratings.judges], dtype=object),
        source=redact(ratings.source),
        # What the reader quotes may be people who are not among the judges, or other spellings.
        summary="",
        notices=tuple(redact(_without_details(str(notice))) for notice in ratings.notices),
    )
    model = _renamed_model(load_model(ranking.settings.model), aliases, redact)
    again = rank_items(renamed, replace(ranking.settings, model=model))
    # Under a time limit a second run may end elsewhere.
    return Result.of(
        replace(again, solution=ranking.solution, scores=ranking.scores, ranks=ranking.ranks)
    )


def _without_details(notice: str) -> str:
    """A notice up to the colon that starts its list of names."""
    finding, colon, _ = notice.partition(": ")
    return f"{finding} (the details are hidden with the judges' names)." if colon else notice


def _aliases(result: Result) -> dict[str, str]:
    names = result.ranking.ratings.judges
    # Equal severities are ordered at random, because the order of the names would give them away.
    shuffled = np.random.default_rng(result.ranking.settings.seed).permutation(len(names))
    order = np.lexsort((shuffled, -result.weighed.severity))
    taken = "\n".join(names).lower()
    words = ("Judge ", "Reviewer ", "Assessor ")
    prefix = next(
        word
        for word in (words[n] if n < len(words) else f"Judge{n}-" for n in count())
        if not re.search(rf"{word.lower()}\d", taken)
    )
    width = len(str(len(names)))
    return {name: f"{prefix}{number:0{width}}" for number, name in enumerate(names[order], 1)}


def _renamed_model(model: Model, aliases: dict[str, str], redact: Callable[[str], str]) -> Model:
    rules = [
        replace(rule, judge=tuple(aliases[name] for name in rule.judge)) if rule.judge else rule
        for rule in model.rules
    ]
    adjustments = model.adjustments
    if adjustments is not None:
        judges = adjustments.judges[adjustments.judges.index.isin(aliases)]
        adjustments = replace(adjustments, judges=judges.rename(index=aliases).sort_index())
    return replace(model, rules=tuple(rules), adjustments=adjustments, name=redact(model.name))
