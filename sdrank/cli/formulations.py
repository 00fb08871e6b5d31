"""`sdrank formulations`"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from sdrank.cli.inputs import reading_options_many
from sdrank.cli.options import flags
from sdrank.cli.outputs import Command, note, notify, output_options
from sdrank.ranking.settings import Settings

if TYPE_CHECKING:
    from sdrank.data.ratings import Ratings


@click.command("formulations")
@click.option(
    "--model",
    "models",
    multiple=True,
    default=["quadratic"],
    show_default=True,
    metavar="M",
    help="A preset or a model file. Repeatable.",
)
@click.option(
    "--step", "steps", multiple=True, type=float, metavar="S", help="The grid's step. Repeatable."
)
@click.option(
    "--solver",
    "solvers",
    multiple=True,
    metavar="NAME",
    help="cut, highs, flow, highs-full, flow-full, highs-mip, highs-chord, highs-coarse, relaxed "
    "or pyomo:NAME. Repeatable.  [default: all of sdrank's]",
)
@click.option(
    "--time-limit", default=30.0, show_default=True, metavar="SECONDS", help="For each solve."
)
@click.option(
    "--plots", metavar="DIR", help="Draw the scaling curves and the performance profile here."
)
@flags(Settings, "scale", "protect", "lower_is_better", "allow_unanchored")
@output_options
@reading_options_many
def command(
    reads: list[Callable[[], Ratings]],
    settings: dict[str, Any],
    emit: Command,
    models: tuple[str, ...],
    steps: tuple[float, ...],
    solvers: tuple[str, ...],
    time_limit: float,
    plots: str | None,
) -> None:
    """Compare the solvers on the same instances, steps and penalties."""
    from sdrank.experiments.folders import make_folder, save_outputs
    from sdrank.experiments.formulation_study import EVERY_SOLVER, formulations

    folder = None if plots is None else make_folder(plots)
    table = formulations(
        [read() for read in reads],
        models=models,
        steps=steps or (None,),
        solvers=solvers or EVERY_SOLVER,
        time_limit=time_limit,
        **settings,
    )
    emit(table)
    if folder:
        from sdrank.experiments.plots.solvers import plot_formulations

        note(*save_outputs(folder, "formulations", {"solvers.png": plot_formulations(table)}))
        notify(f"Drew solvers.png in {folder}.")
