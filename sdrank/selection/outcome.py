"""What a selection decided of each item."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sdrank.data.arrays import Floats, Ints, Mask, Names


@dataclass(frozen=True, eq=False)
class Outcome:
    """Arrays that follow `ratings.items`. An item is `drawn` if the seed decided its fate.

    `basis` is a code for the `reason`: rank, tie-break, lottery, override, cap, minimum, funds,
    merit, reviews, withdrawn or unrated. No reason names an item that the committee did not.
    """

    selected: Mask
    overall: Mask
    drawn: Mask
    chance: Floats
    basis: Names
    reason: Names

    @classmethod
    def empty(cls, items: int) -> Outcome:
        selected, overall, drawn = np.zeros((3, items), bool)
        basis, reason = np.full((2, items), "", object)
        return cls(selected, overall, drawn, np.zeros(items), basis, reason)

    def state(self, items: int | Ints | Mask, basis: str, reason: str | list[str]) -> None:
        self.basis[items], self.reason[items] = basis, reason
