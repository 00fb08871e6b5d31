"""Samples side by side. Each panel is a DataFrame with a column a method."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sdrank.io.plot_style import FAINT, GREY, INK, PALETTE, house_style, label, new_grid

Panels = Mapping[str, pd.DataFrame]
# Methods often coincide, so each line is thinner than the one that it may cover.
_WIDTHS = (4.6, 3.0, 1.8, 1.1, 0.6)


@house_style
def plot_boxes(panels: Panels, columns: int, title: str, unit: str) -> Figure:
    """Quartiles, with whiskers to the 5th and 95th percentiles."""
    rows = -(-len(panels) // columns)
    figure, grid = new_grid(
        rows, columns, 3.3 * columns, 2.2 * rows + 0.5, sharex=True, sharey=True
    )
    for axes, (name, table) in zip(grid, panels.items(), strict=False):
        axes.axvline(0, color=GREY, linewidth=1)
        drawn = axes.boxplot(
            table.to_numpy(),
            orientation="horizontal",
            whis=(5, 95),
            showfliers=False,
            patch_artist=True,
            widths=0.6,
            manage_ticks=False,
            medianprops={"color": INK},
        )
        for box, colour in zip(drawn["boxes"], PALETTE, strict=False):
            box.set(facecolor=(colour, 0.5), edgecolor=colour)
        axes.set_yticks(range(1, table.shape[1] + 1), map(label, table.columns))
        axes.set(title=label(name), ylim=(table.shape[1] + 0.6, 0.4))
    figure.suptitle(label(title, 80))
    figure.supxlabel(f"{unit} (whiskers at the 5th and 95th percentiles)", fontsize=9)
    return figure


@house_style
def plot_histograms(panels: Panels, columns: int, title: str, scale: tuple[float, float]) -> Figure:
    """Each panel's first column is filled, and the others are outlined over it."""
    rows = -(-len(panels) // columns)
    figure, grid = new_grid(rows, columns, 3.3 * columns, 2.2 * rows + 0.9, sharex=True)
    edges = np.linspace(*scale, 19)
    for axes, (name, table) in zip(grid, panels.items(), strict=False):
        first, *others = (np.histogram(table[column], edges)[0] for column in table)
        axes.stairs(first, edges, fill=True, color=FAINT)
        for counts, colour, width in zip(others, PALETTE, _WIDTHS, strict=False):
            axes.stairs(counts, edges, color=colour, linewidth=width)
        axes.set_title(label(name))
        axes.grid(False)
    for axes in grid[::columns]:
        axes.set_ylabel("items")
    for axes in grid[-columns:]:
        axes.set_xlabel("score")
    names = [label(column) for column in table]
    figure.legend(grid[0].patches, names, loc="outside lower center", ncols=len(names))
    figure.suptitle(label(title, 80))
    return figure


@house_style
def plot_shares(panels: Mapping[str, pd.Series[int]], title: str) -> Figure:
    """A pie a panel."""
    figure, grid = new_grid(1, len(panels), 5.2 * len(panels), 3.6)
    for axes, (name, counts) in zip(grid, panels.items(), strict=True):
        names = [f"{label(part)}: {count / counts.sum():.0%}" for part, count in counts.items()]
        axes.pie(counts, labels=[text.replace(", ", ",\n") for text in names], startangle=30)
        axes.set_xlim(-2, 2)  # room for the labels
        axes.set_title(label(name), loc="center")
    figure.suptitle(label(title, 80))
    return figure
