"""The size of the factor model, and its first values."""

from dataclasses import replace

import numpy as np

from sdrank.data.arrays import Floats, sum_by
from sdrank.data.limits import DENSE_CELLS
from sdrank.data.ratings import Ratings
from sdrank.inference import Fit
from sdrank.inference.cutoff import priors
from sdrank.inference.cutoff.factors import FactorModel
from sdrank.inference.cutoff.heats import memberships
from sdrank.inference.cutoff.table import Table
from sdrank.model.fitted import Calibration

_MOST_FACTORS = 5
# A step costs the cube of the unknowns: with more judges the tastes go, and then the loadings.
_ROOM_FOR_TASTES = 500
_ROOM_FOR_LOADINGS = 800
_SIGN_OF_KIND = {"follows": 1.0, "ignores": 0.0, "reverses": -1.0}
_TOO_LARGE = "Take one category or round at a time, or use `solve`, which needs no dense matrix."


def check_size(ratings: Ratings) -> None:
    """Refuse ratings whose table, or the covariance of whose judges, is too large."""
    count = len(ratings.judges)
    DENSE_CELLS.check(count * max(count, len(ratings.items)), _TOO_LARGE)


def first_model(ratings: Ratings, table: Table) -> FactorModel:
    """A model as large as is affordable, started from the calibrated judges."""
    count, groups = len(ratings.judges), memberships(ratings)
    unknowns = count + groups.shape[1]
    DENSE_CELLS.check(unknowns * max(unknowns, len(ratings.items)), _TOO_LARGE)
    heats = groups.toarray()
    rank = max(1, min(_MOST_FACTORS, _ROOM_FOR_TASTES // count - 1, count))
    ratings = replace(ratings, score=(ratings.score - table.centre) / table.unit)
    fit = Fit.of(ratings, Calibration(), "auto", 1)
    variances = np.nan_to_num([fit.item_variance, fit.judge_variance, fit.noise_variance], nan=0.3)
    quality, severity, noise = np.maximum(variances, 0.01)

    judges = np.zeros((count, rank + 1))
    judges[:, 0] = fit.judges["offset"]
    judges[:, 1] = np.sqrt(quality) * fit.judges["kind"].map(_SIGN_OF_KIND)
    adjusted = ratings.score - judges[ratings.judge, 0]
    means = sum_by(ratings.item, adjusted, heats.shape[0]) / np.maximum(ratings.reviews, 1)
    if rank > 1:
        judges[:, 2:] = _first_tastes(ratings, heats, adjusted - means[ratings.item], rank - 1)
    spread = priors.first_spread(rank + 1)
    spread[0] = severity
    return FactorModel(
        judges,
        doubt=np.zeros((count, rank + 1, rank + 1)),
        noise=noise / np.maximum(fit.judges["reliability"].to_numpy(), 0.2),
        spread=spread,
        heats=heats,
        levels=means @ heats / np.maximum(heats.sum(axis=0), 1),
        joint=rank + 1 if 2 * count <= _ROOM_FOR_LOADINGS else 1,
    )


def _first_tastes(ratings: Ratings, heats: Floats, residual: Floats, count: int) -> Floats:
    """The principal axes of each heat's residuals; those of the whole table would each see one."""
    table, seen = np.zeros((2, len(ratings.items), len(ratings.judges)))
    table[ratings.item, ratings.judge], seen[ratings.item, ratings.judge] = residual, 1
    presence = seen.T @ heats
    presence /= np.maximum(heats.sum(axis=0), 1)
    home = presence >= presence.max(axis=1, keepdims=True)
    tastes = np.zeros((len(home), count))
    for members, judges in zip(heats.T, home.T, strict=True):
        block = table[np.ix_(members > 0, judges)] * np.sqrt(members[members > 0, None])
        if block.size:
            left, size, right = np.linalg.svd(block, full_matrices=False)
            # The skew fixes each axis's sign, which would otherwise depend on the names.
            axes = right.T * size * np.sign((left**3).sum(axis=0)) / np.sqrt(len(block))
            tastes[judges, : len(size)] += axes[:, :count]
    return tastes / home.sum(axis=1, keepdims=True)
