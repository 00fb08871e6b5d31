"""What a study is, and the cases and methods that its grid expands to."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from inspect import signature
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sdrank.budget import check_ranker
from sdrank.data.errors import InputError, counted, require_known, require_whole
from sdrank.data.limits import STUDY_SCORES, TRIALS, VARIANTS
from sdrank.experiments.cases import ALL, TRUTH, Case, Variant
from sdrank.experiments.datasets import Dataset, Split
from sdrank.experiments.measures import FAIRNESS, MEASURES
from sdrank.experiments.methods import as_method, needs_protect
from sdrank.experiments.runner import blaming
from sdrank.model.model import as_names
from sdrank.simulation.draw import load_scenario
from sdrank.simulation.scenario import Scenario, combinations
from sdrank.solvers.catalogue import find_solver

DEFAULT_TOP = "20%"
SOLVING = ("solver", "step", "allow_unanchored", "gap")
LABELS = ("case", "generator", "method", "model", "trial", "item", "group", "measure")


class Template(NamedTuple):
    """A generator or a model that depends on some of the grid's parameters."""

    parameters: tuple[str, ...]
    build: Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Study:
    """Every model on the same `trials` draws from every generator.

    A generator is a scenario, a score file or a `Dataset`. A model is a name such as "mean",
    "huber" or "quota", a `Model`, a model file or a `Method`. Either may instead be a function
    that returns one: its arguments name parameters of `grid`, and it is tried at every
    combination of their values. A generator whose first argument is `seed` draws the ratings and
    their truth itself, and a model whose first is `ratings` is a ranker.

    Trial t is drawn with the seed `seed + t`. `top` is a count, or a share such as the default
    "20%". The `baseline` is by default the first method, and the `measures` all that apply.
    """

    generators: Mapping[str, Any]
    models: Mapping[str, Any]
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    trials: int = 40
    seed: int = 0
    protect: tuple[str, ...] = ()
    baseline: str | None = None
    solver: str = "auto"
    step: float | None = None
    allow_unanchored: bool = False
    gap: float | None = None
    top: int | str | None = None
    budget: int = 0
    measures: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("protect", "measures"):
            object.__setattr__(self, name, as_names(name, getattr(self, name)))
        require_whole("The number of trials", self.trials, least=1)
        TRIALS.check(self.trials, "Ask for fewer.")
        require_whole("The seed", self.seed, least=0)
        require_whole("The budget", self.budget, least=0)
        for name in self.measures:
            require_known("measure", name, MEASURES)
        find_solver(self.solver)
        for kind, named in (("generator", self.generators), ("method", self.models)):
            if not isinstance(named, Mapping) or not named:
                raise InputError(f"Give at least one {kind}, under a name.", code="empty-study")
        if TRUTH in self.models:
            raise _reserved(TRUTH, "model")
        self._check_grid()
        fair = [name for name in self.measures if name in FAIRNESS]
        if fair and not any(case.settings.protect for case in self.cases):
            raise needs_protect(fair[0])
        size = sum(len(c.dataset.first.ratings.items) * len(c.methods) for c in self.cases)
        STUDY_SCORES.check(size * self.trials, "Use fewer trials, items or points of the grid.")

    @cached_property
    def cases(self) -> list[Case]:
        """Each generator at each of its points."""
        (generators, models), methods, cases = self._templates, [], []
        for variant, build in self._expand(models):
            with blaming(f"The model {variant.label}"):
                methods.append((variant, as_method(build())))
        for variant, build in self._expand(generators):
            with blaming(variant.label):
                fitting = [pair for pair in methods if pair[0].fits(variant)]
                cases.append(self._case(variant, as_dataset(build()), fitting))
        return cases

    def _case(self, variant: Variant, dataset: Dataset, tried: list[tuple[Variant, Any]]) -> Case:
        ratings, _, own = dataset.first
        stated = {n: getattr(self, n) for n in SOLVING if getattr(self, n) != getattr(Study, n)}
        top = _places(dataset.top, self.top, own.top, items=int(ratings.rated.sum()))
        protect = dataset.protect or self.protect or own.protect
        settings = replace(own, top=top, protect=protect, **stated)
        variants, methods = [each for each, _ in tried], []
        for each, method in tried:
            with blaming(f"The model {each.label}"):
                methods.append(method.resolved(settings, self.budget))
                if method.asks and method.budget is None and not self.budget:
                    raise InputError("Its strategy needs a `budget`.", code="needs-budget")
        budget = max(method.budget or 0 for method in methods)
        first = dataset.split(budget, self.seed)
        if first.identity != dataset.split(budget, self.seed).identity:
            text = "It gives other ratings each time for the same seed."
            raise InputError(text, "Draw from that seed alone.", code="unseeded-generator")
        groups = _groups(dataset, first)
        if ALL in groups:
            raise _reserved(ALL, "group")
        for group in settings.protect:
            require_known("group to protect", group, groups)
        if self.baseline is not None:
            require_known("baseline", self.baseline, [each.label for each in variants])
        for method in methods:
            if method.budget:
                check_ranker(method.ranker, first.seen)
        # If no trial differs from another, repeats would feign a narrow interval.
        varies = dataset.drawn or dataset.plant or len(first.askable) or len(first.held_out)
        seeds = range(self.seed, self.seed + (self.trials if varies else 1))
        notices = dataset.notices(first, budget, variant.name)
        return Case(variant, dataset, settings, variants, methods, budget, seeds, groups, notices)

    @cached_property
    def _templates(self) -> list[dict[str, Template]]:
        """Those of the generators, and those of the models."""
        kinds = (self.generators, "seed"), (self.models, "ratings")
        return [{n: _template(e, self.grid, by) for n, e in named.items()} for named, by in kinds]

    def _expand(self, named: Mapping[str, Template]) -> Iterator[tuple[Variant, Any]]:
        for name, template in named.items():
            axes = [self.grid[parameter] for parameter in template.parameters]
            VARIANTS.check(math.prod(map(len, axes)), f"Give {name} fewer values.")
            for values in product(*axes):
                point = dict(zip(template.parameters, values, strict=True))
                yield Variant(name, point), partial(template.build, **point)

    def _check_grid(self) -> None:
        used = [name for kind in self._templates for t in kind.values() for name in t.parameters]
        for name in used:
            require_known("parameter of the grid", name, self.grid)
        for name, values in self.grid.items():
            if name not in used:
                text = f"No generator or model uses the parameter {name!r}."
                raise InputError(text, "Remove it.", code="bad-grid", place=name)
            if name in LABELS:
                raise _reserved(name, "parameter")
            listed = isinstance(values, Sized) and not isinstance(values, str)
            if not listed or not len(values) or len(set(map(str, values))) < len(values):
                text = f"Give the parameter {name!r} a list of values, each once."
                raise InputError(text, code="bad-grid", place=name)


