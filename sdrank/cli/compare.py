"""`sdrank compare`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

from sdrank.cli.inputs import reading_options_many
from sdrank.cli.options import flags
from sdrank.cli.outputs import Command, note, notify, output_options
from sdrank.data.ratings import Ratings
from sdrank.experiments.comparison import CompareOptions, compare
from sdrank.experiments.datasets import Dataset, truth_beside
from sdrank.experiments.folders import save_outputs
from sdrank.io.output import check_target, make_folder

TABLES = ("summary", "intervals", "compact", "trials", "curve", "agreement")
CURVE_STEPS = 4


@click.command()
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="A ranker (mean, nuclear, an SD model, shift, quota, fa-ir, detconstsort), a strategy "
    "(cutoff, oplp, bflp, bflp-paper, bflp-authors, random, coherence, random-coherence) or "
    "STRATEGY+RANKER. Repeatable.  [default: nine usual ones]",
)
@flags(CompareOptions, into="options")
@click.option(
    "--truth",
    metavar="FILE|means",
    help="A table of item and truth, or means for each file's own.  [default: NAME.truth.csv]",
)
@click.option("--plots", metavar="DIR", help="Draw budget.png and ranks.png in this folder.")
@click.option(
    "--table",
    type=click.Choice(TABLES),
    default="summary",
    show_default=True,
    help="What to print.",
)
@output_options
@reading_options_many
def command(
    reads: list[Callable[[], Ratings]],
    emit: Command,
    options: dict[str, Any],
    methods: tuple[str, ...],
    truth: str | None,
    plots: str | None,
    table: str,
) -> None:
    """Compare SD models, the mean, and budgeted and fair rankers on the same masks and seeds.

    Each FILE is a score file or a named instance: competition, scenario1, scenario2, synthetic1
    or synthetic2. The truth is NAME.truth.csv if that lies beside the file, or else the means of
    a fully rated file. With neither, methods are judged by held-out reviews and by agreement.
    """
    given = click.get_current_context().params
    tables = {file: read() for file, read in zip(given["files"], reads, strict=True)}
    truths = {file: truth or truth_beside(file) for file in tables}
    if given["output"] not in (None, "-"):
        scores = [path for ratings in tables.values() for path in ratings.files]
        check_target(given["output"], [*scores, *filter(None, truths.values())])
    datasets = {file: Dataset(ratings, truth=truths[file]) for file, ratings in tables.items()}
    folder = None if plots is None else make_folder(plots)
    steps = CURVE_STEPS if folder or table == "curve" else 0
    budgets = [given["budget"] * step // steps for step in range(steps)]
    found = compare(datasets, methods=methods or None, budgets=budgets, **options)
    note(*found.notices)
    match table:
        case "summary":
            emit(found.table)
        case "curve":
            emit(found.curve())
        case "agreement":
            emit(found.agreement.reset_index())
        case _:
            emit(getattr(found, table))
    if folder:
        figures = {"budget.png": found.plot_budget(), "ranks.png": found.plot_ranks()}
        note(*save_outputs(folder, "compare", figures))
        notify(f"The plots are in {folder}.")
