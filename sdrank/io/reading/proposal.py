"""Propose how to read a table: only if its structure supports one reading, and else not at all."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.io.reading.exports import Export
from sdrank.io.reading.long_tables import (
    has_scores_or_ranks,
    long_reading,
    paired_reading,
    roles_of,
    score_candidates,
    score_offers,
)
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.orders import ballot_reading
from sdrank.io.reading.reading import Offer, Reading, UnclearError, unclear
from sdrank.io.reading.structure import (
    could_name,
    crosses,
    doubt,
    examples,
    first_headed,
    follows,
    headed,
    is_numbers,
    is_row_numbers,
    is_text,
    keys,
    kinds,
    mostly_repeats,
    repeats,
    titles,
    with_surname,
)
from sdrank.io.reading.wide_sheets import Wide, wide_offers, wide_reading
from sdrank.io.tables.headings import (
    WEAK,
    Role,
    bracketed,
    is_comment,
    is_confidence,
    is_criterion,
    is_detail,
    is_id,
    is_summary,
    meaning,
    mentions_total,
    names_a_judge,
    names_an_item,
    words,
)
from sdrank.io.tables.numbers import is_number
from sdrank.io.tables.table import Column, NoScoresError, Table
from sdrank.io.tables.times import is_time

Names = list[Column]
"""The columns that name the items, or the judges, together. There are none if that is unknown."""

_PERSONS = (Role.JUDGE, Role.NAME)
_MOST_COLUMNS = 12
"""How many columns are tried in pairs."""


def propose(table: Table, options: ReadOptions, export: Export, owner: str | None) -> Reading:
    """The reading. `owner` is the column, file or sheet, that may name the judge of every row."""
    item = [table.find(name, "item") for name in options.item]
    judge = [table.find(name, "judge") for name in options.judge]
    if not item or not (judge or options.anonymous):
        _require_headings(table, options)
    if options.layout in ("items-in-rows", "judges-in-rows"):
        items_in_rows = options.layout == "items-in-rows"
        side = (item if items_in_rows else judge) or _side(table, items_in_rows, options)
        return ballot_reading(table, side, options) or (
            wide_reading(table, side, items_in_rows, options).reading
        )
    item = item or names_column(table, Role.ITEM, judge)
    if reading := paired_reading(table, item, judge or _judge_alone(table), options):
        return reading
    if not (judge or options.anonymous):
        judge = names_column(table, Role.JUDGE, item)
    if reading := ballot_reading(table, judge or _voters(table, options), options):
        return reading
    item = item or _likely_items(table, judge, options)
    if item and not (judge or options.anonymous):
        judge = _partner(table, item, Role.JUDGE, options)
    elif judge and not item:
        item = _partner(table, judge, Role.ITEM, options)
    if item and not judge and owner and _is_one_judges(table, item, options):
        judge = [table[owner]]
    is_anonymous = options.anonymous or (export.may_be_anonymous and not judge)
    if item and (judge or is_anonymous) and not _may_be_wide(table, item, judge, options):
        return long_reading(table, item, judge, options)
    if options.layout != "long" and (found := _orientation(table, item, judge, options, export)):
        return _without_doubts(table, wide_reading(table, *found, options), options)
    raise _refusal(table, item, judge, options)


def names_column(table: Table, role: Role, taken: Sequence[Column] = ()) -> Names:
    """The column whose heading surely names the items, or the judges."""
    found = [c for c in headed(table, role, taken) if doubt(c) < WEAK and not c.holds_times]
    if len(found) < 2 or doubt(found[0]) == 0:
        return found[:1] or _split_names(table, role)
    fullest = max(column.filled for column in found)
    best, *rivals = [column for column in found if 2 * column.filled >= fullest]
    for rival in rivals:
        is_alike = kinds(best, rival) == kinds(best) == kinds(rival)
        if not is_alike and words(rival.heading)[:4] != words(best.heading)[:4]:
            choices = [[best], [rival], [best, rival]]
            raise unclear(
                f"{table.name}: the {role.value}s could be in column {best.title} or {rival.title}.",
                [
                    Offer(f"{titles(c)} names the {role.value}s", {role.value: keys(c)})
                    for c in choices
                ],
                code="unclear-names",
                place=table.name,
            )
    # Two judges may share a name and two items a title, but not an id.
    finer = [
        c for c in rivals if c.filled == best.filled and kinds(c, best) == kinds(c) > kinds(best)
    ]
    return [*finer, best][:1]


def _split_names(table: Table, role: Role) -> Names:
    """The columns of a judge's or an entrant's first and last names."""
    for column in table.columns:
        owner = re.fullmatch(r"(.+?) (?:s )?(?:first|given) ?name", words(column.heading))
        if owner and meaning(owner[1]).role is role and len(with_surname(table, column)) == 2:
            return with_surname(table, column)
    return []


def _voters(table: Table, options: ReadOptions) -> Names:
    """The column that names who filled in each ballot, if one has a different name in every row."""
    found = [] if options.anonymous else [*headed(table, Role.NAME), *headed(table, Role.JUDGE)]
    return [column for column in found if column.filled == len(table) and column.distinct > 1][:1]


def _judge_alone(table: Table) -> Names:
    found = headed(table, Role.JUDGE)
    return found[:1] if found and doubt(found[0]) < WEAK else []


def _require_headings(table: Table, options: ReadOptions) -> None:
    """Refuse a first row that looks like the rows below it."""
    headings = [column.heading for column in table.columns]
    if not table.typed or options.layout or any(meaning(text).role for text in headings):
        return
    numbers = [column.heading for column in table.columns if is_numbers(column)]
    counts = len(numbers) > 1 and numbers == [str(at + 1) for at in range(len(numbers))]
    scored = numbers and all(map(is_number, numbers)) and not counts and not _corner(headings[0])
    if (scored and headings[0]) or any(is_time(c.heading) and c.holds_times for c in table.columns):
        raise NoScoresError(
            f"{table.name} seems to have no row of headings.",
            "Add one, such as item, judge, score. If the first row does name the columns, state ",
            Use(layout=...),
            ".",
            code="no-headings",
            place=table.name,
        )


def _texts(table: Table) -> list[Column]:
    """The columns of words that tell rows apart."""
    found = [c for c in table.columns if is_text(c) and not is_comment(c.heading)]
    return [c for c in found if (c.distinct > 1 or len(table) == 1) and 2 * c.filled > len(table)]


def _likely_items(table: Table, judge: Names, options: ReadOptions) -> Names:
    """A column such as 'Speaker' or 'Title', if nothing before it could name the rows."""
    if options.anonymous:
        hinted = [c for c in table.columns if meaning(c.heading).role in (Role.ITEM, Role.NAME)]
        if named := [c for c in hinted if repeats(c) and not c.labels.has_blanks]:
            return [max(named, key=lambda column: column.distinct)]
    found = [] if judge else headed(table, Role.ITEM)
    named = [c for c in _texts(table) if c in found or not is_detail(c.heading) or doubt(c)]
    if not found or (named and named[0] not in found) or _has_twin(table, found[0]):
        return []
    return found[:1]


def _has_twin(table: Table, column: Column) -> bool:
    """Whether a mere title or name goes with another column of words, which may be the name."""
    twins = (c for c in _texts(table) if not (is_detail(c.heading) or meaning(c.heading).role))
    is_twin = (kinds(column, other) == kinds(column) == kinds(other) for other in twins)
    return doubt(column) > WEAK and any(is_twin)


def _marks(table: Table, taken: Sequence[Column]) -> list[Column]:
    """The columns that could each be one judge's scores, or one item's."""
    found = score_candidates(table, taken)
    return [c for c in found if not (is_summary(c.heading) or meaning(c.heading).role)]


def _partner(table: Table, known: Names, role: Role, options: ReadOptions) -> Names:
    """The one column that tells apart the rows of each known name, as in a long table."""
    taken = [*known, *roles_of(table, options, known).values()]
    has_one_score = has_scores_or_ranks(table) or len(_marks(table, taken)) < 2 or options.criteria
    if not (mostly_repeats(known[0]) or (has_one_score and len(_marks(table, taken)) < 2)):
        if not (options.layout == "long" or (repeats(known[0]) and has_one_score)):
            return []
    scores = [*headed(table, Role.SCORE), *headed(table, Role.RANK)]
    scores += filter(None, map(table.get, dict(options.criteria)))
    scores += [] if scores or len(_marks(table, taken)) > 1 else _marks(table, taken)
    rivals = [
        column
        for column in table.columns[: 5 * _MOST_COLUMNS]
        if column not in (*taken, *scores)
        and could_name(column)
        and not (is_comment(column.heading) or is_confidence(column.heading))
        and not (column.distinct == 1 and column.labels.texts[0].lower() in ("", "anonymous"))
        # A judge may have corrected a score or two.
        and kinds(*taken, column) >= len(table) - (len(table) - kinds(*taken)) // 3
    ]
    again = list(filter(repeats, rivals))
    hinted = [
        c for c in (*headed(table, role), *headed(table, Role.NAME)) if c in (again or rivals)
    ]
    hinted = [column for column in hinted if not is_row_numbers(column)]
    if hinted and (hinted[0] in again or not mostly_repeats(known[0]) or len(rivals) < 3):
        best = min(hinted, key=lambda c: (-c.distinct, "mail" in words(c.heading), doubt(c)))
        is_unclear = _has_twin(table, best) or any(crosses(best, other) for other in hinted)
        return [] if is_unclear else with_surname(table, best)
    unknown = [c for c in rivals if not is_row_numbers(c) and not is_detail(c.heading)]
    if len(unknown) == 1 and has_one_score and unknown[0].heading and is_text(unknown[0]):
        is_alone = all(kinds(c, unknown[0]) == kinds(unknown[0]) for c in again)
        return unknown if mostly_repeats(unknown[0]) and is_alone and repeats(known[0]) else []
    return []


def _is_one_judges(table: Table, item: Names, options: ReadOptions) -> bool:
    """Whether the columns are a score or criteria, so that no heading can be a judge's name."""
    marks = [column.heading for column in _marks(table, item)]
    if options.criteria:
        return not any(names_a_judge(name) for name, _ in options.criteria)
    return (len(marks) < 2 and not any(map(names_a_judge, marks))) or _are_criteria(marks)


