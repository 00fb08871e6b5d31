"""Judges' ordered lists, and statements that one item is better than another."""

from dataclasses import replace

import numpy as np

from sdrank.data.arrays import Ints, Mask
from sdrank.data.limits import PAIR_TERMS
from sdrank.data.notices import Notice, Use
from sdrank.data.ratings import Comparisons, Ratings
from sdrank.io.reading.names import positions, roster
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reviews import Reviews
from sdrank.io.reading.structure import combined
from sdrank.io.tables.columns import Column, folded, stacked
from sdrank.io.tables.headings import words

_TIES = ["tie", "draw", "equal", "tied", "="]
_UNLISTED = {"below": "below those that it names", "unseen": "not seen by that judge"}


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


def compared(reviews: Reviews, options: ReadOptions, notices: list[Notice]) -> Ratings:
    """Ratings that hold only the comparisons of a table such as 'better, worse, margin'."""
    is_blank = reviews.roles["first"].blank & reviews.roles["second"].blank
    reviews = reviews.take(np.flatnonzero(~is_blank))
    roles, margin = reviews.roles, reviews.marks["score"].numbers

    def require(holds: Mask, problem: str) -> None:
        for row in np.flatnonzero(~holds)[:1].tolist():
            raise reviews.refusal(row, problem, "Correct it.", code="bad-comparison")

    items = roster(stacked([roles["first"], roles["second"]]), "item", options.exact_names, notices)
    judge = roles.get("judge") or Column.of(["all"] * len(reviews))
    judges = roster(judge, "judge", options.exact_names, notices)
    one, other = items.codes.reshape(2, -1)
    require((one >= 0) & (other >= 0) & (judges.codes >= 0), "a name is missing.")
    require(one != other, "an item is compared with itself.")
    if "winner" in roles or roles["second"].role == "worse":
        require(~(margin < 0), "a margin is how much better an item is, and cannot be negative.")
    else:
        require(~np.isnan(margin), "nothing says which is better.")
    lead = np.where(margin < 0, -1.0, 1.0)
    if "winner" in roles:
        # The winner is named as an item, by its column's heading, or by that heading's last word.
        verdict, lead[:] = roles["winner"].each(folded), np.nan
        lead[np.isin(verdict, _TIES)] = 0
        sides = {1: roles["first"], -1: roles["second"]}
        for sign, side in sides.items():
            lead[np.isin(verdict, [folded(side.heading), words(side.heading).split()[-1]])] = sign
        for sign, side in sides.items():
            lead[verdict == side.each(folded)] = sign
        odd = roles["winner"][int(np.isnan(lead).argmax())] if len(lead) else ""
        require(~np.isnan(lead), f"{odd!r} is neither of the two items, nor 'tie'.")
    better, worse = np.where(lead < 0, [other, one], [one, other])
    said = Comparisons(better, worse, judges.codes, np.where(lead == 0, 0, np.abs(margin)))
    unscored = items.names, judges.names, np.arange(0), np.arange(0), np.empty(0), np.empty(0)
    return Ratings(*unscored, comparisons=in_order(said), source=reviews.source)


def in_order(*parts: Comparisons) -> Comparisons:
    """All the statements, sorted so that the order of a file's rows leaves no trace."""
    better, worse, judge, margin = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("better", "worse", "judge", "margin")
    )
    PAIR_TERMS.check(len(better), "Use fewer comparisons.")
    order = np.lexsort((margin, worse, better, judge))
    return Comparisons(better[order], worse[order], judge[order], margin[order])
