"""Judges' ordered lists, and statements that one item is better than another."""

import re
from dataclasses import replace

import numpy as np

from sdrank.data.arrays import Floats, Ints
from sdrank.data.limits import PAIR_TERMS
from sdrank.data.ratings import Comparisons, Ratings
from sdrank.io.reading.columns import first_headed, names_column, unused
from sdrank.io.reading.headings import Role, words
from sdrank.io.reading.names import roster
from sdrank.io.reading.options import Options
from sdrank.io.reading.reviews import Places, Reviews, spot_of
from sdrank.io.reading.scores import numbers_in
from sdrank.io.reading.table import Column, Labels, NoScoresError, Table, folded

_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
_CHOICE = re.compile(
    r"(\d+) (?:st|nd|rd|th)(?: choice| place| pick)?|(?:rank|choice|place|pick|preference) (\d+)"
    rf"|({'|'.join(_ORDINALS)}) (?:choice|place|pick|preference)"
)
_SIDE = re.compile(r"(?:\w+ )?(?:([a1]|left)|([b2]|right))")
_TIES = {"tie", "draw", "equal", "tied", "="}


def choice_columns(table: Table) -> list[tuple[Column, int]]:
    """The columns of a ballot, such as '1st choice', that hold items' names; with their ranks."""
    found = [(column, _CHOICE.fullmatch(words(column.heading))) for column in table.columns]
    choices = [
        (column, _ORDINALS.index(match[3]) + 1 if match[3] else int(match[1] or match[2]))
        for column, match in found
        if match
    ]
    return choices if len(choices) > 1 and choices[0][0].numeric_share < 0.5 else []


def read_choices(table: Table, judge: Column, choices: list[tuple[Column, int]]) -> Reviews:
    """The ranks on ballots with a row for each judge."""
    items = Labels.joined([column.labels for column, _ in choices])
    spot, row = np.divmod(np.flatnonzero(~items.blank), len(table))
    _require_names(table, judge, row)
    return Reviews(
        table.source,
        items.take(~items.blank),
        judge.labels.take(row),
        np.array([rank for _, rank in choices], dtype=float)[spot, None],
        (("rank", 1.0),),
        Places(table.lines[row], spot, [spot_of(table, [column]) for column, _ in choices]),
        f"ballots with a row for each judge ({judge.title})",
        are_ranks=True,
        left_out=unused(table, [judge, *(column for column, _ in choices)]),
    )


def _require_names(table: Table, column: Column, rows: Ints) -> None:
    blank = rows[column.labels.blank[rows]]
    if len(blank):
        table.refuse(int(blank.min()), column, "a name is missing. Fill it in.")


def from_lists(lists: Ratings, scored: Ratings | None = None) -> Comparisons:
    """Each listed item is above the later ones, and above the others that its judge scored.

    `lists` holds ranks as its scores, and has the same names as `scored`.
    """
    item, judge, rank = lists.item, lists.judge, lists.score
    if scored is not None:
        count = len(lists.items)
        listed = np.isin(scored.judge * count + scored.item, judge * count + item)
        others = ~listed & (lists.load[scored.judge] > 0)
        item, judge = np.append(item, scored.item[others]), np.append(judge, scored.judge[others])
        rank = np.append(rank, np.full(others.sum(), np.inf))
    order = np.lexsort((item, rank, judge))
    item, judge, rank = item[order], judge[order], rank[order]
    tie = np.cumsum(np.append(False, (judge[1:] != judge[:-1]) | (rank[1:] != rank[:-1])))
    first_worse = np.searchsorted(tie, tie, side="right")[: len(item)]
    below = np.searchsorted(judge, judge, side="right") - first_worse
    PAIR_TERMS.check(
        below.sum(), "Shorten the lists, or read ranks as scores: --score rank --lower-is-better."
    )
    worse = np.arange(below.sum()) + np.repeat(first_worse - (np.cumsum(below) - below), below)
    margin = np.full(len(worse), np.nan)
    return Comparisons(np.repeat(item, below), item[worse], np.repeat(judge, below), margin)


def holds_comparisons(table: Table) -> bool:
    """Whether the headings are those of a table of comparisons."""
    if first_headed(table, Role.WORSE):
        return bool(first_headed(table, Role.BETTER)) or not first_headed(table, Role.SCORE)
    verdict = first_headed(table, Role.BETTER) or first_headed(table, Role.MARGIN)
    return verdict is not None and _sides(table) is not None


