"""`sdrank export`"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from sdrank.cli.inputs import reading_options
from sdrank.cli.options import model_options
from sdrank.cli.outputs import input_files, notify

if TYPE_CHECKING:
    from sdrank.data.ratings import Ratings
    from sdrank.ranking.settings import Settings


@click.command("export")
@click.option(
    "--output",
    "-o",
    required=True,
    metavar="FILE",
    help="A .lp or .mps file for the Pyomo model, or a .dimacs file for the flow network.",
)
@click.option("--integer", is_flag=True, help="Declare the moves integer: the textbook MIP.")
@model_options
@reading_options
def command(read: Callable[[], Ratings], settings: Settings, output: str, integer: bool) -> None:
    """Write the whole-grid model for another solver."""
    from sdrank.ranking.exporting import export_with

    export_with(read(), settings, output, integer, input_files())
    notify(f"Wrote {output}.")
