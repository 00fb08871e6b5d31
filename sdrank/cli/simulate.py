"""`sdrank simulate`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import pandas as pd

from sdrank.cli.options import flags
from sdrank.cli.outputs import notify, output_options
from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.io.output import check_target, format_of, table_text, write_table
from sdrank.simulation.bias import Bias
from sdrank.simulation.draw import simulate
from sdrank.simulation.library import truth_path
from sdrank.simulation.scenario import LowRank, Scenario


def _attributes(
    _: click.Context, __: click.Parameter, texts: tuple[str, ...]
) -> tuple[dict[str, float], ...]:
    try:
        pairs = [[part.split("=") for part in text.split(",")] for text in texts]
        return tuple({name.strip(): float(share) for name, share in pair} for pair in pairs)
    except ValueError:
        raise click.BadParameter("write names and shares like majority=0.8,minority=0.2") from None


@click.command()
@click.argument("scenario", default="scenario1")
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same file.")
@flags(Scenario)
@click.option("--clip/--no-clip", default=None, help="Whether scores are held to the scale.")
@click.option(
    "--item-groups",
    multiple=True,
    callback=_attributes,
    metavar="NAME=SHARE,...",
    help="The groups of one attribute. Repeat it for several attributes.",
)
@click.option(
    "--judge-groups",
    multiple=True,
    callback=_attributes,
    metavar="NAME=SHARE,...",
    help="The same for judges.",
)
@click.option(
    "--bias",
    "biases",
    multiple=True,
    type=(str, str, float, float),
    metavar="ITEM_GROUP JUDGE_GROUP MEAN SPREAD",
    help="What such judges add to such items. '*' is anyone, a+b is both. Repeat it; means add up.",
)
@click.option(
    "--factor",
    "factors",
    multiple=True,
    type=(str, str, float),
    metavar="ITEM_GROUP JUDGE_GROUP FACTOR",
    help="What such judges multiply such items' true scores by. Repeatable.",
)
@flags(LowRank, into="low_rank")
@click.option("--truth", metavar="FILE", help="Write the true scores to this file.")
@output_options
def command(
    scenario: str,
    seed: int,
    settings: dict[str, Any],
    low_rank: dict[str, Any],
    biases: tuple[tuple[str, str, float, float], ...],
    factors: tuple[tuple[str, str, float], ...],
    truth: str | None,
    emit: Callable[..., None],
    **groups_and_clip: Any,
) -> None:
    """Make up a competition whose true scores are known.

    SCENARIO sets the defaults, and the options change them. The defaults shown are scenario1's.

    \b
    scenario1       Goel's first: noise and no bias
    scenario2       Goel's second: judges favour their own group
    competition     harsh and lenient judges, and whole scores
    multiplicative  a minority is seen at 3/4 of its worth (Kleinberg and Raghavan)
    unequal-noise   a minority's reviews are noisier (Emelianov et al.)
    synthetic1, synthetic2  the low-rank models of Phule et al.

    With --output NAME.csv the true scores go to NAME.truth.csv, unless that holds something else.
    """
    groups_and_clip["biases"] = (
        *(Bias(*bias) for bias in biases),
        *(Bias(items, judges, factor=factor) for items, judges, factor in factors),
    )
    changes = {name: value for name, value in groups_and_clip.items() if value not in (None, ())}
    ratings, true_scores = simulate(scenario, seed=seed, **settings, **low_rank, **changes)
    if unrated := int((~ratings.rated).sum()):
        notify(
            f"{unrated:,} of {len(true_scores):,} items have no review. Raise --judges or --load."
        )
    table = true_scores.reset_index()
    target = _truth_file(truth, click.get_current_context().params["output"], table)
    emit(ratings.to_frame())
    if target is None:
        notify("Add --output NAME.csv or --truth FILE to save the true scores too.")
    else:
        write_table(table, target)
        notify(f"Wrote {target}.")


def _truth_file(named: str | None, output: str | None, table: pd.DataFrame) -> Path | None:
    """Where the true scores go. It is checked before either file is written."""
    if named is not None:
        if output and Path(named).resolve() == Path(output).resolve():
            raise InputError("Give --truth and --output different files.", code="would-overwrite")
        check_target(named)
        format_of(named)
        return Path(named)
    if output is None or output == "-" or (Path(output).exists() and not Path(output).is_file()):
        return None
    beside = truth_path(Path(output))
    check_target(beside)
    if beside.exists() and not _holds(beside, table):
        raise InputError(
            f"This would overwrite {beside}, which holds something else.",
            "To replace it, add ",
            Use(truth=str(beside)),
            ".",
            code="would-overwrite",
            place=str(beside),
        )
    return beside


def _holds(path: Path, table: pd.DataFrame) -> bool:
    """Whether writing the table would change nothing, as when a command is run twice."""
    return path.is_file() and path.read_bytes() == table_text(table, "csv").encode()
