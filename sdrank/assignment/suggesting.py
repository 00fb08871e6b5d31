"""`suggest`: the next reviews to ask for, under the same rules as the plan."""

from __future__ import annotations

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdrank.assignment.competition import Competition, open_competition
from sdrank.assignment.options import StageSettings
from sdrank.assignment.pairs import pair_table
from sdrank.assignment.rules import union
from sdrank.assignment.sheets import write_sheets
from sdrank.assignment.stages import next_batch, reviews_an_item
from sdrank.data.arrays import Ints, Mask, Names
from sdrank.data.errors import InputError, counted, require_known
from sdrank.data.notices import Notice, Use
from sdrank.data.options import declared
from sdrank.data.ratings import Ratings
from sdrank.data.threads import one_thread
from sdrank.inference.batch import Batch, choose_batch
from sdrank.io.output import preview, terminal_table
from sdrank.io.reading import Source, read_ratings
from sdrank.ranking.ranking import rank_items
from sdrank.ranking.result import Result
from sdrank.ranking.settings import Settings, prepare
from sdrank.selection.rules import Rules as SelectionRules
from sdrank.selection.verdicts import TOO_CLOSE, Verdict, verdicts

RULES = ("items", "judges", "keep", "capacity", "unavailable", "apart", "sheets")
"""The options of `assign` that a caller can give here. A competition file gives all the rest."""
REVIEWS_A_PLACE = 200
"""A review is not worth asking for if it would take more than this many to put one place right."""


@dataclass(frozen=True, eq=False, repr=False)
class Stage:
    """The next batch of reviews, and what it is expected to do."""

    table: pd.DataFrame
    """What `suggest` returns."""
    misplaced: float
    """How many wrong winners to expect if nothing more is asked for."""
    gain: float
    """How many of those the batch is expected to put right."""
    worthwhile: int
    """How many of the first rows are worth asking for."""
    notices: list[Notice]
    competition: Competition

    @property
    def summary(self) -> str:
        text = f"Expect {self.misplaced:.1f} of the winners to be wrong"
        out = len(self.competition.standing)
        text += f", counting {counted(out, 'review')} still out." if out else "."
        if len(self.table):
            text += f" {counted(len(self.table), 'more review')} should put {self.gain:.1f} right."
        return text

    def write_sheets(self, folder: str | PathLike[str] | None = None, **rubric: Any) -> list[Path]:
        """Add a workbook for each judge in the batch. The arguments are those of a plan's."""
        return write_sheets(self.competition, self.table, folder, whole_plan=False, **rubric)

    def __repr__(self) -> str:
        rows, rest = preview(self.table)
        return "\n".join([self.summary, terminal_table(rows), *rest, *map(str, self.notices)])


def suggest(
    ratings: Source, budget: int | None = None, top: int | None = None, **options: Any
) -> pd.DataFrame:
    """The reviews most likely to change who is in the top places, most useful first.

    The columns are item, judge, reason, the item's `place` in `solve` and its `reviews` so far, and
    its category if there are any. The arguments are those of `next_stage`.
    """
    return next_stage(ratings, budget, top, **options).table


@one_thread()
def next_stage(
    ratings: Source, budget: int | None = None, top: int | None = None, **options: Any
) -> Stage:
    """The batch of `suggest`, with its expected gain and its score sheets.

    Args:
        ratings: The reviews so far, or a competition file, which then supplies every option.
        budget: How many reviews to ask for. The default is the next stage of the plan's budget.
        top: How many items will be chosen, in each category if there are any.
        max_extra: The most reviews to ask of one judge in this batch.
        conflicts: (item, judge) pairs, or a table or file of them, besides `ratings.conflicts`.
            They are never asked for, and a score already given in one does not count.
        items, judges, keep, capacity, unavailable, apart, sheets: As in `assign`.
        scale, lower_is_better, model and the other options of `solve`: As there.
    """
    limits = StageSettings(budget, options.pop("max_extra", None))
    given = _with_conflicts(read_ratings(ratings), options.pop("conflicts", None))
    for name in options:
        require_known("option", name, [*RULES, "max_extra", "conflicts", *declared(Settings)])
    rules = {name: options.pop(name) for name in RULES if options.get(name) is not None}
    options = {name: value for name, value in (options | {"top": top}).items() if value is not None}
    given, settings = prepare(given, **options)
    _check(given, settings)
    competition = open_competition(given.competition, rules, _without_listings(given))
    given = _without_excluded(_with_rosters(given, competition))
    result = Result.of(rank_items(given, settings))

    size = _next_size(competition) if limits.budget is None else limits.budget
    batch = _choose(result, competition, size, limits.max_extra)
    useful = (batch.gain * REVIEWS_A_PLACE >= 1) | batch.links
    useful |= np.isnan(result.ranking.ranks[batch.item])
    worthwhile = int(np.flatnonzero(useful).max(initial=-1)) + 1
    # A budget that the caller named is spent in full, but a planned stage is cut short.
    rows = worthwhile if limits.budget is None else len(batch.item)
    return Stage(
        _table(result, batch).head(rows),
        batch.misplaced,
        float(batch.gain[:rows].sum()),
        worthwhile,
        [
            *competition.notices,
            *_notices(result, competition, limits, size, len(batch.item), worthwhile),
        ],
        competition,
    )


