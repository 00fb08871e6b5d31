"""The named instances that ship with sdrank, and the truth that is kept beside a score file."""

from __future__ import annotations

import tomllib
from pathlib import Path

import pandas as pd

from sdrank.data.bundled import bundled_folder
from sdrank.data.errors import require_known
from sdrank.simulation.draw import Simulation


def instances() -> pd.DataFrame:
    """A row an instance, indexed by name: what it is `about`, and the `command` that made it."""
    index = tomllib.loads((bundled_folder("instances") / "index.toml").read_text("utf-8"))
    return pd.DataFrame.from_dict(index["instances"], orient="index").rename_axis("name")


def instance_path(name: str) -> Path:
    """The score file of a named instance."""
    require_known("instance", name, instances().index)
    return bundled_folder("instances") / f"{name}.csv"


def truth_path(scores: Path) -> Path:
    """Where the truth of a score file is kept: NAME.truth.csv beside NAME.csv."""
    return scores.with_suffix(".truth.csv")


def read_truth(path: Path) -> pd.Series[float]:
    """The true scores, by item, from a file with the columns `item` and `truth`."""
    table = pd.read_csv(path, dtype={"item": str, "truth": float}, keep_default_na=False)
    return table.set_index("item")["truth"]


def load_instance(name: str) -> Simulation:
    """A named instance, with its truth."""
    from sdrank.io.reading import read_ratings

    path = instance_path(name)
    ratings = read_ratings(path)
    return Simulation(ratings, read_truth(truth_path(path)).reindex(ratings.items))
