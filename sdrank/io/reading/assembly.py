"""Reviews become Ratings: named, sorted, and with one score for each cell and round."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, Mask, Names
from sdrank.data.errors import InputError, counted
from sdrank.data.limits import REVIEWS
from sdrank.data.notices import Notice
from sdrank.data.ratings import Ratings
from sdrank.io.reading import identity, repeats
from sdrank.io.reading.names import Roster, one_each, roster
from sdrank.io.reading.options import GROUPS, ReadOptions
from sdrank.io.reading.reviews import CONFLICT, OUTSTANDING, TAKEN_BACK, Reviews
from sdrank.io.reading.rounds import require_scores_in_each_round
from sdrank.io.reading.rubrics import Rubric, in_columns
from sdrank.io.tables.columns import Column


def assemble(reviews: Reviews, options: ReadOptions, notices: list[Notice]) -> Ratings:
    """The ratings, in which a judge may still have scored an item once in each round."""
    REVIEWS.check(len(reviews), f"Split {reviews.source} into smaller competitions.")
    rubric = Rubric(reviews, options)
    score = rubric.scores(notices)
    scored = ~np.isnan(score)
    named = _rosters(reviews, scored, options, notices)
    items, judges, rounds = named["item"], named["judge"], named.get("round")
    key = judges.codes * (len(items.names) + 1)
    key += items.codes
    if rounds:
        key = key * (len(rounds.names) + 1) + rounds.codes + 1
    if (criteria := named.get("criterion")) and len(criteria.names):
        each = key * (len(criteria.names) + 1) + criteria.codes
        _, rows, marks = repeats.settled(reviews, each, scored, score, options, notices)
        return assemble(*in_columns(reviews, criteria, key, rows, marks, options), notices)
    confidence = _confidence(reviews, scored, notices) if "confidence" in reviews.roles else None
    counts = scored if confidence is None else confidence > 0
    keys, rows, score = repeats.settled(reviews, key, counts, score, options, notices)
    if options.duplicates == "refuse" and reviews.reading.across == "judge":
        repeats.require_one_row_an_item(reviews, items, rows)
    if rounds and options.rounds == "knockout":
        require_scores_in_each_round(reviews, items, rounds, scored)
    cell = keys // (len(rounds.names) + 1) if rounds else keys
    judge = cell // (len(items.names) + 1)
    item = cell - judge * (len(items.names) + 1)
    of_items, comments = identity.other_columns(reviews, items, judges, options)
    texts = {name: pd.array(c.text.take(rows), dtype="string") for name, c in comments.items()}
    places = Reviews("", reviews.reading, {k: reviews.roles[k] for k in ("place", "line")})
    located = Roster(items.names, item), Roster(judges.names, judge), rows, places
    ratings = Ratings(
        items.names,
        judges.names,
        item,
        judge,
        score,
        np.ones(len(rows)) if confidence is None else confidence[rows],
        source=reviews.source,
        locate=partial(_locate, *located),
        criteria=rubric.criteria(rows),
        weights=rubric.weights,
        maxima=rubric.maxima,
        round=rounds.each()[rows] if rounds else None,
        time=np.asarray(reviews.roles["time"].cells)[rows] if "time" in reviews.roles else None,
        comments=pd.DataFrame(texts) if texts else None,
        item_columns=pd.DataFrame(of_items, dtype=object) if of_items else None,
        **_unscored(reviews, items, judges, key, scored),
        **_groups(reviews, named),
    )
    return identity.without_self_reviews(ratings, reviews, options, notices)


def _rosters(
    reviews: Reviews, scored: Mask, options: ReadOptions, notices: list[Notice]
) -> dict[str, Roster]:
    """The names of the items, judges, rounds, criteria and groups, as far as there are any."""
    named = {
        role: roster(reviews.roles[role], role.replace("_", " "), options.exact_names, notices)
        for role in ("item", "judge", "round", "criterion", *GROUPS)
        if role in reviews.roles
    }
    for role in (role for role in ("item", "judge", "criterion") if role in named):
        if (nameless := scored & (named[role].codes < 0)).any():
            problem, cure = f"this score has no name of its {role}.", "Fill it in."
            raise reviews.refusal(int(nameless.argmax()), problem, cure, code="no-name")
    return named | {"item": identity.in_categories(named["item"], named.get("category"), notices)}


def _locate(
    items: Roster, judges: Roster, rows: Ints, places: Reviews, item: str, judge: str
) -> str:
    """The place of a review, by its names."""
    is_judge = np.isin(judges.names, [judge, judge.rpartition(" (round ")[0]])
    found = rows[(items.names == item)[items.codes] & is_judge[judges.codes]]
    return " or ".join(map(places.place, found)) or "a later review"


def _confidence(reviews: Reviews, scored: Mask, notices: list[Notice]) -> Floats:
    """Each row's weight, with zero where it has no score."""
    given = reviews.roles["confidence"].numbers
    usual = float(np.median(given[scored & (given > 0)])) if (scored & (given > 0)).any() else 1.0
    for code, rows, outcome in (
        ("zero", scored & (given == 0), "They are left out."),
        ("blank", scored & np.isnan(given), f"The median weight, {usual:g}, is used there."),
    ):
        if rows.any():
            place, number = reviews.place(int(rows.argmax())), counted(int(rows.sum()), "review")
            text = f"The weight is {code} in {number}, first at {place}."
            notices.append(Notice(f"{text} {outcome}", code=f"{code}-weight", place=place))
    return np.where(scored, np.nan_to_num(given, nan=usual), 0)


def _unscored(
    reviews: Reviews, items: Roster, judges: Roster, key: Ints, scored: Mask
) -> dict[str, Any]:
    """The pairs that are marked as conflicts, and those that wait for a score."""
    rows = np.flatnonzero(~scored & (items.codes >= 0) & (judges.codes >= 0))
    if not len(rows):
        return {}

    def pairs(rows: Ints) -> frozenset[tuple[str, str]]:
        return frozenset(zip(items.each()[rows], judges.each()[rows], strict=True))

    gap, keys = reviews.roles["gap"].numbers[rows], pd.Series(key[rows])
    asked = pd.Series((gap == OUTSTANDING).astype(int) - (gap == TAKEN_BACK))
    waiting = (asked.groupby(keys).transform("sum") > 0) & ~keys.isin(key[scored])
    conflicts = pairs(rows[gap == CONFLICT])
    return {"conflicts": conflicts, "outstanding": pairs(rows[waiting]) - conflicts}


def _groups(reviews: Reviews, named: dict[str, Roster]) -> dict[str, Any]:
    """Each name's one group or category, or ''."""
    groups: dict[str, Names] = {}
    for role in named.keys() & GROUPS:
        owners, values = named["judge" if role == "judge_group" else "item"], named[role]
        column = Column.of([*values.names, ""]).take(values.codes % (len(values.names) + 1))
        groups[role], clashes = one_each(owners, column)
        for row in clashes[:1].tolist():
            name, later = owners.names[owners.codes[row]], groups[role][owners.codes[row]]
            last = np.flatnonzero((owners.codes == owners.codes[row]) & (values.codes >= 0))[-1]
            both = f"{column[row]!r} ({reviews.place(row)}) and {later!r} ({reviews.place(last)})"
            problem = f"{reviews.source}: the {role.replace('_', ' ')} of {name!r} is both {both}."
            raise InputError(problem, "Make them agree.", code="two-groups", place=name)
    return groups
