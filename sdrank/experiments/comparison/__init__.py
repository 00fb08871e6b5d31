"""SD models, the mean and the budgeted rankers on the same files, masks and seeds."""

from sdrank.experiments.comparison.comparing import compare
from sdrank.experiments.comparison.methods import Method
from sdrank.experiments.comparison.summary import Comparison

__all__ = ["Comparison", "Method", "compare"]
