"""The options that say how to read a command's score files."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, wraps
from typing import TYPE_CHECKING, Any

import click

from sdrank.cli.outputs import Command, notify

if TYPE_CHECKING:
    from sdrank.data.ratings import Ratings


def _column(flag: str, what: str) -> tuple[str, dict[str, Any]]:
    return flag, {"metavar": "COL", "help": f"The column of {what}."}


def _file(flag: str, help: str) -> tuple[str, dict[str, Any]]:
    return flag, {"metavar": "FILE", "help": help}


# Each is the keyword of the same name in `read_ratings`.
_OPTIONS: list[tuple[str, dict[str, Any]]] = [
    _column("--item", "the items' names"),
    _column("--judge", "the judges' names"),
    (
        "--score",
        {
            "metavar": "COL[=WEIGHT]",
            "multiple": True,
            "help": "A column of scores. Repeat it for the weighted mean of several criteria.",
        },
    ),
    _column("--confidence", "each review's weight"),
    _column("--item-group", "the items' groups"),
    _column("--judge-group", "the judges' groups"),
    _column("--category", "the categories to rank within"),
    (
        "--layout",
        {
            "type": click.Choice(
                ["long", "items-in-rows", "judges-in-rows", "rankings", "comparisons"]
            ),
            "metavar": "NAME",
            "help": "long, items-in-rows, judges-in-rows, rankings or comparisons, where the "
            "headings do not tell.",
        },
    ),
    (
        "--ignore",
        {
            "metavar": "NAME",
            "multiple": True,
            "help": "A column, or a row of a wide sheet, to leave out.",
        },
    ),
    (
        "--sheet",
        {"metavar": "NAME", "multiple": True, "help": "A sheet to read, or 'all'. Repeatable."},
    ),
    (
        "--duplicates",
        {
            "type": click.Choice(["refuse", "last", "mean"]),
            "help": "What to do if a judge scored an item twice.  [default: refuse]",
        },
    ),
    (
        "--exact-names",
        {"is_flag": True, "help": "Keep apart names that differ only in case or spacing."},
    ),
    (
        "--missing",
        {"metavar": "MARK", "multiple": True, "help": "Another mark for 'no score', such as 0."},
    ),
    ("--decimal", {"type": click.Choice([".", ","]), "help": "The decimal mark."}),
    ("--encoding", {"metavar": "NAME", "help": "The text's encoding, such as cp1250."}),
    (
        "--groups",
        {"metavar": "FILE", "multiple": True, "help": "A table of items' or judges' groups."},
    ),
    _file("--conflicts", "A table of item and judge pairs whose reviews must not count."),
    _file("--rankings", "Judges' ordered lists (item, judge, rank), used beside the scores."),
    _file("--comparisons", "A table of judge, better, worse and, optionally, margin."),
]


def reading_options(command: Command) -> Command:
    """Add FILE and the reading options, and pass `read()` in their place."""

    @wraps(command)
    def with_read(*args: Any, file: str, **rest: Any) -> None:
        options = _take_options(rest)
        command(*args, read=partial(_read, file, options), **rest)

    return click.argument("file")(_with_options(with_read))


def reading_options_many(command: Command) -> Command:
    """Add FILE... and the reading options, and pass `reads`, one function a file."""

    @wraps(command)
    def with_reads(*args: Any, files: tuple[str, ...], **rest: Any) -> None:
        options = _take_options(rest)
        reads: list[Callable[[], Ratings]] = [partial(_read, file, options) for file in files]
        command(*args, reads=reads, **rest)

    files = click.argument("files", nargs=-1, required=True, metavar="FILE...")
    return files(_with_options(with_reads))


def _with_options(command: Command) -> Command:
    for flag, settings in reversed(_OPTIONS):
        command = click.option(flag, **settings)(command)
    return command


def _take_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """Remove the reading options from a command's arguments, and return those that were given."""
    keywords = [flag.removeprefix("--").replace("-", "_") for flag, _ in _OPTIONS]
    taken = {keyword: arguments.pop(keyword) for keyword in keywords}
    return {keyword: value for keyword, value in taken.items() if value not in (None, (), False)}


def _read(file: str, options: dict[str, Any]) -> Ratings:
    from sdrank.io.reading import read_ratings

    ratings = read_ratings(file, **options)
    notify(ratings.summary)
    return ratings
