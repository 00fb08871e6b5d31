"""`report`: the committee's page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from sdrank.data.errors import InputError, require_whole
from sdrank.data.notices import Use
from sdrank.data.options import Options, option, takes
from sdrank.io.output import check_target, replacing
from sdrank.ranking.result import Result
from sdrank.reporting import anonymity, provenance
from sdrank.reporting.contents import Contents
from sdrank.reporting.rendering import fill
from sdrank.reporting.standings import unpacked
from sdrank.selection.decision import Decision


@dataclass(frozen=True)
class PageOptions(Options):
    """The options of `report`."""

    path: str | PathLike[str]
    _: KW_ONLY
    title: str | None = option(None, "The page's heading.", metavar="TEXT")
    hide_judges: bool = option(False, "Number the judges instead of naming them.")
    solves: int | None = option(
        None,
        "Rank again without each of so many judges, and estimate the effect of the others. "
        "The default is as many as are quick.",
        metavar="N",
    )

    def __post_init__(self) -> None:
        if self.solves is not None:
            require_whole("solves", self.solves, least=0)


@takes(PageOptions)
def report(result: Result | Decision, **options: Any) -> None:
    """Write one HTML page for the committee, which works offline and prints well.

    `result` is what `solve` or `select` returned, and `path` is the file to write.
    """
    write(result, PageOptions(**options))


def write(source: Result | Decision, options: PageOptions, command: str | None = None) -> None:
    check_destination(options.path, unpacked(source)[0].ranking.ratings.files)
    page = render(source, options, command)
    with replacing(options.path) as draft:
        draft.write_text(page, encoding="utf-8")


def check_destination(path: str | PathLike[str], inputs: Sequence[str]) -> None:
    """Refuse, before any work, a file that cannot or should not hold the page."""
    check_target(path, inputs)
    if Path(path).suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(
            f"The report is a web page, so end the name {path} in .html.",
            "For a PDF, print the page from a browser.",
            code="unknown-format",
            place=str(path),
        )


def is_report(path: Path) -> bool:
    """Whether the file is a page that any version of `report` wrote."""
    return path.is_file() and b"<dt>Program</dt><dd>sdrank " in path.read_bytes()


def render(source: Result | Decision, options: PageOptions, command: str | None = None) -> str:
    """The page. If a `command` asked for it, the page repeats that and words options as flags."""
    result, decision = unpacked(source)
    title = options.title
    if options.hide_judges:
        conceal = anonymity.concealer(result.ranking.ratings)
        title = title and conceal(title)
        result = anonymity.without_judges(result)
        decision = decision and anonymity.with_reasons_concealed(decision, conceal)
    ratings, settings = result.ranking.ratings, result.ranking.settings
    files = [ratings.source, *ratings.files]
    return fill(
        "page.html",
        result.weighed.decimals,
        page=Contents(result, decision, options.solves),
        result=result,
        decision=decision,
        ratings=ratings,
        settings=settings,
        top=settings.top,
        title=title or _default_title(ratings.source),
        hidden=options.hide_judges,
        style=Use.as_flags if command else Use.as_keywords,
        without_folders=lambda text: provenance.without_folders(text, files),
        digest=provenance.digest(source),
        provenance=provenance,
        command=command,
    )


def _default_title(source: str) -> str:
    return f"Ranking of {Path(source).name}" if Path(source).suffix else "Results of the judging"
