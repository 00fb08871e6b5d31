"""Propose how to read a table: only if its structure supports one reading, and else not at all."""

from sdrank.data.notices import Use
from sdrank.io.reading import refusals
from sdrank.io.reading.exports import Export
from sdrank.io.reading.name_columns import ballot_reading, comparison_reading, paired_reading
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Reading
from sdrank.io.reading.roles import names_column
from sdrank.io.reading.shapes import Shape, Survey
from sdrank.io.reading.structure import repeats
from sdrank.io.tables.columns import examine_at_once
from sdrank.io.tables.headings import Side, names_a_judge
from sdrank.io.tables.numbers import is_number
from sdrank.io.tables.table import Table
from sdrank.io.tables.times import is_time

_ROWS: dict[str | None, Side] = {"items-in-rows": "item", "judges-in-rows": "judge"}


def propose(table: Table, options: ReadOptions, export: Export, owner: str) -> Reading:
    """The reading. `owner` is the column, file or sheet, that may name the judge of every row."""
    judge = tuple(table.find(name, "judge") for name in options.judge)
    item = tuple(table.find(name, "item") for name in options.item)
    item = item or names_column(table, "item", judge)
    judge = judge or (() if options.anonymous else names_column(table, "judge", item))
    if len(table) > 100_000:
        others = (c for c in table.columns if c not in (*item, *judge) and c.kind != "times")
        examine_at_once([*item, *judge, *(c for c in others if repeats(c.glance))])
    for recognised in (comparison_reading, paired_reading, ballot_reading):
        if reading := recognised(table, item, judge, options):
            return reading
    if table.typed and not (item or judge or options.layout or any(c.role for c in table.columns)):
        _require_headings(table)
    firsts = (column for column in table.columns[:2] if column not in (*item, *judge))
    is_form = export.is_form or any(column.kind == "times" for column in firsts)
    survey = Survey(table, Shape(item, judge), options, is_form)
    if not (shape := _settled(survey, owner, export)):
        raise refusals.of_layout(survey, owner)
    readings = survey.readings(shape)
    if is_form and readings[1:] and item and judge and not options.item and survey.is_key(*judge):
        # The column of teams may be about the judges, and the questions about the items.
        readings[1:1] = survey.readings(Shape((), judge, True))
    is_open = (r.scoring.get("levels") or (r.doubts and not options.layout) for r in readings)
    if len(readings) != 1 or any(is_open):
        raise refusals.of_scores(survey, readings)
    return readings[0]


def _require_headings(table: Table) -> None:
    """Refuse a first row that looks like the rows below it."""
    numbers = [column.heading for column in table.columns if column.kind == "numbers"]
    counts = len(numbers) > 1 and numbers == [str(at + 1) for at in range(len(numbers))]
    is_scored = numbers and all(map(is_number, numbers)) and table.columns[0].heading and not counts
    is_dated = any(is_time(column.heading) and column.kind == "times" for column in table.columns)
    if is_scored or is_dated:
        cure = "Add one, such as item, judge, score, or state ", Use(layout=...), " if it has one."
        raise table.error("seems to have no row of headings.", *cure, code="no-headings")


def _settled(survey: Survey, owner: str, export: Export) -> Shape | None:
    """The shape that the options state, or else that the table bears out."""
    (item, judge, _), options, table = survey.known, survey.options, survey.table
    if rows := _ROWS.get(options.layout):
        if found := survey.sides(rows):
            return found[0]
        raise table.lacking(f"{rows} column", *refusals.BY_NAME, code="no-names")
    if item and judge:
        is_stated = options.criteria or options.layout or (options.item and options.judge)
        is_long = is_stated or repeats(item[0]) or repeats(judge[0]) or survey.has_one_review
        return Shape(item, judge) if is_long or table.first("score") else None
    shape = survey.backed()
    is_rubric = options.criteria and not any(names_a_judge(name) for name, _ in options.criteria)
    if item and owner and (not shape or shape.is_wide) and (survey.has_one_review or is_rubric):
        return Shape(item, (table[owner],))
    return shape or (Shape(item, ()) if item and export.may_be_anonymous else None)
