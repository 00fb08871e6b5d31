"""Accuracy against group bias, as a model's parameters vary."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sdrank.io.plot_style import GREY, INK, MARKERS, PALETTE, house_style, label, new_grid

ACCURACY = {
    "rmse": "RMSE over all items (lower is better)",
    "spearman": "rank correlation with the truth (higher is better)",
}
Swept = Mapping[str, Sequence[str]]


@house_style
def plot_frontier(frontier: pd.DataFrame, swept: Swept, accuracy: str = "rmse") -> Figure:
    """A panel a case. `swept` names each model's parameters; a line follows the first of them."""
    cases = list(frontier.groupby("case", sort=False))
    columns = min(len(cases), 2 if len(cases) <= 4 else 3)
    rows = -(-len(cases) // columns)
    figure, panels = new_grid(rows, columns, 4.4 * columns + 2.8, 3.8 * rows)
    names = dict.fromkeys(name for name, _, _ in _series(frontier, swept))
    # Eleven markers against ten colours keep the first 110 series distinct.
    looks = dict(zip(names, zip(cycle(PALETTE), cycle((*MARKERS, "h"))), strict=False))
    for axes, (case, table) in zip(panels, cases, strict=False):
        axes.axvline(0, color=GREY, linewidth=1)
        for name, along, points in _series(table, swept):
            colour, marker = looks[name]
            (line,) = axes.plot(points["gap"], points[accuracy], marker, color=colour, label=name)
            line.set(**({"linestyle": "-"} if along else {"zorder": 3, "markersize": 6}))
            if along and len(names) <= 4:
                _name_ends(axes, points, accuracy, along)
        if accuracy == "rmse":
            _ring(axes, table[table["efficient"]])
        group = label(table["group"].iloc[0], 24)
        axes.set(title=label(case, 60), ylabel=ACCURACY[accuracy])
        axes.set_xlabel(f"mean error of {group}, less that of the others")
        # Methods that differ only by rounding must not be drawn far apart.
        axes.update_datalim([(0, table[accuracy].mean() * share) for share in (0.99, 1.01)])
        axes.margins(0.1)
    for axes in panels[len(cases) :]:
        axes.remove()
    entries = {str(line.get_label()): line for axes in figure.axes for line in axes.lines[1:]}
    figure.legend(entries.values(), entries.keys(), loc="outside right upper", fontsize=8)
    return figure


def _series(table: pd.DataFrame, swept: Swept) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each line's name, the parameter that varies along it, and its points."""
    for model, rows in table.groupby("model", sort=False):
        along, *fixed = swept[str(model)] or [""]
        names = pd.Series(str(model), rows.index)
        for parameter in fixed:
            names += f", {parameter}=" + rows[parameter].map(_short)
        for name, points in rows.groupby(names, sort=False):
            yield label(f"{name}, by {along}" if along else name, 48), along, points


def _name_ends(axes: Axes, points: pd.DataFrame, accuracy: str, along: str) -> None:
    for place in (0, -1)[: len(points)]:
        point = points.iloc[place]
        axes.annotate(
            label(f"{along}={_short(point[along])}"),
            (point["gap"], point[accuracy]),
            (0, 7),
            textcoords="offset points",
            ha="center",
            fontsize=7,
        )


def _ring(axes: Axes, points: pd.DataFrame) -> None:
    look = {"markersize": 10, "markerfacecolor": "none", "markeredgewidth": 0.7}
    axes.plot(points["gap"], points["rmse"], "o", color=INK, label="efficient")[0].set(**look)


def _short(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
