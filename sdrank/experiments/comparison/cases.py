"""The files that methods are compared on, each with its truth if it has one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from sdrank.budget.rankers import oriented
from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError, some
from sdrank.data.ratings import Comparisons, Ratings
from sdrank.io.reading import Source, check_scores, read_ratings
from sdrank.ranking.settings import Settings
from sdrank.simulation.draw import Simulation
from sdrank.simulation.library import instance_path, instances, read_truth, truth_path

Subject = Source | Simulation
Subjects = Subject | Sequence[Subject] | Mapping[str, Subject]


@dataclass(frozen=True, eq=False)
class Case:
    """A file's reviews and its items' true scores, both turned so that high is best."""

    name: str
    ratings: Ratings
    truth: Floats | None


def fully_rated(ratings: Ratings) -> bool:
    """Whether every judge scored every item, leaving aside the names with no score at all."""
    return len(ratings) == np.count_nonzero(ratings.reviews) * np.count_nonzero(ratings.load)


def is_instance_name(name: object) -> bool:
    """A file of the same name comes first."""
    return isinstance(name, str) and name in instances().index and not Path(name).is_file()


def with_truth_beside(ratings: Ratings, path: Path) -> Ratings | Simulation:
    """The ratings with the truth in NAME.truth.csv, if that lies beside their file."""
    beside = truth_path(path)
    if not beside.is_file():
        return ratings
    try:
        return Simulation(ratings, read_truth(beside))
    except (KeyError, OSError, ValueError) as error:
        raise InputError(
            f"Cannot read {beside} as the truth ({error}). "
            "It needs the columns item and truth, with a number for each item."
        ) from error


def load_cases(subjects: Subjects, settings: Settings) -> list[Case]:
    """Read each subject. Those not given by path or name are named by their position."""
    if not isinstance(subjects, Mapping):
        if isinstance(subjects, str | PathLike | Simulation | Ratings | pd.DataFrame):
            subjects = [subjects]
        subjects = {
            str(one) if isinstance(one, str | PathLike) else f"table {number}": one
            for number, one in enumerate(subjects, 1)
        }
    if not subjects:
        raise InputError("Give at least one score file or named instance to compare on.")
    return [_case(name, _read(subject), settings) for name, subject in subjects.items()]


def _read(subject: Subject) -> Ratings | Simulation:
    if isinstance(subject, Simulation):
        return subject
    if not isinstance(subject, str | PathLike):
        return read_ratings(subject)
    path = instance_path(str(subject)) if is_instance_name(subject) else Path(subject)
    return with_truth_beside(read_ratings(path), path)


def _case(name: str, subject: Ratings | Simulation, settings: Settings) -> Case:
    given = read_ratings(subject.ratings) if isinstance(subject, Simulation) else subject
    check_scores(given, settings.scale)
    if np.count_nonzero(given.reviews) < 2:
        raise InputError(f"{name} has scores for fewer than two items, so nothing to rank.")
    # A judge's own ranking would give away the reviews that a trial hides.
    plain = replace(given, comparisons=Comparisons(), category=None, locate=None)
    ratings = oriented(plain, settings)
    if isinstance(subject, Simulation):
        return Case(name, ratings, settings.sign * _aligned(subject.truth, ratings, name))
    return Case(name, ratings, ratings.means if fully_rated(ratings) else None)


def _aligned(truth: "pd.Series[float]", ratings: Ratings, name: str) -> Floats:
    truth = truth.set_axis(truth.index.astype(str))
    if truth.index.has_duplicates:
        twice = some(truth.index[truth.index.duplicated()])
        raise InputError(f"The truth of {name} lists {twice} twice. Keep one row an item.")
    scores = np.asarray(truth.reindex(ratings.items), dtype=np.float64)
    if (lacking := ~np.isfinite(scores) & (ratings.reviews > 0)).any():
        raise InputError(
            f"The truth of {name} has no score for {some(ratings.items[lacking])}. "
            "Add them, or remove the truth file."
        )
    return scores
