"""Whether the top k would be the same without one judge."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError, require_whole
from sdrank.ranking.diagnostics.prizes import lines
from sdrank.ranking.diagnostics.review_weights import ReviewWeights
from sdrank.ranking.ranking import Ranking, rank_items

SOLVED, ESTIMATED, REFUSED = "solved", "estimated", "cannot be solved"

_WORK = 1_000_000
"""The default effort, in reviews solved again."""
_OVERHEAD = 1_200
"""What a solve costs however small it is, in reviews."""
_SIDE_CONSTRAINTS = 100
"""How many times as much it costs with constraints other than orders and bounds."""


class _Change(NamedTuple):
    enters: tuple[str, ...]
    leaves: tuple[str, ...]
    method: str


def affordable_solves(ranking: Ranking, effort: float = 1.0) -> int:
    """How many judges to solve without. It counts work, not time, so that runs repeat."""
    ratings = ranking.ratings
    work = _OVERHEAD + len(ratings) + 4 * len(ratings.comparisons)
    if not ranking.problem.quadratic or ranking.settings.solver != "auto":
        work += int(ratings.load @ ratings.load)
    if ranking.side is not None:
        work *= _SIDE_CONSTRAINTS
    return int(effort * _WORK / work)


def leave_one_out(weighed: ReviewWeights, top: int, solves: int | None = None) -> pd.DataFrame:
    """A row for each judge who took part. `Result.influence` describes the columns."""
    ranking, ratings = weighed.ranking, weighed.ranking.ratings
    solves = affordable_solves(ranking) if solves is None else solves
    require_whole("top", top, least=1)
    require_whole("solves", solves, least=0)
    inside = ranking.ranks <= top
    margin = _margins(weighed, inside)
    changes = _estimates(ranking, inside, margin < 0)

    nearest = np.full(len(ratings.judges), np.inf)
    np.minimum.at(nearest, ratings.judge, margin)
    # Solve first where the estimate is least sure. It knows nothing of comparisons or constraints.
    compared = np.isin(np.arange(len(nearest)), ratings.comparisons.judge)
    judges = np.flatnonzero((ratings.load > 0) | compared)
    judges = judges[np.lexsort((np.abs(nearest[judges]), ~compared[judges]))]
    for judge in judges[:solves].tolist():
        changes[judge] = _solved_without(ranking, judge, top)

    unchanged = _Change((), (), ESTIMATED)
    table = pd.DataFrame([changes.get(judge, unchanged) for judge in judges.tolist()])
    table.insert(0, "judge", ratings.judges[judges])
    moved = pd.Series(map(bool, table["enters"] + table["leaves"]), dtype="boolean")
    guessed = (compared[judges] | ranking.constrained) & (table["method"] == ESTIMATED)
    table.loc[guessed, "method"] = "not checked"
    table.insert(1, "changes", moved.mask(guessed | (table["method"] == REFUSED)))
    return table.sort_values(["changes", "judge"], ascending=[False, True], ignore_index=True)


def _margins(weighed: ReviewWeights, inside: Mask) -> Floats:
    """For each review, how far its item stays from changing sides if that review is dropped.

    The item's other reviews are averaged again, and every other score and adjustment is kept.
    """
    ranking, ratings = weighed.ranking, weighed.ranking.ratings
    (last_in, first_out), item = lines(ranking, inside), ratings.item
    moved = weighed.direction * (ranking.scores[item] + weighed.others - weighed.consensus[item])
    margin = np.where(inside[item], moved - first_out[item], last_in[item] - moved)
    # An item that loses its only review has no rank at all.
    margin[inside[item] & (ratings.reviews[item] == 1)] = -np.inf
    return np.where(np.isnan(margin + ranking.ranks[item]), np.inf, margin)


def _estimates(ranking: Ranking, inside: Mask, crosses: Mask) -> dict[int, _Change]:
    ratings = ranking.ratings
    crossing: dict[int, tuple[list[str], list[str]]] = {}
    reviews = zip(ratings.judge[crosses].tolist(), ratings.item[crosses].tolist(), strict=True)
    for judge, item in reviews:
        enters, leaves = crossing.setdefault(judge, ([], []))
        (leaves if inside[item] else enters).append(ratings.items[item])
    return {
        judge: _Change(tuple(enters), tuple(leaves), ESTIMATED)
        for judge, (enters, leaves) in crossing.items()
    }


def _solved_without(ranking: Ranking, judge: int, top: int) -> _Change:
    ratings = ranking.ratings
    rest = replace(
        ratings.select(ratings.judge != judge),
        comparisons=ratings.comparisons.select(ratings.comparisons.judge != judge),
    )
    before, after = ranking.ranks <= top, np.zeros(len(ratings.items), dtype=bool)
    if rest.rated.any():
        gap = ranking.settings.gap
        if gap is None and ranking.side is not None:
            gap = 1e-5
        try:
            settings = replace(ranking.settings, step=ranking.step, gap=gap)
            after = rank_items(rest, settings).ranks <= top
        except InputError:
            return _Change((), (), REFUSED)
    enters, leaves = ratings.items[after & ~before], ratings.items[before & ~after]
    return _Change(tuple(enters), tuple(leaves), SOLVED)
