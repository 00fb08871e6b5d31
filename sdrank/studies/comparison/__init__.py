"""SD models, the mean and the budgeted rankers on the same files, masks and seeds."""

from sdrank.studies.comparison.comparing import compare
from sdrank.studies.comparison.methods import Method
from sdrank.studies.comparison.summary import Comparison

__all__ = ["Comparison", "Method", "compare"]
