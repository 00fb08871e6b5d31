"""Input past a limit is refused quickly, before the memory is taken."""

import subprocess
import sys

import openpyxl
import pytest

resource = pytest.importorskip("resource")


def one_judge(path):
    path.write_text("item,judge,score\n" + "".join(f"I{n},Kim,{n % 10}\n" for n in range(50_000)))
    return ["--model", "absolute"], "quadratic"


def long_list(path):
    path.write_text("item,judge,rank\n" + "".join(f"I{n},Kim,{n}\n" for n in range(50_000)))
    return [], "pair terms"


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "item", 1
    book.save(path)
    return [], "XFD1048576"


def one_wide_row(path):
    path.write_text("item,judge,score\n" + "A,Kim,1\n" * 10_000 + "," * 50_000)
    return [], "long table"


def huge_file(path):
    with path.open("wb") as sparse:
        sparse.truncate(5_000_000_000)
    return [], "bytes"


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


@pytest.mark.parametrize("make", [one_judge, long_list, far_cell, one_wide_row, huge_file])
def test_refused_under_a_cap(make, tmp_path):
    path = tmp_path / "scores"
    options, word = make(path)
    command = [sys.executable, "-m", "sdrank", "solve", path, *options]
    run = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    path.unlink()
    assert run.returncode == 2, run.stderr
    assert "limit" in run.stderr
    assert word in run.stderr
