"""Files and DataFrames become Ratings."""

from os import PathLike

import numpy as np
import pandas as pd

from sdrank.arrays import Ints, Names
from sdrank.errors import InputError
from sdrank.ratings import Ratings

Source = Ratings | pd.DataFrame | str | PathLike[str]


def read_ratings(source: Source) -> Ratings:
    """Read a long table with the columns item, judge and score."""
    if isinstance(source, Ratings):
        return source
    if isinstance(source, pd.DataFrame):
        frame = source
    else:
        frame = pd.read_csv(source, dtype=str, keep_default_na=False)
    item, items = pd.factorize(frame["item"].astype(str), sort=True)
    judge, judges = pd.factorize(frame["judge"].astype(str), sort=True)

    def groups(column: str, codes: Ints, count: int) -> Names | None:
        if column not in frame:
            return None
        found = np.full(count, "", dtype=object)
        found[codes] = frame[column].to_numpy(dtype=object)
        return found

    score = frame["score"].to_numpy(dtype=float)
    return Ratings(
        np.asarray(items, dtype=object),
        np.asarray(judges, dtype=object),
        item,
        judge,
        score,
        np.ones(len(score)),
        groups("item_group", item, len(items)),
        groups("judge_group", judge, len(judges)),
    ).with_reviews(item, judge, score)


def check_scores(ratings: Ratings, scale: tuple[float, float] | None) -> None:
    """Refuse a score outside the scale."""
    if scale is not None and ((ratings.score < scale[0]) | (ratings.score > scale[1])).any():
        raise InputError(f"{ratings.source} has a score outside the scale.")
