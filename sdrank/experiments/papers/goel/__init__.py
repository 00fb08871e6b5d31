"""The experiments of Goel's paper on the Separation-Deviation model, with their claims."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from sdrank.experiments.papers.goel.claims import check_claims
from sdrank.experiments.papers.goel.experiment import Experiment, studies
from sdrank.experiments.papers.goel.figures import draw_figures
from sdrank.experiments.results import StudyResult

__all__ = ["report", "studies"]


def report(results: Sequence[StudyResult]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A row for each claim, and the paper's tables and figures by file name."""
    first, second, at_random = results
    experiment = Experiment({1: first, 2: second}, at_random)
    tables = {
        "errors.csv": experiment.errors,
        "anova.csv": experiment.anova,
        "tukey.csv": experiment.tukey,
        "figure-15.csv": experiment.figure_15,
    }
    return check_claims(experiment), tables | dict(draw_figures(experiment))
