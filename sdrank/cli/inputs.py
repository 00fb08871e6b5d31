"""A command's score files, and the options that say how to read them."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any

import click
from click.core import ParameterSource

from sdrank.cli.options import flags
from sdrank.cli.outputs import Command, notify
from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.data.options import several
from sdrank.data.ratings import Ratings
from sdrank.io.reading import ReadOptions, read_ratings
from sdrank.io.reading.reading import UnclearError

FILES = click.argument("files", nargs=-1, required=True, metavar="FILE...")


def reading_options(command: Command) -> Command:
    """Add FILE... and the reading options, and pass `read()`, which reads them as one table."""

    @wraps(command)
    def with_read(*args: Any, files: tuple[str, ...], reading: dict[str, Any], **rest: Any) -> None:
        command(*args, read=partial(_read, files, reading), **rest)

    return FILES(flags(ReadOptions, into="reading")(with_read))


def reading_options_many(command: Command) -> Command:
    """Add FILE... and the reading options, and pass `reads`, one function a file."""

    @wraps(command)
    def with_reads(
        *args: Any, files: tuple[str, ...], reading: dict[str, Any], **rest: Any
    ) -> None:
        reads: list[Callable[[], Ratings]] = [partial(_read, [file], reading) for file in files]
        command(*args, reads=reads, **rest)

    return FILES(flags(ReadOptions, into="reading")(with_reads))


def _read(files: Sequence[str], options: Mapping[str, Any]) -> Ratings:
    with offering_commands():
        ratings = read_ratings(list(files), **options)
    notify(ratings.summary)
    return ratings


@contextmanager
def offering_commands() -> Iterator[None]:
    """Show the likely readings of an unclear table as whole commands, ready to paste."""
    try:
        yield
    except UnclearError as error:
        if not error.offers:
            raise
        lines = [f"\n  # {about}\n  {running_command(options)}" for about, options in error.offers]
        remedy = (
            "Run the one that is meant:",
            *lines,
            "\n" * bool(error.otherwise),
            *error.otherwise,
        )
        notice = error.notice
        raise InputError(notice.text, *remedy, code=notice.code, place=notice.place) from None


def running_command(
    changes: Mapping[str, Any], word: Callable[[Any], Any] = lambda one: one
) -> str:
    """The running command as a shell takes it, with these options in place of its own.

    An option that is None is left out. Each value is first given to `word`.
    """
    context = click.get_current_context()
    words, given = ["sdrank", str(context.info_name)], {}
    for parameter in context.command.params:
        value = context.params.get(str(parameter.name))
        if context.get_parameter_source(str(parameter.name)) is not ParameterSource.COMMANDLINE:
            continue
        if isinstance(parameter, click.Argument):
            words += map(word, several(value))
        else:
            flag = max(parameter.opts, key=len).lstrip("-").replace("-", "_")
            given[flag] = list(map(word, several(value))) if parameter.multiple else word(value)
    stated = {name: value for name, value in {**given, **changes}.items() if value is not None}
    return f"{shlex.join(words)} {Use(**stated).as_flags()}".rstrip()
