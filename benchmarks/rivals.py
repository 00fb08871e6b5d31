"""The other ways to turn reviews into scores. Each returns one score an item."""

import contextlib
import io
import warnings
from types import SimpleNamespace

import numpy as np

from sdrank import calibrate
from sdrank.data.arrays import Floats
from sdrank.data.ratings import Ratings
from sdrank.inference.design import Role
from sdrank.model import Calibration

PLAIN_REML = Calibration(discount=False, priors=False)


def mean(ratings: Ratings) -> Floats:
    return ratings.means


def median(ratings: Ratings) -> Floats:
    return np.nanmedian(ratings.matrix(), axis=1)


def z_scores(ratings: Ratings) -> Floats:
    """A judge with no spread of their own is standardised by that of all the scores."""
    frame = ratings.to_frame()
    by_judge = frame.groupby("judge")["score"]
    spread = by_judge.transform("std")
    own = (frame["score"] - by_judge.transform("mean")) / spread
    pooled = (frame["score"] - frame["score"].mean()) / frame["score"].std()
    return own.where(spread > 0, pooled).groupby(ratings.item).mean().to_numpy()


def mixed_model(ratings: Ratings) -> Floats:
    """Crossed random effects by REML. variances.py checks this fit against statsmodels."""
    posterior = calibrate(ratings, PLAIN_REML, panels="random").posterior
    return posterior.of_items(lambda block: block.effects(Role.ITEM))


def sureal(ratings: Ratings) -> Floats:
    """Netflix's estimator of each judge's bias and inconsistency."""
    return _run_sureal(ratings, "SubjectMLEModelProjectionSolver")


def sureal_screened(ratings: Ratings) -> Floats:
    """sureal's bias removal and rejection of outlying judges."""
    return _run_sureal(ratings, "BiasremvSubjrejMosModel")


def _run_sureal(ratings: Ratings, model: str) -> Floats:
    from sureal import subjective_model
    from sureal.dataset_reader import RawDatasetReader

    rows = ratings.matrix()[:, ratings.load > 0]
    dataset = SimpleNamespace(
        ref_videos=[{"content_id": 0, "content_name": "all", "path": "all"}],
        dis_videos=[
            {"content_id": 0, "asset_id": number, "path": str(number), "os": list(row)}
            for number, row in enumerate(rows)
        ],
    )
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        fitted = getattr(subjective_model, model)(RawDatasetReader(dataset)).run_modeling()
    scores = np.array(fitted["quality_scores"], dtype=float)
    # An item whose judges were all rejected keeps its mean.
    return np.where(np.isfinite(scores), scores, ratings.means)
