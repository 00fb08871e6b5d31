"""Run whatever a study has not finished yet."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike

from sdrank.data.ratings import Ratings
from sdrank.experiments.folders import make_folder
from sdrank.experiments.parallel import run_jobs
from sdrank.experiments.sweep.definition import Case, Study, blaming
from sdrank.experiments.sweep.files import load_study
from sdrank.experiments.sweep.measures import CaseScores
from sdrank.experiments.sweep.results import StudyResult
from sdrank.experiments.sweep.store import Solve, Store, digests, open_store
from sdrank.ranking.ranking import rank_items
from sdrank.ranking.settings import Settings
from sdrank.simulation.draw import simulate
from sdrank.simulation.scenario import LowRank, Scenario

STORE_NAME = "solves.sqlite"
# Enough to outweigh the cost of handing a job over; few enough to spread a wide grid over workers.
SOLVES_A_JOB = 8


@dataclass(frozen=True)
class _Task:
    """One method on one case."""

    place: str
    settings: Settings | None
    key: str


@dataclass(frozen=True)
class _Job:
    scenario: Scenario | LowRank
    seed: int
    tasks: list[_Task]


def run_study(
    study: Study | str | PathLike[str],
    folder: str | PathLike[str] | None = None,
    *,
    workers: int | None = None,
    cluster: str | None = None,
) -> StudyResult:
    """Run a study, or the one in a TOML file, on this machine's cores or on a Dask `cluster`.

    With a `folder`, each trial is saved there as it finishes, and a later run does only what is
    missing. The results do not depend on where, or in how many sittings, the trials ran.
    """
    if not isinstance(study, Study):
        study = load_study(study)
    seeds = range(study.seed, study.seed + study.trials)
    plans = [(case, _tasks(study, case)) for case in study.cases]
    with open_store(None if folder is None else make_folder(folder) / STORE_NAME) as store:
        jobs = [job for case, tasks in plans for job in _jobs(case, tasks, seeds, store)]
        for job, solves in run_jobs(_run, jobs, workers=workers, cluster=cluster, progress="study"):
            store.save(job.seed, solves)
        cases = [
            CaseScores.gather(case, study.methods_for(case), seeds, [store.load(t.key) for t in ts])
            for case, ts in plans
        ]
    total, solved = len(seeds) * sum(len(ts) for _, ts in plans), sum(len(j.tasks) for j in jobs)
    return StudyResult(study, tuple(cases), solved=solved, reused=total - solved)


def _tasks(study: Study, case: Case) -> list[_Task]:
    methods = study.methods_for(case)
    places = [f"The model {method.label} on {case.label}" for method in methods]
    settings = [study.settings(case, m.model) if m.model else None for m in methods]
    return list(map(_Task, places, settings, digests(case.scenario, settings)))


def _jobs(case: Case, tasks: list[_Task], seeds: range, store: Store) -> Iterator[_Job]:
    finished = {task.key: store.load(task.key).keys() for task in tasks}
    for seed in seeds:
        missing = [task for task in tasks if seed not in finished[task.key]]
        for start in range(0, len(missing), SOLVES_A_JOB):
            yield _Job(case.scenario, seed, missing[start : start + SOLVES_A_JOB])


def _run(job: _Job) -> dict[str, Solve]:
    ratings = simulate(job.scenario, seed=job.seed).ratings
    solves = {}
    for task in job.tasks:
        with blaming(f"{task.place}, seed {job.seed}"):
            solves[task.key] = _solve(ratings, task.settings)
    return solves


def _solve(ratings: Ratings, settings: Settings | None) -> Solve:
    if settings is None:
        return Solve(ratings.means, True)
    ranking = rank_items(ratings, settings)
    return Solve(ranking.scores, ranking.optimal)