def _are_criteria(headings: Sequence[str]) -> bool:
    found = [text for text in headings if is_criterion(text) and not names_a_judge(text)]
    return 2 * len(found) >= len(headings) > 0


def _may_be_wide(table: Table, item: Names, judge: Names, options: ReadOptions) -> bool:
    """Whether no name repeats, and several columns could be judges' or items'."""
    if options.layout or options.criteria or (options.item and options.judge):
        return False
    if len(table) < 2 or any(map(repeats, (*item, *judge))):
        return False
    marks = [column.heading for column in _marks(table, [*item, *judge])]
    is_tidy = any(not doubt(column) for column in headed(table, Role.SCORE))
    return len(marks) > 1 and not _are_criteria(marks) and not (judge and is_tidy)


def _side(table: Table, items_in_rows: bool, options: ReadOptions) -> Names:
    """The column that names the rows of a wide sheet. A form's rows may have none."""
    if options.anonymous and not items_in_rows:
        return []
    role = Role.ITEM if items_in_rows else Role.JUDGE
    if found := names_column(table, role) or [c for c in table.columns[:1] if c.is_index]:
        return found
    texts = [c for c in _texts(table) if not mostly_repeats(c)] or _texts(table)
    texts.sort(key=lambda column: column.filled < 0.8 * len(table))
    hinted = [c for c in texts if meaning(c.heading).role in (role, Role.NAME)]
    hinted.sort(key=lambda c: (-c.distinct, "mail" in words(c.heading)))
    plain = [c for c in texts if not is_detail(c.heading) or c in hinted]
    first = next((c for c in table.columns if c.filled and not c.holds_times), table.columns[0])
    if plain and plain[0] in hinted:
        return with_surname(table, hinted[0])
    if not items_in_rows and not plain and any(c.holds_times for c in table.columns):
        return []
    if not plain and not (is_text(first) or is_id(first.heading) or is_row_numbers(first)):
        # Ids are whole and differ. Anything else may be the first judge's scores.
        if repeats(first) or not could_name(first) or names_a_judge(first.heading):
            remedy = "Name it with ", Use(**{role.value: ...}), "."
            problem = f"{table.name} has no {role.value} column. {table.listing()}"
            raise NoScoresError(problem, *remedy, code="no-names", place=table.name)
    return with_surname(table, (plain or [first])[0])


