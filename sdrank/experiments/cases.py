"""A case is a generator at one point of the grid: its plan for the runner, and its outcomes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats, Names
from sdrank.data.notices import Notice
from sdrank.data.ratings import Ratings
from sdrank.experiments.datasets import Dataset
from sdrank.experiments.measures import mean_inside, measure
from sdrank.experiments.methods import Method
from sdrank.experiments.runner import Plan, Task, blaming
from sdrank.experiments.store import Outcome, described
from sdrank.metrics import mean_ranks
from sdrank.ranking.settings import Settings
from sdrank.simulation.draw import simulate
from sdrank.simulation.scenario import LowRank, Scenario

ALL, TRUTH = "all", "truth"


class Variant(NamedTuple):
    """A generator or a model at one point of the grid."""

    name: str
    point: Mapping[str, Any]

    @property
    def label(self) -> str:
        values = ", ".join(f"{name}={value}" for name, value in self.point.items())
        return f"{self.name} ({values})" if values else self.name

    def fits(self, other: Variant) -> bool:
        """Whether the two agree on the parameters that both use."""
        return all(other.point.get(name, value) == value for name, value in self.point.items())


class Target(NamedTuple):
    """What the outcomes of one trial are measured against: a truth, or else held-out reviews."""

    items: Names
    group: Names
    truth: Floats
    held_out: Ratings | None


@dataclass(frozen=True, eq=False)
class Case:
    """`variants` names the `methods`. `groups` has each item group's relative share."""

    variant: Variant
    dataset: Dataset
    settings: Settings
    variants: list[Variant]
    methods: list[Method]
    budget: int
    seeds: range
    groups: dict[str, float]
    notices: list[Notice]

    def plan(self) -> tuple[Plan, list[Target]]:
        """Draw each trial for its identity and its target. A job draws the reviews again."""
        draw, source = partial(self.dataset.split, self.budget), self.dataset.source
        trials, targets, scenario = {}, [], None
        if isinstance(source, Scenario | LowRank) and not self.dataset.plant:
            # One draw shows whether a release of sdrank or NumPy has changed what a seed gives.
            ratings, truth = simulate(source)
            arrays = ratings.item, ratings.judge, ratings.score, truth.to_numpy()
            scenario = described(source), described(np.concatenate(arrays))
        for seed in self.seeds:
            with blaming(f"{self.variant.label}, seed {seed}"):
                trial = draw(seed)
            as_drawn = scenario and not (len(trial.askable) or self.settings.lower_is_better)
            trials[seed] = scenario if as_drawn else trial.identity
            items, group = trial.seen.items, trial.seen.item_group
            group = np.full(len(items), ALL, dtype=object) if group is None else group
            if trial.truth is None:
                targets.append(Target(items, group, np.full(len(items), np.nan), trial.held_out))
            else:
                targets.append(Target(items, group, trial.truth, None))
        tasks = [
            Task(name.label, m.identity, m.run, id(m.strategy) if m.budget else None, m.budget or 0)
            for name, m in zip(self.variants, self.methods, strict=True)
        ]
        return Plan(self.variant.label, draw, trials, tasks), targets

    def measured(
        self, names: Iterable[str], top: int | None, protect: Sequence[str], run: Run
    ) -> dict[str, float]:
        """Each of the measures that applies."""
        protect, facts = protect or self.settings.protect, run[0]._asdict() | run[1]._asdict()
        facts["truth"] = run.target.truth if run.target.held_out is None else None
        facts["protected"] = np.isin(run.target.group, protect) if protect else None
        return measure(names, **facts, top=top or self.settings.top, sign=self.settings.sign)

    def by_item(self, run: Run) -> dict[str, Any]:
        """Tied items take their middle rank."""
        (scores, merit, *_), (items, group, truth, _) = run
        truth_and_score = {
            "truth": self.settings.sign * truth,
            "score": self.settings.sign * scores,
        }
        ranks = {
            "rank": mean_ranks(merit),
            "true_rank": np.where(np.isnan(truth), np.nan, mean_ranks(truth)),
        }
        return {"item": items, "group": group} | truth_and_score | ranks

    def by_group(self, run: Run) -> dict[str, Any]:
        """The errors are NaN where a trial drew none of a group."""
        error = run.outcome.scores - run.target.truth
        groups = np.array([ALL, *self.groups], dtype=object)
        inside = (groups[:, None] == run.target.group) | (groups[:, None] == ALL)
        return {
            "group": groups,
            "size": (inside & ~np.isnan(run.outcome.scores)).sum(axis=1),
            "bias": mean_inside(error, inside),
            "rmse": np.sqrt(mean_inside(error**2, inside)),
            "mae": mean_inside(np.abs(error), inside),
            "optimal": np.full(len(groups), run.outcome.optimal),
        }


class Run(NamedTuple):
    """One method in one trial."""

    outcome: Outcome
    target: Target


class Runs(NamedTuple):
    """A finished case, whose `outcomes` are methods × trials."""

    case: Case
    targets: Sequence[Target]
    outcomes: Sequence[Sequence[Outcome]]

    def samples(self, group: str = ALL) -> pd.DataFrame:
        """A row for each trial and scored item of a group, and a column a method and the truth."""
        items, groups, truths, _ = zip(*self.targets, strict=True)
        columns = [[one.scores for one in row] for row in self.outcomes] + [list(truths)]
        names = [*(variant.label for variant in self.case.variants), TRUTH]
        table = pd.DataFrame(np.transpose([*map(np.concatenate, columns)]), np.hstack(items), names)
        return (
            self.case.settings.sign * table[(np.hstack(groups) == group) | (group == ALL)].dropna()
        )
