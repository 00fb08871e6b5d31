import numpy as np
import pytest

from sdrank.data.errors import InputError
from sdrank.simulation import masks


def test_random_reviews_gives_each_item_its_own_judges():
    mask = masks.random_reviews((300, 6), 2, np.random.default_rng(0))
    assert (mask.sum(axis=1) == 2).all()
    assert len(np.unique(mask, axis=0)) == 15


def test_random_panels_are_disjoint_even_and_cover_everyone():
    mask = masks.random_panels((138, 9), 4, np.random.default_rng(0))
    panels, items = np.unique(mask, axis=0, return_counts=True)
    assert (panels.sum(axis=0) == 1).all()
    assert sorted(items) == [34, 34, 35, 35]
    assert sorted(panels.sum(axis=1)) == [2, 2, 2, 3]
    assert (mask != masks.ordered_panels((138, 9), 4)).any()


def test_block_panels_follow_the_order():
    assert masks.block_panels([1, 2], [2, 1]).tolist() == [[1, 1, 0], [0, 0, 1], [0, 0, 1]]


def test_seeded_panels_put_the_strongest_together():
    strength = np.array([5.0, 1, 6, 2, 4, 3])
    mask = masks.seeded_panels(strength, 3, 3, np.random.default_rng(0))
    assert {tuple(sorted(strength[seen])) for seen in mask.T} == {(1, 2), (3, 4), (5, 6)}


def test_impossible_designs_are_refused():
    with pytest.raises(InputError, match="from 1 to 3 panels"):
        masks.ordered_panels((10, 3), 4)
    with pytest.raises(InputError, match="from 1 to 3"):
        masks.random_reviews((10, 3), 4, np.random.default_rng(0))
