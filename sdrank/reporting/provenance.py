"""What a reader needs in order to repeat the run."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import fields
from hashlib import sha256
from typing import NamedTuple

import tomli_w

from sdrank.data.errors import InputError
from sdrank.data.ratings import Ratings
from sdrank.model import PRESETS, load_model, model_to_toml
from sdrank.ranking.settings import Settings

_MODEL_LINES = 120


class Argument(NamedTuple):
    """An option of the command line with its values. The score file has no `flag`."""

    flag: str
    values: tuple[object, ...] = ()


def shell_command(arguments: Sequence[Argument], redact: Callable[[str], str]) -> str:
    """The command as a shell takes it. Only text can be a name, so numbers are left alone."""
    words = ["sdrank", "report"]
    for flag, values in arguments:
        words += [flag] if flag else []
        words += [
            redact(value) if isinstance(value, str) else repr(value).removesuffix(".0")
            for value in values
        ]
    return shlex.join(words)


def python_call(settings: Settings, **page_options: object) -> list[str]:
    """The lines that make the page from the same `ratings`, with every default left out."""
    options = ["ratings"]
    for field in fields(settings):
        value = getattr(settings, field.name)
        if field.name == "model":
            options.append(f"model={preset_name(settings) or 'model.toml'!r}")
        elif value != field.default:
            options.append(f"{field.name}={'solver' if callable(value) else repr(value)}")
    extras = "".join(f", {name}={value!r}" for name, value in page_options.items())
    return [
        f"result = sdrank.solve({', '.join(options)})",
        f"sdrank.report(result, 'report.html'{extras})",
    ]


def preset_name(settings: Settings) -> str | None:
    """The name of the preset that the model is, if it is one."""
    model = load_model(settings.model)
    if model.name not in PRESETS:
        return None
    try:
        same = model_to_toml(model) == model_to_toml(load_model(model.name))
    except InputError:
        return None
    return model.name if same else None


def model_lines(settings: Settings) -> list[str]:
    """The file of a model that is not a preset, if it can be written and is short."""
    if preset_name(settings):
        return []
    try:
        lines = tomli_w.dumps(model_to_toml(load_model(settings.model))).splitlines()
    except InputError:
        return ["# The model has a penalty written in Python. Keep that code with this page."]
    if len(lines) > _MODEL_LINES:
        return ["# The model is too long to show. Keep its file with this page."]
    return lines


def fingerprint(ratings: Ratings) -> str:
    """A short digest that changes with any score, weight or comparison, and holds no name."""
    said = ratings.comparisons
    arrays = ratings.item, ratings.judge, ratings.score, ratings.confidence
    digest = sha256()
    for array in (*arrays, said.better, said.worse, said.judge, said.margin):
        digest.update(array.astype("<f8").tobytes())
    return digest.hexdigest()[:16]
