"""Fills the templates. Everything that they print is escaped, and the page has no script."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from os import PathLike
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from sdrank.data.errors import InputError, counted
from sdrank.io.output import check_target, plain, replacing
from sdrank.ranking.result import Result
from sdrank.reporting import provenance
from sdrank.reporting.anonymity import redactor, without_names
from sdrank.reporting.contents import Contents
from sdrank.reporting.provenance import Argument
from sdrank.reporting.standings import other_ranks, other_reading_differs

_NO_VALUE = "–"


def report(
    result: Result,
    path: str | PathLike[str],
    *,
    title: str | None = None,
    hide_judges: bool = False,
    solves: int | None = None,
) -> None:
    """Write one HTML page for the committee, which works offline and prints well.

    Args:
        result: What `solve` returned. With `top` it has a cut line, and says who is clearly in.
        path: The file to write.
        title: The page's heading.
        hide_judges: Number the judges instead of naming them.
        solves: For how many judges the ranking is made again without them, as in
            `Result.influence`. The default keeps the report quick.
    """
    if not isinstance(result, Result):
        raise InputError("A report takes a result: sdrank.report(sdrank.solve(ratings), path).")
    inputs = [result.ranking.ratings.source]
    check_destination(path, inputs)
    save(render(result, title=title, hide_judges=hide_judges, solves=solves), path, inputs)


def check_destination(path: str | PathLike[str], inputs: Sequence[str]) -> None:
    """Refuse, before any work, a file that cannot or should not hold the page."""
    check_target(path, inputs)
    if Path(path).suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(
            f"The report is a web page, so end the name {path} in .html. "
            "For a PDF, print the page from a browser."
        )


def save(page: str, path: str | PathLike[str], inputs: Sequence[str]) -> None:
    with replacing(path, inputs=inputs) as draft:
        draft.write_text(page, encoding="utf-8")


def render(
    result: Result,
    *,
    title: str | None = None,
    hide_judges: bool = False,
    solves: int | None = None,
    arguments: Sequence[Argument] = (),
) -> str:
    """The page. `arguments` are those of the command that asked for it, if one did."""
    redact = redactor(())
    if hide_judges:
        # Whoever is ignored, or has a sheet, may be a judge who is not in the ratings.
        named = [values[0] for flag, values in arguments if flag in ("--ignore", "--sheet")]
        others = {str(name) for name in named} - {"all"}
        redact = redactor([*result.ranking.ratings.judges, *others])
        result = without_names(result, redact)
    ratings, settings = result.ranking.ratings, result.ranking.settings
    options = {"hide_judges": hide_judges or None, "solves": solves}
    given = {name: value for name, value in options.items() if value is not None}
    repeat = provenance.python_call(settings, **given)
    decimals = result.weighed.decimals
    template = _environment().get_template("page.html")
    return template.render(
        page=Contents(result, solves),
        result=result,
        ratings=ratings,
        settings=settings,
        top=settings.top,
        title=redact(title) if title else _default_title(ratings.source),
        hidden=hide_judges,
        repeat=[provenance.shell_command(arguments, redact)] if arguments else repeat,
        preset=provenance.preset_name(settings),
        model_lines=provenance.model_lines(settings),
        fingerprint=provenance.fingerprint(ratings),
        version=version("sdrank"),
        points=lambda value: number(value, decimals),
        shift=lambda value: number(value, decimals, sign="+"),
    )


def _default_title(source: str) -> str:
    return f"Ranking of {Path(source).name}" if Path(source).suffix else "Results of the judging"


def number(value: float, decimals: int = 0, sign: str = "") -> str:
    """A number as it is printed: with a true minus, and with no sign on zero."""
    if math.isnan(value):
        return _NO_VALUE
    if not round(value, decimals):
        return f"{0:.{decimals}f}"
    return f"{value:{sign},.{decimals}f}".replace("-", "−")


def percent(share: float) -> str:
    """A share, which is never rounded to none or to all."""
    if math.isnan(share):
        return _NO_VALUE
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def chance(share: float) -> str:
    """A chance that was found by sampling, and so is never certain."""
    return percent(share if math.isnan(share) else min(max(share, 0.001), 0.999))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sdrank.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    helpers = counted, number, percent, chance, other_ranks, other_reading_differs
    environment.globals.update({helper.__name__: helper for helper in helpers})
    return environment
