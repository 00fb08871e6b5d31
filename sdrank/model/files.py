"""Reading models from TOML files, and the presets, which are such files."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast, get_type_hints

import msgspec

from sdrank.data.bundled import bundled_folder
from sdrank.data.errors import InputError, require_known
from sdrank.model.fitted import Adjustments, Calibration
from sdrank.model.model import SELECTORS, Model, Rule, as_names
from sdrank.model.penalties import Penalty, Sum
from sdrank.model.writing import CONSTRAINTS, FORMAT, PENALTIES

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
        notice = error.notice
        raise InputError(
            f"{path}: {notice.text}", *notice.remedy, code=notice.code, place=str(path)
        ) from None


@cache
def _preset(name: str) -> Model:
    return load_model(bundled_folder("models") / f"{name}.toml")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.", code="unreadable") from None
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise InputError(f"This is not a TOML file in UTF-8: {error}.", code="not-toml") from None


def model_from_toml(table: Mapping[str, Any]) -> Model:
    """The model that a parsed file describes."""
    given = dict(table)
    if (version := given.pop("format", FORMAT)) not in range(1, FORMAT + 1):
        raise InputError(
            f"This sdrank reads model formats up to {FORMAT}, not {version!r}.",
            "Upgrade it.",
            code="newer-format",
        )
    return _record(Model, given, "a model")


def _record(kind: type[Record], table: object, place: str) -> Record:
    """A dataclass from a table whose keys are its fields."""
    given = dict(_checked(table, dict[str, Any], place))
    hints, required = _keys(cast(Any, kind))
    for key, value in given.items():
        require_known(f"key in {place}:", key, hints)
        if key in _PARTS:
            given[key] = _PARTS[key](value)
        else:
            _checked(value, hints[key], f"{key} in {place}")
    for key in required:
        if key not in given:
            raise InputError(f"The key {key!r} is missing from {place}.", code="missing-key")
    return kind(**given)


@cache
def _keys(kind: Any) -> tuple[dict[str, Any], list[str]]:
    """The type of each field, and the fields that have no default."""
    hints, known = get_type_hints(kind), fields(kind)
    required = [one.name for one in known if one.default is one.default_factory is MISSING]
    return {one.name: hints[one.name] for one in known}, required


def _checked(value: Any, hint: Any, place: str) -> Any:
    """The value as it was written: stored studies tell a weight of 2 from one of 2.0."""
    try:
        msgspec.convert(value, hint)
    except msgspec.ValidationError as error:
        raise InputError(
            f"Cannot read {place}: {str(error).replace('`object`', 'a table')}.", code="bad-value"
        ) from None
    return value


def _tagged(what: str, kinds: Mapping[str, type[Record]], table: object) -> Record:
    """The dataclass that a table's key `kind` names."""
    given = dict(_checked(table, dict[str, Any], f"a {what}"))
    if "kind" not in given:
        raise InputError(
            f"A {what} needs the key 'kind'; this one has only {list(given)}.", code="missing-key"
        )
    kind = given.pop("kind")
    require_known(what, kind, kinds)
    return _record(kinds[kind], given, f"the {kind} {what}")


def _penalty(entry: object) -> Penalty:
    if isinstance(entry, list) and entry:
        return Sum(tuple(map(_penalty, entry)))
    return _tagged("penalty", PENALTIES, {"kind": entry} if isinstance(entry, str) else entry)


_PARTS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(["separation", "deviation", "penalty"], _penalty),
    **{selector: partial(as_names, selector) for selector in SELECTORS},
    "name": str,
    "rules": lambda tables: [
        _record(Rule, table, "a rule") for table in _checked(tables, list, "[[rules]]")
    ],
    "constraints": lambda tables: [
        _tagged("constraint", CONSTRAINTS, table)
        for table in _checked(tables, list, "[[constraints]]")
    ],
    "calibration": lambda table: _record(Calibration, table, "[calibration]"),
    "adjustments": lambda table: Adjustments.from_toml(
        _checked(table, dict[str, Any], "[adjustments]")
    ),
}
"""How to read each key whose value is more than its type says."""
