"""A method is a strategy with a ranker."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sdrank.budget.baselines import NoQueries
from sdrank.budget.protocols import Ranker, Strategy
from sdrank.budget.rankers import NuclearRanker
from sdrank.budget.registry import RANKERS, STRATEGIES, find_ranker, find_strategy
from sdrank.data.errors import InputError, require_known
from sdrank.data.ratings import Ratings
from sdrank.model import PRESETS, ModelSource
from sdrank.ranking.settings import Settings

DEFAULT_METHODS = (
    "mean",
    "quadratic",
    "calibrated",
    "random",
    "random+calibrated",
    "random+nuclear",
    "oplp",
    "bflp",
    "cutoff",
)
# Past these sizes, in items × judges, a method takes minutes and so runs only if it is named.
QUICK_TO_COMPLETE = 200_000
QUICK_TO_ASK = 2_000_000


class Method(NamedTuple):
    """Who is asked, and what ranks the result; by default the strategy's own ranker."""

    strategy: str | Strategy = "none"
    ranker: Ranker | ModelSource | None = None


class Player(NamedTuple):
    """A method whose parts have been looked up."""

    name: str
    strategy: Strategy
    ranker: Ranker

    @property
    def asks(self) -> bool:
        return not isinstance(self.strategy, NoQueries)

    def quick_on(self, ratings: Ratings) -> bool:
        cells = len(ratings.items) * len(ratings.judges)
        if isinstance(self.ranker, NuclearRanker):
            return cells <= QUICK_TO_COMPLETE
        return cells <= QUICK_TO_ASK or not self.asks


Methods = str | Sequence[str] | Mapping[str, Method | Ranker | ModelSource]


def find_players(methods: Methods, settings: Settings) -> list[Player]:
    """Look up each method: a `Method`, a ranker, a model, or text such as "oplp+huber"."""
    if not isinstance(methods, Mapping):
        methods = [methods] if isinstance(methods, str) else methods
        if not all(isinstance(name, str) for name in methods):
            raise InputError('Give methods of your own a name, as in {"mine": method}.')
        methods = {name: name for name in methods}
    players = []
    for name, given in methods.items():
        method = _parse(given) if isinstance(given, str) else given
        if not isinstance(method, Method):
            method = Method(ranker=method)
        strategy = find_strategy(method.strategy)
        players.append(Player(name, strategy, find_ranker(method.ranker, strategy, settings)))
    return players


def _parse(text: str) -> Method:
    strategy, plus, ranker = text.partition("+")
    if strategy in STRATEGIES:
        return Method(strategy, ranker if plus else None)
    if text.endswith(".toml"):
        return Method("none", text)
    if plus:
        require_known("strategy", strategy, STRATEGIES)
    require_known("method", text, list(dict.fromkeys([*STRATEGIES, *RANKERS, *PRESETS])))
    return Method("none", text)
