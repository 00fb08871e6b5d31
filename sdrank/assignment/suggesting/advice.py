"""`suggest`: check what the chair asks for, and return the batch as a table."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd

from sdrank.assignment.suggesting.batch import choose_batch
from sdrank.assignment.suggesting.reasons import reasons, standings
from sdrank.budget.protocols import conflict_mask
from sdrank.budget.rankers import oriented
from sdrank.data.arrays import Mask
from sdrank.data.errors import InputError, require_known, require_whole
from sdrank.data.ratings import Comparisons, Ratings
from sdrank.data.threads import one_thread
from sdrank.inference.cutoff.beliefs import Beliefs
from sdrank.inference.cutoff.questions import Contest
from sdrank.io.reading import Source, check_scores, read_ratings
from sdrank.model.model import as_names
from sdrank.ranking.settings import Settings

Conflicts = Iterable[tuple[str, str]] | pd.DataFrame | str | PathLike[str]


@one_thread()
def suggest(
    ratings: Source,
    budget: int,
    top: int,
    *,
    conflicts: Conflicts | None = None,
    unavailable: str | Iterable[str] | None = None,
    max_extra: int | None = None,
    lower_is_better: bool = False,
    scale: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """The reviews most likely to change who is in the top places, most useful first.

    The columns are item, judge, reason, the item's expected `place` and its `reviews` so far, and
    its category if there are any. There are fewer than `budget` rows only if no more can be asked.

    Args:
        ratings: The reviews so far. Items and judges listed without a score can be asked too.
        budget: How many reviews to ask for.
        top: How many items will be chosen, in each category if there are any.
        conflicts: (item, judge) pairs, or a table or file of them, besides `ratings.conflicts`.
            They are never asked for, and a score already given in one does not count.
        unavailable: Judges who can take no more.
        max_extra: The most reviews to ask of one judge.
        lower_is_better, scale: As in `solve`.
    """
    require_whole("The budget", budget, least=0)
    require_whole("top", top, least=1)
    if max_extra is not None:
        require_whole("The cap on a judge's extra reviews", max_extra, least=0)
    settings = Settings(scale=scale, lower_is_better=lower_is_better)
    given = _with_conflicts(read_ratings(ratings), conflicts)
    check_scores(given, settings.scale)
    if len(given.comparisons) and not len(given):
        raise InputError(
            f"{given.source} has only rankings or comparisons, and suggestions need scores. "
            "If the ranks can stand as scores, read them with --score COL --lower-is-better."
        )
    available = _available(given, unavailable)

    # Only scores tell how harsh a judge is, so a comparison does not link two panels here.
    scored = replace(oriented(given, settings), comparisons=Comparisons())
    beliefs, contest = Beliefs(scored), Contest(scored, top)
    places, standing = standings(scored, beliefs, contest)
    askable = (beliefs.table.unseen > 0) & ~conflict_mask(given) & available
    budget = min(budget, askable.size)
    cap = budget if max_extra is None else min(max_extra, budget)
    batch = choose_batch(beliefs, contest, askable, budget, cap)
    table = pd.DataFrame(
        {
            "item": given.items[batch.item],
            "judge": given.judges[batch.judge],
            "reason": reasons(scored, standing, batch),
            "place": pd.Series(places[batch.item]).astype("Int64"),
            "reviews": given.reviews[batch.item],
        }
    )
    if given.category is not None:
        table["category"] = given.category[batch.item]
    return table


def _with_conflicts(ratings: Ratings, conflicts: Conflicts | None) -> Ratings:
    if conflicts is None:
        return ratings
    if isinstance(conflicts, pd.DataFrame | str | PathLike):
        return read_ratings(ratings, conflicts=conflicts)
    pairs = list(conflicts) if isinstance(conflicts, Iterable) else [conflicts]
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise InputError("conflicts must be a list of (item, judge) pairs, a table or a file.")
    table = pd.DataFrame(pairs, columns=["item", "judge"], dtype=str)
    # A misspelt name would quietly let the conflict through.
    for kind, names in (("item", ratings.items), ("judge", ratings.judges)):
        for name in table[kind][~table[kind].isin(names)]:
            require_known(kind, name, names)
    return read_ratings(ratings, conflicts=table) if pairs else ratings


def _available(ratings: Ratings, unavailable: str | Iterable[str] | None) -> Mask:
    if isinstance(unavailable, Iterable) and not isinstance(unavailable, str):
        unavailable = [str(name) for name in unavailable]
    names = () if unavailable is None else as_names("unavailable", unavailable)
    for name in names:
        require_known("judge", name, ratings.judges)
    return ~np.isin(ratings.judges, np.array(names, dtype=object))
