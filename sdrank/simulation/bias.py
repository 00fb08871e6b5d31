"""Groups of items and judges, and a known bias between them."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec import Meta
from numpy.random import Generator

from sdrank.data.arrays import Floats, Mask, Names
from sdrank.data.errors import InputError, require_known
from sdrank.data.limits import GROUPS
from sdrank.data.ratings import Ratings
from sdrank.simulation.records import Number, Spread, convert_fields, require_fields

ANY_GROUP = "*"

Shares = Mapping[str, Spread]
"""One attribute: the name of each of its groups, and that group's share."""


@dataclass(frozen=True)
class Bias:
    """Judges of one group multiply the scores of another by `factor`, and add N(mean, spread²).

    A name matches everyone who has that attribute, "a+b" those who have both, and "*" all. Only
    the `share` of the matching judges, drawn at random, hold the bias. Where several biases match,
    the factors multiply, the means add up, and the last `spread` replaces a scenario's noise.
    """

    item_group: str = ANY_GROUP
    judge_group: str = ANY_GROUP
    mean: Number = 0.0
    spread: Spread | None = None
    factor: Number = 1.0
    share: Annotated[float, Meta(ge=0, le=1)] = 1.0

    def __post_init__(self) -> None:
        convert_fields(self)


class Distortion(NamedTuple):
    """What the biases do to each review."""

    factor: Floats
    mean: Floats
    spread: Floats


def distortion(
    ratings: Ratings,
    biases: Iterable[Bias],
    outgroup: Mapping[str, float],
    noise: float,
    rng: Generator,
) -> Distortion:
    """The biases of each review. `outgroup[name]` is added where only the item has that name."""
    item, judge = ratings.item, ratings.judge
    items = _Groups(ratings.item_group, len(ratings.items))
    judges = _Groups(ratings.judge_group, len(ratings.judges))
    factor, mean, spread = (np.full(len(item), value) for value in (1.0, 0.0, noise))
    for name, shift in outgroup.items():
        mean += shift * (items.having(name)[item] & ~judges.having(name)[judge])
    for bias in biases:
        matching = rng.permutation(np.flatnonzero(judges.having(bias.judge_group)))
        holders = matching[: math.floor(bias.share * len(matching) + 0.5)]
        reviews = items.having(bias.item_group)[item] & np.isin(judge, holders)
        factor[reviews] *= bias.factor
        mean[reviews] += bias.mean
        if bias.spread is not None:
            spread[reviews] = bias.spread
    return Distortion(factor, mean, spread)


def outgroup_shifts(
    shift: float, attributes: Iterable[Collection[str]], judge_groups: list[str]
) -> dict[str, float]:
    """The shift for each name in those of the items' attributes that the judges have too."""
    shared = (names for names in attributes if shift and set(names) & set(judge_groups))
    return {name: shift for names in shared for name in names}


def draw_groups(attributes: tuple[Shares, ...], count: int, rng: Generator) -> Names | None:
    """A group for each of `count` names, with the attributes drawn independently."""
    group = np.zeros(count, dtype=np.int64)
    for attribute in attributes:
        shares = np.array(list(attribute.values()))
        group = group * len(shares) + rng.choice(len(shares), count, p=shares / shares.sum())
    names = np.array(["+".join(parts) for parts in product(*attributes)], dtype=object)
    return names[group] if attributes else None


def gather_groups(record: Any) -> None:
    """Let one attribute or bias stand for a list of one, and a table for a `Bias`."""
    for name in ("item_groups", "judge_groups", "biases"):
        if isinstance(given := getattr(record, name), Mapping | Bias):
            object.__setattr__(record, name, (given,))
    for bias in record.biases if isinstance(record.biases, list | tuple) else ():
        if isinstance(bias, Mapping):
            require_fields(Bias, bias, "a bias")


def group_names(field: str, attributes: tuple[Shares, ...]) -> list[str]:
    """The names in all the attributes, checked."""
    GROUPS.check(math.prod(map(len, attributes)), f"Use fewer {field}.")
    names = [name for shares in attributes for name in shares]
    if len(set(names)) < len(names) or any("+" in n or n in ("", ANY_GROUP) for n in names):
        raise InputError(
            f"Give each of the {field} a name of its own, without '+' or '*'.", code="bad-groups"
        )
    if not all(sum(shares.values()) for shares in attributes):
        raise InputError(f"Each of the {field} needs a positive share.", code="bad-groups")
    return names


def check_biases(
    biases: Iterable[Bias], outgroup: float, items: list[str], judges: list[str]
) -> None:
    """Refuse a bias that could match no one, given the names of the groups."""
    if outgroup and not set(items) & set(judges):
        raise InputError(
            "outgroup needs item_groups and judge_groups with names in common.",
            "Give both the same names, or set outgroup to 0.",
            code="bad-groups",
        )
    for bias in biases:
        for name in bias.item_group.split("+"):
            require_known("item group", name, [*items, ANY_GROUP])
        for name in bias.judge_group.split("+"):
            require_known("judge group", name, [*judges, ANY_GROUP])


class _Groups:
    """The group of each item or judge, as the attributes that it has."""

    def __init__(self, labels: Names | None, count: int) -> None:
        self._codes, names = pd.factorize(np.full(count, "") if labels is None else labels)
        self._parts = [set(name.split("+")) for name in names]

    def having(self, name: str) -> Mask:
        wanted = set(name.split("+")) - {ANY_GROUP}
        return np.array([wanted <= parts for parts in self._parts])[self._codes]
