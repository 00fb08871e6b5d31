"""The options that say where a command's table goes, and in what format."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any

import click
import pandas as pd

from sdrank.data.errors import InputError
from sdrank.data.notices import Notice, Use
from sdrank.io.competition import competition_of
from sdrank.io.output import check_target, format_of, plain, table_text, write_table
from sdrank.io.reading import files_of

Command = Callable[..., None]


def notify(text: str) -> None:
    """Print a line of progress or a summary on standard error."""
    click.echo("\n".join(map(plain, text.split("\n"))), err=True)


def note(*notices: Notice | str) -> None:
    """Print notices, with their remedies worded as flags."""
    for notice in notices:
        notify(f"Note: {notice if isinstance(notice, str) else notice.worded(Use.as_flags)}")


def input_files() -> list[str]:
    """The files that the running command was given, under any argument but `--output`.

    A folder or a competition file brings the files that it stands for.
    """
    given = dict(click.get_current_context().params)
    given.pop("output", None)
    files = list(_paths(tuple(given.values())))
    for source in given.get("files", ()):
        # A source that cannot be read is refused later, with the right message.
        with suppress(InputError):
            if competition := competition_of(source):
                files += map(str, competition.named_files())
            files += files_of(source)
    return files


def _paths(value: object) -> Iterator[str]:
    if isinstance(value, tuple | list):
        for part in value:
            yield from _paths(part)
    elif isinstance(value, str | PathLike):
        # Standard input may be redirected from the very file that is to be written.
        yield "/dev/stdin" if value == "-" else str(value)


def output_options(command: Command) -> Command:
    """Add --format and --output, and pass `emit(frame, document, sheets)` in their place."""

    @click.option(
        "--format",
        "format",
        type=click.Choice(
            ["table", "csv", "json", "xlsx", "markdown", "latex"], case_sensitive=False
        ),
        help="How to write the result.  [default: by the suffix of --output, else table]",
    )
    @click.option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write the result to this file (.csv, .tsv, .json, .xlsx, .md, .tex or .txt).",
    )
    @wraps(command)
    def with_emit(*args: Any, format: str | None, output: str | None, **rest: Any) -> None:
        emit = _printer(format or "table") if output in (None, "-") else _saver(format, output)
        command(*args, emit=emit, **rest)

    return with_emit


def _printer(format: str) -> Command:
    if format == "xlsx":
        raise InputError(
            "An Excel workbook needs a file. Add --output FILE.xlsx.", code="unwritable"
        )

    def emit(frame: pd.DataFrame, document: object = None, sheets: Any = None) -> None:
        encoding = sys.stdout.encoding if format == "table" else "utf-8"
        text = table_text(frame, format, document)
        try:
            click.echo(text.encode(encoding or "utf-8", "replace"), nl=False)
        except BrokenPipeError:
            raise  # click ends the run quietly
        except OSError as error:
            raise InputError(
                f"Cannot write the result: {error.strerror}.", code="unwritable"
            ) from error

    return emit


def _saver(format: str | None, output: Any) -> Command:
    """Check the file now, so that a long run does not end in a refusal."""
    inputs = input_files()
    check_target(output, inputs)
    if Path(output).suffix.lower() == ".xlsx" and format not in (None, "xlsx"):
        raise InputError(
            f"{output} is named as an Excel workbook. Leave out --format {format}.",
            code="unwritable",
        )
    chosen = format or format_of(output)

    def emit(frame: pd.DataFrame, document: object = None, sheets: Any = None) -> None:
        write_table(frame, output, inputs=inputs, document=document, sheets=sheets, format=chosen)
        notify(f"Wrote {output}.")

    return emit
