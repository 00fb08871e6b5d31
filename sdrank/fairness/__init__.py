"""The field's fair re-rankers, and its measures of how a ranking treats a protected group."""

from sdrank.fairness.measures import (
    exposure_ratio,
    gap,
    ndkl,
    opportunity_gap,
    protected_items,
    selection_ratio,
    top_share,
)
from sdrank.fairness.rerankers import RERANKERS, DetConstSort, FaIr, Quota, Reranker, Shift

__all__ = [
    "RERANKERS",
    "DetConstSort",
    "FaIr",
    "Quota",
    "Reranker",
    "Shift",
    "exposure_ratio",
    "gap",
    "ndkl",
    "opportunity_gap",
    "protected_items",
    "selection_ratio",
    "top_share",
]
