import numpy as np
import pytest
from scipy.spatial import ConvexHull

from sdrank.data.errors import InputError
from sdrank.simulation.lowrank import base_factors, gaussian_weights


@pytest.mark.parametrize("model", [gaussian_weights, base_factors])
@pytest.mark.parametrize("rank", [1, 3, 5])
def test_tables_are_positive_and_of_the_stated_rank(model, rank):
    table = model(np.random.default_rng(0), 50, 20, rank)
    assert table.shape == (50, 20)
    assert table.min() > 0
    assert np.linalg.matrix_rank(table) == rank


@pytest.mark.parametrize("seed", range(5))
def test_model_2_has_three_base_items_and_the_best_is_one(seed):
    table = base_factors(np.random.default_rng(seed))
    plane = np.linalg.svd(table - table.mean(axis=0), full_matrices=False)[0][:, :2]
    base = ConvexHull(plane).vertices
    assert len(base) == 3
    assert table.mean(axis=1).argmax() in base


def test_a_rank_above_the_size_is_refused():
    with pytest.raises(InputError, match="rank"):
        base_factors(np.random.default_rng(0), 5, 2, 3)
