"""A known table in disguise gives its own ratings or a refusal that shows them, and no others."""

import random
from collections import Counter

import pandas as pd
import pytest

from sdrank.data.errors import InputError
from sdrank.io.reading import read_ratings
from sdrank.io.reading.reading import UnclearError

ITEMS = ["Otter", "Heron", "Mole", "Vole", "Wren", "Stoat", "Newt", "Toad", "Hare", "Lark"]
JUDGES = ["Kim", "Lee", "Ann", "Raj", "Bo", "Eve"]
UNKNOWN = ["Blik", "Soort", "Gewas", "Pris", "Fokus", "Tuin", "Kleur", "Vrsta", "Osoba", "Hinta"]
HEADINGS = {
    "item": ["Entry", "Project", "Paper ID", "Speaker"],
    "judge": ["Judge", "Reviewer", "Your name", "Taster"],
    "score": ["Score", "Rating", "Overall score"],
    "title": ["Title", "Description"],
    "school": ["School", "Country"],
    "price": ["Price", "Cost", "Budget"],
    "office": ["Department", "City"],
    "age": ["Age", "Year"],
    "time": ["Timestamp", "Date"],
    "number": ["", "#", "No."],
    "seconds": ["Duration"],
    "remark": ["Comments", "Notes"],
}
EXTRAS = {
    "item": ["title", "school", "price"],
    "judge": ["office", "age"],
    "row": ["time", "number", "seconds", "remark"],
}


def disguised(draw, layout):
    """The scores, and a table of them with other columns and some headings unknown."""
    items, judges = draw.sample(ITEMS, draw.randint(4, 10)), draw.sample(JUDGES, draw.randint(3, 6))
    top = draw.choice([5, 10])
    scores = {
        (item, judge): draw.randint(1, top)
        for i, item in enumerate(items)
        for j, judge in enumerate(judges)
        if (i + j) % 3 or draw.random() < 0.7
    }
    if layout == "long":
        pairs = draw.sample(list(scores), len(scores))
        rows = [{"item": i, "judge": j, "score": scores[i, j]} for i, j in pairs]
        sides, across = ["item", "judge"], ["score"]
    elif layout == "items-in-rows":
        rows = [{"item": i} | {j: scores.get((i, j)) for j in judges} for i in items]
        sides, across = ["item"], judges
    else:
        rows = [{"judge": j} | {i: scores.get((i, j)) for i in items} for j in judges]
        sides, across = ["judge"], items
    known, first = {}, draw.randint(0, 1)
    for at, row in enumerate(rows):
        made = {
            "title": f"On the {row.get('item')}",
            "school": draw.choice(["North", "South", "East"]),
            "price": draw.randint(120, 900),
            "office": draw.choice(["Leeds", "York"]),
            "age": draw.randint(25, 70),
        }
        for side in sides:
            row |= known.setdefault((side, row[side]), {name: made[name] for name in EXTRAS[side]})
        row["time"] = f"3/14/2026 {10 + at // 60}:{at % 60:02}:00"
        row["number"], row["seconds"] = at + first, draw.randint(40, 600)
        row["remark"] = draw.choice(["", f"Seen {at} times", f"Needs work on part {at}"])
    extras = [name for side in (*sides, "row") for name in EXTRAS[side]]
    extras = draw.sample(extras, draw.randint(0, 4))
    cut = draw.randint(0, len(extras))
    before = draw.sample([*sides, *extras[:cut]], len(sides) + cut)
    unknown = iter(draw.sample(UNKNOWN, len(UNKNOWN)))
    headings = [
        name
        if name not in HEADINGS
        else next(unknown)
        if draw.random() < 0.4
        else draw.choice(HEADINGS[name])
        for name in (*before, *across, *extras[cut:])
    ]
    return scores, pd.DataFrame(rows)[[*before, *across, *extras[cut:]]].set_axis(headings, axis=1)


def outcome(path, scores, cells, **options):
    """'right' or 'wrong' if the table is read; else whether following the refusal can be right."""
    try:
        return "right" if cells(read_ratings(path, **options)) == scores else "wrong"
    except UnclearError as error:
        for at, offer in enumerate(error.offers if len(options) < 1 else ()):
            if outcome(path, scores, cells, **offer.options) == "right":
                return "offered first" if at == 0 else "offered"
        return "not offered"
    except InputError:
        return "not offered"


@pytest.mark.parametrize("layout", ["long", "items-in-rows", "judges-in-rows"])
def test_right_ratings_or_a_refusal_that_offers_them(layout, tmp_path, cells):
    seen = Counter()
    for seed in range(100):
        scores, table = disguised(random.Random(seed), layout)
        table.to_csv(tmp_path / "table.csv", index=False, float_format="%g")
        found = outcome(tmp_path / "table.csv", scores, cells)
        assert found in ("right", "offered first", "offered"), f"{found}, seed {seed}:\n{table}"
        seen[found] += 1
    # Refusing everything would pass too.
    assert seen["right"] > 30
    assert seen["offered first"] > 5


FILMS = ["Mean Girls", "Total Recall", "Up", "Room", "The Place", "Final Cut", "Heat", "Cars"]
PEOPLE = ["Ann Lee", "Bo Sum", "Jo Price", "Mia Round", "Gus Rank", "Ivy Mean", "Di Wu", "Ed Fox"]
SURNAMES = ["Sam Table", "Uma Year", "Vic Count", "Wes Place"]
PANELS = [JUDGES, SURNAMES, ["Kim", "Max", "Mark", "Price"]]
STATISTICS = {"Total": "sum", "Mean": "mean", "Median": "median", "StDev": "std", "Count": "count"}


def with_margins(draw, layout):
    """The scores, and a sheet of them whose names look like the statistics around its edges."""
    items = draw.sample(draw.choice([ITEMS, FILMS, PEOPLE]), draw.randint(4, 8))
    judges = draw.sample(draw.choice(PANELS), draw.randint(3, 4))
    scores = {(item, judge): draw.randint(1, 10) for item in items for judge in judges}
    body = pd.Series(scores).unstack().loc[items, judges]
    body, corner = (body, "Entry") if layout == "items-in-rows" else (body.T, "Judge")
    sheet = body.astype(float)
    for name in draw.sample(list(STATISTICS), draw.randint(0, 2)):
        sheet[name] = body.agg(STATISTICS[name], axis=1)
    for name in draw.sample(list(STATISTICS), draw.randint(0, 2)):
        sheet.loc[name] = body.agg(STATISTICS[name])
    return scores, sheet.round(2).rename_axis(corner)


@pytest.mark.parametrize("layout", ["items-in-rows", "judges-in-rows"])
def test_no_item_or_judge_is_lost_for_its_name_and_no_statistic_counts(layout, tmp_path, cells):
    seen = Counter()
    for seed in range(150):
        scores, sheet = with_margins(random.Random(seed), layout)
        sheet.to_csv(tmp_path / "sheet.csv", float_format="%g")
        found = outcome(tmp_path / "sheet.csv", scores, cells)
        assert found != "wrong", f"seed {seed}:\n{sheet}"
        seen[found] += 1
    assert seen["right"] > 90
