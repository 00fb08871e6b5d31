"""The experiments of Goel's paper on the Separation-Deviation model, with their claims."""

from os import PathLike

import pandas as pd

from sdrank.experiments.folders import make_folder, save_figure
from sdrank.experiments.goel.claims import check_claims
from sdrank.experiments.goel.experiment import run_experiment
from sdrank.experiments.goel.figures import draw_figures
from sdrank.io.output import write_table

TRIALS = 40
QUICK_TRIALS = 4


def reproduce_goel(
    folder: str | PathLike[str], *, quick: bool = False, workers: int | None = None, seed: int = 0
) -> pd.DataFrame:
    """Write the paper's figures and tables to `folder`, and return a row for each claim."""
    folder = make_folder(folder)
    experiment = run_experiment(QUICK_TRIALS if quick else TRIALS, seed, workers)
    tables = {
        "errors": experiment.errors,
        "anova": experiment.anova,
        "tukey": experiment.tukey,
        "figure-15": experiment.figure_15,
    }
    for name, table in tables.items():
        write_table(table, folder / f"{name}.csv")
    for name, figure in draw_figures(experiment):
        save_figure(figure, folder / f"{name}.png")
    return check_claims(experiment)
