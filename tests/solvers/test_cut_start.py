"""The continuous start lies near the optimum, however steep or kinked the penalties are."""

import pytest

import sdrank
from sdrank.solvers.continuous import continuous_start


@pytest.mark.parametrize("step", [0.1, 1, 2, 5])
@pytest.mark.parametrize("model", ["quadratic", "absolute", "huber", "exponential"])
def test_the_rounded_start_is_nearly_optimal(model, step, reference):
    result = sdrank.solve(reference / "percent_scale.csv", model, scale=(0, 100), step=step)
    problem = result.ranking.problem
    start = problem.nearest(continuous_start(problem).scores)
    assert problem.at(start) < 1.2 * result.objective
