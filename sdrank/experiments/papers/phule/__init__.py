"""The experiments of Phule, Vashishtha and Rajkumar (2023), with their claims."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from sdrank.experiments.papers.phule.claims import check_claims
from sdrank.experiments.papers.phule.experiment import Experiment, studies
from sdrank.experiments.papers.phule.outputs import tables_and_figures
from sdrank.experiments.results import StudyResult

__all__ = ["report", "studies"]


def report(results: Sequence[StudyResult]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A row for each claim, and the paper's tables and figures by file name."""
    experiment = Experiment.of(results)
    return check_claims(experiment), tables_and_figures(experiment)
