"""`sdrank plan`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sdrank.cli.outputs import notify, output_options
from sdrank.data.errors import InputError

_NAMES = "A count, a .txt file with a name a line, or a table with the column '{}'."


def _bound(_: click.Context, __: click.Parameter, text: str | None) -> float | str | None:
    try:
        return text if text in (None, "paper") else float(str(text))
    except ValueError:
        raise click.BadParameter("give a number, or the word paper") from None


@click.command()
@click.option("--noise", type=float, help="The standard deviation of one review.")
@click.option("--within", type=float, help="How near the truth a mean must be.  [default: 1]")
@click.option("--confidence", type=float, help="With what probability.  [default: 0.95]")
@click.option(
    "--bound",
    metavar="V|paper",
    callback=_bound,
    help="Hoeffding's variance bound; 'paper' is Goel's v.  [default: noise squared]",
)
@click.option("--items", metavar="N|FILE", help=_NAMES.format("item"))
@click.option("--judges", metavar="N|FILE", help=_NAMES.format("judge"))
@click.option("--reviews", type=int, help="Make an assignment with this many judges an item.")
@click.option("--conflicts", metavar="FILE", help="A table of item and judge pairs to avoid.")
@click.option("--seed", default=0, show_default=True, help="Another seed, another assignment.")
@output_options
def command(
    items: str | None,
    judges: str | None,
    reviews: int | None,
    conflicts: str | None,
    seed: int,
    emit: Callable[..., None],
    **options: Any,
) -> None:
    """Work out how many reviews an item needs, or who should review what.

    \b
      sdrank plan --noise 2 --items 58 --judges 63     how many reviews
      sdrank plan --reviews 4 --items 58 --judges 63   a balanced, connected assignment
    """
    target = {name: value for name, value in options.items() if value is not None}
    if reviews is None:
        if "noise" not in target or conflicts:
            raise click.UsageError(
                "Give --noise to learn how many reviews an item needs, or --reviews "
                "(and any --conflicts) to make an assignment."
            )
        from sdrank.assignment.sample_size import reviews_needed

        listed = _count_or_names(items, "item"), _count_or_names(judges, "judge")
        count, staff = (len(names) if isinstance(names, list) else names for names in listed)
        emit(reviews_needed(**target, items=count, judges=staff))
    elif target:
        raise click.UsageError(f"Give either --reviews or --{next(iter(target))}, not both.")
    else:
        _assign(items, judges, reviews, conflicts, seed, emit)


def _assign(
    items: str | None,
    judges: str | None,
    reviews: int,
    conflicts: str | None,
    seed: int,
    emit: Callable[..., None],
) -> None:
    from sdrank.assignment.plan import assign

    entries, staff = _count_or_names(items, "item"), _count_or_names(judges, "judge")
    if entries is None or staff is None:
        raise click.UsageError("An assignment needs --items and --judges.")
    pairs = (
        [(i, j) for i, j in _rows(conflicts, "--conflicts", "item", "judge")] if conflicts else []
    )
    plan = assign(entries, staff, reviews, conflicts=pairs, seed=seed)
    emit(plan.table)
    loads = " or ".join(map(str, sorted(set(plan.loads))))
    for line in plan.warnings or [f"Items a judge: {loads}. Shared judges link all the items."]:
        notify(line)


def _count_or_names(given: str | None, kind: str) -> int | list[str] | None:
    if given is None or given.removeprefix("-").isdecimal():
        return None if given is None else int(given)
    if Path(given).suffix.lower() != ".txt":
        return [name for (name,) in _rows(given, f"--{kind}s", kind)]
    try:
        lines = Path(given).read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {given} ({error}). Give a list in UTF-8.") from None
    return [line.strip() for line in lines if line.strip()]


def _rows(path: str, option: str, *headings: str) -> list[list[str]]:
    """The text under some headings or their synonyms, in each row that has any."""
    from sdrank.io.reading.columns import names_column
    from sdrank.io.reading.headings import Role
    from sdrank.io.reading.sources import open_tables

    table = open_tables(path, None, ())[0]
    columns = [names_column(table, Role(name)) or table.find(name, option) for name in headings]
    rows = ([column.labels[row] for column in columns] for row in range(len(table)))
    return [row for row in rows if any(row)]
