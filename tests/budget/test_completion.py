import numpy as np
import pytest

from sdrank.budget.completion import complete, complete_with_cvxpy
from sdrank.budget.folding import Folding
from sdrank.budget.splitting import Splitting
from sdrank.data.errors import InputError, LimitError
from sdrank.simulation.lowrank import gaussian_weights
from sdrank.simulation.masks import ordered_panels


def linked_panels(shape, seed=0, noise=5.0):
    rng = np.random.default_rng(seed)
    table = rng.normal(gaussian_weights(rng, *shape, rank=2), noise)
    return np.where(ordered_panels(shape, 2) | (rng.random(shape) < 0.1), table, np.nan)


def objective(matrix, scores, penalty, centred):
    centre = np.nanmean(scores) if centred else 0
    misfit = np.nansum((matrix - scores) ** 2) / (2 * penalty) if penalty else 0
    return np.linalg.norm(matrix - centre, "nuc") + misfit


@pytest.mark.parametrize("shape", [(14, 6), (5, 12)])
@pytest.mark.parametrize("penalty", [0, 20])
@pytest.mark.parametrize("centred", [False, True])
def test_the_fast_solver_meets_cvxpy(shape, penalty, centred):
    scores = linked_panels(shape)
    form = {"penalty": penalty, "centred": centred}
    reference = complete_with_cvxpy(scores, solver="CLARABEL", **form)
    fast = complete(scores, **form)
    for found in (fast, reference):
        value = objective(found.matrix, scores, **form)
        assert found.objective == pytest.approx(value, rel=1e-6)
    assert fast.gap <= 1e-4
    assert -1e-6 <= 1 - reference.objective / fast.objective <= fast.gap + 1e-6
    if not penalty:
        known = ~np.isnan(scores)
        assert fast.matrix[known] == pytest.approx(scores[known])


@pytest.mark.parametrize("iterations", [1, 5, 15])
def test_the_gap_is_a_true_bound_when_stopped_early(iterations):
    scores = linked_panels((14, 6))
    early = complete(scores, max_iterations=iterations)
    assert early.iterations == iterations
    assert early.objective * (1 - early.gap) <= complete(scores).objective < early.objective


def test_a_well_sampled_low_rank_table_is_recovered():
    rng = np.random.default_rng(0)
    table = gaussian_weights(rng, 60, 40, rank=2)
    scores = np.where(rng.random(table.shape) < 0.7, table, np.nan)
    assert complete(scores, tolerance=1e-6).matrix == pytest.approx(table, rel=1e-3)


@pytest.mark.parametrize("shape", [(60, 16), (16, 60)])
def test_a_warm_start_reaches_the_same_optimum_sooner(shape):
    scores = linked_panels(shape)
    before = complete(scores)
    cell = tuple(np.argwhere(np.isnan(scores))[0])
    scores[cell] = before.matrix[cell] + 1
    warm, cold = complete(scores, start=before), complete(scores)
    assert warm.objective == pytest.approx(cold.objective, rel=1e-4)
    assert warm.iterations < cold.iterations


@pytest.mark.parametrize("shape", [(30, 4), (4, 30)])
@pytest.mark.parametrize("penalty", [0, 20])
def test_folded_rows_and_revealed_cells_reach_the_optimum(shape, penalty):
    table = np.random.default_rng(0).normal(30, 9, shape)
    seen = ordered_panels(shape, 2)
    assert len(Folding(ordered_panels((30, 4), 2), np.ones((30, 4))).mask) == 4
    splitting = Splitting(seen, table * seen, penalty)
    splitting.solve()
    # These cells empty one block of rows altogether.
    for number, cell in enumerate(np.argwhere(~seen)[:33]):
        seen[*cell] = True
        splitting.reveal(*cell, table[*cell])
        splitting.track(8)
        if number % 16 == 0:
            scores = np.where(seen, table, np.nan)
            best = complete_with_cvxpy(scores, solver="CLARABEL", penalty=penalty).objective
            assert objective(splitting.matrix(), scores, penalty, False) < 1.05 * best
            splitting.solve()
            value = objective(splitting.matrix(), scores, penalty, centred=False)
            assert value == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("tolerance", [1e-4, 1e-6])
def test_single_precision_does_not_stop_a_large_table_short(tolerance):
    scores = linked_panels((90, 70))
    done = complete(scores, tolerance=tolerance)
    assert done.gap <= tolerance
    assert done.objective == pytest.approx(objective(done.matrix, scores, 0, False), rel=1e-6)


def test_disjoint_panels_are_filled_with_zeros_or_the_mean():
    seen = ordered_panels((8, 4), 2)
    scores = np.where(seen, np.random.default_rng(0).uniform(1, 9, seen.shape), np.nan)
    assert complete(scores).matrix[~seen] == pytest.approx(0, abs=1e-6)
    assert complete(scores, centred=True).matrix[~seen] == pytest.approx(np.nanmean(scores))


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_do_not_matter(unit):
    scores = linked_panels((14, 6))
    assert complete(scores * unit).matrix / unit == pytest.approx(complete(scores).matrix, abs=0.01)


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([[np.nan, np.nan]], [[0, 0]]),
        ([[0, np.nan], [0, 0]], [[0, 0], [0, 0]]),
        ([[4.0]], [[4]]),
        ([[1, 2], [3, 0]], [[1, 2], [3, 0]]),
        ([[2, 2], [np.nan, np.nan]], [[2, 2], [0, 0]]),
    ],
)
def test_trivial_tables(scores, expected):
    assert complete(scores).matrix == pytest.approx(np.array(expected), abs=1e-9)


def test_bad_problems_are_refused():
    with pytest.raises(InputError, match="finite"):
        complete([[np.inf]])
    with pytest.raises(InputError, match="penalty"):
        complete([[1.0]], penalty=-1)
    with pytest.raises(InputError, match="shape"):
        complete([[1.0]], start=complete([[1.0, 2.0]]))
    with pytest.raises(LimitError):
        complete(np.broadcast_to(1.0, (3000, 3000)))
    with pytest.raises(LimitError):
        complete_with_cvxpy(np.ones((1000, 2)))
