import datetime
import io
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

from sdrank.data.bundled import bundled_folder
from sdrank.data.errors import InputError
from sdrank.io.reading import read_ratings

LONG = [["item", "judge", "score"], ["A", "Kim", 8], ["B", "Kim", 5]]


@pytest.fixture
def workbook(tmp_path):
    def save(merge=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cells in merge:
                sheet.merge_cells(cells)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_short_western_files_keep_their_names(encoding, saved):
    for name in ["Crème", "Œuvre", "Åsa", "García", "Straße", "Àlex", "O’Neil", "5 €", "\x1b[1mÉ"]:
        ratings = read_ratings(saved(f"item;judge;score|{name};Kim;7", encoding=encoding))
        assert list(ratings.items) == [name]


@pytest.mark.parametrize("name", ["Ω≈ç√", "a\u200bb", "作品"])
def test_unlikely_text_in_utf8_is_still_utf8(name, saved):
    assert list(read_ratings(saved(f"item;judge;score|{name};Kim;7")).items) == [name]


def test_another_encoding_is_an_option(saved):
    path = saved("item,judge,score|Łódź,Kim,7", encoding="cp1250")
    assert list(read_ratings(path, encoding="cp1250").items) == ["Łódź"]
    for encoding in ("utf-8", "klingon", "hex"):
        with pytest.raises(InputError, match="encoding="):
            read_ratings(path, encoding=encoding)


def test_standard_input(monkeypatch, workbook, cells):
    for data in (b"item,judge,score\rA,Kim,8\rB,Kim,5", workbook(Scores=LONG).read_bytes()):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert cells(read_ratings("-")) == {("A", "Kim"): 8, ("B", "Kim"): 5}


def test_an_instance_is_read_by_name_unless_a_file_has_it(tmp_path, monkeypatch, saved):
    monkeypatch.chdir(tmp_path)
    path = min(p for p in bundled_folder("instances").glob("*.csv") if "." not in p.stem)
    assert len(read_ratings(path.stem)) == len(pd.read_csv(path))
    saved("item,judge,score|A,Kim,1", name=path.stem)
    assert len(read_ratings(path.stem)) == 1


@pytest.mark.parametrize(
    "data", [b"PK\x03\x04broken", b"\xd0\xcf\x11\xe0" * 200, b"PAR1\x15\x00", bytes(range(256)) * 9]
)
def test_a_damaged_file_is_refused(data, tmp_path):
    (tmp_path / "bad.xlsx").write_bytes(data)
    with pytest.raises(InputError, match=r"bad\.xlsx"):
        read_ratings(tmp_path / "bad.xlsx")


def test_what_is_no_file_is_refused(tmp_path):
    for source in (tmp_path, tmp_path / "absent.csv", [1, 2], ""):
        with pytest.raises(InputError):
            read_ratings(source)
    with pytest.raises(InputError, match="Did you mean 'judge'"):
        read_ratings(tmp_path, juge="x")


def test_merged_cells(workbook, cells):
    rows = [LONG[0], ["A", "Kim", 8], [None, "Lee", 7], [7, "Kim", 5]]
    expected = {("A", "Kim"): 8, ("A", "Lee"): 7, ("7", "Kim"): 5}
    assert cells(read_ratings(workbook(["A2:A3"], Scores=rows))) == expected
    rows = [["Fair"], ["Entry", "Judge 1", None, "Judge 2", None, "Total"], [None, *"abab"]]
    path = workbook(
        ["A1:F1", "A2:A3", "B2:C2", "D2:E2", "F2:F3"], Scores=[*rows, ["A", 1, 2, 3, 5, 11]]
    )
    assert cells(read_ratings(path)) == {("A", "Judge 1"): 1.5, ("A", "Judge 2"): 4}


@pytest.mark.parametrize("cell", [datetime.date(2026, 5, 7), "#REF!"])
def test_a_date_or_an_error_is_not_a_score(cell, workbook):
    with pytest.raises(InputError, match=r"row 4, column 'score'|C4"):
        read_ratings(workbook(Scores=[*LONG, ["C", "Kim", cell]]))


def test_the_one_sheet_with_scores_is_found(workbook):
    notes = [["Read me"], ["Score each entry from 1 to 10"]]
    results = [["Entry", "Average", "Rank"], ["A", 8, 1], ["B", 5, 2]]
    ratings = read_ratings(workbook(Notes=notes, Empty=[], Scores=LONG, Results=results))
    assert "sheet 'Scores'" in ratings.summary
    assert "left out sheet 'Notes', sheet 'Results'" in ratings.summary


def test_several_sheets_need_the_option(workbook):
    path = workbook(Juniors=LONG, Seniors=[["Entry", "Kim", "Lee"], ["C", 1, 2]])
    with pytest.raises(InputError, match=r"(?s)'Juniors', 'Seniors'.*sheet="):
        read_ratings(path)
    assert list(read_ratings(path, sheet="seniors").items) == ["C"]
    ratings = read_ratings(path, sheet="all", category="sheet")
    assert list(ratings.category) == ["Juniors", "Juniors", "Seniors"]
    assert ratings.locate("C", "Lee") == "sheet 'Seniors', row 2, column 'Lee'"
    with pytest.raises(InputError, match="Unknown sheet"):
        read_ratings(path, sheet="Finals")


def test_a_sheet_for_each_judge(workbook, cells):
    header = ["Entry", "Wit", "Grit", "Total"]
    path = workbook(Kim=[header, ["A", 1, 2, 3]], Lee=[header, ["A", 4, 6, 10]])
    assert cells(read_ratings(path, sheet="all", judge="sheet")) == {
        ("A", "Kim"): 3,
        ("A", "Lee"): 10,
    }
    ratings = read_ratings(path, sheet="all", score=["Wit", "Grit"])
    assert cells(ratings) == {("A", "Kim"): 1.5, ("A", "Lee"): 5}
    path = workbook(Kim=[["Entry", "Score"], ["A", 3]], Lee=[["Entry", "Score"], ["A", 10]])
    assert cells(read_ratings(path, sheet="all")) == {("A", "Kim"): 3, ("A", "Lee"): 10}


TIDY = pd.DataFrame({"item": [1, 1, 2, 2], "judge": [7, 10, 7, 10], "score": [8, 7, 5, np.nan]})
WIDE = TIDY.pivot(index="item", columns="judge", values="score")


@pytest.mark.parametrize(
    "frame",
    [
        TIDY,
        TIDY.astype(float),
        TIDY.astype(object),
        TIDY.astype({"item": "category", "judge": "string", "score": "Int64"}),
        TIDY.convert_dtypes(dtype_backend="pyarrow"),
        TIDY.set_axis([9, 3, 3, 5]),
        TIDY.set_index(["item", "judge"]),
        TIDY.set_index("item"),
        TIDY.assign(tags=[[1], [2], [], None], when=pd.Timestamp("2026-03-01")),
        pd.concat([TIDY.astype(str)[:2], TIDY.astype(str)[2:3]]),
        WIDE,
        WIDE.T,
        WIDE.reset_index(),
        WIDE.rename_axis(index=None, columns=None),
        WIDE.T.rename_axis(index=None),
        TIDY.pivot(index="item", columns="judge"),
    ],
)
def test_dataframes(frame, cells):
    before = frame.copy()
    assert cells(read_ratings(frame)) == {("1", "7"): 8, ("1", "10"): 7, ("2", "7"): 5}
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (TIDY.assign(score=[1, np.inf, 2, 3]), "row 1, column 'score'"),
        (TIDY.assign(item=["A", None, "B", "B"]), "row 1.*no name of its item"),
        (TIDY.drop(columns="judge"), "no judge column"),
        (TIDY.drop(columns="item"), "no item column"),
        (TIDY.drop(columns="score"), "no score column"),
        (TIDY[:0], "no scores"),
        (pd.DataFrame(), "no scores"),
    ],
)
def test_bad_dataframes(frame, words):
    with pytest.raises(InputError, match=words):
        read_ratings(frame)


def test_spellings_become_the_commonest_unless_they_are_exact(read):
    text = "item,judge,score|Big Otter,Kim,1|big  otter,Lee,2|Big Otter,Ann,3"
    assert list(read(text).items) == ["Big Otter"]
    assert "'Big Otter' = 'big  otter'" in read(text).notices[0].text
    assert list(read(text, exact_names=True).items) == ["Big Otter", "big  otter"]
