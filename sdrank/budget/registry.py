"""The strategies and rankers that have names."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeVar

from sdrank.budget.cutoff import Cutoff
from sdrank.budget.protocols import Ranker, Strategy
from sdrank.budget.rankers import FairRanker, ModelRanker, NuclearRanker, mean_ranker
from sdrank.budget.strategies import BFLP, OPLP, Coherence, NoQueries, Uniform, UniformThenCoherence
from sdrank.data.errors import InputError, require_known
from sdrank.fairness import RERANKERS, Reranker
from sdrank.model import PRESETS, Model, ModelSource, load_model
from sdrank.ranking.settings import Settings

Given = TypeVar("Given")

# The singular-value threshold in the code of Phule et al., whatever the scale of the scores.
AUTHORS_PENALTY = 100.0

STRATEGIES: dict[str, Strategy] = {
    "cutoff": Cutoff(),
    "oplp": OPLP(),
    "bflp": BFLP(),
    "bflp-paper": BFLP(iterations=None),
    "bflp-authors": BFLP(iterations=None, penalty=AUTHORS_PENALTY, zero_fill=True),
    "random": Uniform(),
    "coherence": Coherence(),
    "random-coherence": UniformThenCoherence(),
    "none": NoQueries(),
}

RANKERS: dict[str, Ranker] = {
    "cutoff": Cutoff().ranker,
    "mean": mean_ranker,
    "nuclear": NuclearRanker(),
    "nuclear-centred": NuclearRanker(centred=True),
    "nuclear-penalised": NuclearRanker(penalty=0.05, relative=True),
    "nuclear-authors": NuclearRanker(penalty=AUTHORS_PENALTY),
}


def ranker_names() -> list[str]:
    """Every name that stands for a ranker."""
    return [*RANKERS, *PRESETS, *RERANKERS]


def find_strategy(strategy: str | Strategy) -> Strategy:
    """The strategy of that name, or the caller's own."""
    if callable(strategy):
        return _instance(strategy)
    require_known("strategy", strategy, STRATEGIES)
    return STRATEGIES[strategy]


def find_ranker(
    ranker: Ranker | Reranker | ModelSource | None, strategy: Strategy, settings: Settings
) -> Ranker:
    """A named ranker, an SD model under `settings`, the caller's own, or the strategy's if None.

    A fair re-ranker, such as "quota", re-ranks the strategy's ranker, and "huber+quota" another.
    """
    chosen = getattr(strategy, "ranker", "mean") if ranker is None else ranker
    if isinstance(chosen, str):
        base, _, rule = chosen.rpartition("+")
        if rule in RERANKERS:
            chosen = RERANKERS[rule](base=base or None)
    if isinstance(chosen, Reranker):
        # A re-ranker that is the strategy's own ranker has only the mean to fall back on.
        below = "mean" if ranker is None and chosen.base is None else chosen.base
        return FairRanker(chosen, find_ranker(below, strategy, settings), settings)
    if callable(chosen):
        return _instance(chosen)
    if isinstance(chosen, str) and chosen in RANKERS:
        return RANKERS[chosen]
    if not (isinstance(chosen, Model | PathLike) or Path(str(chosen)).suffix == ".toml"):
        require_known("ranker", chosen, ranker_names())
    model = load_model(chosen)
    # Models that protect no group are compared with those that do, under the same settings.
    protect = settings.protect if model.protects else ()
    return ModelRanker(replace(settings, model=model, protect=protect))


def _instance(given: Given) -> Given:
    """A class is callable too, and would fail only once it is used."""
    if isinstance(given, type):
        name = given.__name__
        raise InputError(f"{name} is a class.", f"Pass {name}() instead.", code="class-given")
    return given
