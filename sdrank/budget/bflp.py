"""BFLP-Query: Algorithm 3 of Phule, Vashishtha and Rajkumar (2023)."""

from dataclasses import dataclass

import numpy as np

from sdrank.budget.baselines import LowRankStrategy, draw
from sdrank.budget.coherence import coherence
from sdrank.budget.completion import complete
from sdrank.budget.positive import lift
from sdrank.budget.protocols import Desk
from sdrank.budget.volume import largest_determinant
from sdrank.data.arrays import Floats, Ints


@dataclass(frozen=True)
class BFLP(LowRankStrategy):
    """Find the base items of the completed matrix, and draw one of their cells by coherence.

    After each answer the completion resumes where it stopped, for at most `iterations`. It only
    steers the next draw; the ranking comes from a completion solved to the full tolerance.
    """

    iterations: int = 20

    ranker = "nuclear"
    anytime = True

    def __call__(self, desk: Desk, rng: np.random.Generator) -> None:
        completion = None
        while desk.remaining:
            scores = desk.scores + lift(desk.scores)
            if completion is None:
                completion = complete(scores)
            else:
                completion = complete(scores, start=completion, max_iterations=self.iterations)
            # The paper's loop never ends once its rows are fully rated, so those are left out.
            unfinished = np.flatnonzero(desk.open.any(axis=1))
            rows = unfinished[_base_rows(completion.matrix[unfinished], self.rank, rng)]
            (cell,) = draw(desk.open[rows], coherence(scores, self.rank, rows), 1, rng)
            row, judge = divmod(int(cell), scores.shape[1])
            desk.ask(int(rows[row]), judge)


def _base_rows(completed: Floats, rank: int, rng: np.random.Generator) -> Ints:
    """The rows with the largest determinant on `rank` columns, which are drawn afresh.

    The paper's simplex form divides the whole matrix by one number, which changes no choice.
    Where all determinants are zero it keeps "any m rows"; here those are drawn at random.
    """
    size = min(rank, *completed.shape)
    columns = rng.choice(completed.shape[1], size, replace=False)
    rows = largest_determinant(completed[:, columns])
    return rng.choice(len(completed), size, replace=False) if rows is None else np.sort(rows)