def _sides(table: Table) -> tuple[Column, Column] | None:
    """The two contestants, in a table such as 'item_a, item_b, winner'."""
    found = [(column, _SIDE.fullmatch(words(column.heading))) for column in table.columns]
    sides = [(c, m) for c, m in found if m and not words(c.heading).startswith(("j ", "judge "))]
    if len(sides) != 2 or not (sides[0][1][1] and sides[1][1][2]):
        return None
    return sides[0][0], sides[1][0]


def read_comparisons(table: Table, options: Options) -> tuple[Ratings, list[str]]:
    """Ratings that hold only comparisons, and the columns that were left out."""
    winner, worse = first_headed(table, Role.BETTER), first_headed(table, Role.WORSE)
    better = winner or first_headed(table, Role.ITEM)
    sides = (better, worse) if better and worse else _sides(table)
    margins = first_headed(table, Role.MARGIN)
    if sides is None or not (worse or winner or margins):
        raise NoScoresError(
            f"{table.name} needs the columns better and worse, and may have judge and margin. "
            + table.listing()
        )
    judge = names_column(table, Role.JUDGE, sides)
    judge = judge if options.judge is None else table.find(options.judge, "--judge")
    rows = np.flatnonzero(~(sides[0].labels.blank & sides[1].labels.blank))
    for column in (*sides, *([judge] if judge else [])):
        _require_names(table, column, rows)
    items = roster(Labels.joined([side.labels.take(rows) for side in sides]), options.exact_names)
    everyone = Labels(np.zeros(len(rows), dtype=np.int64), ["all"])
    judges = roster(judge.labels.take(rows) if judge else everyone, options.exact_names)
    items.require_plain_merges(table.name)
    one, other = items.codes.reshape(2, -1)
    if (one == other).any():
        table.refuse(
            rows[one == other][0], sides[1], "an item is compared with itself. Correct it."
        )
    margin = np.full(len(rows), np.nan)
    if margins:
        margin = numbers_in(table, [margins], options.decimal, "is not a number. Correct it.")
        margin = margin[rows, 0]
    if margins and (worse or winner) and (margin < 0).any():
        problem = "a margin says how much better the better item is, so it cannot be negative."
        table.refuse(rows[margin < 0][0], margins, problem + " Swap the items.")
    if margins and not (worse or winner) and np.isnan(margin).any():
        problem = "nothing says which item is better. Fill in the margin."
        table.refuse(rows[np.isnan(margin)][0], margins, problem)
    lead = (
        _leads(table, sides, winner, rows) if winner and not worse else np.where(margin < 0, -1, 1)
    )
    one, other = np.where(lead < 0, other, one), np.where(lead < 0, one, other)
    margin = np.where(lead == 0, 0.0, np.abs(margin))
    none = np.empty(0, dtype=np.int64)
    ratings = Ratings(items.names, judges.names, none, none, np.empty(0), np.empty(0))
    ratings = replace(
        ratings,
        comparisons=in_order(Comparisons(one, other, judges.codes, margin)),
        source=table.source,
        summary=f"comparisons ({sides[0].title} against {sides[1].title})",
        notices=(*items.notices("item"), *judges.notices("judge")),
    )
    return ratings, unused(table, [*sides, winner, margins, judge])


def _leads(table: Table, sides: tuple[Column, Column], winner: Column, rows: Ints) -> Floats:
    """1 where the first side won, -1 where the second did, and 0 for a tie."""
    leads = []
    for row in rows.tolist():
        verdicts = dict.fromkeys(_TIES, 0)
        for side, lead in zip(sides, (1, -1), strict=True):
            verdicts[folded(side.heading)] = verdicts[words(side.heading).split()[-1]] = lead
        verdicts |= {folded(sides[0].labels[row]): 1, folded(sides[1].labels[row]): -1}
        verdict = folded(winner.labels[row])
        if verdict not in verdicts:
            problem = f"{winner.labels[row]!r} is neither of the two items, nor 'tie'. Correct it."
            table.refuse(row, winner, problem)
        leads.append(verdicts[verdict])
    return np.array(leads, dtype=float)


def in_order(*parts: Comparisons) -> Comparisons:
    """All the statements, sorted so that the order of a file's rows leaves no trace."""
    better, worse, judge, margin = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("better", "worse", "judge", "margin")
    )
    PAIR_TERMS.check(len(better), "Use fewer comparisons.")
    order = np.lexsort((margin, worse, better, judge))
    return Comparisons(better[order], worse[order], judge[order], margin[order])
