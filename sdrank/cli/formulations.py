"""`sdrank formulations`"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

from sdrank.cli.inputs import reading_options_many
from sdrank.cli.options import flags
from sdrank.cli.outputs import Command, note, notify, output_options
from sdrank.data.ratings import Ratings
from sdrank.experiments.folders import save_outputs
from sdrank.experiments.formulation_study import (
    EVERY_SOLVER,
    formulations,
    summarise_formulations,
)
from sdrank.io.output import make_folder
from sdrank.ranking.settings import Settings


def _repeatable(
    name: str, metavar: str, help: str, default: str, **kind: Any
) -> Callable[[Command], Command]:
    help = f"{help} Repeatable.  [default: {default}]"
    return click.option(f"--{name}", f"{name}s", multiple=True, metavar=metavar, help=help, **kind)


@click.command("formulations")
@_repeatable("model", "M", "A preset or a model file.", "quadratic")
@_repeatable("step", "S", "The grid's step.", "coarse, unless solvers are named", type=float)
@_repeatable("solver", "NAME", f"{', '.join(EVERY_SOLVER)} or pyomo:NAME.", "all of sdrank's")
@_repeatable("start", "NAME", "Where every solver starts: relaxation or cold.", "relaxation")
@click.option("--seeds", type=int, metavar="N", help="How many orders of the items.  [default: 1]")
@click.option("--time-limit", type=float, metavar="SECONDS", help="For each solve.  [default: 30]")
@click.option("--folder", metavar="DIR", help="Keep each measurement here, and reuse those there.")
@click.option(
    "--plots", metavar="DIR", help="Draw the scaling curves and the performance profiles here."
)
@click.option(
    "--table",
    type=click.Choice(["runs", "summary"]),
    default="runs",
    show_default=True,
    help="Every solve, or each solver's shifted geometric mean.",
)
@flags(Settings, "scale", "protect", "lower_is_better", "allow_unanchored", "pruning", "gap")
@output_options
@reading_options_many
def command(
    reads: list[Callable[[], Ratings]],
    settings: dict[str, Any],
    emit: Command,
    plots: str | None,
    table: str,
    **options: Any,
) -> None:
    """Compare the solvers on the same instances, steps and penalties, from the same start."""
    folder = None if plots is None else make_folder(plots)
    given = {name: value for name, value in options.items() if value not in (None, ())}
    runs = formulations([read() for read in reads], **given, **settings)
    emit(runs if table == "runs" else summarise_formulations(runs))
    if folder:
        from sdrank.experiments.plots.solvers import plot_formulations

        note(*save_outputs(folder, "formulations", {"solvers.png": plot_formulations(runs)}))
        notify(f"The plot is in {folder}.")
