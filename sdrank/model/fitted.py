"""What a model asks to have estimated from the ratings, and what that estimate gives."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import InputError, require_known, some
from sdrank.data.notices import Use
from sdrank.data.ratings import Ratings

Record = TypeVar("Record")
_Finite = Annotated[float, msgspec.Meta(ge=-1e300, le=1e300)]
_Positive = Annotated[float, msgspec.Meta(gt=0, le=1e300)]
_NotNegative = Annotated[float, msgspec.Meta(ge=0, le=1e300)]


@dataclass(frozen=True)
class Calibration:
    """The `[calibration]` table of a model file: estimate the judges' weights and offsets."""

    favouritism: str = "none"
    """`own-group` fits the effect of sharing a group; `table` also fits every pair of groups."""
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
            _convert(getattr(self, name), bool, f"[calibration] {name}")

    def to_toml(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Favouritism:
    """The points that a judge adds for an item of the judge's own group, with a 90% interval."""

    estimate: float
    low: float
    high: float


class Findings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`[adjustments.findings]`: how the fit was made, and what it found of the whole table."""

    calibration: Calibration
    panels: str
    item_variance: float = math.nan
    judge_variance: float = math.nan
    noise_variance: float = math.nan
    seeded: bool = False
    favouritism: Favouritism | None = None


class _Judge(msgspec.Struct, forbid_unknown_fields=True):
    """`[adjustments.judges.NAME]`. The keys from `reliability` on do not affect the scores."""

    separation: _NotNegative = 1.0
    deviation: _Positive = 1.0
    offset: _Finite = 0.0
    own_group: _Finite = 0.0
    other_group: _Finite = 0.0
    unknown_group: _Finite = 0.0
    reliability: _Positive = 1.0
    kind: Literal["follows", "ignores", "reverses"] = "follows"
    severity_margin: float = math.nan
    favouritism_margin: float = math.nan
    checksum: int = 0


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    judges: dict[str, Any] = {}
    effects: dict[str, dict[str, _Finite]] = {}
    scales: dict[str, _Positive] = {}
    findings: Findings | None = None


_NEUTRAL = msgspec.structs.asdict(_Judge())
GROUP_COLUMNS = ("own_group", "other_group", "unknown_group")


@dataclass(frozen=True, eq=False)
class Adjustments:
    """The `[adjustments]` table of a model file: weights and offsets, as fixed numbers.

    `judges` is indexed by name. Its columns `separation` and `deviation` multiply the judge's
    terms. What is taken off a score is the sum of the judge's `offset`, of the judge's
    `own_group`, `other_group` or `unknown_group`, and of the entry of `effects` for the review's
    (item group, judge group), times the item's entry in `scales`. What is left out is neutral.
    """

    judges: pd.DataFrame
    effects: Mapping[tuple[str, str], float] = field(default_factory=dict)
    scales: Mapping[str, float] = field(default_factory=dict)
    findings: Findings | None = None

    def __eq__(self, other: object) -> bool:
        # NaN equals itself only once it is written out.
        return isinstance(other, Adjustments) and repr(self.to_toml()) == repr(other.to_toml())

    def __hash__(self) -> int:
        return len(self.judges)

    @property
    def corrects_groups(self) -> bool:
        return bool(self.effects) or any(name in self.judges for name in GROUP_COLUMNS)

    def weights(self, ratings: Ratings) -> tuple[Floats, Floats]:
        """The separation and deviation weights of each of `ratings.judges`."""
        rows = self.rows(ratings, "separation", "deviation")
        return rows["separation"].to_numpy(float), rows["deviation"].to_numpy(float)

    def offsets(self, ratings: Ratings) -> Floats:
        """What to take off each review's score, in the file's own units and direction."""
        return self.judge_offsets(ratings) + self.group_offsets(ratings)

    def judge_offsets(self, ratings: Ratings) -> Floats:
        """The part of `offsets` that is for the judge's severity."""
        offset = self.rows(ratings, "offset")["offset"].to_numpy(float)
        return self._scaled(offset[ratings.judge], ratings)

    def group_offsets(self, ratings: Ratings) -> Floats:
        """The part of `offsets` that is for the item's and the judge's groups."""
        if not self.corrects_groups:
            return np.zeros(len(ratings))
        pairs = GroupPairs.of(ratings)
        column = np.where(pairs.known, 1 - pairs.own, 2)[pairs.cell]
        own = self.rows(ratings, *GROUP_COLUMNS).to_numpy(float)[ratings.judge, column]
        effects = np.array([self.effects.get(pair, 0.0) for pair in pairs.names])
        return self._scaled(own + effects[pairs.cell], ratings)

    def _scaled(self, points: Floats, ratings: Ratings) -> Floats:
        if not self.scales:
            return points
        return points * np.array([self.scales.get(i, 1.0) for i in ratings.items])[ratings.item]

    def rows(self, ratings: Ratings, *columns: str) -> pd.DataFrame:
        """These columns for each of `ratings.judges`. A judge with a score must be listed."""
        index = pd.Index(ratings.judges, dtype=object, name="judge")
        found = pd.DataFrame(
            {name: self.judges.get(name, _NEUTRAL[name]) for name in columns}, self.judges.index
        )
        if index.equals(found.index):
            return found
        row = self.judges.index.get_indexer(index)
        if (unknown := (row < 0) & (ratings.load > 0)).any():
            raise InputError(
                f"The model has no weights for {some(ratings.judges[unknown])} of "
                f"{ratings.source}.",
                "Add them under [adjustments.judges], or fit afresh with ",
                Use(model="calibrated"),
                ".",
                code="judge-without-weights",
                place=ratings.judges[unknown][0],
            )
        return pd.DataFrame(
            {name: np.append(found[name].to_numpy(), _NEUTRAL[name])[row] for name in columns},
            index,
        )

    def to_toml(self) -> dict[str, Any]:
        table: dict[str, Any] = {}
        if self.findings is not None:
            table["findings"] = msgspec.to_builtins(self.findings)
        table["judges"] = self.judges.to_dict("index")
        for (item_group, judge_group), effect in self.effects.items():
            table.setdefault("effects", {}).setdefault(item_group, {})[judge_group] = float(effect)
        return table | ({"scales": dict(self.scales)} if self.scales else {})

    @classmethod
    def from_toml(cls, table: Mapping[str, Any]) -> Adjustments:
        stated = _convert(table, _Table, "[adjustments]")
        rows = [
            msgspec.structs.astuple(_convert(row, _Judge, f"[adjustments.judges.{name}]"))
            for name, row in stated.judges.items()
        ]
        index = pd.Index(list(stated.judges), dtype=object, name="judge")
        used = {"separation", "deviation", "offset"}.union(*stated.judges.values())
        judges = pd.DataFrame(rows, index, list(_NEUTRAL))[[key for key in _NEUTRAL if key in used]]
        effects = {
            (item_group, judge_group): effect
            for item_group, row in stated.effects.items()
            for judge_group, effect in row.items()
        }
        return cls(judges, effects, stated.scales, stated.findings)


def _convert(value: object, kind: type[Record], place: str) -> Record:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        if isinstance(value, Mapping) and issubclass(kind, msgspec.Struct):
            for key in value:
                require_known(f"key in {place}:", key, kind.__struct_fields__)
        raise InputError(f"{place}: {error}.", code="bad-value", place=place) from None


@dataclass(frozen=True, eq=False)
class GroupPairs:
    """The (item group, judge group) pairs that occur. `cell` is each review's place among them."""

    cell: Ints
    names: list[tuple[str, str]]
    reviews: Ints
    known: Mask
    own: Mask

    @classmethod
    def of(cls, ratings: Ratings) -> GroupPairs:
        if ratings.item_group is None or ratings.judge_group is None:
            missing = "item_group" if ratings.item_group is None else "judge_group"
            raise InputError(
                "Correcting for favouritism needs the groups of both items and judges, and there "
                f"is no {missing} column in {ratings.source}.",
                "Add one, or use ",
                Use(model="calibrated"),
                ".",
                code="needs-groups",
            )
        row, rows = pd.factorize(ratings.item_group, sort=True)
        column, columns = pd.factorize(ratings.judge_group, sort=True)
        codes = row[ratings.item] * len(columns) + column[ratings.judge]
        cell, codes = pd.factorize(codes, sort=True)
        first, second = rows[codes // len(columns)], columns[codes % len(columns)]
        known = (first != "") & (second != "")
        names = list(zip(first, second, strict=True))
        return cls(cell, names, np.bincount(cell), known, known & (first == second))

    @property
    def own_share(self) -> float:
        """How many of the reviews with known groups are of the judge's own group."""
        return float(self.reviews[self.own].sum() / max(self.reviews[self.known].sum(), 1))

    @property
    def ownness(self) -> Floats:
        """1 within a group and 0 across; an unknown group gets the average, and so no advantage."""
        return np.where(self.known, self.own, self.own_share)

    def keeps_own(self, level: str) -> bool:
        """Whether corrected scores keep the level of own-group reviews."""
        return self.own_share > 0.5 if level == "common" else level == "own"
