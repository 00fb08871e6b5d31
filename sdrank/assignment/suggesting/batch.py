"""Choose a batch of questions, none of whose answers is known before all are sent."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.inference.cutoff.beliefs import Beliefs
from sdrank.inference.cutoff.questions import Contest, worth

# Each question makes a judge's next worth this much less, so a slight edge does not win them all.
_TIRING = 0.97
# Questions are weighed one at a time up to this many, or until this many cells have been read.
_MOST_WEIGHED = 400
_CELLS_READ = 400_000_000


class Batch(NamedTuple):
    """Cells by position, most useful first."""

    item: Ints
    judge: Ints
    bridges: Mask
    """Which are the first link between two panels."""


def choose_batch(beliefs: Beliefs, contest: Contest, askable: Mask, budget: int, cap: int) -> Batch:
    """Up to `budget` open cells, with at most `cap` for any judge. It uses up its arguments."""
    pending, asked = np.zeros(askable.shape[0]), np.zeros(askable.shape[1], dtype=np.int64)
    askable &= asked < cap
    chosen = []
    for _ in range(min(budget, _MOST_WEIGHED, _CELLS_READ // askable.size)):
        if not askable.any():
            break
        ease = np.asarray(_TIRING**asked, float)
        item, judge, explained = contest.best_question(beliefs, askable, pending, ease)
        chosen.append((item, judge, contest.panels.join(item, judge)))
        beliefs.suppose(item, judge)
        pending[item] += explained
        asked[judge] += 1
        askable[item, judge] = False
        askable[:, judge] &= asked[judge] < cap
    rows = np.array(chosen, dtype=np.int64).reshape(-1, 3)
    if len(rows) < budget:
        items, judges = _in_bulk(beliefs, contest, askable, pending, cap - asked)
        rows = np.concatenate([rows, np.column_stack([items, judges, np.zeros_like(items)])])
    return Batch(rows[:budget, 0], rows[:budget, 1], rows[:budget, 2] > 0)


def _in_bulk(
    beliefs: Beliefs, contest: Contest, askable: Mask, pending: Floats, room: Ints
) -> tuple[Ints, Ints]:
    """Every open cell in order of worth, taking all judges as alike and in rotation."""
    judges, (item, judge) = askable.shape[1], np.nonzero(askable)
    variance, margin = beliefs.variance(), contest.margins(beliefs.expected)
    # Steps of the golden section spread the items' first judges evenly.
    start = np.argsort(np.argsort(-worth(margin, pending, variance))) * judges * (5**0.5 - 1) / 2
    turn = (judge - start[item]) % judges + judges * contest.away(item, judge)
    order = np.argsort(item * 2 * judges + turn)
    item, judge = item[order], judge[order]

    # With n reviews in hand, r more remove about r / (r + n + 1) of the variance.
    earlier, known = _earlier_alike(item), beliefs.table.reviews[item]
    before, after = (variance[item] * more / (more + known + 1) for more in (earlier, earlier + 1))
    gain = worth(margin[item], pending[item] + before, after - before)
    order = np.argsort(np.where(earlier + known == 0, -np.inf, -gain), kind="stable")
    item, judge = item[order], judge[order]
    keep = _earlier_alike(judge) < room[judge]
    return item[keep], judge[keep]


def _earlier_alike(codes: Ints) -> Ints:
    """For each entry, how many before it have the same code."""
    return np.asarray(pd.Series(codes).groupby(codes).cumcount(), dtype=np.int64)
