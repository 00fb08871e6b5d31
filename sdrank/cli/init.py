"""`sdrank init`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from sdrank.cli.inputs import FILES, offering_commands
from sdrank.cli.options import flags
from sdrank.cli.outputs import input_files, note, notify
from sdrank.data.errors import InputError
from sdrank.data.options import Options, declared
from sdrank.data.ratings import Ratings
from sdrank.io.competition import Entry, competition_text
from sdrank.io.output.files import check_unused, replacing
from sdrank.io.reading import ReadOptions, read_tables
from sdrank.io.reading.collection import Part
from sdrank.io.reading.reading import shortest
from sdrank.ranking.settings import Settings, prepare
from sdrank.selection.rules import Rules


@click.command("init")
@FILES
@flags(Settings, "model", "scale", "step", "lower_is_better", "panels", "protect", "withdraw")
@flags(Rules, "top", "funds", "items", "at_most", "at_least", "lottery", into="prizes")
@flags(ReadOptions, into="reading")
@click.option("--output", "-o", metavar="FILE", help="Write this .toml file, even if it exists.")
def command(
    files: tuple[str, ...],
    settings: dict[str, Any],
    prizes: dict[str, Any],
    reading: dict[str, Any],
    output: str | None,
) -> None:
    """Write competition.toml: the files, how they are read, the scale, the model and the prizes.

    Every command takes that file in place of the scores, so no option is typed twice.
    """
    target = Path(output or "competition.toml")
    if target.suffix != ".toml" or any(name == "-" or name.endswith(".toml") for name in files):
        cure = "Name files or folders of scores, and an output that ends in .toml."
        raise InputError("A competition file names its score files.", cure, code="bad-value")
    if output is None:
        check_unused(target)
    with offering_commands():
        ratings, parts = read_tables(list(files), reading)
    notify(ratings.summary)
    note(*ratings.notices)
    if (top := Rules(**prizes).top) is not None and str(top).isdigit():
        settings["top"] = prizes["top"] = int(top)
    if ratings.competition is not None:
        settings = {**ratings.competition.tables["solve"], **settings}
    prepare(ratings, **settings)
    ends = [ratings.score.min(), ratings.score.max()] if len(ratings) else [1, 10]
    read = _as_read(ratings, parts, reading)
    tables = {
        "read": _entries(ReadOptions, read, {} if "maximum" in read else _rubric(ratings), target),
        "solve": _entries(
            Settings,
            {"model": "calibrated"} | settings,
            {"scale": list(map(float, ends)), "lower_is_better": True, "top": 3},
            target,
        ),
        "select": _entries(Rules, prizes, {"top": 3, "funds": 10_000}, target),
    }
    with replacing(target, inputs=[*input_files(), *ratings.files]) as draft:
        text = competition_text([_beside(target, name) for name in files], tables)
        draft.write_text(text, encoding="utf-8")
    notify(f"Wrote {target}. Check it, and then run: sdrank solve {target}")


def _as_read(ratings: Ratings, parts: Sequence[Part], given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that state the reading, if it is the same for every table, and the user's."""
    each = [
        {
            **part.reviews.reading.options,
            "rounds": ratings.round is not None and part.options.rounds,
        }
        for part in parts
    ]
    stated = each[0] if all(one == each[0] for one in each) else {}
    stated = shortest({**stated, **given, "maximum": given.get("maximum") or ratings.maxima})
    if ratings.weights:
        stated["score"] = {
            **dict(ReadOptions(score=stated.get("score", ())).criteria),
            **ratings.weights,
        }
    return stated


def _rubric(ratings: Ratings) -> dict[str, Any]:
    """The maxima that a user may want to state, going by the highest marks so far."""
    if ratings.criteria is None or ratings.criteria.isna().all().any():
        return {}
    return {"maximum": {name: float(most) for name, most in ratings.criteria.max().items()}}


def _entries(
    kind: type[Options], values: Mapping[str, Any], examples: Mapping[str, Any], target: Path
) -> list[Entry]:
    """The options that have a value or an example, in the order of their declaration."""
    entries = []
    for name, option in declared(kind).items():
        value = values.get(name, examples.get(name))
        if option.path and isinstance(value, str):
            value = _beside(target, value)
        elif option.path and value:
            value = [_beside(target, one) for one in value]
        if value is not None:
            entries.append(Entry(name, value, option.help, name in values))
    return entries


def _beside(target: Path, name: str) -> str:
    """A path as the competition file must spell it. A preset or an instance keeps its name."""
    if not Path(name).exists() or Path(name).is_absolute():
        return name
    return Path(os.path.relpath(Path(name).resolve(), target.resolve().parent)).as_posix()
