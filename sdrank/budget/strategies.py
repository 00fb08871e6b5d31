"""The strategies of Phule, Vashishtha and Rajkumar (2023): OPLP, BFLP and four baselines.

The baselines (section 6.1) rank by the mean. Their "+ NNC" forms have `ranker="nuclear"`.
"""

from dataclasses import dataclass
from math import isnan

import numpy as np
from scipy.linalg import eigh

from sdrank.budget.completion import known_cells
from sdrank.budget.protocols import Desk
from sdrank.budget.rankers import NuclearRanker, lift
from sdrank.budget.splitting import Splitting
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
            weights = LocalCoherence(desk.scores + lift(desk.scores), self.rank).of()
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
        shift = lift(desk.scores)
        coherence = LocalCoherence(desk.scores + shift, self.rank)
        totals = np.nansum(desk.scores + shift, axis=1)
        counts, choices = (~np.isnan(desk.scores)).sum(axis=1), desk.open.sum(axis=1)
        while desk.remaining:
            # An item with no score yet counts as average, so that it can be drawn.
            overall = totals.sum() / max(counts.sum(), 1)
            means = np.where(counts > 0, totals / np.maximum(counts, 1), overall)
            rows = draw(choices > 0, means, 1, rng)
            item, judge = int(rows[0]), int(draw(desk.open[rows], coherence.of(rows), 1, rng)[0])
            choices[item] -= 1
            if not isnan(score := desk.ask(item, judge) + shift):
                coherence.reveal(item, judge, score)
                totals[item] += score
                counts[item] += 1


@dataclass(frozen=True)
class BFLP(LowRankStrategy):
    """Algorithm 3: find the base items of the completed matrix, and draw one of their cells.

    After each answer the completion moves on by `iterations`. With None it is solved to the full
    tolerance, as in the paper. The authors' code differs from the paper in two ways: it has a
    `penalty` of 100, and a `zero_fill` of the unknown cells before it looks for the base items.
    """

    iterations: int | None = 8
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
        if not desk.remaining:
            return
        shift = lift(desk.scores)
        coherence = LocalCoherence(desk.scores + shift, self.rank)
        mask, values, _ = known_cells(desk.scores + shift, self.penalty, centred=False)
        completion = Splitting(mask, values, self.penalty)
        completion.solve()
        choices = desk.open.sum(axis=1)
        while desk.remaining:
            matrix = completion.matrix()
            if self.zero_fill:
                matrix[np.isnan(desk.scores)] = 0
            # The paper's loop never ends once its rows are fully rated, so those are left out.
            rows = _base_rows(matrix, np.flatnonzero(choices), self.rank, rng)
            (cell,) = draw(desk.open[rows], coherence.of(rows), 1, rng)
            row, judge = divmod(int(cell), matrix.shape[1])
            item = int(rows[row])
            choices[item] -= 1
            if not isnan(score := desk.ask(item, judge) + shift) and desk.remaining:
                coherence.reveal(item, judge, score)
                completion.reveal(item, judge, score)
                if self.iterations is None:
                    completion.solve()
                else:
                    completion.track(self.iterations)


class LocalCoherence:
    """Algorithm 2 (Chen et al., 2014), on the scores with zero in place of NaN."""

    def __init__(self, scores: Floats, rank: int = RANK) -> None:
        self._known, self._rank = np.nan_to_num(scores), rank
        self._wide = scores.shape[0] < scores.shape[1]
        self._tall = self._known.T if self._wide else self._known
        self._gram = self._tall.T @ self._tall

    def reveal(self, item: int, judge: int, score: float) -> None:
        row, column = (judge, item) if self._wide else (item, judge)
        self._gram[column] += score * self._tall[row]
        self._tall[row, column] = score
        self._gram[:, column] += score * self._tall[row]

    def of(self, rows: Ints | slice = slice(None)) -> Floats:
        """Equation 4 for each cell of the given rows."""
        items, judges = self._known.shape
        side = len(self._gram)
        squares, short = eigh(
            self._gram, subset_by_index=(max(side - self._rank, 0), side - 1), check_finite=False
        )
        real = squares > squares[-1] * 1e-12
        short = short[:, real]
        long = self._tall @ short / np.sqrt(squares[real])
        left, right = (short, long) if self._wide else (long, short)
        # The rank that divides the coherences in Equation 3 multiplies them again in Equation 4.
        total = items * (left[rows] ** 2).sum(axis=1)[:, None] + judges * (right**2).sum(axis=1)
        return np.minimum(C0 * total * np.log(items + judges) ** 2 / side, 1.0)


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


def _base_rows(completed: Floats, among: Ints, rank: int, rng: np.random.Generator) -> Ints:
    """The rows with the largest determinant on `rank` columns, which are drawn afresh.

    The paper's simplex form divides the whole matrix by one number, which changes no choice.
    Where all determinants are zero it keeps "any m rows"; here those are drawn at random.
    """
    size = min(rank, len(among), completed.shape[1])
    columns = rng.choice(completed.shape[1], size, replace=False)
    rows = largest_determinant(completed[among[:, None], columns])
    return rng.choice(among, size, replace=False) if rows is None else among[np.sort(rows)]
