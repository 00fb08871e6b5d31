"""A formulation writes a window as a model, and reads the moves out of the solved model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal

from sdrank.data.errors import require_known
from sdrank.solvers.window import Window

SEARCHES = ("windows", "whole-grid")


class Formulation(ABC):
    """One way to model a `Window`. An instance can be given wherever a solver is taken.

    The `backend` solves a Pyomo model: "highs", or a solver's name in Pyomo. A network always goes
    to networkx. The `search` is "windows" around the best point so far, or one window over the
    "whole-grid". With `integer`, a Pyomo model's `move` variables are declared integer.
    """

    name: str = ""
    backend: str = "highs"
    search: Literal["windows", "whole-grid"] = "windows"
    integer: bool = False

    def __init__(
        self,
        name: str | None = None,
        *,
        backend: str | None = None,
        search: Literal["windows", "whole-grid"] | None = None,
        integer: bool | None = None,
    ) -> None:
        given = {"name": name, "backend": backend, "search": search, "integer": integer}
        vars(self).update({key: value for key, value in given.items() if value is not None})
        require_known("search", self.search, SEARCHES)

    @abstractmethod
    def build(self, window: Window) -> Any:
        """A linear Pyomo model, or a networkx graph for `network_simplex`."""

    def moves(self, window: Window, answer: Any) -> Sequence[float]:
        """The move of each of `window.items`.

        `answer` is the solved Pyomo model, or for a network a dict of each node's potential. By
        default the moves are the variables `move[item]`, or the potentials of the items' nodes.
        """
        if isinstance(answer, dict):
            return [answer[item] - answer[window.ground] for item in window.items]
        return [answer.move[item].value for item in window.items]