def as_dataset(source: Any) -> Dataset:
    """Text with no suffix names a scenario."""
    if isinstance(source, str) and not Path(source).suffix:
        source = load_scenario(source)
    return source if isinstance(source, Dataset) else Dataset(source)


def _template(source: Any, grid: Mapping[str, object], subject: str) -> Template:
    """A function builds a generator or a model, unless it takes the `subject` and so is one."""
    if isinstance(source, Template):
        return source
    if not callable(source):
        return Template((), lambda: source)
    arguments = signature(source).parameters
    swept = [name for name, one in arguments.items() if name in grid or one.default is one.empty]
    if next(iter(arguments), None) != subject or subject in grid:
        return Template(tuple(swept), source)
    swept = [name for name in swept if name != subject]
    return Template(tuple(swept), lambda **point: partial(source, **point) if point else source)


def _places(*tops: int | str | None, items: int) -> int:
    """The first top that is stated, as a number of items."""
    top = next((top for top in tops if top is not None), DEFAULT_TOP)
    if isinstance(top, str) and (share := re.fullmatch(r"(\d*\.?\d+)%", top)) and float(share[1]):
        top = max(int(float(share[1]) * items / 100 + 0.5), 1)
    top = int(top) if str(top).isdecimal() else top
    require_whole("top", top, least=1)
    if int(top) >= items:
        text = f"The top {top} takes in all {counted(items, 'item')}."
        raise InputError(text, "Choose a smaller top.", code="bad-value")
    return int(top)


def _groups(dataset: Dataset, first: Split) -> dict[str, float]:
    """Groups that are dealt at random are listed even if the first trial drew none of them."""
    dealt = dataset.plant.get("item_groups") or ()
    if not dealt and isinstance(dataset.source, Scenario):
        dealt = dataset.source.item_groups
    if attributes := (dealt,) if isinstance(dealt, Mapping) else tuple(dealt):
        return {
            "+".join(names): math.prod(s[name] for s, name in zip(attributes, names, strict=True))
            for names in combinations(attributes)
        }
    groups = first.seen.item_group
    names, sizes = np.unique([] if groups is None else groups[groups != ""], return_counts=True)
    return dict(zip(names, sizes, strict=True))


def _reserved(name: str, kind: str) -> InputError:
    text = f"The results have their own use for the name {name!r}."
    return InputError(text, f"Rename that {kind}.", code="reserved-name", place=name)
