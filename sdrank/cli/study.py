"""`sdrank study`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click

from sdrank.cli.outputs import notify, output_options

TABLES = ("errors", "frontier", "paired", "anova", "tukey", "trials", "scores")


@click.command()
@click.argument("file", metavar="STUDY.toml")
@click.option("--folder", metavar="DIR", help="For the results.  [default: STUDY.results]")
@click.option("--trials", type=int, help="Run this many trials, whatever the file says.")
@click.option("--workers", type=int, help="How many processes.  [default: all cores]")
@click.option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
@click.option(
    "--table", type=click.Choice(TABLES), default="errors", show_default=True, help="What to print."
)
@output_options
def command(
    file: str,
    folder: str | None,
    trials: int | None,
    workers: int | None,
    cluster: str | None,
    table: str,
    emit: Callable[..., None],
) -> None:
    """Try models on simulated competitions, over a grid of parameters and seeds.

    Each trial is saved as it finishes. Run the same command again to resume, or after adding
    trials, models or values: only what is missing is solved. A study file looks like this:

    \b
      format = 1
      trials = 40
      [grid]
      load = [5, 20]
      [generators]
      biased = { scenario = "scenario2", load = "$load" }
      [models]
      mean = "mean"
      quadratic = "quadratic"
    """
    from sdrank.experiments.sweep import load_study, run_study

    study = load_study(file)
    if trials is not None:
        study = replace(study, trials=trials)
    folder = folder or str(Path(file).with_suffix(".results"))
    result = run_study(study, folder, workers=workers, cluster=cluster)
    result.save(folder)
    notify(f"Solved {result.solved:,} and reused {result.reused:,}. The results are in {folder}.")
    # The labels of the case and the method already say all this.
    emit(getattr(result, table).drop(columns=["generator", "model", *study.grid], errors="ignore"))
