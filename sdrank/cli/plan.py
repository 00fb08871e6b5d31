"""`sdrank plan`"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from sdrank.assignment.competition import Competition, open_competition
from sdrank.assignment.options import PlanSettings, Roster
from sdrank.assignment.plan import plan_for
from sdrank.assignment.rosters import read_roster
from sdrank.assignment.sample_size import reviews_needed
from sdrank.cli.options import flags
from sdrank.cli.outputs import Command, note, notify, output_options
from sdrank.data.errors import InputError, counted, some
from sdrank.io.competition import competition_of
from sdrank.io.output import check_target
from sdrank.io.reading import ReadOptions
from sdrank.io.tables.headings import Side
from sdrank.ranking.settings import Settings

preview_option = click.option("--preview", is_flag=True, help="Write no sheets.")


def _bound(_: click.Context, __: click.Parameter, text: str | None) -> float | str | None:
    try:
        return text if text in (None, "paper") else float(str(text))
    except ValueError:
        raise click.BadParameter("give a number, or the word paper") from None


@click.command()
@click.argument("competition", required=False)
@flags(PlanSettings)
@flags(Settings, "scale", "lower_is_better", into="scale")
@flags(ReadOptions, "score", "maximum", into="criteria")
@preview_option
@click.option("--noise", type=float, help="The standard deviation of one review.")
@click.option("--within", type=float, help="How near the truth a mean must be.  [default: 1]")
@click.option("--confidence", type=float, help="With what probability.  [default: 0.95]")
@click.option(
    "--bound",
    metavar="V|paper",
    callback=_bound,
    help="Hoeffding's variance bound; 'paper' is Goel's v.  [default: noise squared]",
)
@output_options
def command(
    competition: str | None,
    settings: dict[str, Any],
    scale: dict[str, Any],
    criteria: dict[str, Any],
    preview: bool,
    emit: Command,
    **accuracy: Any,
) -> None:
    """Say who should review what, and write their score sheets.

    \b
      sdrank plan competition.toml                     by its table [plan]
      sdrank plan --items p.csv --judges j.csv --reviews 4 --sheets DIR
      sdrank plan --noise 2 --items 58 --judges 63     how many reviews are needed

    Run it again after a dropout, a late entry or a new conflict, and it repairs the plan.
    """
    file = competition_of(competition)
    if competition is not None and file is None:
        raise click.UsageError(f"{competition} is not a .toml file. Give a roster with --items.")
    accuracy = {name: value for name, value in accuracy.items() if value is not None}
    if accuracy and (others := settings.keys() - {"items", "judges", "seed"}):
        raise click.UsageError(f"Give either --{min(others)} or --{min(accuracy)}, not both.")
    if "noise" in accuracy:
        stated = PlanSettings.of(file, **settings)
        items, judges = _size("item", stated.items), _size("judge", stated.judges)
        emit(reviews_needed(**accuracy, items=items, judges=judges))
        return
    if accuracy or not (file or settings.keys() & {"reviews", "budget"}):
        raise click.UsageError(
            "Give --noise to learn how many reviews an item needs. To make an assignment, give "
            "--reviews, --budget or a competition file."
        )
    plan = plan_for(open_competition(file, settings))
    check_output(plan.competition)
    notify(plan.summary)
    note(*plan.notices)
    folder = None if preview else plan.competition.settings.sheets
    if folder is not None:
        announce(plan.write_sheets(**scale, **criteria), folder)
    given = click.get_current_context().params
    # Once the sheets hold the plan, hundreds of rows would only push the notes off the screen.
    if folder is None or given["output"] or given["format"]:
        emit(plan.table)
    elif plan.changes is not None and len(plan.changes):
        emit(plan.changes)


def _size(kind: Side, roster: Roster | None) -> int | None:
    return None if roster is None else len(read_roster(kind, roster).names)


def check_output(competition: Competition) -> None:
    """Refuse an output that is one of the competition's files, or that would be read as a sheet."""
    if (output := click.get_current_context().params["output"]) in (None, "-"):
        return
    check_target(output, competition.files)
    folder = competition.settings.sheets
    if folder is not None and Path(output).resolve().parent == Path(folder).resolve():
        raise InputError(
            f"{output} would be read as a score sheet.",
            f"Write it outside {folder}.",
            code="would-overwrite",
            place=output,
        )


def announce(sheets: Sequence[Path], folder: object) -> None:
    """Say which sheets are new, since those are the ones to send out."""
    names = some((sheet.name for sheet in sheets), 12)
    wrote = f"Wrote {counted(len(sheets), 'sheet')} to {folder}: {names}."
    notify(wrote if sheets else f"No new sheet is needed in {folder}.")
