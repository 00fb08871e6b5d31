"""The paper's tables and figures."""

from typing import Any

import pandas as pd

from sdrank.experiments.paired import mean_interval
from sdrank.experiments.papers.phule.experiment import (
    BFLP,
    COMPLETED,
    LARGE,
    MEAN,
    MIT,
    OPLP,
    OTHER_TOPS,
    SYNTHETIC,
    TOP,
    VARIANTS,
    Experiment,
)


def tables_and_figures(experiment: Experiment) -> dict[str, Any]:
    """Each figure goes with the table that it is drawn from."""
    from sdrank.experiments.plots import budgets as plots

    curves, finals, ranks = experiment
    at_top = finals[finals["top"] == TOP]
    means = pd.concat(_means(at_top, name, "file", "method") for name in ("ndcg", "quality"))
    large, variant = means["file"].isin(LARGE), means["method"].isin(VARIANTS)
    curves = curves[~curves["file"].isin(LARGE) & ~curves["method"].isin(VARIANTS)]
    by_budget = _means(curves, "ndcg", "file", "method", "budget")
    tops = dict.fromkeys(means["file"], TOP)
    first = ranks[ranks["trial"] == 0].drop(columns="trial")
    scattered = first[first["file"].isin(SYNTHETIC) & first["method"].isin([MEAN, OPLP, BFLP])]
    tables = {
        "trials": finals,
        "table-1": table_1(finals),
        "figure-2": means[~large & ~variant],
        "figure-3": scattered,
        "figure-4": by_budget,
        "500-candidates": means[large],
    }
    figures = {
        "figure-2": plots.plot_method_means(means[~large & ~variant], TOP),
        "figure-3": plots.plot_ranks(scattered, tops, MEAN),
        "figure-4": plots.plot_budget_curves(by_budget, tops),
        "500-candidates": plots.plot_method_means(means[large], TOP),
    }
    if (ranks["file"] == MIT).any():
        shown = first["method"].isin([MEAN, MEAN + COMPLETED, OPLP, BFLP])
        tables["bflp-variants"] = means[
            variant | (means["file"] == MIT) & (means["method"] == BFLP)
        ]
        tables["table-2"] = table_2(ranks).reset_index()
        tables["figure-5"] = first[shown & (first["file"] == MIT) & (first["true_rank"] <= 10)]
        figures["figure-5"] = plots.plot_true_top(tables["figure-5"], 10)
    named = {f"{name}.csv": table for name, table in tables.items()}
    return named | {f"{name}.png": figure for name, figure in figures.items()}


def _means(trials: pd.DataFrame, measure: str, *by: str) -> pd.DataFrame:
    """The interval for each mean over the trials."""
    interval = mean_interval(trials.groupby(list(by), sort=False)[measure])
    return pd.DataFrame(interval._asdict()).reset_index().assign(measure=measure)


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
    places |= {f"beyond {place}": rows["rank"] > place for place in (20, 25, 40, 50, 60, 70, 100)}
    counts = pd.DataFrame(places).groupby([rows["method"], rows["trial"]], sort=False).sum()
    counts["share of trials with all in the top 20"] = counts["beyond 20"] == 0
    return counts.groupby("method", sort=False).mean()
