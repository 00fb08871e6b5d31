"""`sdrank tune`."""

from __future__ import annotations

from collections.abc import Callable
from os.path import realpath
from typing import Any

import click

from sdrank.cli.inputs import reading_options
from sdrank.cli.options import flags
from sdrank.cli.outputs import Command, input_files, note, notify, output_options
from sdrank.data.errors import InputError, some
from sdrank.data.notices import flag_of
from sdrank.data.ratings import Ratings
from sdrank.experiments.parallel import Running
from sdrank.experiments.study_files import load_study
from sdrank.experiments.tuning import Goal, tune, tune_study
from sdrank.io.output import check_target
from sdrank.ranking.settings import Settings

STUDY_KEYS = ("top", "protect", "seed", "solver", "step", "allow_unanchored")


@click.command("tune")
@flags(Goal, into="goal")
@click.option("--truth", metavar="FILE", help="True scores, with the columns item and truth.")
@click.option("--save-model", metavar="FILE", help="Write the model at the tuned weight.")
@click.option("--parameter", metavar="NAME", help="FILE is a study: tune this name in its grid.")
@click.option("--data", metavar="DIR", help="Where a study's score files are.")
@click.option("--trials", type=int, metavar="N", help="In place of a study's trials.")
@click.option("--folder", metavar="DIR", help="Keep a study's solves here, to resume.")
@flags(Running, into="running")
@flags(Settings)
@output_options
@reading_options
def command(
    read: Callable[[], Ratings],
    goal: dict[str, Any],
    settings: dict[str, Any],
    running: dict[str, Any],
    emit: Command,
    parameter: str | None,
    truth: str | None,
    save_model: str | None,
    data: str | None,
    trials: int | None,
    folder: str | None,
) -> None:
    """Find the weight of a penalty that reaches a gap, or a share of the top K.

    On a score file it tunes the model's deviation rule for the protected groups, and adds Goel's
    λ·exp(−d) if there is none. On a study it tunes the mean over the trials.

    \b
      sdrank tune scores.csv --model quadratic --protect minority --to-gap 0
      sdrank tune study.toml --parameter lambda --to-share 0.2
    """
    given = click.get_current_context().params
    if parameter is not None:
        unfit = [name for name in settings if name not in STUDY_KEYS]
        _refuse(
            [*unfit, *(name for name in ("truth", "save_model") if given[name])], "a score file"
        )
        settings |= {} if trials is None else {"trials": trials}
        if len(given["files"]) > 1:
            raise InputError("Tune one study at a time.", code="bad-value")
        study = load_study(given["files"][0], data=data, **settings)
        if given["output"] not in (None, "-"):
            inputs = [path for case in study.cases for path in case.dataset.first.ratings.files]
            check_target(given["output"], inputs)
        tuning = tune_study(study, parameter, **goal, folder=folder, **running)
    else:
        _refuse(
            [*running, *(name for name in ("data", "trials", "folder") if given[name])],
            "--parameter",
        )
        if save_model is not None:
            if given["output"] and realpath(given["output"]) == realpath(save_model):
                raise InputError(
                    "Give --save-model and --output two files.", code="would-overwrite"
                )
            others = input_files()
            others.remove(save_model)
            check_target(save_model, others)
        tuning = tune(read(), truth=truth, **goal, **settings)
    note(*tuning.notices)
    if save_model is not None and tuning.result is not None:
        tuning.result.model.save(save_model)
        notify(f"Wrote {save_model}.")
    on_screen = given["format"] in (None, "table") and given["output"] in (None, "-")
    emit(tuning.readable if on_screen else tuning.table)


def _refuse(names: list[str], needed: str) -> None:
    if names:
        raise InputError(f"Give {some(map(flag_of, names))} only with {needed}.", code="bad-value")
