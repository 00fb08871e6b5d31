"""Which cells of a fully rated table are seen. Each mask is items × judges."""

from collections.abc import Sequence

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import InputError, counted


def random_reviews(shape: tuple[int, int], reviews: int, rng: np.random.Generator) -> Mask:
    """Each item is seen by `reviews` judges drawn at random."""
    if not 1 <= reviews <= shape[1]:
        raise InputError(
            f"Reviews an item must be from 1 to {shape[1]}, not {reviews}.", code="wrong-mask"
        )
    return rng.permuted(np.tile(np.arange(shape[1]) < reviews, (shape[0], 1)), axis=1)


def block_panels(items: Sequence[int], judges: Sequence[int]) -> Mask:
    """Disjoint panels in row and column order, with the given numbers of items and judges."""
    panel = np.arange(len(items))
    return np.repeat(panel, items)[:, None] == np.repeat(panel, judges)


def ordered_panels(shape: tuple[int, int], panels: int) -> Mask:
    """Disjoint panels of nearly equal size, in row and column order."""
    if not 1 <= panels <= min(shape):
        raise InputError(
            f"{counted(shape[0], 'item')} and {counted(shape[1], 'judge')} can form from 1 to "
            f"{min(shape)} panels, not {panels}.",
            code="wrong-mask",
        )
    return _even_split(shape[0], panels)[:, None] == _even_split(shape[1], panels)


def random_panels(shape: tuple[int, int], panels: int, rng: np.random.Generator) -> Mask:
    """Disjoint panels of nearly equal size, with items and judges drawn at random."""
    return shuffled(ordered_panels(shape, panels), rng)


def seeded_panels(strength: Floats, judges: int, panels: int, rng: np.random.Generator) -> Mask:
    """Disjoint panels like seeded heats: the strongest items meet, before random judges."""
    place = np.argsort(np.lexsort((rng.random(len(strength)), -strength)))
    return ordered_panels((len(strength), judges), panels)[place][:, rng.permutation(judges)]


def shuffled(mask: Mask, rng: np.random.Generator) -> Mask:
    """The same design with its items and judges dealt afresh."""
    return mask[rng.permutation(mask.shape[0])][:, rng.permutation(mask.shape[1])]


def _even_split(count: int, parts: int) -> Ints:
    return np.arange(count) * parts // count
