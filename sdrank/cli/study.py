"""`sdrank study`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from sdrank.cli.options import flags
from sdrank.cli.outputs import Command, note, notify, output_options
from sdrank.experiments.parallel import Running
from sdrank.experiments.results import run_study
from sdrank.experiments.study_files import load_study
from sdrank.io.output import check_target

TABLES = (
    "summary", "intervals", "compact", "measures", "errors", "frontier", "paired", "anova", "tukey",
    "trials", "scores",
)  # fmt: skip


@click.command()
@click.argument("file", metavar="STUDY.toml")
@click.option("--folder", metavar="DIR", help="For the results.  [default: STUDY.results]")
@click.option("--data", metavar="DIR", help="Where its score files are.  [default: beside it]")
@click.option("--trials", type=int, metavar="N", help="In place of the file's trials.")
@click.option("--top", metavar="K|P%", help="In place of the file's top.")
@click.option("--protect", multiple=True, metavar="GROUP", help="In place of the file's protect.")
@click.option(
    "--table",
    type=click.Choice(TABLES),
    help="What to print.  [default: summary, or errors for scenarios with no top or measures]",
)
@flags(Running, into="running")
@output_options
def command(
    file: str,
    folder: str | None,
    data: str | None,
    table: str | None,
    running: dict[str, Any],
    emit: Command,
    **keys: Any,
) -> None:
    """Try methods on simulated or real competitions, over a grid of parameters and seeds.

    Each trial is saved as it finishes. Run the same command again to resume, or after adding
    trials, models or values: only what is missing is solved. A study file looks like this:

    \b
      format = 2
      trials = 40
      top = "20%"
      protect = "minority"
      [grid]
      load = [5, 20]
      [generators]
      biased = { scenario = "scenario2", load = "$load" }
      [models]
      mean = "mean"
      quadratic = "quadratic"
      quota = "quota"
    """
    changes = {key: value for key, value in keys.items() if value not in (None, ())}
    study = load_study(file, data=data, **changes)
    inputs = [path for case in study.cases for path in case.dataset.first.ratings.files]
    if (output := click.get_current_context().params["output"]) not in (None, "-"):
        check_target(output, inputs)
    folder = folder or str(Path(file).with_suffix(".results"))
    result = run_study(study, folder, **running)
    note(*result.notices, *result.save(folder))
    notify(f"Solved {result.solved:,} and reused {result.reused:,}. The results are in {folder}.")
    about_ranks = study.top or study.measures or keys["protect"] or result.notices
    shown = getattr(result, table or ("summary" if about_ranks else "errors"))
    # From the generator on, the columns only repeat the labels of the case and the method.
    emit(shown.iloc[:, : [*shown, "generator"].index("generator")])
