"""Tables with one row for each review."""

import re
from dataclasses import replace

import numpy as np

from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError
from sdrank.io.reading.columns import (
    first_headed,
    is_per_item,
    no_column,
    require_one_numbering,
    score_column,
    traits_of,
    unused,
)
from sdrank.io.reading.headings import Role, meaning, mentions_summary, words
from sdrank.io.reading.options import Options
from sdrank.io.reading.reviews import Places, Reviews, joined, spot_of
from sdrank.io.reading.scores import numbers_in, recusals
from sdrank.io.reading.table import Column, Labels, Table

_SUBTOTALS = {"total", "subtotal", "average", "avg", "mean", "median", "sum", "grand total"}
_SUBTOTALS |= {
    spelt(word) for word in _SUBTOTALS for spelt in (str.upper, str.capitalize, str.title)
}


def read_long(table: Table, item: Column, judge: Column, options: Options) -> Reviews:
    """The reviews, or the ranks if the table has those and no scores."""
    weight = first_headed(table, Role.WEIGHT)
    if options.confidence is not None:
        weight = table.find(options.confidence, "--confidence")
    scores, are_ranks = _score_columns(table, item, [item, judge, weight], options)
    weight = None if weight in scores else weight
    notices: list[str] = []
    strays = _stray_rows(table, item, judge, scores)
    left_out = []
    if strays.any():
        shown = strays & ~(item.labels.blank & judge.labels.blank & _unscored(scores))
        left_out = [f"{table.unit} {line}" for line in table.lines[shown].tolist()]
        rows = np.flatnonzero(~strays)
        given = [item, judge, *scores, *([weight] if weight else [])]
        kept = {column: column.take(rows) for column in {*table.columns, *given}}
        table = replace(table, columns=[kept[c] for c in table.columns], lines=table.lines[rows])
        item, judge, scores = kept[item], kept[judge], [kept[column] for column in scores]
        weight = kept[weight] if weight else None
    each = [numbers_in(table, [column], options.decimal) for column in scores]
    marks = each[0] if len(each) == 1 else np.hstack(each)
    items, judges = (_names(table, column, marks, notices) for column in (item, judge))
    traits = traits_of(table, options, items, judges)
    require_one_numbering(table, item, judge)
    conflicts = [(items[row], judges[row]) for column in scores for row in recusals(column)]
    if items.has_blanks or judges.has_blanks:
        items, judges = _without_blanks(items), _without_blanks(judges)
    weights = [weight for _, weight in options.score] or [1.0]
    roles = [("item", item), ("judge", judge), *((t.field, t.column) for t in traits)]
    roles[2:2] = [("rank" if are_ranks else "score", column) for column in scores]
    roles += [("weight", weight)] if weight else []
    described = ", ".join(_described(role, column, scores, weights) for role, column in roles)
    if not (items.texts and judges.texts):
        marks = marks[:0]
        items, judges = (Labels(names.codes[:0], names.texts) for names in (items, judges))
    return Reviews(
        table.source,
        items,
        judges,
        marks,
        tuple(zip((column.heading for column in scores), weights, strict=True)),
        Places(table.lines, np.broadcast_to(0, len(table)), [spot_of(table, scores)]),
        f"{'rankings' if are_ranks else 'a long table'} ({described})",
        _weights(table, weight, options)[: len(marks)] if weight else None,
        are_ranks,
        traits,
        unused(table, [column for _, column in roles]) + left_out,
        notices,
        conflicts,
    )


def _described(role: str, column: Column, scores: list[Column], weights: list[float]) -> str:
    if len(scores) > 1 and column in scores:
        return f"{column.title} × {weights[scores.index(column)]:g}"
    return role if column.heading.lower() == role else f"{role} {column.title}"


def _score_columns(
    table: Table, item: Column, taken: list[Column | None], options: Options
) -> tuple[list[Column], bool]:
    """The columns to read, and whether they hold ranks."""
    as_ranks = options.layout == "rankings"
    if options.score:
        return [table.find(heading, "--score") for heading, _ in options.score], as_ranks
    rank = first_headed(table, Role.RANK)
    score = None if rank and as_ranks else score_column(table, item, taken)
    if rank and score and not meaning(score.heading).role and not is_per_item(rank, item):
        raise InputError(
            f"{table.name} could be ranked by {score.title} or by {rank.title}. Add --score "
            f"{score.title} for the first, or --layout rankings for the second."
        )
    if score:
        return [score], as_ranks
    if rank is None:
        raise no_column(table, Role.SCORE)
    return [rank], True


def _unscored(scores: list[Column]) -> Mask:
    return np.all([np.isnan(column.numbers) for column in scores], axis=0)


