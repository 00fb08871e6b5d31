"""`sdrank report`"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import click

from sdrank.cli.inputs import reading_options
from sdrank.cli.options import flags
from sdrank.cli.outputs import input_files, note, notify
from sdrank.ranking.settings import Settings

if TYPE_CHECKING:
    from sdrank.data.ratings import Ratings
    from sdrank.reporting.provenance import Argument


@click.command("report")
@click.option(
    "--output", "-o", default="report.html", show_default=True, metavar="FILE", help="The page."
)
@click.option("--title", metavar="TEXT", help="The page's heading.")
@click.option("--hide-judges", is_flag=True, help="Number the judges instead of naming them.")
@click.option(
    "--solves",
    type=click.IntRange(min=0),
    metavar="N",
    help="Rank again without each of N judges; the effect of the others is estimated.  "
    "[default: as many as are quick]",
)
@flags(Settings)
@reading_options
def command(
    read: Callable[[], Ratings],
    settings: dict[str, Any],
    output: str,
    title: str | None,
    hide_judges: bool,
    solves: int | None,
) -> None:
    """Write one HTML page for the committee. Give --top to see who is clearly in."""
    from sdrank.ranking.result import solve
    from sdrank.reporting.page import check_destination, render, save

    check_destination(output, input_files())
    result = solve(read(), **settings)
    note(*result.notices)
    arguments = sorted(_given_arguments(), key=lambda argument: bool(argument.flag))
    page = render(result, title=title, hide_judges=hide_judges, solves=solves, arguments=arguments)
    if output == "-":
        click.echo(page.encode())
        return
    save(page, output, input_files())
    notify(f"Wrote {output}. Open it in a browser.")


def _given_arguments() -> Iterator[Argument]:
    """What the running command was given, less the defaults."""
    from sdrank.reporting.provenance import Argument

    context = click.get_current_context()
    for parameter in context.command.params:
        name = parameter.name or ""
        if context.get_parameter_source(name) is not click.core.ParameterSource.COMMANDLINE:
            continue
        flag = parameter.opts[0] if isinstance(parameter, click.Option) else ""
        for value in context.params[name] if parameter.multiple else [context.params[name]]:
            values = value if isinstance(value, tuple) else (value,)
            yield Argument(flag, () if value is True else values)
