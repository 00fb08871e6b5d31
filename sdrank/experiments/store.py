"""Finished solves, kept so that an experiment can resume.

SQLite makes each write all or nothing, whenever the process dies. A solve is filed under a digest
of everything that decides it, so a changed study finds only what is still true. Nothing is deleted.
"""

from __future__ import annotations

import inspect
import json
import pickle
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import fields, is_dataclass
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle
import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.io.output import make_folder
from sdrank.model import Calibration, Penalty

VERSION = version("sdrank")
FILE_NAME = "solves.sqlite"
# Step n brings a store from format n to format n + 1.
_MIGRATIONS = (
    """CREATE TABLE solves
       (key TEXT, seed TEXT, scores BLOB, optimal INTEGER, PRIMARY KEY (key, seed));""",
    """ALTER TABLE solves ADD merit BLOB;
       ALTER TABLE solves ADD facts TEXT DEFAULT '{"queries": 0}';
       UPDATE solves SET merit = scores;""",
)
# The keys of format 1 give the fields of these classes without the name of the class.
_UNNAMED = ("Scenario", "LowRank", "Bias", "Settings", "Model", "Rule", "Adjustments")
# Close together near zero, and far out too: two convex functions that agree here are the same
# for every practical purpose.
_PROBES = np.sinh(np.linspace(-20, 20, 4001)) / 100


class Outcome(NamedTuple):
    """What one method made of one trial. High is best in `scores` and in `merit`."""

    scores: Floats
    merit: Floats
    """What orders the items. It differs from the scores where a method changes only ranks."""
    optimal: bool
    facts: dict[str, Any]
    """What the run itself measured, such as its seconds."""


class Store(NamedTuple):
    connection: sqlite3.Connection

    def finished(self) -> set[tuple[str, int]]:
        rows = self.connection.execute("SELECT key, seed FROM solves")
        return {(key, int(seed)) for key, seed in rows}

    def load(self, key: str, seed: int) -> Outcome:
        query = "SELECT scores, merit, optimal, facts FROM solves WHERE key = ? AND seed = ?"
        scores, merit, optimal, facts = self.connection.execute(query, (key, str(seed))).fetchone()
        arrays = np.frombuffer(scores, "<f8"), np.frombuffer(merit, "<f8")
        return Outcome(*arrays, bool(optimal), json.loads(facts))

    def save(self, seed: int, outcomes: Mapping[str, Outcome]) -> None:
        rows = [
            (key, str(seed), _raw(scores), bool(optimal), _raw(merit), json.dumps(facts))
            for key, (scores, merit, optimal, facts) in outcomes.items()
        ]
        with self.connection:
            self.connection.executemany("REPLACE INTO solves VALUES (?, ?, ?, ?, ?, ?)", rows)


@contextmanager
def open_store(folder: str | PathLike[str] | None) -> Iterator[Store]:
    """The store in a folder, or with no folder one that lasts only for this run."""
    path = ":memory:" if folder is None else make_folder(folder) / FILE_NAME
    try:
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            (format,) = connection.execute("PRAGMA user_version").fetchone()
            tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            if format > len(_MIGRATIONS) or tables.fetchall() != [("solves",)] * (format > 0):
                raise sqlite3.DatabaseError("another program or a later sdrank wrote that file")
            for number, step in enumerate(_MIGRATIONS[format:], format + 1):
                connection.executescript(f"BEGIN; {step} PRAGMA user_version = {number}; COMMIT;")
            yield Store(connection)
    except sqlite3.Error as error:
        text = f"Cannot keep the finished trials in {path}: {error}."
        remedy = "Choose another folder with ", Use(folder=...), "."
        raise InputError(text, *remedy, code="unusable-store", place=str(path)) from None


def digest(*identities: object) -> str:
    return sha256(repr(identities).encode()).hexdigest()


def described(value: object) -> object:
    """Plain data that is the same in two runs only if the value does the same in both."""
    if isinstance(value, Penalty):
        # A user's function has no stable name, and may read variables that change between runs,
        # so a penalty is known by its values.
        with np.errstate(all="ignore"):
            return described(value(_PROBES))
    if isinstance(value, Calibration):
        # A fixed model has one optimum in every release, but a release may fit weights otherwise.
        return VERSION, repr(value)
    if is_dataclass(value) and type(value).__module__.startswith("sdrank."):
        # Defaults are left out, so that a setting added later changes no key.
        given = ((f.name, getattr(value, f.name), f.default) for f in fields(value))
        parts = {
            name: described(part)
            for name, part, default in given
            if name != "name" and repr(part) != repr(default)
        }
        return parts if type(value).__name__ in _UNNAMED else (type(value).__name__, parts)
    if isinstance(value, tuple | list):
        return [described(part) for part in value]
    if isinstance(value, np.ndarray):
        text = value.dtype == object
        return digest(value.tolist()) if text else sha256(_raw(value)).hexdigest()
    if isinstance(value, pd.DataFrame):
        return value.to_csv()
    plain = value is None or isinstance(value, str | int | float | np.number | dict | PathLike)
    return value if plain else _pickled(value)


def _pickled(value: Any) -> str:
    """Code is known by its pickle and, since a pickle may only name it, by its file's text."""
    try:
        content = cloudpickle.dumps(value)
    except (TypeError, pickle.PicklingError):
        return uuid4().hex
    code = value.func if isinstance(value, partial) else value
    with suppress(OSError, TypeError):
        file = inspect.getfile(code if inspect.isroutine(code) else type(code))
        content += Path(file).read_bytes()
    return sha256(content).hexdigest()


def _raw(values: Floats) -> bytes:
    return np.asarray(values, dtype="<f8").tobytes()
