import warnings
from dataclasses import replace

import numpy as np
import pytest
from statsmodels.regression.mixed_linear_model import MixedLM, VCSpec

from sdrank import calibrate, solve
from sdrank.inference import design
from sdrank.inference.equations import Equations
from sdrank.model import Calibration
from sdrank.simulation.draw import simulate

PLAIN = Calibration(discount=False, priors=False)


def variances(fit):
    return [fit.item_variance, fit.judge_variance, fit.noise_variance]


@pytest.mark.parametrize("shape", [(30, 12, 8), (12, 30, 4)])
def test_without_priors_the_fit_is_that_of_statsmodels(shape):
    sizes = dict(zip(("items", "judges", "load"), shape, strict=True))
    ratings = simulate("competition", seed=1, **sizes).ratings
    blocks = [np.eye(codes.max() + 1)[codes] for codes in (ratings.item, ratings.judge)]
    crossed = VCSpec(["i", "j"], [[range(b.shape[1])] for b in blocks], [[b] for b in blocks])
    ones = np.ones(len(ratings))
    with warnings.catch_warnings(action="ignore"):
        theirs = MixedLM(ratings.score, ones, ones, exog_vc=crossed).fit()
    fit = calibrate(ratings, PLAIN)
    assert variances(fit) == pytest.approx([*theirs.vcomp, theirs.scale], rel=5e-3)
    severity = np.asarray(theirs.random_effects[1.0])[len(ratings.items) :]
    assert fit.judges["offset"].to_numpy() == pytest.approx(severity, abs=5e-3)


def test_the_method_for_large_tables_agrees_with_the_likelihood(monkeypatch):
    ratings = simulate("competition", items=300, judges=200, load=8).ratings
    exact = calibrate(ratings, PLAIN)
    monkeypatch.setattr(design, "_DIRECT_WORK", 0)
    large = calibrate(ratings, PLAIN)
    assert exact.posterior.blocks[0].block.likeliest.design.small
    assert not large.posterior.blocks[0].block.likeliest.design.small
    assert variances(large) == pytest.approx(variances(exact), rel=0.05)
    assert (large.judges["offset"] - exact.judges["offset"]).abs().max() < 0.05


def test_a_large_table_gives_back_the_variances_that_made_it():
    options = {"items": 3000, "judges": 2000, "load": 8, "clip": False, "step": 0}
    ratings = simulate("competition", noise_spread=0, severity=0.7, **options).ratings
    assert variances(calibrate(ratings, Calibration())) == pytest.approx([2.25, 0.49, 1], rel=0.1)


@pytest.mark.parametrize("work", [0, 1e9])
def test_the_equations_match_dense_algebra(monkeypatch, work):
    monkeypatch.setattr(design, "_DIRECT_WORK", work)
    ratings = simulate("scenario2", items=10, judges=12, assignment="random", seed=3).ratings
    model = calibrate(ratings, Calibration("own-group")).posterior.blocks[0].block.likeliest.design
    system = Equations(model).at(np.zeros(len(model.random)))
    matrix = model.matrix.toarray()
    inverse = np.linalg.pinv(matrix.T * model.weight @ matrix + np.diag(system.ridge), 1e-9)
    fitted = matrix @ system.solve(system.equations.totals)
    assert fitted == pytest.approx(matrix @ inverse @ matrix.T @ (model.weight * model.score))
    drawn = matrix @ system.errors(4000, np.random.default_rng(0))
    assert drawn.var(axis=1) == pytest.approx(np.diag(matrix @ inverse @ matrix.T), rel=0.12)


@pytest.mark.parametrize("work", [0, 1e9])
@pytest.mark.parametrize("assignment", ["random", "panel"])
def test_severity_intervals_hold_the_truth_nine_times_in_ten(monkeypatch, work, assignment):
    monkeypatch.setattr(design, "_DIRECT_WORK", work)
    held = []
    for seed in range(10):
        options = {"items": 60, "judges": 30, "load": 6, "clip": False, "assignment": assignment}
        ratings = simulate(seed=seed, **options).ratings
        severity = np.random.default_rng([seed, 1]).normal(0, 1, 30)
        judges = solve(replace(ratings, score=ratings.score - severity[ratings.judge])).judges
        severity -= severity.mean()
        held += list((judges["severity_low"] < severity) & (severity < judges["severity_high"]))
    assert 0.83 <= np.mean(held) <= 0.96
