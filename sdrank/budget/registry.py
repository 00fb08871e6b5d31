"""The strategies and rankers that have names."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeVar

from sdrank.budget.baselines import Coherence, NoQueries, Uniform, UniformThenCoherence
from sdrank.budget.bflp import BFLP
from sdrank.budget.cutoff import Cutoff
from sdrank.budget.oplp import OPLP
from sdrank.budget.protocols import Ranker, Strategy
from sdrank.budget.rankers import ModelRanker, NuclearRanker, mean_ranker
from sdrank.data.errors import InputError, require_known
from sdrank.model import PRESETS, Model, ModelSource, load_model
from sdrank.ranking.settings import Settings

Given = TypeVar("Given")

STRATEGIES: dict[str, Strategy] = {
    "cutoff": Cutoff(),
    "oplp": OPLP(),
    "bflp": BFLP(),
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
}


def find_strategy(strategy: str | Strategy) -> Strategy:
    """The strategy of that name, or the caller's own."""
    if callable(strategy):
        return _instance(strategy)
    require_known("strategy", strategy, STRATEGIES)
    return STRATEGIES[strategy]


def find_ranker(
    ranker: Ranker | ModelSource | None, strategy: Strategy, settings: Settings
) -> Ranker:
    """A named ranker, an SD model under `settings`, the caller's own, or the strategy's if None."""
    chosen = getattr(strategy, "ranker", "mean") if ranker is None else ranker
    if callable(chosen):
        return _instance(chosen)
    if isinstance(chosen, str) and chosen in RANKERS:
        return RANKERS[chosen]
    if not (isinstance(chosen, Model | PathLike) or Path(str(chosen)).suffix == ".toml"):
        require_known("ranker", chosen, [*RANKERS, *PRESETS])
    model = load_model(chosen)
    # Models that protect no group are compared with those that do, under the same settings.
    protect = settings.protect if model.protects else ()
    return ModelRanker(replace(settings, model=model, protect=protect))


def _instance(given: Given) -> Given:
    """A class is callable too, and would fail only once it is used."""
    if isinstance(given, type):
        raise InputError(f"{given.__name__} is a class. Pass {given.__name__}() instead.")
    return given
