"""Layouts that have several columns of names: pairs of columns, ballots and comparisons."""

import re
from dataclasses import replace

from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.reading import Reading, Slot
from sdrank.io.reading.roles import outline, score_candidates
from sdrank.io.reading.structure import Naming, keys
from sdrank.io.tables.headings import SIDES, bracketed, meaning, mentions_summary, words
from sdrank.io.tables.table import Table

_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
_PLACE = "(?:rank|choice|place|platz|pick|preference)"
_CHOICE = re.compile(
    rf"(\d+) (?:st|nd|rd|th)(?: {_PLACE})?|{_PLACE} (\d+)|({'|'.join(_ORDINALS)})(?: {_PLACE})?"
)


def paired_reading(
    table: Table, item: Naming, judge: Naming, options: ReadOptions
) -> Reading | None:
    """The reading of 'Paper, Reviewer 1, Score 1, Reviewer 2, Score 2', or of it by judge."""
    if options.criteria or options.anonymous or options.layout not in (None, "long"):
        return None
    stems = {c: re.sub(r" ?\b(\d+|[a-f]$)", "", words(c.heading)).strip() for c in table.columns}
    scores = [column for column, stem in stems.items() if meaning(stem)[0] == "score"]
    scores = [column for column in scores if not mentions_summary(column.heading)] or scores
    for down, across in (SIDES, SIDES[::-1]):
        names = [column for column, stem in stems.items() if meaning(stem)[0] == across]
        side = (item if down == "item" else judge) or tuple(table.headed(down)[:1])
        if side and 2 <= len(names) == len(scores) and len({stems[c] for c in names}) == 1:
            pairs = list(zip(names, scores, strict=True))
            places = [table.columns.index(column) for pair in pairs for column in pair]
            if places == sorted(places) or names[0].kind == "words":
                sides = (side, ()) if down == "item" else ((), side)
                slots = tuple(Slot((score.key,), named_by=name.key) for name, score in pairs)
                return replace(outline(table, options, "long", *sides), slots=slots, across=across)
    return None


def ballot_reading(
    table: Table, item: Naming, judge: Naming, options: ReadOptions
) -> Reading | None:
    """The reading of ballots with columns such as '1st choice', which hold the items' names."""
    grid = bracketed([column.heading for column in table.columns])
    found = [(c, _CHOICE.fullmatch(words(grid.get(c.key, c.key)))) for c in table.columns]
    ranks = {c: _ORDINALS.index(m[3]) + 1 if m[3] else int(m[1] or m[2]) for c, m in found if m}
    if len(ranks) < 2 or options.criteria or options.item:
        return None
    # Numbers may be items' ids only under headings such as '1st choice', with no items beside them.
    is_plain = all(re.search(f"(?i){_PLACE}|^\\d", column.heading) for column in ranks)
    has_items = table.first("item") or options.layout == "items-in-rows"
    if (has_items or not is_plain) and next(iter(ranks)).kind != "words":
        return None
    marks = [c for c in score_candidates(table, keys(ranks)) if c.kind == "numbers"]
    if options.layout != "rankings" and (marks[1:] or any(c.role == "score" for c in marks)):
        return None
    voters = [] if options.anonymous else [*table.headed("name"), *table.headed("judge")]
    judge = judge or tuple(c for c in voters if c.filled == len(table) and c.distinct > 1)[:1]
    slots = tuple(Slot((None,), named_by=column.key, rank=rank) for column, rank in ranks.items())
    return replace(outline(table, options, "rankings", (), judge), slots=slots, across="item")


def comparison_reading(
    table: Table, item: Naming, judge: Naming, options: ReadOptions
) -> Reading | None:
    """The reading of 'better, worse, margin', or of 'item_a, item_b, winner'."""
    if options.layout != "comparisons" and (options.layout or options.criteria):
        return None
    winner, worse, margin = table.first("better"), table.first("worse"), table.first("margin")
    others = [c for c in table.columns if not words(c.heading).startswith(("j ", "judge "))]
    sides = [c for c in others if re.fullmatch(r"(\w+ )?([ab12]|left|right)", words(c.heading))]
    winner = winner or (table.get("choice") if len(sides) == 2 else None)
    if worse and (winner or (item and (options.layout or not table.first("score")))):
        roles = {"first": winner or item[0], "second": worse}
    elif len(sides) == 2 and (winner or margin):
        roles = {"first": sides[0], "second": sides[1]} | ({"winner": winner} if winner else {})
    elif options.layout:
        raise table.lacking("columns better and worse", "Head them so.", code="no-scores")
    else:
        return None
    roles_by_key = {role: column.key for role, column in roles.items()}
    slot = Slot((margin.key if margin else None,))
    return Reading("comparisons", (), keys(judge), roles_by_key, (), (slot,))
