import csv
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from rich.cells import cell_len

from sdrank.data.errors import InputError
from sdrank.io.output import (
    csv_text,
    json_text,
    plain,
    replacing,
    table_text,
    terminal_table,
    write_table,
)

NAMES = [
    "=1+1",
    "@SUM(A1)",
    "-2+3",
    "-7",
    "007",
    'a,"b"\nc',
    "東京",
    "\x1b[31mred\x9b",
    "http://x.org",
]
FRAME = pd.DataFrame(
    {
        "item": NAMES,
        "score": [1 / 3, np.nan, -2.5, 1e-7, 1e20, 0, 1, 2, 3],
        "rank": pd.array([1, None, *range(2, 9)], dtype="Int64"),
    }
)


def test_csv_keeps_numbers_exact_and_names_inert():
    header, *rows = csv.reader(io.StringIO(csv_text(FRAME)))
    names, scores, ranks = zip(*rows, strict=True)
    assert header == list(FRAME)
    assert names[:7] == ("'=1+1", "'@SUM(A1)", "'-2+3", *NAMES[3:7])
    assert names[7] == r"\x1b[31mred\x9b"
    np.testing.assert_array_equal([float(score or "nan") for score in scores], FRAME["score"])
    assert ranks[:3] == ("1", "", "2")


def test_json_has_nulls_and_no_raw_controls():
    text = json_text({"items": FRAME, "gap": np.float64("inf"), "proven": np.True_})
    document = json.loads(text, parse_constant=pytest.fail)
    assert [row["item"] for row in document["items"]] == NAMES
    assert document["items"][1] == {"item": "@SUM(A1)", "score": None, "rank": None}
    assert (document["gap"], document["proven"]) == (None, True)
    assert text.replace("\n", "").isprintable()


def test_excel_holds_names_as_text(tmp_path):
    write_table(FRAME, tmp_path / "out.xlsx")
    names, scores, _ = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert [cell.value for cell in names[1:8]] == NAMES[:7]
    assert {cell.data_type for cell in names} == {"s"}
    assert not any(cell.hyperlink for cell in names)
    assert [cell.value for cell in scores[2:4]] == [None, -2.5]


def test_the_terminal_table_is_aligned_and_safe():
    lines = terminal_table(FRAME).split("\n")
    assert len(lines) == len(FRAME) + 2
    assert len({cell_len(line) for line in lines}) == 1
    assert all(line.isprintable() for line in lines)
    assert plain("a\u202eb\r[red]é") == r"a\u202eb\r[red]é"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_replaced_file_keeps_its_mode_and_links(tmp_path):
    path, link = tmp_path / "out.csv", tmp_path / "link.csv"
    path.touch(0o600)
    link.symlink_to(path)
    write_table(FRAME, link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert pd.read_csv(path).shape == FRAME.shape


@pytest.mark.parametrize("name", ["", "absent/out.csv", "out.pdf", "x" * 300 + ".csv"])
def test_a_bad_target_is_refused(name, tmp_path):
    with pytest.raises(InputError):
        write_table(FRAME, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_markdown_and_latex_keep_names_as_text():
    frame = pd.DataFrame({"p_top": [0.5, None], "item": ["a|b *c*", r"\input{x} 5%"]})
    assert table_text(frame, "markdown").splitlines() == [
        "| p_top | item |",
        "| ---: | --- |",
        r"| 0.5 | a\|b \*c\* |",
        r"|  | \\input{x} 5% |",
    ]
    lines = table_text(frame, "latex").splitlines()
    assert lines[0] == r"\begin{tabular}{rl}"
    assert lines[2] == r"p\_top & item \\"
    assert lines[5] == r" & \textbackslash{}input\{x\} 5\% \\"


def test_a_workbook_takes_several_sheets(tmp_path):
    sheets = {"One": pd.DataFrame({"a": [1]}), "Two": pd.DataFrame({"b": ["=1+1"]})}
    write_table(sheets["One"], tmp_path / "out.xlsx", sheets=lambda: sheets)
    read = pd.read_excel(tmp_path / "out.xlsx", sheet_name=None, engine="openpyxl")
    assert {name: frame.to_dict("list") for name, frame in read.items()} == {
        "One": {"a": [1]},
        "Two": {"b": ["=1+1"]},
    }
