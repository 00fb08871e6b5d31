"""`sdrank suggest`"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

from sdrank.assignment.options import PlanSettings, StageSettings
from sdrank.assignment.suggesting import RULES, next_stage
from sdrank.cli.inputs import reading_options
from sdrank.cli.options import flags
from sdrank.cli.outputs import Command, note, notify, output_options
from sdrank.cli.plan import announce, check_output, preview_option
from sdrank.data.ratings import Ratings
from sdrank.ranking.settings import Settings

_OF_SOLVE = "top", "scale", "lower_is_better", "model", "panels", "protect", "withdraw"


@click.command("suggest")
@flags(StageSettings, into="limits")
@flags(Settings, *_OF_SOLVE)
@flags(PlanSettings, *RULES, into="rules")
@preview_option
@output_options
@reading_options
def command(
    read: Callable[[], Ratings],
    limits: dict[str, Any],
    settings: dict[str, Any],
    rules: dict[str, Any],
    preview: bool,
    emit: Command,
) -> None:
    """Say which reviews to ask for next, most useful first, and write their sheets.

    It obeys the plan's expertise, capacities and conflicts, and counts reviews that are still out.
    Run it again when the new scores are in.
    """
    ratings = read()
    note(*ratings.notices)
    stage = next_stage(ratings, **limits, **settings, **rules)
    check_output(stage.competition)
    notify(stage.summary)
    note(*stage.notices)
    emit(stage.table)
    if not preview and (folder := stage.competition.settings.sheets) is not None:
        rubric = {name: settings[name] for name in settings.keys() & {"scale", "lower_is_better"}}
        announce(stage.write_sheets(**rubric), folder)
