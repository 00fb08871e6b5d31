"""`rank_with_budget`: a strategy asks, and then a ranker ranks."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdrank.budget.protocols import Ask, Desk, Query, Ranker, Strategy, as_score
from sdrank.budget.rankers import check_ranker, oriented, rank_by
from sdrank.budget.registry import find_ranker, find_strategy
from sdrank.data.arrays import Floats, Names
from sdrank.data.errors import InputError, counted, require_whole
from sdrank.data.notices import Use
from sdrank.data.ratings import Ratings
from sdrank.data.threads import one_thread
from sdrank.fairness import Reranker
from sdrank.io.output import preview, terminal_table
from sdrank.io.reading import Source
from sdrank.model import ModelSource
from sdrank.ranking.diagnostics.items import item_table
from sdrank.ranking.settings import prepare


@dataclass(frozen=True, eq=False, repr=False)
class BudgetRun:
    """What was asked, and the ranking that followed."""

    table: pd.DataFrame
    """Best first: item, score, rank, mean, reviews, and how many of those were `asked` for."""
    queries: pd.DataFrame
    """In the order asked: item, judge and score, which is NaN where the judge declined."""
    ratings: Ratings
    """The first reviews and the answers together."""

    def __repr__(self) -> str:
        asked = counted(len(self.queries), "request")
        head = f"Ranked {counted(len(self.table), 'item')} after {asked}."
        rows, rest = preview(self.table)
        return "\n".join([head, terminal_table(rows), *rest])


class _Scored(NamedTuple):
    ratings: Ratings
    scores: Floats
    ranks: Floats


@one_thread()
def rank_with_budget(
    ratings: Source,
    ask: Ask,
    budget: int,
    top: int,
    *,
    strategy: str | Strategy = "cutoff",
    ranker: Ranker | Reranker | ModelSource | None = None,
    **options: Any,
) -> BudgetRun:
    """Ask for up to `budget` more reviews, one at a time, and rank the items.

    Args:
        ratings: The reviews so far. Items and judges listed without a score can be asked too.
        ask: `ask(item, judge)` returns that judge's score, or None or NaN to decline. It gets
            a DataFrame's ids as they stand there, and otherwise text.
        budget: The most calls to `ask`. No pair is asked twice, or if it is a conflict.
        top: How many items will be chosen.
        strategy: A name in `STRATEGIES`, or a function of a `Desk` and a random generator.
        ranker: A name in `RANKERS`, any SD model, a fair re-ranker, or a function from `Ratings`
            to scores. The default is the strategy's own.
        options: Those of `solve`, which a competition file may state instead. `lower_is_better`
            mirrors everything, `seed` seeds the strategy, and `protect` names the groups that a
            fair re-ranker protects. The others matter to a ranker that is an SD model.
    """
    require_whole("The budget", budget, least=0)
    require_whole("top", top, least=1)
    if not callable(ask):
        raise InputError(
            f"ask must be a function of an item and a judge, not {type(ask)}.", code="bad-value"
        )
    if "model" in options:
        raise InputError(
            "Here a model is a ranker.", "Give it as ", Use(ranker=...), ".", code="unknown-name"
        )
    given, settings = prepare(ratings, top=top, **options)
    chosen_strategy = find_strategy(strategy)
    chosen_ranker = find_ranker(ranker, chosen_strategy, settings)
    start = oriented(given, settings)
    check_ranker(chosen_ranker, start)

    items, judges = _ids(ratings, "item", given.items), _ids(ratings, "judge", given.judges)

    def ask_oriented(item: str, judge: str) -> float:
        pair = items[item], judges[judge]
        return settings.sign * as_score(ask(*pair), *pair, settings.scale)

    desk = Desk(start, ask_oriented, budget, min(top, len(start.items)))
    chosen_strategy(desk, np.random.default_rng(settings.seed))
    final = desk.ratings
    scores, ranks = rank_by(chosen_ranker, final)
    final = oriented(final, settings)
    asked = pd.DataFrame({"asked": final.reviews - given.reviews})
    table = item_table(_Scored(final, settings.sign * scores + 0.0, ranks), [asked])
    queries = _query_table(final, desk.queries, settings.sign)
    return BudgetRun(
        table.assign(item=table["item"].map(items)),
        queries.assign(item=queries["item"].map(items), judge=queries["judge"].map(judges)),
        final,
    )


def _ids(source: Source, column: str, names: Names) -> dict[str, Any]:
    """Each name as the caller wrote it: an `ask` that looks up 7 would not find "7"."""
    if isinstance(source, pd.DataFrame):
        anywhere: list[Any] = [
            *(values for _, values in source.items()),
            source.index,
            source.columns,
        ]
        for values in [source[column]] if column in source else anywhere:
            by_text = {str(own).strip(): own for own in values.unique().tolist()}
            if by_text.keys() == set(names):
                return by_text
    return {name: name for name in names}


def _query_table(ratings: Ratings, queries: list[Query], sign: int) -> pd.DataFrame:
    item, judge, score = np.array(queries, dtype=float).reshape(-1, 3).T
    return pd.DataFrame(
        {
            "item": ratings.items[item.astype(int)],
            "judge": ratings.judges[judge.astype(int)],
            "score": sign * score,
        }
    )
