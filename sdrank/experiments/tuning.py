"""Find the weight of a penalty that reaches a stated gap, or a share of the top k."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from math import exp, isnan, log
from numbers import Real
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from sdrank import fairness
from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError, require_known, require_number
from sdrank.data.notices import Notice, Use
from sdrank.data.options import Options, option
from sdrank.data.ratings import Ratings
from sdrank.experiments.cases import Case, Variant
from sdrank.experiments.datasets import true_scores
from sdrank.experiments.results import run_study
from sdrank.experiments.study import Study
from sdrank.experiments.study_files import load_study
from sdrank.io.output import terminal_table
from sdrank.io.reading import Source
from sdrank.metrics import in_top
from sdrank.model import Exponential, Linear, Model, Rule, load_model
from sdrank.model.model import PROTECTED
from sdrank.ranking.ranking import Ranking, make_instance, rank_items
from sdrank.ranking.result import Result
from sdrank.ranking.settings import Settings, prepare

FIRST_WEIGHTS = (0.01, 1.0)
# The search goes this many powers of ten past the first weights, at most.
MOST_WIDENINGS = 6
# A weight is found to within this share of itself.
TOLERANCE = 1e-3
# A price needs the continuous optimum more than it needs a proof on the grid.
PRICING_GAP = 1e-3


@dataclass(frozen=True, kw_only=True)
class Goal(Options):
    """What the tuned weight must reach."""

    to_gap: float | None = option(
        None,
        "The protected items' mean score less the others', or their mean error if there is a "
        "truth. Below 0, they are behind.",
        metavar="POINTS",
    )
    to_share: float | None = option(
        None, "The least share of the top K that they win, from 0 to 1.", metavar="SHARE"
    )

    def __post_init__(self) -> None:
        if (self.to_gap is None) == (self.to_share is None):
            remedy = "Give either ", Use(to_gap=0), " or ", Use(to_share=0.3), ", for example."
            raise InputError("Tuning needs one goal.", *remedy, code="needs-goal")
        require_number(f"The {self.measure}", self.value)
        if self.to_share is not None and not 0 <= self.to_share <= 1:
            raise InputError(
                f"The share must be from 0 to 1, not {self.to_share}.", code="bad-value"
            )

    @property
    def measure(self) -> str:
        return "share" if self.to_gap is None else "gap"

    @property
    def value(self) -> float:
        return getattr(self, f"to_{self.measure}")


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """The weights that were found, a row each, with the `gap` and `share` that they give."""

    table: pd.DataFrame
    notices: list[Notice]
    result: Result | None = None
    """On one instance, the ranking at that weight. Its `model` can be saved."""

    @property
    def weight(self) -> float:
        """The first row's weight."""
        return float(self.table["weight"].iloc[0])

    @property
    def readable(self) -> pd.DataFrame:
        """The table with each weight as text, since they may differ by many powers of ten."""
        return self.table.assign(weight=self.table["weight"].map("{:.4g}".format))

    def __repr__(self) -> str:
        return "\n".join([terminal_table(self.readable), *map(str, self.notices)])


class _Found(NamedTuple):
    weight: float
    reached: bool


def tune(
    source: Source,
    model: Any = None,
    *,
    to_gap: float | None = None,
    to_share: float | None = None,
    truth: Any = None,
    **options: Any,
) -> Tuning:
    """The least weight at which a penalty gives the protected items a gap, or a share of `top`.

    Args:
        source: The ratings, as for `solve`.
        model: A model, in which the weight of each deviation rule for "@protected" is tuned. If
            it has none, Goel's λ·exp(−d) is added. Or a function from a weight to a model.
        truth: A Series by item, or a file with `item` and `truth`. The gap is then one of errors.
        options: Those of `solve`. `protect` is needed, and `top` for a share.

    The table's `push` is how fast the tuned terms fall as all the protected scores rise together.
    Its `price` is the shadow price of a constraint that holds the same gap without those terms.
    """
    goal = Goal(to_gap=to_gap, to_share=to_share)
    named = {} if model is None or callable(model) else {"model": model}
    ratings, settings = prepare(source, **named, **options)
    protected = fairness.protected_items(ratings, settings.protect)
    if to_share is not None and settings.top is None:
        remedy = "Say how many, with ", Use(top=...), "."
        raise InputError("A share is one of the items chosen.", *remedy, code="needs-top")
    stated = None if truth is None else true_scores(truth, ratings)
    true = None if stated is None else settings.sign * stated
    model_at = model if callable(model) else partial(_weighted, _fitted(ratings, settings))

    def settings_at(weight: float) -> Settings:
        return _with_model(settings, load_model(model_at(weight)))

    solved = cache(lambda weight: rank_items(ratings, settings_at(weight)))
    weight, reached = _search(lambda w: _measures(solved(w), protected, true), goal, FIRST_WEIGHTS)
    ranking = solved(weight)
    row = {"weight": weight, **_measures(ranking, protected, true), "reached": reached}
    untuned = replace(settings_at(0.0), allow_unanchored=True)
    row |= _push_and_price(ranking, untuned, protected)
    result = Result.of(ranking)
    missed = [] if reached else [_missed(goal, row, ratings.source)]
    return Tuning(pd.DataFrame([row]), [*missed, *result.notices], result)


