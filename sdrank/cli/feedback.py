"""`sdrank feedback`"""

from collections.abc import Callable
from typing import Any

import click

from sdrank.cli.inputs import reading_options
from sdrank.cli.options import flags
from sdrank.cli.outputs import note, notify
from sdrank.cli.report import result_or_decision
from sdrank.cli.select import decision_flags
from sdrank.data.errors import counted
from sdrank.data.ratings import Ratings
from sdrank.reporting.feedback import FeedbackOptions, feedback


@click.command("feedback")
@click.option("--output", "-o", required=True, metavar="DIR", help="The folder for the pages.")
@flags(FeedbackOptions, into="pages")
@decision_flags
@reading_options
def command(
    read: Callable[[], Ratings],
    settings: dict[str, Any],
    rules: dict[str, Any],
    pages: dict[str, Any],
    output: str,
) -> None:
    """Write a page for each entrant, which names no judge and no rival.

    A page says whether its entry was selected if FILE is the record that `sdrank select` wrote,
    or if the flags or a competition file state rules.
    """
    written = feedback(result_or_decision(read, settings, rules), output, **pages)
    note(*written.notices)
    notify(f"Wrote {counted(len(written.table), 'page')} in {output}, each named for its entry.")
