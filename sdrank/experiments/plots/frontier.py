"""Accuracy against group bias, as a model's parameters vary."""

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sdrank.experiments.measures import MEASURES
from sdrank.io.plot_style import GREY, INK, MARKERS, PALETTE, house_style, label, new_grid

Points = Mapping[str, Mapping[str, object]]


@house_style
def plot_frontier(frontier: pd.DataFrame, swept: Points, accuracy: str, fairness: str) -> Figure:
    """A panel a case. `swept` has each method's parameters; a line follows the first of them."""
    fair = 1 if fairness.endswith("_ratio") else 0
    cases = list(frontier.groupby("case", sort=False))
    columns = min(len(cases), 2 if len(cases) <= 4 else 3)
    rows = -(-len(cases) // columns)
    figure, panels = new_grid(rows, columns, 4.4 * columns + 2.8, 3.8 * rows)
    names = dict.fromkeys(name for name, _, _ in _series(frontier, swept))
    # Eleven markers against ten colours keep the first 110 series distinct.
    looks = dict(zip(names, zip(cycle(PALETTE), cycle((*MARKERS, "h"))), strict=False))
    for axes, (case, table) in zip(panels, cases, strict=False):
        axes.axvline(fair, color=GREY, linewidth=1)
        for name, along, points in _series(table, swept):
            colour, marker = looks[name]
            (line,) = axes.plot(
                points[fairness], points[accuracy], marker, color=colour, label=name
            )
            line.set(**({"linestyle": "-"} if along else {"zorder": 3, "markersize": 6}))
            if along and len(names) <= 4:
                _name_ends(axes, points, [fairness, accuracy])
        if "efficient" in table:
            _ring(axes, table[table["efficient"]])
        group = label(table["group"].iloc[0], 24)
        axes.set(title=label(case, 60), ylabel=MEASURES[accuracy].title.format("k"))
        axes.set_xlabel(f"{group}: {MEASURES[fairness].title}")
        # Methods that differ only by rounding must not be drawn far apart.
        axes.update_datalim([(fair, table[accuracy].mean() * share) for share in (0.99, 1.01)])
        axes.margins(0.1)
    for axes in panels[len(cases) :]:
        axes.remove()
    entries = {str(line.get_label()): line for axes in figure.axes for line in axes.lines[1:]}
    figure.legend(entries.values(), entries.keys(), loc="outside right upper", fontsize=8)
    return figure


def _series(table: pd.DataFrame, swept: Points) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each line's name, the parameter that varies along it, and its points."""
    for model, rows in table.groupby("model", sort=False):
        points = [swept[method] for method in rows["method"]]
        along, *fixed = points[0] or [""]
        names = [", ".join([str(model), *(_setting(p, name) for name in fixed)]) for p in points]
        rows = rows.assign(setting=[_setting(point, along) if along else "" for point in points])
        for name, line in rows.groupby(pd.Series(names, rows.index), sort=False):
            yield label(f"{name}, by {along}" if along else name, 48), along, line


def _name_ends(axes: Axes, points: pd.DataFrame, columns: list[str]) -> None:
    for place in (0, -1)[: len(points)]:
        point = points.iloc[place]
        look: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "fontsize": 7}
        axes.annotate(label(point["setting"]), tuple(point[columns]), (0, 7), **look)


def _ring(axes: Axes, points: pd.DataFrame) -> None:
    look = {"markersize": 10, "markerfacecolor": "none", "markeredgewidth": 0.7}
    axes.plot(points["gap"], points["rmse"], "o", color=INK, label="efficient")[0].set(**look)


def _setting(point: Mapping[str, object], name: str) -> str:
    value = point[name]
    return f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
