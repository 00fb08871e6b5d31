"""`verify`: repeat a recorded decision, and say what differs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from sdrank.data.errors import InputError, counted
from sdrank.data.notices import Use
from sdrank.io.output import json_text
from sdrank.io.reading import Source, read_ratings
from sdrank.model import model_from_toml
from sdrank.ranking.result import solve
from sdrank.selection import record
from sdrank.selection.decision import Decision, select

_SHOWN = 20
_Table = dict[str, Any]
# The columns that name a row of each table of the inputs, and how a sentence names that row.
_ROWS = {
    "items": (("item",), "item {}"),
    "judges": (("judge",), "judge {}"),
    "reviews": (("item", "judge"), "the review of {} by {}"),
    "comparisons": (("better", "worse", "judge"), "the preference for {} over {} by {}"),
}


class _Sources(msgspec.Struct):
    files: list[str] | None
    read: _Table
    solve: _Table
    select: _Table


class _Record(msgspec.Struct):
    version: str
    digest: str
    items: list[_Table]
    sources: _Sources
    inputs: dict[str, _Table]


@dataclass(frozen=True)
class Verification:
    """It is true if nothing differs. `decision` is what the files give now, if they give one."""

    differences: list[str]
    decision: Decision | None

    def __bool__(self) -> bool:
        return not self.differences

    def __str__(self) -> str:
        if self and self.decision:
            return (
                "Verified: the same inputs give the same decision, with digest "
                f"{self.decision.digest}. {self.decision.summary}"
            )
        rest = len(self.differences) - _SHOWN
        more = [f"... and {counted(rest, 'more difference')}."] * (rest > 0)
        return "\n".join(["Not verified.", *self.differences[:_SHOWN], *more])


def verify(
    path: str | PathLike[str], ratings: Source | None = None, **options: Any
) -> Verification:
    """Read the files that a record names, decide again, and compare the inputs and the outcome.

    `ratings` stands in for files that have moved, or for a DataFrame. The options are those of
    `solve` that a record cannot hold, such as a model with a penalty written in Python.
    """
    saved, folder = _load(Path(path)), Path(path).parent
    sources = record.with_paths(
        msgspec.structs.asdict(saved.sources),
        lambda name: str(folder / name) if (folder / name).exists() else name,
    )
    if ratings is None and not sources["files"]:
        raise InputError(
            f"The scores of {path} came from no file.",
            "Name them with ",
            Use(ratings=...),
            ".",
            code="record-without-files",
        )
    try:
        decision = _repeat(sources, ratings, options)
    except InputError as error:
        return Verification([f"The decision cannot be repeated. {error.notice.text}"], None)
    now = msgspec.json.decode(json_text({"inputs": decision.inputs, "items": decision.table}))
    differences = list(_input_differences(saved.inputs, now["inputs"]))
    if record.hashed(saved.inputs) != saved.digest:
        differences.insert(0, "The record was edited: its digest is not that of its inputs.")
    outcome = list(_outcome_differences(saved.items, now["items"], all_columns=not differences))
    if outcome and not differences and saved.version != (here := record.heading("")["version"]):
        differences.append(f"The record was made by sdrank {saved.version}, and this is {here}.")
    return Verification(differences + outcome, decision)


def _load(path: Path) -> _Record:
    try:
        stated = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=dict[str, Any])
        if stated.get("kind") == record.KIND and stated.get("format") != record.FORMAT:
            raise InputError(
                f"{path} has format {stated.get('format')!r}, and this sdrank reads format "
                f"{record.FORMAT}.",
                "Upgrade sdrank.",
                code="unknown-format",
            )
        return msgspec.convert(stated, _Record)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", code="unreadable-file") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(
            f"{path} is not the record of a decision: {error}.",
            "Name the JSON file that select wrote.",
            code="bad-record",
        ) from None


def _repeat(sources: dict[str, Any], ratings: Source | None, options: dict[str, Any]) -> Decision:
    solving, selecting = sources["solve"] | options, sources["select"]
    if isinstance(solving.get("model"), dict):
        solving["model"] = model_from_toml(solving["model"])
    if isinstance(selecting.get("items"), dict):
        selecting["items"] = pd.DataFrame(selecting["items"])
    read = read_ratings(sources["files"] if ratings is None else ratings, **sources["read"])
    return select(solve(read, **solving), **selecting)


def _input_differences(then: dict[str, _Table], now: dict[str, _Table]) -> Iterator[str]:
    for table in ("solve", "select"):
        yield from _setting_differences("", then.get(table, {}), now[table])
    for table, (keys, wording) in _ROWS.items():
        if then.get(table, {}) != now[table]:
            yield from _row_differences(
                _rows(then.get(table, {}), keys), _rows(now[table], keys), wording
            )


def _setting_differences(prefix: str, then: _Table, now: _Table) -> Iterator[str]:
    for name in sorted(then.keys() | now.keys()):
        old, new = then.get(name), now.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _setting_differences(f"{prefix}{name}.", old, new)
        elif old != new:
            yield f"The setting {prefix}{name} was {_shown(old)} and is now {_shown(new)}."


def _rows(columns: _Table, keys: tuple[str, ...]) -> dict[tuple[str, ...], _Table]:
    rows = (
        dict(zip(columns, cells, strict=False)) for cells in zip(*columns.values(), strict=False)
    )
    return {tuple(str(row.get(key)) for key in keys): row for row in rows}


def _row_differences(
    then: dict[tuple[str, ...], _Table], now: dict[tuple[str, ...], _Table], wording: str
) -> Iterator[str]:
    for key in sorted(key for key in then.keys() | now.keys() if then.get(key) != now.get(key)):
        subject = wording.format(*key)
        if key not in then or key not in now:
            yield f"{'Added' if key in now else 'Removed'}: {subject}."
            continue
        for name in then[key] | now[key]:
            if (old := then[key].get(name)) != (new := now[key].get(name)):
                yield f"For {subject}, the {name} was {_shown(old)} and is now {_shown(new)}."


def _outcome_differences(then: list[_Table], now: list[_Table], all_columns: bool) -> Iterator[str]:
    """Changed inputs move many scores a little, and then only the changed winners are news."""
    recorded = {row.get("item"): row for row in then}
    for row in now:
        item, old = row["item"], recorded.pop(row["item"], {})
        if row["selected"] != old.get("selected", False):
            was, is_now = ("not selected", "selected")[:: 1 if row["selected"] else -1]
            yield f"{item} was {was} and is now {is_now}."
        elif all_columns:
            for name in ("prize", "rank", "score", "chance"):
                before, after = _shown(old.get(name)), _shown(row.get(name))
                if before != after:
                    yield f"For item {item}, the {name} was {before} and is now {after}."
    yield from (
        f"{item} was selected and is now absent."
        for item, old in recorded.items()
        if old.get("selected")
    )


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    return "not set" if value is None else repr(value)
