"""BFLP's search: the m rows of an n × m matrix with the largest absolute determinant."""

import numpy as np
from scipy.linalg import qr

from sdrank.data.arrays import Floats, Ints

# Columns this close to dependent have only rounding errors for determinants.
DEPENDENT = 1e-10
WORTH_A_SWAP = 1 + 1e-9


def largest_determinant(points: Floats) -> Ints | None:
    """The best rows, or None if every determinant is zero.

    For m ≤ 3 they are exactly the best. For larger m no exchange of one row improves them, which
    proves a determinant of at least m^(−m/2) times the best (Goreinov et al., 2010); finding the
    best itself is NP-hard.
    """
    count, size = points.shape
    if count < size:
        return None
    # A change of basis scales every determinant alike. An orthonormal one keeps the hull from
    # being flat, however nearly dependent the columns are.
    basis, lengths, _ = np.linalg.svd(points, full_matrices=False)
    if lengths[-1] <= DEPENDENT * lengths[0]:
        return None
    if size not in (2, 3):
        return _best_by_exchange(basis)
    corners = _corners(basis)
    search = _best_pair if size == 2 else _best_triple
    return corners[search(basis[corners])]


def _corners(points: Floats) -> Ints:
    """|det| is convex and even in each row, so the best are on the hull of ± the rows."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        hull = ConvexHull(np.vstack([points, -points]))
    except QhullError:
        # Qhull can give up on crowds of nearly equal points. Keeping them all is still exact.
        return np.arange(len(points))
    return np.unique(hull.vertices % len(points)).astype(np.int64)


def _best_pair(points: Floats) -> Ints:
    areas = np.abs(points @ (points[:, ::-1] * [1, -1]).T)
    return np.array(divmod(areas.argmax(), len(points)))


def _best_triple(points: Floats) -> Ints:
    """Try each row with all pairs of shorter ones, until Hadamard's bound rules the rest out."""
    lengths = np.linalg.norm(points, axis=1)
    order = np.argsort(-lengths)
    points, lengths = points[order], lengths[order]
    crossing = np.cross(points[:, None], np.eye(3))
    best, rows = 0.0, [0, 1, 2]
    for first in range(len(points) - 2):
        if lengths[first : first + 3].prod() <= best:
            break
        rest = points[first + 1 :]
        volumes = np.abs(rest @ crossing[first] @ rest.T)
        second, third = divmod(int(volumes.argmax()), len(rest))
        if volumes[second, third] > best:
            best, rows = volumes[second, third], [first, first + 1 + second, first + 1 + third]
    return order[rows]


def _best_by_exchange(points: Floats) -> Ints:
    """Start from the greedy choice. By Cramer's rule, `gain` is what each exchange would yield."""
    size = points.shape[1]
    rows = qr(points.T, mode="r", pivoting=True)[1][:size].astype(np.int64)
    while True:
        gain = np.abs(points @ np.linalg.inv(points[rows]))
        row, place = divmod(int(gain.argmax()), size)
        if gain[row, place] <= WORTH_A_SWAP:
            return rows
        rows[place] = row
