"""A study's cases as plans for the runner, and each one's outcomes beside its truth."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sdrank.data.arrays import Floats, Mask, Names
from sdrank.data.errors import InputError
from sdrank.data.ratings import Ratings
from sdrank.experiments.measures import ALL, TRUTH, mean_inside, measure
from sdrank.experiments.runner import Plan, Task, blaming
from sdrank.experiments.store import Outcome, described
from sdrank.experiments.study import Case
from sdrank.metrics import mean_ranks
from sdrank.simulation.draw import simulate
from sdrank.simulation.scenario import LowRank, Scenario


class Target(NamedTuple):
    """What the outcomes of one trial are measured against."""

    items: Names
    group: Names
    truth: Floats | None
    held_out: Ratings | None


def plan_case(case: Case) -> tuple[Plan, list[Target]]:
    """Draw each trial, for its identity and its truth. The reviews are drawn again when needed."""
    source, trials, targets, drawn = case.dataset.source, {}, [], None
    if isinstance(source, Scenario | LowRank) and not case.dataset.plant:
        # One draw shows whether a release of sdrank or NumPy has changed what a seed gives.
        ratings, truth = simulate(source)
        arrays = ratings.item, ratings.judge, ratings.score, truth.to_numpy()
        drawn = described(source), described(np.concatenate(arrays))
    for seed in case.seeds:
        with blaming(f"{case.variant.label}, seed {seed}"):
            trial = case.draw(seed)
            items, group = trial.seen.items, trial.seen.item_group
            if targets and len(items) != len(targets[0].items):
                text = "The number of items differs between its trials."
                raise InputError(text, "Sweep that number in the grid.", code="uneven-trials")
        as_drawn = drawn and not (len(trial.askable) or case.settings.lower_is_better)
        trials[seed] = drawn if as_drawn else trial.identity
        group = np.full(len(items), ALL, dtype=object) if group is None else group
        held_out = trial.held_out if trial.truth is None else None
        targets.append(Target(items, group, trial.truth, held_out))
    tasks = [
        Task(
            label, one.identity, one.run, id(one.strategy) if one.budget else None, one.budget or 0
        )
        for label, one in zip(case.labels, case.methods, strict=True)
    ]
    return Plan(case.variant.label, case.draw, trials, tasks), targets


@dataclass(frozen=True, eq=False)
class CaseScores:
    """`truth` and `group` are trials × items, and `scores` is methods × trials × items."""

    case: Case
    targets: Sequence[Target]
    outcomes: Sequence[Sequence[Outcome]]

    @cached_property
    def scores(self) -> Floats:
        return np.array([[outcome.scores for outcome in row] for row in self.outcomes])

    @cached_property
    def truth(self) -> Floats:
        unknown = np.full(self.scores.shape[-1], np.nan)
        return np.array([unknown if one.truth is None else one.truth for one in self.targets])

    @cached_property
    def group(self) -> Names:
        return np.array([target.group for target in self.targets])

    def first_trial(self) -> CaseScores:
        return CaseScores(self.case, self.targets[:1], [row[:1] for row in self.outcomes])

    def members(self) -> dict[str, Mask]:
        """Which scored items are in each group, after all of them together."""
        scored = np.asarray(~np.isnan(self.scores).any(axis=0))
        return {ALL: scored} | {name: scored & (self.group == name) for name in self.case.groups}

    def samples(self, inside: Mask) -> dict[str, Floats]:
        """The scores of some items from every trial, by method, and their true scores."""
        named = zip([*self.case.labels, TRUTH], [*self.scores, self.truth], strict=True)
        return {name: self.case.settings.sign * scores[inside] for name, scores in named}

    def by_item(self) -> pd.DataFrame:
        """A row a method, trial and item. Tied items take their middle rank."""
        sign = self.case.settings.sign
        return self._frame(
            self.scores.shape,
            trial=np.arange(len(self.truth))[:, None],
            item=np.array([target.items for target in self.targets]),
            group=self.group,
            truth=sign * self.truth,
            score=sign * self.scores,
            rank=np.array([[mean_ranks(one.merit) for one in row] for row in self.outcomes]),
            true_rank=np.where(np.isnan(self.truth), np.nan, list(map(mean_ranks, self.truth))),
        )

    def by_group(self) -> pd.DataFrame:
        """A row a method, trial and group. Measures are NaN where a trial drew none of a group."""
        members, error = self.members(), self.scores - self.truth

        def means(values: Floats) -> Floats:
            return np.stack([mean_inside(values, inside) for inside in members.values()], axis=-1)

        return self._frame(
            (*error.shape[:2], len(members)),
            trial=np.arange(len(self.truth))[:, None],
            group=np.array(list(members), dtype=object),
            size=np.stack([inside.sum(axis=-1) for inside in members.values()], axis=-1),
            bias=means(error),
            rmse=np.sqrt(means(error**2)),
            mae=means(np.abs(error)),
            optimal=np.array([[[one.optimal] for one in row] for row in self.outcomes]),
        )

    def measured(
        self, names: Iterable[str], *, top: int | None = None, protect: Sequence[str] = ()
    ) -> pd.DataFrame:
        """A row a method and trial, with each of the measures that applies to the case."""
        settings = self.case.settings
        protect = protect or settings.protect
        protected = np.isin(self.group, protect) if protect else [None] * len(self.group)
        rows = [
            {"case": self.case.variant.label, "method": label, "trial": trial}
            | measure(
                names,
                **outcome._asdict(),
                **self.targets[trial]._asdict(),
                protected=protected[trial],
                top=top or settings.top,
                sign=settings.sign,
            )
            for label, outcomes in zip(self.case.labels, self.outcomes, strict=True)
            for trial, outcome in enumerate(outcomes)
        ]
        return pd.DataFrame(rows)

    def facts(self) -> pd.DataFrame:
        """A row a method and trial, with its `queries` and `seconds`."""
        return pd.DataFrame([outcome.facts for row in self.outcomes for outcome in row])

    def _frame(self, shape: tuple[int, ...], **columns: NDArray[Any]) -> pd.DataFrame:
        """Arrays that broadcast to `shape`, whose first axis is the methods, as tidy rows."""
        flat = {name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()}
        labels = pd.DataFrame({"case": self.case.variant.label, "method": self.case.labels})
        rows = labels.loc[labels.index.repeat(math.prod(shape[1:]))]
        return rows.reset_index(drop=True).assign(**flat)
