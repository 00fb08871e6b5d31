"""One solve in progress: its best point, its deadline and what it has spent."""

import ctypes
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter

from sdrank.data.arrays import Ints
from sdrank.model.problem import Problem


class OutOfTime(BaseException):
    """The time limit has passed. No library's `except Exception` may swallow this."""


@dataclass
class Effort:
    """The largest model of a solve, its rounds, and the seconds that each stage took."""

    variables: int = 0
    rows: int = 0
    """Constraints for a linear programme, arcs for a network."""
    rounds: int = 0
    start: float = 0.0
    build: float = 0.0
    hand_over: float = 0.0
    solve: float = 0.0
    certify: float = 0.0

    def count_round(self, variables: int, rows: int) -> None:
        self.rounds += 1
        self.variables, self.rows = max(self.variables, variables), max(self.rows, rows)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        began = perf_counter()
        try:
            yield
        finally:
            setattr(self, stage, getattr(self, stage) + perf_counter() - began)


@dataclass
class Search:
    """Solvers keep their best point here, so that a time limit has something to return."""

    problem: Problem
    point: Ints
    deadline: float = math.inf
    effort: Effort = field(default_factory=Effort)

    @classmethod
    def begin(cls, problem: Problem, time_limit: float | None) -> "Search":
        deadline = math.inf if time_limit is None else perf_counter() + time_limit
        return cls(problem, problem.grid.nearest(problem.guess), deadline)

    def seconds_left(self) -> float:
        """The time that remains; raises OutOfTime if there is none."""
        left = self.deadline - perf_counter()
        if left <= 0:
            raise OutOfTime
        return left

    def offer(self, point: Ints) -> bool:
        """Keep a point if it is better than the best so far."""
        better = (point != self.point).any() and self.problem.at(point) < self.problem.at(
            self.point
        )
        if better:
            self.point = point
        return bool(better)

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Hold pure-Python library code, which has no time limit of its own, to the deadline."""
        if self.deadline == math.inf:
            yield
            return

        # A trace function could watch the clock too, but makes networkx four times as slow.
        thread = ctypes.c_ulong(threading.get_ident())
        alarm = threading.Timer(
            min(self.seconds_left(), threading.TIMEOUT_MAX),
            ctypes.pythonapi.PyThreadState_SetAsyncExc,
            (thread, ctypes.py_object(OutOfTime)),
        )
        alarm.start()
        try:
            yield
        finally:
            alarm.cancel()
            alarm.join()
