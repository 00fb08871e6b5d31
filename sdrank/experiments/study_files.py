"""Studies as TOML files. A value written "$name" takes each value of that parameter in [grid]."""

import runpy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any, get_type_hints

import msgspec

from sdrank.data.errors import InputError, require_known
from sdrank.experiments.datasets import Dataset
from sdrank.experiments.methods import Method, as_method
from sdrank.experiments.runner import blaming
from sdrank.experiments.study import Study, Template, as_dataset
from sdrank.fairness import RERANKERS
from sdrank.model import model_from_toml
from sdrank.model.files import read_toml
from sdrank.simulation.draw import SCENARIOS, load_scenario
from sdrank.simulation.planting import PLANTING

FORMATS = (1, 2)
_ENTRIES = dict[str, str | dict[str, Any]]
_DATASET_KEYS = {one.name for one in fields(Dataset)} - {"source", "plant"}


def load_study(
    path: str | PathLike[str], *, data: str | PathLike[str] | None = None, **changes: Any
) -> Study:
    """The study in a file, with `changes` to its keys.

    The files that it names are looked for beside it, and its score files in `data` if that is
    given. A Python file that it names is run.
    """
    with blaming(str(path)):
        table = read_toml(Path(path))
        if (version := table.pop("format", 1)) not in FORMATS:
            text = f"This sdrank reads study format 1 or 2, not {version!r}."
            raise InputError(text, "Upgrade it.", code="unknown-format")
        names = str | tuple[str, ...]
        given = _typed(Study, table, generators=_ENTRIES, models=_ENTRIES, protect=names)
        files = _Files(Path(path).parent, Path(path).parent if data is None else Path(data))
        for key, build in (("generators", files.generator), ("models", files.method)):
            given[key] = {name: files.template(e, build) for name, e in given.get(key, {}).items()}
        return Study(**given | changes)


@dataclass(frozen=True)
class _Files:
    """Builds the entries of one study file."""

    folder: Path
    data: Path
    scripts: dict[str, dict[str, Any]] = field(default_factory=dict)

    def template(self, entry: object, build: Callable[[Any], object]) -> object:
        if callable(function := self.function(entry)):
            return function
        parameters = tuple(dict.fromkeys(_placeholders(entry)))
        return Template(parameters, lambda **point: build(_filled(entry, point)))

    def function(self, entry: object) -> Any:
        """What "FILE.py:NAME" names. Any other entry comes back as it is."""
        file, _, name = str(entry).rpartition(":")
        if not isinstance(entry, str) or not file.endswith(".py"):
            return entry
        if file not in self.scripts:
            if not (self.folder / file).is_file():
                raise InputError(f"There is no {file} beside the study.", code="unreadable-file")
            self.scripts[file] = runpy.run_path(str((self.folder / file).resolve()))
        known = [key for key, value in self.scripts[file].items() if callable(value)]
        require_known(f"function in {file}:", name, known)
        return self.scripts[file][name]

    def generator(self, entry: Any) -> Dataset:
        if not isinstance(entry, dict):
            return as_dataset(self._score_file(str(entry)))
        table = dict(entry)
        if "file" not in table and "function" not in table:
            # A scenario has a scale of its own, and its own way to plant a bias.
            own = {key: table.pop(key) for key in table.keys() & _DATASET_KEYS - {"scale"}}
            source: Any = load_scenario(str(table.pop("scenario", "scenario1")), **table)
            table = own
        elif "file" in table:
            source = self._score_file(str(table.pop("file")))
        else:
            source = self.function(table.pop("function"))
        for key in table:
            require_known("key", key, [*sorted(_DATASET_KEYS), *PLANTING])
        plant = {key: table.pop(key) for key in PLANTING if key in table and key != "scale"}
        given = _typed(Dataset, table, mask=str, truth=str, protect=str | list[str])
        if given.get("truth", "means") != "means":
            given["truth"] = self.data / given["truth"]
        return Dataset(source, plant=plant, **given)

    def method(self, entry: Any) -> Method:
        if not isinstance(entry, dict):
            return as_method(self._beside(entry))
        table = dict(entry)
        if not table.keys() & {"strategy", "ranker"}:
            return Method(ranker=model_from_toml(table))
        strategy, budget = self.function(table.pop("strategy", "none")), table.pop("budget", None)
        ranker = self.function(table.pop("ranker", None))
        base, _, name = str(ranker).rpartition("+")
        if name in RERANKERS:
            table |= {"base": self._beside(base)} if base else {}
            ranker = RERANKERS[name](**_typed(RERANKERS[name], table, base=str))
        elif callable(ranker):
            for key in table:
                require_known("argument", key, list(signature(ranker).parameters)[1:])
            ranker = partial(ranker, **table)
        elif table:
            require_known("key", next(iter(table)), ["strategy", "ranker", "budget"])
        elif ranker is not None:
            ranker = model_from_toml(ranker) if isinstance(ranker, dict) else self._beside(ranker)
        return Method(strategy, ranker, budget)

    def _score_file(self, name: str) -> str | Path:
        """A name with no suffix and no file is that of a scenario or a bundled instance."""
        path = self.data / name
        return path if path.suffix or (path.exists() and name not in SCENARIOS) else name

    def _beside(self, text: object) -> str:
        """A method's text, with each model file in it looked for beside the study."""
        parts = str(text).split("+")
        return "+".join(str(self.folder / p) if p.endswith(".toml") else p for p in parts)


def _typed(kind: Any, table: Mapping[str, Any], **overrides: Any) -> dict[str, Any]:
    """The table's values as the types of the fields that its keys must name."""
    types, typed = get_type_hints(kind) | overrides, {}
    for key, value in table.items():
        require_known("key", key, [one.name for one in fields(kind)])
        try:
            typed[key] = msgspec.convert(value, types[key])
        except msgspec.ValidationError as error:
            text = f"The key {key!r} cannot be {value!r}. {error}."
            raise InputError(text, code="bad-value", place=key) from None
    return typed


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
