"""The paper's tables and figures."""

from pathlib import Path

import pandas as pd

from sdrank.experiments.comparison.summary import budget_curve
from sdrank.experiments.folders import save_figure
from sdrank.experiments.paired import mean_interval
from sdrank.experiments.phule.experiment import (
    BFLP,
    COMPLETED,
    LARGE,
    MEAN,
    MIT,
    OPLP,
    OTHER_TOPS,
    SYNTHETIC,
    TOP,
    Experiment,
)
from sdrank.io.output import write_table


def write_outputs(experiment: Experiment, folder: Path) -> None:
    """Each figure goes with the table that it is drawn from."""
    from sdrank.experiments.plots import budgets as plots

    curves, finals, ranks = experiment
    means = method_means(finals[finals["top"] == TOP])
    large = means["file"].isin(LARGE)
    by_budget = pd.concat(
        budget_curve(rows, "ndcg").assign(file=file, measure="ndcg")
        for file, rows in curves[~curves["file"].isin(LARGE)].groupby("file", sort=False)
    )
    first = ranks[ranks["trial"] == 0].drop(columns="trial")
    scattered = first[first["file"].isin(SYNTHETIC) & first["method"].isin([MEAN, OPLP, BFLP])]
    tables = {
        "trials": finals,
        "table-1": table_1(finals),
        "figure-2": means[~large],
        "figure-3": scattered,
        "figure-4": by_budget,
        "500-candidates": means[large],
    }
    figures = {
        "figure-2": plots.plot_method_means(means[~large], TOP),
        "figure-3": plots.plot_ranks(scattered, TOP, MEAN),
        "figure-4": plots.plot_budget_curves(by_budget, TOP),
        "500-candidates": plots.plot_method_means(means[large], TOP),
    }
    if (ranks["file"] == MIT).any():
        shown = first["method"].isin([MEAN, MEAN + COMPLETED, OPLP, BFLP])
        tables["table-2"] = table_2(ranks).reset_index()
        tables["figure-5"] = first[shown & (first["file"] == MIT) & (first["true_rank"] <= 10)]
        figures["figure-5"] = plots.plot_true_top(tables["figure-5"], 10)
    for name, table in tables.items():
        write_table(table, folder / f"{name}.csv")
    for name, figure in figures.items():
        save_figure(figure, folder / f"{name}.png")


def method_means(finals: pd.DataFrame) -> pd.DataFrame:
    """A row a measure, file and method, with the interval for the mean over trials."""
    return pd.DataFrame(
        [
            (measure, *key, *mean_interval(rows[measure]))
            for measure in ("ndcg", "quality")
            for key, rows in finals.groupby(["file", "method"], sort=False)
        ],
        columns=["measure", "file", "method", "mean", "low", "high"],
    )


def table_1(finals: pd.DataFrame) -> pd.DataFrame:
    """A row a method, with its mean quality and NDCG on each synthetic model at each other k."""
    columns = {}
    for top in OTHER_TOPS:
        for file in SYNTHETIC:
            rows = finals[(finals["top"] == top) & (finals["file"] == file)]
            for measure in ("quality", "ndcg"):
                by_method = rows.groupby("method", sort=False)[measure]
                columns[f"{measure}@{top}, {file}"] = by_method.mean()
    return pd.DataFrame(columns).reset_index()


def table_2(ranks: pd.DataFrame) -> pd.DataFrame:
    """By method, where the MIT data's true top ten are placed, as means over the trials."""
    rows = ranks[(ranks["file"] == MIT) & (ranks["true_rank"] <= 10)]
    places = {"in the top 10": rows["rank"] <= 10}
    places |= {f"beyond {place}": rows["rank"] > place for place in (20, 25, 40, 60, 100)}
    counts = pd.DataFrame(places).groupby([rows["method"], rows["trial"]], sort=False).sum()
    counts["share of trials with all in the top 20"] = counts["beyond 20"] == 0
    return counts.groupby("method", sort=False).mean()
