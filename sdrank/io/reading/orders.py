"""Judges' ordered lists, and statements that one item is better than another."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.limits import PAIR_TERMS
from sdrank.data.notices import Notice, Use
from sdrank.data.ratings import Comparisons, Ratings
from sdrank.io.reading.long_tables import roles_of, times_of
from sdrank.io.reading.names import positions, roster
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Reading, Slot
from sdrank.io.reading.structure import combined, first_headed, headed, is_text, keys
from sdrank.io.tables.headings import Role, words
from sdrank.io.tables.scores import numbers_in
from sdrank.io.tables.table import Column, Labels, NoScoresError, Table, folded

_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
_CHOICE = re.compile(
    r"(\d+) (?:st|nd|rd|th)(?: choice| place| pick)?|(?:rank|choice|place|pick|preference) (\d+)"
    rf"|({'|'.join(_ORDINALS)}) (?:choice|place|pick|preference)"
)
_SIDE = re.compile(r"(?:\w+ )?(?:([a1]|left)|([b2]|right))")
_TIES = {"tie", "draw", "equal", "tied", "="}
_UNLISTED = {"below": "below those that it names", "unseen": "not seen by that judge"}


def ballot_reading(table: Table, judge: Sequence[Column], options: ReadOptions) -> Reading | None:
    """The reading of ballots with columns such as '1st choice', which hold the items' names."""
    found = [(column, _CHOICE.fullmatch(words(column.heading))) for column in table.columns]
    ranks = {c: _ORDINALS.index(m[3]) + 1 if m[3] else int(m[1] or m[2]) for c, m in found if m}
    first = next(iter(ranks), None)
    if first is None or len(ranks) < 2 or options.criteria or options.item:
        return None
    # With a column of items beside them, columns of numbers hold each judge's ranks.
    if not is_text(first) and (first_headed(table, Role.ITEM) or options.layout == "items-in-rows"):
        return None
    voters = [] if options.anonymous else [*headed(table, Role.NAME), *headed(table, Role.JUDGE)]
    judge = judge or [c for c in voters if c.filled == len(table) and c.distinct > 1][:1]
    roles = roles_of(table, options, [*judge, *ranks])
    return Reading(
        "rankings",
        (),
        keys(judge),
        tuple(Slot((None,), named_by=column.key, rank=rank) for column, rank in ranks.items()),
        (("rank", 1.0),),
        across="item",
        roles={name: column.key for name, column in roles.items()},
        time=times_of(table, judge),
        are_ranks=True,
        options={"layout": "rankings", "judge": keys(judge)},
    )


def as_comparisons(lists: Ratings, unlisted: str | None) -> Ratings:
    """Ratings whose scores are ranks become ratings that hold only comparisons."""
    counts = lists.reviews[lists.reviews > 0]
    # An item that a judge's list names without a rank is below those with one.
    item, judge = pairs_of(lists, lists.outstanding)
    everything = _contests(lists, lists.item, lists.judge)
    is_partial = len(lists) + len(item) + len(lists.conflicts) < len(everything[0])
    notices = lists.notices
    if unlisted is None and is_partial:
        # Judges who are each given a few items list them all, so every item is listed about as
        # often. Judges who choose from all the items agree on some, and pass over others.
        is_skewed = 2 * counts.max() >= np.count_nonzero(lists.load) or counts.var() > counts.mean()
        is_even = len(item) or not (is_skewed and 2 * counts.min() <= counts.max())
        unlisted, other = ("unseen", "below") if is_even else ("below", "unseen")
        text = f"An item that a list leaves off counts as {_UNLISTED[unlisted]}."
        remedy = f"If it is {_UNLISTED[other]}, add ", Use(unlisted=other), "."
        notices = (*notices, Notice(text, *remedy, code="unlisted"))
    if unlisted == "below":
        item, judge = everything
    said = from_lists(lists, item, judge)
    unscored = lists.select(np.zeros(len(lists), dtype=bool))
    return replace(unscored, comparisons=said, outstanding=frozenset(), notices=notices)


def pairs_of(ratings: Ratings, named: frozenset[tuple[str, str]]) -> tuple[Ints, Ints]:
    """The positions of named pairs of an item and a judge."""
    item = positions(ratings.items, [item for item, _ in named], exact=True)
    return item, positions(ratings.judges, [judge for _, judge in named], exact=True)


