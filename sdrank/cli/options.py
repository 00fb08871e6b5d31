"""The options that choose a model and how it is solved."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import click

from sdrank.cli.outputs import Command
from sdrank.data.errors import InputError

_OPTIONS = {
    "model": click.option(
        "--model",
        default="calibrated",
        show_default=True,
        metavar="M",
        help="calibrated, favouritism, quadratic, absolute, huber, exponential, group-adjusted, "
        "or a TOML file.",
    ),
    "scale": click.option(
        "--scale", type=float, nargs=2, metavar="LO HI", help="The least and greatest score."
    ),
    "step": click.option(
        "--step", type=float, metavar="S", help="Scores are multiples of this.  [default: 0.01]"
    ),
    "solver": click.option(
        "--solver",
        default="auto",
        show_default=True,
        metavar="NAME",
        help="auto, cut, highs, flow, highs-full, flow-full or relaxed.",
    ),
    "top": click.option(
        "--top",
        type=click.IntRange(min=1),
        metavar="K",
        help="How many items will be chosen. Adds intervals and the chance of the top K.",
    ),
    "protect": click.option(
        "--protect", multiple=True, metavar="GROUP", help="An item group for group-adjusted."
    ),
    "lower_is_better": click.option("--lower-is-better", is_flag=True, help="A low score is best."),
    "panels": click.option(
        "--panels",
        type=click.Choice(["auto", "random", "as-scored"]),
        default="auto",
        show_default=True,
        help="Whether panels that share no judge are equally strong (random) or as scored.",
    ),
    "level": click.option(
        "--level",
        type=click.Choice(["common", "own", "other"]),
        help="For favouritism, the kind of review whose level is kept.  [default: common]",
    ),
    "seed": click.option("--seed", default=0, show_default=True, help="Seeds the rank intervals."),
    "time_limit": click.option(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help="Return the best scores so far, as not proven, after this long.",
    ),
    "allow_unanchored": click.option(
        "--allow-unanchored", is_flag=True, help="Accept a panel that only a bound holds."
    ),
}


def model_options(command: Command) -> Command:
    """Add solve's options, and pass `settings` in their place."""
    return some_model_options(*_OPTIONS)(command)


def some_model_options(*names: str) -> Callable[[Command], Command]:
    """The same with only the named options."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_settings(*args: Any, **rest: Any) -> None:
            from sdrank.ranking.settings import Settings

            given = {name: rest.pop(name) for name in names}
            if level := given.pop("level", None):
                given["model"] = _with_level(given["model"], level)
            command(*args, settings=Settings(**given), **rest)

        decorated: Command = with_settings
        for name in reversed(names):
            decorated = _OPTIONS[name](decorated)
        return decorated

    return decorate


def _with_level(name: str, level: str) -> object:
    from sdrank.model import load_model

    model = load_model(name)
    if model.calibration is None or model.calibration.favouritism == "none":
        raise InputError("--level needs a model that fits favouritism. Add --model favouritism.")
    return replace(model, calibration=replace(model.calibration, level=level))
