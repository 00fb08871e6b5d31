"""Many rows that know the same few cells can be completed as a few rows.

If their known block is QR, with Q orthonormal, the best completion of those rows is Q times the
best completion of R: projecting onto Q loses no fit, and raises no singular value.
"""

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask

# On a smaller matrix the eigenvalues take most of an iteration, and folding saves little.
CELLS_WORTH_FOLDING = 20_000


class Folding:
    """Turns a tall matrix into its shorter equivalent, whose known cells are `mask`, and back."""

    def __init__(self, mask: Mask, values: Floats) -> None:
        self._blocks: list[tuple[Ints, Floats]] = []
        self._kept = np.ones(len(mask), dtype=bool)
        patterns = []
        for rows in _crowds(mask) if mask.size > CELLS_WORTH_FOLDING else []:
            pattern = mask[rows[0]]
            basis = np.linalg.qr(values[rows][:, pattern]).Q
            self._blocks.append((rows, basis))
            self._kept[rows] = False
            patterns.append(np.tile(pattern, (basis.shape[1], 1)))
        self.mask: Mask = np.vstack([mask[self._kept], *patterns])

    def fold(self, matrix: Floats) -> Floats:
        blocks = [basis.T @ matrix[rows] for rows, basis in self._blocks]
        return np.vstack([matrix[self._kept], *blocks])

    def unfold(self, folded: Floats) -> Floats:
        matrix = np.empty((len(self._kept), folded.shape[1]))
        start = np.count_nonzero(self._kept)
        matrix[self._kept] = folded[:start]
        for rows, basis in self._blocks:
            matrix[rows] = basis @ folded[start : start + basis.shape[1]]
            start += basis.shape[1]
        return matrix


def _crowds(mask: Mask) -> list[Ints]:
    """The sets of rows with one pattern that outnumber its known cells at least twice."""
    packed = np.ascontiguousarray(np.packbits(mask, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, group, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    crowded = np.flatnonzero(sizes > 2 * mask[first].sum(axis=1))
    return [np.flatnonzero(group == crowd) for crowd in crowded]
