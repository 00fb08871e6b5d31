"""The strategies of Phule, Vashishtha and Rajkumar (2023): OPLP, BFLP and four baselines.

The baselines (section 6.1) rank by the mean. Their "+ NNC" forms have `ranker="nuclear"`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from sdrank.budget.completion import complete
from sdrank.budget.completion.splitting import MAX_ITERATIONS
from sdrank.budget.protocols import Desk
from sdrank.budget.rankers import NuclearRanker, lift
from sdrank.budget.volume import largest_determinant
from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.data.errors import require_number, require_whole

RANK = 3
C0 = 0.1


@dataclass(frozen=True)
class LowRankStrategy:
    """A strategy that takes the full table to have the given rank."""

    rank: int = RANK

    def __post_init__(self) -> None:
        require_whole("The rank", self.rank, least=1)


@dataclass(frozen=True)
class NoQueries:
    """Blk-SA: ask for nothing."""

    anytime = True

    def __call__(self, desk: Desk, rng: np.random.Generator) -> None:
        """Leave the budget unspent."""


@dataclass(frozen=True)
class Uniform:
    """Blk-rand-Bgt: every open cell is as likely as any other."""

    anytime = True

    def __call__(self, desk: Desk, rng: np.random.Generator) -> None:
        _ask_by_weight(desk, 1.0, desk.remaining, rng)


@dataclass(frozen=True)
class Coherence(LowRankStrategy):
    """Blk-Lc-Bgt: draw cells by the local coherence of the first reviews."""

    anytime = True

    def __call__(self, desk: Desk, rng: np.random.Generator) -> None:
        if desk.remaining:
            weights = coherence(desk.scores + lift(desk.scores), self.rank)
            _ask_by_weight(desk, weights, desk.remaining, rng)


@dataclass(frozen=True)
class UniformThenCoherence(LowRankStrategy):
    """Blk-rand-Lc-Bgt: half the budget at random, then half by the coherence that results."""

    def __call__(self, desk: Desk, rng: np.random.Generator) -> None:
        _ask_by_weight(desk, 1.0, desk.remaining // 2, rng)
        Coherence(self.rank)(desk, rng)


@dataclass(frozen=True)
class OPLP(LowRankStrategy):
    """Algorithm 1: draw an item in proportion to its mean, and then a judge by coherence."""

    ranker = "nuclear"
    anytime = True

    def __call__(self, desk: Desk, rng: np.random.Generator) -> None:
        while desk.remaining:
            scores = desk.scores + lift(desk.scores)
            row = draw(desk.open.sum(axis=1) > 0, _means(scores), 1, rng)
            judge = draw(desk.open[row], coherence(scores, self.rank, row), 1, rng)
            desk.ask(int(row[0]), int(judge[0]))


@dataclass(frozen=True)
class BFLP(LowRankStrategy):
    """Algorithm 3: find the base items of the completed matrix, and draw one of their cells.

    The defaults are the paper's form: after every answer the equality completion is solved to the
    full tolerance. `iterations` cuts that short. The authors' code differs in two ways: it has a
    `penalty` of 100, and a `zero_fill` of the unknown cells before it looks for the base items.
    """

    iterations: int | None = None
    penalty: float = 0.0
    zero_fill: bool = False

    anytime = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("The penalty", self.penalty, least=0)
        if self.iterations is not None:
            require_whole("The number of iterations", self.iterations, least=1)

    @property
    def ranker(self) -> NuclearRanker:
        return NuclearRanker(self.penalty)

    def __call__(self, desk: Desk, rng: np.random.Generator) -> None:
        completion = None
        while desk.remaining:
            scores = desk.scores + lift(desk.scores)
            most = self.iterations if completion and self.iterations else MAX_ITERATIONS
            completion = complete(
                scores, penalty=self.penalty, start=completion, max_iterations=most
            )
            matrix = completion.matrix * ~np.isnan(scores) if self.zero_fill else completion.matrix
            # The paper's loop never ends once its rows are fully rated, so those are left out.
            unfinished = np.flatnonzero(desk.open.any(axis=1))
            rows = unfinished[_base_rows(matrix[unfinished], self.rank, rng)]
            (cell,) = draw(desk.open[rows], coherence(scores, self.rank, rows), 1, rng)
            row, judge = divmod(int(cell), scores.shape[1])
            desk.ask(int(rows[row]), judge)


def coherence(scores: Floats, rank: int = RANK, rows: Ints | slice = slice(None)) -> Floats:
    """Algorithm 2: the local coherence of each cell of the given rows (Chen et al., 2014).

    It is Equation 4, on the scores with zero in place of NaN.
    """
    items, judges = scores.shape
    known = np.where(np.isnan(scores), 0.0, scores)
    if items >= judges:
        by_item, by_judge = _leverages(known, rank)
    else:
        by_judge, by_item = _leverages(known.T, rank)
    # The rank that divides the coherences in Equation 3 multiplies them again in Equation 4.
    total = items * by_item[rows, None] + judges * by_judge
    return np.minimum(C0 * total * np.log(items + judges) ** 2 / min(items, judges), 1.0)


def _leverages(tall: Floats, rank: int) -> tuple[Floats, Floats]:
    """The squared lengths of the rows of U and of V, in the SVD cut to `rank`."""
    width = tall.shape[1]
    squares, right = eigh(
        tall.T @ tall, subset_by_index=(max(width - rank, 0), width - 1), check_finite=False
    )
    real = squares > squares[-1] * 1e-12
    left = tall @ right[:, real] / np.sqrt(squares[real])
    return (left**2).sum(axis=1), (right[:, real] ** 2).sum(axis=1)


def draw(allowed: Mask, weights: Floats | float, count: int, rng: np.random.Generator) -> Ints:
    """Flat positions of allowed cells, drawn one after another in proportion to their weights.

    Cells of no weight come last, in random order.
    """
    cells = np.flatnonzero(allowed)
    weight = np.broadcast_to(weights, allowed.shape)[allowed]
    # The order in which exponential clocks ring is such a draw (Efraimidis and Spirakis, 2006).
    rings = rng.exponential(size=len(cells)) / np.maximum(weight, 1e-200)
    first = np.argpartition(rings, count)[:count] if count < len(cells) else np.arange(len(cells))
    return cells[first[np.argsort(rings[first])]]


def _ask_by_weight(
    desk: Desk, weights: Floats | float, count: int, rng: np.random.Generator
) -> None:
    for cell in draw(desk.open, weights, count, rng):
        desk.ask(*divmod(int(cell), desk.open.shape[1]))


def _means(scores: Floats) -> Floats:
    """Each item's mean. One with no score yet counts as average, so that it can be drawn."""
    known = ~np.isnan(scores)
    totals, counts = scores.sum(axis=1, where=known), known.sum(axis=1)
    overall = totals.sum() / max(counts.sum(), 1)
    return np.where(counts > 0, totals / np.maximum(counts, 1), overall)


def _base_rows(completed: Floats, rank: int, rng: np.random.Generator) -> Ints:
    """The rows with the largest determinant on `rank` columns, which are drawn afresh.

    The paper's simplex form divides the whole matrix by one number, which changes no choice.
    Where all determinants are zero it keeps "any m rows"; here those are drawn at random.
    """
    size = min(rank, *completed.shape)
    columns = rng.choice(completed.shape[1], size, replace=False)
    rows = largest_determinant(completed[:, columns])
    return rng.choice(len(completed), size, replace=False) if rows is None else np.sort(rows)
