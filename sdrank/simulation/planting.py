"""A known bias, planted in real scores."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any

import numpy as np

from sdrank.data.arrays import Names
from sdrank.data.errors import InputError
from sdrank.data.ratings import Ratings
from sdrank.io.reading import Source, check_scores, read_ratings
from sdrank.simulation.bias import (
    Bias,
    Shares,
    check_biases,
    distortion,
    draw_groups,
    gather_groups,
    group_names,
    outgroup_shifts,
)
from sdrank.simulation.draw import random_source
from sdrank.simulation.records import Number, convert_fields, require_fields


@dataclass(frozen=True)
class Planting:
    """The settings of `plant_bias`, checked."""

    biases: tuple[Bias, ...] = ()
    _: KW_ONLY
    item_groups: tuple[Shares, ...] = ()
    judge_groups: tuple[Shares, ...] = ()
    outgroup: Number = 0.0
    scale: tuple[Number, Number] | None = None

    def __post_init__(self) -> None:
        gather_groups(self)
        convert_fields(self)
        if self.scale and self.scale[0] >= self.scale[1]:
            raise InputError(f"The scale {self.scale} must run upward.", code="bad-value")


PLANTING = tuple(one.name for one in fields(Planting))


def plant_bias(source: Source, biases: Any = (), *, seed: int = 0, **settings: Any) -> Ratings:
    """The same reviews with a known bias in their scores, in the table's own units.

    Args:
        source: The real ratings. Take the truth from them, not from the result.
        biases: A `Bias` or several. A `spread` is noise on top of the table's own.
        seed: Seeds the groups, the choice of biased judges and the noise.
        settings: `item_groups` and `judge_groups` deal groups at random, as in a scenario; without
            them the table's own are used. `outgroup` is added for each attribute that the item has
            and the judge lacks. Scores are clipped to a `scale`, if one is given.
    """
    require_fields(Planting, settings, "a planted bias")
    plan, ratings = Planting(biases, **settings), read_ratings(source)
    check_scores(ratings, plan.scale)
    items = group_names("item_groups", plan.item_groups) or _names_in(ratings.item_group)
    judges = group_names("judge_groups", plan.judge_groups) or _names_in(ratings.judge_group)
    check_biases(plan.biases, plan.outgroup, items, judges)

    for_items, for_judges, for_holders, for_noise = random_source(seed).spawn(4)
    if plan.item_groups:
        groups = draw_groups(plan.item_groups, len(ratings.items), for_items)
        ratings = replace(ratings, item_group=groups)
    if plan.judge_groups:
        groups = draw_groups(plan.judge_groups, len(ratings.judges), for_judges)
        ratings = replace(ratings, judge_group=groups)
    outgroup = outgroup_shifts(plan.outgroup, plan.item_groups or (items,), judges)
    factor, mean, spread = distortion(ratings, plan.biases, outgroup, 0.0, for_holders)
    score = for_noise.normal(factor * ratings.score + mean, spread)
    # The marks of the criteria would no longer add up to the scores.
    return replace(ratings, score=np.clip(score, *plan.scale or (-np.inf, np.inf)), criteria=None)


def _names_in(labels: Names | None) -> list[str]:
    groups = () if labels is None else set(labels)
    return sorted({name for group in groups for name in group.split("+")} - {""})
