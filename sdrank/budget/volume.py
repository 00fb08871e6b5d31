"""BFLP's search: the m rows of an n × m matrix with the largest absolute determinant."""

import numpy as np
from scipy.linalg import qr

from sdrank.data.arrays import Floats, Ints

# Columns this close to dependent have only rounding errors for determinants.
DEPENDENT = 1e-10
WORTH_A_SWAP = 1 + 1e-9
# Up to this many rows, trying them all is quicker than finding their hull first.
WORTH_A_HULL = 120
TRIPLES_AT_ONCE = 15_000
# Row i of this, as a 3 × 3 matrix, takes the cross product with the ith unit vector.
_CROSSING = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(3, 9)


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
    rows = _best_by_exchange(basis)
    if size not in (2, 3):
        return rows
    rivals = _long_enough(basis, abs(np.linalg.det(basis[rows])))
    if len(rivals) > WORTH_A_HULL:
        rivals = rivals[_corners(basis[rivals])]
    search = _best_pair if size == 2 else _best_triple
    return rivals[search(basis[rivals])]


def _long_enough(points: Floats, reached: float) -> Ints:
    """By Hadamard's bound, only these rows can be in a determinant as large as one reached."""
    lengths = np.sqrt((points**2).sum(axis=1))
    partners = np.sort(lengths)[1 - points.shape[1] :].prod()
    return np.flatnonzero(lengths * partners * WORTH_A_SWAP >= reached)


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
    crossing = (points @ _CROSSING).reshape(-1, 3, 3)
    best, rows = 0.0, np.arange(3)
    at_once = max(TRIPLES_AT_ONCE // len(points) ** 2, 1)
    for first in range(0, len(points) - 2, at_once):
        if lengths[first : first + 3].prod() <= best:
            break
        rest = points[first + 1 :]
        volumes = np.abs(rest @ crossing[first : first + at_once] @ rest.T)
        place = np.unravel_index(volumes.argmax(), volumes.shape)
        if volumes[place] > best:
            best, rows = volumes[place], first + np.add(place, [0, 1, 1])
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
