"""Plots for a paper or a slide. Each takes one of a result's tables and returns a figure."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sdrank.data.errors import InputError, some
from sdrank.io.plot_style import (
    AMBER,
    BLUE,
    GREY,
    INK,
    MUTED,
    house_style,
    label,
    new_figure,
)

_WIDTH = 9.6
_NAMED_ITEMS = 50
_NAMED_JUDGES = 24
_MOST_POINTS = 600
_LEGEND: dict[str, Any] = {"loc": "outside upper left", "ncols": 3}


@house_style
def plot_ranking(table: pd.DataFrame, top: int | None = None) -> Figure:
    """The scores of `result.table`, with any intervals, and the cut line after rank `top`.

    Up to 50 items are named; more make a curve. Categories are ranked apart, so give one.
    """
    rated = _rows_with(table, "score", "rank", "item").sort_values("rank", kind="stable")
    if "category" in rated and rated["category"].nunique() > 1:
        raise InputError(
            "Each category has its own ranking.",
            "Plot one: table[table.category == name].",
            code="several-categories",
        )
    inside = 0 if top is None else int((rated["rank"] <= top).sum())
    cut = inside + 0.5 if 0 < inside < len(rated) else None
    draw = _named_scores if len(rated) <= _NAMED_ITEMS else _score_curve
    figure = draw(rated, cut)
    figure.legend(**_LEGEND)
    return figure


def _named_scores(rated: pd.DataFrame, cut: float | None) -> Figure:
    figure, axes = _named_rows(rated["item"])
    row = np.arange(1, len(rated) + 1)
    if "low" in rated:
        axes.hlines(row, rated["low"], rated["high"], BLUE, lw=5, alpha=0.25, label="90% range")
    axes.plot(rated["score"], row, "o", color=BLUE, label="Score")
    if cut:
        axes.axhline(cut, color=INK, ls="--", lw=1, label="Cut line")
    axes.set_xlabel("Score")
    return figure


def _score_curve(rated: pd.DataFrame, cut: float | None) -> Figure:
    figure, axes = new_figure(_WIDTH, 2.9)
    place = np.unique(np.linspace(1, len(rated), _MOST_POINTS).round().astype(int))
    shown = rated.iloc[place - 1]
    if "low" in rated:
        band = shown["low"], shown["high"]
        axes.fill_between(place, *band, step="mid", color=BLUE, alpha=0.2, lw=0, label="90% range")
    axes.plot(place, shown["score"], color=BLUE, label="Score")
    if cut:
        axes.axvline(cut, color=INK, ls="--", lw=1, label="Cut line")
    axes.set(xlabel="Place in the ranking", ylabel="Score")
    axes.margins(x=0.01)
    return figure


@house_style
def plot_movers(movers: pd.DataFrame, top: int | None = None, most: int = 10) -> Figure:
    """The longest moves in `result.movers`, up and down. Those across the cut line come first."""
    rated = _rows_with(movers, "rank", "mean_rank", "gain", "item")
    line = (top or 0) + 0.5
    stays = (rated["rank"] - line) * (rated["rank"] + rated["gain"] - line) > 0
    movers = rated.iloc[np.lexsort((-rated["gain"].abs(), stays))]
    if movers["gain"].any():
        movers = movers[movers["gain"] != 0]
    movers = movers.groupby(movers["gain"] > 0).head(max(most // 2, 1))
    movers = movers.sort_values(["mean_rank", "rank"])
    gain = movers["gain"].to_numpy()
    figure, axes = _named_rows(movers["item"])
    row = np.arange(1, len(movers) + 1)
    before, after = (movers[name].to_numpy(float) for name in ("mean_rank", "rank"))
    axes.hlines(row, before, after, np.where(gain > 0, BLUE, AMBER).tolist(), lw=2, alpha=0.5)
    axes.plot(before, row, "o", color=MUTED, mfc="white", label="Rank by the plain mean")
    for moved, marker, colour, name in (gain > 0, "<", BLUE, "up"), (gain < 0, ">", AMBER, "down"):
        if moved.any():
            axes.plot(after[moved], row[moved], marker, color=colour, ms=7, label=f"Moved {name}")
    if top is not None and top < rated["rank"].max():
        axes.axvline(top + 0.5, color=INK, ls="--", lw=1, label="Cut line")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("Rank (1 is best)")
    figure.legend(**_LEGEND | {"ncols": 4})
    return figure


@house_style
def plot_judges(judges: pd.DataFrame) -> Figure:
    """Each of `result.judges` by severity and agreement, with the outermost named.

    Where most judges share too few items to measure agreement, it shows severity alone.
    """
    scored = _rows_with(judges, "severity", "judge", "reviews")
    known = scored.dropna(subset="agreement")
    if len(scored) / 2 <= len(known) <= _MOST_POINTS:
        figure, axes = new_figure(_WIDTH, 3.0)
        _judges_as_points(axes, known)
    elif len(scored) <= _NAMED_JUDGES:
        scored = scored.sort_values("severity", ascending=False, kind="stable")
        figure, axes = _named_rows(scored["judge"])
        axes.barh(range(1, len(scored) + 1), scored["severity"], 0.6, color=BLUE, alpha=0.6)
    else:
        figure, axes = new_figure(_WIDTH, 2.6)
        axes.hist(scored["severity"], bins=min(40, len(scored) // 3), color=BLUE, alpha=0.6)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_ylabel("Judges")
    axes.axvline(0, color=GREY, lw=1)
    axes.set_xlabel("Severity in points: generous to the left, harsh to the right")
    return figure


def _judges_as_points(axes: Axes, judges: pd.DataFrame) -> None:
    severity, agreement = judges["severity"], judges["agreement"]
    doubted = judges.get("kind", pd.Series("follows", judges.index)) != "follows"
    axes.scatter(
        severity,
        agreement,
        s=12 + 40 * judges["reviews"] / judges["reviews"].max(),
        c=np.where(doubted, AMBER, BLUE).tolist(),
        alpha=0.75,
        linewidths=0,
    )
    reach = 1.25 * severity.abs().max() or 1
    floor = min(agreement.min() - 0.15, 0.5)
    axes.set(
        xlim=(-reach, reach), ylim=(floor, 1 + (1 - floor) / 8), ylabel="Agreement with the others"
    )
    named: list[tuple[float, float]] = []
    for row in agreement.argmin(), severity.argmax(), severity.argmin(), *np.flatnonzero(doubted):
        judge, x, y = judges[["judge", "severity", "agreement"]].to_numpy()[row]
        if all(abs(x - a) > reach / 3 or abs(y - b) > (1 - floor) / 12 for a, b in named):
            named.append((x, y))
            name = label(judge, 22)
            axes.annotate(name, (x, y), (0, 6), textcoords="offset points", ha="center")


@house_style
def plot_groups(audit: pd.DataFrame, most: int = 12) -> Figure:
    """The largest groups of an audit: their places in the top, or else their average scores."""
    groups = _rows_with(audit, "score", "group", "items").nlargest(most, "items")
    figure, axes = _named_rows(groups["group"], spacing=0.32)
    row = np.arange(1, len(groups) + 1)
    if "places" in groups:
        axes.barh(row, groups["places"], 0.55, color=BLUE, alpha=0.45, label="Places won")
        marks = groups["places_by_size"]
        axes.plot(marks, row, "|", color=INK, ms=15, mew=2, label="In proportion to its size")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlabel("Places")
        by_mean = groups.get("places_by_mean")
    else:
        axes.plot(groups["score"], row, "o", color=BLUE, ms=8, label="Average score")
        axes.set_xlabel("Score")
        by_mean = groups.get("mean")
    if by_mean is not None:
        axes.plot(by_mean, row, "o", color=MUTED, mfc="white", label="By the plain mean")
    figure.legend(**_LEGEND)
    return figure


def _named_rows(names: pd.Series[str], spacing: float = 0.22) -> tuple[Figure, Axes]:
    """A figure with a row for each name, numbered from 1 at the top."""
    figure, axes = new_figure(_WIDTH, 0.95 + spacing * len(names))
    axes.set_yticks(range(1, len(names) + 1), [label(name, 32) for name in names])
    axes.set_ylim(len(names) + 0.6, 0.4)
    axes.tick_params(axis="y", length=0, labelcolor=INK)
    axes.grid(False, axis="y")
    axes.spines["left"].set_visible(False)
    return figure, axes


def _rows_with(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The rows that have a value in each of the columns."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            "A plot takes a table, such as result.table or result.judges.", code="bad-value"
        )
    if lacking := [name for name in columns if name not in table]:
        raise InputError(
            f"This plot needs a table with the column {some(lacking)}.", code="missing-column"
        )
    rows = table.dropna(subset=list(columns)).reset_index(drop=True)
    if rows.empty:
        raise InputError(
            f"There is nothing to plot: no row has {' and '.join(columns[:2])}.",
            code="nothing-to-plot",
        )
    return rows
