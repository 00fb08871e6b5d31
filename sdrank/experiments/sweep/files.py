"""Studies as TOML files. A value written "$name" takes each value of that parameter in [grid]."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import msgspec

from sdrank.data.errors import InputError, require_known
from sdrank.experiments.sweep.definition import Study, Template, blaming
from sdrank.model import ModelSource, model_from_toml
from sdrank.model.files import read_toml, record_from_toml
from sdrank.simulation.draw import load_scenario
from sdrank.simulation.scenario import Bias, LowRank, Scenario

FORMAT = 1
_ENTRIES = dict[str, str | dict[str, Any]]


def load_study(path: str | PathLike[str]) -> Study:
    """The study in a file. Model files that it names are looked for beside it."""
    with blaming(str(path)):
        table = read_toml(Path(path))
        if (version := table.pop("format", FORMAT)) != FORMAT:
            raise InputError(f"This sdrank reads study format {FORMAT}, not {version!r}.")
        if isinstance(table.get("protect"), str):
            table["protect"] = [table["protect"]]
        given = _typed(Study, table, generators=_ENTRIES, models=_ENTRIES)
        builders: dict[str, Callable[[Any], object]] = {
            "generators": _scenario,
            "models": partial(_model, Path(path).parent),
        }
        for key in builders.keys() & given.keys():
            given[key] = {n: _template(entry, builders[key]) for n, entry in given[key].items()}
        return record_from_toml(Study, given, "a study")


def _converted(key: str, value: object, kind: Any) -> Any:
    """A table is converted entry by entry, so that a mistake is named by its own key."""
    if isinstance(value, dict) and get_origin(kind) in (dict, Mapping):
        return {n: _converted(f"{key}.{n}", part, get_args(kind)[1]) for n, part in value.items()}
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"The key {key!r} cannot be {value!r}. {error}.") from None


def _typed(kind: type[Any], table: Mapping[str, Any], **overrides: Any) -> dict[str, Any]:
    """The table's values as the types of the fields that its keys must name."""
    types = get_type_hints(kind) | overrides
    for key in table:
        require_known("key", key, [field.name for field in fields(kind)])
    return {key: _converted(key, value, types[key]) for key, value in table.items()}


def _template(entry: object, build: Callable[[Any], object]) -> Template:
    parameters = tuple(dict.fromkeys(_placeholders(entry)))
    return Template(parameters, lambda **point: build(_filled(entry, point)))


def _placeholders(entry: object) -> Iterator[str]:
    if isinstance(entry, dict | list):
        for part in entry.values() if isinstance(entry, dict) else entry:
            yield from _placeholders(part)
    elif isinstance(entry, str) and entry.startswith("$"):
        yield entry[1:]


def _filled(entry: object, point: Mapping[str, Any]) -> object:
    if isinstance(entry, dict):
        return {key: _filled(part, point) for key, part in entry.items()}
    if isinstance(entry, list):
        return [_filled(part, point) for part in entry]
    return point[entry[1:]] if isinstance(entry, str) and entry.startswith("$") else entry


def _scenario(entry: Any) -> Scenario | LowRank:
    table = dict(entry) if isinstance(entry, dict) else {"scenario": entry}
    base = load_scenario(str(table.pop("scenario", "scenario1")))
    for key in table.keys() & {"item_groups", "judge_groups"}:
        if isinstance(table[key], dict):
            table[key] = [table[key]]
    changes = _typed(type(base), table, biases=list[dict[str, Any]])
    if "biases" in changes:
        changes["biases"] = tuple(Bias(**_typed(Bias, bias)) for bias in changes["biases"])
    return load_scenario(base, **changes)


def _model(folder: Path, entry: Any) -> ModelSource:
    if isinstance(entry, dict):
        return model_from_toml(entry)
    return folder / entry if str(entry).endswith(".toml") else str(entry)
