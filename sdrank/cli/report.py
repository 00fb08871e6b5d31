"""`sdrank report`"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sdrank.cli.inputs import reading_options, running_command
from sdrank.cli.options import flags
from sdrank.cli.outputs import input_files, note, notify
from sdrank.cli.select import decide, decision_flags
from sdrank.data.errors import InputError
from sdrank.data.ratings import Ratings
from sdrank.io.output import check_unused
from sdrank.ranking.result import Result, solve
from sdrank.reporting.page import PageOptions, check_destination, is_report, render, write
from sdrank.selection import record
from sdrank.selection.decision import Decision
from sdrank.selection.rules import Rules
from sdrank.selection.verification import verify

_DEFAULT_PAGE = Path("report.html")


@click.command("report")
@click.option("--output", "-o", metavar="FILE", help=f"The page.  [default: {_DEFAULT_PAGE}]")
@flags(PageOptions, into="page")
@decision_flags
@reading_options
def command(
    read: Callable[[], Ratings],
    settings: dict[str, Any],
    rules: dict[str, Any],
    page: dict[str, Any],
    output: str | None,
) -> None:
    """Write one HTML page for the committee.

    Give --top to see who is clearly in. The page shows a decision if FILE is the record that
    `sdrank select` wrote, or if the flags or a competition file state rules for one.
    """
    options = PageOptions(output or _DEFAULT_PAGE, **page)
    check_destination(options.path, input_files())
    if output is None and not is_report(_DEFAULT_PAGE):
        check_unused(_DEFAULT_PAGE)
    source = result_or_decision(read, settings, rules)
    if output == "-":
        click.echo(render(source, options, _command_line()).encode())
        return
    write(source, options, _command_line())
    notify(f"Wrote {options.path}. Open it in a browser.")


def result_or_decision(
    read: Callable[[], Ratings], settings: dict[str, Any], rules: dict[str, Any]
) -> Result | Decision:
    """The decision that FILE records or that rules state. A number of places alone makes none."""
    first, *others = map(Path, click.get_current_context().params["files"])
    if not others and _is_record(first):
        return _recorded(first, overridden=bool(settings or rules))
    ratings = read()
    in_file = ratings.competition is not None and ratings.competition.options(Rules)
    if in_file or rules.keys() - {"top", "seed"} or isinstance(Rules(**rules).top, str):
        return decide(ratings, settings, rules)
    top_and_seed: dict[str, Any] = {name: int(value) for name, value in rules.items()}
    result = solve(ratings, **settings, **top_and_seed)
    note(*result.notices)
    return result


def _is_record(path: Path) -> bool:
    is_json = path.suffix.lower() == ".json" and path.is_file()
    return is_json and record.KIND.encode() in path.read_bytes()


def _recorded(path: Path, overridden: bool) -> Decision:
    if overridden:
        raise InputError(
            f"{path} is the record of a decision, and holds its own settings and rules.",
            "Leave those flags out, or name the score file.",
            code="record-with-flags",
        )
    checked = verify(path)
    if not checked or checked.decision is None:
        raise InputError(f"{path}: {checked}", code="not-verified", place=str(path))
    notify(str(checked))
    return checked.decision


def _command_line() -> str:
    return running_command({"output": None}, _without_folder)


def _without_folder(value: object) -> object:
    is_file = isinstance(value, str) and os.access(value, os.F_OK)
    return (Path(str(value)).name or value) if is_file else value
