"""Spending a budget of extra reviews: strategies choose who is asked, rankers rank."""

from sdrank.budget.completion import complete, complete_with_cvxpy
from sdrank.budget.protocols import Desk, Query, Ranker, Strategy, with_answers
from sdrank.budget.rankers import (
    FairRanker,
    ModelRanker,
    NuclearRanker,
    Ranked,
    check_ranker,
    oriented,
    rank_by,
)
from sdrank.budget.registry import RANKERS, STRATEGIES, find_ranker, find_strategy, ranker_names
from sdrank.budget.spending import BudgetRun, rank_with_budget
from sdrank.budget.strategies import BFLP, OPLP, NoQueries

__all__ = [
    "BFLP",
    "OPLP",
    "RANKERS",
    "STRATEGIES",
    "BudgetRun",
    "Desk",
    "FairRanker",
    "ModelRanker",
    "NoQueries",
    "NuclearRanker",
    "Query",
    "Ranked",
    "Ranker",
    "Strategy",
    "check_ranker",
    "complete",
    "complete_with_cvxpy",
    "find_ranker",
    "find_strategy",
    "oriented",
    "rank_by",
    "rank_with_budget",
    "ranker_names",
    "with_answers",
]
