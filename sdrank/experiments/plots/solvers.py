"""Plots of the table that `formulations` returns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from sdrank.experiments.formulation_study import ALIKE
from sdrank.experiments.timing import SOLVED
from sdrank.io.plot_style import MARKERS, PALETTE, house_style, label, new_grid

MOST_TICKS = 6
Styles = Mapping[str, Mapping[str, Any]]


@house_style
def plot_formulations(table: pd.DataFrame) -> Figure:
    """Scaling curves by size and by step, and Dolan and Moré's performance profiles.

    No panel mixes models or starts, and only a curve by step mixes steps.
    """
    panels = [
        (curve, rows, by)
        for curve, by in (("reviews", ALIKE), ("step", ["model", "start"]), ("profile", ALIKE))
        for _, rows in table.groupby(by, sort=False)
        if curve == "profile" or rows[curve].nunique() > 1
    ]
    columns = min(len(panels), 3)
    lines = -(-len(panels) // columns)
    figure, grid = new_grid(lines, columns, width=4.2 * columns + 1.6, height=3.8 * lines)
    styles = {
        solver: {"color": PALETTE[number % len(PALETTE)], "marker": MARKERS[number % len(MARKERS)]}
        for number, solver in enumerate(table["solver"].unique())
    }
    for axes, (curve, rows, by) in zip(grid, panels, strict=False):
        if curve == "profile":
            _profile(axes, rows, styles)
        else:
            _scaling(axes, rows, curve, styles)
        shared = ", ".join(f"{name} {rows[name].iloc[0]}" for name in by).removeprefix("model ")
        title = "Performance profile" if curve == "profile" else f"Time by {curve}"
        axes.set_title(f"{title}\n{label(shared, 48)}")
        if not any(np.size(line.get_xdata()) for line in axes.lines):
            axes.text(0.5, 0.5, "No solver finished.", ha="center", transform=axes.transAxes)
            axes.set(xscale="linear", yscale="linear", xticks=[], yticks=[])
    for axes in grid[len(panels) :]:
        axes.remove()
    keys = [Line2D([], [], **style) for style in styles.values()]  # type: ignore[arg-type]
    figure.legend(keys, map(label, styles), loc="outside right center")
    return figure


def _profile(axes: Axes, rows: pd.DataFrame, styles: Styles) -> None:
    """A bound or an approximation is no optimum, so it is neither drawn nor the fastest."""
    problem = ["file", "seed"]
    solved = rows[rows["status"].isin(SOLVED)]
    seconds = solved["seconds"].clip(1e-4)
    slower = seconds / seconds.groupby([solved[name] for name in problem]).transform("min")
    slowest, problems = 2 * slower.to_numpy().max(initial=1), len(rows.drop_duplicates(problem))
    for solver, ratios in slower.groupby(solved["solver"], sort=False):
        share = np.arange(len(ratios) + 1) / problems
        style = {"where": "post", "markevery": slice(1, -1), **styles[str(solver)]}
        axes.step([1, *np.sort(ratios), slowest], [*share, share[-1]], **style)
    axes.set(
        xscale="log",
        xlabel="time, as a multiple of the fastest",
        ylabel="share of problems solved to the optimum",
    )


def _scaling(axes: Axes, rows: pd.DataFrame, curve: str, styles: Styles) -> None:
    """Geometric means, only where no run hit a limit: dropping those would flatter the solver."""
    finished = rows["status"].isin([*SOLVED, "approximate", "lower bound"])
    logs = rows.assign(log=np.log(rows["seconds"].clip(1e-4).where(finished)))
    for solver, own in logs.groupby("solver", sort=False):
        times = np.exp(own.groupby(curve)["log"].agg(lambda log: log.mean(skipna=False)).dropna())
        axes.plot(times.index, times.to_numpy(), **styles[str(solver)])
    axes.set(xlabel=curve, ylabel="seconds", xscale="log", yscale="log")
    if len(measured := rows[curve].unique()) <= MOST_TICKS:
        axes.set_xticks(measured, [f"{value:g}" for value in measured])
        axes.set_xticks([], minor=True)
    if curve == "step":
        axes.invert_xaxis()
