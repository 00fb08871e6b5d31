"""Instances, clocks and printing that the speed benchmarks share."""

import gc
import math
import platform
from collections.abc import Callable
from os import cpu_count
from time import perf_counter
from typing import Any

import pandas as pd

from sdrank.io.output import terminal_table
from sdrank.simulation.draw import simulate


def competition(items: int, reviews: int, load: int, seed: int, **changes: Any) -> pd.DataFrame:
    """Goel's scenario 2 with random assignment, as a long table."""
    options = {"items": items, "judges": reviews // load, "load": load, "assignment": "random"}
    return simulate("scenario2", seed=seed, **(options | changes)).ratings.to_frame()


def fastest(run: Callable[[], object], budget: float = 1.0, most: int = 50) -> float:
    """The least seconds of the runs that fit in the budget; there is always one."""
    best, spent = math.inf, 0.0
    gc.collect()
    for _ in range(most):
        began = perf_counter()
        run()
        took = perf_counter() - began
        best, spent = min(best, took), spent + took
        if spent > budget:
            break
    return best


def show(title: str, rows: list[dict[str, Any]]) -> None:
    print(f"\n{title}\n{terminal_table(pd.DataFrame(rows))}", flush=True)


def show_machine() -> None:
    print(f"{platform.machine()}, {cpu_count()} cores, Python {platform.python_version()}")
