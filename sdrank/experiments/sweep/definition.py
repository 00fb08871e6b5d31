"""What a study is, and the cases and methods that its grid expands to."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from inspect import signature
from itertools import product
from typing import Any

from sdrank.data.errors import InputError, require_known, require_whole, some
from sdrank.data.limits import STUDY_SCORES, VARIANTS
from sdrank.model import Model, ModelSource, load_model
from sdrank.model.model import as_names
from sdrank.ranking.settings import Settings
from sdrank.simulation.draw import load_scenario
from sdrank.simulation.scenario import LowRank, Scenario, combinations
from sdrank.solvers.catalogue import find_solver

MEAN = "mean"
TRUTH = "truth"
ALL = "all"
COLUMNS = (
    "case", "generator", "method", "model", "trial", "item", "group", "size", "truth", "score",
    "bias", "bias_low", "bias_high", "rmse", "mae", "spearman", "gap", "gap_low", "gap_high",
    "optimal", "efficient",
)  # fmt: skip
"""The results use these names, so a parameter cannot."""

Point = Mapping[str, Any]
GeneratorSource = str | Scenario | LowRank


@dataclass(frozen=True)
class Template:
    """A generator or a model that depends on some of the grid's parameters."""

    parameters: tuple[str, ...]
    build: Callable[..., Any]


@dataclass(frozen=True)
class Variant:
    """A generator or a model at one point of the grid."""

    name: str
    point: Point

    @property
    def label(self) -> str:
        values = ", ".join(f"{name}={value}" for name, value in self.point.items())
        return f"{self.name} ({values})" if values else self.name


@dataclass(frozen=True)
class Case(Variant):
    scenario: Scenario | LowRank

    @property
    def groups(self) -> dict[str, float]:
        """Each group of items, with its relative share."""
        attributes = self.scenario.item_groups if isinstance(self.scenario, Scenario) else ()
        return {
            "+".join(names): math.prod(s[name] for s, name in zip(attributes, names, strict=True))
            for names in combinations(attributes)
            if names
        }


@dataclass(frozen=True)
class Method(Variant):
    model: Model | None
    """None for the plain mean."""

    def fits(self, case: Case) -> bool:
        """Whether the two agree on the parameters that both use."""
        return all(case.point.get(name, value) == value for name, value in self.point.items())


@dataclass(frozen=True, eq=False)
class Study:
    """Every model on the same `trials` draws from every generator.

    A generator is a scenario or its name. A model is a Model, a preset, a model file or "mean".
    Either may instead be a function that returns one: its arguments name parameters of `grid`,
    and it is tried at every combination of their values. Trial t is drawn with seed `seed + t`.
    """

    generators: Mapping[str, GeneratorSource | Callable[..., GeneratorSource] | Template]
    models: Mapping[str, ModelSource | Callable[..., ModelSource] | Template]
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    trials: int = 40
    seed: int = 0
    protect: tuple[str, ...] = ()
    """The groups that "@protected" stands for, and whose gap the frontier shows."""
    baseline: str | None = None
    """The method that the others are paired with: by default the first."""
    solver: str = "auto"
    step: float | None = None
    allow_unanchored: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "protect", as_names("protect", self.protect))
        require_whole("trials", self.trials, least=1)
        # These refuse a bad seed, step or solver now, before any trial runs.
        Settings(seed=self.seed, step=self.step)
        find_solver(self.solver)
        for kind, named in (("generators", self.generators), ("models", self.models)):
            if not isinstance(named, Mapping) or not named:
                raise InputError(f"A study needs one or more {kind}, each under a name.")
        self._check_grid()
        self._check_variants()

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        """Each generator at each of its points."""
        cases = []
        for variant, build in self._expand(self.generators):
            with blaming(f"The generator {variant.label}"):
                scenario = load_scenario(build(**variant.point))
            cases.append(Case(variant.name, variant.point, scenario))
        return tuple(cases)

    @cached_property
    def methods(self) -> tuple[Method, ...]:
        """Each model at each of its points."""
        methods = []
        for variant, build in self._expand(self.models):
            with blaming(f"The model {variant.label}"):
                source = build(**variant.point)
                model = None if source == MEAN else load_model(source)
            methods.append(Method(variant.name, variant.point, model))
        return tuple(methods)

    def methods_for(self, case: Case) -> list[Method]:
        return [method for method in self.methods if method.fits(case)]

    def settings(self, case: Case, model: Model) -> Settings:
        """How a model is solved in a case."""
        scenario = case.scenario
        return Settings(
            model=model,
            scale=scenario.scale if isinstance(scenario, Scenario) and scenario.clip else None,
            step=self.step,
            solver=self.solver,
            protect=self.protect if model.protects else (),
            allow_unanchored=self.allow_unanchored,
        )

    def _expand(self, named: Mapping[str, Any]) -> Iterator[tuple[Variant, Callable[..., Any]]]:
        for name, source in named.items():
            template = _as_template(source, self.grid)
            axes = [self.grid[parameter] for parameter in template.parameters]
            VARIANTS.check(math.prod(map(len, axes)), f"Give {name} fewer values.")
            for values in product(*axes):
                point = dict(zip(template.parameters, values, strict=True))
                yield Variant(name, point), template.build

    def _check_grid(self) -> None:
        sources = [*self.generators.values(), *self.models.values()]
        used = [name for source in sources for name in _as_template(source, self.grid).parameters]
        for name in used:
            require_known("parameter of the grid", name, self.grid)
        for name, values in self.grid.items():
            if name not in used:
                raise InputError(f"No generator or model uses the parameter {name!r}. Remove it.")
            if name in COLUMNS:
                raise InputError(f"The results have a column {name!r}. Rename that parameter.")
            listed = isinstance(values, Sized) and not isinstance(values, str)
            if not listed or not len(values) or len(set(map(str, values))) < len(values):
                raise InputError(f"Give the parameter {name!r} a list of values, each once.")

    def _check_variants(self) -> None:
        if TRUTH in self.models:
            raise InputError(f"The tests call the true scores {TRUTH!r}. Rename that model.")
        size = sum(case.scenario.items * len(self.methods_for(case)) for case in self.cases)
        STUDY_SCORES.check(size * self.trials, "Use fewer trials, items or points of the grid.")
        protecting = [m.name for m in self.methods if m.model and m.model.protects]
        if protecting and not self.protect:
            raise InputError(f"The model {some(set(protecting))} needs `protect`: name a group.")
        for case in self.cases:
            with blaming(f"The generator {case.label}"):
                if ALL in case.groups:
                    raise InputError(f"The results use {ALL!r} for every item. Rename that group.")
                for group in self.protect:
                    require_known("group to protect", group, case.groups)
                if self.baseline is not None:
                    labels = [method.label for method in self.methods_for(case)]
                    require_known("baseline", self.baseline, labels)


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Say where in a study a refusal arose."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def _as_template(source: Any, grid: Mapping[str, object]) -> Template:
    if isinstance(source, Template):
        return source
    if not callable(source):
        return Template((), lambda: source)
    arguments = signature(source).parameters.items()
    swept = (name for name, given in arguments if name in grid or given.default is given.empty)
    return Template(tuple(swept), source)
