"""`sdrank select`"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sdrank.cli.inputs import reading_options
from sdrank.cli.options import flags
from sdrank.cli.outputs import Command, note, notify, output_options
from sdrank.data.options import declared
from sdrank.data.ratings import Ratings
from sdrank.ranking.result import solve
from sdrank.ranking.settings import Settings
from sdrank.reporting.workbook import sheets
from sdrank.selection.decision import Decision, select
from sdrank.selection.rules import Rules


def decision_flags(command: Command) -> Command:
    """Add the flags of `select` and of `solve`, and pass those given as `rules` and `settings`.

    Both have --top and --seed, which go to the rules.
    """
    own = [name for name in declared(Settings) if name not in declared(Rules)]
    return flags(Rules, into="rules")(flags(Settings, *own)(command))


def decide(ratings: Ratings, settings: dict[str, Any], rules: dict[str, Any]) -> Decision:
    """Solve and select, and print the notices of both."""
    decision = select(solve(ratings, **settings), **rules)
    note(*decision.result.notices, *decision.notices)
    return decision


@click.command("select")
@decision_flags
@output_options
@reading_options
def command(
    read: Callable[[], Ratings], settings: dict[str, Any], rules: dict[str, Any], emit: Command
) -> None:
    """Choose the winners under your rules, and say why each item is in or out.

    Give --top, --funds or both. With --output decision.json the file is the record, which holds
    every score and which `sdrank verify` checks.
    """
    decision = decide(read(), settings, rules)
    notify(f"{decision.summary} Digest {decision.digest}.")
    folder = Path(click.get_current_context().params["output"] or "-").parent
    emit(decision.table, decision.document(folder), lambda: sheets(decision))
