"""What a model asks to have estimated from the ratings, and what that estimate gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sdrank.arrays import Floats
from sdrank.errors import InputError, require_known, some
from sdrank.ratings import Ratings


@dataclass(frozen=True)
class Calibration:
    """The `[calibration]` table of a model file: estimate the judges' weights and offsets."""

    favouritism: str = "none"

    def __post_init__(self) -> None:
        require_known("kind of favouritism", self.favouritism, ("none", "own-group", "table"))

    def to_toml(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, eq=False)
class Adjustments:
    """The `[adjustments]` table of a model file: weights and offsets, as fixed numbers.

    `judges` is indexed by name. Its columns `separation` and `deviation` multiply the judge's
    terms, and `offset` is taken off the judge's scores.
    """

    judges: pd.DataFrame
    effects: Mapping[tuple[str, str], float] = field(default_factory=dict)

    def weights(self, ratings: Ratings) -> tuple[Floats, Floats]:
        """The separation and deviation weights of each of `ratings.judges`."""
        rows = self._rows(ratings)
        return rows["separation"].to_numpy(), rows["deviation"].to_numpy()

    def offsets(self, ratings: Ratings) -> Floats:
        """What to take off each review's score, in the file's own units and direction."""
        return self._rows(ratings)["offset"].to_numpy()[ratings.judge]

    def _rows(self, ratings: Ratings) -> pd.DataFrame:
        rows = self.judges.reindex(ratings.judges)
        unknown = rows["offset"].isna().to_numpy() & (ratings.load > 0)
        if unknown.any():
            raise InputError(f"The model has no weights for {some(ratings.judges[unknown])}.")
        return rows.fillna({"separation": 1.0, "deviation": 1.0, "offset": np.float64(0)})

    def to_toml(self) -> dict[str, Any]:
        return {"judges": self.judges.to_dict("index")}

    @classmethod
    def from_toml(cls, table: Mapping[str, Any]) -> Adjustments:
        return cls(pd.DataFrame.from_dict(table["judges"], orient="index"))
