"""The files that organisers save, through the installed command."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

FILES = Path(__file__).parent / "files"
CASES = tomllib.loads((FILES / "cases.toml").read_text(encoding="utf-8"))["case"]
COMMAND = Path(sys.executable).with_name("sdrank")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_case(case):
    arguments = [COMMAND, "solve", case["file"], "--format", "json", *case.get("args", [])]
    run = subprocess.run(arguments, cwd=FILES, capture_output=True, encoding="utf-8")
    if "refused" in case:
        assert (run.returncode, run.stdout) == (2, "")
        assert all(word in run.stderr for word in case["refused"]), run.stderr
        return
    assert run.returncode == 0, run.stderr
    assert run.stderr.startswith(f"Read {case['file']} as ")
    result = json.loads(run.stdout)
    rated = {row["item"]: row for row in result["items"] if row["score"] is not None}
    assert [row["item"] for row in result["items"] if row["score"] is None] == case.get(
        "unrated", []
    )
    if "means" in case:
        assert {item: row["mean"] for item, row in rated.items()} == pytest.approx(case["means"])
    for better, worse in case.get("above", []):
        assert rated[better]["rank"] < rated[worse]["rank"]
    assert len({rated[item]["rank"] for item in case.get("tied", [])}) <= 1
    assert result["panels"] == case.get("panels", result["panels"])
    assert all(word in " ".join(result["warnings"]) for word in case.get("warns", []))
