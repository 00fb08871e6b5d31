"""The stated limits on size. Each is checked before the memory is taken."""

from dataclasses import dataclass

from sdrank.data.errors import LimitError
from sdrank.data.notices import Use


@dataclass(frozen=True)
class Limit:
    """The most of something that sdrank takes on."""

    what: str
    most: int

    def check(self, size: float, *remedy: str | Use) -> None:
        """Refuse a size past the limit. The remedy names what would cope."""
        if size > self.most:
            needed = f"{size:,.0f}" if size < 1e15 else f"{size:.1e}"
            raise LimitError(
                f"This needs {needed} {self.what}, and the limit is {self.most:,}.",
                *remedy,
                code="past-limit",
            )


FILE_BYTES = Limit("bytes of input", 1_000_000_000)
REVIEWS = Limit("reviews", 20_000_000)
PAIR_TERMS = Limit("pair terms", 20_000_000)
GRID_POINTS = Limit("grid points", 1_000_000_000)
BREAKPOINTS = Limit("breakpoints", 1_500_000)
DENSE_CELLS = Limit("cells in a dense matrix", 50_000_000)

# Completion
COMPLETED_CELLS = Limit("cells in a completed matrix", 2_000_000)
SEMIDEFINITE_SIDE = Limit("rows in a semidefinite block (items + judges)", 1_000)

# Simulations and plans
NAMES = Limit("items or judges", REVIEWS.most)
GROUPS = Limit("groups", 1_000)
CANDIDATES = Limit("candidate pairs of an item and a judge", 20_000_000)

# Studies and comparisons
TRIALS = Limit("trials", 100_000)
VARIANTS = Limit("points of a grid", 10_000)
STUDY_SCORES = Limit("scores in a study's results", 20_000_000)
