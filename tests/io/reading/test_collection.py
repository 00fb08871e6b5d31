"""Several files as one table, and what workbooks hide."""

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from openpyxl.chart import BarChart, Reference

from sdrank.data.errors import InputError
from sdrank.io.reading import files_of, read_ratings, read_so_far, read_table

SCORES = {("Otter", "Kim"): 8, ("Otter", "Lee"): 7, ("Heron", "Kim"): 5, ("Heron", "Lee"): 3}


@pytest.mark.parametrize(
    ("kim", "lee"),
    [
        ("Entry,Score|Otter,8|Heron,5", "Project;Rating;Notes|Heron;3;weak|Otter;7;"),
        ("Entry,Design,Impact|Otter,9,7|Heron,5,5", "Entry,Impact,Design|Otter,7,7|Heron,2,4"),
        (
            "Entry,Wit,Grit,Total|Otter,5,3,8|Heron,1,4,5",
            "Entry,Wit,Grit,Total|Otter,6,1,7|Heron,1,2,3",
        ),
        ("item,judge,score|Otter,Kim,8|Otter,Lee,7", "Entry,Kim,Lee|Heron,5,3"),
    ],
)
def test_a_folder_is_one_table(kim, lee, saved, tmp_path, cells):
    files = [saved(kim, "Kim.csv"), saved(lee, "Lee.csv")]
    for name in ("~$Kim.xlsx", ".hidden.csv", "readme.txt"):
        saved("not a table", name)
    for source in (tmp_path, files):
        try:
            ratings = read_ratings(source)
        except InputError as error:
            assert "Design" in kim or "Wit" in kim
            ratings = read_ratings(source, **error.offers[0].options)
        assert cells(ratings) == SCORES
        assert list(ratings.files) == files_of(source) == list(map(str, files))
        assert cells(read_ratings(ratings.origin.files, **ratings.origin.options)) == SCORES


def test_a_file_that_cannot_be_read_is_named_and_not_skipped(saved, tmp_path):
    saved("Entry,Score|Otter,8", "Kim.csv")
    saved("Entry,Score|Otter,eight|Heron,1|Mole,2", "Lee.csv")
    with pytest.raises(InputError, match=r"Lee\.csv, line 2"):
        read_ratings(tmp_path)
    saved("Dear chair|I have lost my sheet", "Lee.csv")
    with pytest.raises(InputError, match="ignore='Lee'"):
        read_ratings(tmp_path)
    assert list(read_ratings(tmp_path, ignore="Lee").judges) == ["Kim"]


def test_outstanding_reviews(saved, tmp_path):
    saved("item,score|A,|B,COI|C,|C,cancelled", "Kim.csv")
    with pytest.raises(InputError, match="no scores"):
        read_ratings(tmp_path)
    saved("item,score|A,|A,7|B,", "Lee.csv")
    ratings = read_so_far(tmp_path)
    assert (ratings.outstanding, ratings.conflicts) == (
        {("A", "Kim"), ("B", "Lee")},
        {("B", "Kim")},
    )


def test_a_chart_sheet_is_skipped_and_true_is_no_score(tmp_path):
    book = openpyxl.Workbook()
    for row in [["item", "judge", "score"], ["A", "Kim", 1], ["B", "Kim", 0]]:
        book.active.append(row)
    chart = BarChart()
    chart.add_data(Reference(book.active, 3, 2, 3, 3))
    book.create_chartsheet("Chart", 0).add_chart(chart)
    book.save(tmp_path / "book.xlsx")
    assert read_ratings(tmp_path / "book.xlsx").score.tolist() == [1, 0]
    book["Sheet"].append(["C", "Kim", True])
    book.save(tmp_path / "book.xlsx")
    frame = pd.DataFrame({"item": list("ABC"), "judge": "Kim", "score": [1, 0, True]})
    for source in (tmp_path / "book.xlsx", frame):
        with pytest.raises(InputError, match="'True' is not a score"):
            read_ratings(source)


@pytest.mark.parametrize(("column", "is_score"), [(2, True), (3, False)])
def test_a_formula_without_a_result_matters_only_as_a_score(column, is_score, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["Entry", "Kim", "Lee", "Total"], ["A", 1, 2], ["B", 3, 4]]):
            sheet.write_row(at, 0, row)
        sheet.write_column(1, column, ["=1+1", "=2+2"])
    if is_score:
        with pytest.raises(InputError, match="row 2, column 'Lee': this formula"):
            read_ratings(tmp_path / "book.xlsx")
    else:
        assert read_ratings(tmp_path / "book.xlsx").means.tolist() == [1.5, 3.5]


def test_an_xml_spreadsheet_may_not_define_entities(saved):
    path = saved(
        '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]>'
        '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">&b;</Workbook>'
    )
    with pytest.raises(InputError, match="cannot be opened"):
        read_ratings(path)


@pytest.mark.parametrize(
    "cell", [' "Lee"', '"Lee"', ' "Lee, Ann"', '"The ""Lee"""', 'Lee "Al" Ann']
)
def test_a_quoted_name_reads_the_same_late_in_a_large_file(cell, read):
    rows = "|".join(f"Item {at},Kim,{at % 9}" for at in range(15_000))
    late = read(f"item,judge,score|{rows}|A,{cell},7")
    assert list(late.judges) == list(read(f"item,judge,score|A,Kim,1|A,{cell},7").judges)


def test_rosters(saved):
    table = read_table(saved("Entries 2026||Paper,Cost,Reviewer|007,1.50,Kim|,,"), "item", "judge")
    assert table.to_dict("index") == {4: {"item": "007", "judge": "Kim", "Cost": "1.50"}}
    for text in ("Kim|Lee", "Judge|Kim|Lee"):
        assert read_table(saved(text), "judge")["judge"].tolist() == ["Kim", "Lee"]


def test_a_file_for_each_of_many_judges(saved, tmp_path):
    for at in range(140):
        saved(f"Entry,Score|Otter,{at % 7}|Heron,3", f"J{at}.csv")
    ratings = read_ratings(tmp_path, ignore="Heron")
    assert (ratings.means.tolist(), len(ratings.judges)) == ([3], 140)
    assert ratings.locate("Otter", "J139").endswith("J139.csv, line 2, column 'Score'")


def test_a_total_with_a_blank_part_is_made_up_for_in_any_file(saved):
    files = [saved("Entry,Kim,Lee|A,9,9|B,5,5", "first.csv")]
    files.append(saved("Entry,Judge,Wit,Grit,Total|A,Ann,3,,3|B,Ann,2,3,5", "second.csv"))
    assert read_ratings(files).means.tolist() == [8, 5]
