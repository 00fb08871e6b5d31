"""Rounds: a knockout, in which going further outranks any score, or more reviews of each item."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from sdrank.data.arrays import Ints, Mask
from sdrank.data.errors import InputError, some
from sdrank.data.notices import Notice, Use
from sdrank.data.ratings import Ratings
from sdrank.io.reading.names import Roster
from sdrank.io.reading.reading import Offer, unclear
from sdrank.io.reading.reviews import OUTSTANDING, Reviews

_STAGES = ["prelim|qualif|heat|first", "second", "third", "quarter", "semi", "final"]
_SIZES = r"(?i)(of|top|last|^final) ?\d|\d/\d"
"""Names whose number says how many are left, and not which round it is."""
_HEATS = r"(?i)^((?:heat|semi|quarter|prelim|qualif)\D*?) ?(?:\d+| [a-z])$"


def require_scores_in_each_round(
    reviews: Reviews, items: Roster, rounds: Roster, scored: Mask
) -> None:
    """An item that is listed for a smaller round and has no score there is not yet knocked out."""
    listed = (scored | (reviews.roles["gap"].numbers == OUTSTANDING)) & (items.codes >= 0)
    rows = pd.DataFrame({"item": items.codes, "round": rounds.codes, "scored": scored})[listed]
    size = rows.groupby("round")["item"].transform("nunique")
    smallest = size.where(rows["scored"]).groupby(rows["item"]).transform("min")
    for row in rows.index[(size < smallest) & rows.groupby("round")["scored"].transform("any")][:1]:
        item, stage = reviews.roles["item"][row], reviews.roles["round"][row]
        cure = "Add its scores, or delete those rows if it did not reach that round."
        problem = f"{item!r} is listed in round {stage}, and has no score there."
        raise reviews.refusal(row, problem, cure, code="round-unscored")


def with_rounds(ratings: Ratings, rounds: str | None) -> Ratings:
    """Ratings with one review to a cell, from ones in which each round may have its own."""
    if ratings.round is None:
        if rounds == "knockout":
            remedy = "Name its column with ", Use(round=...), "."
            problem = f"{ratings.source} does not say which round each review is from."
            raise InputError(problem, *remedy, code="no-rounds", place=ratings.source)
        return ratings
    stage, names = _stages(ratings)
    reached = np.zeros(len(ratings.items), dtype=np.int64)
    np.maximum.at(reached, ratings.item, stage)
    is_last = stage == reached[ratings.item]
    if rounds == "knockout":
        text = (
            f"The rounds are a knockout, in the order {some(names, 10)}. Items rank by the round "
            "that they reached, and then by their scores in that round."
        )
        notices = (*ratings.notices, Notice(text, code="knockout"))
        return replace(ratings.select(is_last), reached=reached, notices=notices)
    again = np.append(False, (np.diff(ratings.judge) == 0) & (np.diff(ratings.item) == 0))
    if rounds is None and not is_last.all() and (again.any() or np.ptp(reached[ratings.rated])):
        raise unclear(
            f"{ratings.source} has the rounds {some(names, 10)}, and does not say how they count.",
            [
                Offer("Going further outranks any score", {"rounds": "knockout"}),
                Offer("Every round's reviews count alike", {"rounds": "pooled"}),
            ],
            code="unclear-rounds",
            place=ratings.source,
        )
    if rounds is None and len(names) > 1:
        text = f"The reviews of the rounds {some(names)} are ranked together."
        knockout = Use(**_entrant(ratings, reached), rounds="knockout")
        remedy = "If a later round outranks an earlier one, add ", knockout, "."
        ratings = replace(ratings, notices=(*ratings.notices, Notice(text, *remedy, code="pooled")))
    return _with_repeats_apart(ratings, stage) if again.any() else ratings


def _entrant(ratings: Ratings, reached: Ints) -> dict[str, str]:
    """The column that names who goes from round to round, where an item is one performance."""
    for heading, names in () if ratings.item_columns is None else ratings.item_columns.items():
        if names.duplicated().any() and not names.groupby([names, reached]).size().gt(1).any():
            return {"item": str(heading)}
    return {}


def _stages(ratings: Ratings) -> tuple[Ints, list[str]]:
    """Each review's round from 0, and the rounds' names in order."""
    assert ratings.round is not None
    codes, found = pd.factorize(ratings.round)
    names: list[str] = found.tolist()
    items = pd.Series(ratings.item).groupby(codes).agg(frozenset).tolist()

    def named(name: str) -> tuple[int, int] | None:
        stage = next((at for at, w in enumerate(_STAGES) if re.search(w, name.lower())), None)
        number = re.search(r"\d+", name)
        if (stage is None and not number and name) or re.search(_SIZES, name):
            return None
        return -1 if not name else 1 if stage is None else stage, int(number[0]) if number else 0

    # Where the names do not give the order, each round has fewer items than the one before.
    is_named = all(map(named, names))
    keys = [(is_named and named(n), -len(own), n) for n, own in zip(names, items, strict=True)]
    order = sorted(range(len(names)), key=keys.__getitem__)
    # 'Heat 1' and 'Heat 2' are one round, if no item is in both.
    kinds = [re.sub(_HEATS, r"\1", name) for name in names]
    steps = [kinds[a] != kinds[b] or bool(items[a] & items[b]) for a, b in pairwise(order)]
    stages = np.cumsum([0, *steps])[np.argsort(order)]
    return stages[codes], [names[at] or "(blank)" for at in order]


def _with_repeats_apart(ratings: Ratings, stage: Ints) -> Ratings:
    """A judge who scores an item again in a later round counts there as a judge of that round."""
    assert ratings.round is not None
    cells = pd.Series(stage).groupby(ratings.judge * len(ratings.items) + ratings.item)
    sitting = ratings.judge * (stage.max() + 1) + stage
    is_later = np.isin(sitting, sitting[stage > cells.transform("min").to_numpy()])
    names = ratings.judges[ratings.judge]
    names[is_later] += " (round " + ratings.round[is_later] + ")"
    codes, judges = pd.factorize(np.append(ratings.judges, names), sort=True)
    person = np.empty(len(judges), dtype=np.int64)
    person[codes] = np.append(np.arange(len(ratings.judges)), ratings.judge)
    own, judge = np.split(codes, [len(ratings.judges)])
    barred = pd.DataFrame(list(ratings.conflicts), columns=["item", "person"]).merge(
        pd.DataFrame({"person": ratings.judges[person], "judge": judges})
    )
    return replace(
        ratings,
        judges=judges,
        judge=judge,
        judge_group=None if ratings.judge_group is None else ratings.judge_group[person],
        comparisons=replace(ratings.comparisons, judge=own[ratings.comparisons.judge]),
        conflicts=frozenset(zip(barred["item"], barred["judge"], strict=True)),
    ).select(np.lexsort((ratings.item, judge)))