def _check(ratings: Ratings, settings: Settings) -> None:
    if settings.top is None:
        raise InputError(
            "Suggestions are made for the items that will be chosen.",
            "Say how many, with ",
            Use(top=...),
            ".",
            code="needs-top",
        )
    if len(ratings.comparisons) and not len(ratings):
        raise InputError(
            f"{ratings.source} has only rankings or comparisons, and suggestions need scores.",
            "If the ranks can stand as scores, read them with ",
            Use(score="COL", lower_is_better=True),
            ".",
            code="needs-scores",
        )


def _with_conflicts(ratings: Ratings, conflicts: Any) -> Ratings:
    if isinstance(conflicts, pd.DataFrame | str | PathLike):
        return read_ratings(ratings, conflicts=conflicts)
    table = pair_table(conflicts, "conflicts")
    # A misspelt name would quietly let the conflict through.
    for kind, names in (("item", ratings.items), ("judge", ratings.judges)):
        for name in table[kind][~table[kind].isin(names)]:
            require_known(kind, name, names)
    return read_ratings(ratings, conflicts=table) if len(table) else ratings


def _without_listings(ratings: Ratings) -> Ratings:
    """In one table, a blank row may only list a new name or fill a grid, and then asks nothing."""
    if len(ratings.files) > 1 or not ratings.outstanding:
        return ratings
    rows = len(ratings) + len(ratings.outstanding) + len(ratings.conflicts)
    if rows >= len(ratings.items) * len(ratings.judges):
        return replace(ratings, outstanding=frozenset())
    items, judges = set(ratings.items[ratings.reviews > 0]), set(ratings.judges[ratings.load > 0])
    out = frozenset(pair for pair in ratings.outstanding if pair[0] in items and pair[1] in judges)
    return replace(ratings, outstanding=out)


def _with_rosters(ratings: Ratings, competition: Competition) -> Ratings:
    """List the rosters' late entries and fresh judges too."""
    items, judges = (
        np.delete(people.names, (found := people.find(names))[found >= 0])
        for people, names in (
            (competition.items, ratings.items),
            (competition.judges, ratings.judges),
        )
    )
    if not len(items) and not len(judges):
        return ratings
    ratings = ratings.with_names(items, judges)
    if ratings.category is None:
        return ratings
    listed = competition.rules.category[competition.items.find(ratings.items)]
    return replace(
        ratings, category=np.where(np.isin(ratings.items, items), listed, ratings.category)
    )


def _without_excluded(ratings: Ratings) -> Ratings:
    """An item that the committee leaves out contends for no place, so it needs no more reviews."""
    out = np.isin(ratings.items, list(SelectionRules.of(ratings.competition).overrides("exclude")))
    if not out.any():
        return ratings
    return replace(ratings, withdrawn=out if ratings.withdrawn is None else out | ratings.withdrawn)


def _next_size(competition: Competition) -> int:
    settings, rules = competition.settings, competition.rules
    if settings.budget is None:
        raise InputError(
            "How many reviews?",
            "Give the size of this batch with ",
            Use(budget=...),
            ", or the total as budget in the table [plan] of a competition file.",
            code="needs-budget",
        )
    spent = len(competition.finished) + len(competition.standing)
    return next_batch(settings.budget, len(rules.items), reviews_an_item(settings, rules), spent)


