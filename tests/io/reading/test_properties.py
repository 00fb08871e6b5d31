import csv
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sdrank
from sdrank.data.errors import InputError
from sdrank.io.reading import check_scores, read_ratings

ITEMS = ["007", "7", "NA", "Crème", "=1+1", 'The "Otter"', "a,b;c", "Œuvre", "3-Apr", "Two\nlines"]
JUDGES = ["Kim", "Jürgen", "12", "Lee, Ann", "O'Neil", "Zoë Å"]
TABLES = st.dictionaries(
    st.tuples(st.sampled_from(ITEMS), st.sampled_from(JUDGES)),
    st.integers(-40, 40).map(lambda quarters: quarters / 4),
    min_size=2,
    max_size=25,
)
LAYOUTS = st.sampled_from(["long", "items-in-rows", "judges-in-rows"])


def rows_of(scores, layout):
    if layout == "long":
        return [["Judge", "Entry", "Score"], *([j, i, s] for (i, j), s in scores.items())]
    if layout == "judges-in-rows":
        scores = {(j, i): s for (i, j), s in scores.items()}
    down, across = (list(dict.fromkeys(names)) for names in zip(*scores, strict=True))
    corner = "Entry" if layout == "items-in-rows" else "Judge"
    return [[corner, *across], *([d, *(scores.get((d, a)) for a in across)] for d in down)]


def stated(scores, layout):
    """One column of numbers under an unknown heading may as well be a price as a judge."""
    return layout if len(rows_of(scores, layout)[0]) < 3 else None


@settings(max_examples=60)
@given(
    TABLES,
    LAYOUTS,
    st.sampled_from([",.", ",,", ";,", ";.", "\t.", "\t,", "|."]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
)
def test_any_text_dialect_reads_back(
    tmp_path_factory, cells, scores, layout, marks, encoding, newline, quoting, titled
):
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=marks[0], lineterminator=newline, quoting=quoting)
    writer.writerows([["Spring fair"], []] * titled)
    for row in rows_of(scores, layout):
        writer.writerow(str(c).replace(".", marks[1]) if type(c) is float else c for c in row)
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    path.write_bytes(stream.getvalue().encode(encoding))
    assert cells(read_ratings(path, layout=stated(scores, layout))) == scores


@given(TABLES, LAYOUTS, st.sampled_from(["xlsx", "ods", "parquet", "frame", "index"]))
def test_any_container_reads_back(tmp_path_factory, cells, scores, layout, kind):
    scores = {(i.replace("=", "").replace("\n", " "), j): s for (i, j), s in scores.items()}
    header, *rows = rows_of(scores, layout)
    source = frame = pd.DataFrame(rows, columns=header)
    if kind == "index":
        source = frame.set_index(header[0])
    elif kind != "frame":
        source = tmp_path_factory.getbasetemp() / f"container.{kind}"
        (frame.to_parquet if kind == "parquet" else frame.to_excel)(source, index=False)
    ratings = read_ratings(source, layout=stated(scores, layout))
    assert cells(ratings) == scores
    assert cells(read_ratings(pickle.loads(pickle.dumps(ratings)).to_frame())) == scores


@settings(max_examples=15)
@given(TABLES, st.randoms(use_true_random=False), st.sampled_from(["calibrated", "quadratic"]))
def test_names_and_order_change_no_score(scores, random, model):
    def solved(rows):
        frame = pd.DataFrame(rows, columns=["item", "judge", "score"])
        table = sdrank.solve(frame, model=model, scale=(-10, 100)).table
        return dict(zip(table["item"], table["score"], strict=True))

    rows = [(item, judge, score) for (item, judge), score in scores.items()]
    names = ITEMS + JUDGES
    new = dict(zip(names, (f"x{at}" for at in random.sample(range(99), len(names))), strict=True))
    renamed = [(new[i], new[j], score) for i, j, score in random.sample(rows, len(rows))]
    assert solved(renamed) == {new[item]: score for item, score in solved(rows).items()}


CELLS = """item|judge|score|rank|Total|Max|J1|J2|Entry|winner|loser|margin|a|b|weight|item_group
|A|A|B|Kim|1|2|7|7,5|1.234|0|-1|1e308||||n/a|x|"|7/10|Score 1|Reviewer 1|1st|2nd
|Kim - Design|#|Name"""


@settings(max_examples=150)
@given(
    st.integers(1, 6).flatmap(
        lambda width: st.lists(
            st.lists(st.sampled_from(CELLS.split("|")), min_size=width, max_size=width), max_size=6
        )
    ),
    st.sampled_from([{}, {"layout": "long"}, {"layout": "judges-in-rows"}, {"duplicates": "mean"}]),
)
def test_any_table_is_read_or_refused(tmp_path_factory, rows, options):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(map(";".join, rows)))
    try:
        ratings = read_ratings(path, **options)
        check_scores(ratings, None)
    except InputError as error:
        assert error.notice.code != "bad-input"
    else:
        assert np.isfinite(ratings.score).all()
        assert (np.diff(ratings.judge * len(ratings.items) + ratings.item) > 0).all()
        assert "" not in {*ratings.items, *ratings.judges}


@pytest.mark.parametrize("flaw", ["", "ragged", "two lines"])
def test_a_long_file_reads_like_a_short_one(tmp_path, cells, flaw):
    scores = {(f"Item {at // 5}", f"J{at % 97}"): at % 10 + 0.5 for at in range(15_000)}
    lines = [
        "Fair",
        "",
        "item;judge;score;note",
        *(f"{i};{j};{s};" for (i, j), s in scores.items()),
    ]
    lines[9000] += '"two\nlines"' * (flaw == "two lines")
    lines += ["", "Printed today"] * (flaw == "ragged")
    path = tmp_path / "long.csv"
    path.write_text("\n".join(lines).replace(".", ","))
    ratings = read_ratings(path)
    assert cells(ratings) == scores
    line = 15_003 + (flaw == "two lines")
    assert ratings.locate(*list(scores)[-1]) == f"line {line}, column 'score'"
