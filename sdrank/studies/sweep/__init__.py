"""Studies: a grid over generators, models, parameters and seeds."""

from sdrank.studies.sweep.definition import Study
from sdrank.studies.sweep.files import load_study
from sdrank.studies.sweep.results import StudyResult
from sdrank.studies.sweep.running import run_study

__all__ = ["Study", "StudyResult", "load_study", "run_study"]
