"""The workbooks that `plan` writes for judges, which carry their rubric on a second sheet."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sdrank.data.errors import InputError
from sdrank.io.reading.options import ReadOptions
from sdrank.io.tables.columns import Column
from sdrank.io.tables.scores import numbers_in
from sdrank.io.tables.table import Table

SIGNATURE, FORMAT = "sdrank score sheet", 1
"""The first two cells of the sheet that holds the rubric."""


class SheetRubric(NamedTuple):
    """The criteria's weights and maxima, and the options of `solve` that follow from them."""

    weights: dict[str, float]
    maxima: dict[str, float]
    settings: dict[str, Any]


def rubric_of(tables: Sequence[Table]) -> SheetRubric | None:
    """The rubric, if one of a workbook's later sheets is signed as that."""
    table = next((one for one in tables[1:] if one.title[:1] == (SIGNATURE,)), None)
    if table is None:
        return None
    if table.title[1:2] != (str(FORMAT),):
        problem = f"{table.source} is a score sheet of a later format than {FORMAT}."
        raise InputError(problem, "Upgrade sdrank.", code="unknown-format", place=table.source)
    table = table.without(np.logical_or.accumulate(table.find("criterion", "score").blank))
    names = table["criterion"].each().tolist()
    weights, lowest, highest = (
        numbers_in(table, [table.find(heading, "score")], ".", "number")[:, 0]
        for heading in ("weight", "lowest", "highest")
    )
    weights = np.nan_to_num(weights, nan=1)
    settings: dict[str, Any] = {}
    if table.find("best", "score").holds("lowest").any():
        settings["lower_is_better"] = True
    if len(table) and not np.isnan([lowest, highest]).any():
        ends = (np.average(e, weights=weights) if np.ptp(e) else e[0] for e in (lowest, highest))
        settings["scale"] = list(map(float, ends))
    has_maxima = len(table) > 1 and (highest > 0).all()
    maxima = dict(zip(names, highest.tolist(), strict=True)) if has_maxima else {}
    return SheetRubric(dict(zip(names, weights.tolist(), strict=True)), maxima, settings)


def with_rubric(
    table: Table, rubric: SheetRubric, options: ReadOptions
) -> tuple[Table, ReadOptions]:
    """The scores with the judge's name in every row, and the options that the user left open."""
    judge = table.get("judge")
    if judge and judge.distinct == 1 and judge.blank.any():
        is_used = ~table.find("item", "item").blank
        named = Column.of(np.where(is_used, max(judge.texts), ""), judge.key)
        table = replace(table, columns=[named if c is judge else c for c in table.columns])
    chosen = dict(options.criteria) or rubric.weights
    return table, replace(
        options,
        layout="long",
        item=options.item or "item",
        judge=options.judge or ("judge" if judge else "file"),
        score=chosen,
        maximum={n: most for n, most in rubric.maxima.items() if n in chosen} | options.maxima,
    )
