"""Known exports: the headings that mark each, and what its columns hold."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sdrank.io.reading.options import ReadOptions
from sdrank.io.tables.columns import Column, folded
from sdrank.io.tables.table import Table, keyed
from sdrank.io.tables.times import is_time


@dataclass(frozen=True)
class Export:
    """One system's table. Headings are written here as `folded` leaves them."""

    name: str
    signature: tuple[str, ...]
    """Headings that it always has."""
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The headings that an option would name. Of several, the one with most names is taken."""
    options: Mapping[str, Any] = field(default_factory=dict)
    overhead: str = ""
    """A pattern for the system's own columns, which say nothing of a review."""
    is_form: bool = False
    """Whether a row is one person's response."""
    may_be_anonymous: bool = False
    reshape: Callable[[Table], Table] | None = None
    refusal: tuple[str, ...] = ()
    """Why it holds no reviews, and what to do."""


def _labelled_lines(table: Table) -> Table:
    """A column for each line of EasyChair's 'Overall evaluation: 2', where there is no total."""
    total, cells = table.get("total score"), table.find("scores", "score")
    if total and total.filled:
        return table
    found = [dict(re.findall(r"(?m)^(.+?): *([-+]?\d.*?)\s*$", text)) for text in cells.texts]
    added = [
        Column.of((lines.get(label) for lines in found), label).take(cells.codes)
        for label in dict.fromkeys(label for lines in found for label in lines)
    ]
    kept = [column for column in table.columns if column not in (total, cells)]
    return replace(table, columns=keyed([*kept, *added]))


def _operators(table: Table) -> Table:
    """CMT's 'PreferredOver' and 'Comparable', as the winner of each pair."""
    operator = table.find("operator", "score")
    verdicts = {"preferredover": "left", "preferredto": "left", "comparable": "tie"}
    winner = Column.of(operator.each(lambda text: verdicts.get(folded(text), text)), "winner")
    return replace(table, columns=keyed([winner if c is operator else c for c in table.columns]))


def _question_labels(table: Table) -> Table:
    """Qualtrics' table under the questions' labels, without its further headings and previews."""
    start = table.find("startdate", "ignore")
    status = table.get("status") or table.get("responsetype")
    above = np.logical_and.accumulate(~start.where(is_time))
    previews = status.where({"Survey Preview", "1"}.__contains__) if status else False
    headings = [column.heading for column in table.columns]
    if above[:1].any() and "ImportId" not in start[0]:
        headings = [column[0] or column.heading for column in table.columns]
    # The rows of a matrix question are labelled 'The question - The row'.
    rows = [heading for heading in headings if " - " in heading]
    headings = [
        "{} [{}]".format(*h.split(" - ", 1)) if len(rows) > 1 and h in rows else h for h in headings
    ]
    columns = [replace(c, heading=h) for c, h in zip(table.columns, headings, strict=True)]
    return replace(table, columns=keyed(columns)).without(above | previews)


EXPORTS = (
    Export(
        "Qualtrics",
        ("startdate", "responseid"),
        overhead=r"status|responsetype|ipaddress|progress|duration\(inseconds\)|finished|responseid"
        r"|recipient\w+name|external(data)?reference|location\w+|distributionchannel|userlanguage"
        r"|q_\w+",
        is_form=True,
        reshape=_question_labels,
    ),
    Export(
        "Microsoft Forms",
        ("starttime", "completiontime", "email"),
        overhead=r"id|totalpoints|quizfeedback|lastmodifiedtime|(points|feedback)-.*",
        is_form=True,
    ),
    Export(
        "HotCRP",
        ("paper", "reviewername", "email"),
        {"item": ("paper",), "judge": ("reviewername", "email")},
        {"rounds": "pooled"},
        overhead="review|reviewername|email",
    ),
    Export(
        "HotCRP",
        ("pid", "review", "email"),
        {"item": ("pid",), "judge": ("email",)},
        {"rounds": "pooled"},
        overhead="review|sitename|siteclass|status|vtag|format",
    ),
    Export(
        "EasyChair",
        ("submission#", "membername", "scores"),
        {"item": ("submission#",), "judge": ("membername", "member#")},
        overhead=r"#|member#|membername|number|version|scores|reviewer(\w+name|email|person#)"
        r"|attachment\?",
        reshape=_labelled_lines,
    ),
    Export(
        "OpenReview",
        ("forum", "numsubmittedreviewers"),
        refusal=(
            "is OpenReview's summary of each paper, and holds no single review.",
            "Export the reviews, a row each, with the columns forum, signatures and rating.",
        ),
    ),
    Export("OpenReview", ("forum", "rating"), {"item": ("forum",)}, may_be_anonymous=True),
    Export(
        "CMT",
        ("paperid", "reviewername", "revieweremail"),
        {"item": ("paperid",), "judge": ("reviewername", "revieweremail")},
        overhead="reviewername|revieweremail",
    ),
    Export("CMT", ("left", "operator", "right"), reshape=_operators),
    Export("Canvas", ("assessor", "assessee"), {"item": ("assessee",), "judge": ("assessor",)}),
    Export(
        "sdrank",
        ("item", "score", "rank", "mean", "reviews"),
        refusal=("is a ranking that sdrank wrote.", "Name the file of the judges' scores."),
    ),
    Export(
        "sdrank",
        ("item", "score", "selected", "basis", "reason"),
        refusal=("is a decision that sdrank wrote.", "Name the file of the judges' scores."),
    ),
)
_UNKNOWN = Export("", ())


def export_of(table: Table) -> Export:
    """The export whose signature the table has, or one that says nothing."""
    headings = {folded(column.heading) for column in table.columns}
    return next((one for one in EXPORTS if headings.issuperset(one.signature)), _UNKNOWN)


def as_exported(table: Table, export: Export, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """The table in plain columns, and the options with what the export settles and they do not."""
    if export is _UNKNOWN:
        return table, options
    if export.refusal and not (options.criteria or options.layout):
        raise table.error(*export.refusal, code="no-reviews")
    table = export.reshape(table) if export.reshape else table
    settled = dict(export.options)
    for name, headings in export.columns.items():
        taken = set(map(folded, [*options.item, *options.judge, *options.ignore]))
        found = [c for heading in headings if heading not in taken and (c := table.get(heading))]
        if found and not (name == "judge" and options.anonymous):
            settled[name] = max(found, key=lambda column: column.distinct).key
    options = replace(options, **{k: v for k, v in settled.items() if not getattr(options, k)})
    named = [*options.item, *options.judge, *dict(options.criteria), options.confidence or ""]
    columns = [
        column
        for column in table.columns
        if not (export.overhead and re.fullmatch(export.overhead, folded(column.heading)))
        or folded(column.key) in map(folded, named)
    ]
    remarks = (*table.remarks, f"from {export.name}")
    return replace(table, columns=columns, remarks=remarks), options
