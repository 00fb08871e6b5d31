"""Studies: a grid over generators, models, parameters and seeds."""

from sdrank.experiments.results import StudyResult, run_study
from sdrank.experiments.study import Study
from sdrank.experiments.study_files import load_study

__all__ = ["Study", "StudyResult", "load_study", "run_study"]
