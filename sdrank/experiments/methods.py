"""A method is a strategy, which asks for more reviews, with a ranker."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import nan
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from sdrank.budget import (
    RANKERS,
    STRATEGIES,
    Desk,
    FairRanker,
    ModelRanker,
    NoQueries,
    Query,
    find_ranker,
    find_strategy,
    rank_by,
    ranker_names,
    with_answers,
)
from sdrank.data.errors import InputError, require_known, require_whole
from sdrank.data.notices import Use
from sdrank.experiments.datasets import Split, random_stream
from sdrank.experiments.store import VERSION, Outcome, described
from sdrank.ranking.settings import Settings


@dataclass(frozen=True)
class Method:
    """Who is asked for more reviews, and what ranks the result.

    `strategy` is a name or a `Strategy`. `ranker` is a name, an SD model or a `Ranker`, and by
    default the strategy's own. `budget` is the most requests, and by default the study's.
    """

    strategy: Any = "none"
    ranker: Any = None
    budget: int | None = None
    top: int | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        if self.budget is not None:
            require_whole("The budget", self.budget, least=0)

    @property
    def asks(self) -> bool:
        return not isinstance(find_strategy(self.strategy), NoQueries)

    def within(self, budget: int) -> Method:
        """The method with no more than this budget."""
        return replace(self, budget=budget if self.budget is None else min(self.budget, budget))

    def resolved(self, settings: Settings, budget: int) -> Method:
        """The method ready to run, with its names looked up and its defaults filled in."""
        strategy = find_strategy(self.strategy)
        ranker = find_ranker(self.ranker, strategy, settings)
        model = ranker.settings.model if isinstance(ranker, ModelRanker) else None
        protects = isinstance(ranker, FairRanker) or getattr(model, "protects", False)
        if protects and not settings.protect:
            raise needs_protect("It")
        budget = budget if self.budget is None else self.budget
        return Method(strategy, ranker, budget * self.asks, top=settings.top)

    @property
    def identity(self) -> object:
        """The mean and the optimum of a model are the same for any top, and in every release."""
        if not self.asks and self.ranker is RANKERS["mean"]:
            return None
        if not self.asks and isinstance(self.ranker, ModelRanker):
            return described(replace(self.ranker.settings, top=None))
        return VERSION, described(self)

    def run(self, split: Split) -> Outcome:
        """Ask and rank. `seconds` is NaN if the requests were the first part of a longer run."""
        queries, asking = self._requests(split) if self.budget else ([], 0.0)
        began = perf_counter()
        ratings = with_answers(split.seen, queries)
        if isinstance(self.ranker, ModelRanker):
            found = self.ranker.solve(ratings)
            scores, ranks, optimal = found.settings.sign * found.scores, found.ranks, found.optimal
        else:
            (scores, ranks), optimal = rank_by(self.ranker, ratings), True
        facts = {"queries": len(queries), "seconds": asking + perf_counter() - began}
        return Outcome(scores, -ranks, optimal, facts)

    def _requests(self, split: Split) -> tuple[list[Query], float]:
        """Methods with one strategy share its requests, and so may smaller budgets."""
        assert self.budget and self.top
        asked = split.requests.setdefault(id(self.strategy), {})
        if self.budget in asked:
            return asked[self.budget]
        if getattr(self.strategy, "anytime", False) and max(asked, default=0) > self.budget:
            return asked[max(asked)][0][: self.budget], nan
        hidden = split.askable.matrix()
        row = {name: place for place, name in enumerate(split.seen.items)}
        column = {name: place for place, name in enumerate(split.seen.judges)}

        def answer(item: str, judge: str) -> float:
            return hidden[row[item], column[judge]]

        began = perf_counter()
        desk = Desk(split.seen, answer, self.budget, self.top, askable=~np.isnan(hidden))
        self.strategy(desk, np.random.default_rng(random_stream(split.seed, 1).generate_state(4)))
        asked[self.budget] = desk.queries, perf_counter() - began
        return asked[self.budget]


def needs_protect(what: str) -> InputError:
    remedy = "Name one with ", Use(protect=...), "."
    return InputError(f"{what} needs a protected group.", *remedy, code="needs-protect")


def as_method(given: Any) -> Method:
    """A `Method`, a ranker, a model, or text such as "oplp", "huber" or "oplp+huber"."""
    if isinstance(given, Method):
        return given
    if not isinstance(given, str):
        return Method(ranker=given)
    head, plus, rest = given.partition("+")
    if head in STRATEGIES:
        return Method(head, rest if plus else None)
    if ".toml" not in given and not Path(given).is_file():
        require_known("method", head, list(dict.fromkeys([*STRATEGIES, *ranker_names()])))
    return Method(ranker=given)
