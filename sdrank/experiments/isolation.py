"""Run one measurement in a process of its own, which has its own peak memory and can be ended."""

import multiprocessing
import signal
import sys
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import cloudpickle

Returned = TypeVar("Returned")

# A fork has its imports done already, but only Linux makes one safely.
FORKS = sys.platform == "linux"


def peak_megabytes() -> float:
    """The most memory that this process has held; NaN on Windows."""
    if sys.platform == "win32":
        return float("nan")
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 2**20 if sys.platform == "darwin" else peak / 2**10


def isolated(measure: Callable[[], Returned], seconds: float) -> Returned | Exception:
    """What `measure` returns or raises, or a TimeoutError if it has not ended in time."""
    from joblib.externals.loky.backend import get_context

    # Unlike spawn, loky does not run the main script again, and it takes a notebook's functions.
    context: Any = multiprocessing.get_context("fork") if FORKS else get_context("loky")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_report, args=(measure, sender))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        process.start()
    sender.close()
    try:
        receiver.recv()  # The clock starts once the process has.
        return receiver.recv() if receiver.poll(seconds) else TimeoutError()
    except EOFError:
        return RuntimeError("The process died, perhaps for lack of memory.")
    finally:
        process.terminate()
        process.join()


def _report(measure: Callable[[], object], sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    sender.send(None)
    try:
        sender.send(measure())
    except Exception as error:
        sender.send_bytes(cloudpickle.dumps(error))
