"""`sdrank solve`"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from sdrank.cli.inputs import reading_options
from sdrank.cli.options import model_options
from sdrank.cli.outputs import Command, input_files, notify, output_options

if TYPE_CHECKING:
    from sdrank.ratings import Ratings
    from sdrank.settings import Settings


@click.command("solve")
@model_options
@output_options
@click.option("--save-model", metavar="FILE", help="Write the model, with its fitted weights.")
@reading_options
def command(
    read: Callable[[], Ratings], settings: Settings, emit: Command, save_model: str | None
) -> None:
    """Rank the items of a score file, and prove the answer optimal."""
    from sdrank.output import check_target
    from sdrank.result import solve_with

    if save_model is not None:
        others = input_files()
        others.remove(save_model)
        check_target(save_model, others)
    result = solve_with(read(), settings)
    notify(result.summary)
    for warning in result.warnings:
        notify(f"Note: {warning}")
    if save_model is not None:
        result.model.save(save_model)
    emit(result.table, result.document())
