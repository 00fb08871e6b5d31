"""Deal a file's reviews for one trial: those seen, those that can be asked for, those held out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sdrank.data.arrays import Mask
from sdrank.data.errors import InputError, require_known, require_whole
from sdrank.data.ratings import Ratings
from sdrank.experiments.comparison.cases import Case, fully_rated
from sdrank.simulation import masks

MASKS = ("random-panels", "ordered-panels", "seeded-panels", "random-reviews")
MOST_PANELS = 5
REVIEWS = 3
HELD_OUT_SHARE = 0.25
# A strategy needs several reviews to choose from for each one that it asks for.
CHOICES_A_REQUEST = 5


class Deal(NamedTuple):
    """Three parts of one file, which all list every item and judge."""

    seen: Ratings
    askable: Ratings
    held_out: Ratings


@dataclass(frozen=True)
class Masking:
    """How much of a fully rated table the methods see at first."""

    mask: str = "random-panels"
    panel_count: int | None = None
    reviews: int | None = None

    def __post_init__(self) -> None:
        require_known("mask", self.mask, MASKS)
        if self.panel_count is not None:
            require_whole("The panel count", self.panel_count, least=1)
            if self.mask == "random-reviews":
                raise InputError("The mask random-reviews has no panels. Set reviews instead.")
        if self.reviews is not None:
            require_whole("The number of reviews", self.reviews, least=1)
            if self.mask != "random-reviews":
                raise InputError("A number of reviews needs the mask random-reviews.")

    def draw(self, case: Case, rng: np.random.Generator) -> Mask:
        """Which of the case's reviews are seen."""
        ratings = case.ratings
        shape = int(np.count_nonzero(ratings.reviews)), int(np.count_nonzero(ratings.load))
        panels = self.panel_count or max(min(MOST_PANELS, min(shape) // 2), min(2, *shape))
        match self.mask:
            case "random-panels":
                seen = masks.random_panels(shape, panels, rng)
            case "ordered-panels":
                seen = masks.ordered_panels(shape, panels)
            case "seeded-panels":
                strength = ratings.means[ratings.reviews > 0]
                seen = masks.seeded_panels(strength, shape[1], panels, rng)
            case _:
                usual = max(min(REVIEWS, shape[1] - 1), 1)
                seen = masks.random_reviews(shape, self.reviews or usual, rng)
        # Reviews are sorted by judge and then by item.
        return seen.T.ravel()


def deal(case: Case, masking: Masking, budget: int, rng: np.random.Generator) -> Deal:
    """Mask a full table. Of any other, hide only spare reviews, so that each item keeps one."""
    ratings = case.ratings
    if fully_rated(ratings):
        seen = masking.draw(case, rng)
        return split(ratings, seen, ~seen)
    order = rng.permutation(len(ratings))
    spare = np.delete(order, np.unique(ratings.item[order], return_index=True)[1])
    # Removing each item's first review leaves the much-reviewed items early in the order.
    rng.shuffle(spare)
    held = 0 if case.truth is not None else min(len(spare), round(HELD_OUT_SHARE * len(ratings)))
    hidden = min(CHOICES_A_REQUEST * budget, (len(spare) - held) // 2)
    seen, askable = np.ones(len(ratings), dtype=bool), np.zeros(len(ratings), dtype=bool)
    seen[spare[: held + hidden]] = False
    askable[spare[held : held + hidden]] = True
    return split(ratings, seen, askable)


def split(ratings: Ratings, seen: Mask, askable: Mask) -> Deal:
    """The deal in which the reviews that are neither seen nor askable are held out."""
    return Deal(ratings.select(seen), ratings.select(askable), ratings.select(~seen & ~askable))
