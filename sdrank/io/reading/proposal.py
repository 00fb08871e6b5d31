"""Propose how to read a table: only if its structure supports one reading, and else not at all."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sdrank.data.errors import InputError
from sdrank.data.notices import Use
from sdrank.io.reading.exports import Export
from sdrank.io.reading.long_tables import long_reading, paired_reading
from sdrank.io.reading.options import ReadOptions
from sdrank.io.reading.orders import ballot_reading
from sdrank.io.reading.reading import Offer, Reading, UnclearError, unclear
from sdrank.io.reading.shapes import Names, Shape, Survey, long_shapes, sides_of, wide_shapes
from sdrank.io.reading.structure import (
    crosses,
    doubt,
    examples,
    headed,
    is_numbers,
    is_text,
    keys,
    kinds,
    mostly_repeats,
    repeats,
    titles,
    with_surname,
)
from sdrank.io.reading.wide_sheets import wide_offers, wide_reading
from sdrank.io.tables.headings import WEAK, Role, is_criterion, is_id, meaning, names_a_judge, words
from sdrank.io.tables.numbers import is_number
from sdrank.io.tables.table import Column, NoScoresError, Table, label_together
from sdrank.io.tables.times import is_time

_BY_NAME = "Name the columns with ", Use(item=..., judge=..., score=...), "."


def propose(table: Table, options: ReadOptions, export: Export, owner: str) -> Reading:
    """The reading. `owner` is the column, file or sheet, that may name the judge of every row."""
    item: Names = [table.find(name, "item") for name in options.item]
    judge: Names = [table.find(name, "judge") for name in options.judge]
    is_form = export.is_form or any(
        c.holds_times for c in table.columns[:2] if doubt(c) or not meaning(c.heading).role
    )
    if options.layout in ("items-in-rows", "judges-in-rows"):
        return _as_stated(table, item, judge, options, is_form)
    if not (item or judge):
        _require_headings(table, options)
    if reading := paired_reading(table, item, judge, options):
        return reading
    item = item or names_column(table, Role.ITEM, judge)
    if not (judge or options.anonymous):
        judge = names_column(table, Role.JUDGE, item)
    if reading := ballot_reading(table, judge, options):
        return reading
    label_together([*item, *judge])
    is_exact = any(not doubt(column) for column in headed(table, Role.SCORE))
    is_stated = options.layout or options.criteria or (options.item and options.judge)
    if (
        item
        and judge
        and (is_exact or is_stated or len(table) < 2 or repeats(item[0]) or repeats(judge[0]))
    ):
        return long_reading(table, item, judge, options)
    survey = Survey(table, item, judge, options)
    long = long_shapes(survey)
    if item and not judge and not any(shape.is_backed for shape in long):
        is_one_judges = survey.has_one_score() or (
            options.criteria and not any(names_a_judge(name) for name, _ in options.criteria)
        )
        if (owner and is_one_judges) or export.may_be_anonymous:
            return long_reading(
                table, item, [table[owner]] if owner and is_one_judges else [], options
            )
    is_long = any(shape.is_worded() for shape in long)
    wide = [] if options.layout == "long" else list(wide_shapes(survey, is_form, is_long))
    shapes = [*long, *wide] if is_long or survey.has_one_score() else [*wide, *long]
    backed = [shape for shape in shapes if shape.is_backed]
    if not backed or any(_are_rivals(backed[0], other) for other in backed[1:]):
        raise _refusal(survey, shapes)
    if backed[0].layout == "long":
        # Two items may share a title, and two judges a name, but not an id.
        finest = max(backed, key=lambda shape: sum(c.distinct for c in (*shape.item, *shape.judge)))
        return long_reading(table, finest.item, finest.judge, options)
    found = wide_reading(table, backed[0].item or backed[0].judge, bool(backed[0].item), options)
    for name, reason in found.doubts.items():
        problem = f"{table.name}: {name!r} may be no item or judge, because {reason}."
        offers = wide_offers(table, found, options)
        raise unclear(problem, offers, code="unclear-line", place=table.name)
    return found


def _are_rivals(one: Shape, other: Shape) -> bool:
    """Whether two shapes differ by more than a name and its id do."""
    sides = ((one.item, other.item), (one.judge, other.judge))
    return one.layout != other.layout or any(a and b and crosses(a[0], b[0]) for a, b in sides)


def _as_stated(
    table: Table, item: Names, judge: Names, options: ReadOptions, is_form: bool
) -> Reading:
    """The reading of a wide sheet whose layout is stated, which keeps whatever is in doubt."""
    role, side = (Role.ITEM, item) if options.layout == "items-in-rows" else (Role.JUDGE, judge)
    if not (role is Role.JUDGE and options.anonymous):
        side = side or names_column(table, role)
    sides = [side] if side else sides_of(Survey(table, (), (), options), role, is_form)
    sides += [[column] for column in table.columns[:1] if not is_numbers(column)]
    if not sides:
        remedy = "Name it with ", Use(**{role.value: ...}), "."
        problem = f"{table.name} has no {role.value} column. {table.listing()}"
        raise NoScoresError(problem, *remedy, code="no-names", place=table.name)
    ballots = ballot_reading(table, sides[0], options)
    return ballots or wide_reading(table, sides[0], role is Role.ITEM, options)


def names_column(table: Table, role: Role, taken: Sequence[Column] = ()) -> Names:
    """The column whose heading surely names the items, or the judges."""
    found = [c for c in headed(table, role, taken) if doubt(c) < WEAK and not c.holds_times]
    found = [column for column in found if not _is_criterion(table, column, found)]
    if len(found) < 2 or doubt(found[0]) == 0:
        return found[:1] or _split_names(table, role)
    fullest = max(column.filled for column in found)
    best, *rivals = [column for column in found if 2 * column.filled >= fullest]
    for rival in rivals:
        is_alike = kinds(best, rival) == kinds(best) == kinds(rival)
        if not is_alike and words(rival.heading)[:4] != words(best.heading)[:4]:
            choices = [[best], [rival], [best, rival]]
            raise unclear(
                f"{table.name}: the {role.value}s could be in {best.title} or {rival.title}.",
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


def _is_criterion(table: Table, column: Column, alike: Sequence[Column]) -> bool:
    """Whether a heading such as 'Idea' or 'Poster' stands over marks, and not over ids."""
    if not doubt(column) or is_id(column.heading) or not is_numbers(column):
        return False
    texts = [other for other in table.columns if is_text(other)]
    if any(kinds(column, c) == kinds(column) == kinds(c) for c in filter(repeats, texts)):
        return False
    has_rubric = any(is_criterion(other.heading) for other in table.columns)
    return any(other in alike for other in texts) or (has_rubric and len(texts) > 1)


def _split_names(table: Table, role: Role) -> Names:
    """The columns of a judge's or an entrant's first and last names."""
    for column in table.columns:
        owner = re.fullmatch(r"(.+?) (?:s )?(?:first|given) ?name", words(column.heading))
        if owner and meaning(owner[1]).role is role and len(with_surname(table, column)) == 2:
            return with_surname(table, column)
    return []


def _require_headings(table: Table, options: ReadOptions) -> None:
    """Refuse a first row that looks like the rows below it."""
    headings = [column.heading for column in table.columns]
    if (
        not table.typed
        or options.layout
        or any(meaning(re.split(r"[\\/|]", text)[0]).role for text in headings)
    ):
        return
    numbers = [column.heading for column in table.columns if is_numbers(column)]
    counts = len(numbers) > 1 and numbers == [str(at + 1) for at in range(len(numbers))]
    scored = numbers and all(map(is_number, numbers)) and not counts
    if (scored and headings[0]) or any(is_time(c.heading) and c.holds_times for c in table.columns):
        raise NoScoresError(
            f"{table.name} seems to have no row of headings.",
            "Add one, such as item, judge, score. If the first row does name the columns, state ",
            Use(layout=...),
            ".",
            code="no-headings",
            place=table.name,
        )


def _refusal(survey: Survey, shapes: Sequence[Shape]) -> InputError:
    """The refusal of a table whose layout or names are not clear, with its likely readings."""
    table, place = survey.table, survey.table.name
    if _has_several_items_a_row(survey):
        problem = f"{place} seems to hold several items in each row. {table.listing()}"
        cure = "Save it with a row for each review. "
        return InputError(problem, cure, *_BY_NAME, code="unclear-layout", place=place)
    if survey.item and not (survey.judge or repeats(survey.item[0]) or survey.marks):
        problem = f"{place} has one row an item, and no judge column. {table.listing()}"
        remedy = "Name it with ", Use(judge=...), ", or add ", Use(anonymous=True), "."
        return NoScoresError(problem, *remedy, code="no-names", place=place)
    # The second reading of a likely shape comes before the first of an unlikely one.
    ranked = [
        (at + later, offer)
        for at, shape in enumerate(shapes[:8])
        for later, offer in enumerate(_offers(table, shape, survey.options))
    ]
    offers = [offer for _, offer in sorted(ranked, key=lambda pair: pair[0])]
    lacking = "judge" if survey.item and not survey.judge else "item"
    if not (survey.marks or survey.scores):
        lacking = "score"
    problem = f"{place} has no {lacking} column that sdrank recognises. {table.listing()}"
    if not offers:
        is_long = sum(is_text(column) and mostly_repeats(column) for column in survey.free) > 1
        kind = InputError if is_long else NoScoresError
        return kind(problem, *_BY_NAME, code="no-scores", place=place)
    if shapes[0].layout != "long" or (survey.item and survey.judge):
        problem = f"{place} does not say whether its rows are items, judges or reviews."
    return unclear(problem, offers, "Otherwise: ", *_BY_NAME, code="unclear-layout", place=place)


def _has_several_items_a_row(survey: Survey) -> bool:
    """Whether numbered columns, such as 'clip1' and 'clip2', draw on one set of names."""
    families = defaultdict(list)
    for column in filter(is_text, survey.free):
        families[re.sub(r"\d+", "#", column.heading)].append(set(column.glance.labels.texts) - {""})
    return any("#" in stem and sets[1:] and sets[0] & sets[1] for stem, sets in families.items())


def _offers(table: Table, shape: Shape, options: ReadOptions) -> Iterator[Offer]:
    """The readings that have this shape."""
    about = ""
    stated: dict[str, Any] = {
        "layout": shape.layout,
        "item": keys(shape.item),
        "judge": keys(shape.judge),
    }
    try:
        if shape.layout != "long":
            wide = wide_reading(table, shape.item or shape.judge, bool(shape.item), options)
            yield from wide_offers(table, wide, options)
            return
        by = f"by {examples(shape.judge)}" if shape.judge else "anonymously"
        about = f"Ranks {examples(shape.item)}, judged {by}. "
        stated |= {"layout": "", "anonymous": not shape.judge}
        named = replace(options, item=keys(shape.item), judge=keys(shape.judge))
        reading = long_reading(table, shape.item, shape.judge, named)
    except UnclearError as error:
        yield from (Offer(about + more, stated | dict(given)) for more, given in error.offers)
    except NoScoresError:
        return
    else:
        scores = titles(table[str(key)] for key in reading.slots[0].marks)
        given = {name: reading.options[name] for name in ("score", "part")}
        given |= {"layout": "rankings"} if reading.are_ranks else {}
        yield Offer(f"{about}The score is {scores}", stated | given)
