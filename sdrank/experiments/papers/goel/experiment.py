"""Sections 5 to 7 of the paper, as studies."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import pandas as pd

from sdrank.data.arrays import Floats
from sdrank.experiments import significance
from sdrank.experiments.cases import CaseScores
from sdrank.experiments.measures import ALL, TRUTH
from sdrank.experiments.results import StudyResult
from sdrank.experiments.study import Study
from sdrank.metrics import percentage_error
from sdrank.model import PROTECTED, Exponential, Model, ModelSource, Rule
from sdrank.simulation.draw import load_scenario
from sdrank.simulation.scenario import LowRank, Scenario

TRIALS, QUICK_TRIALS = 40, 4
LOADS = (5, 20, 37)
GROUPS = MAJORITY, MINORITY = "majority", "minority"
MEAN, QUADRATIC, ADJUSTED, AS_PRINTED = "mean", "quadratic", "adjusted", "adjusted, rate +1"
LAMBDAS = {f"λ = {weight}": weight for weight in (0.1, 0.05, 0.01)}
METHODS = {5: (MEAN, QUADRATIC, *LAMBDAS), 6: (MEAN, QUADRATIC, ADJUSTED)}
"""The methods that each section compares."""


class Setting(NamedTuple):
    """The scores that one of the paper's tests is about."""

    section: int
    scenario: int
    f: int
    group: str


SETTINGS = (
    *(Setting(5, 1, f, ALL) for f in LOADS),
    *(Setting(section, 2, f, group) for section in METHODS for f in LOADS for group in GROUPS),
)


@dataclass(frozen=True, eq=False)
class Experiment:
    scenarios: Mapping[int, StudyResult]
    at_random: StudyResult
    """Scenario 1 with papers dealt at random, which tests section 7 beyond the paper's design."""

    def case(self, scenario: int, f: int) -> CaseScores:
        return self.scenarios[scenario].cases[LOADS.index(f)]

    def samples(self, scenario: int, f: int, group: str = ALL) -> dict[str, Floats]:
        """Every method's scores for a group, and the true scores, over all trials."""
        case = self.case(scenario, f)
        return case.samples(case.members()[group])

    def percent_errors(self, scenario: int, f: int, group: str = ALL) -> dict[str, Floats]:
        samples = self.samples(scenario, f, group)
        truth = samples.pop(TRUTH)
        return {method: percentage_error(scores, truth) for method, scores in samples.items()}

    @cached_property
    def errors(self) -> pd.DataFrame:
        tables = [result.errors.assign(scenario=n) for n, result in self.scenarios.items()]
        columns = ["scenario", "f", "group", "method", "bias", "bias_low", "bias_high", "rmse"]
        return pd.concat(tables, ignore_index=True)[[*columns, "mae"]]

    @cached_property
    def anova(self) -> pd.DataFrame:
        return self._tested(significance.anova)

    @cached_property
    def tukey(self) -> pd.DataFrame:
        return self._tested(significance.tukey)

    @cached_property
    def figure_15(self) -> pd.DataFrame:
        """The mean beside quadratic SD, in the first trial of scenario 1 at f = 37."""
        case = self.case(1, 37)
        mean, quadratic = case.scores[:2, 0].round(2)
        table = {"item": case.targets[0].items, MEAN: mean, QUADRATIC: quadratic}
        return pd.DataFrame(table).assign(difference=(quadratic - mean).round(2) + 0.0)

    def _tested(self, test: Callable[[Mapping[str, Floats]], pd.DataFrame]) -> pd.DataFrame:
        tables = {}
        for setting in SETTINGS:
            samples = self.samples(setting.scenario, setting.f, setting.group)
            tables[setting] = test({n: samples[n] for n in (*METHODS[setting.section], TRUTH)})
        return pd.concat(tables, names=list(Setting._fields)).droplevel(-1).reset_index()


def studies(quick: bool, seed: int) -> list[Study]:
    """Both scenarios, and the first with papers dealt at random, on a grid of hundredths."""
    plain: dict[str, ModelSource] = {MEAN: MEAN, QUADRATIC: "quadratic"}
    section5 = plain | {name: Model(deviation=Exponential(w)) for name, w in LAMBDAS.items()}
    as_printed = Rule("deviation", Exponential(0.01, rate=1.0), item_group=PROTECTED)
    section6: dict[str, ModelSource] = {
        ADJUSTED: "group-adjusted",
        AS_PRINTED: Model(rules=(as_printed,)),
        "favouritism": "favouritism",
    }
    # The paper keeps a panel of protected papers alone, which rises to the top of the scale.
    first = Study(
        {"scenario1": partial(_at_load, "scenario1")},
        section5,
        grid={"f": LOADS},
        trials=QUICK_TRIALS if quick else TRIALS,
        seed=seed,
        step=0.01,
        allow_unanchored=True,
    )
    second = replace(
        first,
        generators={"scenario2": partial(_at_load, "scenario2")},
        models=section5 | section6,
        protect=(MINORITY,),
    )
    dealt = load_scenario("scenario1", assignment="random")
    return [first, second, replace(first, generators={"at random": dealt}, models=plain, grid={})]


def _at_load(scenario: str, f: int) -> Scenario | LowRank:
    return load_scenario(scenario, load=f)
