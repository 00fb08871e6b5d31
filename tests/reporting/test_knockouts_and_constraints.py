"""Pages and explanations give the true reason where scores alone do not decide."""

import pandas as pd
import pytest

import sdrank


def knockout(final_of_a):
    rows = [("A", 9, 1), ("B", 8, 1), ("C", 7, 1), ("A", final_of_a, 2), ("B", 3, 2)]
    frame = pd.DataFrame(rows, columns=["item", "score", "round"]).assign(judge="J")
    return sdrank.solve(sdrank.read_ratings(frame, rounds="knockout"))


def test_a_finalist_with_no_score_is_not_knocked_out():
    with pytest.raises(sdrank.InputError, match="'A' is listed in round 2"):
        knockout(None)


def test_scores_from_different_rounds_are_not_compared(tmp_path):
    assert "preferred" not in str(knockout(4).explain("A", "C"))
    sdrank.feedback(knockout(4), tmp_path)
    assert "by the round that they reached" in (tmp_path / "C.html").read_text(encoding="utf-8")


def test_feedback_does_not_blame_the_judges_for_a_constraint(tmp_path):
    frame = pd.DataFrame({"item": list("AABB"), "judge": list("jkjk"), "score": [9, 9, 8, 8]})
    sdrank.feedback(sdrank.solve(frame, constraints=[sdrank.Order("B", "A", by=1)]), tmp_path)
    page = (tmp_path / "A.html").read_text(encoding="utf-8")
    assert "A constraint" in page
    assert "harsh" not in page
