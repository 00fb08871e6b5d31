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


def solved(case, *more):
    arguments = [COMMAND, "solve", case["file"], "--format", "json", *case.get("args", []), *more]
    return subprocess.run(arguments, cwd=FILES, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_case(case):
    run = solved(case)
    if "refused" in case or ("or_asks" in case and run.returncode):
        assert (run.returncode, run.stdout) == (2, "")
        words = case.get("refused") or case["or_asks"]
        assert all(word in run.stderr for word in words), run.stderr
        if "then" not in case:
            return
        run = solved(case, *case["then"])
    assert run.returncode == 0, run.stderr
    assert run.stderr.startswith(f"Read {case['file']} as ")
    result = json.loads(run.stdout)
    rated = {row["item"]: row for row in result["items"] if row["score"] is not None}
    assert [row["item"] for row in result["items"] if row["score"] is None] == case.get(
        "unrated", []
    )
    assert len(rated) == case.get("count", len(rated))
    if "means" in case:
        assert {item: row["mean"] for item, row in rated.items()} == pytest.approx(case["means"])
    for better, worse in case.get("above", []):
        assert rated[better]["rank"] < rated[worse]["rank"]
    assert len({rated[item]["rank"] for item in case.get("tied", [])}) <= 1
    assert result["panels"] == case.get("panels", result["panels"])
    assert all(word in " ".join(result["warnings"]) for word in case.get("warns", []))