def _choose(result: Result, competition: Competition, size: int, max_extra: int | None) -> Batch:
    """Translate between the rosters' positions and the ratings', which may list other names."""
    ranking, standing = result.ranking, competition.standing
    taken = union(competition.finished, standing)
    rules = competition.rules.barring(taken)
    of_item = competition.items.find(ranking.ratings.items)
    of_judge = competition.judges.find(ranking.ratings.judges)

    def allowed(item: Ints, judge: Ints) -> Mask:
        return (of_item[item] >= 0) & rules.allowed(of_item[item], of_judge[judge])

    room = np.clip(rules.capacity - rules.loads(taken), 0, max_extra)
    item, judge = rules.split(standing)
    assert ranking.settings.top is not None
    return choose_batch(
        ranking.posterior,
        ranking.settings.top,
        size,
        sign=ranking.settings.sign,
        allowed=allowed,
        capacity=np.where(of_judge < 0, 0, room[of_judge]),
        outstanding=(
            _inverse(of_item, len(rules.items))[item],
            _inverse(of_judge, len(rules.judges))[judge],
        ),
    )


def _inverse(places: Ints, size: int) -> Ints:
    inverse = np.zeros(size, dtype=np.int64)
    inverse[places[places >= 0]] = np.flatnonzero(places >= 0)
    return inverse


def _table(result: Result, batch: Batch) -> pd.DataFrame:
    ratings = result.ranking.ratings
    table = pd.DataFrame(
        {
            "item": ratings.items[batch.item],
            "judge": ratings.judges[batch.judge],
            "reason": _reasons(result, batch),
            "place": pd.Series(result.ranking.ranks[batch.item]).astype("Int64"),
            "reviews": ratings.reviews[batch.item],
        }
    )
    return (
        table if ratings.category is None else table.assign(category=ratings.category[batch.item])
    )


def _reasons(result: Result, batch: Batch) -> Names:
    """The item's verdict, and what else the review would do."""
    ratings, places = result.ranking.ratings, result.ranking.settings.top
    top = "first place" if places == 1 else f"the top {places}"
    top += "" if ratings.category is None else " of its category"
    phrases = dict.fromkeys(TOO_CLOSE, f"Too close to call for {top}")
    phrases |= {Verdict.IN: f"Clearly in {top}", Verdict.OUT: f"Clearly out of {top}"}
    verdict = verdicts(result).set_axis(result.table["item"]).reindex(ratings.items[batch.item])
    first = ~pd.Index(batch.judge).duplicated() & (ratings.load[batch.judge] == 0)
    reviews = ratings.reviews[batch.item]
    evidence = np.array([f", on {counted(count, 'review')}" for count in reviews], dtype=object)
    unranked = np.where(reviews > 0, "Has no usable score", "Has no score yet")
    standing = verdict.map(phrases).fillna("").to_numpy(object)
    also = ["; links panels that share no judge", "; this judge's first score"]
    notes = np.select([batch.links, first], also, "").astype(object)
    return np.where(standing == "", unranked, standing + evidence) + notes


def _notices(
    result: Result,
    competition: Competition,
    limits: StageSettings,
    size: int,
    rows: int,
    worthwhile: int,
) -> list[Notice]:
    notices, top, items = [], result.ranking.settings.top, len(result.ranking.ratings.items)
    if top is not None and top >= items:
        text = f"All {items:,} items are in the top {top:,}."
        notices.append(Notice(text, "Try a lower ", Use(top=...), ".", code="no-contest"))
    if limits.budget is None and not size:
        text = f"The budget of {counted(competition.settings.budget or 0, 'review')} is spent."
        notices.append(Notice(text, "To go on, give ", Use(budget=...), ".", code="budget-spent"))
    if rows < size:
        text = (
            f"Only {counted(rows, 'review')} can be asked for. Every other pair is scored, "
            "is still out, is against the rules, or has a judge who can take no more."
        )
        notices.append(Notice(text, code="short-batch"))
    if worthwhile < rows:
        which = f"Reviews past the first {worthwhile:,}" if worthwhile else "More reviews"
        text = (
            f"{which} are no longer worth it: it would take over {REVIEWS_A_PLACE} such reviews to "
            "put one wrong winner right."
        )
        notices.append(Notice(text, code="not-worth-it"))
    return notices
