from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sdrank
from sdrank.ranking.diagnostics.explain_pair import head_to_head

SCORES = pd.DataFrame(
    [
        *[(item, "kind", score) for item, score in zip("BCDE", (7, 8, 8, 9), strict=True)],
        *[(item, "harsh", score) for item, score in zip("ACDE", (5, 3, 3, 3), strict=True)],
    ],
    columns=["item", "judge", "score"],
)


def why(item, other, ratings=SCORES, **options):
    return head_to_head(sdrank.solve(ratings, "quadratic", **options).explainer, item, other)


@pytest.mark.parametrize("sign", [1, -1])
def test_it_says_what_overturns_the_plain_mean(sign):
    found = why("B", "A", SCORES.assign(score=sign * SCORES["score"]), lower_is_better=sign < 0)
    gap = abs(found.above.score - found.below.score)
    assert found.summary == (
        f"A ranks 1st and B 5th: the score of A is better by {gap:.2f}. "
        "The plain mean gives a lead of 2.00 to B. "
        f"From there, allowing for the judges' severity is worth {gap + 2:.2f} to A. "
        "No judge saw both, so they are compared through other items."
    )
    assert found.reviews["item"].tolist() == ["A", "B"]
    assert "Plain mean" in str(found)


@pytest.mark.parametrize("model", ["calibrated", "favouritism", "huber"])
def test_the_steps_add_up_to_the_lead(model):
    ratings, _ = sdrank.simulate("scenario2", items=12, judges=8, load=6, assignment="random")
    result = sdrank.solve(ratings, model)
    first, *rest = result.table.itertuples()
    for other in rest:
        *steps, lead = head_to_head(result.explainer, other.item, first.item).steps["lead"]
        assert sum(steps) == pytest.approx(lead) == pytest.approx(first.score - other.score)


def test_the_judges_who_saw_both_are_counted():
    assert why("C", "E").summary.endswith(
        "2 judges scored both: 1 preferred E and 1 scored them alike."
    )
    assert why("C", "D").summary.startswith("Neither is above the other: C and D both rank joint")


def test_a_later_round_is_the_whole_reason():
    ratings = replace(sdrank.read_ratings(SCORES), reached=np.array([0, 1, 0, 0, 0]))
    summary = why("A", "B", ratings).summary
    assert summary == "B ranks 1st and A 2nd, because B reached a later round."


def test_items_that_are_not_rivals_are_refused():
    with pytest.raises(sdrank.InputError, match="named twice"):
        why("A", "A")
    with pytest.raises(sdrank.InputError, match="B: It was withdrawn"):
        why("A", "B", withdraw="B")
    apart = sdrank.read_ratings(SCORES.assign(kind=list("xyyyyyyy")), category="kind")
    with pytest.raises(sdrank.InputError, match="different categories"):
        why("A", "B", apart)
