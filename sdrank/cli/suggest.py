"""`sdrank suggest`"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from sdrank.cli.inputs import reading_options
from sdrank.cli.options import flags
from sdrank.cli.outputs import Command, notify, output_options
from sdrank.data.errors import counted
from sdrank.ranking.settings import Settings

if TYPE_CHECKING:
    from sdrank.data.ratings import Ratings


@click.command("suggest")
@click.option(
    "--budget",
    type=click.IntRange(min=0),
    required=True,
    metavar="B",
    help="How many reviews to ask for.",
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    required=True,
    metavar="K",
    help="How many items will be chosen, in each category if there are any.",
)
@click.option(
    "--unavailable",
    multiple=True,
    metavar="JUDGE",
    help="A judge who can take no more. Repeatable.",
)
@click.option(
    "--max-extra",
    type=click.IntRange(min=0),
    metavar="N",
    help="The most reviews to ask of one judge.",
)
@flags(Settings, "scale", "lower_is_better")
@output_options
@reading_options
def command(
    read: Callable[[], Ratings],
    settings: dict[str, Any],
    emit: Command,
    budget: int,
    top: int,
    unavailable: tuple[str, ...],
    max_extra: int | None,
) -> None:
    """Say which reviews to ask for next, most useful first.

    Add the new scores to FILE and run it again. A pair in --conflicts is never asked for. To
    bring in a new judge or item, list it in FILE with an empty score.
    """
    from sdrank.assignment.suggesting import suggest

    ratings = read()
    for notice in ratings.notices:
        notify(f"Note: {notice}")
    table = suggest(
        ratings,
        budget,
        top,
        unavailable=unavailable,
        max_extra=max_extra,
        **settings,
    )
    if top >= len(ratings.items):
        notify(f"Note: All {len(ratings.items):,} items are in the top {top:,}; try a lower --top.")
    if len(table) < budget:
        notify(
            f"Note: Only {counted(len(table), 'review')} can be asked for. Every other pair is "
            "scored, is a conflict, or has a judge who can take no more."
        )
    emit(table)
