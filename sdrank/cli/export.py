"""`sdrank export`"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from sdrank.cli.inputs import reading_options
from sdrank.cli.options import flags
from sdrank.cli.outputs import input_files, note, notify
from sdrank.ranking.settings import Settings, prepare

if TYPE_CHECKING:
    from sdrank.data.ratings import Ratings


@click.command("export")
@click.option(
    "--output",
    "-o",
    required=True,
    metavar="FILE",
    help="A .lp or .mps file for the Pyomo model, or a .dimacs file for the flow network.",
)
@click.option("--integer", is_flag=True, help="Declare the moves integer: the textbook MIP.")
@flags(Settings)
@reading_options
def command(
    read: Callable[[], Ratings], settings: dict[str, Any], output: str, integer: bool
) -> None:
    """Write the whole-grid model for another solver."""
    from sdrank.ranking.exporting import export_with

    note(*export_with(*prepare(read(), **settings), output, integer, input_files()))
    notify(f"Wrote {output}.")
