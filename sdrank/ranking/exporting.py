"""The whole-grid formulations as LP, MPS and DIMACS files, and as a networkx graph."""

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from sdrank.data.arrays import Ints
from sdrank.data.errors import InputError, require_known
from sdrank.data.notices import Notice, Use
from sdrank.data.ratings import Ratings
from sdrank.io.output import check_target, plain, replacing
from sdrank.io.reading import Source
from sdrank.model import ModelSource
from sdrank.ranking.ranking import Instance, make_instance, solve_instance
from sdrank.ranking.settings import Settings, prepare
from sdrank.solvers.refinement import whole_grid
from sdrank.solvers.search import Search

SUFFIXES = (".lp", ".mps", ".dimacs", ".min")
LONGEST_NAME = 64
"""CBC rejects a name of about 100 characters in an LP file, and crashes on longer ones in MPS."""


def export(
    ratings: Source,
    path: str | PathLike[str],
    model: ModelSource = "calibrated",
    *,
    integer: bool = False,
    **options: Any,
) -> None:
    """Write the Pyomo model (.lp, .mps) or the flow network (.dimacs, .min).

    The options are those of `solve`. With `integer`, or with constraints other than orders and
    bounds, the model is the textbook MIP. In place of ratings, a model from `pyomo_model` is
    written as it stands.
    """
    if hasattr(type(ratings), "block_data_objects"):
        require_known("suffix for a Pyomo model", Path(path).suffix, SUFFIXES[:2])
        with replacing(path) as draft:
            _write_pyomo(ratings, draft)
        return
    inputs = [ratings] if isinstance(ratings, str | PathLike) else []
    for notice in export_with(*prepare(ratings, model=model, **options), path, integer, inputs):
        warnings.warn(str(notice), stacklevel=2)


def export_with(
    ratings: Ratings,
    settings: Settings,
    path: str | PathLike[str],
    integer: bool,
    inputs: Iterable[str | PathLike[str]],
) -> list[Notice]:
    suffix, inputs = Path(path).suffix, list(inputs)
    require_known("suffix for an export", suffix, SUFFIXES)
    check_target(path, inputs)
    instance = make_instance(ratings, settings)
    with replacing(path, inputs=inputs) as draft:
        if suffix not in (".lp", ".mps"):
            lines = _dimacs(_network(instance))
            draft.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
            return []
        from sdrank.ranking.pyomo_textbook import textbook_model

        # A margin between two steps is rounded up only where the moves are whole.
        integer = integer or instance.side is not None or _between_steps(instance)
        model = textbook_model(instance, _centre(instance), integer)
        _write_pyomo(model, draft)
    if model.exact or instance.side is None:
        return []
    return [
        Notice(
            "The exported model is a relaxation: its penalties are too low far from the optimum. "
            "Its solution is optimal if the SD objective there equals the file's objective.",
            *(() if settings.scale else ("For an exact model, give a ", Use(scale=...), ".")),
            code="export-relaxed",
        )
    ]


def _between_steps(instance: Instance) -> bool:
    rows, grid = instance.rows, instance.problem.grid
    if rows is None:
        return False
    turned = replace(rows, low=-rows.low, high=-rows.high)
    return bool((rows.differences(grid)[2] != -turned.differences(grid)[2]).any())


def _centre(instance: Instance) -> Ints:
    """The optimum or nearly, where the slopes are well scaled however steep the penalties are."""
    settings = replace(instance.settings, solver="auto", start="relaxation", gap=1e-2)
    return instance.problem.grid.nearest(
        solve_instance(replace(instance, settings=settings)).scores
    )


def _write_pyomo(model: Any, path: Path) -> None:
    options: dict[str, object] = {"labeler": _Labeler()}
    if path.suffix == ".mps":
        # GLPK cannot read the section that states the sense, and to minimise is the default.
        from pyomo.environ import Objective

        objectives = model.component_data_objects(Objective, active=True)
        options["skip_objective_sense"] = all(one.is_minimizing() for one in objectives)
    model.write(str(path), io_options=options)


class _Labeler:
    """Names that every reader of LP and MPS takes. Pyomo's own can make two items one."""

    def __init__(self) -> None:
        self.taken: set[str] = set()

    def __call__(self, component: Any) -> str:
        name = re.sub(r"[^A-Za-z0-9]+", "_", component.name).strip("_")[:LONGEST_NAME]
        if name in self.taken:
            name = f"{name}__{len(self.taken)}"
        self.taken.add(name)
        return name


def flow_network(ratings: Source, model: ModelSource = "calibrated", **options: Any) -> Any:
    """The whole grid as a graph for `networkx.network_simplex`. The options are those of `solve`.

    The optimum is `graph.graph["constant"] + graph.graph["unit"] * cost`, where `cost` is that of
    the cheapest flow. The nodes are the items' names and `graph.graph["ground"]`.
    `flow_potentials` turns the flows into scores.
    """
    return _network(make_instance(*prepare(ratings, model=model, **options)))


def flow_potentials(graph: Any, flows: Any) -> pd.DataFrame:
    """Each `item` of a `flow_network`, with its `potential` and its `score`.

    `flows` is a flow of least cost, as networkx returns it. A potential is a number of steps from
    the item's entry of `graph.graph["centre"]`.
    """
    from sdrank.solvers.flow import potentials

    found, centre = potentials(graph, flows, graph.graph["ground"]), graph.graph["centre"]
    table = pd.DataFrame({"item": list(centre), "potential": [found.get(i, 0) for i in centre]})
    scores = list(centre.values()) + graph.graph["step"] * table["potential"]
    return table.assign(score=scores.map("{:.12g}".format).astype(float))


def _network(instance: Instance) -> Any:
    from sdrank.solvers.flow import Network

    if instance.side is not None:
        raise InputError(
            "A flow network holds orders and bounds, but no other constraints.",
            "Export the model as .lp or .mps.",
            code="needs-mip",
        )
    problem, ratings, sign = instance.problem, instance.ratings, instance.settings.sign
    centre, items = _centre(instance), ratings.items[ratings.rated]
    graph = Network().build(whole_grid(Search(problem, centre, labels=items), centre))
    scores = (sign * problem.grid.scores(centre) + 0.0).tolist()
    graph.graph.update(
        constant=problem.at(centre),
        step=sign * problem.grid.step,
        centre=dict(zip(items.tolist(), scores, strict=True)),
    )
    return graph


def _dimacs(graph: Any) -> Iterator[str]:
    about, number = graph.graph, {node: place for place, node in enumerate(graph, 1)}
    yield "c Separation-Deviation model: objective = constant - unit * (least cost of the flow)"
    yield f"c constant {about['constant']!r}"
    yield f"c unit {-about['unit']!r}"
    yield "c score = centre + step * (residual distance from the item's node to the last node)"
    yield f"c step {about['step']!r}"
    for item, centre in about["centre"].items():
        # An item whose score the constraints fix is one with the ground.
        yield f"c node {number.get(item, len(graph))} centre {centre!r} item {plain(item)}"
    yield f"p min {len(graph)} {graph.number_of_edges()}"
    yield from (f"n {number[node]} {-demand}" for node, demand in graph.nodes(data="demand"))
    yield from (
        f"a {number[tail]} {number[head]} 0 {arc['capacity']} {arc['weight']}"
        for tail, head, arc in graph.edges(data=True)
    )
