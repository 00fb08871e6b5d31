"""Run every method on every trial, apart from what an earlier run has finished."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any, NamedTuple

from sdrank.data.errors import InputError
from sdrank.experiments.parallel import run_jobs
from sdrank.experiments.store import Outcome, digest, open_store

# Enough to outweigh the cost of handing a job over; few enough to spread a wide grid over workers.
TASKS_A_JOB = 8


class Task(NamedTuple):
    """One method. Its `identity` is plain data that holds all that decides its outcome."""

    label: str
    identity: object
    run: Callable[[Any], Outcome]
    batch: Hashable = None
    """Tasks of one batch share work, so they run together, from the greatest `size` down."""
    size: int = 0


class Plan(NamedTuple):
    """One case: `draw(seed)` makes a trial, and `trials` has the identity of each seed's."""

    label: str
    draw: Callable[[int], Any]
    trials: Mapping[int, object]
    tasks: Sequence[Task]


def run(
    plans: Sequence[Plan], folder: str | PathLike[str] | None = None, **running: Any
) -> tuple[list[list[list[Outcome]]], int]:
    """The outcomes as plans × tasks × trials, and how many of them had to be worked out.

    A `folder` keeps each outcome as it finishes. The other options are those of `run_jobs`.
    """
    with open_store(folder) as store:
        known, batches = store.finished(), defaultdict[Any, dict[str, Task]](dict)
        for number, plan in enumerate(plans):
            for place, task in enumerate(sorted(plan.tasks, key=lambda task: -task.size)):
                batch = task.batch, place // TASKS_A_JOB if task.batch is None else 0
                for seed, trial in plan.trials.items():
                    if (key := digest(trial, task.identity), seed) not in known:
                        known.add((key, seed))
                        batches[seed, number, batch][key] = task
        # Every case has its first trial early, so that a refusal does not end a long run.
        ordered = sorted(batches.items(), key=lambda pair: pair[0][:2])
        jobs = [(seed, plans[n].label, plans[n].draw, tasks) for (seed, n, _), tasks in ordered]
        for (seed, *_), outcomes in run_jobs(_run, jobs, **running):
            store.save(seed, outcomes)

        def load(plan: Plan, task: Task) -> list[Outcome]:
            return [store.load(digest(one, task.identity), n) for n, one in plan.trials.items()]

        return [[load(p, task) for task in p.tasks] for p in plans], sum(map(len, batches.values()))


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Say where in an experiment a refusal arose."""
    try:
        yield
    except InputError as error:
        said = error.notice
        text = f"{place}: {said.text}"
        raise type(error)(text, *said.remedy, code=said.code, place=said.place or place) from None


def _run(job: tuple[int, str, Callable[[int], Any], dict[str, Task]]) -> dict[str, Outcome]:
    seed, label, draw, tasks = job
    trial, outcomes = draw(seed), {}
    for key, task in tasks.items():
        with blaming(f"{task.label} on {label}, seed {seed}"):
            outcomes[key] = task.run(trial)
    return outcomes
