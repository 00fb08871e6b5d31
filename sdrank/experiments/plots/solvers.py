"""Plots of the table that `formulations` returns."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sdrank.io.plot_style import MARKERS, PALETTE, house_style, label, new_grid

MOST_TICKS = 6


@house_style
def plot_formulations(table: pd.DataFrame) -> Figure:
    """Scaling curves by size and by step, and Dolan and Moré's performance profile."""
    curves = [name for name in ("reviews", "step") if table[name].nunique() > 1] or ["reviews"]
    figure, axes = new_grid(1, len(curves) + 1, width=4.2 * len(curves) + 5.6, height=4)
    finished = table[table["status"].isin(["optimal", "approximate", "lower bound"])]
    problem = ["file", "model", "step"]
    problems = len(table.drop_duplicates(problem))
    exact = table[table["status"] == "optimal"]
    slower = exact["seconds"] / exact.groupby(problem)["seconds"].transform("min")
    slowest = 2 * slower.to_numpy().max(initial=1)
    for number, solver in enumerate(table["solver"].unique()):
        style: dict[str, Any] = {
            "color": PALETTE[number % len(PALETTE)],
            "marker": MARKERS[number % len(MARKERS)],
        }
        for curve, panel in zip(curves, axes, strict=False):
            times = _typical_seconds(table, finished, solver, curve)
            panel.plot(times.index, times.to_numpy(), **style)
        ratios = np.sort(slower[exact["solver"] == solver].to_numpy())
        share = np.arange(len(ratios) + 1) / problems
        axes[-1].step(
            [1, *ratios, slowest],
            [*share, share[-1]],
            where="post",
            label=label(solver),
            markevery=slice(1, -1),
            **style,
        )
    for curve, panel in zip(curves, axes, strict=False):
        _label_curve(panel, curve, table[curve].unique().tolist())
    axes[-1].set(
        title="Performance profile",
        xscale="log",
        xlabel="time, as a multiple of the fastest",
        ylabel="share of problems solved to the optimum",
    )
    figure.legend(loc="outside right center")
    return figure


def _typical_seconds(
    table: pd.DataFrame, finished: pd.DataFrame, solver: str, curve: str
) -> "pd.Series[float]":
    """Geometric means, only where no run hit a limit: dropping those would flatter the solver."""
    seconds = finished[finished["solver"] == solver].groupby(curve)["seconds"]
    asked = table[table["solver"] == solver].groupby(curve).size()
    typical = seconds.agg(lambda times: np.exp(np.log(times).mean()))
    return typical[seconds.size() == asked.reindex(typical.index)]


def _label_curve(panel: Axes, curve: str, measured: list[float]) -> None:
    title = "Time by size" if curve == "reviews" else "Time by fineness of the grid"
    panel.set(title=title, xlabel=curve, ylabel="seconds")
    if not any(np.size(line.get_xdata()) for line in panel.lines):
        panel.text(0.5, 0.5, "No solver finished.", ha="center", transform=panel.transAxes)
        panel.set(xticks=[], yticks=[])
        return
    panel.set(xscale="log", yscale="log")
    if len(measured) <= MOST_TICKS:
        panel.set_xticks(measured, [f"{value:g}" for value in measured])
        panel.set_xticks([], minor=True)
    if curve == "step":
        panel.invert_xaxis()