def _stray_rows(table: Table, item: Column, judge: Column, scores: list[Column]) -> Mask:
    """Blank rows, footnotes, subtotals and repeats of the header."""
    strays = np.zeros(len(table), dtype=bool)
    if not _SUBTOTALS.isdisjoint(judge.labels.texts):
        strays |= judge.labels.where(_SUBTOTALS.__contains__)
    if table.typed and scores[0].plain_numbers is None and item.heading in item.labels.texts:
        strays |= item.labels.where(item.heading.__eq__) & np.isinf(scores[0].numbers)
    if item.labels.has_blanks or judge.labels.has_blanks:
        no_item, no_judge = item.labels.blank, judge.labels.blank
        unscored = _unscored(scores)
        strays |= no_item & no_judge & unscored
        strays |= no_judge & item.labels.where(mentions_summary) & ~unscored
        strays |= no_item & judge.labels.where(mentions_summary)
        if table.typed:
            lone = (no_item | no_judge) & unscored
            strays |= footnotes(table, no_item & no_judge, lone)
            strays |= lone & table.columns[0].labels.where(is_decoration)
            totals = table.columns[0].labels.where(_SUBTOTALS.__contains__)
            strays |= no_item & no_judge & totals
    return strays


def is_decoration(text: str) -> bool:
    """Whether the text is a comment or a rule, such as '# end', 'Note: ...' or '-----'."""
    return bool(re.fullmatch(r"[#*] .*|(?i:notes?): .*|[-=_*`~#]+", text))


def footnotes(table: Table, blank: Mask, unscored: Mask) -> Mask:
    """The rows after the last score that a blank row sets apart."""
    tail = np.logical_and.accumulate(unscored[::-1])[::-1]
    return np.logical_or.accumulate(tail & blank) if table.typed else np.zeros_like(tail)


def _names(table: Table, column: Column, marks: Floats, notices: list[str]) -> Labels:
    """The column's names. Where each heads a block of rows, as merged cells do, fill it down."""
    labels = column.labels
    if not labels.has_blanks:
        return labels
    nameless = labels.blank & ~np.isnan(marks).all(axis=1)
    if not nameless.any():
        return labels
    above = np.maximum.accumulate(np.where(labels.blank, 0, np.arange(len(table))))
    blocks = len(np.unique(above[nameless]))
    heads_blocks = column.distinct == column.filled and blocks >= max(2, column.distinct / 2)
    if not table.typed or labels.blank[0] or not heads_blocks:
        table.refuse(int(nameless.argmax()), column, "this score has no name. Fill the name in.")
    notices.append(f"A blank in column {column.title} was read as the name above it.")
    return labels.take(above)


def _without_blanks(labels: Labels) -> Labels:
    """Drop the blank name. Its rows have no score, so any other name can stand in them."""
    named = np.array([bool(text) for text in labels.texts])
    codes = np.maximum(np.cumsum(named) - 1, 0)[labels.codes]
    return Labels(codes, [text for text in labels.texts if text])


def _weights(table: Table, column: Column, options: Options) -> Floats:
    cure = f"A weight is a number from 0 up. Correct it, or add --ignore {column.title}."
    problem = "is not a number. " + cure.replace("{", "{{").replace("}", "}}")
    weights = numbers_in(table, [column], options.decimal, problem)[:, 0]
    if (weights < 0).any():
        row = int((weights < 0).argmax())
        table.refuse(row, column, f"{weights[row]:g} is negative. {cure}")
    return weights


def review_slots(table: Table) -> list[tuple[Column, Column]]:
    """The pairs of columns in 'Reviewer 1, Score 1, Reviewer 2, Score 2', if it is so laid out."""
    if len(table.columns) < 5:
        return []
    roles = [meaning(re.sub(r" ?\b(\d+|[a-f]$)", "", words(c.heading))).role for c in table.columns]
    judges = [c for c, role in zip(table.columns, roles, strict=True) if role is Role.JUDGE]
    scores = [c for c, role in zip(table.columns, roles, strict=True) if role is Role.SCORE]
    scores = [column for column in scores if not mentions_summary(column.heading)] or scores
    if not 2 <= len(judges) == len(scores):
        return []
    if len({re.sub(r"\d+|\b[a-f]$", "", words(c.heading)).strip() for c in judges}) > 1:
        return []
    alternate = all(s.position < j.position for s, j in zip(scores, judges[1:], strict=False))
    if not alternate and judges[0].numeric_share >= 0.5:
        return []
    return list(zip(judges, scores, strict=True))


def read_slots(
    table: Table, item: Column, slots: list[tuple[Column, Column]], options: Options
) -> Reviews:
    """The reviews of a table with one row an item and a pair of columns for each review."""
    paired = {column for slot in slots for column in slot}
    shared = [column for column in table.columns if column not in paired]
    parts = []
    for judge, score in slots:
        part = replace(table, columns=[*shared, judge, score])
        parts.append(read_long(part, item, judge, replace(options, score=((score.heading, 1.0),))))
    layout = f"items in rows ({item.title}), with {len(slots)} pairs of judge and score columns"
    return replace(joined(parts), layout=layout)
