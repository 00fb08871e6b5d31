"""Draw ratings whose true scores are known."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from sdrank.data.arrays import Floats, Ints, Mask, Names
from sdrank.data.errors import require_known, require_whole
from sdrank.data.ratings import Ratings
from sdrank.simulation import designs, linking, lowrank
from sdrank.simulation.distributions import DISTRIBUTIONS
from sdrank.simulation.masks import ordered_panels
from sdrank.simulation.scenario import ANY_GROUP, LowRank, Scenario, Shares, combinations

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
    for name in changes:
        require_known("setting of this scenario", name, [f.name for f in fields(scenario)])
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
    for_truth, for_items, for_judges, for_design, for_noise = rng.spawn(5)
    shape = DISTRIBUTIONS[scenario.distribution](for_truth, scenario.items)
    truth = _on_scale(scenario.mean + scenario.spread * shape, scenario, min(scenario.step, 0.01))
    item_group = _draw_groups(scenario.item_groups, scenario.items, for_items)
    severity, log_noise = for_judges.standard_normal((2, scenario.judges))
    judge_group = _draw_groups(scenario.judge_groups, scenario.judges, for_judges)
    item, judge = cells = _assign(scenario, truth, for_design)

    bias, spread = (table[item_group[item], judge_group[judge]] for table in _biases(scenario))
    spread *= np.exp(scenario.noise_spread * log_noise)[judge]
    score = for_noise.normal(truth[item] + bias - scenario.severity * severity[judge], spread)
    ratings = replace(
        _ratings(scenario, cells, _on_scale(score, scenario, scenario.step)),
        item_group=_group_names(scenario.item_groups, item_group),
        judge_group=_group_names(scenario.judge_groups, judge_group),
    )
    return ratings, truth


def _low_rank(scenario: LowRank, rng: Generator) -> tuple[Ratings, Floats]:
    draw = lowrank.gaussian_weights if scenario.model == 1 else lowrank.base_factors
    full = rng.normal(draw(rng, scenario.items, scenario.judges, scenario.rank), scenario.noise)
    if scenario.step:
        full = np.round(full / scenario.step) / (1 / scenario.step)
    seen = ordered_panels(full.shape, scenario.panels)
    truth = full.mean(axis=1).round(10)
    return _ratings(scenario, designs.Cells(*np.nonzero(seen)), full[seen]), truth


def _ratings(scenario: Scenario | LowRank, cells: designs.Cells, score: Floats) -> Ratings:
    items, judges = numbered("P", scenario.items), numbered("J", scenario.judges)
    unsorted = Ratings(items, judges, *cells, score, np.ones(len(score)), source="the simulation")
    return unsorted.with_reviews(*cells, score)


def _on_scale(scores: Floats, scenario: Scenario, step: float) -> Floats:
    low, high = scenario.scale if scenario.clip else (-np.inf, np.inf)
    if not step:
        return np.clip(scores, low, high)
    # The margin keeps a score that is already on the grid, such as 0.29, where it is.
    margin = 1e-9
    steps = np.floor(scores / step + (margin if scenario.rounding == "down" else 0.5))
    steps = np.clip(steps, np.ceil(low / step - margin), np.floor(high / step + margin))
    return steps / (1 / step)


def _draw_groups(attributes: tuple[Shares, ...], count: int, rng: Generator) -> Ints:
    """Positions in `combinations(attributes)`."""
    group = np.zeros(count, dtype=np.int64)
    for attribute in attributes:
        shares = np.array(list(attribute.values()))
        group = group * len(shares) + rng.choice(len(shares), count, p=shares / shares.sum())
    return group


def _group_names(attributes: tuple[Shares, ...], group: Ints) -> Names | None:
    names = np.array(["+".join(parts) for parts in combinations(attributes)], dtype=object)
    return names[group] if attributes else None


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


def _biases(scenario: Scenario) -> tuple[Floats, Floats]:
    """The mean and the spread of Goel's D, as item groups × judge groups."""

    def matching(item_group: str, judge_group: str) -> Mask:
        return np.outer(_members(items, item_group), _members(judges, judge_group))

    items, judges = combinations(scenario.item_groups), combinations(scenario.judge_groups)
    mean = np.zeros((len(items), len(judges)))
    spread = np.full_like(mean, scenario.noise)
    for attribute in scenario.item_groups:
        if any(attribute.keys() & theirs.keys() for theirs in scenario.judge_groups):
            mean += scenario.outgroup * (1 - sum(matching(name, name) for name in attribute))
    for bias in scenario.biases:
        cells = matching(bias.item_group, bias.judge_group)
        mean[cells] += bias.mean
        if bias.spread is not None:
            spread[cells] = bias.spread
    return mean, spread


def _members(groups: list[tuple[str, ...]], name: str) -> Mask:
    wanted = set(name.split("+")) - {ANY_GROUP}
    return np.array([wanted.issubset(group) for group in groups])
