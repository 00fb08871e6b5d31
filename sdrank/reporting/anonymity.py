"""A result that never held a judge's name.

New ratings are made from the numbers alone, and are ranked again, so that every table and notice
is written with the judges' numbers from the start. File names and comments are not carried over.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np

from sdrank.data.arrays import Ints, Names
from sdrank.data.ratings import Ratings
from sdrank.model import PRESETS, Model, load_model
from sdrank.model.model import Choice
from sdrank.ranking.ranking import rank_items
from sdrank.ranking.result import Result
from sdrank.reporting.concealment import Concealer
from sdrank.selection.decision import Decision


def judge_names(ratings: Ratings) -> set[str]:
    """Everyone who is known as a judge, whether or not a score of theirs counts."""
    return {*ratings.judges, *(judge for _, judge in ratings.conflicts | ratings.outstanding)}


def concealer(ratings: Ratings) -> Callable[[str], str]:
    """What takes the judges and their groups out of a title or a committee's reason."""
    names = Concealer()
    names.add_judges([*sorted(judge_names(ratings)), *_group_aliases(ratings)], "[hidden]")
    return names.conceal


def without_judges(result: Result) -> Result:
    """The same result with the judges numbered from the harshest to the most generous."""
    ranking, ratings = result.ranking, result.ranking.ratings
    order = _harshest_first(result)
    number, aliases, groups = np.argsort(order), _aliases(ratings.judges), _group_aliases(ratings)
    judge_group = None
    if ratings.judge_group is not None:
        judge_group = np.array([groups.get(one, one) for one in ratings.judge_group[order]], object)
    reviews = np.lexsort((ratings.item, number[ratings.judge]))
    numbered = Ratings(
        items=ratings.items,
        judges=aliases,
        item=ratings.item[reviews],
        judge=number[ratings.judge][reviews],
        score=ratings.score[reviews],
        confidence=ratings.confidence[reviews],
        item_group=ratings.item_group,
        judge_group=judge_group,
        category=ratings.category,
        comparisons=replace(ratings.comparisons, judge=number[ratings.comparisons.judge]),
        round=None if ratings.round is None else ratings.round[reviews],
        item_columns=ratings.item_columns,
        reached=ratings.reached,
        withdrawn=ratings.withdrawn,
    )
    judges = dict(zip(ratings.judges[order], aliases, strict=True))
    model = _renamed(load_model(ranking.settings.model), judges, groups)
    again = rank_items(numbered, replace(ranking.settings, model=model))
    # Sampling and time limits may end elsewhere on a second run, so the items' figures are kept.
    kept = "solution", "scores", "merit", "ranks"
    same = replace(again, **{name: getattr(ranking, name) for name in kept})
    # To say who favoured their own group would tell something of who is in which.
    notices = [one for one in Result.of(same).notices if one.code != "favouring-judges"]
    return replace(result, ranking=same, notices=notices)


def with_reasons_concealed(decision: Decision, conceal: Callable[[str], str]) -> Decision:
    """The same decision, with no judge in the reasons that the committee gave."""
    outcome = decision.outcome
    reasons = outcome.reason.copy()
    for item in np.flatnonzero(outcome.basis == "override"):
        reasons[item] = conceal(reasons[item])
    return replace(decision, outcome=replace(outcome, reason=reasons))


def _harshest_first(result: Result) -> Ints:
    # Equal severities are ordered at random, because the order of the names would give them away.
    severity = result.weighed.severity.round(9)
    shuffled = np.random.default_rng(result.ranking.settings.seed).permutation(len(severity))
    return np.lexsort((shuffled, -severity))


def _aliases(names: Names) -> Names:
    """Numbered names, of a form that no real judge has."""
    taken = "\n".join(names).lower()
    words = ("Judge ", "Reviewer ", "Assessor ")
    prefix = next(
        word
        for word in (words[n] if n < len(words) else f"Judge{n}-" for n in count())
        if not re.search(rf"{word.lower()}\d", taken)
    )
    width = len(str(len(names)))
    return np.array([f"{prefix}{n:0{width}}" for n in range(1, len(names) + 1)], dtype=object)


def _group_aliases(ratings: Ratings) -> dict[str, str]:
    """A group that also has items keeps its name, by which favouritism is found."""
    of_judges, of_items = (
        set(() if groups is None else groups)
        for groups in (ratings.judge_group, ratings.item_group)
    )
    return {name: f"[group {n}]" for n, name in enumerate(sorted(of_judges - of_items - {""}), 1)}


def _renamed(model: Model, judges: dict[str, str], groups: dict[str, str]) -> Model:
    def renamed(names: Choice, aliases: dict[str, str]) -> Choice:
        return names and tuple(aliases.get(name, name) for name in names)

    rules = tuple(
        replace(
            rule, judge=renamed(rule.judge, judges), judge_group=renamed(rule.judge_group, groups)
        )
        for rule in model.rules
    )
    if (fixed := model.adjustments) is not None:
        absent = {name: f"[absent {n}]" for n, name in enumerate(fixed.judges.index)}
        rows = fixed.judges.rename(index=absent | judges).sort_index()
        effects = {
            (of_item, groups.get(of_judge, of_judge)): effect
            for (of_item, of_judge), effect in fixed.effects.items()
        }
        fixed = replace(fixed, judges=rows, effects=effects)
    name = model.name if model.name in PRESETS else "custom"
    return replace(model, rules=rules, adjustments=fixed, name=name)
