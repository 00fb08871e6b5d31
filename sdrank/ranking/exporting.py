"""The whole-grid formulations as LP, MPS and DIMACS files."""

import math
import re
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from sdrank.data.errors import require_known
from sdrank.data.ratings import Ratings
from sdrank.io.output import check_target, plain, replacing
from sdrank.io.reading import Source
from sdrank.model import ModelSource
from sdrank.ranking.ranking import Instance, make_instance
from sdrank.ranking.settings import Settings, prepare
from sdrank.solvers.refinement import textbook_window

SUFFIXES = (".lp", ".mps", ".dimacs", ".min")


def export(
    ratings: Source,
    path: str | PathLike[str],
    model: ModelSource = "calibrated",
    *,
    integer: bool = False,
    **options: Any,
) -> None:
    """Write the Pyomo model (.lp, .mps) or the flow network (.dimacs, .min).

    The options are those of `solve`. With `integer` the model is the textbook MIP.
    """
    inputs = [ratings] if isinstance(ratings, str | PathLike) else []
    export_with(*prepare(ratings, model=model, **options), path, integer, inputs)


def export_with(
    ratings: Ratings,
    settings: Settings,
    path: str | PathLike[str],
    integer: bool,
    inputs: Iterable[str | PathLike[str]],
) -> None:
    suffix, inputs = Path(path).suffix, list(inputs)
    require_known("suffix for an export", suffix, SUFFIXES)
    check_target(path, inputs)
    instance = make_instance(ratings, settings)
    with replacing(path, inputs=inputs) as draft:
        if suffix in (".lp", ".mps"):
            from sdrank.ranking.programme import build_programme

            programme = build_programme(instance, integer)
            programme.write(str(draft), io_options={"labeler": _Labeler()})
        else:
            draft.write_text("".join(f"{line}\n" for line in _dimacs(instance)), encoding="utf-8")


class _Labeler:
    """Names that every reader of LP and MPS takes. Pyomo's own can make two items one."""

    def __init__(self) -> None:
        self.taken: set[str] = set()

    def __call__(self, component: Any) -> str:
        name = re.sub(r"[^A-Za-z0-9]+", "_", component.name).strip("_")[:200]
        if name in self.taken:
            name = f"{name}__{len(self.taken)}"
        self.taken.add(name)
        return name


def _dimacs(instance: Instance) -> Iterator[str]:
    from sdrank.solvers.flow import make_network

    problem, ratings, sign = instance.problem, instance.ratings, instance.settings.sign
    window = textbook_window(problem)
    # Fifteen digits keep each capacity exact in a double, and their sums within 64 bits.
    unit = float(f"1e{math.ceil(math.log10(window.steepest)) - 15}")
    network = make_network(window, unit)
    yield "c Separation-Deviation model: objective = constant - unit * (least cost of the flow)"
    yield f"c constant {problem.at(window.centre)!r}"
    yield f"c unit {unit!r}"
    yield "c score = centre + step * (residual distance from the item's node to the last node)"
    yield f"c step {sign * problem.grid.step!r}"
    centres = (sign * problem.grid.scores(window.centre)).tolist()
    for node, name in enumerate(ratings.items[ratings.rated]):
        yield f"c node {node + 1} centre {centres[node]!r} item {plain(name)}"
    yield f"p min {len(network.demand)} {len(network.tail)}"
    yield from (f"n {node + 1} {-demand}" for node, demand in enumerate(network.demand.tolist()))
    yield from (
        f"a {tail + 1} {head + 1} 0 {capacity} {cost}"
        for tail, head, capacity, cost in network.arcs()
    )
