"""Side constraints: those that are not orders or bounds, and so void the cuts' certificate."""

from sdrank.solvers.side.branching import solve_side
from sdrank.solvers.side.incumbent import Side

__all__ = ["Side", "solve_side"]