def _contest_of(ratings: Ratings) -> Ints:
    """A number for each item. A list orders only the items of one category and one round."""
    apart = [np.zeros(len(ratings.items), dtype=np.int64)]
    for values in (ratings.category, ratings.reached):
        apart += [] if values is None else [np.unique(values, return_inverse=True)[1]]
    return combined(*apart)


def _contests(ratings: Ratings, item: Ints, judge: Ints) -> tuple[Ints, Ints]:
    """Every item of each contest in which a judge listed one, beside that judge."""
    contest = _contest_of(ratings)
    sizes, order = np.bincount(contest), np.argsort(contest, kind="stable")
    judge, entered = np.divmod(np.unique(judge * len(sizes) + contest[item]), len(sizes))
    if sizes[entered].sum() > PAIR_TERMS.most:
        return np.broadcast_to(0, sizes[entered].sum()), np.broadcast_to(0, sizes[entered].sum())
    starts = np.cumsum(sizes) - sizes
    return order[_ranges(starts[entered], sizes[entered])], np.repeat(judge, sizes[entered])


def _ranges(starts: Ints, sizes: Ints) -> Ints:
    return np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)


def beside_scores(
    lists: Ratings, item: Ints, judge: Ints, scored: Ratings, unlisted: str | None
) -> Comparisons:
    """As `from_lists`, where each list also stands above the other items that its judge scored."""
    if unlisted == "below":
        item, judge = _contests(lists, lists.item, lists.judge)
    elif unlisted is None:
        item, judge = np.append(item, scored.item), np.append(judge, scored.judge)
    return from_lists(lists, item, judge)


def from_lists(lists: Ratings, item: Ints, judge: Ints) -> Comparisons:
    """Each ranked item is above the later ones, and above its judge's others among these pairs."""
    shorter = "Shorten the lists, or see ", Use(unlisted="unseen"), " and ", Use(score="rank"), "."
    PAIR_TERMS.check(len(item), *shorter)
    count, barred = len(lists.items), pairs_of(lists, lists.conflicts)
    taken = np.append(lists.judge * count + lists.item, barred[1] * count + barred[0])
    judge, item = np.divmod(np.setdiff1d(judge * count + item, taken), count)
    rank = np.append(lists.score, np.full(len(item), np.inf))
    item, judge = np.append(lists.item, item), np.append(lists.judge, judge)
    ballot = judge * count + _contest_of(lists)[item]
    order = np.lexsort((item, rank, ballot))
    item, judge, rank, ballot = item[order], judge[order], rank[order], ballot[order]
    tie = np.cumsum(np.append(False, (ballot[1:] != ballot[:-1]) | (rank[1:] != rank[:-1])))
    first_worse = np.searchsorted(tie, tie, side="right")[: len(item)]
    below = np.searchsorted(ballot, ballot, side="right") - first_worse
    PAIR_TERMS.check(below.sum(), *shorter)
    worse, margin = item[_ranges(first_worse, below)], np.full(below.sum(), np.nan)
    return Comparisons(np.repeat(item, below), worse, np.repeat(judge, below), margin)


def holds_comparisons(table: Table) -> bool:
    """Whether the headings are those of a table of comparisons."""
    if first_headed(table, Role.WORSE):
        return bool(first_headed(table, Role.BETTER)) or not first_headed(table, Role.SCORE)
    verdict = first_headed(table, Role.BETTER) or first_headed(table, Role.MARGIN)
    return verdict is not None and _sides(table) is not None


def _sides(table: Table) -> tuple[Column, Column] | None:
    """The two contestants, in a table such as 'item_a, item_b, winner'."""
    found = [(column, _SIDE.fullmatch(words(column.heading))) for column in table.columns]
    sides = [(c, m) for c, m in found if m and not words(c.heading).startswith(("j ", "judge "))]
    if len(sides) != 2 or not (sides[0][1][1] and sides[1][1][2]):
        return None
    return sides[0][0], sides[1][0]


class Pairs(NamedTuple):
    """A table's comparisons, before names are unified; and the columns that they came from."""

    better: Labels
    worse: Labels
    judge: Labels
    margin: Floats
    columns: list[Column]