def _corner(heading: str) -> Role | None:
    """What a corner cell such as 'Judge \\ Entry' says the rows are: they come first."""
    role, doubted = meaning(re.split(r"[\\/|↓]", heading)[0])
    return role if role in (Role.ITEM, Role.JUDGE) and doubted < WEAK else None


def _most(labels: Sequence[str], test: Callable[[str], bool]) -> bool:
    return 2 * sum(map(test, labels[:50])) > len(labels[:50])


def _orientation(
    table: Table, item: Names, judge: Names, options: ReadOptions, export: Export
) -> tuple[Names, bool] | None:
    """The columns that name a wide sheet's rows and whether those are items, if that is clear."""
    if item and judge:
        return None
    is_form = export.is_form or any(column.holds_times for column in table.columns[:2])
    try:
        side = item or judge or _side(table, not is_form, options)
    except NoScoresError:
        return None
    roles = list(roles_of(table, options, side).values())
    marks = _marks(table, [*side, *roles])
    across = [column.heading for column in marks]
    if side and kinds(*side, *roles) <= 0.75 * len(table) and options.duplicates == "refuse":
        return None
    down = [text for text in side[0].labels.texts[:50] if not is_summary(text)] if side else []
    corner = Role.ITEM if item else Role.JUDGE if judge else side and _corner(side[0].heading)
    if options.item or options.judge:
        return (side, bool(item)) if _has_several(table, side, across, options) else None
    lean = _most(across, names_a_judge) - _most(down, names_a_judge)
    lean = lean or _most(down, names_an_item) - _most(across, names_an_item)
    is_grid = len(bracketed(across)) > 1
    if corner:
        items_in_rows = corner is Role.ITEM
        if (
            lean
            and (lean > 0) != items_in_rows
            and _most(down if lean < 0 else across, names_a_judge)
        ):
            return None
    elif lean or (side and side[0].is_index):
        items_in_rows = lean >= 0
    elif is_form and (is_grid or not side or meaning(side[0].heading).role in _PERSONS):
        items_in_rows = False
    elif side and _is_ranked(table, side[0]):
        items_in_rows = True
    else:
        return None
    if not items_in_rows and not (is_grid or lean < 0):
        # Each judge may have scored one item, which a column of words names, on several criteria.
        others = [c for c in _texts(table) if c not in (*side, *roles) and repeats(c)]
        if any(not is_detail(column.heading) for column in others):
            return None
    return (side, items_in_rows) if _has_several(table, side, across, options) else None


