"""Run every method on every trial, apart from what an earlier run has finished."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

from sdrank.data.errors import InputError
from sdrank.experiments.parallel import run_jobs
from sdrank.experiments.store import Outcome, digest, open_store

# Enough to outweigh the cost of handing a job over; few enough to spread a wide grid over workers.
TASKS_A_JOB = 8


@dataclass(frozen=True)
class Task:
    """One method. Its `identity` is plain data that holds all that decides its outcome."""

    label: str
    identity: object
    run: Callable[[Any], Outcome]
    batch: Hashable = None
    """Tasks of one batch share work, so they run together, from the greatest `size` down."""
    size: int = 0


@dataclass(frozen=True)
class Plan:
    """One case: `draw(seed)` makes a trial, and `trials` has the identity of each seed's."""

    label: str
    draw: Callable[[int], Any]
    trials: Mapping[int, object]
    tasks: Sequence[Task]


class Finished(NamedTuple):
    """A plan's outcomes as tasks × trials, and how many of them this run had to work out."""

    outcomes: list[list[Outcome]]
    solved: int


class _Job(NamedTuple):
    label: str
    draw: Callable[[int], Any]
    seed: int
    tasks: dict[str, Task]


def run(
    plans: Sequence[Plan], folder: str | PathLike[str] | None = None, **running: Any
) -> list[Finished]:
    """Carry out the plans, with the options of `run_jobs`. A `folder` keeps each outcome."""
    # For each plan and seed, the key of each task.
    keys = [
        {seed: [digest(trial, t.identity) for t in p.tasks] for seed, trial in p.trials.items()}
        for p in plans
    ]
    with open_store(folder) as store:
        jobs, solved, planned = [], [], set()
        for plan, by_seed in zip(plans, keys, strict=True):
            solved.append(0)
            for seed, names in by_seed.items():
                missing = {
                    key: task
                    for key, task in zip(names, plan.tasks, strict=True)
                    if (key, seed) not in planned and not store.has(key, seed)
                }
                planned |= {(key, seed) for key in missing}
                solved[-1] += len(missing)
                jobs += [_Job(plan.label, plan.draw, seed, part) for part in _batches(missing)]
        # Every case has its first trial early, so that a refusal does not end a long run.
        jobs.sort(key=lambda job: job.seed)
        for job, outcomes in run_jobs(_run, jobs, **running):
            store.save(job.seed, outcomes)
        by_trial = [[store.load(names, seed) for seed, names in each.items()] for each in keys]
    return [
        Finished(list(map(list, zip(*outcomes, strict=True))), count)
        for outcomes, count in zip(by_trial, solved, strict=True)
    ]


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Say where in an experiment a refusal arose."""
    try:
        yield
    except InputError as error:
        said = error.notice
        raise type(error)(
            f"{place}: {said.text}", *said.remedy, code=said.code, place=said.place or place
        ) from None


def _batches(tasks: Mapping[str, Task]) -> list[dict[str, Task]]:
    batches: dict[Hashable, dict[str, Task]] = defaultdict(dict)
    for number, (key, task) in enumerate(sorted(tasks.items(), key=lambda pair: -pair[1].size)):
        batches[task.batch, number // TASKS_A_JOB if task.batch is None else 0][key] = task
    return list(batches.values())


def _run(job: _Job) -> dict[str, Outcome]:
    trial, outcomes = job.draw(job.seed), {}
    for key, task in job.tasks.items():
        with blaming(f"{task.label} on {job.label}, seed {job.seed}"):
            outcomes[key] = task.run(trial)
    return outcomes
