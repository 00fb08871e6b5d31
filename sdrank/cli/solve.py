"""`sdrank solve`"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from os.path import realpath
from typing import Any

import click
import pandas as pd

from sdrank.cli.inputs import reading_options
from sdrank.cli.options import flags
from sdrank.cli.outputs import Command, input_files, note, notify, output_options
from sdrank.data.errors import InputError
from sdrank.data.notices import flag_of
from sdrank.data.ratings import Ratings
from sdrank.io.output import check_target
from sdrank.ranking.result import Result, solve
from sdrank.ranking.settings import Settings


@click.command("solve")
@flags(Settings)
@output_options
@click.option("--save-model", metavar="FILE", help="Write the model, with its fitted weights.")
@click.option("--explain", metavar="ITEM", help="Show how one item came by its score.")
@click.option("--versus", metavar="ITEM", help="With --explain, show why one of the two is ahead.")
@click.option("--judges", is_flag=True, help="Show each judge's severity and agreement.")
@click.option("--movers", is_flag=True, help="Show each item's rank beside that by the mean.")
@click.option("--disputed-items", is_flag=True, help="Show the 20 items that split the judges.")
@click.option("--disputed-reviews", is_flag=True, help="Show the 20 reviews that stand out most.")
@click.option("--influence", is_flag=True, help="Show if the top K changes without each judge.")
@click.option("--audit", is_flag=True, help="Show how each group of items fares.")
@click.option("--prices", is_flag=True, help="Show each constraint's slack and shadow price.")
@reading_options
def command(
    read: Callable[[], Ratings],
    settings: dict[str, Any],
    emit: Command,
    save_model: str | None,
    explain: str | None,
    versus: str | None,
    **views: bool,
) -> None:
    """Rank the items of a score file, and prove the answer optimal.

    The options that show something print it in place of the ranking. JSON holds both.
    """
    asked = [name for name, given in views.items() if given] + ["explain"] * (explain is not None)
    if len(asked) > 1:
        both = " and ".join(map(flag_of, asked[:2]))
        raise InputError(f"{both} each print a table. Give one at a time.", code="flags-conflict")
    if versus is not None and explain is None:
        raise InputError(
            "--versus compares with the item of --explain. Give both.", code="flags-conflict"
        )
    if save_model is not None:
        output = click.get_current_context().params["output"]
        if output is not None and realpath(output) == realpath(save_model):
            raise InputError(
                f"--save-model and --output both name {output}. Name two files.",
                code="flags-conflict",
            )
        others = input_files()
        others.remove(save_model)
        check_target(save_model, others)
    result = solve(read(), **settings)
    notify(result.summary)
    note(*result.notices)
    if save_model is not None:
        result.model.save(save_model)
    if explain is not None:
        _show_explanation(result, explain, versus, emit)
    elif asked:
        table = _view(result, asked[0])
        emit(_with_lists_as_text(table), result.document() | {asked[0]: table})
    else:
        emit(result.table, result.document(), partial(_sheets, result))


def _sheets(result: Result) -> dict[str, pd.DataFrame]:
    from sdrank.reporting.workbook import sheets

    return sheets(result)


def _view(result: Result, name: str) -> pd.DataFrame:
    views: dict[str, Callable[[], pd.DataFrame]] = {
        "judges": lambda: result.judges,
        "movers": lambda: result.movers,
        "disputed_items": lambda: result.disputed_items(20),
        "disputed_reviews": lambda: result.disputed_reviews(20),
        "influence": result.influence,
        "audit": result.audit,
        "prices": lambda: result.prices,
    }
    return views[name]()


def _with_lists_as_text(table: pd.DataFrame) -> pd.DataFrame:
    listed = [name for name in ("enters", "leaves") if name in table]
    return table.assign(**{name: table[name].map(", ".join) for name in listed})


def _show_explanation(result: Result, item: str, versus: str | None, emit: Command) -> None:
    explanation = result.explain(item, versus)
    given = click.get_current_context().params
    if given["format"] in (None, "table") and given["output"] in (None, "-"):
        click.echo(str(explanation))
    else:
        emit(explanation.reviews, result.document() | {"explanation": explanation.to_dict()})
