"""`sdrank reproduce`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

from sdrank.cli.outputs import notify, output_options


@click.command()
@click.argument("paper", type=click.Choice(["goel", "phule", "both"]), default="both")
@click.option(
    "--folder", default="reproduction", show_default=True, help="For the figures and tables."
)
@click.option("--quick", is_flag=True, help="Run only a few trials, to see that it works.")
@click.option("--mit", metavar="PATH", help="The MIT interview scores, for that part of Phule.")
@click.option("--workers", type=int, help="How many processes.  [default: all cores]")
@click.option("--seed", default=0, show_default=True, help="The seed of the first trial.")
@output_options
def command(paper: str, folder: str, emit: Callable[..., None], **options: Any) -> None:
    """Rerun the papers' experiments, and check each of their claims.

    goel is the Separation-Deviation study, and phule the budgeted ranking of Phule et al.
    """
    from sdrank.experiments.reproduction import reproduce

    claims = reproduce(paper, folder, **options)
    # The rows are wide, so the verdict comes first.
    emit(claims.set_index(["source", "holds"]).reset_index())
    notify(f"The figures and tables are in {folder}.")
    if options["quick"]:
        notify("A quick run has too few trials to judge the claims by.")
