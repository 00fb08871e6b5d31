"""Draw ratings whose true scores are known."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from sdrank.data.arrays import Floats, Names
from sdrank.data.errors import require_known, require_whole
from sdrank.data.ratings import Ratings
from sdrank.simulation import designs, linking, lowrank
from sdrank.simulation.bias import Bias, distortion, draw_groups, group_names, outgroup_shifts
from sdrank.simulation.distributions import DISTRIBUTIONS
from sdrank.simulation.masks import ordered_panels
from sdrank.simulation.records import require_fields
from sdrank.simulation.scenario import LowRank, Scenario

_HALVES = ({"group1": 0.5, "group2": 0.5},)
_ONE_IN_FIVE = ({"majority": 0.8, "minority": 0.2},)

SCENARIOS: dict[str, Scenario | LowRank] = {
    "scenario1": Scenario(item_groups=_HALVES, judge_groups=_HALVES),
    "scenario2": Scenario(
        noise=2.0, item_groups=_ONE_IN_FIVE, judge_groups=_ONE_IN_FIVE, outgroup=-2.0
    ),
    "competition": Scenario(
        items=58,
        judges=63,
        load=4,
        assignment="connected",
        step=1.0,
        rounding="nearest",
        mean=6.0,
        spread=1.5,
        noise=1.0,
        noise_spread=0.25,
        severity=1.0,
    ),
    # The true scores are a Pareto law from 3 up, and the minority's are seen divided by β = 4/3.
    "multiplicative": Scenario(
        assignment="connected",
        clip=False,
        distribution="power-law",
        mean=4.0,
        spread=2**0.5,
        noise=1.0,
        item_groups=_ONE_IN_FIVE,
        judge_groups=_ONE_IN_FIVE,
        biases=(Bias("minority", factor=0.75),),
    ),
    "unequal-noise": Scenario(
        assignment="connected",
        clip=False,
        spread=1.0,
        noise=1.0,
        item_groups=_ONE_IN_FIVE,
        judge_groups=_ONE_IN_FIVE,
        biases=(Bias("minority", spread=3.0),),
    ),
    "synthetic1": LowRank(model=1),
    "synthetic2": LowRank(model=2),
}


class Simulation(NamedTuple):
    """Ratings, and the true score of each of `ratings.items`, in that order."""

    ratings: Ratings
    truth: pd.Series[float]


def simulate(
    scenario: str | Scenario | LowRank = "scenario1", *, seed: int = 0, **changes: Any
) -> Simulation:
    """Draw one competition from a named or given scenario, with `changes` to its fields."""
    chosen, rng = load_scenario(scenario, **changes), random_source(seed)
    ratings, truth = _low_rank(chosen, rng) if isinstance(chosen, LowRank) else _goel(chosen, rng)
    return Simulation(ratings, pd.Series(truth, pd.Index(ratings.items, name="item"), name="truth"))


def load_scenario(scenario: str | Scenario | LowRank, /, **changes: Any) -> Scenario | LowRank:
    """A named or given scenario, with some of its fields changed."""
    if isinstance(scenario, str):
        require_known("scenario", scenario, SCENARIOS)
        scenario = SCENARIOS[scenario]
    require_fields(type(scenario), changes, "this scenario")
    return replace(scenario, **changes)


def random_source(seed: int) -> Generator:
    """The generator for a seed that a user gave."""
    require_whole("The seed", seed, least=0)
    return np.random.default_rng(seed)


def numbered(prefix: str, count: int) -> Names:
    """Names from 1, padded so that they sort in order."""
    width = len(str(count))
    return np.array([f"{prefix}{number:0{width}}" for number in range(1, count + 1)], dtype=object)


def _goel(scenario: Scenario, rng: Generator) -> tuple[Ratings, Floats]:
    # With a stream for each part, two scenarios with one seed differ only where their settings do.
    for_truth, for_items, for_judges, for_design, for_noise, for_holders = rng.spawn(6)
    shape = DISTRIBUTIONS[scenario.distribution](for_truth, scenario.items)
    truth = _on_scale(scenario.mean + scenario.spread * shape, scenario, min(scenario.step, 0.01))
    severity, log_noise = for_judges.standard_normal((2, scenario.judges))
    item, judge = cells = _assign(scenario, truth, for_design)
    fair = replace(
        _ratings(scenario, cells, truth[item]),
        item_group=draw_groups(scenario.item_groups, scenario.items, for_items),
        judge_group=draw_groups(scenario.judge_groups, scenario.judges, for_judges),
    )
    judge_groups = group_names("judge_groups", scenario.judge_groups)
    outgroup = outgroup_shifts(scenario.outgroup, scenario.item_groups, judge_groups)
    factor, bias, spread = distortion(fair, scenario.biases, outgroup, scenario.noise, for_holders)
    score = for_noise.normal(
        factor * fair.score + bias - scenario.severity * severity[judge],
        spread * np.exp(scenario.noise_spread * log_noise)[judge],
    )
    return fair.with_reviews(item, judge, _on_scale(score, scenario, scenario.step)), truth


def _low_rank(scenario: LowRank, rng: Generator) -> tuple[Ratings, Floats]:
    draw = lowrank.gaussian_weights if scenario.model == 1 else lowrank.base_factors
    full = rng.normal(draw(rng, scenario.items, scenario.judges, scenario.rank), scenario.noise)
    if scenario.step:
        full = np.round(full / scenario.step) / (1 / scenario.step)
    seen = ordered_panels(full.shape, scenario.panels)
    truth = full.mean(axis=1).round(10)
    cells = designs.Cells(*np.nonzero(seen))
    return _ratings(scenario, cells, full[seen]).with_reviews(*cells, full[seen]), truth


def _ratings(scenario: Scenario | LowRank, cells: designs.Cells, score: Floats) -> Ratings:
    """The reviews in the order of the cells, until `with_reviews` sorts them."""
    items, judges = numbered("P", scenario.items), numbered("J", scenario.judges)
    return Ratings(items, judges, *cells, score, np.ones(len(score)), source="the simulation")


def _on_scale(scores: Floats, scenario: Scenario, step: float) -> Floats:
    low, high = scenario.scale if scenario.clip else (-np.inf, np.inf)
    if not step:
        return np.clip(scores, low, high)
    # The margin keeps a score that is already on the grid, such as 0.29, where it is.
    margin = 1e-9
    steps = np.floor(scores / step + (margin if scenario.rounding == "down" else 0.5))
    steps = np.clip(steps, np.ceil(low / step - margin), np.floor(high / step + margin))
    return steps / (1 / step)


def _assign(scenario: Scenario, truth: Floats, rng: Generator) -> designs.Cells:
    items, judges, load = scenario.items, scenario.judges, scenario.load
    match scenario.assignment:
        case "cyclic":
            return designs.cyclic(items, judges, load)
        case "panel":
            return designs.in_panels(rng.permutation(items), judges, load)
        case "seeded":
            return designs.in_panels(np.argsort(truth, kind="stable"), judges, load)
        case "random":
            return designs.dealt(items, np.full(judges, load), rng)
    linking.require_linkable(items, judges, judges * load, "Raise load.")
    return linking.linked(designs.dealt(items, np.full(judges, load), rng))
