"""One trial: every method meets the same deal with the same seed."""

from collections.abc import Sequence
from time import perf_counter
from typing import NamedTuple

import numpy as np

from sdrank.budget.protocols import Desk, Query, with_answers
from sdrank.budget.rankers import rank_by
from sdrank.data.arrays import Floats
from sdrank.experiments.comparison.dealing import Deal
from sdrank.experiments.comparison.methods import Player


class Outcome(NamedTuple):
    """What one method did with one budget."""

    method: str
    budget: int
    queries: int
    seconds: float
    """To ask and to rank. NaN where the requests are the first part of a longer run."""
    merit: Floats
    """Minus each item's rank, so that high is best."""


class _Asked(NamedTuple):
    queries: list[Query]
    seconds: float


def play(
    deal: Deal,
    players: Sequence[Player],
    budgets: Sequence[int],
    top: int,
    seed: np.random.SeedSequence,
) -> list[Outcome]:
    """Each method at each budget. Methods that share a strategy share its requests."""
    asked: dict[int, list[_Asked]] = {}
    outcomes = []
    for player in players:
        key = id(player.strategy)
        if key not in asked:
            asked[key] = _ask_for_each(deal, player, budgets, top, seed)
        ranked_after = None
        for budget, (queries, asking) in zip(budgets, asked[key], strict=True):
            if queries != ranked_after:
                start = perf_counter()
                ranks = rank_by(player.ranker, with_answers(deal.seen, queries)).ranks
                ranked_after, ranking = queries, perf_counter() - start
            outcomes.append(Outcome(player.name, budget, len(queries), asking + ranking, -ranks))
    return outcomes


def _ask_for_each(
    deal: Deal, player: Player, budgets: Sequence[int], top: int, seed: np.random.SeedSequence
) -> list[_Asked]:
    if not player.asks:
        return [_Asked([], 0.0)] * len(budgets)
    if not getattr(player.strategy, "anytime", False):
        return [_ask(deal, player, budget, top, seed) for budget in budgets]
    whole = _ask(deal, player, max(budgets), top, seed)
    return [
        whole if budget == max(budgets) else _Asked(whole.queries[:budget], np.nan)
        for budget in budgets
    ]


def _ask(deal: Deal, player: Player, budget: int, top: int, seed: np.random.SeedSequence) -> _Asked:
    hidden = deal.askable.matrix()
    row = {name: position for position, name in enumerate(deal.seen.items)}
    column = {name: position for position, name in enumerate(deal.seen.judges)}

    def answer(item: str, judge: str) -> float:
        return hidden[row[item], column[judge]]

    # A strategy may spawn from its generator, which would change a shared sequence.
    rng = np.random.default_rng(seed.generate_state(4))
    start = perf_counter()
    desk = Desk(deal.seen, answer, budget, top, askable=~np.isnan(hidden))
    player.strategy(desk, rng)
    return _Asked(desk.queries, perf_counter() - start)
