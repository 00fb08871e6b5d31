"""One solve in progress: its best point, its deadline and what it has spent."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter
from typing import TypeVar

from sdrank.data.arrays import Ints, Names
from sdrank.model.problem import Problem

Step = TypeVar("Step")


class OutOfTime(BaseException):
    """The time limit has passed. No library's `except Exception` may swallow this."""


@dataclass
class Effort:
    """The largest model of a solve, its rounds, and the seconds that each stage took."""

    variables: int = 0
    rows: int = 0
    """Constraints for a linear programme, arcs for a network."""
    rounds: int = 0
    items: int = 0
    """The most items in one model."""
    engine: str = ""
    """The library or program that solved the models, if one was called."""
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
    pruning: bool = True
    """Whether to leave out of a window the items that cannot be part of its best move."""
    labels: Names | None = None

    @classmethod
    def begin(cls, problem: Problem, time_limit: float | None) -> "Search":
        deadline = math.inf if time_limit is None else perf_counter() + time_limit
        return cls(problem, problem.nearest(problem.guess), deadline)

    def seconds_left(self) -> float:
        """The time that remains; raises OutOfTime if there is none."""
        left = self.deadline - perf_counter()
        if left <= 0:
            raise OutOfTime
        return left

    def offer(self, point: Ints) -> bool:
        """Keep a point if it is feasible, and better than the best so far."""
        problem = self.problem
        new = (point != self.point).any() and problem.feasible(point)
        better = new and problem.at(point) < problem.at(self.point)
        if better:
            self.point = point
        return bool(better)

    def paced(self, steps: Iterable[Step]) -> Iterator[Step]:
        """The same steps, until the time is up."""
        for step in steps:
            self.seconds_left()
            yield step

    def reserve(self, seconds: float) -> None:
        """Give up now if a stage that cannot be interrupted would end past the deadline."""
        if seconds > self.seconds_left():
            raise OutOfTime
