"""Reading models from TOML files, and the presets, which are such files."""

import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, fields
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from sdrank.data.bundled import bundled_folder
from sdrank.data.errors import InputError, require_known
from sdrank.model.fitted import Adjustments, Calibration
from sdrank.model.model import Model, Rule
from sdrank.model.penalties import Penalty, Sum
from sdrank.model.writing import FORMAT, PENALTIES

PRESETS = tuple(sorted(path.stem for path in bundled_folder("models").glob("*.toml")))

ModelSource = Model | str | PathLike[str]
Record = TypeVar("Record")


def load_model(source: ModelSource) -> Model:
    """A preset by its name, the model in a TOML file, or a model as it is."""
    if isinstance(source, Model):
        return source
    if source in PRESETS:
        return _preset(str(source))
    if not isinstance(source, PathLike) and not (
        isinstance(source, str) and (source.endswith(".toml") or Path(source).is_file())
    ):
        require_known("model", source, PRESETS)
    path = Path(source)
    try:
        return model_from_toml({"name": path.stem} | read_toml(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@cache
def _preset(name: str) -> Model:
    return load_model(bundled_folder("models") / f"{name}.toml")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not a TOML file in UTF-8: {error}.") from None


def model_from_toml(table: Mapping[str, Any]) -> Model:
    """The model that a parsed file describes."""
    given = dict(table)
    if (version := given.pop("format", FORMAT)) != FORMAT:
        raise InputError(f"This sdrank reads model format {FORMAT}, not {version!r}. Upgrade it.")
    for term in given.keys() & {"separation", "deviation"}:
        given[term] = _penalty_from_toml(given[term])
    if "rules" in given:
        if not isinstance(given["rules"], list):
            raise InputError("Write each rule under its own [[rules]] heading.")
        given["rules"] = [_rule_from_toml(rule) for rule in given["rules"]]
    if "calibration" in given:
        given["calibration"] = record_from_toml(Calibration, given["calibration"], "[calibration]")
    if "adjustments" in given:
        given["adjustments"] = Adjustments.from_toml(_table(given["adjustments"], "[adjustments]"))
    return record_from_toml(Model, given, "a model")


def record_from_toml(kind: type[Record], table: object, place: str) -> Record:
    """A dataclass from a table whose keys must be its fields."""
    given = _table(table, place)
    known = fields(kind)  # type: ignore[arg-type]
    for key in given:
        require_known(f"key in {place}:", key, [field.name for field in known])
    for field in known:
        if field.default is field.default_factory is MISSING and field.name not in given:
            raise InputError(f"The key {field.name!r} is missing from {place}.")
    return kind(**given)


def _table(table: object, place: str) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise InputError(f"Expected a table of keys for {place}, not {table!r}.")
    return dict(table)


def _rule_from_toml(table: object) -> Rule:
    given = _table(table, "a rule")
    if "penalty" in given:
        given["penalty"] = _penalty_from_toml(given["penalty"])
    return record_from_toml(Rule, given, "a rule")


def _penalty_from_toml(entry: object) -> Penalty:
    if isinstance(entry, list) and entry:
        return Sum(tuple(map(_penalty_from_toml, entry)))
    given = {"kind": entry} if isinstance(entry, str) else _table(entry, "a penalty")
    if "kind" not in given:
        raise InputError(f"A penalty needs the key 'kind'; this one has only {list(given)}.")
    kind = given.pop("kind")
    require_known("penalty", kind, PENALTIES)
    return record_from_toml(PENALTIES[kind], given, f"the {kind} penalty")
