"""Run independent jobs here, on every core, or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from time import perf_counter
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import track

from sdrank.data.errors import InputError, require_whole
from sdrank.data.options import Options, option
from sdrank.data.threads import one_thread

Job = TypeVar("Job")
Returned = TypeVar("Returned")

# Starting workers and importing the libraries in each takes time; fewer seconds of work stay here.
WORTH_WORKERS = 3.0
SECONDS_BEFORE_JUDGING = 0.5


@dataclass(frozen=True, eq=False, kw_only=True)
class Running(Options):
    """Where an experiment runs. Only its timings depend on that."""

    workers: int | None = option(
        None, "How many processes. The default is all cores, if that pays.", metavar="N"
    )
    cluster: str | None = option(
        None, "Run on the Dask scheduler at this address.", metavar="ADDRESS"
    )


def run_jobs(
    function: Callable[[Job], Returned],
    jobs: Iterable[Job],
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: str | None = None,
) -> Iterator[tuple[Job, Returned]]:
    """Yield each job with `function(job)` as it finishes, in no fixed order.

    By default jobs start in this process and move to all cores once that pays. Each job gets one
    BLAS thread, so a job that seeds itself gives the same result wherever it runs. `progress`
    labels a bar, which is shown if standard error is a terminal.
    """
    if workers is not None:
        require_whole("workers", workers, least=1)
    listed, console = list(jobs), Console(stderr=True)
    hidden = progress is None or not console.is_terminal
    with closing(_finished(function, listed, workers, cluster)) as finished:
        for index, returned in track(
            finished, progress or "", len(listed), console=console, transient=True, disable=hidden
        ):
            yield listed[index], returned


def _finished(
    function: Callable[[Job], Returned], jobs: list[Job], workers: int | None, cluster: str | None
) -> Generator[tuple[int, Returned]]:
    done, start = 0, perf_counter()
    while done < len(jobs) and not (cluster or _needs_workers(workers, done, len(jobs), start)):
        yield _numbered(function, done, jobs[done])
        done += 1
    if done == len(jobs):
        return
    from joblib import Parallel, delayed, parallel_config

    with ExitStack() as stack:
        if cluster:
            backend = parallel_config("dask", client=stack.enter_context(_client(cluster)))
        else:
            backend = parallel_config("loky", inner_max_num_threads=1)
        with backend:
            pool = Parallel(workers or -1, return_as="generator_unordered")
        yield from pool(delayed(_numbered)(function, i, jobs[i]) for i in range(done, len(jobs)))


def _needs_workers(workers: int | None, done: int, total: int, start: float) -> bool:
    if workers is not None:
        return workers > 1
    spent, left = perf_counter() - start, total - done
    return spent > SECONDS_BEFORE_JUDGING and left > 1 and spent * left > WORTH_WORKERS * done


def _client(address: str) -> Any:
    try:
        from distributed import Client

        return Client(address, set_as_default=False)
    except ImportError:
        remedy = "Install the extra sdrank[dask]."
        raise InputError("A cluster needs Dask.", remedy, code="needs-dask") from None
    except (OSError, ValueError) as error:
        text = f"No Dask scheduler answers at {address!r} ({error})."
        remedy = "Check the address, or leave it out to use this machine's cores."
        raise InputError(text, remedy, code="no-scheduler") from None


def _numbered(function: Callable[[Job], Returned], index: int, job: Job) -> tuple[int, Returned]:
    with one_thread():
        return index, function(job)
