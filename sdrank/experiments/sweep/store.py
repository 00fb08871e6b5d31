"""Finished solves, kept so that a study can resume.

SQLite makes each write all or nothing, whenever the process dies. A solve is filed under a digest
of everything that decides it, so a changed study finds only what is still true. Nothing is deleted.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields, is_dataclass
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError
from sdrank.model import Calibration, Penalty
from sdrank.ranking.settings import Settings
from sdrank.simulation.draw import simulate
from sdrank.simulation.scenario import LowRank, Scenario

FORMAT = 1
# Close together near zero, and far out too: two convex functions that agree here are the same
# for every practical purpose.
_PROBES = np.sinh(np.linspace(-20, 20, 4001)) / 100
_VERSION = version("sdrank")


class Solve(NamedTuple):
    scores: Floats
    optimal: bool


@dataclass(frozen=True)
class Store:
    connection: sqlite3.Connection

    def load(self, key: str) -> dict[int, Solve]:
        """The finished solves of one method on one case, by seed."""
        rows = self.connection.execute("SELECT * FROM solves WHERE key = ?", (key,))
        return {int(seed): Solve(np.frombuffer(raw, "<f8"), bool(ok)) for _, seed, raw, ok in rows}

    def save(self, seed: int, solves: Mapping[str, Solve]) -> None:
        rows = [(k, str(seed), x.astype("<f8").tobytes(), ok) for k, (x, ok) in solves.items()]
        with self.connection:
            self.connection.executemany("REPLACE INTO solves VALUES (?, ?, ?, ?)", rows)


@contextmanager
def open_store(path: Path | None) -> Iterator[Store]:
    """The store in a file, or with no path one that lasts only for this run."""
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=60)) as connection:
            if connection.execute("PRAGMA user_version").fetchone()[0] not in (0, FORMAT):
                raise InputError(f"{path} is not in format {FORMAT}. Choose another folder.")
            connection.execute(f"PRAGMA user_version = {FORMAT}")
            connection.execute(
                "CREATE TABLE IF NOT EXISTS solves "
                "(key TEXT, seed TEXT, scores BLOB, optimal INTEGER, PRIMARY KEY (key, seed))"
            )
            yield Store(connection)
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot keep the finished trials in {path}: {error}. Choose another folder."
        ) from None


def digests(scenario: Scenario | LowRank, methods: Iterable[Settings | None]) -> list[str]:
    """The key of each method on a case. None stands for the plain mean."""
    # One draw shows whether a release of sdrank or NumPy has changed what a seed gives.
    ratings, truth = simulate(scenario)
    drawn = ratings.item, ratings.judge, ratings.score, truth.to_numpy()
    case = _described(scenario), _hashed(np.concatenate(drawn))
    return [sha256(repr((case, _described(each))).encode()).hexdigest() for each in methods]


def _described(value: object) -> object:
    if isinstance(value, Penalty):
        # A user's function has no stable name, and may read variables that change between runs,
        # so a penalty is known by its values.
        with np.errstate(all="ignore"):
            return _hashed(value(_PROBES))
    if isinstance(value, Calibration):
        # A fixed model has one optimum in every release, but a release may fit weights otherwise.
        return _VERSION, repr(value)
    if is_dataclass(value):
        # Defaults are left out, so that a setting added later changes no key.
        given = ((f.name, getattr(value, f.name), f.default) for f in fields(value))
        return {
            name: _described(part)
            for name, part, default in given
            if name != "name" and repr(part) != repr(default)
        }
    if isinstance(value, tuple):
        return [_described(part) for part in value]
    return value.to_csv() if isinstance(value, pd.DataFrame) else value


def _hashed(values: Floats) -> str:
    return sha256(np.asarray(values, dtype="<f8").tobytes()).hexdigest()
