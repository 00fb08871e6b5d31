"""The record of a decision: what it rests on, a digest of that, and where it came from."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from sdrank.data.arrays import Floats
from sdrank.data.errors import InputError
from sdrank.data.options import Options, declared
from sdrank.io.reading import ReadOptions, read_table
from sdrank.model import Model, Parity, load_model, model_to_toml
from sdrank.ranking.ranking import Ranking
from sdrank.ranking.result import Result
from sdrank.ranking.settings import Settings
from sdrank.selection.entries import Entries
from sdrank.selection.rules import Rules

FORMAT = 1
KIND = "sdrank decision"
# These settings change how the optimum is found or shown, and not what it is.
_IMMATERIAL = (
    "solver",
    "start",
    "pruning",
    "time_limit",
    "allow_unanchored",
    "show",
    "top",
    "seed",
)


def heading(digest: str) -> dict[str, Any]:
    return {"format": FORMAT, "kind": KIND, "version": version("sdrank"), "digest": digest}


def digest(result: Result) -> str:
    """The digest of a ranking, which is also that of a decision with no rule but its top."""
    return hashed(inputs(result.ranking, Rules(top=result.ranking.settings.top)))


def hashed(inputs: Mapping[str, Any]) -> str:
    return sha256(msgspec.json.encode(inputs, order="sorted")).hexdigest()[:16]


def inputs(
    ranking: Ranking, rules: Rules, entries: Entries | None = None, *, drawn: bool = False
) -> dict[str, Any]:
    """Tables as lists of columns, and the settings that are not at their defaults.

    File names, the order of rows and columns, comments and the solver leave no trace.
    """
    ratings, model = ranking.ratings, _stated_model(ranking)
    items, judges, said = ratings.items, ratings.judges, ratings.comparisons
    reviews: dict[str, Any] = {
        "item": items[ratings.item],
        "judge": judges[ratings.judge],
        "score": _rounded(ratings.score),
        "weight": _rounded(ratings.confidence) if (ratings.confidence != 1).any() else None,
    }
    if ratings.criteria is not None:
        for name, marks in ratings.criteria.items():
            reviews[f"criterion {name}"] = _rounded(marks.to_numpy(float))
    by_item: dict[str, Any] = {
        "item": items,
        "category": ratings.category,
        "round reached": ratings.reached,
    }
    if entries is not None:
        by_item |= {"cost": entries.cost} | entries.columns
    by_judge = {}
    if _uses_groups(model):
        by_item["item_group"] = ratings.item_group
        by_judge = {"judge": judges, "judge_group": ratings.judge_group}
    comparisons = {
        "judge": judges[said.judge],
        "better": items[said.better],
        "worse": items[said.worse],
        "margin": _rounded(said.margin),
    }
    solving = _stated(ranking.settings, "constraints", *_IMMATERIAL)
    solving |= {"step": ranking.step, "model": _without_labels(_model_table(model))}
    for name in solving.keys() & {"protect", "withdraw"}:
        solving[name] = sorted(set(solving[name]))
    if rules.lottery == "line" and ranking.settings.seed:
        solving["seed"] = ranking.settings.seed
    return {
        "solve": solving,
        "select": _stated(rules, "items", "cost", *(() if drawn else ("seed",))),
        "items": _lists(by_item),
        "judges": _lists(by_judge),
        "reviews": _lists(reviews),
        "comparisons": _lists(comparisons),
    }


def _rounded(values: Floats) -> Floats:
    """The order in which criteria are added changes the last digits, and must not count."""
    largest = np.nanmax(np.abs(values), initial=1e-100)
    return values.round(10 - int(np.ceil(np.log10(largest)))) + 0.0


def _lists(columns: Mapping[str, Any]) -> dict[str, list[Any]]:
    return {
        name: values.tolist()
        for name, values in columns.items()
        if values is not None and len(values)
    }


def _stated(options: Options, *skipped: str) -> dict[str, Any]:
    """Leaving out the defaults lets later options be added."""
    return {name: value for name, value in options.changed().items() if name not in skipped}


def _stated_model(ranking: Ranking) -> Model:
    """The model before any fit, with every constraint in it."""
    return replace(load_model(ranking.settings.model), constraints=ranking.model.constraints)


def _uses_groups(model: Model) -> bool:
    return (
        any(isinstance(one, Parity) for one in model.constraints)
        or any(rule.depends_on_items or rule.judge_group for rule in model.rules)
        or (model.calibration is not None and model.calibration.favouritism != "none")
        or (model.adjustments is not None and model.adjustments.corrects_groups)
    )


def _model_table(model: Model) -> dict[str, Any]:
    try:
        return model_to_toml(model)
    except InputError:
        return {"written in Python": model.name}


def _without_labels(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in ("name", "format")}


def sources(ranking: Ranking, rules: Rules, folder: Path) -> dict[str, Any]:
    """What `verify` needs in order to repeat the run, with paths relative to the folder.

    An option that the competition file states is left to that file, so a change there shows.
    """
    file, origin = ranking.ratings.competition, ranking.ratings.origin
    solving = ranking.settings.changed(Settings.of(file))
    if solving.pop("constraints", None) or isinstance(solving.get("model"), Model):
        solving["model"] = _model_table(_stated_model(ranking))
    if callable(solving.get("solver")):
        del solving["solver"]
    selecting = rules.changed(Rules.of(file))
    if rules.top == ranking.settings.top and rules.funds is None and Rules.of(file).top is None:
        selecting.pop("top", None)
    if isinstance(rules.items, pd.DataFrame):
        selecting["items"] = read_table(rules.items, "item").to_dict("list")
    stated = {
        "files": origin and list(origin.files),
        "read": dict(origin.options) if origin else {},
        "solve": solving,
        "select": selecting,
    }
    return with_paths(stated, lambda path: _relative(path, folder))


def with_paths(sources: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """The sources with `change` applied to each value that may be a path."""

    def changed(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [changed(one) for one in value]
        return change(os.fspath(value)) if isinstance(value, str | os.PathLike) else value

    tables = {
        kind.TABLE: {
            name: changed(value) if name in declared(kind) and declared(kind)[name].path else value
            for name, value in sources[kind.TABLE].items()
        }
        for kind in (ReadOptions, Settings, Rules)
    }
    return sources | tables | {"files": changed(sources["files"])}


def _relative(path: str, folder: Path) -> str:
    """The name of a preset or an instance is no path, and stays as it is."""
    return Path(os.path.relpath(path, folder)).as_posix() if Path(path).exists() else path
