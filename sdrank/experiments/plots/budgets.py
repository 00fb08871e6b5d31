"""Plots that compare ranking methods: by budget, by rank, and side by side."""

from collections.abc import Mapping
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sdrank.experiments.measures import MEASURES
from sdrank.io.plot_style import (
    BLUE,
    GREEN,
    GREY,
    MARKERS,
    PALETTE,
    RED,
    house_style,
    label,
    new_grid,
)

# More points than this make a vector file slow to open.
MOST_VECTOR_POINTS = 2_000
DODGE = 0.07
# After few trials a t interval runs far past what a measure can be.
RANGES = {"quality": (0, 1), "ndcg": (0, 1), "held_out": (0, 1), "tau": (-1, 1)}


@house_style
def plot_budget_curves(curves: pd.DataFrame, tops: Mapping[str, int]) -> Figure:
    """A panel a file, from the columns file, measure, method, budget, mean, low and high."""
    methods = list(curves["method"].unique())
    figure, panels = _panels(curves["file"].nunique(), 3, 4.8, 4.0, margin=2.0)
    lines = {}
    for axes, (file, rows) in zip(panels, curves.groupby("file", sort=False), strict=True):
        # Each method is moved a little sideways, so that no interval hides another.
        apart = DODGE * max(rows["budget"].max(), 1) / len(methods)
        name = rows["measure"].iloc[0]
        limits = RANGES.get(name, (None, None))
        for method, points in rows.groupby("method", sort=False):
            place = methods.index(method)
            colour, marker = PALETTE[place % len(PALETTE)], MARKERS[place % len(MARKERS)]
            budget = points["budget"] + apart * (place - (len(methods) - 1) / 2)
            (lines[label(method)],) = axes.plot(budget, points["mean"], color=colour, marker=marker)
            low, high = (points[end].clip(*limits) for end in ("low", "high"))
            axes.vlines(budget, low, high, color=colour, alpha=0.45, lw=0.9)
        measure = MEASURES[name].title.format(tops[str(file)])
        axes.set(title=label(Path(str(file)).name), xlabel="budget (extra reviews)", ylabel=measure)
        axes.set_xticks(rows["budget"].unique())
    figure.legend(lines.values(), lines.keys(), loc="outside right center")
    return figure


@house_style
def plot_ranks(
    ranks: pd.DataFrame, tops: Mapping[str, int], baseline: str, columns: int = 3
) -> Figure:
    """A panel a file and method, from the columns file, method, rank and true_rank."""
    groups = ranks.groupby(["file", "method"], sort=False)
    figure, panels = _panels(groups.ngroups, columns, 3.0, 2.9)
    for axes, ((file, method), rows) in zip(panels, groups, strict=True):
        top = tops[str(file)]
        reference, meaning = rows["true_rank"].to_numpy(), "true rank"
        if np.isnan(reference).all():
            reference = groups.get_group((file, baseline))["rank"].to_numpy()
            meaning = f"rank by {label(baseline, 24)}"
        colours = np.where(reference > top, GREY, np.where(rows["rank"] <= top, BLUE, RED))
        many = len(rows) > MOST_VECTOR_POINTS
        axes.scatter(reference, rows["rank"], 2 if many else 9, colours, lw=0, rasterized=many)
        axes.axhline(top + 0.5, color=GREY, lw=0.8, ls="--")
        axes.axvline(top + 0.5, color=GREY, lw=0.8, ls="--")
        title = f"{label(method, 30)}\n{label(Path(str(file)).name, 30)}"
        axes.set(title=title, xlabel=meaning, ylabel="predicted rank")
        axes.locator_params(integer=True)
    figure.suptitle("Blue: kept in the top. Red: left out of it.", x=0.01, ha="left")
    return figure


@house_style
def plot_method_means(means: pd.DataFrame, top: int) -> Figure:
    """A panel a measure and file, from the columns measure, file, method, mean, low and high."""
    groups = means.groupby(["measure", "file"], sort=False)
    figure, panels = _panels(groups.ngroups, means["file"].nunique(), 4.0, 3.0)
    for axes, ((measure, file), rows) in zip(panels, groups, strict=True):
        reach = (rows["high"] - rows["mean"]).fillna(0)
        axes.barh([label(name) for name in rows["method"]], rows["mean"], xerr=reach, color=BLUE)
        axes.set(title=label(file), xlabel=MEASURES[str(measure)].title.format(top), xlim=(0, 1))
        axes.invert_yaxis()
        axes.grid(False, axis="y")
    return figure


@house_style
def plot_true_top(ranks: pd.DataFrame, top: int) -> Figure:
    """Where the true top items are placed, a panel a method, from method, rank and true_rank."""
    groups = ranks[ranks["true_rank"] <= top].groupby("method", sort=False)
    figure, panels = _panels(groups.ngroups, 4, 2.7, 3.2, sharey=True)
    for axes, (method, rows) in zip(panels, groups, strict=True):
        axes.scatter(rows["true_rank"], rows["rank"], color=BLUE)
        axes.axhline(top + 0.5, color=GREEN, ls=":")
        axes.axhline(2 * top + 0.5, color=RED, ls=":")
        axes.set(title=label(method), xlabel="true rank")
    panels[0].set_ylabel(f"predicted rank (lines at {top} and {2 * top})")
    return figure


def _panels(
    count: int, columns: int, width: float, height: float, margin: float = 0.0, sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    """`count` panels of that size in inches, at most `columns` to a row."""
    columns = min(columns, count)
    rows = ceil(count / columns)
    figure, panels = new_grid(rows, columns, columns * width + margin, rows * height, sharey=sharey)
    for unused in panels[count:]:
        unused.remove()
    return figure, panels[:count]
