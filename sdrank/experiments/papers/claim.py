"""One row of a reproduction."""

from typing import NamedTuple


class Claim(NamedTuple):
    """What a paper says, its figure, our figure, and whether the two agree."""

    claim: str
    paper: str
    ours: str
    holds: bool
