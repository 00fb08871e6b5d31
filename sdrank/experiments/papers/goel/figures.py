"""The paper's Figures 1 to 14, with the loads of one kind of figure side by side."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import pandas as pd
from matplotlib.figure import Figure

from sdrank.data.arrays import Floats
from sdrank.experiments.measures import ALL, TRUTH
from sdrank.experiments.papers.goel.experiment import GROUPS, LOADS, METHODS, Experiment
from sdrank.experiments.plots.samples import plot_boxes, plot_histograms, plot_shares


def draw_figures(experiment: Experiment) -> Iterator[tuple[str, Figure]]:
    """Each figure with its file's name."""
    shares = {f"Scenario {n}": _reviews_by_group(experiment, n) for n in experiment.scenarios}
    yield (
        "figures-01-06-reviews.png",
        plot_shares(shares, "Reviews by the groups of paper and judge"),
    )
    for section, scenario, boxes, histograms in (
        (5, 1, "02-03", "04-05"),
        (5, 2, "07-08", "09-10"),
        (6, 2, "11-12", "13-14"),
    ):
        groups = list(experiment.case(scenario, LOADS[0]).case.groups)
        title = f"Scenario {scenario}" + (", with the adjusted model" if section == 6 else "")
        methods = METHODS[section]
        errors = {
            _name(f, group): _only(experiment.percent_errors(scenario, f, group), methods)
            for group, f in product(groups, LOADS)
        }
        yield f"figures-{boxes}-errors.png", plot_boxes(errors, len(LOADS), title, "percent error")
        scores = {
            _name(f, group): _only(experiment.samples(scenario, f, group), (TRUTH, *methods))
            for group, f in product(GROUPS if scenario == 2 else [ALL], LOADS)
        }
        yield (
            f"figures-{histograms}-scores.png",
            plot_histograms(scores, len(LOADS), title, (1, 10)),
        )


def _name(f: int, group: str) -> str:
    return f"f = {f}" if group == ALL else f"f = {f}, {group}"


def _only(samples: dict[str, Floats], names: tuple[str, ...]) -> pd.DataFrame:
    return pd.DataFrame({name: samples[name] for name in names})


def _reviews_by_group(experiment: Experiment, scenario: int) -> pd.Series[int]:
    case = experiment.case(scenario, LOADS[0]).case
    rows = pd.concat(case.draw(seed).seen.to_frame() for seed in case.seeds)
    pairs = rows["item_group"] + " paper, " + rows["judge_group"] + " judge"
    return pairs.value_counts().sort_index()
