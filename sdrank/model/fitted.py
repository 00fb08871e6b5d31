"""What a model asks to have estimated from the ratings, and what that estimate gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints
from sdrank.data.errors import InputError, require_known, require_number, some
from sdrank.data.ratings import Ratings

_NEUTRAL = {"separation": 1.0, "deviation": 1.0, "offset": 0.0}


@dataclass(frozen=True)
class Calibration:
    """The `[calibration]` table of a model file: estimate the judges' weights and offsets."""

    favouritism: str = "none"
    """`own-group` fits one effect of sharing a group; `table` fits every pair of groups."""
    level: str = "common"
    """Whose level the corrected scores keep: `own`-group reviews, the `other`, or the commoner."""
    discount: bool = True
    """Whether to weight judges by reliability. If not, only their severity is corrected."""
    priors: bool = True
    """Without priors the variances are those of plain REML."""

    def __post_init__(self) -> None:
        require_known("kind of favouritism", self.favouritism, ("none", "own-group", "table"))
        require_known("level", self.level, ("common", "own", "other"))
        for name in ("discount", "priors"):
            if not isinstance(value := getattr(self, name), bool):
                raise InputError(f"In [calibration], {name} must be true or false, not {value!r}.")

    def to_toml(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, eq=False)
class Adjustments:
    """The `[adjustments]` table of a model file: weights and offsets, as fixed numbers.

    `judges` is indexed by name. Its columns `separation` and `deviation` multiply the judge's
    terms, and `offset` is taken off the judge's scores. So is the entry of `effects` for the
    review's (item group, judge group), where there is one.
    """

    judges: pd.DataFrame
    effects: Mapping[tuple[str, str], float] = field(default_factory=dict)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Adjustments) and self.to_toml() == other.to_toml()

    def __hash__(self) -> int:
        return len(self.judges)

    def weights(self, ratings: Ratings) -> tuple[Floats, Floats]:
        """The separation and deviation weights of each of `ratings.judges`."""
        return self._column("separation", ratings), self._column("deviation", ratings)

    def offsets(self, ratings: Ratings) -> Floats:
        """What to take off each review's score, in the file's own units and direction."""
        offsets = self._column("offset", ratings)[ratings.judge]
        if not self.effects:
            return offsets
        cell, pairs = group_pairs(ratings)
        return offsets + np.array([self.effects.get(pair, 0.0) for pair in pairs])[cell]

    def _column(self, name: str, ratings: Ratings) -> Floats:
        row = self.judges.index.get_indexer(pd.Index(ratings.judges, dtype=object))
        unknown = (row < 0) & (ratings.load > 0)
        if unknown.any():
            raise InputError(
                f"The model has no weights for {some(ratings.judges[unknown])} of "
                f"{ratings.source}. Add them under [adjustments.judges], or fit afresh with the "
                "model 'calibrated'."
            )
        return np.append(self.judges[name].to_numpy(dtype=float), _NEUTRAL[name])[row]

    def to_toml(self) -> dict[str, Any]:
        table: dict[str, Any] = {"judges": self.judges.to_dict("index")}
        for (item_group, judge_group), effect in self.effects.items():
            table.setdefault("effects", {}).setdefault(item_group, {})[judge_group] = float(effect)
        return table

    @classmethod
    def from_toml(cls, table: Mapping[str, Any]) -> Adjustments:
        table = _table(table, "[adjustments]", ["judges", "effects"])
        judges = _table(table.get("judges", {}), "[adjustments.judges]")
        rows = [_judge_row(name, row) for name, row in judges.items()]
        effects = {}
        for item_group, row in _table(table.get("effects", {}), "[adjustments.effects]").items():
            place = f"[adjustments.effects.{item_group}]"
            for judge_group, effect in _table(row, place).items():
                effects[item_group, judge_group] = _number(effect, judge_group, place)
        index = pd.Index(list(judges), dtype=object, name="judge")
        return cls(pd.DataFrame(rows, index=index, columns=list(_NEUTRAL), dtype=float), effects)


def group_pairs(ratings: Ratings) -> tuple[Ints, list[tuple[str, str]]]:
    """The (item group, judge group) pairs that occur, and each review's place among them."""
    if ratings.item_group is None or ratings.judge_group is None:
        missing = "item_group" if ratings.item_group is None else "judge_group"
        raise InputError(
            f"Correcting for favouritism needs the groups of both items and judges, and there is "
            f"no {missing} column in {ratings.source}. Add one, or use the model 'calibrated'."
        )
    row, rows = pd.factorize(ratings.item_group, sort=True)
    column, columns = pd.factorize(ratings.judge_group, sort=True)
    cell, codes = pd.factorize(row[ratings.item] * len(columns) + column[ratings.judge], sort=True)
    return cell, list(zip(rows[codes // len(columns)], columns[codes % len(columns)], strict=True))


def _table(value: object, place: str, keys: list[str] | None = None) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{place} must be a table, not {value!r}.")
    if keys is not None:
        for key in value:
            require_known(f"{place} key", key, keys)
    return value


def _number(value: Any, key: str, place: str) -> float:
    require_number(f"In {place}, {key}", value)
    return float(value)


def _judge_row(name: str, row: object) -> list[float]:
    place = f"[adjustments.judges.{name}]"
    given = _NEUTRAL | dict(_table(row, place, list(_NEUTRAL)))
    separation, deviation, offset = (_number(given[key], key, place) for key in _NEUTRAL)
    if separation < 0 or deviation <= 0:
        raise InputError(f"In {place}, deviation must be above 0 and separation at least 0.")
    return [separation, deviation, offset]
