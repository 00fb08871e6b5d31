"""Run independent jobs here, on every core, or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from time import perf_counter
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from sdrank.data.errors import InputError
from sdrank.data.threads import one_thread

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

# Starting workers and importing the libraries in each takes seconds; less work stays here.
SECONDS_WORTH_WORKERS = 6.0
SECONDS_BEFORE_JUDGING = 1.5


def run_jobs(
    function: Callable[[Job], Outcome],
    jobs: Iterable[Job],
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: str | None = None,
) -> Iterator[tuple[Job, Outcome]]:
    """Yield each job with `function(job)` as it finishes, in no fixed order.

    By default jobs start in this process and move to all cores once that pays. `cluster` is the
    address of a Dask scheduler. Each job gets one BLAS thread, so a job that seeds itself gives
    the same result wherever it runs. `progress` labels a bar, shown if stderr is a terminal.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}. Leave it out for all cores.")
    listed = list(jobs)
    finished = (
        _on_cluster(function, listed, cluster) if cluster else _locally(function, listed, workers)
    )
    console = Console(stderr=True)
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=progress is None or not console.is_terminal,
    )
    task = bar.add_task(progress or "", total=len(listed))
    with closing(finished), bar:
        for index, outcome in finished:
            bar.advance(task)
            yield listed[index], outcome


def _locally(
    function: Callable[[Job], Outcome], jobs: list[Job], workers: int | None
) -> Generator[tuple[int, Outcome]]:
    done, start = 0, perf_counter()
    with one_thread():
        while done < len(jobs) and not _needs_workers(workers, done, len(jobs), start):
            yield done, function(jobs[done])
            done += 1
    if done == len(jobs):
        return
    from joblib import Parallel, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=1):
        pool = Parallel(workers or -1, return_as="generator_unordered")
    yield from pool(delayed(_numbered)(function, i, jobs[i]) for i in range(done, len(jobs)))


def _needs_workers(workers: int | None, done: int, total: int, start: float) -> bool:
    if workers is not None:
        return workers > 1
    spent = perf_counter() - start
    return (
        spent > SECONDS_BEFORE_JUDGING
        and total - done > 1
        and spent * (total - done) > SECONDS_WORTH_WORKERS * done
    )


def _on_cluster(
    function: Callable[[Job], Outcome], jobs: list[Job], address: str
) -> Generator[tuple[int, Outcome]]:
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise InputError("A cluster needs Dask: pip install 'sdrank[dask]'.") from error
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Check the address, or leave it "
            "out to use this machine's cores."
        ) from error
    with client:
        run = partial(_on_one_thread, function)
        futures = client.map(run, range(len(jobs)), jobs, pure=False)
        for future in as_completed(futures, loop=client.loop):
            yield future.result()


def _numbered(function: Callable[[Job], Outcome], index: int, job: Job) -> tuple[int, Outcome]:
    return index, function(job)


def _on_one_thread(function: Callable[[Job], Outcome], index: int, job: Job) -> tuple[int, Outcome]:
    with one_thread():
        return _numbered(function, index, job)
