"""The stated limits on size. Each is checked before the memory is taken."""

from dataclasses import dataclass

from sdrank.errors import LimitError


@dataclass(frozen=True)
class Limit:
    """The most of something that sdrank takes on."""

    what: str
    most: int

    def check(self, size: float, cure: str) -> None:
        """Refuse a size past the limit; `cure` is a sentence that names what would cope."""
        if size > self.most:
            raise LimitError(
                f"This needs {size:,.0f} {self.what}, and the limit is {self.most:,}. {cure}"
            )


REVIEWS = Limit("reviews", 20_000_000)
PAIR_TERMS = Limit("pair terms", 20_000_000)
GRID_POINTS = Limit("grid points", 1_000_000_000)
BREAKPOINTS = Limit("breakpoints", 1_500_000)
DENSE_CELLS = Limit("cells in a dense matrix", 50_000_000)
