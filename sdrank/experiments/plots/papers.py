"""The two papers' figures, each with its file's name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product

import pandas as pd
from matplotlib.figure import Figure

from sdrank.experiments.cases import ALL, TRUTH, Runs
from sdrank.experiments.plots.budgets import (
    plot_budget_curves,
    plot_method_means,
    plot_ranks,
    plot_true_top,
)
from sdrank.experiments.plots.samples import plot_boxes, plot_histograms, plot_shares
from sdrank.metrics import percentage_error


def goel_figures(
    case: Callable[[int, int], Runs], loads: Sequence[int], methods: Mapping[int, list[str]]
) -> Iterator[tuple[str, Figure]]:
    """Figures 1 to 14, from the case of each scenario and load and the methods of each section."""
    shares = {f"Scenario {n}": _reviews_by_group(case(n, loads[0])) for n in (1, 2)}
    title = "Reviews by the groups of paper and judge"
    yield "figures-01-06-reviews.png", plot_shares(shares, title)
    for section, scenario, boxes, histograms in (
        (5, 1, "02-03", "04-05"),
        (5, 2, "07-08", "09-10"),
        (6, 2, "11-12", "13-14"),
    ):
        groups = list(case(scenario, loads[0]).case.groups)
        title = f"Scenario {scenario}" + (", with the adjusted model" if section == 6 else "")
        errors, scores = {}, {}
        for group, f in product([ALL, *groups], loads):
            name = f"f = {f}" if group == ALL else f"f = {f}, {group}"
            table = case(scenario, f).samples(group)[[TRUTH, *methods[section]]]
            if group != ALL:
                truth = table[TRUTH].to_numpy()
                errors[name] = table.iloc[:, 1:].apply(percentage_error, truth=truth, raw=True)
            # The groups of scenario 1 are alike, so their scores are drawn together.
            if (group == ALL) == (scenario == 1):
                scores[name] = table
        yield f"figures-{boxes}-errors.png", plot_boxes(errors, len(loads), title, "percent error")
        figure = plot_histograms(scores, len(loads), title, (1, 10))
        yield f"figures-{histograms}-scores.png", figure


def phule_figures(tables: Mapping[str, pd.DataFrame], top: int) -> Iterator[tuple[str, Figure]]:
    """The figure for each table that has one."""
    tops = dict.fromkeys(tables["figure-2"]["file"], top)
    yield "figure-2.png", plot_method_means(tables["figure-2"], top)
    yield "figure-3.png", plot_ranks(tables["figure-3"], tops, "")
    yield "figure-4.png", plot_budget_curves(tables["figure-4"], tops)
    yield "500-candidates.png", plot_method_means(tables["500-candidates"], top)
    if "figure-5" in tables:
        yield "figure-5.png", plot_true_top(tables["figure-5"], 10)


def _reviews_by_group(runs: Runs) -> "pd.Series[int]":
    rows = pd.concat(runs.case.dataset.split(0, seed).seen.to_frame() for seed in runs.case.seeds)
    pairs = rows["item_group"] + " paper, " + rows["judge_group"] + " judge"
    return pairs.value_counts().sort_index()
