from itertools import combinations

import numpy as np
import pytest

from sdrank.budget.volume import largest_determinant

SHAPES = {
    "gaussian": lambda points: points,
    "on a sphere": lambda points: points / np.linalg.norm(points, axis=1, keepdims=True),
    "on a lattice": np.round,
    "in one face": lambda points: np.abs(points) / np.abs(points).sum(axis=1, keepdims=True),
    "repeated": lambda points: points[np.arange(len(points)) % 5],
    "mostly zero": lambda points: points * (np.arange(len(points)) < 5)[:, None],
    "nearly flat": lambda points: points * 1e-6 + points[:, :1],
    "two panels": lambda p: p * (np.arange(len(p))[:, None] % 2 == np.arange(p.shape[1]) % 2),
}


def volume(points, rows):
    return np.abs(np.linalg.det(points[rows]))


def enumerated(points):
    return volume(points, np.array(list(combinations(range(len(points)), points.shape[1])))).max()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("as_if_large", [False, True])
def test_exact_up_to_rank_three(shape, size, as_if_large, monkeypatch):
    if as_if_large:
        monkeypatch.setattr("sdrank.budget.volume.WORTH_A_HULL", 0)
        monkeypatch.setattr("sdrank.budget.volume.TRIPLES_AT_ONCE", 200)
    for seed in range(8):
        points = SHAPES[shape](np.random.default_rng(seed).normal(size=(25, size)))
        found = volume(points, largest_determinant(points))
        assert found == pytest.approx(enumerated(points), rel=1e-7, abs=0)


@pytest.mark.parametrize("size", [4, 5])
def test_the_guarantee_at_higher_ranks(size):
    for seed in range(5):
        points = np.random.default_rng(seed).normal(size=(14, size))
        rows = largest_determinant(points)
        swaps = [[*np.delete(rows, place), row] for place in range(size) for row in range(14)]
        assert volume(points, np.array(swaps)).max() <= volume(points, rows) * (1 + 1e-8)
        assert volume(points, rows) >= enumerated(points) * size ** (-size / 2)


@pytest.mark.parametrize(
    "points", [np.zeros((5, 3)), np.ones((5, 3)), np.eye(3)[:2], np.arange(15.0).reshape(5, 3)]
)
def test_no_choice_where_every_determinant_is_zero(points):
    assert largest_determinant(points) is None
