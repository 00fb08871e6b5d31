"""A good feasible point near a given one, from a model that prices each item's move alone."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack

from sdrank.data.arrays import Floats, Ints, Mask
from sdrank.model.problem import Problem
from sdrank.model.rows import LinearModel
from sdrank.solvers.highs import run_highs
from sdrank.solvers.search import Search
from sdrank.solvers.side.incumbent import Incumbent, Side

PASSES = 6
WORK = 10_000
"""A search for a neighbour gets this many nodes over its integer variables."""

QUICK = {
    "presolve": "off",
    "mip_detect_symmetry": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_pscost_minreliable": 0,
    "mip_allow_cut_separation_at_nodes": False,
}
"""Options for HiGHS on a MIP whose bound is close and whose first point is good or easy to find.

Presolve would take out the sums of `Side.summed`. The rest cost more than they save.
"""


def round_off(best: Incumbent, search: Search, values: Floats) -> None:
    """Offer the incumbent the feasible neighbour of some values, and then that point's own."""
    side = best.side
    point = np.floor(values[: side.count] + 0.499).astype(np.int64)
    free = np.ones(side.count, dtype=bool)
    nearest = nearby(side, search, point, 1, free, best.allowance(best.target))
    if nearest is None:
        nearest = nearby(side, search, point, farthest(side.problem), free, best.allowance(1e-4))
    if nearest is not None:
        best.offer(nearest)
    # Items that move together make each other's prices wrong, so fewer move in the later passes.
    rng = np.random.default_rng(0)
    for share in np.geomspace(0.5, 0.1, PASSES):
        if best.done or best.values is None:
            return
        point, free = best.values[: side.count].astype(np.int64), rng.random(side.count) < share
        if (
            nearest := nearby(side, search, point, 1, free, best.allowance(best.target))
        ) is not None:
            best.offer(nearest)


def farthest(problem: Problem) -> int:
    return int((problem.high - problem.low).max())


def nearby(
    side: Side, search: Search, point: Ints, reach: int, free: Mask, allowance: float
) -> Floats | None:
    """Feasible values in which only `free` items have moved, by at most about `reach` steps."""
    problem, model, count = side.problem, side.summed[0], side.count
    rows_of = np.bincount(model.matrix.indices, minlength=count)[:count]
    items = np.flatnonzero(free & ((rows_of > 0) | (model.cost[:count] != 0)))
    ends = np.append(0, 4 ** np.arange(1 + (reach - 1).bit_length() // 2 + (reach > 1)))
    columns, costs, lengths, ways = [], [], [], []
    for way, room in ((1, problem.high - point), (-1, point - problem.low)):
        rises = np.array([_alone(problem, point, way * end)[items] for end in ends[1:]])
        slopes = np.diff(rises, axis=0, prepend=0) / np.diff(ends)[:, None]
        length = np.diff(np.minimum(ends[:, None], room[items]), axis=0)
        segment, item = np.nonzero(length > 0)
        columns.append(items[item])
        costs.append(side.weight * slopes[segment, item] + way * model.cost[items[item]])
        lengths.append(length[segment, item])
        ways.append(np.full(len(item), way))
    column, cost, length, sign = (np.concatenate(part) for part in (columns, costs, lengths, ways))
    if not len(column):
        return None
    unit = float(np.median(np.abs(cost))) or 1.0
    extras, level = slice(count + 1, None), model.matrix[:, :count] @ point
    entries: Any = sign, (column, np.arange(len(column)))
    moved: Any = csr_array(entries, shape=(count, len(column)))
    matrix = hstack([model.matrix[:, :count] @ moved, model.matrix[:, extras]])
    # An item that is in one sum and no other row moves by whole steps once that sum does.
    in_sums = np.bincount(side.summed[1].indices, minlength=count)
    follows = (in_sums == 1) & (rows_of == 1)
    neighbours = LinearModel(
        np.append((cost / unit).clip(-1e9, 1e9), model.cost[extras] / unit),
        np.append(0.0 * length, model.lower[extras]),
        np.append(length, model.upper[extras]),
        np.append(~follows[column], model.integer[extras]),
        csr_array(matrix),
        model.low - level,
        model.high - level,
    )
    nodes = max(50, WORK // max(1, int(neighbours.integer.sum())))
    options = QUICK | {"mip_max_nodes": nodes, "mip_abs_gap": allowance / 10 / unit}
    outcome = run_highs(neighbours, search, options)
    if not outcome.found:
        return None
    moves = np.bincount(column, sign * np.rint(outcome.values[: len(column)]), count)
    return np.concatenate([point + moves, [0], outcome.values[len(column) :]])[
        : len(side.model.cost)
    ]


def _alone(problem: Problem, point: Ints, steps: int) -> Floats:
    """What the objective gains or loses if any one item moves by so many steps."""
    scores, by, links = problem.grid.scores(point), steps * problem.grid.step, problem.links
    rise = problem.singles.rises(scores, by)[0]
    if len(links):
        rise += links.at_ends(problem.count, *links.sums.rises(links.gaps(scores), by, -by))
    if cliques := problem.cliques:
        rise += by * (cliques.gradient(scores) + by * (cliques.degree - cliques.own))
    return rise
