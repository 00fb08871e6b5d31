"""`sdrank compare`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sdrank.cli.inputs import reading_options_many
from sdrank.cli.options import flags
from sdrank.cli.outputs import notify, output_options
from sdrank.ranking.settings import Settings

if TYPE_CHECKING:
    from sdrank.data.ratings import Ratings
    from sdrank.experiments.comparison.cases import Subject

TABLES = ("summary", "trials", "curve", "agreement")
CURVE_STEPS = 4


@click.command()
@click.option(
    "--budget", type=int, required=True, metavar="B", help="How many reviews may be asked for."
)
@click.option("--top", type=int, required=True, metavar="K", help="How many items will be chosen.")
@click.option("--trials", default=10, show_default=True, metavar="N", help="How many masks.")
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="A ranker (mean, nuclear, an SD model), a strategy (cutoff, oplp, bflp, random, "
    "coherence, random-coherence) or STRATEGY+RANKER. Repeatable.  [default: nine usual ones]",
)
@click.option("--baseline", metavar="NAME", help="What gains are over.  [default: first method]")
@click.option(
    "--measure",
    type=click.Choice(["quality", "ndcg", "tau"]),
    default="quality",
    show_default=True,
    help="What the gains and the curve are in.",
)
@click.option(
    "--mask",
    default="random-panels",
    show_default=True,
    metavar="NAME",
    help="What is seen of a fully rated file: random-panels, ordered-panels, seeded-panels or "
    "random-reviews.",
)
@click.option("--panel-count", type=int, metavar="N", help="How many panels.  [default: up to 5]")
@click.option("--reviews", type=int, metavar="N", help="For random-reviews.  [default: 3]")
@click.option("--seed", default=0, show_default=True, help="Seeds the masks and the strategies.")
@click.option("--workers", type=int, help="How many processes.  [default: all cores]")
@click.option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
@click.option("--plots", metavar="DIR", help="Draw budget.png and ranks.png in this folder.")
@click.option(
    "--table",
    type=click.Choice(TABLES),
    default="summary",
    show_default=True,
    help="What to print.",
)
@flags(Settings, "lower_is_better", "scale", "protect")
@output_options
@reading_options_many
def command(
    reads: list[Callable[[], Ratings]],
    emit: Callable[..., None],
    settings: dict[str, Any],
    budget: int,
    methods: tuple[str, ...],
    plots: str | None,
    table: str,
    **options: Any,
) -> None:
    """Compare SD models, the mean and budgeted rankers on the same masks and seeds.

    Each FILE is a score file or a named instance: competition, scenario1, scenario2, synthetic1
    or synthetic2. The truth is NAME.truth.csv if that lies beside the file, or else the means of
    a fully rated file. With neither, methods are judged by held-out reviews and by agreement.
    """
    from sdrank.experiments.comparison import compare
    from sdrank.experiments.folders import make_folder, save_figure

    subjects = _subjects(reads)
    folder = None if plots is None else make_folder(plots)
    steps = CURVE_STEPS if folder or table == "curve" else 0
    comparison = compare(
        subjects,
        budget,
        methods=methods or None,
        budgets=[budget * step // steps for step in range(steps)],
        **settings,
        **options,
    )
    for note in comparison.notes:
        notify(note)
    match table:
        case "summary":
            emit(comparison.table)
        case "trials":
            emit(comparison.trials)
        case "curve":
            emit(comparison.curve())
        case _:
            emit(comparison.agreement.reset_index())
    if folder:
        save_figure(comparison.plot_budget(), folder / "budget.png")
        save_figure(comparison.plot_ranks(), folder / "ranks.png")
        notify(f"Drew budget.png and ranks.png in {folder}.")


def _subjects(reads: list[Callable[[], Ratings]]) -> dict[str, Subject]:
    from sdrank.experiments.comparison.cases import is_instance_name, with_truth_beside
    from sdrank.io.output import check_target
    from sdrank.simulation.library import truth_path

    given = click.get_current_context().params
    files = given["files"]
    if given["output"] not in (None, "-"):
        check_target(given["output"], [truth_path(Path(f)) for f in files if Path(f).is_file()])
    return {
        file: file if is_instance_name(file) else with_truth_beside(read(), Path(file))
        for file, read in zip(files, reads, strict=True)
    }
