"""Anderson acceleration of a fixed-point iteration (Walker and Ni, 2011), with a safeguard."""

import numpy as np

from sdrank.data.arrays import Floats

MEMORY = 8
RIDGE = 1e-8
# A jump is undone if it more than doubles the length of the residual.
WORST_GROWTH = 4.0


class Anderson:
    """Jumps to the mix of the last few iterates whose residuals cancel best."""

    def __init__(self, size: int) -> None:
        self._residual_changes = np.empty((MEMORY, size))
        self._image_changes = np.empty((MEMORY, size))
        self._gram = np.empty((MEMORY, MEMORY))
        self.forget()

    def forget(self) -> None:
        """Start afresh, as one must when the map changes."""
        self._stored = 0
        self._last: tuple[Floats, Floats, float] | None = None

    def advance(self, point: Floats, residual: Floats) -> Floats:
        """The next point, given that the plain iteration would go to `point + residual`."""
        image, size = point + residual, float(residual @ residual)
        last, self._last = self._last, (residual, image, size)
        if last is None:
            return image
        last_residual, last_image, last_size = last
        if self._stored and size > WORST_GROWTH * last_size:
            self.forget()
            return last_image
        slot = self._stored % MEMORY
        self._stored += 1
        used = min(self._stored, MEMORY)
        changes = self._residual_changes[:used]
        np.subtract(residual, last_residual, out=changes[slot])
        np.subtract(image, last_image, out=self._image_changes[slot])
        self._gram[slot, :used] = self._gram[:used, slot] = changes @ changes[slot]
        gram = self._gram[:used, :used].copy()
        gram.flat[:: used + 1] += RIDGE * (gram.trace() + size) or 1.0
        return image - np.linalg.solve(gram, changes @ residual) @ self._image_changes[:used]
