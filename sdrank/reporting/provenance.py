"""What a reader needs in order to check or repeat the run. It holds no folder's name."""

from __future__ import annotations

import os
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import tomli_w

from sdrank.data.errors import InputError, counted, some
from sdrank.data.options import Options, declared
from sdrank.model import PRESETS, load_model, model_to_toml
from sdrank.ranking.result import Result
from sdrank.ranking.settings import Settings
from sdrank.selection import record
from sdrank.selection.decision import Decision
from sdrank.selection.money import amount

_MODEL_LINES = 120
_LOTTERIES = {
    "line": "A lottery, at equal chances, among the items whose likely ranks cross the cut line.",
    "maximin": "A lottery whose chances pick the most deserving items in the worst case that the "
    "scores' ranges allow (maximin).",
}


def digest(source: Result | Decision) -> str:
    return source.digest if isinstance(source, Decision) else record.digest(source)


def settings(result: Result) -> dict[str, str]:
    """How the ranking was made, in words."""
    stated = result.ranking.settings
    model = Path(result.model.name).name
    if stated.protect:
        model += f", protecting {', '.join(stated.protect)}"
    scale = "{:g} to {:g}".format(*stated.scale) if stated.scale else "Not stated"
    best = "low" if stated.lower_is_better else "high"
    each = " in each category" * (result.ranking.ratings.category is not None)
    proof = "proven" if result.optimal else "not proven"
    constraints = [str(one) for one in result.model.constraints]
    return {
        "Model": model + f"; panels: {stated.panels}" * (result.panels > 1),
        **({"Constraints": some(constraints, 20)} if constraints else {}),
        "Scale": f"{scale}; scores are in steps of {result.ranking.step:g}, and {best} is best",
        "Cut line": f"Top {stated.top:,}{each}" if stated.top else "Not stated",
        "Solver": f"{result.solver}; total penalty {result.objective:.10g}, {proof} least",
        "Program": f"sdrank {version('sdrank')}; the ranges were sampled with seed {stated.seed}",
    }


def rules(decision: Decision | None) -> list[str]:
    """The rules of a decision, as sentences."""
    if decision is None:
        return []
    stated, lines = decision.rules, []
    each = " in each category" * (decision.solved.ranking.ratings.category is not None)
    if stated.overall:
        lines.append(f"{counted(stated.overall, 'overall prize')} first, and no item wins twice.")
    if isinstance(stated.top, str):
        lines.append(f"Places for {stated.top} of the items{each}.")
    elif stated.top:
        lines.append(f"{counted(stated.top, 'place')}{each}.")
    if stated.funds is not None:
        lines.append(f"A total cost of at most {amount(stated.funds)}.")
    for words, quotas in ("most", stated.quotas("at_most")), ("least", stated.quotas("at_least")):
        for column, value, number in quotas:
            whose = f"for each {column}" if value is None else f"whose {column} is {value}"
            lines.append(f"At {words} {counted(number, 'item')} {whose}.")
    if stated.min_reviews:
        lines.append(f"An item needs at least {counted(stated.min_reviews, 'review')}.")
    if stated.prefer == "merit":
        lines.append("Of the sets that meet the rules, the one with most total merit is chosen.")
    if stated.lottery:
        lines.append(f"{_LOTTERIES[stated.lottery]} The draw has seed {stated.seed}.")
    else:
        steps = [*(step for step in stated.tie_break if step != "draw"), "a draw"]
        lines.append(f"Ties are settled by {', then '.join(steps)} (seed {stated.seed}).")
    return lines


def without_folders(text: str, files: Iterable[str]) -> str:
    """The text with each of the files named without its folder."""
    for path in sorted(files, key=len, reverse=True):
        text = text.replace(path, Path(path).name)
    return text


def python_calls(result: Result, decision: Decision | None) -> list[str]:
    """The lines that make the page from the same `ratings`."""
    stated = result.ranking.settings
    model = f"model={preset_name(stated) or 'model.toml'!r}"
    lines = [f"result = sdrank.solve({', '.join(['ratings', model, *_keywords(stated)])})"]
    if decision is not None:
        lines.append(f"result = sdrank.select({', '.join(['result', *_keywords(decision.rules)])})")
    return [*lines, "sdrank.report(result, 'report.html')"]


def _keywords(options: Options) -> list[str]:
    """The options that are not at their defaults. A table or a function stands as its name."""
    keywords = []
    for name, value in options.changed().items():
        if declared(type(options))[name].path and isinstance(value, str | os.PathLike):
            value = Path(value).name
        is_plain = isinstance(value, str | int | float | tuple | dict | None)
        keywords.append(f"{name}={value!r}" if is_plain else f"{name}={name}")
    return [keyword for keyword in keywords if not keyword.startswith("model=")]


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