def tune_study(
    study: Study | str | PathLike[str],
    parameter: str,
    *,
    to_gap: float | None = None,
    to_share: float | None = None,
    **running: Any,
) -> Tuning:
    """The value of a grid's `parameter` at which the mean over the trials reaches the goal.

    There is a row for each case and each model that uses the parameter. The search starts from the
    grid's values. Where they are all positive, it may go beyond them. The other keywords are those
    of `run_study`.
    """
    goal = Goal(to_gap=to_gap, to_share=to_share)
    study = study if isinstance(study, Study) else load_study(study)
    used = {name for case in study.cases for one in case.variants for name in one.point}
    require_known("parameter of a model", parameter, sorted(used))
    values = study.grid[parameter]
    if any(parameter in case.variant.point for case in study.cases) or not all(
        isinstance(value, Real) for value in values
    ):
        text = f"To be tuned, {parameter!r} must have numbers for values, and only in models."
        raise InputError(text, code="bad-grid", place=parameter)
    rows, notices = [], []
    for case in study.cases:
        if not case.settings.protect:
            remedy = "Name a group with ", Use(protect=...), "."
            raise InputError("Tuning needs a protected group.", *remedy, code="needs-protect")
        for label, method in _without(parameter, case.variants).items():
            measured = cache(partial(_mean_measures, study, case, method, parameter, running))
            weight, reached = _search(measured, goal, values)
            row = {"case": case.variant.label, "method": label, "weight": weight}
            rows.append(row | measured(weight) | {"reached": reached})
            if not reached:
                notices.append(_missed(goal, rows[-1], f"{case.variant.label}, {label}"))
    return Tuning(pd.DataFrame(rows), notices)


def _search(
    measure: Callable[[float], dict[str, float]], goal: Goal, first: Sequence[float]
) -> _Found:
    """The first weight past the point where the measure crosses the goal, or else the nearest.

    Scores lie on a grid and places are whole, so the measure rises in steps.
    """
    excess: dict[float, float] = {}

    def excess_at(weight: float) -> float:
        if isnan(value := measure(weight)[goal.measure]):
            text = "Tuning needs scores for protected items and for others."
            raise InputError(text, code="bad-groups")
        # Meeting the goal exactly counts as past it, so that a level stretch gives its near end.
        excess[weight] = value - goal.value + 1e-9
        return excess[weight]

    def crossing() -> tuple[float, float] | None:
        pairs = pairwise(sorted(excess))
        return next((pair for pair in pairs if excess[pair[0]] * excess[pair[1]] < 0), None)

    for weight in sorted(map(float, first)):
        excess_at(weight)
        if crossing():
            break
    for _ in range(MOST_WIDENINGS if min(excess) > 0 else 0):
        if crossing():
            break
        low, high = min(excess), max(excess)
        falling = excess[high] < excess[low]
        excess_at(high * 10 if (excess[high] < 0) != falling else low / 10)
    if (bracket := crossing()) is None:
        if goal.to_share is not None and min(excess.values()) > 0:
            return _Found(min(excess), True)
        return _Found(min(sorted(excess), key=lambda weight: abs(excess[weight])), False)
    low, high = bracket
    if low > 0:
        # A penalty's effect grows about as the logarithm of its weight.
        ends = {log(low): low, log(high): high}
        brentq(
            lambda at: excess_at(ends.get(at) or _short(exp(at))),
            log(low),
            log(high),
            xtol=TOLERANCE,
        )
    else:
        brentq(excess_at, low, high, xtol=TOLERANCE * (high - low))
    return _Found(max(crossing() or bracket, key=excess.__getitem__), True)


