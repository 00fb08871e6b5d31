"""The scores that every method gave in one case, and how far they are from the truth."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata

from sdrank.data.arrays import Floats, Ints, Mask, Names
from sdrank.experiments.sweep.definition import ALL, TRUTH, Case, Method
from sdrank.experiments.sweep.store import Solve
from sdrank.simulation.draw import simulate


@dataclass(frozen=True, eq=False)
class CaseScores:
    """`truth` and `group` are trials × items, and `scores` is methods × trials × items."""

    case: Case
    methods: Sequence[Method]
    items: Names
    truth: Floats
    group: Ints
    """Positions in `case.groups`."""
    scores: Floats
    optimal: Mask

    @classmethod
    def gather(
        cls,
        case: Case,
        methods: Sequence[Method],
        seeds: range,
        solves: Sequence[Mapping[int, Solve]],
    ) -> CaseScores:
        """Put each method's solves beside the truth, which is quicker to redraw than to keep."""
        truth = np.empty((len(seeds), case.scenario.items))
        group = np.zeros(truth.shape, dtype=np.int64)
        names = pd.Index(list(case.groups))
        for trial, seed in enumerate(seeds):
            ratings, truth[trial] = simulate(case.scenario, seed=seed)
            if ratings.item_group is not None:
                group[trial] = names.get_indexer(pd.Index(ratings.item_group))
        scores = np.array([[found[seed].scores for seed in seeds] for found in solves])
        optimal = np.array([[found[seed].optimal for seed in seeds] for found in solves])
        return cls(case, methods, ratings.items, truth, group, scores, optimal)

    def members(self) -> dict[str, Mask]:
        """Which scored items are in each group, after all of them together."""
        scored = np.asarray(~np.isnan(self.scores).any(axis=0))
        groups = {name: self.group == place for place, name in enumerate(self.case.groups)}
        return {ALL: scored} | {name: scored & inside for name, inside in groups.items()}

    def samples(self, inside: Mask) -> dict[str, Floats]:
        """The scores of some items from every trial, by method, and their true scores."""
        scores = {m.label: x[inside] for m, x in zip(self.methods, self.scores, strict=True)}
        return scores | {TRUTH: self.truth[inside]}

    def by_item(self) -> pd.DataFrame:
        """A row a method, trial and item."""
        return self._frame(
            self.scores.shape,
            trial=np.arange(len(self.truth))[:, None],
            item=self.items,
            group=np.array(list(self.case.groups) or [ALL], dtype=object)[self.group],
            truth=self.truth,
            score=self.scores,
        )

    def by_group(self) -> pd.DataFrame:
        """A row a method, trial and group. Measures are NaN where a trial drew none of a group."""
        members, error = self.members(), self.scores - self.truth

        def means(values: Floats) -> Floats:
            return np.stack([_mean(values, inside) for inside in members.values()], axis=-1)

        return self._frame(
            (*self.optimal.shape, len(members)),
            trial=np.arange(len(self.truth))[:, None],
            group=np.array(list(members), dtype=object),
            size=np.stack([inside.sum(axis=-1) for inside in members.values()], axis=-1),
            bias=means(error),
            rmse=np.sqrt(means(error**2)),
            mae=means(np.abs(error)),
            optimal=self.optimal[..., None],
        )

    def trade_off(self, protect: Sequence[str]) -> pd.DataFrame:
        """A row a method and trial: accuracy, and the protected items' error less the others'."""
        members, error = self.members(), self.scores - self.truth
        shares = self.case.groups
        protect = protect or [min(reversed(shares), key=shares.__getitem__)]
        protected = np.any([members[name] for name in protect], axis=0)
        return self._frame(
            self.optimal.shape,
            group=np.array(", ".join(protect), dtype=object),
            rmse=np.sqrt(_mean(error**2, members[ALL])),
            spearman=(_standard_ranks(self.scores) * _standard_ranks(self.truth)).mean(axis=-1),
            gap=_mean(error, protected) - _mean(error, members[ALL] & ~protected),
        )

    def _frame(self, shape: tuple[int, ...], **columns: NDArray[Any]) -> pd.DataFrame:
        """Arrays that broadcast to `shape`, whose first axis is the methods, as tidy rows."""
        flat = {name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()}
        labels = pd.DataFrame({"method": [method.label for method in self.methods]})
        labels.insert(0, "case", self.case.label)
        rows = labels.loc[labels.index.repeat(math.prod(shape[1:]))]
        return rows.reset_index(drop=True).assign(**flat)


def _mean(values: Floats, inside: Mask) -> Floats:
    count = inside.sum(axis=-1)
    return np.where(inside, values, 0).sum(axis=-1) / np.where(count, count, np.nan)


def _standard_ranks(scores: Floats) -> Floats:
    """Ranks with mean 0 and variance 1, or all 0 if all tie. An unscored item ranks last."""
    ranks = rankdata(np.nan_to_num(scores, nan=-np.inf), axis=-1) - (scores.shape[-1] + 1) / 2
    spread = ranks.std(axis=-1, keepdims=True)
    return ranks / np.where(spread, spread, 1)