def _is_ranked(table: Table, side: Column) -> bool:
    """Whether the rows have totals or ranks and the columns none, which only items would."""
    found = [c.heading for c in table.columns if is_numbers(c) and is_summary(c.heading)]
    ranked = any(re.search("total|rank|place|sum", text.lower()) for text in found)
    return ranked and not any(map(mentions_total, side.labels.texts[-5:]))


def _has_several(table: Table, side: Names, across: Sequence[str], options: ReadOptions) -> bool:
    """Whether the headings can be judges or items, and are not one score or the criteria."""
    if options.criteria:
        return not _are_criteria([n for n, _ in options.criteria if table.get(n)])
    if len(across) == 1:
        return (
            names_a_judge(across[0])
            or names_an_item(across[0])
            or not table.typed
            or (bool(side) and any(c.heading and not c.filled for c in table.columns))
        )
    return bool(across) or not has_scores_or_ranks(table) or len(table.columns) > 3


def _without_doubts(table: Table, wide: Wide, options: ReadOptions) -> Reading:
    reading, doubts = wide
    names = [slot.name for slot in reading.slots]
    if len(reading.criteria) == 1 and not options.criteria and _are_criteria(names):
        item, judge = ([table[key] for key in side] for side in (reading.item, reading.judge))
        raise _refusal(table, item, judge, options)
    if not doubts:
        return reading
    name, reason = next(iter(doubts.items()))
    raise unclear(
        f"{table.name}: {name!r} may be no item or judge, because {reason}.",
        wide_offers(table, wide, options),
        code="unclear-line",
        place=table.name,
    )


