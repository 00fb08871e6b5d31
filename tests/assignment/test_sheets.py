import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest

import sdrank
from sdrank import InputError, assign
from sdrank.assignment.status import status
from sdrank.assignment.suggesting import next_stage

ITEMS = pd.DataFrame(
    {
        "item": ["007", "1.10", "=1+1", "NA", "Owls, barn", "2024-01-02"],
        "title": ["Spies", "Tenths", "=SUM(A1:A9)", "Sodium", "https://owls.example", "Dates"],
        "school": "North",
    }
)
JUDGES = ["Lee, Ann", "a/b", "a:b", ".Ødegård"]


def pairs(table):
    return set(zip(table["item"], table["judge"], strict=True))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fill(path, marks, rows=None):
    """Type marks into the first rows of a sheet, as a judge would, and return their pairs."""
    book = openpyxl.load_workbook(path)
    heading, *body = book.worksheets[0].rows
    place = {cell.value: at for at, cell in enumerate(heading)}
    for row in body[:rows]:
        for criterion, mark in marks.items():
            row[place[criterion]].value = mark
    book.save(path)
    return {(row[place["item"]].value, row[place["judge"]].value) for row in body[:rows]}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "sheets"


@pytest.fixture
def plan(folder):
    plan = assign(ITEMS, JUDGES, 2, sheets=folder)
    plan.write_sheets(scale=(1, 10), score={"Method": 3, "Talk": 1})
    return plan


def test_a_sheet_has_titles_validated_cells_and_no_formula_or_school(plan, folder):
    assert sorted(contents(folder)) == [
        "Lee, Ann.xlsx",
        "_Ødegård.xlsx",
        "a_b (2).xlsx",
        "a_b.xlsx",
    ]
    for path in folder.iterdir():
        sheet = openpyxl.load_workbook(path).worksheets[0]
        heading, *rows = sheet.values
        assert heading == ("item", "title", "Method", "Talk", "comments", "judge")
        assert {row[:2] for row in rows} <= set(zip(ITEMS["item"], ITEMS["title"], strict=True))
        assert not any(cell.data_type == "f" or cell.hyperlink for row in sheet for cell in row)
        rules = [
            (str(r.sqref), r.formula1, r.formula2) for r in sheet.data_validations.dataValidation
        ]
        assert rules == [("C2:C4", "1.0", "10.0"), ("D2:D4", "1.0", "10.0")]


def check_half_filled(folder, plan, done):
    ratings = sdrank.read_ratings(folder)
    assert pairs(ratings.to_frame()) == done
    assert ratings.score == pytest.approx(7)
    assert pairs(status(folder).owed) == pairs(plan.table) - done


def test_a_half_filled_folder_reads_back_with_its_weights(plan, folder):
    assert pairs(status(folder).owed) == pairs(plan.table)
    done = fill(folder / "a_b.xlsx", {"Method": 8, "Talk": 4, "comments": "Good"})
    done |= fill(folder / "Lee, Ann.xlsx", {"Method": 6, "Talk": 10}, rows=1)
    (folder / "a_b.xlsx").rename(folder / "returned FINAL.xlsx")
    check_half_filled(folder, plan, done)
    table = status(folder).table.set_index("judge")
    assert table.loc["Lee, Ann", ["asked", "done", "owed"]].tolist() == [3, 1, 2]
    assert table["owed"].tolist() == [3, 3, 2, 0]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_sheets_resaved_by_libreoffice_read_the_same(plan, folder, tmp_path, suffix):
    done = fill(folder / "Lee, Ann.xlsx", {"Method": 6, "Talk": 10}, rows=2)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        suffix,
        "--outdir",
        tmp_path / "back",
    ]
    subprocess.run([*command, *folder.iterdir()], check=True, capture_output=True)
    check_half_filled(tmp_path / "back", plan, done)


def test_planning_again_changes_no_file_and_adds_none(plan, folder):
    fill(folder / "a_b.xlsx", {"Method": 8, "Talk": 4})
    before = contents(folder)
    assert assign(ITEMS, JUDGES, 2, sheets=folder, seed=5).write_sheets() == []
    assert contents(folder) == before


def test_a_dropout_keeps_scores_cancels_the_rest_and_can_come_back(plan, folder):
    done = fill(folder / "Lee, Ann.xlsx", {"Method": 6, "Talk": 10}, rows=1)
    before = contents(folder)
    repair = assign(ITEMS, JUDGES[1:], 2, sheets=folder)
    written = repair.write_sheets()
    assert pairs(repair.table.query("judge == 'Lee, Ann'")) == done
    assert contents(folder).items() > before.items()
    assert folder / "Lee, Ann (2).xlsx" in written
    check_half_filled(folder, repair, done)

    back = sorted(pairs(plan.table.query("judge == 'Lee, Ann'")) - done)[:1]
    again = assign(ITEMS, JUDGES, 2, sheets=folder, force=back)
    again.write_sheets()
    check_half_filled(folder, again, done)
    assert back[0] in pairs(again.table)


def test_later_sheets_keep_the_rubric_and_another_is_refused(folder):
    assign(4, 3, 2, sheets=folder).write_sheets(scale=(1, 5), lower_is_better=True)
    late = assign(5, 3, 2, sheets=folder)
    with pytest.raises(InputError, match="ask for score, and these would ask for Method"):
        late.write_sheets(score="Method")
    for path in late.write_sheets():
        assert list(openpyxl.load_workbook(path)["Rubric"].values)[2] == (
            "score",
            1,
            1,
            5,
            "lowest",
        )
    for path in folder.iterdir():
        fill(path, {"score": 1 if "(2)" in path.name else 4})
    assert sdrank.solve(folder).table["item"][0] == "P5"


def test_names_that_would_be_read_as_one_are_refused(folder):
    with pytest.raises(InputError, match="differ only in case"):
        assign(4, ["Ann", "ann", "Bo"], 2).write_sheets(folder)
    assert not folder.exists()


def test_a_later_stage_in_another_folder_repeats_the_rubric_and_the_titles(plan, folder, tmp_path):
    for mark, path in enumerate(folder.iterdir(), 3):
        fill(path, {"Method": mark, "Talk": 4})
    stage = next_stage(folder, 3, 2)
    for path in stage.write_sheets(tmp_path / "second"):
        book = openpyxl.load_workbook(path)
        assert list(book["Rubric"].values)[2] == ("Method", 3, 1, 10, "highest")
        assert book["Scores"]["B2"].value in set(ITEMS["title"])
    assert pairs(status(tmp_path / "second").owed) == pairs(stage.table)


def test_points_keep_their_own_maxima(folder):
    assign(4, 3, 2).write_sheets(folder, maximum={"Method": 50, "Talk": 20})
    for path in assign(5, 3, 2, sheets=folder).write_sheets():
        rows = list(openpyxl.load_workbook(path)["Rubric"].values)[2:4]
        assert [row[:4] for row in rows] == [("Method", 1, 0, 50), ("Talk", 1, 0, 20)]


def test_fewer_reviews_before_any_score_cancel_the_rest(folder):
    assign(12, 4, 3).write_sheets(folder)
    assign(12, 4, 2, sheets=folder).write_sheets()
    assert status(folder).table["owed"].tolist() == [6] * 4
