"""`sdrank reproduce`."""

from __future__ import annotations

from typing import Any

import click

from sdrank.cli.options import flags
from sdrank.cli.outputs import Command, note, notify, output_options
from sdrank.experiments.papers import reproduce
from sdrank.experiments.parallel import Running


@click.command()
@click.argument("paper", type=click.Choice(["goel", "phule", "both"]), default="both")
@click.option(
    "--folder", default="reproduction", show_default=True, help="For the figures and tables."
)
@click.option("--quick", is_flag=True, help="Run only a few trials, to see that it works.")
@click.option("--mit", metavar="PATH", help="The MIT interview scores, for that part of Phule.")
@click.option("--seed", default=0, show_default=True, help="Seeds the trials.")
@flags(Running, into="running")
@output_options
def command(
    paper: str, folder: str, running: dict[str, Any], emit: Command, **options: Any
) -> None:
    """Rerun the papers' experiments, and check each of their claims.

    goel is the Separation-Deviation study, and phule the budgeted ranking of Phule et al.
    """
    claims = reproduce(paper, folder, **options, **running)
    note(*claims.attrs["notices"])
    # The rows are wide, so the verdict comes first.
    emit(claims.set_index(["source", "holds"]).reset_index())
    notify(f"The figures and tables are in {folder}.")
    if options["quick"]:
        notify("A quick run has too few trials to judge the claims by.")
