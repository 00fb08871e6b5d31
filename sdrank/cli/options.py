"""Flags from declared options."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click
from click.core import ParameterSource

from sdrank.cli.outputs import Command
from sdrank.data.notices import flag_of
from sdrank.data.options import Option, Options, declared


def flags(kind: type[Options], *names: str, into: str = "settings") -> Callable[[Command], Command]:
    """Add a class's options, or the named ones, and pass those that were given as one dict."""
    options = [
        one for one in declared(kind).values() if one.form and one.name in (names or [one.name])
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_given(*args: Any, **rest: Any) -> None:
            source = click.get_current_context().get_parameter_source
            values = {one.name: rest.pop(one.name) for one in options}
            given = {
                name: value
                for name, value in values.items()
                if source(name) is not ParameterSource.DEFAULT
            }
            command(*args, **{into: given}, **rest)

        decorated: Command = with_given
        for one in reversed(options):
            decorated = _flag(one)(decorated)
        return decorated

    return decorate


def _flag(option: Option) -> Callable[[Command], Command]:
    form = option.form
    assert form is not None
    if form.scalar is bool:
        flag = flag_of(option.name) + f"/{flag_of('no_' + option.name)}" * option.default
        return click.option(flag, is_flag=True, default=option.default, help=option.help)
    return click.option(
        flag_of(option.name),
        type=click.Choice(form.choices) if form.choices else form.scalar,
        nargs=form.count,
        multiple=form.repeated,
        default=option.default,
        show_default=option.default not in (None, ()),
        metavar=option.metavar or None,
        help=option.help + " Repeatable." * form.repeated,
    )