def _refusal(table: Table, item: Names, judge: Names, options: ReadOptions) -> InputError:
    """The refusal of a table whose layout or names are not clear, with its likely readings."""
    by_name = "Name the columns with ", Use(item=..., judge=..., score=...), "."
    if _has_several_items_a_row(table):
        problem = f"{table.name} seems to hold several items in each row. {table.listing()}"
        cure = "Save it with a row for each review. "
        return UnclearError(problem, cure, *by_name, code="unclear-layout", place=table.name)
    if item and not (judge or repeats(item[0]) or _marks(table, item)):
        problem = f"{table.name} has one row an item, and no judge column. {table.listing()}"
        remedy = "Name it with ", Use(judge=...), ", or add ", Use(anonymous=True), "."
        return NoScoresError(problem, *remedy, code="no-names", place=table.name)
    long = list(_long_offers(table, item, judge, options))
    wide = list(_wide_offers(table, item, judge, options)) if options.layout != "long" else []
    if not (long or wide):
        lacking = "score" if not score_candidates(table, [*item, *judge]) else "item"
        problem = f"{table.name} has no {lacking} column that sdrank recognises. {table.listing()}"
        is_long = len(list(filter(mostly_repeats, _texts(table)))) > 1
        kind = InputError if is_long else NoScoresError
        return kind(problem, *by_name, code="no-scores", place=table.name)
    named = item or judge or [c for c in _texts(table) if not repeats(c)][:1]
    is_long = any(map(mostly_repeats, named)) or len(_marks(table, named)) < 2
    is_long |= not named or (not (item or judge) and has_scores_or_ranks(table))
    is_long |= not (item or judge) and any(
        crosses(*pair) and kinds(*pair) == len(table)
        for pair in combinations(filter(mostly_repeats, _texts(table)[:_MOST_COLUMNS]), 2)
    )
    is_long |= _are_criteria([column.heading for column in _marks(table, named)])
    lacking = "no judge column" if item and not judge else "no item column"
    return unclear(
        f"{table.name} has {lacking} that sdrank recognises. {table.listing()}"
        if is_long and not (item and judge)
        else f"{table.name} does not say whether its rows are items, judges or reviews.",
        [*long[:6], *wide, *long[6:]] if is_long else [*wide[:6], *long, *wide[6:]],
        "Otherwise: ",
        *by_name,
        code="unclear-layout",
        place=table.name,
    )


def _has_several_items_a_row(table: Table) -> bool:
    """Whether numbered columns, such as 'clip1' and 'clip2', draw on one set of names."""
    families = defaultdict(list)
    for column in _texts(table):
        families[re.sub(r"\d+", "#", column.heading)].append(set(column.glance.labels.texts) - {""})
    return any("#" in stem and sets[1:] and sets[0] & sets[1] for stem, sets in families.items())


def _wide_offers(table: Table, item: Names, judge: Names, options: ReadOptions) -> Iterator[Offer]:
    each = []
    is_form = any(column.holds_times for column in table.columns[:2])
    ways = (False, True) if (judge or is_form) and not item else (True, False)
    for items_in_rows in ways:
        stated = (options.judge, options.item) if items_in_rows else (options.item, options.judge)
        sides = [[c] for c in _texts(table) if not mostly_repeats(c) and not is_detail(c.heading)]
        with suppress(NoScoresError):
            known = (item or judge) if items_in_rows else (judge or item)
            sides = (
                [known] if stated[1] else [known or _side(table, items_in_rows, options), *sides]
            )
        for at, side in enumerate(list(dict.fromkeys(map(tuple, sides)))[:3]):
            if stated[0] or (side and mostly_repeats(side[0]) and has_scores_or_ranks(table)):
                continue
            try:
                wide = wide_reading(table, side, items_in_rows, options)
            except UnclearError as error:
                layout = "items-in-rows" if items_in_rows else "judges-in-rows"
                found = [Offer(about, {**o, "layout": layout}) for about, o in error.offers]
            except NoScoresError:
                continue
            else:
                is_long = side and mostly_repeats(side[0]) and len(_texts(table)) > 1
                found = [] if is_long else wide_offers(table, wide, options)
            each += [(at + place, offer) for place, offer in enumerate(found)]
    return (offer for _, offer in sorted(each, key=lambda pair: pair[0]))


