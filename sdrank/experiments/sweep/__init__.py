"""Studies: a grid over generators, models, parameters and seeds."""

from sdrank.experiments.sweep.definition import Study
from sdrank.experiments.sweep.files import load_study
from sdrank.experiments.sweep.results import StudyResult
from sdrank.experiments.sweep.running import run_study

__all__ = ["Study", "StudyResult", "load_study", "run_study"]
