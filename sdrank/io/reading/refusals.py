"""The refusal of a table that has several readings, with the likely ones to choose from."""

from collections.abc import Iterator

from sdrank.data.errors import InputError, some
from sdrank.data.notices import Use
from sdrank.io.reading.reading import Offer, Reading, as_scores, unclear
from sdrank.io.reading.shapes import Survey
from sdrank.io.reading.structure import OFTEN, repeats
from sdrank.io.tables.headings import Side, is_detail
from sdrank.io.tables.table import Table

BY_NAME = "Name the columns with ", Use(item=..., judge=..., score=...), "."


def of_scores(survey: Survey, readings: list[Reading]) -> InputError:
    """The refusal of a table whose names are clear, and whose scores are not."""
    table, place, offers = survey.table, survey.table.name, _offers(survey, readings)
    if not readings:
        cure = "If it has each review's score, state ", Use(score=...), " or ", Use(layout=...), "."
        return table.lacking("score column that sdrank recognises", *cure, code="no-scores")
    for name, reason in readings[0].doubts.items():
        problem = f"{place}: {name!r} may be no item or judge, because {reason}."
        return unclear(problem, offers, code="unclear-line", place=place)
    names = dict.fromkeys(repr(k) for one in readings for s in one.slots for k in s.marks if k)
    problem = f"{place} does not settle its scores: see {some(names, 12)}."
    weights = "A criterion's weight is written as in ", Use(score="Design=2")
    levels = ", and words as ", Use(levels=...), ", worst first."
    return unclear(problem, offers, *weights, *levels, code="unclear-scores", place=place)


def of_layout(survey: Survey, owner: str) -> InputError:
    """The refusal of a table whose layout or names are not clear."""
    table, (item, judge, _) = survey.table, survey.known
    if survey.has_several_items:
        problem = "seems to hold several items in each row. Save it with a row for each review."
        return table.error(problem, *BY_NAME, code="unclear-layout")
    if item and not (judge or repeats(item[0]) or survey.across):
        remedy = "Name it with ", Use(judge=...), ", or add ", Use(anonymous=True), "."
        return table.lacking("judge column, and one row an item", *remedy, code="no-names")
    shapes = survey.shapes(owner)[:8]
    # The second reading of a likely shape comes before the first of an unlikely one.
    ranked = [
        (at + later, offer)
        for at, shape in enumerate(shapes)
        for later, offer in enumerate(_offers(survey, survey.readings(shape)))
    ]
    offers = [offer for _, offer in sorted(ranked, key=lambda pair: pair[0])]
    is_reviews = sum(c.kind == "words" and repeats(c, OFTEN) for c in survey.free) > 1
    side: Side = "judge" if item else "item"
    lacking = "single {} column" if table.headed(side)[1:] else "{} column that sdrank recognises"
    lacking = lacking.format(side)
    error = table.lacking(lacking, *BY_NAME, code="unclear-layout" if is_reviews else "no-scores")
    if not offers:
        return error
    problem, cure = error.notice.text, ("Otherwise: ", *BY_NAME)
    if shapes[0].is_wide or (item and judge):
        problem = f"{table.name} does not say whether its rows are items, judges or reviews."
    return unclear(problem, offers, *cure, code="unclear-layout", place=table.name)


def _offers(survey: Survey, readings: list[Reading]) -> Iterator[Offer]:
    """Each reading without what is in doubt, with all of it, and with each part of it."""
    for reading in readings:
        doubts, options = tuple(reading.doubts), reading.options
        if "levels" in reading.scoring and "levels" not in options:
            continue  # Only the user knows the order of these words.
        if reading.item and reading.judge and reading.layout == "long" and not doubts:
            del options["layout"]
        each = (tuple(name for name in doubts if name != kept) for kept in doubts[:3])
        for ignored in dict.fromkeys([doubts, (), *each]):
            given = {**options, "ignore": [*survey.options.ignore, *ignored]}
            counted = [str(slot.marks[0]) for slot in reading.slots if slot.name not in ignored]
            if any(is_detail(key) for key in counted if key in doubts):
                given["score"] = as_scores((key, 1) for key in counted)
            if counted:
                yield Offer(_about(survey.table, reading, ignored), given)


def _about(table: Table, reading: Reading, ignored: tuple[str, ...]) -> str:
    across = some((slot.name for slot in reading.slots if slot.name not in ignored), 3)
    item, judge = (_examples(table, side) for side in (reading.item, reading.judge))
    judge = across if reading.across == "judge" else judge or "anonymous judges"
    sentences = [f"Ranks {item or across}, judged by {judge}"]
    if scores := some(reading.scoring.get("score", ()), 9):
        what = "rank" if reading.layout == "rankings" else "score"
        sentences.append(f"The {what} is {'the mean of ' * (len(reading.criteria) > 1)}{scores}")
    if levels := reading.scoring.get("levels"):
        sentences.append(f"{levels.split(',')[-1]} is best")
    if ignored:
        sentences.append(f"Leaves out {some(map(repr, ignored))}")
    return ". ".join(sentences)


def _examples(table: Table, keys: tuple[str, ...]) -> str:
    """The columns, with the first few of their names."""
    if not keys:
        return ""
    names = [" ".join(text.split())[:20] for text in table[keys[0]].texts[:4] if text]
    shown = ", ".join(names[:3] + ["..."] * (len(names) > 3))
    return f"{' + '.join(table[key].title for key in keys)} ({shown})"
