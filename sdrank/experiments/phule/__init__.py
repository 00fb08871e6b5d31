"""The experiments of Phule, Vashishtha and Rajkumar (2023), with their claims."""

from os import PathLike

import pandas as pd

from sdrank.experiments.folders import make_folder
from sdrank.experiments.phule.claims import check_claims
from sdrank.experiments.phule.experiment import choose_datasets, run_experiment
from sdrank.experiments.phule.outputs import write_outputs

TRIALS = 100
QUICK_TRIALS = 2


def reproduce_phule(
    folder: str | PathLike[str],
    *,
    quick: bool = False,
    mit: str | PathLike[str] | None = None,
    workers: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Write the paper's figures and tables to `folder`, and return a row for each claim.

    `mit` is the path of the MIT interview scores, without which that part is left out.
    """
    datasets = choose_datasets(mit)
    folder = make_folder(folder)
    experiment = run_experiment(datasets, QUICK_TRIALS if quick else TRIALS, seed, workers)
    write_outputs(experiment, folder)
    return check_claims(experiment)