def read_pairs(table: Table, judge: Sequence[Column], options: ReadOptions) -> Pairs:
    """The comparisons of a table such as 'better, worse' or 'a, b, winner'."""
    winner, worse = first_headed(table, Role.BETTER), first_headed(table, Role.WORSE)
    better = winner or first_headed(table, Role.ITEM)
    sides = (better, worse) if better and worse else _sides(table)
    margins = first_headed(table, Role.MARGIN)
    if sides is None or not (worse or winner or margins):
        problem = f"{table.name} needs the columns better and worse, and may have judge and margin."
        raise NoScoresError(problem, table.listing(), code="no-scores", place=table.name)
    rows = np.flatnonzero(~(sides[0].labels.blank & sides[1].labels.blank))

    def require(holds: Mask, column: Column, problem: str, cure: str) -> None:
        if not holds.all():
            table.refuse(rows[holds.argmin()], column, problem, cure, code="bad-comparison")

    for column in (*sides, *judge):
        require(~column.labels.blank[rows], column, "a name is missing.", "Fill it in.")
    names = Labels.joined([side.labels.take(rows) for side in sides])
    one, other = roster(names, options.exact_names).codes.reshape(2, -1)
    require(one != other, sides[1], "an item is compared with itself.", "Correct it.")
    margin = np.full(len(rows), np.nan)
    if margins:
        margin = numbers_in(table, [margins], options.decimal, "number")[rows, 0]
        if worse or winner:
            problem = "a margin says how much better the better item is, so it cannot be negative."
            require(~(margin < 0), margins, problem, "Swap the items.")
        else:
            require(~np.isnan(margin), margins, "nothing says which is better.", "Fill it in.")
    lead = (
        _leads(table, sides, winner, rows) if winner and not worse else np.where(margin < 0, -1, 1)
    )
    one, other = names.codes.reshape(2, -1)
    judges = [column.labels.take(rows) for column in judge] or [Labels.same("all", len(rows))]
    return Pairs(
        Labels(np.where(lead < 0, other, one), names.texts),
        Labels(np.where(lead < 0, one, other), names.texts),
        judges[0] if len(judges) == 1 else judges[0].beside(judges[1], " "),
        np.where(lead == 0, 0.0, np.abs(margin)),
        [*sides, *judge, *filter(None, (winner, margins))],
    )


def from_pairs(
    tables: Sequence[Pairs], source: str, ignores: Callable[[str, str], bool], options: ReadOptions
) -> Ratings:
    """Ratings that hold only these comparisons, but for those of items or judges to ignore."""
    sides = Labels.joined([*(one.better for one in tables), *(one.worse for one in tables)])
    judge = Labels.joined([one.judge for one in tables])
    out = sides.where(lambda name: ignores("item", name)).reshape(2, -1).any(axis=0)
    kept = ~(out | judge.where(lambda name: ignores("judge", name)))
    items = roster(sides.take(np.tile(kept, 2)), options.exact_names)
    judges = roster(judge.take(kept), options.exact_names)
    items.require_plain_merges(source)
    better, worse = items.codes.reshape(2, -1)
    margin, none = np.concatenate([one.margin for one in tables])[kept], np.arange(0)
    return Ratings(
        *(items.names, judges.names, none, none, np.empty(0), np.empty(0)),
        comparisons=in_order(Comparisons(better, worse, judges.codes, margin)),
        source=source,
        notices=(*items.notices("item"), *judges.notices("judge")),
    )


def _leads(table: Table, sides: tuple[Column, Column], winner: Column, rows: Ints) -> Floats:
    """1 where the first side won, -1 where the second did, and 0 for a tie."""
    leads = []
    for row in rows.tolist():
        verdicts = dict.fromkeys(_TIES, 0)
        for side, lead in zip(sides, (1, -1), strict=True):
            verdicts[folded(side.heading)] = verdicts[words(side.heading).split()[-1]] = lead
        verdicts |= {folded(sides[0].labels[row]): 1, folded(sides[1].labels[row]): -1}
        verdict = folded(winner.labels[row])
        if verdict not in verdicts:
            problem = f"{winner.labels[row]!r} is neither of the two items, nor 'tie'."
            table.refuse(row, winner, problem, "Correct it.", code="bad-comparison")
        leads.append(verdicts[verdict])
    return np.array(leads, dtype=float)


def in_order(*parts: Comparisons) -> Comparisons:
    """All the statements, sorted so that the order of a file's rows leaves no trace."""
    better, worse, judge, margin = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("better", "worse", "judge", "margin")
    )
    PAIR_TERMS.check(len(better), "Use fewer comparisons.")
    order = np.lexsort((margin, worse, better, judge))
    return Comparisons(better[order], worse[order], judge[order], margin[order])
