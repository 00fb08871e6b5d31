"""Of the sets that meet the rules: the best ranked, or the one with most merit."""

from bisect import bisect_left

import numpy as np

from sdrank.data.arrays import Floats, Mask
from sdrank.selection.programme import Programme


def best_ranked(programme: Programme) -> Mask | None:
    """Take each column in turn, unless that would make the rules impossible. None if they are.

    Upper bounds need no look ahead. HiGHS is asked only if taking all that fits misses a minimum.
    """
    position = np.arange(programme.size)
    taken, start = np.zeros(programme.size, bool), 0
    witness = None
    while True:
        filled = _fill(programme, taken, start)
        if programme.meets(filled):
            return filled
        if witness is None and (witness := programme.complete(taken, ~taken)) is None:
            return None
        # The witness meets the rules, and agrees with `taken` on every column before `start`.
        picks = np.flatnonzero(filled & ~taken)
        count, witness = _longest_prefix(programme, filled, picks.tolist(), witness)
        taken[picks[:count]] = True
        start = picks[count] + 1
        while True:
            following = start + int(np.argmax(witness[start:]))
            earlier = (start <= position) & (position < following)
            if (found := programme.complete(taken, position >= start, earlier)) is None:
                break
            witness = found
        taken[following], start = True, following + 1


def _fill(programme: Programme, taken: Mask, start: int) -> Mask:
    """Add each column from `start` on that passes no upper bound."""
    matrix, filled = programme.matrix, taken.copy()
    room = (programme.high - matrix @ taken).tolist()
    ends, entries = (
        matrix.indptr.tolist(),
        list(zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True)),
    )
    for column in (start + np.flatnonzero(programme.fitting(taken)[start:])).tolist():
        own = entries[ends[column] : ends[column + 1]]
        if all(weight <= room[row] for row, weight in own):
            filled[column] = True
            for row, weight in own:
                room[row] -= weight
    return filled


def _longest_prefix(
    programme: Programme, filled: Mask, picks: list[int], witness: Mask
) -> tuple[int, Mask]:
    """How many of the picks can stand while the rules can still be met, and a set that shows it."""
    position = np.arange(programme.size)

    def is_too_far(pick: int) -> bool:
        nonlocal witness
        found = programme.complete(filled & (position <= pick), position > pick)
        witness = witness if found is None else found
        return found is None

    # Once a minimum binds, the very next pick usually fails.
    return 0 if is_too_far(picks[0]) else bisect_left(picks, True, 1, key=is_too_far), witness


def most_merit(programme: Programme, merit: Floats) -> Mask | None:
    """The set with the greatest sum of whole-number merit. Of equals, the higher ranked in sum."""
    priority = np.arange(programme.size, 0.0, -1)
    # All the priorities together weigh less than one unit of merit.
    return programme.maximise(merit + priority / (priority.sum() + 1))