def _long_offers(table: Table, item: Names, judge: Names, options: ReadOptions) -> Iterator[Offer]:
    """The readings with a row for each review, likeliest first."""
    each = []
    for place, (items, judges) in enumerate(_name_pairs(table, item, judge, options)):
        stated = {"item": keys(items), "judge": keys(judges), "anonymous": not judges}
        about = f"{examples(items)}, judged {f'by {examples(judges)}' if judges else 'anonymously'}"
        try:
            settled = replace(options, **stated, layout=options.layout or "long")  # type: ignore[arg-type]
            reading = long_reading(table, items, judges, settled)
        except UnclearError as error:
            found = list(error.offers)
        except NoScoresError:
            continue
        else:
            marks = [table[str(key)] for key in reading.slots[0].marks]
            found = [Offer(f"The score is {titles(marks)}", {"score": reading.options["score"]})]
            if reading.are_ranks:
                found = score_offers(marks, {}, marks[0])
            elif reading.parts and reading.prorated:
                found = [Offer(found[0].about, {**found[0].options, "part": reading.parts})]
        for at, (scores, given) in enumerate(found):
            offer = Offer(
                f"Ranks {about}. {scores}", {"layout": "long" * (not judges)} | stated | dict(given)
            )
            each.append((place // 2 * 4 + at, offer))
        if place > 5:
            break
    return (offer for _, offer in sorted(each, key=lambda pair: pair[0]))


def _name_pairs(
    table: Table, item: Names, judge: Names, options: ReadOptions
) -> Iterator[tuple[Names, Names]]:
    """The columns of items and of judges that would give each row a review of its own."""
    roles = list(roles_of(table, options, [*item, *judge]).values())
    scores = [*headed(table, Role.SCORE), first_headed(table, Role.RANK)]
    scores += map(table.get, dict(options.criteria))
    free = [
        column
        for column in table.columns
        if column not in (*item, *judge, *roles, *scores)
        and could_name(column)
        and repeats(column)
        and not (is_comment(column.heading) or is_confidence(column.heading))
        and column.distinct > 1
    ]
    # Words before numbers, and of those the columns on the left, where names usually stand.
    free.sort(
        key=lambda c: (
            is_numbers(c) and not is_id(c.heading),
            bool(is_detail(c.heading) and not doubt(c)),
        )
    )
    # Beside a column with a name for each row, numbers that happen to repeat are scores.
    if len(_marks(table, ())) > 2 and not all(map(repeats, _texts(table))):
        free = [c for c in free if is_text(c) or is_id(c.heading)]
    free = free[:_MOST_COLUMNS]

    def is_key(*columns: Column) -> bool:
        return kinds(*columns, *roles) >= len(table) - len(table) // 8

    known, found = [*item, *judge], 0
    if options.anonymous:
        yield from (([column], []) for column in free)
    elif item and judge:
        yield item, judge
    elif known:
        singles = [[c] for c in free if is_key(*known, c) and not follows(c, known)]
        pairs = [list(pair) for pair in combinations(free, 2) if is_key(*known, *pair)]
        is_worded = any(is_text(c) or is_id(c.heading) for (c,) in singles)
        if item and not is_worded:
            yield item, []
        for other in singles or [pair for pair in pairs if not any(map(is_numbers, pair))]:
            if repeats(known[0]) or is_text(other[0]):
                yield (item, other) if item else (other, judge)
        if item and is_worded:
            yield item, []
    else:
        for one, other in sorted(combinations(free, 2), key=lambda pair: free.index(pair[1])):
            if is_key(one, other) and crosses(one, other):
                found += 1
                if meaning(one.heading).role in _PERSONS or (
                    other.distinct > one.distinct and not meaning(other.heading).role
                ):
                    one, other = other, one
                yield from (([one], [other]), ([other], [one]))
        yield from (([column], []) for column in free if is_text(column) and not found)
