"""What users stored with a release opens in every later one, and gives the same scores."""

import json
from pathlib import Path

import pytest

import sdrank

MODELS = sorted(Path(__file__).parent.glob("*/*.toml"))


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_model_gives_its_saved_result(model, tmp_path):
    saved = json.loads(model.with_suffix(".json").read_text())
    sdrank.load_model(model).save(tmp_path / "again.toml")
    for source in (model, tmp_path / "again.toml"):
        result = sdrank.solve(model.parent / "scores.csv", source, scale=saved["scale"]).to_dict()
        assert result.keys() >= saved.keys() - {"favouritism"}
        assert result["objective"] == pytest.approx(saved["objective"], rel=1e-12)
        for row, expected in zip(result["items"], saved["items"], strict=True):
            assert {name: row[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("record", sorted(Path(__file__).parent.glob("*/decision.json")))
def test_a_recorded_decision_still_verifies_with_its_digest(record):
    verification = sdrank.verify(record)
    assert verification.differences == []
    assert verification.decision.digest == json.loads(record.read_text())["digest"]
