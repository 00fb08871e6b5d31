"""Many rows that know the same few cells can be completed as a few rows.

If their known block is QR, with Q orthonormal, the best completion of those rows is Q times the
best completion of R: projecting onto Q loses no fit, and raises no singular value.
"""

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask


class Folding:
    """Turns a tall matrix into its shorter equivalent, and back.

    The folded matrix has a block for each set of alike rows, and then the other rows as they are.
    """

    def __init__(self, mask: Mask, values: Floats) -> None:
        self._mask = mask.copy()
        self._blocks: list[tuple[Ints, Floats]] = [
            (rows, np.linalg.qr(values[rows][:, mask[rows[0]]]).Q) for rows in _alike_rows(mask)
        ]
        folded = [row for rows, _ in self._blocks for row in rows.tolist()]
        self._others = np.delete(np.arange(len(mask)), folded)

    @property
    def mask(self) -> Mask:
        """The known cells of the folded matrix."""
        rows = [rows[: basis.shape[1]] for rows, basis in self._blocks]
        return self._mask[np.concatenate([*rows, self._others])]

    def fold(self, matrix: Floats) -> Floats:
        blocks = [basis.T @ matrix[rows] for rows, basis in self._blocks]
        return np.vstack([*blocks, matrix[self._others]])

    def unfold(self, folded: Floats) -> Floats:
        matrix, start = np.empty((len(self._mask), folded.shape[1])), 0
        for rows, basis in self._blocks:
            matrix[rows] = basis @ folded[start : start + basis.shape[1]]
            start += basis.shape[1]
        matrix[self._others] = folded[start:]
        return matrix

    def reveal(self, row: int, column: int, folded: Floats) -> tuple[Floats, int]:
        """Mark a cell as known, which takes its row out of its block.

        Returns the matrix folded in the new way, and the row's position in it.
        """
        self._mask[row, column], start = True, 0
        for index, (rows, basis) in enumerate(self._blocks):
            end, stays = start + basis.shape[1], rows != row
            if not stays.all():
                new_basis, change = np.linalg.qr(basis[stays])
                self._blocks[index] = rows[stays], new_basis
                self._others = np.append(self._others, row)
                block = folded[start:end]
                parts = [folded[:start], change @ block, folded[end:], basis[~stays] @ block]
                folded = np.vstack(parts)
                break
            start = end
        place = int(np.flatnonzero(self._others == row)[0])
        return folded, len(folded) - len(self._others) + place


def _alike_rows(mask: Mask) -> list[Ints]:
    """The sets of rows with one pattern that outnumber its known cells at least twice."""
    packed = np.ascontiguousarray(np.packbits(mask, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, group, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    common = np.flatnonzero(sizes > 2 * mask[first].sum(axis=1))
    return [np.flatnonzero(group == pattern) for pattern in common]