def _short(weight: float) -> float:
    """Few enough digits to be copied from the table into a model file."""
    return float(f"{weight:.4g}")


def _measures(ranking: Ranking, protected: Mask, truth: Floats | None) -> dict[str, float]:
    settings, category = ranking.settings, ranking.ratings.category
    found = {"gap": fairness.gap(settings.sign * ranking.scores, protected, truth)}
    if settings.top is not None:
        # Each category has a top of its own.
        merit = pd.Series(-ranking.ranks).groupby(
            np.zeros(len(protected)) if category is None else category
        )
        chosen = merit.transform(in_top, settings.top).where(~np.isnan(ranking.ranks), 0)
        found["share"] = float(np.average(protected, weights=chosen))
    return found


def _missed(goal: Goal, row: dict[str, Any], place: str) -> Notice:
    return Notice(
        f"{place}: no weight that was tried reaches a {goal.measure} of {goal.value:g}. "
        f"The nearest is {row[goal.measure]:.3g}, at {row['weight']:g}.",
        code="goal-not-reached",
        place=place,
    )


def _fitted(ratings: Ratings, settings: Settings) -> Model:
    """The model with a rule to tune, and with any calibration fitted once for all the weights."""
    model = load_model(settings.model)
    if model.calibration is not None:
        model = make_instance(ratings, _with_model(settings, model)).model
    if any(map(_is_tuned, model.rules)):
        return model
    goel = Rule("deviation", Exponential(rate=-1.0), item_group=PROTECTED)
    return replace(model, rules=(*model.rules, goel))


def _is_tuned(rule: Rule) -> bool:
    return rule.term == "deviation" and PROTECTED in (rule.item_group or ())


def _weighted(model: Model, weight: float) -> Model:
    def tuned(rule: Rule) -> Rule:
        penalty: Any = rule.penalty
        if weight and hasattr(penalty, "weight"):
            return replace(rule, penalty=replace(penalty, weight=weight), weight=1.0)
        return replace(rule, weight=weight)

    return replace(model, rules=tuple(tuned(r) if _is_tuned(r) else r for r in model.rules))


def _with_model(settings: Settings, model: Model) -> Settings:
    return replace(settings, model=model, protect=settings.protect if model.protects else ())


def _push_and_price(ranking: Ranking, untuned: Settings, protected: Mask) -> dict[str, float]:
    """Both are forces on the protected group as a whole, in objective per score point."""
    ratings, scores = ranking.ratings, ranking.solution.scores
    rest = make_instance(ratings, untuned).problem
    inside = protected[ratings.rated]
    lower, higher = (
        ranking.problem.objective(moved) - rest.objective(moved)
        for moved in (scores - ranking.step * inside, scores + ranking.step * inside)
    )
    weights = np.where(inside, 1 / inside.sum(), -1 / (~inside).sum())
    terms = dict(zip(ratings.items[ratings.rated], untuned.sign * weights, strict=True))
    held = Linear(terms, low=float(weights @ scores))
    constraints = [*untuned.constraints, held]
    priced = rank_items(
        ratings, replace(untuned, constraints=constraints, gap=PRICING_GAP, top=None)
    )
    price = float(Result.of(priced).prices["price"].iloc[-1])
    return {"push": (lower - higher) / (2 * ranking.step), "price": price}


def _without(parameter: str, methods: Sequence[Variant]) -> dict[str, Variant]:
    """The methods that use a parameter, at each point of their other parameters."""
    others = (
        Variant(name, {key: value for key, value in point.items() if key != parameter})
        for name, point in methods
        if parameter in point
    )
    return {one.label: one for one in others}


def _mean_measures(
    study: Study, case: Case, method: Variant, parameter: str, running: dict[str, Any], value: float
) -> dict[str, float]:
    """Run one method of one case, at one value."""
    point = {**method.point, parameter: value}
    single = replace(
        study,
        generators={case.variant.name: case.dataset},
        models={method.name: study.models[method.name]},
        grid={name: [one] for name, one in point.items()},
        baseline=None,
        measures=("gap", "top_share", "merit_share", "rmse"),
    )
    means = run_study(single, **running).summary.iloc[0]
    found = {"gap": means["gap"], "share": means["top_share"]}
    return found | {name: means[name] for name in ("merit_share", "rmse") if name in means}
