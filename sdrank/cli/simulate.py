"""`sdrank simulate`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sdrank.cli.outputs import notify, output_options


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
@click.option("--items", type=int, help="How many items.")
@click.option("--judges", type=int, help="How many judges.")
@click.option("--load", type=int, help="Items for each judge (the paper's f).")
@click.option("--assignment", metavar="NAME", help="cyclic, random, connected, panel or seeded.")
@click.option("--scale", type=(float, float), metavar="LO HI", help="The range of the scores.")
@click.option("--clip/--no-clip", default=None, help="Whether scores are held to the scale.")
@click.option("--step", type=float, help="Scores are multiples of this; 0 leaves them as drawn.")
@click.option("--rounding", metavar="NAME", help="To the step: down (truncate) or nearest.")
@click.option(
    "--distribution",
    metavar="NAME",
    help="Of true scores: normal, uniform, right-skewed, left-skewed, bimodal or heavy-tailed.",
)
@click.option("--mean", type=float, help="Mean of the true scores.")
@click.option("--spread", type=float, help="Standard deviation of the true scores.")
@click.option("--noise", type=float, help="Standard deviation of a review.")
@click.option("--noise-spread", type=float, help="Standard deviation of a judge's log noise.")
@click.option("--severity", type=float, help="Standard deviation of the judges' own offsets.")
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
@click.option("--outgroup", type=float, help="Added for each attribute in which the judge differs.")
@click.option(
    "--bias",
    "biases",
    multiple=True,
    type=(str, str, float, float),
    metavar="ITEM_GROUP JUDGE_GROUP MEAN SPREAD",
    help="What such judges add to such items. '*' is anyone, a+b is both. Repeat it; means add up.",
)
@click.option("--rank", type=int, help="Rank of a synthetic model's matrix.")
@click.option("--panels", type=int, help="Panels of a synthetic model; 1 gives every score.")
@output_options
def command(scenario: str, seed: int, emit: Callable[..., None], **options: Any) -> None:
    """Make up a competition whose true scores are known.

    SCENARIO sets the defaults, and the options change them: scenario1 (Goel's, no bias), scenario2
    (Goel's, judges favour their own group), competition (harsh and lenient judges, whole scores),
    synthetic1 or synthetic2 (the low-rank models of Phule et al.).

    With --output NAME.csv the true scores go to NAME.truth.csv.
    """
    from sdrank.io.output import check_target, write_table
    from sdrank.simulation.draw import simulate
    from sdrank.simulation.library import truth_path
    from sdrank.simulation.scenario import Bias

    options["biases"] = tuple(Bias(*bias) for bias in options["biases"])
    changes = {name: value for name, value in options.items() if value not in (None, ())}
    ratings, truth = simulate(scenario, seed=seed, **changes)
    if unrated := int((~ratings.rated).sum()):
        notify(f"{unrated:,} of {len(truth):,} items have no review. Raise --judges or --load.")
    output = click.get_current_context().params["output"]
    if output in (None, "-") or (Path(output).exists() and not Path(output).is_file()):
        emit(ratings.to_frame())
        notify("Add --output NAME.csv to save the true scores too.")
        return
    beside = truth_path(Path(output))
    check_target(beside)
    emit(ratings.to_frame())
    write_table(truth.reset_index(), beside)
    notify(f"Wrote {beside}.")
