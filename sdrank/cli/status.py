"""`sdrank status`"""

from __future__ import annotations

from typing import Any

import click

from sdrank.assignment.options import PlanSettings
from sdrank.assignment.status import status
from sdrank.cli.options import flags
from sdrank.cli.outputs import Command, note, notify, output_options
from sdrank.cli.plan import check_output


@click.command()
@click.argument("source", metavar="COMPETITION|DIR|FILE")
@flags(PlanSettings, "items", "judges", "reviews", "keep", "unavailable")
@output_options
def command(source: str, settings: dict[str, Any], emit: Command) -> None:
    """Say who still owes which reviews.

    It reads a competition file, a folder of score sheets, or a score file with blank rows.
    """
    found = status(source, **settings)
    check_output(found.competition)
    notify(found.summary)
    note(*found.notices)
    emit(found.table)
