"""The competition file: which files hold the scores, and the options of every command."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from sdrank.data.errors import InputError
from sdrank.data.options import SettingsFile

FORMAT = 1
_Table = dict[str, Any]


class _Contents(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    files: list[str] | str = []
    read: _Table = {}
    solve: _Table = {}
    select: _Table = {}
    plan: _Table = {}


class Entry(NamedTuple):
    """A key to write. One that is not set is only shown, as a comment."""

    key: str
    value: Any
    about: str
    is_set: bool = True


def competition_of(source: object) -> SettingsFile | None:
    """The competition file, if the source is a path that ends in .toml. It needs no scores yet."""
    if not isinstance(source, str | os.PathLike) or Path(source).suffix.lower() != ".toml":
        return None
    path = Path(source)
    try:
        stated = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
        # The version comes first, since a later one may have keys that this one does not know.
        if stated.get("format", FORMAT) != FORMAT:
            raise InputError(
                f"{path} has format {stated['format']!r}, and this sdrank reads format {FORMAT}.",
                "Upgrade sdrank.",
                code="unknown-format",
                place=str(path),
            )
        tables = msgspec.structs.asdict(msgspec.convert(stated, _Contents))
    except OSError as error:
        text = f"Cannot read {path}: {error.strerror}."
        raise InputError(text, code="unreadable-file", place=str(path)) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(
            f"{path} is not a competition file: {error}.",
            f"It starts with format = {FORMAT} and files = [...], and may have the tables "
            "[read], [solve], [select] and [plan].",
            code="bad-competition-file",
            place=str(path),
        ) from None
    if "conflicts" in tables["plan"]:
        # A conflict that is declared late must also take back a score that has come in.
        tables["read"] = {"conflicts": tables["plan"]["conflicts"], **tables["read"]}
    return SettingsFile(path, {"": {key: tables.pop(key) for key in ("format", "files")}, **tables})


def competition_text(files: Sequence[str], tables: Mapping[str, Sequence[Entry]]) -> str:
    """A competition file, with a comment above each key."""
    lines = ["# Give this file to any sdrank command in place of the scores.", f"format = {FORMAT}"]
    lines.append(f"files = {_toml(list(files))}")
    for table, entries in tables.items():
        lines += ["", f"[{table}]"]
        for key, value, about, is_set in entries:
            lines += [f"# {about}", f"{'# ' * (not is_set)}{key} = {_toml(value)}"]
    return "\n".join(lines) + "\n"


def _toml(value: Any) -> str:
    """The value on one line."""
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return msgspec.toml.encode({"x": whole}).decode().removeprefix("x = ").strip()


def score_files(competition: SettingsFile) -> list[Path]:
    """The files and folders of scores, which need not exist yet. By default, the score sheets."""
    files: Any = competition.tables[""]["files"] or competition.tables["plan"].get("sheets", [])
    names = [files] if isinstance(files, str) else files
    return [competition.path.parent / name for name in names]
